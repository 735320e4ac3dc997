/* SPDX-License-Identifier: GPL-2.0 */
/* DMA pools: the core with coherent chunks, behind calls that take and return bus addresses. */
#ifndef _POOL_DMA_INTERNAL_H
#define _POOL_DMA_INTERNAL_H

#include "core/core.h"

static inline struct pool_core *pool_core_from_dma(struct pool_dma *pool)
{
	return pool_core_from_handle(pool_dma_get_base(pool));
}

/* create.c */
struct pool_dma *pool_dma_create_flags(const char *name, struct device *dev, size_t size,
				       size_t boundary, const struct pool_opts *opts,
				       unsigned int internal_flags);

#endif /* _POOL_DMA_INTERNAL_H */
