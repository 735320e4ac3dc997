// SPDX-License-Identifier: GPL-2.0
/*
 * Direct objects, which pass from slab to a caller and back without entering a depot, and the
 * lockless calls on slab objects.
 *
 * While the fastpath is allowed, a direct object is counted only on its CPU. A limit and a
 * destroy forbid the fastpath, wait for a grace period, and then sum those counts.
 */
#include "base/gfp.h"
#include "base/trace.h"
#include "chunk/marks.h"
#include "core/slab.h"

static bool allows_lockless_call(const struct pool_core *pool)
{
	return !READ_ONCE(pool->fastpath_disable_mask) && !READ_ONCE(pool_nr_object_tracers);
}

/* As pool_alloc_slow(), for __GFP_ACCOUNT. The slow path handles every shortage. */
void *pool_alloc_accounted(struct pool_core *pool, gfp_t gfp, unsigned long caller)
{
	struct kmem_cache *cache = pool_get_slab_cache(&pool->layout);
	void *obj;

	if (!cache || (gfp & GFP_ZONEMASK) || !pool_may_grow(gfp) || pool->layout.ctor ||
	    READ_ONCE(pool->fastpath_disable_mask) || READ_ONCE(pool->base.fault.config.site) ||
	    in_nmi())
		return pool_alloc_one(pool, gfp, NUMA_NO_NODE, caller);
	pool_enter_allocator();
	obj = kmem_cache_alloc(cache, pool_gfp_nonblocking(gfp));
	pool_exit_allocator();

	preempt_disable();
	if (likely(obj && allows_lockless_call(pool))) {
		this_cpu_inc(pool->cpus->direct_allocs);
		preempt_enable();
		pool_slab_assign_proxy(pool->layout.slab, obj, nr_node_ids, POOL_SLOT_LIVE);
		return obj;
	}
	preempt_enable();
	if (obj)
		pool_queue_slab_release(pool, obj);
	return pool_alloc_one(pool, gfp, NUMA_NO_NODE, caller);
}

/* The free is an RCU read-side section, so that the pool and its cache outlive it. */
static noinline void free_direct(struct pool_core *pool, void *obj, unsigned long caller)
{
	const struct pool_slab *slab = pool->layout.slab;

	guard(rcu)();
	if (!allows_lockless_call(pool) || !pool_may_release() || READ_ONCE(pool->layout.dtor) ||
	    in_nmi())
		return pool_core_free(pool, obj, caller);
	this_cpu_inc(pool->cpus->direct_frees);
	pool_write_trailer_link(slab, obj, NULL);
	pool_enter_allocator();
	kmem_cache_free(slab->cache, obj);
	pool_exit_allocator();
}

/* As pool_core_free(), to which it leaves every misuse, and the objects of chunks. */
void pool_free_slab_object(struct pool_core *pool, void *obj, unsigned long caller)
{
	const struct pool_slab *slab = smp_load_acquire(&pool->layout.slab); /* as in slab.h */
	union pool_slab_trailer trailer;
	bool pushed;

	if (!slab || !pool_read_valid_trailer(slab, obj, &trailer) ||
	    trailer.state != POOL_SLOT_LIVE)
		return pool_core_free(pool, obj, caller);
	if (trailer.proxy_index == nr_node_ids)
		return free_direct(pool, obj, caller);
	preempt_disable();
	pushed = pool_fastpath_push_local(this_cpu_ptr(pool_core_get_fastpath(pool)),
					  &slab->proxies[trailer.proxy_index].range, obj);
	preempt_enable();
	if (!pushed)
		pool_core_free(pool, obj, caller);
}

/* In the critical section that has admitted @req. */
void pool_check_out_direct(struct pool_core *pool, struct pool_request *req)
{
	void *obj = req->new_direct_object;

	lockdep_assert_irqs_disabled();
	pool_slab_assign_proxy(pool->layout.slab, obj, nr_node_ids, POOL_SLOT_FREE);
	atomic_long_inc(&pool->nr_direct);
	this_cpu_inc(pool->cpus->slow_direct_allocs);
	req->objs[req->filled_count] = obj;
	req->new_direct_object = NULL;
}

/* pool_slowpath_unlock() releases @obj. */
void pool_check_in_direct(struct pool_core *pool, struct pool_slowpath *path, void *obj)
{
	struct llist_node *link = &pool_get_trailer(pool->layout.slab, obj)->release_link;

	lockdep_assert_irqs_disabled();
	atomic_long_dec(&pool->nr_direct);
	link->next = path->direct_objects;
	path->direct_objects = link;
}

static long count_lockless_direct(struct pool_core *pool)
{
	long count = 0;
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		const struct pool_cpu *cpu = per_cpu_ptr(pool->cpus, cpu_id);

		count += data_race(cpu->direct_allocs - cpu->direct_frees); /* see the callers */
	}
	return count;
}

/* The fastpath is disabled from now on, and the lockless calls that change the sum have ended. */
void pool_sum_lockless_direct(struct pool_core *pool)
{
	const long count = count_lockless_direct(pool);

	guard(raw_spinlock_irqsave)(&pool->lock);
	pool->nr_lockless_direct = count;
}

void pool_add_slab_stats(struct pool_core *pool, struct pool_stats *stats)
{
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		const struct pool_cpu *cpu = per_cpu_ptr(pool->cpus, cpu_id);
		const u64 allocs = data_race(cpu->direct_allocs); /* these only rise */

		stats->allocs += allocs;
		stats->frees += data_race(cpu->direct_frees);			/* likewise */
		stats->bypassed += allocs + data_race(cpu->slow_direct_allocs); /* likewise */
	}
}

/* The memory of slab objects that base.bytes_held omits. Approximate while the pool is in use. */
u64 pool_count_slab_bytes(struct pool_core *pool, const struct pool_stats *stats)
{
	const struct pool_slab *slab = smp_load_acquire(&pool->layout.slab); /* as in slab.h */
	long count;

	if (!slab)
		return 0;
	if (pool_layout_is_adapted(&pool->layout))
		return (stats->cached + stats->free) * pool->layout.stride;
	count = atomic_long_read(&pool->nr_direct) + count_lockless_direct(pool);
	return (u64)max(count, 0L) * slab->stride;
}
