// SPDX-License-Identifier: GPL-2.0
/* A snapshot of a pool's statistics. */
#include <linux/export.h>

#include "core/nmi.h"
#include "core/slab.h"

static void add_cpu_stats(struct pool_core *pool, struct pool_cpu_cache *cpu,
			  struct pool_stats *stats)
{
	u64 pops;

	guard(raw_spinlock_irqsave)(&pool->lock);
	guard(raw_spinlock)(&cpu->lock);
	pops = pool_cpu_cache_count_pops(cpu);
	/*
	 * See pool_fastpath_count_allocs(). That has no hardware barrier, so on a weakly ordered
	 * CPU frees may stay ahead by one call. Only that statistic keeps the error.
	 */
	smp_rmb();
	stats->frees += pops + pool_cpu_cache_count_lockless(cpu) + cpu->free_bias;
	stats->allocs += pops + local64_read(&cpu->slow_allocs);
	stats->failures += local64_read(&pool_cpu_from_cache(cpu)->failures);
	stats->cached += pool_cpu_cache_count_objects(cpu);
}

/**
 * pool_get_stats() - read a pool's statistics
 * @pool: the pool
 * @stats: receives them. They are exact if the pool is idle, and no total ever falls.
 *
 * Context: Any but NMI.
 */
void pool_get_stats(struct pool *pool, struct pool_stats *stats)
{
	struct pool_core *core = pool_core_from_handle(pool);
	const u64 size = core->layout.object_size;
	u64 empty_slots = 0, refused = 0, object_bytes;
	struct pool_depot *depot;
	s64 extra_bytes = 0;
	int cpu_id;

	memset(stats, 0, sizeof(*stats));
	if (pool_refuse_any_nmi(&core->base, NULL, _RET_IP_))
		return;
	pool_nmi_add_stats(core, stats);
	for_each_possible_cpu(cpu_id)
		add_cpu_stats(core, per_cpu_ptr(core->cache.cpus, cpu_id), stats);
	pool_add_slab_stats(core, stats);

	pool_for_each_depot(depot, &core->cache) {
		guard(raw_spinlock_irqsave)(&depot->node.lock);
		stats->cached += depot->magazines.nr_objects;
		stats->free += depot->node.nr_free + depot->node.nr_isolated;
		stats->peak += depot->peak_checked_out;
		stats->retired += depot->node.nr_corrupted;
		stats->grows += depot->node.grows;
		stats->releases += depot->node.releases;
		stats->locks += depot->lock_count;
		empty_slots += depot->node.nr_empty_slots;
		extra_bytes += depot->node.extra_bytes;
		refused += depot->node.nr_refused;
	}

	scoped_guard(raw_spinlock_irqsave, &core->lock) {
		stats->cached += core->nr_quarantined;
		stats->retired += core->nr_retired;
		stats->limit = core->limit;
		stats->reserve = core->reserve.target;
		stats->reserved += core->reserve.magazines.nr_objects;
		stats->waiters = core->nr_waiters;
		stats->locks += core->lock_count;

		/* The sum is too low while a CPU pops, and may even be negative. */
		stats->frees = max_t(s64, stats->frees - refused, 0);
		stats->live = stats->allocs - min(stats->allocs, stats->frees);
		stats->frees = max(stats->frees, core->reported_frees);
		core->reported_frees = stats->frees;
	}
	stats->peak = clamp(stats->peak, stats->live, stats->allocs);
	stats->chunks = stats->grows - stats->releases;
	stats->misuses = atomic_long_read(&core->base.misuses);
	stats->object_size = size;
	stats->stride = core->layout.stride;

	stats->bytes_held =
		atomic_long_read(&core->base.bytes_held) + pool_count_slab_bytes(core, stats);
	/* Frees can bypass an adapter, so only slab knows. */
	if (!pool_layout_is_adapted(&core->layout))
		stats->bytes_live = max_t(s64, stats->live * size + extra_bytes, 0);
	stats->bytes_cached = (stats->cached + empty_slots) * size;
	stats->bytes_reserved = stats->reserved * size;
	stats->bytes_pinned = (stats->free - empty_slots) * size;
	object_bytes = stats->bytes_live + stats->bytes_cached + stats->bytes_reserved +
		       stats->bytes_pinned;
	stats->overhead = stats->bytes_held - min(stats->bytes_held, object_bytes);
}
EXPORT_SYMBOL_GPL(pool_get_stats);

u64 pool_count_live(struct pool_core *pool)
{
	struct pool_stats stats;

	pool_get_stats(pool_get_handle(pool), &stats);
	return stats.live;
}

long pool_get_bytes_held(struct pool_core *pool)
{
	struct pool_stats stats;

	pool_get_stats(pool_get_handle(pool), &stats);
	return stats.bytes_held;
}

bool pool_depots_have_objects(struct pool_core *pool)
{
	struct pool_depot *depot;

	pool_for_each_depot(depot, &pool->cache)
		if (data_race(pool_depot_count_available(depot))) /* a hint */
			return true;
	return false;
}

/* A lockless estimate of whether this CPU could get an object without growing the pool. */
bool pool_may_have_free_objects(struct pool_core *pool)
{
	return pool_cpu_cache_has_magazines(raw_cpu_ptr(pool->cache.cpus)) ||
	       data_race(pool->nr_quarantined) || pool_depots_have_objects(pool); /* a hint */
}

/* Add the pool's chunks to @fill. */
void pool_get_fill(struct pool_core *pool, struct pool_fill *fill)
{
	struct pool_depot *depot;

	pool_for_each_depot(depot, &pool->cache) {
		guard(raw_spinlock_irqsave)(&depot->node.lock);
		for (unsigned int i = 0; i < POOL_FILL_BINS; i++)
			fill->chunks[i] += depot->node.nr_chunks[i];
	}
}

/* May sleep. */
void pool_visit_chunks(struct pool_core *pool, const struct pool_chunk_visitor *visitor)
{
	struct pool_depot *depot;

	pool_for_each_depot(depot, &pool->cache)
		pool_node_visit_chunks(&depot->node, visitor);
}
