// SPDX-License-Identifier: GPL-2.0
/* The critical section of the slow path. */
#include "base/trace.h"
#include "core/slab.h"

/* Whether this critical section may move objects into and out of its CPU's cache. */
bool pool_slowpath_may_cache(const struct pool_core *pool, const struct pool_slowpath *path)
{
	if (pool_fastpath_is_busy(&path->cpu->fastpath))
		return false;
	return !path->uses_pool_lock || (!(pool->fastpath_disable_mask & POOL_BYPASSES_CACHE) &&
					 !pool->nr_stealers && pool_get_limit_headroom(pool) >= 0);
}

static bool needs_pool_lock(const struct pool_core *pool, const struct pool_cpu_cache *cpu)
{
	return pool_uses_pool_lock(pool) || !READ_ONCE(pool_cpu_from_cache(cpu)->enabled);
}

/*
 * Take pool->lock if @use_pool_lock or the pool's state requires it, else this CPU's lock.
 * pool_disable_cpu_caches() takes the lock of every CPU that can do the latter.
 */
void pool_slowpath_lock(struct pool_core *pool, struct pool_slowpath *path, bool use_pool_lock)
{
	struct pool_cpu_cache *cpu;
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	cpu = this_cpu_ptr(pool->cache.cpus);
	use_pool_lock = use_pool_lock || needs_pool_lock(pool, cpu);
	if (!use_pool_lock) {
		raw_spin_lock(&cpu->lock);
		use_pool_lock = needs_pool_lock(pool, cpu);
		if (unlikely(use_pool_lock))
			raw_spin_unlock(&cpu->lock);
	}
	if (use_pool_lock) {
		raw_spin_lock(&pool->lock);
		pool->lock_count++;
		if (pool->exhausted_cpu != POOL_NO_CPU)
			WRITE_ONCE(pool->exhausted_cpu, POOL_NO_CPU);
	}
	*path = (struct pool_slowpath){ cpu, irq_flags, use_pool_lock };

	/* This is an interrupt of the fastpath, which owns the loaded magazine. */
	if (pool_fastpath_is_busy(&cpu->fastpath))
		return;
	pool_cpu_cache_detach(cpu);
	if (unlikely(!cpu->depot))
		pool_cpu_cache_bind_depot(cpu);
	if (unlikely(cpu->drain_requested))
		pool_cpu_cache_unload(cpu);
	/* What it holds may have to be stolen. */
	if (use_pool_lock && list_empty(&pool_cpu_from_cache(cpu)->link))
		pool_list_cpu(pool, cpu, false);
}

/* Drop pool->lock, and then do what takes other CPUs' locks or the scheduler's. */
void pool_unlock(struct pool_core *pool, unsigned long irq_flags)
{
	const bool disable = (pool->fastpath_disable_mask & POOL_BYPASSES_CACHE) &&
			     !list_empty(&pool->enabled_cpus);
	const bool wake = !list_empty(&pool->wakeups);

	raw_spin_unlock_irqrestore(&pool->lock, irq_flags);
	if (unlikely(disable))
		pool_disable_cpu_caches(pool);
	if (unlikely(wake) && pool_may_wake())
		pool_run_wakeups(pool);
	else if (unlikely(wake))
		pool_queue_irq_work(&pool->worker.irq_work);
}

/* The fastpath cannot update a state byte, and objects cannot be stolen from it. */
static enum pool_cache_mode choose_lockless_mode(const struct pool_core *pool)
{
	const bool has_states = !pool->layout.uses_tags && !pool_layout_is_adapted(&pool->layout);

	return pool_steals_objects(pool) || has_states ? POOL_MODE_STEALABLE : POOL_MODE_FASTPATH;
}

/* Enable this CPU's fastpath if the pool's state allows it, and unlock. */
void pool_slowpath_unlock(struct pool_core *pool, struct pool_slowpath *path)
{
	const bool may_cache = pool_slowpath_may_cache(pool, path);
	struct pool_cpu_cache *cpu = path->cpu;
	struct pool_chunk *chunk, *next;
	struct llist_node *link, *next_link;

	if (may_cache && cpu->loaded && !READ_ONCE(pool_nr_object_tracers))
		pool_cpu_cache_attach(cpu, choose_lockless_mode(pool));
	cpu->activity = 0;
	pool_cpu_cache_update_depot(cpu);
	if (path->uses_pool_lock) {
		if (!pool_fastpath_is_busy(&cpu->fastpath))
			pool_list_cpu(pool, cpu, may_cache);
		pool_unlock(pool, path->irq_flags);
	} else {
		raw_spin_unlock_irqrestore(&cpu->lock, path->irq_flags);
	}

	llist_for_each_entry_safe(chunk, next, path->empty_chunks, release_link)
		pool_queue_chunk_release(pool, chunk);
	llist_for_each_safe(link, next_link, path->direct_objects)
		pool_queue_slab_release(pool, (void *)link - pool->layout.slab->trailer_offset);
	if (unlikely(path->needs_worker))
		pool_worker_request(pool, POOL_JOB_RUN);
	pool_worker_schedule_tick(pool);
}
