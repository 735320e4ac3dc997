/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPLIT_H
#define SPLIT_H

#include <linux/dmapool.h>
#include <linux/slab.h>

/* A client may have these names for things of its own. */
struct pool {
	struct kmem_cache *cache;
};

struct split_item {
	char text[100];
};

int pool_create(struct pool *pool);
struct split_item *pool_alloc(struct pool *pool);
struct split_item *pool_alloc_inline(struct pool *pool);
void pool_free(struct pool *pool, struct split_item *item);
void free_adapted(const void *obj);
void destroy_adapted_dma_pool(struct dma_pool *pool);

#endif
