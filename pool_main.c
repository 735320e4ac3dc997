// SPDX-License-Identifier: GPL-2.0
/* Module initialization and exit. */
#include <linux/module.h>

#include "adapter/adapter.h"
#include "base/trace.h"
#include "core/core.h"
#include "heap/heap.h"
#include "ioctl/ioctl.h"
#include "registry/debugfs.h"
#include "typed/typed.h"

static int __init pool_module_init(void)
{
	int err = pool_map_init();

	if (err)
		return err;
	pool_trace_init(pool_disable_all_fastpaths);
	pool_options_init();
	pool_heaps_init();
	pool_typed_init();
	err = pool_core_cache_init();
	if (err)
		goto exit_map;
	pool_cache_table_init();
	err = pool_slab_backing_init();
	if (err)
		goto exit_core_cache;
	err = pool_defer_init();
	if (err)
		goto exit_slab_backing;
	err = pool_workqueues_init();
	if (err)
		goto exit_defer;
	err = pool_shrinker_init();
	if (err)
		goto exit_workqueues;
	err = pool_debugfs_init();
	if (err)
		goto exit_shrinker;
	/* Last, because an open file descriptor cannot be revoked. */
	err = pool_ioctl_init();
	if (!err)
		return 0;

	pool_debugfs_exit();
exit_shrinker:
	pool_shrinker_exit();
exit_workqueues:
	pool_workqueues_exit();
exit_defer:
	pool_defer_exit();
exit_slab_backing:
	pool_slab_backing_exit();
exit_core_cache:
	pool_core_cache_exit();
exit_map:
	pool_map_exit();
	return err;
}

static void __exit pool_module_exit(void)
{
	pool_heaps_exit();
	pool_kmalloc_exit();
	pool_abandon_all();
	pool_ioctl_exit();
	pool_debugfs_exit();
	pool_shrinker_exit();
	pool_workqueues_exit();
	pool_defer_exit();
	pool_slab_backing_exit();
	pool_core_cache_exit();
	pool_map_exit();
}

module_init(pool_module_init);
module_exit(pool_module_exit);

MODULE_DESCRIPTION("Object pools with a reserve and an exact limit");
MODULE_LICENSE("GPL");
MODULE_VERSION(POOL_VERSION);
