// SPDX-License-Identifier: GPL-2.0
/* Load a table of IPv4 routes for one peer, and drop it. */
#include <linux/module.h>

#include "allowedips.h"
#include "driver.h"
#include "peer.h"

#define PREFIX_LENGTH 24

static DEFINE_MUTEX(table_mutex);
static struct allowedips table;
static struct wg_peer peer;

/* Only lookups call this. */
struct wg_peer *wg_peer_get_maybe_zero(struct wg_peer *found)
{
	return found;
}

int workload_fill(const u32 *keys, u32 count)
{
	int err = 0;

	guard(mutex)(&table_mutex);
	for (u32 i = 0; !err && i < count; i++) {
		const struct in_addr address = { htonl(keys[i] << (32 - PREFIX_LENGTH)) };

		err = wg_allowedips_insert_v4(&table, &address, PREFIX_LENGTH, &peer, &table_mutex);
	}
	return err;
}

int workload_release(const u32 *keys, u32 count)
{
	scoped_guard(mutex, &table_mutex)
		wg_allowedips_free(&table, &table_mutex);
	rcu_barrier();
	return list_empty(&peer.allowedips_list) ? 0 : -EINVAL;
}

static int __init init_table(void)
{
	INIT_LIST_HEAD(&peer.allowedips_list);
	wg_allowedips_init(&table);
	return wg_allowedips_slab_init();
}

static void __exit exit_table(void)
{
	wg_allowedips_slab_uninit();
}

module_init(init_table);
module_exit(exit_table);
