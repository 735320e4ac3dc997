// SPDX-License-Identifier: GPL-2.0
/* Split video memory into buffers of one page, and free them in the order of the keys. */
#include <linux/gpu_buddy.h>
#include <linux/sizes.h>

#include "driver.h"

static struct gpu_buddy memory;
static struct list_head buffers[WORKLOAD_MAX_COUNT];

int workload_fill(const u32 *keys, u32 count)
{
	const u64 bytes = (u64)count * SZ_4K;
	int err = gpu_buddy_init(&memory, bytes, SZ_4K);

	for (u32 i = 0; !err && i < count; i++) {
		INIT_LIST_HEAD(&buffers[i]);
		err = gpu_buddy_alloc_blocks(&memory, 0, bytes, SZ_4K, SZ_4K, &buffers[i], 0);
	}
	return err ?: memory.avail ? -EINVAL : 0;
}

int workload_release(const u32 *keys, u32 count)
{
	for (u32 i = 0; i < count; i++)
		gpu_buddy_free_list(&memory, &buffers[keys[i]], 0);
	/* This warns unless all the blocks have merged. */
	gpu_buddy_fini(&memory);
	return 0;
}
