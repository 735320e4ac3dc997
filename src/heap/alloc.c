// SPDX-License-Identifier: GPL-2.0
/* The slow path of a heap allocation: choosing a subpool, and the fallbacks. */
#include "base/freezer.h"
#include "base/gfp.h"
#include "base/zero.h"
#include "heap/block_cache.h"

#define NOFAIL_RETRY_INTERVAL DIV_ROUND_UP(HZ, 50)

u8 pool_class_table[POOL_HEAP_SMALL_MAX / POOL_CLASS_GRAIN] __ro_after_init;
EXPORT_SYMBOL_GPL(pool_class_table);

static void *alloc_large(struct pool_heap *heap, const struct pool_heap_request *req)
{
	struct pool_core *pool;
	size_t size;

	/* A pass-through pool holds nothing. */
	if (!pool_may_grow(req->gfp))
		return NULL;
	pool = pool_subpool_get(heap, POOL_SUBPOOL_LARGE, req->gfp);
	if (!pool)
		return NULL;
	/* kmalloc allocates the rounded size anyway, and it lets a block grow in place. */
	size = pool_heap_is_exact(heap) ? req->size : kmalloc_size_roundup(req->size);
	return pool_alloc_sized(pool, size, req->align, req->gfp, req->caller);
}

/*
 * Chunks begin on a page, and the class of a multiple of a power of two is a
 * multiple of it too. Red zones and pass-through break that alignment.
 */
static bool fits_size_class(const struct pool_heap *heap, const struct pool_heap_request *req)
{
	return ALIGN(req->size, req->align) <= heap->small_max &&
	       req->align <= (pool_heap_is_exact(heap) ? POOL_CLASS_GRAIN : PAGE_SIZE);
}

static unsigned int get_request_class(const struct pool_heap_request *req)
{
	return pool_class_table[(ALIGN(req->size, req->align) - 1) / POOL_CLASS_GRAIN];
}

static void *alloc_from_subpool(struct pool_core *pool, const struct pool_heap_request *req,
				gfp_t gfp)
{
	if ((pool->base.flags & POOL_DEBUG) && !(pool->base.flags & POOL_PASSTHROUGH))
		return pool_alloc_sized(pool, req->size, req->align, gfp, req->caller);
	return pool_alloc_slow(pool_core_get_fastpath(pool), gfp);
}

static void *alloc_from_class(struct pool_heap *heap, const struct pool_heap_request *req)
{
	unsigned int class = get_request_class(req);
	struct pool_core *pool = pool_subpool_get(heap, class, req->gfp);

	if (!pool)
		return alloc_large(heap, req);
	pool_heap_enable_class(heap, class);
	return alloc_from_subpool(pool, req, req->gfp);
}

static bool may_share_memory(const struct pool_heap *heap, gfp_t gfp)
{
	return !(heap->base.flags & POOL_PASSTHROUGH) && !(gfp & __GFP_ACCOUNT);
}

/* The free lists join the arenas of all nodes, and their blocks are not checked one by one. */
static bool may_use_arenas(const struct pool_heap *heap, gfp_t gfp)
{
	return !(heap->base.flags & POOL_DEBUG) && !pool_gfp_requires_node(gfp);
}

static __always_inline void *try_alloc(struct pool_heap *heap, const struct pool_heap_request *req)
{
	void *ptr = NULL;

	if (heap->region.mem)
		return pool_arena_alloc(heap, req);
	if (may_share_memory(heap, req->gfp)) {
		if (fits_size_class(heap, req))
			return alloc_from_class(heap, req);
		if (req->size <= heap->middle_max && may_use_arenas(heap, req->gfp))
			ptr = pool_arena_alloc_or_grow(heap, req);
	}
	/* The worker can grow a size class in advance, which is impossible for a large block. */
	if (!ptr && !pool_may_grow(req->gfp) && fits_size_class(heap, req))
		return alloc_from_class(heap, req);
	return ptr ?: alloc_large(heap, req);
}

static void *alloc_from_larger_class(struct pool_heap *heap, const struct pool_heap_request *req)
{
	gfp_t gfp = pool_gfp_no_growth(req->gfp);

	for (unsigned int class = get_request_class(req) + 1; class < POOL_NR_CLASSES; class++) {
		struct pool_core *pool = pool_subpool_peek(heap, class);
		void *ptr;

		if (!pool || !IS_ALIGNED(pool->layout.stride, req->align) ||
		    !pool_may_have_free_objects(pool))
			continue;
		ptr = alloc_from_subpool(pool, req, gfp);
		if (ptr)
			return ptr;
	}
	return NULL;
}

/* Serve a request from free memory that was meant for larger ones. */
static void *alloc_from_held_memory(struct pool_heap *heap, const struct pool_heap_request *req)
{
	void *ptr = NULL;

	if (heap->region.mem || !may_share_memory(heap, req->gfp))
		return NULL;
	if (fits_size_class(heap, req))
		ptr = alloc_from_larger_class(heap, req);
	else if (req->size > heap->middle_max)
		return NULL;
	return ptr || !may_use_arenas(heap, req->gfp) ? ptr : pool_arena_alloc_held(heap, req);
}

static void *try_alloc_with_handler(struct pool_heap *heap, const struct pool_heap_request *req)
{
	struct pool_heap_request nowait = *req;

	nowait.gfp = pool_gfp_for_first_attempt(req->gfp);
	for (int tries = 0;; tries++) {
		void *ptr = try_alloc(heap, &nowait);

		if (ptr || tries == POOL_HANDLER_TRIES ||
		    !heap->on_low_memory(heap, req->gfp, heap->arg))
			return ptr;
	}
}

static bool is_size_supported(const struct pool_heap *heap, const struct pool_heap_request *req)
{
	size_t red_zone = heap->base.flags & POOL_DEBUG ? ALIGN(POOL_RED_ZONE, req->align) : 0;

	if (!heap->region.mem)
		return pool_get_padded_size(red_zone, req->size) <= KMALLOC_MAX_SIZE;
	return req->size <= heap->region.bytes &&
	       pool_arena_get_min_bytes(heap, req) <= heap->region.bytes;
}

/* Whether a request of nonzero size may proceed. If not, it is counted as a failure. */
bool pool_heap_check_request(struct pool_heap *heap, const struct pool_heap_request *req)
{
	if (unlikely(in_nmi()))
		pool_report_misuse(&heap->base, POOL_MISUSE_NMI, NULL, req->caller);
	else if (unlikely(READ_ONCE(heap->destroyed)))
		pool_report_misuse(&heap->base, POOL_MISUSE_DESTROYED, NULL, req->caller);
	else if (unlikely(req->gfp & GFP_ZONEMASK))
		pool_report_misuse(&heap->base, POOL_MISUSE_ZONE, NULL, req->caller);
	else if (likely(is_size_supported(heap, req)) &&
		 (pool_gfp_must_not_fail(req->gfp) ||
		  !pool_should_fail(&heap->base.fault, POOL_FAULT_CALLS)))
		return true;
	atomic_long_inc(&heap->failures);
	return false;
}

/* Allocate for a request that has passed pool_heap_check_request(). */
void *pool_heap_run_request(struct pool_heap *heap, const struct pool_heap_request *req)
{
	const unsigned long start = jiffies;

	for (;;) {
		void *ptr = heap->on_low_memory ? try_alloc_with_handler(heap, req) : NULL;

		ptr = ptr ?: try_alloc(heap, req) ?: alloc_from_held_memory(heap, req);
		if (likely(ptr))
			return ptr;
		if (!pool_gfp_must_not_fail(req->gfp))
			break;
		/* A subpool waits by itself. This is for a region, or a missing subpool. */
		set_current_state(TASK_UNINTERRUPTIBLE | pool_get_freezable_state(start));
		schedule_timeout(NOFAIL_RETRY_INTERVAL);
	}
	atomic_long_inc(&heap->failures);
	return NULL;
}

static void *alloc_block(struct pool_heap *heap, const struct pool_heap_request *req)
{
	if (unlikely(!req->size))
		return ZERO_SIZE_PTR;
	return pool_heap_check_request(heap, req) ? pool_heap_run_request(heap, req) : NULL;
}

static noinline void *alloc_uncached(struct pool_heap *heap, size_t size, gfp_t gfp,
				     unsigned long caller)
{
	const struct pool_heap_request req = { size, POOL_CLASS_GRAIN, gfp, caller };

	return alloc_block(heap, &req);
}

/* Whether the request is for a coalescing block, and pool_heap_check_request() would pass it. */
static __always_inline bool may_use_block_cache(const struct pool_heap *heap, size_t size,
						gfp_t gfp)
{
	return size > heap->small_max && size <= heap->middle_max &&
	       !(gfp & (GFP_ZONEMASK | __GFP_ACCOUNT | __GFP_THISNODE)) && !in_nmi() &&
	       !pool_heap_injects_call_faults(heap);
}

static void *alloc_slow(struct pool_heap *heap, size_t size, gfp_t gfp, unsigned long caller)
{
	if (may_use_block_cache(heap, size, gfp)) {
		size_t usable;
		void *ptr = pool_block_cache_pop(heap, pool_block_class_of(size), &usable);

		if (likely(ptr))
			return pool_heap_needs_zeroing(gfp) ? pool_zero_object(ptr, usable) : ptr;
	}
	return alloc_uncached(heap, size, gfp, caller);
}

noinline void *pool_heap_alloc_slow(struct pool_heap *heap, size_t size, gfp_t gfp)
{
	return alloc_slow(heap, size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_heap_alloc_slow);

noinline void *pool_heap_alloc_out_of_line(struct pool_heap *heap, size_t size, gfp_t gfp)
{
	void *ptr;

	return pool_heap_try_alloc(heap, size, gfp, &ptr) ? ptr :
							    alloc_slow(heap, size, gfp, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_heap_alloc_out_of_line);

/**
 * pool_heap_alloc_aligned() - allocate an aligned block
 * @heap: the heap
 * @size: in bytes
 * @align: a power of two up to %POOL_HEAP_ALIGN_MAX
 * @gfp: as for pool_heap_alloc()
 *
 * Context: As pool_heap_alloc().
 * Return: As pool_heap_alloc(); NULL for any other @align.
 */
void *pool_heap_alloc_aligned(struct pool_heap *heap, size_t size, size_t align, gfp_t gfp)
{
	const struct pool_heap_request req = { size, max_t(size_t, align, POOL_CLASS_GRAIN), gfp,
					       _RET_IP_ };

	pool_might_alloc(gfp);
	if (is_power_of_2(align) && align <= POOL_HEAP_ALIGN_MAX)
		return alloc_block(heap, &req);
	pool_err_ratelimited(heap->base.name, "align %zu is not a power of two up to %u", align,
			     POOL_HEAP_ALIGN_MAX);
	atomic_long_inc(&heap->failures);
	return NULL;
}
EXPORT_SYMBOL_GPL(pool_heap_alloc_aligned);
