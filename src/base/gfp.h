/* SPDX-License-Identifier: GPL-2.0 */
/* Every GFP mask that the module builds, and every change that it makes to a caller's. */
#ifndef _POOL_GFP_H
#define _POOL_GFP_H

#include <linux/gfp.h>
#include <linux/oom.h>

#include "base/base.h"

/* Background growth. No caller waits for it, and writeback may depend on the pool. */
#define POOL_GFP_WORKER (GFP_NOIO | __GFP_NORETRY | __GFP_NOWARN)
/* Optional memory. Linux 6.1 has no __GFP_NOWARN in GFP_NOWAIT. */
#define POOL_GFP_NOWAIT (GFP_NOWAIT | __GFP_NOWARN)
/* No reclaim bit: take what the pool holds, and let its worker grow it. */
#define POOL_GFP_HELD_ONLY __GFP_NOWARN
/* Optional memory, for a caller that may block. */
#define POOL_GFP_KERNEL_NOWARN (GFP_KERNEL | __GFP_NOWARN)
/* Reclaim as much as possible, but fail instead of invoking the OOM killer. */
#define POOL_GFP_NO_OOM		(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#define POOL_GFP_NO_OOM_ACCOUNT (POOL_GFP_NO_OOM | __GFP_ACCOUNT)

#ifdef __GFP_ATOMIC
#define POOL_GFP_PRIORITY (__GFP_HIGH | __GFP_ATOMIC)
#else
#define POOL_GFP_PRIORITY __GFP_HIGH
#endif
#define POOL_GFP_PLACEMENT (__GFP_HARDWALL | __GFP_THISNODE)
#define POOL_GFP_RESERVES  (POOL_GFP_PRIORITY | __GFP_MEMALLOC | __GFP_NOMEMALLOC)

/* The bits that reach the backing. */
#define POOL_GFP_BACKING_MASK                                                 \
	(GFP_KERNEL | POOL_GFP_RESERVES | POOL_GFP_PLACEMENT | __GFP_NOWARN | \
	 __GFP_RETRY_MAYFAIL | __GFP_NORETRY | __GFP_NOFAIL | __GFP_NOLOCKDEP)

/* Older kernels warn about __GFP_NOFAIL for more than this. */
#define POOL_NOFAIL_MAX_BYTES (2 * PAGE_SIZE)

static inline bool pool_gfp_must_not_fail(gfp_t gfp)
{
	return (gfp & __GFP_NOFAIL) && gfpflags_allow_blocking(gfp);
}

/* Whether the page allocator would give this caller memory from below the watermarks. */
static inline bool pool_gfp_allows_emergency(gfp_t gfp)
{
	if (gfp & __GFP_NOMEMALLOC)
		return false;
	if ((gfp & __GFP_MEMALLOC) || pool_gfp_must_not_fail(gfp))
		return true;
	return (!in_hardirq() && (current->flags & PF_MEMALLOC)) ||
	       (in_task() && tsk_is_oom_victim(current));
}

/* A task in reclaim must not wait: the grace period may need the memory that it is to free. */
static inline bool pool_gfp_may_wait_for_rcu(gfp_t gfp)
{
	return gfpflags_allow_blocking(gfp) && !(gfp & __GFP_NORETRY) &&
	       !(current->flags & PF_MEMALLOC);
}

/* Whether objects from other nodes than the requested one are unacceptable. */
static inline bool pool_gfp_requires_node(gfp_t gfp)
{
	return (gfp & __GFP_THISNODE) && nr_node_ids > 1;
}

/* For memory that other callers than this one will use. */
#define pool_gfp_no_emergency(gfp) ((gfp) | __GFP_NOMEMALLOC)

/* For growth that has a fallback. */
#define pool_gfp_nonblocking(gfp) (((gfp) & ~(__GFP_DIRECT_RECLAIM | __GFP_NOFAIL)) | __GFP_NOWARN)

/* This attempt and the next replace __GFP_NOFAIL above POOL_NOFAIL_MAX_BYTES. */
static inline gfp_t pool_gfp_may_fail(gfp_t gfp, size_t bytes)
{
	gfp = (gfp & ~__GFP_NOFAIL) | __GFP_NOWARN;
	/* A small order retries forever, which ends only if it can invoke the OOM killer. */
	if (get_order(bytes) <= PAGE_ALLOC_COSTLY_ORDER && (current_gfp_context(gfp) & __GFP_FS))
		return gfp;
	return gfp | __GFP_RETRY_MAYFAIL;
}

#define pool_gfp_last_resort(gfp) (((gfp) & ~__GFP_NOFAIL) | __GFP_MEMALLOC | __GFP_NOWARN)

static inline gfp_t pool_gfp_get_charge(unsigned int pool_flags)
{
	return pool_flags & POOL_IS_SCRATCH ? __GFP_ACCOUNT : 0;
}

/* For struct pool_core. */
static inline gfp_t pool_gfp_for_pool(gfp_t gfp, unsigned int pool_flags)
{
	gfp &= POOL_GFP_BACKING_MASK & ~(POOL_GFP_PLACEMENT | __GFP_NOLOCKDEP | __GFP_NOFAIL);
	return gfp | pool_gfp_get_charge(pool_flags);
}

/*
 * A blocking per-CPU allocation takes pcpu_alloc_mutex, whose holder may be in reclaim and waiting
 * for this caller. Only a caller that reclaim cannot depend on may do that.
 */
static inline gfp_t pool_gfp_for_percpu(gfp_t gfp)
{
	if ((current_gfp_context(gfp) & GFP_KERNEL) == GFP_KERNEL &&
	    !(current->flags & PF_MEMALLOC))
		return gfp;
	return pool_gfp_nonblocking(gfp);
}

/* For magazines, descriptors and page map leaves, which may be on any node. */
static inline gfp_t pool_gfp_for_metadata(gfp_t gfp, unsigned int pool_flags, size_t bytes)
{
	if ((gfp & __GFP_NOFAIL) && bytes > POOL_NOFAIL_MAX_BYTES)
		gfp = pool_gfp_last_resort(gfp);
	return (gfp & (POOL_GFP_BACKING_MASK | __GFP_ACCOUNT) & ~__GFP_THISNODE) |
	       pool_gfp_get_charge(pool_flags);
}

static inline gfp_t pool_gfp_for_chunk(gfp_t gfp, unsigned int pool_flags)
{
	return (gfp & (POOL_GFP_BACKING_MASK | __GFP_ACCOUNT)) | pool_gfp_get_charge(pool_flags);
}

/* For an object of @bytes from a pool's own kmem_cache. */
static inline gfp_t pool_gfp_for_slab(gfp_t gfp, size_t bytes)
{
	/* The slow path retries instead. */
	if ((gfp & __GFP_NOFAIL) && bytes > POOL_NOFAIL_MAX_BYTES)
		gfp = pool_gfp_may_fail(gfp, bytes);
	return pool_gfp_for_chunk(gfp, 0);
}

#define pool_gfp_compound(gfp) ((gfp) | __GFP_COMP)

/* A chunk above the minimum size does not justify reclaim. */
#define pool_gfp_for_large_chunk(gfp) \
	(((gfp) & (POOL_GFP_PLACEMENT | POOL_GFP_RESERVES)) | __GFP_NOWARN)

#define pool_gfp_this_node(gfp) (pool_gfp_nonblocking(gfp) | __GFP_THISNODE)

/* Magazines are optional. */
#define pool_gfp_for_magazine(gfp) \
	pool_gfp_no_emergency(pool_gfp_nonblocking(gfp) & ~(__GFP_HIGH | __GFP_ACCOUNT))

/* For the batch with which an adapter fills a magazine. */
#define pool_gfp_for_refill(gfp) pool_gfp_for_magazine((gfp) & POOL_GFP_BACKING_MASK)

#define pool_gfp_for_ctor(gfp) ((gfp) & ~(__GFP_NOFAIL | __GFP_ZERO | __GFP_ACCOUNT))

#define pool_gfp_for_stack_depot(gfp) (((gfp) & (GFP_KERNEL | GFP_ATOMIC)) | __GFP_NOWARN)

#define pool_gfp_uncharged(gfp) ((gfp) & ~__GFP_ACCOUNT)

/* A free refills a reserve sooner than a long reclaim ends. */
static inline gfp_t pool_gfp_with_reserve(gfp_t gfp)
{
	/* With both flags, the page allocator would loop without its last resort. */
	return gfp & __GFP_NOFAIL ? gfp : gfp | __GFP_NORETRY;
}

/* A killed task needs its object to exit, and __GFP_HIGH forces the cgroup charge. */
#define pool_gfp_force_charge(gfp) ((gfp) | __GFP_HIGH)

/* A failure is not worth a warning if the caller then waits. */
#define pool_gfp_before_wait(gfp) ((gfp) | __GFP_NOWARN)

/* Reclaim that does I/O could allocate from this pool, and queue behind the waiter. */
static inline gfp_t pool_gfp_for_waiter(gfp_t gfp)
{
	return pool_gfp_with_reserve(gfp & ~(__GFP_IO | __GFP_FS | __GFP_RETRY_MAYFAIL)) |
	       __GFP_NOWARN;
}

/* The device determines where coherent memory is from, and the DMA API does not charge it. */
#define pool_gfp_for_dma_request(gfp) ((gfp) & ~(GFP_ZONEMASK | POOL_GFP_PLACEMENT | __GFP_ACCOUNT))

/* dma_pool calls the system allocator even with no reclaim bit. */
#define pool_gfp_allow_growth(gfp) ((gfp) | __GFP_KSWAPD_RECLAIM)

/*
 * For growth before the fallbacks. Where coherent memory is remapped, a call that cannot block
 * takes it from a small pool that all drivers share, so a caller that can block does.
 */
static inline gfp_t pool_gfp_for_first_growth(gfp_t gfp, unsigned int pool_flags)
{
	if ((pool_flags & POOL_IS_DMA) && gfpflags_allow_blocking(gfp))
		return pool_gfp_for_waiter(gfp & ~__GFP_NOFAIL);
	return pool_gfp_nonblocking(gfp);
}

/* A heap's first attempt neither blocks nor warns, but may still grow a subpool. */
static inline gfp_t pool_gfp_for_first_attempt(gfp_t gfp)
{
	if (gfp & __GFP_DIRECT_RECLAIM)
		gfp |= __GFP_KSWAPD_RECLAIM;
	return pool_gfp_nonblocking(gfp) & ~__GFP_RETRY_MAYFAIL;
}

/* An arena may be of a higher order than the block needs, and kmalloc() is the fallback. */
#define pool_gfp_for_arena(gfp) \
	pool_gfp_no_emergency(pool_gfp_for_first_attempt(gfp) & ~(__GFP_ZERO | __GFP_HIGH))

/* Takes only objects that a subpool already holds. */
#define pool_gfp_no_growth(gfp) (pool_gfp_for_first_attempt(gfp) & ~__GFP_RECLAIM)

#endif /* _POOL_GFP_H */
