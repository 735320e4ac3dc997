// SPDX-License-Identifier: GPL-2.0
/* Coalescing blocks: arena growth and trimming, zeroing and red zones. */
#include "base/gfp.h"
#include "base/zero.h"
#include "chunk/debug.h"
#include "heap/block_cache.h"

/* A new arena is at most the size of the existing ones divided by this. */
#define GROWTH_DIVISOR 4

/* Only a region has coalescing blocks under POOL_DEBUG. Each ends in a red zone and then this. */
struct trailer {
	u32 size;
	u32 complement;
};

#define DEBUG_PADDING (POOL_RED_ZONE_AFTER + sizeof(struct trailer))

static struct trailer *get_trailer(const void *ptr, size_t usable)
{
	return (struct trailer *)(ptr + usable) - 1;
}

static void add_red_zone(void *ptr, size_t size, size_t usable)
{
	memset(ptr, POOL_POISON_INUSE, size);
	memset(ptr + size, POOL_POISON_RED_ZONE, usable - size);
	*get_trailer(ptr, usable) = (struct trailer){ size, ~size };
}

/* The size that was requested, or 0 if the red zone was overwritten. */
static size_t check_red_zone(const void *ptr, size_t usable)
{
	struct trailer trailer = *get_trailer(ptr, usable);

	if (trailer.size != ~trailer.complement || trailer.size > usable - DEBUG_PADDING ||
	    memchr_inv(ptr + trailer.size, POOL_POISON_RED_ZONE,
		       usable - sizeof(trailer) - trailer.size))
		return 0;
	return trailer.size;
}

static void *zero_if_needed(void *ptr, size_t usable, gfp_t gfp)
{
	if (ptr && pool_heap_needs_zeroing(gfp))
		return pool_zero_object(ptr, usable);
	return ptr;
}

size_t pool_arena_get_padding(const struct pool_heap *heap)
{
	return heap->base.flags & POOL_DEBUG ? DEBUG_PADDING : 0;
}

/* The smallest arena that can serve @req. */
size_t pool_arena_get_min_bytes(const struct pool_heap *heap, const struct pool_heap_request *req)
{
	return pool_tlsf_get_min_arena_bytes(req->size + pool_arena_get_padding(heap), req->align);
}

/* Allocate in the arenas that the heap has. */
void *pool_arena_alloc(struct pool_heap *heap, const struct pool_heap_request *req)
{
	size_t usable = req->size + pool_arena_get_padding(heap);
	void *ptr = pool_tlsf_alloc(&heap->tlsf, &usable, req->align);

	if (unlikely(heap->base.flags & POOL_DEBUG) && ptr) {
		add_red_zone(ptr, req->size, usable);
		usable = req->size;
	}
	return zero_if_needed(ptr, usable, req->gfp);
}

/* Free arenas count too, so that a repeated burst gets large arenas from its start. */
static size_t count_arena_bytes(struct pool_heap *heap)
{
	size_t bytes = 0;

	for (unsigned int index = POOL_SUBPOOL_ARENAS; pool_subpool_is_arena(index); index++) {
		const struct pool_core *pool = pool_subpool_peek(heap, index);

		if (pool)
			bytes += atomic_long_read(&pool->base.bytes_held);
	}
	return bytes;
}

static void *alloc_arena(struct pool_heap *heap, size_t bytes, gfp_t gfp)
{
	struct pool_core *pool;

	pool = pool_subpool_get(heap, POOL_SUBPOOL_ARENAS + ilog2(bytes) - POOL_ARENA_MIN_SHIFT,
				gfp);
	if (!pool)
		return NULL;
	/* For the part that stays unused. */
	pool_request_arena_trim(pool);
	return pool_alloc(pool_get_handle(pool), gfp);
}

static void *grow_and_alloc(struct pool_heap *heap, const struct pool_heap_request *req)
{
	gfp_t gfp = pool_gfp_for_arena(req->gfp);
	size_t min_bytes = max_t(size_t, pool_arena_get_min_bytes(heap, req), PAGE_SIZE);
	size_t share = count_arena_bytes(heap) / GROWTH_DIVISOR;
	size_t usable = req->size;
	struct pool_arena arena;
	void *ptr;

	min_bytes = roundup_pow_of_two(min_bytes);
	if (min_bytes > heap->arena_max)
		return NULL;
	arena.bytes = rounddown_pow_of_two(clamp(share, min_bytes, heap->arena_max));
	arena.mem = alloc_arena(heap, arena.bytes, gfp);
	if (!arena.mem && arena.bytes > min_bytes) {
		arena.bytes = min_bytes;
		arena.mem = alloc_arena(heap, min_bytes, gfp);
	}
	if (!arena.mem)
		return NULL;
	ptr = pool_tlsf_alloc_in_new_arena(&heap->tlsf, arena, &usable, req->align);
	return zero_if_needed(ptr, usable, req->gfp);
}

/* For a request that the block cache has not served. */
void *pool_arena_alloc_or_grow(struct pool_heap *heap, const struct pool_heap_request *req)
{
	struct pool_heap_request rounded = *req;

	if (pool_block_caches_are_enabled(heap)) {
		/* Once it is cached, the block must be able to serve the same request again. */
		rounded.size = pool_class_size(pool_block_class_of(req->size));
		pool_block_cache_count_miss(heap, rounded.size);
	} else {
		pool_block_caches_request(heap);
	}
	return pool_arena_alloc(heap, &rounded) ?: grow_and_alloc(heap, &rounded);
}

/* The last resort: any free block that is large enough, or one in this CPU's cache. */
void *pool_arena_alloc_held(struct pool_heap *heap, const struct pool_heap_request *req)
{
	void *ptr = pool_arena_alloc(heap, req);
	size_t usable = req->size;

	if (ptr || req->align > POOL_TAG_BYTES)
		return ptr;
	ptr = pool_block_cache_pop_larger(heap, &usable);
	return zero_if_needed(ptr, usable, req->gfp);
}

/* The usable size of the live block at @ptr. Any other pointer is reported, and gives 0. */
size_t pool_arena_get_block_size(struct pool_heap *heap, struct pool_arena arena, const void *ptr,
				 unsigned long caller)
{
	size_t size = pool_tlsf_get_usable_size(&heap->tlsf, arena, ptr, caller);

	if (!size || !(heap->base.flags & POOL_DEBUG))
		return size;
	size = check_red_zone(ptr, size);
	if (!size)
		pool_report_misuse(&heap->base, POOL_MISUSE_RED_ZONE, ptr, caller);
	return size;
}

enum pool_tlsf_free_result pool_arena_free(struct pool_heap *heap, struct pool_arena arena,
					   void *ptr, unsigned long caller)
{
	const bool overwrite = want_init_on_free() || unlikely(heap->base.flags & POOL_DEBUG);

	if (overwrite || IS_ENABLED(CONFIG_LOCKDEP)) {
		size_t size = pool_arena_get_block_size(heap, arena, ptr, caller);

		if (!size)
			return POOL_TLSF_REFUSED;
		debug_check_no_locks_freed(ptr, size);
		if (overwrite)
			memset(ptr, want_init_on_free() ? 0 : POOL_POISON_FREE, size);
		/* Otherwise pool_heap_free_slow() has tried this. */
		if (pool_block_cache_push(heap, arena, ptr))
			return POOL_TLSF_FREED;
	}
	return pool_tlsf_free(&heap->tlsf, arena, ptr, caller);
}

struct arena_walk {
	struct pool_tlsf *tlsf;
	struct pool_tlsf_walk totals;
	struct pool_tlsf_trim trim;
};

static void enter_arena(struct pool_chunk *chunk, void *arg)
{
	struct arena_walk *walk = arg;

	if (!chunk->nr_in_use)
		return;
	walk->trim = (struct pool_tlsf_trim){ .first_block = pool_chunk_get_first_page(chunk) };
	pool_tlsf_walk_enter(walk->tlsf, walk->trim.first_block);
}

/* A free never empties an arena that has a hole, so from then on only this releases @chunk. */
static void trim_arena(struct pool_chunk *chunk, void *arg)
{
	struct arena_walk *walk = arg;

	while (pool_tlsf_trim(walk->tlsf, &walk->trim)) {
		pool_chunk_release_pages(chunk, walk->trim.start, walk->trim.end);
		if (!walk->trim.first_block)
			pool_release_trimmed_arena(chunk);
	}
}

/* Release the free pages in the arenas of one subpool. With @only_idle this is an aging tick. */
enum pool_trim_state pool_arenas_trim(struct pool_core *pool, bool only_idle)
{
	struct arena_walk walk = { .tlsf = (struct pool_tlsf *)pool->cache.config.parent };
	const struct pool_chunk_visitor visitor = { enter_arena, trim_arena, &walk };
	struct pool_heap *heap = container_of(walk.tlsf, struct pool_heap, tlsf);
	struct pool_tlsf_counts counts;
	bool has_caches;

	guard(mutex)(&heap->walk_mutex);
	if (!READ_ONCE(pool->trim_arenas))
		return POOL_TRIM_DONE;
	if (!only_idle)
		pool_block_caches_drain(heap, true);
	has_caches = only_idle && pool_block_caches_age(heap, pool);
	if (!pool->layout.holds_arenas)
		return has_caches ? POOL_TRIM_REQUESTED : POOL_TRIM_DONE;
	counts = pool_tlsf_get_counts(walk.tlsf);
	if (only_idle && counts.free_bytes <= counts.bytes / 4) {
		pool->nr_fragmented_ticks = 0;
		return has_caches ? POOL_TRIM_REQUESTED : POOL_TRIM_DEFERRED;
	}
	if (only_idle && ++pool->nr_fragmented_ticks <= POOL_IDLE_TICKS)
		return POOL_TRIM_REQUESTED;
	pool->nr_fragmented_ticks = 0;
	pool_block_caches_drain(heap, false);
	pool_visit_chunks(pool, &visitor);
	return POOL_TRIM_DONE;
}

static void finish_arena(struct pool_chunk *chunk, void *arg)
{
	struct arena_walk *walk = arg;

	pool_tlsf_walk_finish(walk->tlsf, &walk->totals);
}

int pool_arenas_validate(struct pool_heap *heap)
{
	struct arena_walk walk = { .tlsf = &heap->tlsf };
	const struct pool_chunk_visitor visitor = { enter_arena, finish_arena, &walk };
	struct pool_core *pool;

	lockdep_assert_held(&heap->mutex);
	if (heap->region.mem && heap->destroyed)
		return 0;

	guard(mutex)(&heap->walk_mutex);
	pool_block_caches_drain(heap, false);
	pool_tlsf_walk_begin(walk.tlsf, &walk.totals);
	if (heap->region.mem) {
		pool_tlsf_walk_enter(walk.tlsf, heap->region.mem);
		pool_tlsf_walk_finish(walk.tlsf, &walk.totals);
	}
	pool_for_each_subpool(pool, index, heap)
		if (pool_subpool_is_arena(index))
			pool_visit_chunks(pool, &visitor);
	return pool_tlsf_walk_end(walk.tlsf, &walk.totals);
}
