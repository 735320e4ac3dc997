// SPDX-License-Identifier: GPL-2.0
/* A pool's work item: periodic aging, and the jobs that a caller's context does not allow. */
#include "base/gfp.h"
#include "core/nmi.h"
#include "core/slab.h"

#define TICK_INTERVAL		   HZ
#define GRACE_PERIOD_POLL_INTERVAL DIV_ROUND_UP(HZ, 100)

struct workqueue_struct *pool_wq;
/* For pools with a ctor or dtor, so that a callback that blocks delays no other pool. */
static struct workqueue_struct *callback_wq;

int __init pool_workqueues_init(void)
{
	pool_wq = alloc_workqueue("pool", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!pool_wq)
		return -ENOMEM;
	/*
	 * The queue needs a rescuer, to release memory when no worker thread can be created.
	 * But nothing waits for it without a timeout in reclaim, so a callback may flush any
	 * other work, which only __WQ_LEGACY permits on a WQ_MEM_RECLAIM queue.
	 */
	callback_wq =
		alloc_workqueue("pool_callbacks", WQ_UNBOUND | WQ_MEM_RECLAIM | __WQ_LEGACY, 0);
	if (callback_wq)
		return 0;
	destroy_workqueue(pool_wq);
	return -ENOMEM;
}

void pool_workqueues_exit(void)
{
	destroy_workqueue(callback_wq);
	destroy_workqueue(pool_wq);
}

void pool_flush_workqueues(void)
{
	flush_workqueue(callback_wq);
	flush_workqueue(pool_wq);
}

static void queue_worker(struct irq_work *irq_work)
{
	struct pool_core *pool = container_of(irq_work, struct pool_core, worker.irq_work);

	if (data_race(!list_empty(&pool->wakeups))) /* each addition is followed by a call */
		pool_run_wakeups(pool);
	if (READ_ONCE(pool->worker.jobs))
		mod_delayed_work(pool->worker.queue, &pool->worker.work, 0);
	else if (!pool->layout.region)
		queue_delayed_work(pool->worker.queue, &pool->worker.work, TICK_INTERVAL);
}

/* Call this after the change that the worker must see, or under the lock that covers it. */
void pool_worker_schedule_tick(struct pool_core *pool)
{
	if (!delayed_work_pending(&pool->worker.work) && !pool->layout.region)
		pool_run_or_defer(&pool->worker.irq_work);
}

void pool_worker_request(struct pool_core *pool, enum pool_job job)
{
	/* Pairs with xchg() in run_worker(): if the bit is set, that run sees prior stores. */
	smp_mb();
	if (!test_bit(job, &pool->worker.jobs) && !test_and_set_bit(job, &pool->worker.jobs))
		pool_run_or_defer(&pool->worker.irq_work);
}

/* Afterwards the work item may still be queued, but does nothing. */
void pool_worker_stop(struct pool_core *pool)
{
	WRITE_ONCE(pool->worker.stopped, true);
	cancel_delayed_work_sync(&pool->worker.work);
}

/* Returns how many of @count objects are still missing. */
static long grow_by(struct pool_core *pool, long count, int nid, gfp_t gfp)
{
	while (count > 0) {
		unsigned int nr_slots = pool_grow(pool, nid, gfp);

		if (!nr_slots)
			break;
		count -= nr_slots;
		cond_resched();
	}
	return count;
}

static void satisfy_demand(struct pool_core *pool, struct pool_depot *depot)
{
	const struct pool_depot *other;
	long missing_count;

	scoped_guard(raw_spinlock_irqsave, &depot->node.lock) {
		missing_count = min_t(unsigned long, depot->object_demand,
				      READ_ONCE(pool->limit) ?: LONG_MAX);
		missing_count -= pool_depot_count_available(depot);
		depot->object_demand = 0;
	}
	if (nr_node_ids > 1 && pool->layout.nid == NUMA_NO_NODE)
		missing_count = grow_by(pool, missing_count, depot->node.nid,
					pool_gfp_this_node(POOL_GFP_WORKER));
	/* The node is full, so the callers will fall back to the others. */
	pool_for_each_depot(other, &pool->cache)
		if (other != depot && !other->node.emergency)
			missing_count -= data_race(pool_depot_count_available(other)); /* a hint */
	grow_by(pool, missing_count, depot->node.nid, POOL_GFP_WORKER);
	pool_replenish_magazines(pool, depot);
}

/* Returns whether the reserve is still below its target. */
static bool grow_in_background(struct pool_core *pool)
{
	struct pool_depot *depot;
	bool reserve_is_low = false;

	/* The worker's allocations would not be charged to a scratch pool's owner. */
	if ((READ_ONCE(pool->fastpath_disable_mask) & POOL_DISABLE_DESTROYED) ||
	    (pool->base.flags & POOL_IS_SCRATCH))
		return false;
	if (READ_ONCE(pool->fastpath_disable_mask) & POOL_DISABLE_RESERVE_LOW)
		reserve_is_low = pool_reserve_fill(pool, POOL_GFP_WORKER);
	pool_for_each_depot(depot, &pool->cache)
		if (!depot->node.emergency)
			satisfy_demand(pool, depot);
	return reserve_is_low;
}

static struct pool_drain_status release_memory(struct pool_core *pool, unsigned long jobs)
{
	unsigned int *sequence = &pool->worker.release_sequence;
	/* Repeated requests must not keep a release from completing. */
	const bool starts_release = (jobs & BIT(POOL_JOB_RELEASE)) && *sequence % 2 == 0;
	struct pool_drain_status status;

	WRITE_ONCE(*sequence, *sequence + starts_release);
	if ((jobs & BIT(POOL_JOB_TICK)) ||
	    !time_in_range_open(jiffies, pool->worker.last_tick,
				pool->worker.last_tick + TICK_INTERVAL)) {
		pool->worker.last_tick = jiffies;
		pool_age_cpu_caches(pool);
		pool_reclaim(pool, true);
	}
	/* After the tick, which may free a heap's arenas into this CPU's cache. */
	if (starts_release || (jobs & BIT(POOL_JOB_DRAIN)))
		pool_request_drain(pool);
	status = pool_drain_disabled_caches(pool, false);
	if (status.pending)
		start_poll_synchronize_rcu();

	if (*sequence % 2) {
		pool_reclaim(pool, false);
		WRITE_ONCE(*sequence, *sequence + !status.pending);
	}
	pool_release_surplus(pool);
	pool_flush_release_list(pool);
	return status;
}

/* Overrides a tick that was scheduled meanwhile, but not a requested job. */
static void reschedule_work(struct pool_core *pool, unsigned long delay)
{
	mod_delayed_work(pool->worker.queue, &pool->worker.work, delay);
	/* Pairs with pool_worker_request(), whose run the line above may have delayed. */
	smp_mb();
	if (READ_ONCE(pool->worker.jobs))
		mod_delayed_work(pool->worker.queue, &pool->worker.work, 0);
}

static void run_worker(struct work_struct *item)
{
	struct pool_core *pool = container_of(to_delayed_work(item), struct pool_core, worker.work);
	struct pool_drain_status status;
	unsigned long jobs;
	bool reserve_is_low;

	/* Pairs with the release in defer_destroy(). */
	if (smp_load_acquire(&pool->worker.stopped))
		return;
	jobs = xchg(&pool->worker.jobs, 0);
	if (pool_finish_pending_destroy(pool))
		return;

	if (jobs & BIT(POOL_JOB_ACCOUNT))
		pool_add_slab_backing(pool, POOL_GFP_WORKER);
	if (jobs & BIT(POOL_JOB_RCU))
		pool_rcu_free_remaining(pool);
	status = release_memory(pool, jobs);
	reserve_is_low = grow_in_background(pool);
	reserve_is_low |= pool_stock_balance(pool, POOL_GFP_WORKER) == POOL_NO_MEMORY;
	if (pool_depots_have_objects(pool)) {
		guard(pool_state)(pool);
		pool_wake_first_waiter(pool);
	}

	if (pool->layout.region)
		return;
	if (status.pending)
		reschedule_work(pool, GRACE_PERIOD_POLL_INTERVAL);
	else if (reserve_is_low || status.in_use || pool_has_memory_to_age(pool))
		reschedule_work(pool,
				clamp_t(long, pool->worker.last_tick + TICK_INTERVAL - jiffies, 1,
					TICK_INTERVAL));
	else
		pool_cache_reset_capacity(&pool->cache);
}

void pool_worker_init(struct pool_core *pool)
{
	INIT_DELAYED_WORK(&pool->worker.work, run_worker);
	pool->worker.irq_work = IRQ_WORK_INIT_HARD(queue_worker);
	pool->worker.queue = pool->layout.ctor || pool->layout.dtor ? callback_wq : pool_wq;
	pool->worker.last_tick = jiffies;
}
