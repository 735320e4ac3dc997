/* SPDX-License-Identifier: GPL-2.0 */
/* The chunks of a pool with POOL_IS_DMA, whose memory is from dma_alloc_coherent(). */
#ifndef _POOL_COHERENT_H
#define _POOL_COHERENT_H

#include "chunk/chunk.h"

/* Options with POOL_IS_DMA are embedded in this structure. */
struct pool_coherent_opts {
	struct pool_opts opts;
	struct device *dev;
	size_t boundary;
};

unsigned int pool_coherent_get_min_align(size_t size, const struct pool_opts *opts);
void pool_coherent_init_layout(struct pool_layout *layout, const struct pool_opts *opts);
void *pool_coherent_alloc(struct pool_chunk *chunk, gfp_t gfp);
void pool_coherent_free(const struct pool_chunk *chunk, void *memory);

#endif /* _POOL_COHERENT_H */
