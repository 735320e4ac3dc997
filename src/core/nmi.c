// SPDX-License-Identifier: GPL-2.0
/* POOL_NMI_SAFE: the allocations and frees that take no lock, and their per-CPU state. */
#include "base/compat.h"
#include "base/defer.h"
#include "base/trace.h"
#include "core/maintenance.h"
#include "core/nmi.h"

/* As pool_fastpath_enter(). A nested call that fails here uses only the shared structures. */
static bool try_lock_freed_list(struct pool_nmi_cpu *cpu)
{
	if (unlikely(READ_ONCE(cpu->busy)))
		return false;
	WRITE_ONCE(cpu->busy, true);
	barrier();
	return true;
}

static void unlock_freed_list(struct pool_nmi_cpu *cpu)
{
	barrier();
	WRITE_ONCE(cpu->busy, false);
}

/* A probe inside the irq_work would make it run forever, so it leaves its batch to the worker. */
static __always_inline void request_batch(struct pool_core *pool, struct pool_nmi_cpu *cpu)
{
	if (unlikely(READ_ONCE(cpu->running)))
		pool_worker_schedule_tick(pool);
	else if (!irq_work_is_pending(&cpu->irq_work)) /* then it has not started, on this CPU */
		pool_queue_irq_work(&cpu->irq_work);
}

static __always_inline void *take_object(struct pool_core *pool)
{
	struct pool_nmi_cpu *cpu = this_cpu_ptr(pool->nmi->cpus);
	struct llist_node *link = NULL;
	void *obj;

	if (try_lock_freed_list(cpu)) {
		link = cpu->first_freed;
		if (link)
			cpu->first_freed = link->next;
		unlock_freed_list(cpu);
	}
	if (link)
		return pool_nmi_get_object(pool, link);
	obj = pool_stock_pop(pool->nmi);
	request_batch(pool, cpu);
	return obj;
}

static __always_inline void put_object(struct pool_core *pool, struct pool_nmi_cpu *cpu, void *obj)
{
	struct llist_node *link = pool_nmi_get_link(pool, obj);

	if (likely(!READ_ONCE(cpu->running)) && try_lock_freed_list(cpu)) {
		link->next = cpu->first_freed;
		if (!link->next)
			cpu->last_freed = link;
		cpu->first_freed = link;
		unlock_freed_list(cpu);
	} else {
		llist_add(link, &pool->nmi->returned);
	}
	request_batch(pool, cpu);
}

/* As pool_alloc_one(), but the common case needs no struct pool_request. */
void *pool_nmi_alloc(struct pool_core *pool, gfp_t gfp, unsigned long caller)
{
	const unsigned int needs_request = POOL_DISABLE_FAULT | POOL_DISABLE_DESTROYED;
	struct pool_cpu_cache *cpu = this_cpu_ptr(pool->cache.cpus);
	void *obj;

	if (!pool_gfp_is_cacheable(&cpu->fastpath.config, gfp) || trace_pool_alloc_enabled() ||
	    (READ_ONCE(pool->fastpath_disable_mask) & needs_request))
		return pool_alloc_one(pool, gfp, NUMA_NO_NODE, caller);
	obj = take_object(pool);
	if (unlikely(!obj))
		return pool_alloc_one(pool, gfp, NUMA_NO_NODE, caller);
	local64_inc(&cpu->slow_allocs);
	pool_clear_free_tag(&cpu->fastpath.config, obj);
	return pool_zero_if_needed(&cpu->fastpath, obj, gfp, 0);
}

/* Returns with all of the objects or none. */
bool pool_nmi_fill_request(struct pool_core *pool, struct pool_request *req)
{
	if (unlikely(READ_ONCE(pool->fastpath_disable_mask) & POOL_DISABLE_DESTROYED)) {
		pool_report_misuse(&pool->base, POOL_MISUSE_DESTROYED, NULL, req->caller);
		return false;
	}
	for (; req->filled_count < req->requested_count; req->filled_count++) {
		req->objs[req->filled_count] = take_object(pool);
		if (!req->objs[req->filled_count])
			goto rollback;
	}
	return true;

rollback:
	while (req->filled_count)
		put_object(pool, this_cpu_ptr(pool->nmi->cpus), req->objs[--req->filled_count]);
	return false;
}

/* @obj has its free tag. */
void pool_nmi_free(struct pool_core *pool, void *obj)
{
	struct pool_nmi_cpu *cpu = this_cpu_ptr(pool->nmi->cpus);

	trace_pool_free(pool->base.name, obj);
	local64_inc(&cpu->frees);
	put_object(pool, cpu, obj);
}

static void run_irq_work(struct irq_work *irq_work)
{
	struct pool_nmi_cpu *cpu = container_of(irq_work, struct pool_nmi_cpu, irq_work);
	bool has_more;

	/* Every holder of the list has interrupts off, so this has not interrupted one. */
	lockdep_assert_irqs_disabled();
	if (WARN_ON_ONCE(!try_lock_freed_list(cpu)))
		return;
	if (cpu->first_freed)
		llist_add_batch(cpu->first_freed, cpu->last_freed, &cpu->pool->nmi->returned);
	cpu->first_freed = NULL;
	unlock_freed_list(cpu);

	this_cpu_write(cpu->pool->nmi->cpus->running, true);
	has_more = pool_stock_run_batch(cpu->pool);
	this_cpu_write(cpu->pool->nmi->cpus->running, false);
	if (!has_more)
		return;
	/*
	 * The work of a dead CPU runs elsewhere, and must be over before that CPU is back.
	 * On an architecture without NMIs, an irq_work may have to wait for a tick.
	 */
	if (IS_ENABLED(CONFIG_HAVE_NMI) && cpu == this_cpu_ptr(cpu->pool->nmi->cpus))
		pool_queue_irq_work(irq_work);
	else
		pool_worker_request(cpu->pool, POOL_JOB_RUN);
}

/* After a failure, pool_discard() cleans up. */
int pool_nmi_init(struct pool_core *pool)
{
	struct pool_nmi *nmi;
	int cpu_id;

	if (!(pool->base.flags & POOL_NMI_SAFE))
		return 0;
	nmi = kzalloc_obj(*nmi, GFP_KERNEL);
	if (!nmi)
		return -ENOMEM;
	nmi->cpus = alloc_percpu(struct pool_nmi_cpu);
	if (!nmi->cpus ||
	    !pool_charge(&pool->base,
			 sizeof(*nmi) + num_possible_cpus() * sizeof(struct pool_nmi_cpu))) {
		free_percpu(nmi->cpus);
		kfree(nmi);
		return -ENOMEM;
	}
	for_each_possible_cpu(cpu_id) {
		struct pool_nmi_cpu *cpu = per_cpu_ptr(nmi->cpus, cpu_id);

		cpu->irq_work = IRQ_WORK_INIT_HARD(run_irq_work);
		cpu->pool = pool;
	}
	pool->nmi = nmi;
	return pool_stock_resize(pool);
}

/* Wait until the objects of earlier frees have left the per-CPU lists. May sleep. */
void pool_nmi_sync(struct pool_core *pool)
{
	int cpu_id;

	if (pool->nmi)
		for_each_possible_cpu(cpu_id)
			irq_work_sync(&per_cpu_ptr(pool->nmi->cpus, cpu_id)->irq_work);
}

/* The irq_works and the pool's worker have finished. */
void pool_nmi_destroy(struct pool_core *pool)
{
	if (!pool->nmi)
		return;
	kvfree(rcu_access_pointer(pool->nmi->ring));
	free_percpu(pool->nmi->cpus);
	kfree(pool->nmi);
}

void pool_nmi_add_stats(struct pool_core *pool, struct pool_stats *stats)
{
	int cpu_id;

	if (!pool->nmi)
		return;
	for_each_possible_cpu(cpu_id)
		stats->frees += local64_read(&per_cpu_ptr(pool->nmi->cpus, cpu_id)->frees);
	stats->reserved += pool_stock_count(pool->nmi);
}
