// SPDX-License-Identifier: GPL-2.0
/* Built with the adapter's inline fast path, as a second moved file of one module. */
#include "split.h"

struct split_item *pool_alloc_inline(struct pool *pool)
{
	return kmem_cache_zalloc(pool->cache, GFP_KERNEL | __GFP_NOFAIL);
}

void pool_free(struct pool *pool, struct split_item *item)
{
	kmem_cache_free(pool->cache, item);
}
