/* SPDX-License-Identifier: GPL-2.0 */
/* The targets of pool_dmapool.h, with the prototypes of <linux/dmapool.h>. */
#ifndef _POOL_DMAPOOL_TARGETS_H
#define _POOL_DMAPOOL_TARGETS_H

#include <linux/types.h>

struct device;
struct dma_pool;

struct dma_pool *pool_dmapool_create(const char *name, struct device *dev, size_t size,
				     size_t align, size_t boundary);
struct dma_pool *pool_dmapool_create_node(const char *name, struct device *dev, size_t size,
					  size_t align, size_t boundary, int nid);
struct dma_pool *pool_dmapool_create_managed(const char *name, struct device *dev, size_t size,
					     size_t align, size_t boundary);
void pool_dmapool_destroy(struct dma_pool *pool);
void pool_dmapool_destroy_managed(struct dma_pool *pool);
void *pool_dmapool_alloc(struct dma_pool *pool, gfp_t gfp, dma_addr_t *handle);
void pool_dmapool_free(struct dma_pool *pool, void *obj, dma_addr_t handle);

#endif /* _POOL_DMAPOOL_TARGETS_H */
