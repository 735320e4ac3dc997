/* SPDX-License-Identifier: GPL-2.0 */
/* The magazines of an adapted cache. What they cannot serve is slab's. */
#ifndef _POOL_ADAPTER_MAGAZINES_H
#define _POOL_ADAPTER_MAGAZINES_H

#include "adapter/adapter.h"

/* In place of an object: the caller passes the request to slab. It has been counted. */
#define POOL_BYPASS ZERO_SIZE_PTR

#define POOL_GFP_BYPASS (GFP_ZONEMASK | __GFP_ACCOUNT)

/* refill.c */
void *pool_adapted_sample_miss(struct pool_fastpath __percpu *fastpath, void *obj);
bool pool_adapted_should_refill(const struct pool_core *pool, gfp_t gfp);
void *pool_adapted_refill(struct pool_core *pool, struct pool_depot *depot,
			  struct pool_magazine *magazine, gfp_t gfp);

/* magazines.c */
void *pool_adapted_alloc_slow(struct pool_fastpath __percpu *fastpath, gfp_t gfp);
bool pool_adapted_free_slow(struct pool_fastpath __percpu *fastpath, void *obj,
			    unsigned long caller);

static __always_inline struct pool_cpu __percpu *pool_get_cpus(struct pool_fastpath __percpu *path)
{
	return (struct pool_cpu __percpu *)path;
}

/* If not, slab may be tracking its callers, so it must be reached by tail calls. */
static inline bool pool_adapted_has_magazines(struct pool_fastpath __percpu *fastpath)
{
	return !(pool_core_from_fastpath(fastpath)->base.flags & POOL_SLAB_UNCACHED);
}

static __always_inline void pool_count_bypassed_allocs(struct pool_fastpath __percpu *fastpath,
						       size_t count)
{
	this_cpu_add(pool_get_cpus(fastpath)->direct_allocs, count);
}

static __always_inline void pool_count_bypassed_free(struct pool_fastpath __percpu *fastpath)
{
	this_cpu_inc(pool_get_cpus(fastpath)->direct_frees);
}

/* For an object of a tagged cache that this CPU cannot cache, but another may have. */
static __always_inline bool pool_may_be_in_magazine(struct pool_fastpath __percpu *fastpath,
						    const void *obj)
{
	return !is_kfence_address(obj) && pool_has_free_tag(&raw_cpu_ptr(fastpath)->config, obj);
}

/* After a miss: count the request and return true, unless it is time to try the slow path. */
static __always_inline bool pool_try_bypass(struct pool_fastpath __percpu *fastpath, gfp_t gfp)
{
	struct pool_cpu __percpu *cpus = pool_get_cpus(fastpath);

	/* A migration only changes when the slow path is tried. */
	if (!(gfp & POOL_GFP_BYPASS) &&
	    raw_cpu_read(cpus->direct_allocs) >= raw_cpu_read(cpus->bypass_until))
		return false;
	pool_count_bypassed_allocs(fastpath, 1);
	return true;
}

static __always_inline bool pool_pop_untagged(struct pool_fastpath __percpu *percpu_fastpath,
					      gfp_t gfp, void **obj)
{
	struct pool_fastpath *fastpath;
	bool popped;

	pool_might_alloc(gfp);
	preempt_disable();
	fastpath = this_cpu_ptr(percpu_fastpath);
	popped = pool_gfp_is_cacheable(&fastpath->config, gfp) &&
		 pool_fastpath_pop_untagged(fastpath, obj);
	preempt_enable();
	if (popped)
		*obj = pool_zero_if_needed(fastpath, *obj, gfp, 0);
	return popped;
}

static __always_inline void *pool_finish_tagged_pop(struct pool_fastpath *fastpath)
{
	void *obj = pool_fastpath_finish_pop(fastpath, fastpath->top);

	pool_clear_free_tag(&fastpath->config, obj);
	preempt_enable();
	return obj;
}

/* As pool_fastpath_try_alloc(), for a cache that has no ctor. @zero is a constant. */
static __always_inline bool pool_pop_tagged(struct pool_fastpath __percpu *percpu_fastpath,
					    bool zero, void **obj)
{
	struct pool_fastpath *fastpath;

	preempt_disable();
	fastpath = this_cpu_ptr(percpu_fastpath);
	if (likely(pool_fastpath_begin(fastpath))) {
		if (!zero &&
		    likely(fastpath->top > data_race(fastpath->plain_base))) { /* a bound */
			*obj = pool_finish_tagged_pop(fastpath);
			return true;
		}
		if (pool_fastpath_can_pop(fastpath)) {
			*obj = pool_fastpath_zero(fastpath, pool_finish_tagged_pop(fastpath));
			return true;
		}
	}
	pool_fastpath_cancel(fastpath);
	preempt_enable();
	return false;
}

/* One test of @gfp covers the common case. */
static __always_inline bool pool_try_pop_tagged(struct pool_fastpath __percpu *fastpath, gfp_t gfp,
						void **obj)
{
	pool_might_alloc(gfp);
	if (likely(!(gfp & (POOL_GFP_BYPASS | __GFP_ZERO))))
		return pool_pop_tagged(fastpath, false, obj);
	return likely(!(gfp & POOL_GFP_BYPASS)) && pool_pop_tagged(fastpath, true, obj);
}

static __always_inline bool pool_adapted_pop(const struct pool_cache_table_entry *entry,
					     unsigned long kind, gfp_t gfp, void **obj)
{
	if (likely(kind == POOL_CACHE_TAGGED))
		return pool_try_pop_tagged(entry->fastpath, gfp, obj);
	return kind == POOL_CACHE_UNTAGGED && !(gfp & POOL_GFP_BYPASS) &&
	       pool_pop_untagged(entry->fastpath, gfp, obj);
}

/* Fails for a repeat of the last free, which the slow path then reports. */
static __always_inline bool pool_push_untagged(struct pool_fastpath *fastpath, void *obj)
{
	void **top;
	bool pushed;

	if (!pool_fastpath_enter(fastpath))
		return false;
	top = fastpath->top;
	pushed = likely(top < READ_ONCE(fastpath->stack_limit) && top[-1] != obj);
	if (pushed) {
		debug_check_no_locks_freed(obj, fastpath->config.size);
		pool_fastpath_store(fastpath, top, obj);
	}
	pool_fastpath_exit(fastpath);
	return pushed;
}

/* Needs preemption off since pool_slab_should_cache(). */
static __always_inline bool pool_adapted_push(struct pool_fastpath __percpu *fastpath,
					      unsigned long kind, void *obj)
{
	if (likely(kind == POOL_CACHE_TAGGED))
		return pool_fastpath_push(this_cpu_ptr(fastpath), obj, false);
	return pool_push_untagged(this_cpu_ptr(fastpath), obj);
}

#endif /* _POOL_ADAPTER_MAGAZINES_H */
