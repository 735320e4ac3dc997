// SPDX-License-Identifier: GPL-2.0
/*
 * Coherent memory as a backing. A device can write to it, and it may be uncached, remapped or
 * without a struct page. So the pool keeps no link in it, and derives nothing from its pages.
 */
#include <linux/dma-map-ops.h>
#include <linux/dma-mapping.h>
#include <linux/sched/mm.h>

#include "chunk/coherent.h"

static_assert(offsetof(struct pool_chunk, handle_offset) ==
	      offsetof(struct pool_dma_range, handle_offset));

unsigned int pool_coherent_get_min_align(size_t size, const struct pool_opts *opts)
{
	const size_t boundary = container_of(opts, struct pool_coherent_opts, opts)->boundary;

	/*
	 * The DMA API aligns a chunk to its order, and a chunk is one page or one slot. So an
	 * object could cross only a boundary inside a page, or be moved across one by a red zone.
	 */
	if (!boundary || (boundary >= PAGE_SIZE && !(opts->flags & POOL_DEBUG)))
		size = 1;
	/* With a stride below 8, the state bytes would be in the chunk. */
	return max_t(size_t, roundup_pow_of_two(size), sizeof(u64));
}

/* The last step of pool_compute_layout(). */
void pool_coherent_init_layout(struct pool_layout *layout, const struct pool_opts *opts)
{
	struct device *dev = container_of(opts, struct pool_coherent_opts, opts)->dev;
	const int nid = dev_to_node(dev);

	layout->dma_device = dev;
	/* The DMA API selects the node, so every CPU caches from one depot. */
	layout->nid = nid != NUMA_NO_NODE && node_state(nid, N_MEMORY) ? nid : first_memory_node;
	layout->chunk_kind = POOL_CHUNK_BITMAP;
	/* A read of uncached memory costs far more than a state byte. */
	if (!dev_is_dma_coherent(dev))
		layout->uses_tags = false;
	/* Larger chunks could not be trimmed, and would come from the CMA area. */
	layout->min_chunk_bytes = PAGE_ALIGN(layout->stride);
	layout->max_chunk_bytes = layout->min_chunk_bytes;
}

void *pool_coherent_alloc(struct pool_chunk *chunk, gfp_t gfp)
{
	struct device *dev = READ_ONCE(chunk->layout->dma_device);
	/* Remapping allocates with GFP_KERNEL, whatever @gfp is. */
	const bool no_io = gfpflags_allow_blocking(gfp) && !(gfp & __GFP_FS);
	unsigned int noio_flags = 0;
	dma_addr_t handle;
	void *memory;

	if (!dev)
		return NULL;
	if (no_io)
		noio_flags = memalloc_noio_save();
	memory = dma_alloc_coherent(dev, chunk->bytes, &handle, gfp);
	if (no_io)
		memalloc_noio_restore(noio_flags);
	if (memory)
		chunk->handle_offset = handle - (unsigned long)memory;
	return memory;
}

/* After the pool is destroyed this leaks @memory, because the device may be gone. May sleep. */
void pool_coherent_free(const struct pool_chunk *chunk, void *memory)
{
	struct device *dev = READ_ONCE(chunk->layout->dma_device);

	might_sleep();
	if (dev)
		dma_free_coherent(dev, chunk->bytes, memory,
				  pool_dma_get_handle(&chunk->range, memory));
}
