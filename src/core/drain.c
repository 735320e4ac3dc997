// SPDX-License-Identifier: GPL-2.0
/* Disabling and emptying the caches of all CPUs, from one CPU and without an IPI. */
#include "core/maintenance.h"

/* The empty caches that pool_steal_batch() passes in one critical section. */
#define MAX_EMPTY_VICTIMS 8

/* Put @cache in the list for its state. A disabled one is listed only if it can be flushed. */
void pool_list_cpu(struct pool_core *pool, struct pool_cpu_cache *cache, bool enabled)
{
	struct pool_cpu *cpu = pool_cpu_from_cache(cache);

	lockdep_assert_held(&pool->lock);
	if (enabled && cpu->enabled)
		return;
	list_del_init(&cpu->link);
	WRITE_ONCE(cpu->enabled, enabled);
	if (enabled)
		list_add_tail(&cpu->link, &pool->enabled_cpus);
	else if (cache->mode == POOL_MODE_LOCKED && pool_cpu_cache_count_objects(cache))
		list_add_tail(&cpu->link, &pool->disabled_cpus);
}

static struct pool_cpu_cache *get_first_cpu(const struct list_head *list)
{
	return list_empty(list) ? NULL : &list_first_entry(list, struct pool_cpu, link)->cache;
}

/*
 * Move a batch of objects from some CPU's cache to their chunks. Only a pool with a limit disables
 * a cache for this. Returns false if nothing was moved, and no cache is left to try.
 */
bool pool_steal_batch(struct pool_core *pool)
{
	lockdep_assert_held(&pool->lock);
	for (unsigned int i = 0; i < MAX_EMPTY_VICTIMS; i++) {
		struct pool_cpu_cache *cpu = get_first_cpu(&pool->disabled_cpus);
		bool flushed;

		if (!cpu && pool_steals_objects(pool))
			cpu = get_first_cpu(&pool->enabled_cpus);
		if (!cpu)
			return false;
		guard(raw_spinlock)(&cpu->lock);
		pool_cpu_cache_disable(cpu);
		flushed = cpu->mode == POOL_MODE_LOCKED && pool_cpu_cache_flush_batch(cpu);
		pool_list_cpu(pool, cpu, false);
		if (flushed)
			break;
	}
	return true;
}

/*
 * Disable the caches that were enabled at the call, one in each critical section, while the
 * pool's state forbids them. The list is in order of arrival, which bounds the loop.
 */
void pool_disable_cpu_caches(struct pool_core *pool)
{
	for (unsigned int i = 0; i < nr_cpu_ids; i++) {
		struct pool_cpu_cache *cpu;

		guard(raw_spinlock_irqsave)(&pool->lock);
		cpu = get_first_cpu(&pool->enabled_cpus);
		if (!cpu || !(pool->fastpath_disable_mask & POOL_BYPASSES_CACHE))
			return;
		guard(raw_spinlock)(&cpu->lock);
		pool_cpu_cache_disable(cpu);
		pool_list_cpu(pool, cpu, false);
	}
}

/* Takes effect on the other CPUs in pool_unlock(). */
void pool_disable_fastpath(struct pool_core *pool, unsigned int reason)
{
	lockdep_assert_held(&pool->lock);
	WRITE_ONCE(pool->fastpath_disable_mask, pool->fastpath_disable_mask | reason);
}

/* Takes effect on each CPU at its next pool_slowpath_unlock(). */
void pool_enable_fastpath(struct pool_core *pool, unsigned int reason)
{
	lockdep_assert_held(&pool->lock);
	WRITE_ONCE(pool->fastpath_disable_mask, pool->fastpath_disable_mask & ~reason);
}

static void request_drains(struct pool_core *pool, bool only_aged)
{
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		struct pool_cpu_cache *cpu = per_cpu_ptr(pool->cache.cpus, cpu_id);

		guard(raw_spinlock_irqsave)(&pool->lock);
		guard(raw_spinlock)(&cpu->lock);
		if (only_aged && !pool_cpu_cache_age(cpu))
			continue;
		pool_cpu_cache_disable(cpu);
		cpu->drain_requested = true;
	}
}

/*
 * Disable every CPU's cache. It is emptied by its CPU's next call, or after a grace period by
 * pool_drain_disabled_caches(), whichever comes first.
 */
void pool_request_drain(struct pool_core *pool)
{
	request_drains(pool, false);
}

/* As pool_request_drain(), for the caches that hold more than their recent use justifies. */
void pool_age_cpu_caches(struct pool_core *pool)
{
	request_drains(pool, true);
}

/* One step of pool_drain_disabled_caches(). Returns whether @cpu needs another. */
static bool drain_batch(struct pool_core *pool, struct pool_cpu_cache *cpu, bool pool_is_unused,
			struct pool_drain_status *status)
{
	guard(raw_spinlock_irqsave)(&pool->lock);
	guard(raw_spinlock)(&cpu->lock);
	if (!pool_is_unused && cpu->disable_pending &&
	    !poll_state_synchronize_rcu(cpu->disable_cookie)) {
		status->pending = true;
		return false;
	}
	if (!pool_is_unused && !cpu->disable_pending && !cpu->drain_requested) {
		status->in_use |= pool_cpu_cache_has_magazines(cpu);
		/* The owner may have unloaded the others, and no lockless call uses this one. */
		return pool_flush_batch(&pool->cache, cpu->flush_magazine);
	}
	pool_cpu_cache_detach(cpu);
	cpu->drain_requested = true;
	if (pool_cpu_cache_flush_batch(cpu))
		return true;
	pool_list_cpu(pool, cpu, false);
	if (pool_is_unused || !pool->layout.region)
		pool_cpu_cache_return_magazines(cpu);
	return false;
}

/*
 * Empty the caches that are disabled and whose grace period has ended, or all of them if
 * @pool_is_unused. A region cannot create magazines later, so its caches keep theirs until then.
 * May sleep.
 */
struct pool_drain_status pool_drain_disabled_caches(struct pool_core *pool, bool pool_is_unused)
{
	struct pool_drain_status status = {};
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		struct pool_cpu_cache *cpu = per_cpu_ptr(pool->cache.cpus, cpu_id);

		/* The owner may keep refilling its flush magazine. Each step moves an object. */
		for (unsigned int i = 0;
		     i <= 3 * POOL_MAX_CAPACITY && drain_batch(pool, cpu, pool_is_unused, &status);
		     i++)
			cond_resched();
	}
	return status;
}

/* After pool_request_drain(), empty each cache that its CPU has not flushed. Sleeps. */
void pool_finish_drain(struct pool_core *pool)
{
	unsigned int nr_waits = 0;

	/* A cookie can miss one grace period, if that overlaps an expedited one. */
	while (pool_drain_disabled_caches(pool, false).pending && nr_waits++ < 2)
		synchronize_rcu();
}
