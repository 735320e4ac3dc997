// SPDX-License-Identifier: GPL-2.0
/* Built without the adapter, yet it shares a cache and its objects with files that have it. */
#include <linux/mempool.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "split.h"

static struct pool pool;

static int __init split_init(void)
{
	void *objs[2];
	int err = pool_create(&pool);

	if (err)
		return err;

	kmem_cache_free(pool.cache, pool_alloc(&pool));
	kfree(pool_alloc(&pool));
	free_adapted(kstrdup("text", GFP_KERNEL));
	kvfree(pool_alloc_inline(&pool));
	kfree_sensitive(pool_alloc(&pool));
	mempool_free_slab(pool_alloc(&pool), pool.cache);
	kfree(krealloc(pool_alloc(&pool), SZ_4K, GFP_KERNEL | __GFP_NOFAIL));
	pool_free(&pool, pool_alloc_inline(&pool));

	/* What this file allocates comes straight from slab. */
	objs[0] = pool_alloc(&pool);
	objs[1] = kmem_cache_alloc(pool.cache, GFP_KERNEL | __GFP_NOFAIL);
	kmem_cache_free_bulk(pool.cache, 2, objs);
	pool_free(&pool, kmem_cache_alloc(pool.cache, GFP_KERNEL | __GFP_NOFAIL));
	destroy_adapted_dma_pool(NULL);
	dma_pool_destroy(NULL);
	return 0;
}

static void __exit split_exit(void)
{
	/* The object stays in a magazine, which the next call must empty. */
	pool_free(&pool, pool_alloc(&pool));
	kmem_cache_destroy(pool.cache);
}

module_init(split_init);
module_exit(split_exit);

MODULE_DESCRIPTION("A client of which only some files are moved to the pool");
MODULE_LICENSE("GPL");
