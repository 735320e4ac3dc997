// SPDX-License-Identifier: GPL-2.0
/* Creating and releasing chunks. This calls the backing and the callbacks, so no lock is held. */
#include <linux/kmemleak.h>

#include "base/gfp.h"
#include "base/trace.h"
#include "chunk/debug.h"
#include "chunk/node.h"

/* A new chunk is at most bytes_held divided by this. */
#define GROWTH_DIVISOR 4

static size_t get_descriptor_size(const struct pool_layout *layout, u8 kind, size_t bytes)
{
	unsigned int nr_slots = pool_count_slots(layout, kind, bytes);

	return pool_get_tracks_offset(layout, kind, nr_slots) +
	       (layout->base->flags & POOL_DEBUG ? nr_slots * sizeof(struct pool_track) : 0);
}

static struct pool_chunk *alloc_descriptor(struct pool_layout *layout, u8 kind, size_t bytes,
					   gfp_t gfp, int nid)
{
	size_t size = get_descriptor_size(layout, kind, bytes);
	struct pool_chunk *chunk = pool_alloc_metadata(layout->base, size, gfp, nid);

	if (chunk) {
		chunk->layout = layout;
		chunk->kind = kind;
		chunk->bytes = bytes;
		chunk->object_size = layout->object_size;
		if (kind == POOL_CHUNK_BITMAP)
			chunk->marks =
				chunk->tail + BITS_TO_LONGS(pool_count_slots(layout, kind, bytes));
	}
	return chunk;
}

static void free_descriptor_rcu(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct pool_chunk, rcu));
}

static void free_descriptor(struct pool_chunk *chunk)
{
	size_t size = get_descriptor_size(chunk->layout, chunk->kind, chunk->bytes);

	pool_uncharge(chunk->layout->base, kmalloc_size_roundup(size));
	/* A free of an invalid pointer may be reading it. kfree_rcu() takes a workqueue's lock. */
	if (pool_may_wake())
		kfree_rcu(chunk, rcu);
	else
		call_rcu(&chunk->rcu, free_descriptor_rcu);
}

/* A stale pointer may match a slot that was never allocated. A descriptor starts as zeros. */
static void mark_slots_free(struct pool_chunk *chunk)
{
	const struct pool_layout *layout = chunk->layout;
	const struct pool_fastpath_config config = { .tag_key = layout->tag_key,
						     .tag_offset = layout->tag_offset };
	void *end = pool_chunk_get_slot(chunk, chunk->range.nr_slots);
	const unsigned int stride = layout->stride;

	if (pool_has_states_in_chunk(layout, chunk->kind))
		chunk->marks = memset(end, POOL_SLOT_FREE, chunk->range.nr_slots);
	if (!pool_chunk_uses_tags(chunk))
		return;
	for (void *obj = pool_chunk_get_slot(chunk, 0); obj < end; obj += stride)
		pool_get_tag_address(&config, obj)->value = pool_get_free_tag(&config, obj);
}

static struct pool_chunk *alloc_chunk(struct pool_layout *layout, u8 kind, size_t bytes,
				      size_t red_zone, gfp_t gfp, int nid)
{
	struct pool_chunk *chunk = alloc_descriptor(layout, kind, bytes, gfp, nid);
	void *memory;

	if (!chunk)
		return NULL;
	chunk->red_zone_shift = red_zone ? ilog2(red_zone) : 0;
	memory = pool_backing_alloc(chunk, gfp, nid);
	if (memory) {
		pool_init_slot_range(&chunk->range, layout, memory + red_zone,
				     pool_count_slots(layout, kind, bytes));
		mark_slots_free(chunk);
		if (!pool_map_insert(chunk, gfp))
			return chunk;
		if (pool_chunk_is_coherent(chunk)) {
			chunk->range.nr_slots = 0; /* see pool_chunk_create() */
			return chunk;
		}
		pool_backing_free(chunk);
	}
	free_descriptor(chunk);
	return NULL;
}

static struct pool_chunk *alloc_single_chunk(struct pool_layout *layout,
					     const struct pool_chunk_params *params)
{
	size_t size = params->size ?: layout->object_size;
	size_t align = max_t(size_t, params->align, layout->align);
	size_t red_zone = layout->red_zone ? ALIGN(layout->red_zone, align) : 0;
	size_t bytes = pool_get_padded_size(red_zone, size);
	struct pool_chunk *chunk;

	/* kmalloc guarantees more than its minimum alignment only for powers of two. */
	if (align > ARCH_KMALLOC_MINALIGN)
		bytes = roundup_pow_of_two(max(bytes, align));
	if (bytes > KMALLOC_MAX_SIZE)
		return NULL;

	chunk = alloc_chunk(layout, POOL_CHUNK_SINGLE, bytes, red_zone, params->gfp, params->nid);
	if (chunk) {
		chunk->object_size = size;
		chunk->direct = params->gfp & __GFP_ACCOUNT;
		/* The descriptor's pointer to the object must not hide a client's leak. */
		kmemleak_ignore(chunk);
	}
	return chunk;
}

static struct pool_chunk *alloc_page_chunk(struct pool_layout *layout, gfp_t gfp, int nid)
{
	unsigned long bytes = atomic_long_read(&layout->base->bytes_held) / GROWTH_DIVISOR;
	struct pool_chunk *chunk = NULL;

	bytes = clamp_t(unsigned long, bytes, layout->min_chunk_bytes, layout->max_chunk_bytes);
	bytes = rounddown_pow_of_two(bytes);
	if (bytes > layout->min_chunk_bytes)
		chunk = alloc_chunk(layout, layout->chunk_kind, bytes, layout->red_zone,
				    pool_gfp_for_large_chunk(gfp), nid);
	return chunk ?:
		       alloc_chunk(layout, layout->chunk_kind, layout->min_chunk_bytes,
				   layout->red_zone, gfp, nid);
}

static bool has_page(const struct pool_chunk *chunk, const void *page)
{
	guard(rcu)();
	return pool_lookup_slot_range(page) == &chunk->range || pool_map_find(page) == chunk;
}

/* The first page that an arena's chunk still has. There must be one. */
void *pool_chunk_get_first_page(const struct pool_chunk *chunk)
{
	void *page = pool_chunk_get_memory(chunk);

	while (!has_page(chunk, page))
		page += PAGE_SIZE;
	return page;
}

/*
 * Report and undo each kfree() of an object in a batch of pages from *@offset, and advance that.
 * Returns whether any page is left. No arena may be trimmed meanwhile.
 */
bool pool_chunk_check_stray_kfree(struct pool_chunk *chunk, size_t *offset)
{
	void *memory = pool_chunk_get_memory(chunk);

	if (!pool_chunk_owns_pages(chunk) || chunk->isolated)
		return false;
	for (unsigned int i = 0; i < POOL_BATCH / 2 && *offset < chunk->bytes; i++) {
		if (has_page(chunk, memory + *offset) &&
		    pool_backing_undo_stray_kfree(chunk->layout->base, memory + *offset))
			chunk->has_stray_kfree = true;
		*offset += pool_chunk_get_unit_bytes(chunk);
	}
	return *offset < chunk->bytes;
}

static void remove_pages(struct pool_chunk *chunk, void *start, const void *end, bool release)
{
	for (void *page = start; page < end; page += PAGE_SIZE) {
		if (!has_page(chunk, page))
			continue;
		pool_map_remove_pages(page, 1);
		if (release)
			pool_backing_free_pages(chunk->layout->base, page, 1);
	}
}

/* Release the pages from @start to @end that an arena's chunk still has. */
void pool_chunk_release_pages(struct pool_chunk *chunk, void *start, const void *end)
{
	remove_pages(chunk, start, end, true);
}

static void free_chunk(struct pool_chunk *chunk)
{
	void *memory = pool_chunk_get_memory(chunk);

	if (chunk->layout->region) {
		atomic_long_sub(chunk->bytes, &chunk->layout->base->bytes_held);
	} else if (chunk->layout->holds_arenas) {
		pool_chunk_release_pages(chunk, memory, memory + chunk->bytes);
	} else {
		if (!pool_chunk_is_coherent(chunk) || has_page(chunk, memory))
			pool_map_remove(chunk);
		pool_backing_free(chunk);
	}
	free_descriptor(chunk);
}

/* A dtor cannot run in this context, so a failed ctor truncates the chunk, possibly to 0 slots. */
static void construct_slots(struct pool_chunk *chunk, gfp_t gfp)
{
	const struct pool_layout *layout = chunk->layout;

	if (layout->base->flags & POOL_DEBUG)
		pool_debug_init_chunk(chunk);
	for (unsigned int i = 0; layout->ctor && i < chunk->range.nr_slots; i++)
		if (layout->ctor(pool_chunk_get_slot(chunk, i), gfp, layout->callback_arg))
			WRITE_ONCE(chunk->range.nr_slots, i);
	pool_slots_init(chunk);
}

/*
 * Returns a chunk that has no node yet, or NULL. The context must pass pool_may_grow(). It may
 * not allow the release of coherent memory, so such a chunk is returned even if it has no slot.
 */
struct pool_chunk *pool_chunk_create(struct pool_layout *layout,
				     const struct pool_chunk_params *params)
{
	struct pool_chunk *chunk;

	pool_enter_allocator();
	if (params->single || layout->chunk_kind == POOL_CHUNK_SINGLE)
		chunk = alloc_single_chunk(layout, params);
	else
		chunk = alloc_page_chunk(layout, params->gfp, params->nid);
	if (!chunk)
		goto out;

	construct_slots(chunk, params->ctor_gfp);
	if (chunk->range.nr_slots) {
		trace_pool_grow(layout->base->name, chunk->bytes, chunk->range.nr_slots,
				pool_chunk_get_nid(chunk));
	} else if (!pool_chunk_is_coherent(chunk)) {
		free_chunk(chunk);
		chunk = NULL;
	}
out:
	pool_exit_allocator();
	return chunk;
}

/* After a failed ctor, the chunk has fewer than @nr_slots slots. May sleep. */
struct pool_chunk *pool_chunk_create_in_region(struct pool_layout *layout, struct pool_node *node,
					       void *memory, u8 *states, unsigned int nr_slots)
{
	struct pool_chunk *chunk = alloc_descriptor(layout, POOL_CHUNK_BITMAP,
						    nr_slots * layout->stride, GFP_KERNEL,
						    NUMA_NO_NODE);

	if (!chunk)
		return NULL;
	chunk->node = node;
	chunk->marks = states;
	atomic_long_add(chunk->bytes, &layout->base->bytes_held);
	pool_init_slot_range(&chunk->range, layout, memory, nr_slots);
	construct_slots(chunk, GFP_KERNEL);
	return chunk;
}

/* @chunk is in no list. The context must pass pool_may_release(), and may sleep for a dtor. */
void pool_chunk_release(struct pool_chunk *chunk)
{
	const struct pool_layout *layout = chunk->layout;

	if (layout->base->flags & POOL_DEBUG)
		pool_debug_check_chunk(chunk);
	for (unsigned int i = 0; layout->dtor && i < chunk->range.nr_slots; i++)
		if (!pool_is_slot_released(chunk, i))
			layout->dtor(pool_chunk_get_slot(chunk, i), layout->callback_arg);

	trace_pool_release(layout->base->name,
			   chunk->bytes -
				   hweight32(pool_chunk_get_released_pages(chunk)) * PAGE_SIZE,
			   pool_chunk_count_slots(chunk), pool_chunk_get_nid(chunk));
	pool_enter_allocator();
	free_chunk(chunk);
	pool_exit_allocator();
}

/* The second half of pool_node_trim_chunk(), in a context that suits pool_chunk_release(). */
void pool_release_trimmed_pages(struct pool_layout *layout,
				const struct pool_trimmed_pages *trimmed)
{
	void *slot = trimmed->memory + layout->red_zone;
	unsigned int nr_slots = 0;

	if (!trimmed->pages)
		return;
	for (unsigned int i = 0; i < trimmed->nr_slots; i++, slot += layout->stride) {
		u32 slot_pages = pool_get_slot_pages(layout, i);

		if (!(slot_pages & trimmed->pages) || (slot_pages & trimmed->earlier_pages))
			continue;
		if (layout->dtor)
			layout->dtor(slot, layout->callback_arg);
		nr_slots++;
	}
	trace_pool_release(layout->base->name, hweight32(trimmed->pages) * PAGE_SIZE, nr_slots,
			   trimmed->nid);
	pool_backing_free_pages(layout->base, trimmed->memory, trimmed->pages);
}

/* For a chunk that will outlive the dtor. No slot may be allocated meanwhile. */
void pool_chunk_destruct_free_slots(struct pool_chunk *chunk)
{
	unsigned int i;

	for_each_set_bit(i, pool_chunk_get_bitmap(chunk), chunk->range.nr_slots)
		chunk->layout->dtor(pool_chunk_get_slot(chunk, i), chunk->layout->callback_arg);
}

/* Free the descriptor of a chunk that is in no list, and leak its memory for its live objects. */
void pool_chunk_abandon(struct pool_chunk *chunk)
{
	void *memory = pool_chunk_get_memory(chunk);

	if (chunk->layout->holds_arenas) {
		remove_pages(chunk, memory, memory + chunk->bytes, false);
	} else if (!chunk->layout->region) {
		pool_map_remove(chunk);
		if (!chunk->trimmed && !pool_chunk_is_coherent(chunk))
			kmemleak_not_leak(memory);
	}
	free_descriptor(chunk);
}
