// SPDX-License-Identifier: GPL-2.0
/* The exported allocation calls. Each tries the CPU cache without a lock, then runs a request. */
#include <linux/export.h>

#include "base/trace.h"
#include "base/zero.h"
#include "cache/prefetch.h"
#include "core/nmi.h"
#include "core/slab.h"

static void *run_single_request(struct pool_core *pool, struct pool_request *req)
{
	void *obj;

	req->objs = &obj;
	req->requested_count = 1;
	return pool_run_request(pool, req) ? obj : NULL;
}

noinline void *pool_alloc_one(struct pool_core *pool, gfp_t gfp, int nid, unsigned long caller)
{
	struct pool_request req = { .gfp = gfp, .nid = nid, .caller = caller };

	return run_single_request(pool, &req);
}

/* Whether a call that finds the pool at its limit has no other step to try. */
static __always_inline bool is_failure_final(const struct pool_core *pool, gfp_t gfp)
{
	if (READ_ONCE(pool->on_low_memory) || trace_pool_failure_enabled())
		return false;
	return !gfpflags_allow_blocking(gfp) ||
	       !((gfp & __GFP_NOFAIL) || READ_ONCE(pool->reserve.target) ||
		 READ_ONCE(pool->uses_rcu_free));
}

/*
 * Whether the pool is known to be at its limit. Every critical section under pool->lock
 * resets exhausted_cpu. If it names this CPU both before and after the cache is seen empty,
 * there was an instant with no headroom on any CPU.
 */
static __always_inline bool is_exhausted(const struct pool_core *pool,
					 const struct pool_cpu_cache *cpu)
{
	int cpu_id = smp_processor_id();

	if (smp_load_acquire(&pool->exhausted_cpu) != cpu_id) /* ordered before the count */
		return false;
	if (atomic_read_acquire(&cpu->stealable_count))
		return false;
	return READ_ONCE(pool->exhausted_cpu) == cpu_id;
}

/* Entered with preemption off, for a popped @obj that has a state byte in its chunk. */
static noinline void *finish_alloc_with_state(struct pool_cpu_cache *cpu, gfp_t gfp, void *obj)
{
	pool_mark_live(&cpu->fastpath.config, cpu->cache->layout, obj);
	preempt_enable();
	return pool_zero_if_needed(&cpu->fastpath, obj, gfp, 0);
}

/*
 * After pool_fastpath_begin(), allocate from the loaded magazine in either lockless mode. Only
 * a success exits the fastpath and enables preemption.
 */
static __always_inline bool try_pop(struct pool_cpu_cache *cpu, gfp_t gfp, void **obj)
{
	struct pool_fastpath *fastpath = &cpu->fastpath;

	if (pool_fastpath_can_pop(fastpath)) {
		*obj = pool_fastpath_finish_pop(fastpath, fastpath->top);
		pool_clear_free_tag(&fastpath->config, *obj);
	} else if (!pool_stealable_try_pop(cpu, obj)) {
		return false;
	} else if (likely(cpu->fastpath.uses_tags)) {
		pool_clear_free_tag(&fastpath->config, *obj);
	} else if (cpu->region) {
		pool_region_mark_live(cpu->region, *obj);
	} else {
		*obj = finish_alloc_with_state(cpu, gfp, *obj);
		return true;
	}
	preempt_enable();
	if (pool_needs_zeroing(&fastpath->config, gfp))
		*obj = pool_cpu_cache_zero(cpu, *obj);
	return true;
}

/* Returns an object from this CPU's cache, or NULL if that is empty or @nid is another node. */
static void *pop_from_cpu_cache(struct pool_core *pool, gfp_t gfp, int nid)
{
	struct pool_cpu_cache *cpu;
	void *obj;

	if (unlikely(!pool_gfp_is_cacheable(&pool->cache.config, gfp)))
		return NULL;
	preempt_disable();
	cpu = this_cpu_ptr(pool->cache.cpus);
	if (pool_fastpath_begin(&cpu->fastpath) && (nid == NUMA_NO_NODE || nid == numa_mem_id()) &&
	    try_pop(cpu, gfp, &obj))
		return obj;
	pool_fastpath_cancel(&cpu->fastpath);
	preempt_enable();
	return NULL;
}

/* Entered after pool_fastpath_begin(). */
static noinline void *alloc_uncached(struct pool_cpu_cache *cpu, gfp_t gfp, unsigned long caller)
{
	struct pool_core *pool = pool_core_from_cpu(cpu);
	bool refused;

	pool_fastpath_cancel(&cpu->fastpath);
	refused = !pool_must_be_lockless(pool) && is_exhausted(pool, cpu) &&
		  pool_gfp_is_cacheable(&pool->cache.config, gfp) && is_failure_final(pool, gfp);
	if (refused)
		local64_inc(&pool_cpu_from_cache(cpu)->failures);
	preempt_enable();
	if (refused)
		return NULL;
	if (unlikely(gfp & __GFP_ACCOUNT))
		return pool_alloc_accounted(pool, gfp, caller);
	if (pool_must_be_lockless(pool))
		return pool_nmi_alloc(pool, gfp, caller);
	return pool_alloc_one(pool, gfp, NUMA_NO_NODE, caller);
}

/* This is the common path with zeroing, a limit or a region, so it makes only tail calls. */
static __always_inline void *continue_alloc(struct pool_fastpath *fastpath, bool has_entered,
					    gfp_t gfp)
{
	struct pool_cpu_cache *cpu = pool_cpu_cache_from_fastpath(fastpath);
	void *obj;

	if (unlikely(!has_entered || !pool_gfp_is_cacheable(&fastpath->config, gfp) ||
		     !try_pop(cpu, gfp, &obj)))
		return alloc_uncached(cpu, gfp, _RET_IP_);
	return obj;
}

noinline void *pool_continue_alloc(struct pool_fastpath *fastpath, gfp_t gfp)
{
	return continue_alloc(fastpath, pool_fastpath_has_entered(fastpath), gfp);
}
EXPORT_SYMBOL_GPL(pool_continue_alloc);

/* A whole allocation, out of line. */
noinline void *pool_alloc_slow(struct pool_fastpath __percpu *percpu_fastpath, gfp_t gfp)
{
	struct pool_fastpath *fastpath;

	preempt_disable();
	fastpath = this_cpu_ptr(percpu_fastpath);
	return continue_alloc(fastpath, pool_fastpath_begin(fastpath), gfp);
}
EXPORT_SYMBOL_GPL(pool_alloc_slow);

/**
 * pool_alloc_node() - allocate an object, preferably on a given node
 * @pool: the pool
 * @gfp: as for pool_alloc(). With __GFP_THISNODE, no other node is used.
 * @nid: the node, or %NUMA_NO_NODE. One with no memory counts as no preference.
 *
 * Context: As pool_alloc().
 * Return: The object, or NULL.
 */
void *pool_alloc_node(struct pool *pool, gfp_t gfp, int nid)
{
	struct pool_core *core = pool_core_from_handle(pool);

	pool_might_alloc(gfp);
	if ((unsigned int)nid >= nr_node_ids || !node_state(nid, N_MEMORY))
		nid = NUMA_NO_NODE;
	return pop_from_cpu_cache(core, gfp, nid) ?: pool_alloc_one(core, gfp, nid, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_alloc_node);

/**
 * pool_alloc_wait() - allocate an object, and queue for one if necessary
 * @pool: the pool
 * @gfp: as for pool_alloc(); it governs growth, not the wait
 * @timeout_jiffies: how long to wait, or %MAX_SCHEDULE_TIMEOUT. With 0 the call
 *	tries everything else once.
 *
 * Context: Process context; may sleep.
 * Return: The object, or NULL if the timeout expired or the task was killed.
 */
void *pool_alloc_wait(struct pool *pool, gfp_t gfp, long timeout_jiffies)
{
	struct pool_core *core = pool_core_from_handle(pool);
	struct pool_request req = {
		.gfp = gfp,
		.nid = NUMA_NO_NODE,
		.has_timeout = true,
		.timeout = timeout_jiffies,
		.deadline = jiffies + timeout_jiffies,
		.caller = _RET_IP_,
	};

	might_sleep_if(timeout_jiffies > 0);
	pool_might_alloc(gfp);
	return pop_from_cpu_cache(core, gfp, NUMA_NO_NODE) ?: run_single_request(core, &req);
}
EXPORT_SYMBOL_GPL(pool_alloc_wait);

/*
 * Allocate exactly @size bytes from a pool with POOL_PASSTHROUGH or POOL_DEBUG and no reserve.
 * With POOL_PASSTHROUGH, any size and power-of-two @align that kmalloc() supports are valid.
 * Otherwise @size is at most the pool's object size.
 */
void *pool_alloc_sized(struct pool_core *pool, size_t size, size_t align, gfp_t gfp,
		       unsigned long caller)
{
	struct pool_request req = {
		.gfp = gfp, .nid = NUMA_NO_NODE, .size = size, .align = align, .caller = caller
	};

	return run_single_request(pool, &req);
}

static bool pop_many(struct pool_fastpath *fastpath, size_t count, void **objs)
{
	/* A copy stays in a register across the stores. */
	const struct pool_fastpath_config config = { .tag_offset = fastpath->config.tag_offset };
	void **top, **stack_base;
	bool popped;

	if (!pool_fastpath_enter(fastpath))
		return false;
	top = fastpath->top;
	stack_base = READ_ONCE(fastpath->stack_base);
	popped = top > stack_base && count <= top - stack_base;
	if (likely(popped)) {
		top -= count;
#pragma GCC unroll 4
		for (size_t i = 0; i < count; i++) {
			objs[i] = top[i];
			pool_clear_free_tag(&config, objs[i]);
		}
		WRITE_ONCE(fastpath->top, top);
		pool_fastpath_count_allocs(fastpath, count);
	}
	pool_fastpath_exit(fastpath);
	return popped;
}

static noinline bool alloc_many_slow(struct pool_core *pool, gfp_t gfp, size_t count, void **objs,
				     unsigned long caller)
{
	struct pool_request req = { .objs = objs,
				    .requested_count = count,
				    .gfp = gfp,
				    .nid = NUMA_NO_NODE,
				    .caller = caller };

	return !count || pool_run_request(pool, &req);
}

/**
 * pool_alloc_bulk() - allocate several objects, all or none
 * @pool: the pool
 * @gfp: as for pool_alloc()
 * @count: the number of objects
 * @objs: receives them; its contents are undefined after a failure
 *
 * The call waits when pool_alloc() would. It fails at once, though, if @count is
 * above the limit, or if memory is short and @count is above the reserve.
 *
 * Context: As pool_alloc().
 * Return: Whether the objects were allocated.
 */
bool pool_alloc_bulk(struct pool *pool, gfp_t gfp, size_t count, void **objs)
{
	struct pool_fastpath *fastpath;
	bool popped;

	pool_might_alloc(gfp);
	preempt_disable();
	fastpath = this_cpu_ptr(pool_get_fastpath(pool));
	popped = pool_gfp_is_cacheable(&fastpath->config, gfp) && pop_many(fastpath, count, objs);
	preempt_enable();
	if (unlikely(!popped))
		return alloc_many_slow(pool_core_from_cpu(pool_cpu_cache_from_fastpath(fastpath)),
				       gfp, count, objs, _RET_IP_);

	if (pool_needs_zeroing(&fastpath->config, gfp))
		for (size_t i = 0; i < count; i++)
			pool_zero_object(objs[i], fastpath->config.size);
	return true;
}
EXPORT_SYMBOL_GPL(pool_alloc_bulk);
