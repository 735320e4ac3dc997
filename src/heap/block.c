// SPDX-License-Identifier: GPL-2.0
/* The calls that take an existing block: free, usable size and realloc. */
#include "heap/block_cache.h"

/* Where a pointer lies. It is not yet known to be a block. */
struct location {
	struct pool_core *pool;	 /* the subpool, or NULL in a region */
	struct pool_arena arena; /* empty unless blocks there have tags */
};

/* Returns false if @ptr is outside the heap. Needs rcu_read_lock(). */
static __always_inline bool locate_block(struct pool_heap *heap, const void *ptr,
					 struct location *location)
{
	const struct pool_chunk *chunk;

	*location = (struct location){ .arena = heap->region };
	if (heap->region.mem)
		return (size_t)(ptr - heap->region.mem) < heap->region.bytes;

	chunk = pool_map_find(ptr);
	if (!chunk)
		return false;
	location->pool = pool_core_from_chunk(chunk);
	if (READ_ONCE(location->pool->cache.config.parent) != &heap->tlsf)
		return pool_heap_owns_subpool(heap, location->pool);
	location->arena = pool_chunk_get_arena(chunk);
	/* The tag of a freed block may be in a page that was trimmed. */
	return likely(offset_in_page(ptr) >= POOL_TAG_BYTES) || ptr == location->arena.mem ||
	       pool_map_find(ptr - POOL_TAG_BYTES) == chunk;
}

static void report_foreign_block(struct pool_heap *heap, const void *ptr, unsigned long caller)
{
	struct pool_core *large = pool_subpool_peek(heap, POOL_SUBPOOL_LARGE);

	/* It names a double free if any subpool has released that memory, and lets KASAN report. */
	if (large)
		pool_report_invalid_free(large, ptr, caller);
	else
		pool_report_misuse(&heap->base, POOL_MISUSE_FOREIGN, ptr, caller);
}

static void free_in_arena(struct pool_heap *heap, const struct location *location, void *ptr,
			  unsigned long caller)
{
	if (pool_arena_free(heap, location->arena, ptr, caller) == POOL_TLSF_ARENA_FREED)
		pool_free(pool_get_handle(location->pool), location->arena.mem);
	else if (location->pool)
		pool_request_arena_trim(location->pool);
}

static noinline void free_block(struct pool_heap *heap, void *ptr, unsigned long caller)
{
	struct location location;

	if (unlikely(ZERO_OR_NULL_PTR(ptr)) || pool_refuse_nmi(&heap->base, ptr, caller))
		return;

	/* Protects a destroyed heap until its last free has returned. */
	rcu_read_lock();
	if (unlikely(!locate_block(heap, ptr, &location)))
		report_foreign_block(heap, ptr, caller);
	else if (!location.arena.mem)
		pool_core_free(location.pool, ptr, caller);
	else if (!location.pool && unlikely(READ_ONCE(heap->destroyed)))
		pool_tlsf_count_free(&heap->tlsf);
	else
		free_in_arena(heap, &location, ptr, caller);
	if (unlikely(READ_ONCE(heap->destroyed)))
		pool_heaps_release_destroyed();
	rcu_read_unlock();
}

/* The tag, not the block, selects the chunk: that of a freed block may be in a trimmed page. */
static __always_inline bool free_to_block_cache(struct pool_heap *heap, void *ptr)
{
	const struct pool_slot_range *range;
	const struct pool_chunk *chunk;

	guard(preempt)();
	range = pool_lookup_slot_range(ptr - POOL_TAG_BYTES);
	if (unlikely(!data_race(range->nr_slots))) /* 0 is constant, and that of no chunk */
		return false;
	chunk = container_of(range, struct pool_chunk, range);
	return READ_ONCE(pool_core_from_chunk(chunk)->cache.config.parent) == &heap->tlsf &&
	       pool_block_cache_push(heap, pool_chunk_get_arena(chunk), ptr);
}

static void free_slow(struct pool_heap *heap, void *ptr, unsigned long caller)
{
	if (likely(!ZERO_OR_NULL_PTR(ptr)) && pool_block_caches_are_enabled(heap) && !in_nmi() &&
	    !want_init_on_free() && !IS_ENABLED(CONFIG_LOCKDEP) && free_to_block_cache(heap, ptr))
		return;
	free_block(heap, ptr, caller);
}

noinline void pool_heap_free_slow(struct pool_heap *heap, void *ptr)
{
	free_slow(heap, ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_heap_free_slow);

noinline void pool_heap_free_out_of_line(struct pool_heap *heap, void *ptr)
{
	if (unlikely(!pool_heap_try_free(heap, ptr)))
		free_slow(heap, ptr, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_heap_free_out_of_line);

/* The usable size of the block at @ptr. Anything else is reported, and gives 0. */
static size_t get_usable_size(struct pool_heap *heap, const void *ptr, struct location *location,
			      unsigned long caller)
{
	size_t size = 0;

	if (pool_refuse_nmi(&heap->base, ptr, caller))
		return 0;
	rcu_read_lock();
	if (READ_ONCE(heap->destroyed))
		pool_report_misuse(&heap->base, POOL_MISUSE_DESTROYED, ptr, caller);
	else if (!locate_block(heap, ptr, location))
		report_foreign_block(heap, ptr, caller);
	else if (location->arena.mem)
		size = pool_arena_get_block_size(heap, location->arena, ptr, caller);
	else if (!pool_find_owner(ptr, &size))
		pool_report_invalid_free(location->pool, ptr, caller);
	else if (!size)
		pool_report_misuse(&location->pool->base, POOL_MISUSE_DOUBLE_FREE, ptr, caller);
	rcu_read_unlock();
	return size;
}

/**
 * pool_heap_usable_size() - how much of a block may be used
 * @heap: the heap that it came from
 * @ptr: the block, %ZERO_SIZE_PTR or NULL
 *
 * Context: As pool_heap_free().
 * Return: At least the requested size, and exactly that with %POOL_DEBUG or
 * pass-through. 0 for anything that is not a block of @heap.
 */
size_t pool_heap_usable_size(struct pool_heap *heap, const void *ptr)
{
	struct location location;

	return ZERO_OR_NULL_PTR(ptr) ? 0 : get_usable_size(heap, ptr, &location, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_heap_usable_size);

/* Bytes past the requested size stay zero, so that a later growth exposes no stale data. */
static void zero_tail(void *ptr, size_t from, size_t to, gfp_t gfp)
{
	if (from < to && pool_heap_needs_zeroing(gfp))
		memset(ptr + from, 0, to - from);
}

static bool resize_in_place(struct pool_heap *heap, const struct location *location, void *ptr,
			    size_t usable, const struct pool_heap_request *req)
{
	size_t resized;

	if (pool_heap_is_exact(heap))
		return req->size == usable;
	/* Only a large block can be charged, and this one may not be. */
	if ((req->gfp & __GFP_ACCOUNT) && location->pool &&
	    !(location->pool->base.flags & POOL_PASSTHROUGH))
		return false;
	if (!location->arena.mem) {
		if (req->size > usable || ALIGN(req->size, POOL_CLASS_GRAIN) <= usable / 2)
			return false;
		zero_tail(ptr, req->size, usable, req->gfp);
		return true;
	}
	/* Shrinking cannot fail, and the tail must be zeroed before it is freed. */
	zero_tail(ptr, req->size, usable, req->gfp);
	resized = pool_tlsf_resize(&heap->tlsf, location->arena, ptr, req->size, req->caller);
	zero_tail(ptr, usable, resized, req->gfp);
	if (location->pool && resized < usable)
		pool_request_arena_trim(location->pool);
	return resized;
}

/**
 * pool_heap_realloc() - change the size of a block
 * @heap: the heap that it came from
 * @ptr: the block; or NULL or %ZERO_SIZE_PTR, to allocate
 * @size: in bytes; 0 frees the block
 * @gfp: as for pool_heap_alloc(). __GFP_ZERO zeroes the new bytes, provided
 *	that every earlier call for this block had it too.
 *
 * The block stays in place where it can. One that moves keeps its contents, but
 * not an alignment from pool_heap_alloc_aligned().
 *
 * Context: As pool_heap_alloc().
 * Return: The block, %ZERO_SIZE_PTR if @size is 0, or NULL with @ptr left as it was.
 */
void *pool_heap_realloc(struct pool_heap *heap, void *ptr, size_t size, gfp_t gfp)
{
	const struct pool_heap_request req = { size, POOL_CLASS_GRAIN, gfp, _RET_IP_ };
	struct location location;
	size_t usable;
	void *moved;

	pool_might_alloc(gfp);
	if (!size) {
		free_block(heap, ptr, req.caller);
		return ZERO_SIZE_PTR;
	}
	if (!pool_heap_check_request(heap, &req))
		return NULL;
	if (ZERO_OR_NULL_PTR(ptr))
		return pool_heap_run_request(heap, &req);

	usable = get_usable_size(heap, ptr, &location, req.caller);
	if (!usable)
		return NULL;
	if (resize_in_place(heap, &location, ptr, usable, &req))
		return ptr;
	moved = pool_heap_run_request(heap, &req);
	if (moved) {
		memcpy(moved, ptr, min(size, usable));
		free_block(heap, ptr, req.caller);
	}
	return moved;
}
EXPORT_SYMBOL_GPL(pool_heap_realloc);
