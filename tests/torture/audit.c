// SPDX-License-Identifier: GPL-2.0
/* Invariants of an allocator: those that always hold, and those that hold when it is quiesced. */
#include "torture.h"

void get_allocator_stats(struct allocator *allocator, struct pool_stats *stats)
{
	if (allocator->heap)
		pool_heap_get_stats(allocator->heap, stats);
	else
		pool_get_stats(allocator->pool, stats);

	if (stats->misuses || stats->retired)
		report_failure(allocator, "%llu misuses and %llu retired slots", stats->misuses,
			       stats->retired);
	for (unsigned int i = 0; i < sizeof(*stats) / sizeof(s64); i++)
		if (((s64 *)stats)[i] < 0)
			report_failure(allocator, "statistic at index %u is negative: %lld", i,
				       ((s64 *)stats)[i]);
}

void validate_allocator(struct allocator *allocator)
{
	if (allocator->heap ? pool_heap_validate(allocator->heap) : pool_validate(allocator->pool))
		report_failure(allocator, "validation failed");
}

void shrink_allocator(struct allocator *allocator)
{
	if (allocator->heap)
		pool_heap_shrink(allocator->heap);
	else
		pool_shrink(allocator->pool);
}

void set_allocator_fault(struct allocator *allocator, const struct pool_fault *fault)
{
	if (allocator->heap ? pool_heap_set_fault(allocator->heap, fault) :
			      pool_set_fault(allocator->pool, fault))
		report_failure(allocator, "valid fault settings were rejected");
}

static bool sleep_before_retry(unsigned long start)
{
	schedule_timeout_uninterruptible(1);
	return !READ_ONCE(failed) && time_before(jiffies, start + TEST_TIMEOUT);
}

/* Objects in pool_free_rcu() count as live until their grace period ends. */
void audit_counters(struct allocator *allocator)
{
	const unsigned long allocs = atomic_long_read(&allocator->allocs), start = jiffies;
	const unsigned int live_count = atomic_read(&allocator->live_count);
	struct pool_stats stats;

	do
		get_allocator_stats(allocator, &stats);
	while (stats.live > live_count && sleep_before_retry(start));

	if (stats.live != live_count || stats.allocs - stats.frees != live_count)
		report_failure(allocator,
			       "expected %u live objects; allocs %llu, frees %llu, live %llu",
			       live_count, stats.allocs, stats.frees, stats.live);
	/* A heap also counts the blocks that realloc moves. */
	if (allocator->pool && (unsigned long)stats.allocs != allocs)
		report_failure(allocator, "expected allocs %lu, got %llu", allocs, stats.allocs);
	if (stats.waiters)
		report_failure(allocator, "expected no waiters, got %llu", stats.waiters);
	validate_allocator(allocator);
}

/* Each CPU gets exactly the limit, regardless of what the previous CPU has cached. */
static void audit_limit(struct allocator *allocator, struct rnd_state *rng)
{
	void **objs = allocator->tables[0].objs;
	unsigned int limit = 1 + pick_below(rng, TABLE_CAPACITY - 1);

	if (pool_set_limit(allocator->pool, limit))
		report_failure(allocator, "limit %u was rejected", limit);
	for (int round = 0; round < 3; round++) {
		unsigned int count = 0;

		migrate_to_random_cpu(rng);
		while (count <= limit && (objs[count] = pool_alloc(allocator->pool, GFP_KERNEL)))
			count++;
		if (count != limit)
			report_failure(allocator, "limit %u allowed %u allocations", limit, count);
		pool_free_bulk(allocator->pool, count, objs);
	}
}

static bool has_released_all(const struct allocator *allocator, const struct pool_stats *stats)
{
	return !stats->chunks && stats->grows == stats->releases &&
	       (!allocator->empty_bytes_held || stats->bytes_held == allocator->empty_bytes_held);
}

/* The caller has emptied all tables. */
void audit_empty(struct allocator *allocator, struct rnd_state *rng)
{
	const unsigned long start = jiffies;
	struct pool_stats stats;

	WRITE_ONCE(allocator->ctor_faults_disabled, true);
	set_allocator_fault(allocator, NULL);
	audit_counters(allocator);
	if (allocator->pool && pool_set_reserve(allocator->pool, 0))
		report_failure(allocator, "reserve 0 was rejected");
	/* A high-order allocation may fail below the limit. */
	if (allocator->pool && allocator->config->size <= PAGE_SIZE)
		audit_limit(allocator, rng);
	if (allocator->region)
		return;

	/* The worker may still be growing the pool on behalf of an atomic caller. */
	do {
		shrink_allocator(allocator);
		get_allocator_stats(allocator, &stats);
	} while (!has_released_all(allocator, &stats) && sleep_before_retry(start));
	if (!has_released_all(allocator, &stats))
		report_failure(allocator,
			       "chunks %llu, grows %llu, releases %llu, bytes_held %llu, was %llu",
			       stats.chunks, stats.grows, stats.releases, stats.bytes_held,
			       allocator->empty_bytes_held);
}
