// SPDX-License-Identifier: GPL-2.0
/* The memory of a chunk, from the page allocator, kmalloc or the DMA API. */
#include <linux/kmemleak.h>

#include "base/compat.h"
#include "base/gfp.h"
#include "chunk/coherent.h"

/* Before Linux 7.0, kfree() of a pointer into a page that is not slab's drops a reference to it. */
#define PAGE_REFERENCE_BIAS SZ_1M

/* A page and its entry in the page map. */
#define PAGE_FOOTPRINT (PAGE_SIZE + sizeof(void *))

/* The chunk's share of bytes_held. */
static size_t get_footprint(const struct pool_chunk *chunk)
{
	if (chunk->kind == POOL_CHUNK_SINGLE)
		return kmalloc_size_roundup(chunk->bytes);
	return (chunk->bytes >> PAGE_SHIFT) * PAGE_FOOTPRINT;
}

/* Pages count as SUnreclaim in meminfo, as those of kmalloc do. */
static void *alloc_chunk_pages(const struct pool_chunk *chunk, gfp_t gfp, int nid)
{
	const size_t unit_bytes = pool_chunk_get_unit_bytes(chunk);
	const unsigned int order = get_order(chunk->bytes);
	struct page *page;
	void *memory;

	if (unit_bytes == chunk->bytes)
		gfp = pool_gfp_compound(gfp);
	/* Only alloc_pages() follows the task's mempolicy. */
	page = nid == NUMA_NO_NODE ? alloc_pages(gfp, order) : alloc_pages_node(nid, gfp, order);
	if (!page)
		return NULL;
	if (unit_bytes < chunk->bytes)
		split_page(page, order);
	mod_node_page_state(page_pgdat(page), NR_SLAB_UNRECLAIMABLE_B, chunk->bytes);
	memory = page_address(page);
	for (size_t offset = 0; offset < chunk->bytes; offset += unit_bytes)
		page_ref_add(virt_to_page(memory + offset), PAGE_REFERENCE_BIAS);
	/* With a min_count of 0, kmemleak scans a page and never reports it. */
	for (size_t offset = 0; offset < chunk->bytes; offset += PAGE_SIZE)
		kmemleak_alloc(memory + offset, PAGE_SIZE, 0, gfp);
	return memory;
}

/* Returns whether kfree() was called on the page at @memory, which the caller keeps stable. */
bool pool_backing_undo_stray_kfree(struct pool_base *base, void *memory)
{
	struct page *page = virt_to_page(memory);
	const int count = PAGE_REFERENCE_BIAS + 1 - page_ref_count(page);

	if (likely(count <= 0))
		return false;
	page_ref_add(page, count);
	mod_node_page_state(page_pgdat(page), NR_SLAB_UNRECLAIMABLE_B, count * page_size(page));
	pool_report_misuse(base, POOL_MISUSE_STRAY_KFREE, memory, _RET_IP_);
	return true;
}

/* Free @bytes that consist of independent allocations of @unit_bytes. */
static void free_chunk_pages(struct pool_base *base, void *memory, long bytes, size_t unit_bytes)
{
	for (long offset = 0; offset < bytes; offset += PAGE_SIZE) {
		kmemleak_free(memory + offset);
		pool_record_page_release(base, memory + offset);
	}
	mod_node_page_state(page_pgdat(virt_to_page(memory)), NR_SLAB_UNRECLAIMABLE_B, -bytes);
	mm_account_reclaimed_pages(bytes >> PAGE_SHIFT);
	for (long offset = 0; offset < bytes; offset += unit_bytes) {
		struct page *page = virt_to_page(memory + offset);

		pool_backing_undo_stray_kfree(base, memory + offset);
		page_ref_sub(page, PAGE_REFERENCE_BIAS);
		__free_pages(page, get_order(unit_bytes));
	}
}

static void free_memory(const struct pool_chunk *chunk, void *memory)
{
	struct pool_base *base = chunk->layout->base;

	if (pool_chunk_owns_pages(chunk)) {
		free_chunk_pages(base, memory, chunk->bytes, pool_chunk_get_unit_bytes(chunk));
		return;
	}
	if (chunk->kind == POOL_CHUNK_SINGLE)
		pool_record_release(base, (void *)chunk->range.base);
	else
		for (size_t offset = 0; offset < chunk->bytes; offset += PAGE_SIZE)
			pool_record_page_release(base, memory + offset);
	if (pool_chunk_is_coherent(chunk)) {
		pool_coherent_free(chunk, memory);
		return;
	}
	/* Slab credits reclaim with its own pages. */
	if (chunk->bytes > KMALLOC_MAX_CACHE_SIZE)
		mm_account_reclaimed_pages(chunk->bytes >> PAGE_SHIFT);
	kfree(memory);
}

static void *alloc_memory(struct pool_chunk *chunk, gfp_t gfp, int nid)
{
	if (pool_chunk_is_coherent(chunk))
		return pool_coherent_alloc(chunk, gfp);
	return pool_chunk_owns_pages(chunk) ? alloc_chunk_pages(chunk, gfp, nid) :
					      kmalloc_node(chunk->bytes, gfp, nid);
}

/*
 * Allocate chunk->bytes, and record where they are from. Except in a single chunk that is a
 * power of two of pages, so kmalloc too returns pages that hold no other object.
 */
void *pool_backing_alloc(struct pool_chunk *chunk, gfp_t gfp, int nid)
{
	struct pool_base *base = chunk->layout->base;
	void *memory;

	if (pool_should_fail(base->backing_fault, POOL_FAULT_BACKING))
		return NULL;
	gfp = pool_gfp_for_chunk(gfp, base->flags);
	if ((gfp & __GFP_NOFAIL) && chunk->bytes > POOL_NOFAIL_MAX_BYTES)
		memory = alloc_memory(chunk, pool_gfp_may_fail(gfp, chunk->bytes), nid) ?:
				 alloc_memory(chunk, pool_gfp_last_resort(gfp), nid);
	else
		memory = alloc_memory(chunk, gfp, nid);
	if (!memory)
		return NULL;
	chunk->emergency = !pool_chunk_is_coherent(chunk) && pool_is_emergency_memory(memory);
	if (pool_charge(base, get_footprint(chunk)))
		return memory;
	free_memory(chunk, memory);
	return NULL;
}

void pool_backing_free(const struct pool_chunk *chunk)
{
	void *memory = pool_chunk_get_memory(chunk);

	if (chunk->trimmed) {
		pool_backing_free_pages(chunk->layout->base, memory,
					pool_chunk_get_kept_pages(chunk));
		return;
	}
	pool_uncharge(chunk->layout->base, get_footprint(chunk));
	free_memory(chunk, memory);
}

/* Free the pages of a trimmed chunk at @memory for which @pages has a bit. */
void pool_backing_free_pages(struct pool_base *base, void *memory, unsigned long pages)
{
	unsigned int i;

	pool_uncharge(base, hweight_long(pages) * PAGE_FOOTPRINT);
	for_each_set_bit(i, &pages, BITS_PER_LONG)
		free_chunk_pages(base, memory + i * PAGE_SIZE, PAGE_SIZE, PAGE_SIZE);
}
