// SPDX-License-Identifier: GPL-2.0
/* Collect block addresses in a set and visit each, as btrfs does to resolve back references. */
#include <linux/gfp.h>
#include <linux/sizes.h>

#include "driver.h"
#include "ulist.h"

static struct ulist *blocks;

int workload_fill(const u32 *keys, u32 count)
{
	int result = 0;

	blocks = ulist_alloc(GFP_NOFS);
	if (!blocks)
		return -ENOMEM;
	for (u32 i = 0; result >= 0 && i < count; i++)
		result = ulist_add(blocks, (u64)keys[i] * SZ_16K, 0, GFP_NOFS);
	return min(result, 0);
}

int workload_release(const u32 *keys, u32 count)
{
	struct ulist_iterator iterator;
	u32 visited_count = 0;

	ULIST_ITER_INIT(&iterator);
	while (ulist_next(blocks, &iterator))
		visited_count++;
	ulist_free(blocks);
	return visited_count == count ? 0 : -EINVAL;
}
