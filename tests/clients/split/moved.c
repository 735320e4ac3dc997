// SPDX-License-Identifier: GPL-2.0
/* Built with the adapter, which must not include printk.h before these two definitions. */
#define DEBUG
#define pr_fmt(fmt) "own prefix: " fmt

#include "split.h"

int pool_create(struct pool *pool)
{
	pr_debug("a debug line\n");
	pool->cache = KMEM_CACHE(split_item, 0);
	return pool->cache ? 0 : -ENOMEM;
}

noinline struct split_item *pool_alloc(struct pool *pool)
{
	return kmem_cache_alloc(pool->cache, GFP_KERNEL | __GFP_NOFAIL);
}

noinline void free_adapted(const void *obj)
{
	kfree(obj);
}

noinline void destroy_adapted_dma_pool(struct dma_pool *pool)
{
	dma_pool_destroy(pool);
}
