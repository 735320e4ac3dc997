// SPDX-License-Identifier: GPL-2.0
/* Releasing memory: on request, under memory pressure, and when it is unused. */
#include <linux/export.h>
#include <linux/wait_bit.h>

#include "base/gfp.h"
#include "core/slab.h"

/* A running total of the pages released from all release lists. */
atomic_long_t pool_nr_flushed_pages;

/* Memory that a reclaimer holds is in no list, so pool_shrink() waits for nr_reclaimers. */
static void begin_reclaim(struct pool_core *pool)
{
	atomic_inc(&pool->nr_reclaimers);
	/* Pairs with pool_finish_shrink(): it sees the count, or this task sees no demand. */
	smp_mb__after_atomic();
}

static void end_reclaim(struct pool_core *pool)
{
	if (atomic_dec_and_test(&pool->nr_reclaimers))
		wake_up_var(&pool->nr_reclaimers);
}

static bool release_may_sleep(const struct pool_core *pool)
{
	return READ_ONCE(pool->layout.dtor) ||
	       (pool->base.flags & (POOL_TYPESAFE_BY_RCU | POOL_IS_DMA));
}

static bool keeps_idle_chunks(const struct pool_core *pool)
{
	return pool->base.flags & POOL_RETAINS_OBJECTS;
}

static long count_chunk_pages(const struct pool_chunk *chunk)
{
	return DIV_ROUND_UP(chunk->bytes, PAGE_SIZE) -
	       hweight32(pool_chunk_get_released_pages(chunk));
}

/* The caller flushes the list, or has the worker do it. */
void pool_add_to_release_list(struct pool_core *pool, struct pool_chunk *chunk)
{
	atomic_long_add(count_chunk_pages(chunk), &pool_chunk_get_depot(chunk)->nr_pending_pages);
	llist_add(&chunk->release_link, &pool->release_list);
}

/* Release a chunk that is in no list: immediately if this context can, else in the worker. */
void pool_queue_chunk_release(struct pool_core *pool, struct pool_chunk *chunk)
{
	if (release_may_sleep(pool) || !pool_may_release()) {
		pool_add_to_release_list(pool, chunk);
		pool_worker_request(pool, POOL_JOB_RUN);
	} else {
		pool_chunk_release(chunk);
	}
}

/* May sleep. */
void pool_flush_release_list(struct pool_core *pool)
{
	struct pool_chunk *chunk, *next;
	struct llist_node *chunks;

	begin_reclaim(pool);
	pool_flush_slab_releases(pool);
	chunks = llist_del_all(&pool->release_list);
	/* For POOL_IS_DMA, see check_and_free() in dma/objects.c. */
	if (chunks && (pool->base.flags & (POOL_TYPESAFE_BY_RCU | POOL_IS_DMA)))
		synchronize_rcu();
	llist_for_each_entry_safe(chunk, next, chunks, release_link) {
		struct pool_depot *depot = pool_chunk_get_depot(chunk);
		long nr_pages = count_chunk_pages(chunk);

		down(&pool->release_lock);
		pool_chunk_release(chunk);
		up(&pool->release_lock);
		atomic_long_sub(nr_pages, &depot->nr_pending_pages);
		atomic_long_add(nr_pages, &pool_nr_flushed_pages);
		cond_resched();
	}
	end_reclaim(pool);
}

/* As pool_depot_flush_oldest(). */
static unsigned int flush_oldest_batch(struct pool_core *pool, struct pool_depot *depot,
				       unsigned int *nr_emptied)
{
	if (pool_layout_is_adapted(&pool->layout))
		return pool_release_oldest_adapted(pool, depot, nr_emptied);
	/* The flush changes nr_checked_out, which the limit reads under pool->lock. */
	guard(raw_spinlock_irqsave)(&pool->lock);
	return pool_depot_flush_oldest(&pool->cache, depot, nr_emptied);
}

static void destroy_empty_magazines(struct pool_core *pool, struct pool_depot *depot,
				    unsigned int max_count)
{
	/* A region could not create them again. */
	if (!pool->layout.region ||
	    (READ_ONCE(pool->fastpath_disable_mask) & POOL_DISABLE_DESTROYED))
		pool_depot_destroy_magazines(&pool->cache, depot, max_count);
}

/* Release what was unused for a whole tick if @only_idle, else everything that is free. */
static void reclaim_depot(struct pool_core *pool, struct pool_depot *depot, bool only_idle)
{
	unsigned int nr_full, nr_empty, count;
	struct pool_chunk *chunk;
	unsigned long nr_unused;
	long max_objects;

	scoped_guard(raw_spinlock_irqsave, &depot->node.lock) {
		nr_full = depot->magazines.nr_full;
		nr_empty = depot->magazines.nr_empty;
		max_objects = depot->magazines.nr_objects;
		depot->magazine_demand = 0;
		nr_unused = only_idle ? depot->node.min_free : depot->node.nr_slots;
		if (only_idle) {
			nr_full = min(depot->min_full, nr_full);
			nr_empty = min(depot->min_empty, nr_empty);
			depot->min_full = depot->magazines.nr_full - nr_full;
			depot->min_empty = depot->magazines.nr_empty - nr_empty;
			depot->lock_count_at_tick[1] = depot->lock_count_at_tick[0];
			depot->lock_count_at_tick[0] = depot->lock_count;
			depot->node.tick++;
		}
	}
	/* A CPU may refill the oldest magazine, so its objects bound the loop too. */
	for (count = 0; count < nr_full && max_objects > 0; cond_resched())
		max_objects -= flush_oldest_batch(pool, depot, &count) ?: max_objects;
	destroy_empty_magazines(pool, depot, nr_empty + count);
	if (pool_layout_is_adapted(&pool->layout))
		pool_reclaim_buckets(pool, depot, only_idle);
	else
		pool_release_slab_objects(pool, depot, nr_unused);
	if (only_idle) {
		guard(raw_spinlock_irqsave)(&depot->node.lock);
		depot->node.min_free = depot->node.nr_free;
	}

	/* The count only bounds the loop, which a busy pool could otherwise prolong. */
	count = data_race(depot->node.nr_chunks[POOL_LIST_EMPTY]);
	while (count-- && !pool->layout.region && !(only_idle && keeps_idle_chunks(pool))) {
		chunk = pool_node_pop_chunk(&depot->node, POOL_LIST_EMPTY,
					    only_idle * POOL_IDLE_TICKS);
		if (!chunk)
			break;
		/* The shrinker cannot release a listed chunk, so list only those that must be. */
		if (release_may_sleep(pool))
			pool_add_to_release_list(pool, chunk);
		else
			pool_chunk_release(chunk);
		cond_resched();
	}
}

/* Empty the depots that pool_depot_load_empty() marked. The caller flushes the release list. */
void pool_release_surplus(struct pool_core *pool)
{
	struct pool_depot *depot;

	pool_for_each_depot(depot, &pool->cache) {
		if (!READ_ONCE(depot->has_surplus))
			continue;
		WRITE_ONCE(depot->has_surplus, false);
		begin_reclaim(pool);
		reclaim_depot(pool, depot, false);
		end_reclaim(pool);
	}
}

/* Whether trim_chunks() would scan any chunk, now or at a later tick. */
static bool should_trim(const struct pool_core *pool, const struct pool_node *node, bool only_idle)
{
	lockdep_assert_held(&node->lock);
	return pool_layout_is_trimmable(&pool->layout) && pool_node_count_trimmable(node) &&
	       (!only_idle || pool_node_is_fragmented(node));
}

/* Release the free pages of partly used chunks. May sleep. */
static void trim_chunks(struct pool_core *pool, struct pool_node *node, bool only_idle)
{
	const bool typesafe = pool->base.flags & POOL_TYPESAFE_BY_RCU;
	struct pool_trimmed_pages trimmed;
	unsigned int before_tick;
	u64 max_count;

	/* A concurrent free schedules its own tick. */
	if (!data_race(pool_node_count_trimmable(node)))
		return;
	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		if (!should_trim(pool, node, only_idle))
			return;
		/* The grace period below covers the frees before this tick. */
		before_tick = only_idle ? node->tick + 1 - POOL_IDLE_TICKS : ++node->tick;
		max_count = node->grows - node->releases;
	}
	if (typesafe)
		synchronize_rcu();
	for (bool found = true; found && max_count; max_count--) {
		down(&pool->release_lock);
		found = pool_node_trim_chunk(node, before_tick, &trimmed);
		if (found)
			pool_release_trimmed_pages(&pool->layout, &trimmed);
		up(&pool->release_lock);
		cond_resched();
	}
}

/* One of the pool's arenas has gained free space. Any context. */
void pool_request_arena_trim(struct pool_core *pool)
{
	if (READ_ONCE(pool->trim_arenas) &&
	    atomic_read(&pool->arena_trim_state) != POOL_TRIM_REQUESTED) {
		atomic_xchg(&pool->arena_trim_state, POOL_TRIM_REQUESTED);
		pool_worker_schedule_tick(pool);
	}
}

static void run_arena_trim(struct pool_core *pool, bool only_idle)
{
	pool_trim_fn *trim_arenas = READ_ONCE(pool->trim_arenas);
	int state;

	if (!trim_arenas)
		return;
	state = atomic_xchg(&pool->arena_trim_state, POOL_TRIM_DONE);
	if (state >= (only_idle ? POOL_TRIM_REQUESTED : POOL_TRIM_DEFERRED))
		state = trim_arenas(pool, only_idle);
	/* A request that arrived meanwhile takes precedence. */
	atomic_cmpxchg(&pool->arena_trim_state, POOL_TRIM_DONE, state);
}

/* In place of pool_free(), for an arena that has no page left. May sleep. */
void pool_release_trimmed_arena(struct pool_chunk *chunk)
{
	struct pool_core *pool = pool_core_from_chunk(chunk);
	struct pool_slowpath path;

	pool_slowpath_lock(pool, &path, false);
	pool_depot_remove_chunk(chunk);
	path.cpu->free_bias++;
	pool_slowpath_unlock(pool, &path);
	pool_chunk_release(chunk);
}

/* Release free memory outside the CPU caches. With @only_idle this is an aging tick. May sleep. */
void pool_reclaim(struct pool_core *pool, bool only_idle)
{
	struct pool_depot *depot;

	begin_reclaim(pool);
	pool_quarantine_flush(pool, only_idle);
	pool_for_each_depot(depot, &pool->cache)
		reclaim_depot(pool, depot, only_idle);
	pool_flush_release_list(pool);
	/* A pool that is being destroyed releases its chunks whole. */
	if (!READ_ONCE(pool->worker.stopped)) {
		pool_for_each_depot(depot, &pool->cache)
			trim_chunks(pool, &depot->node, only_idle);
		run_arena_trim(pool, only_idle);
	}
	end_reclaim(pool);
}

/* For the worker. It never blocks, so that pool_shrink() can wait for it. */
void pool_replenish_magazines(struct pool_core *pool, struct pool_depot *depot)
{
	begin_reclaim(pool);
	if (pool_depot_create_magazines(&pool->cache, depot, POOL_GFP_NOWAIT, 2))
		pool_worker_schedule_tick(pool);
	end_reclaim(pool);
}

/* Whether a later tick could release any memory outside the CPU caches. */
bool pool_has_memory_to_age(struct pool_core *pool)
{
	struct pool_depot *depot;

	pool_for_each_depot(depot, &pool->cache) {
		guard(raw_spinlock_irqsave)(&depot->node.lock);
		if (depot->magazines.nr_full || depot->magazines.nr_empty ||
		    (depot->node.nr_empty_slots && !keeps_idle_chunks(pool)) ||
		    !list_empty(&depot->undersized_magazines) ||
		    should_trim(pool, &depot->node, true))
			return true;
	}
	/* Each change of these from 0 schedules a tick. */
	return data_race(pool->nr_quarantined) ||
	       atomic_read(&pool->arena_trim_state) == POOL_TRIM_REQUESTED;
}

static unsigned long objects_to_pages(const struct pool_core *pool, unsigned long objects)
{
	return DIV_ROUND_UP(objects * pool->layout.stride, PAGE_SIZE);
}

/*
 * Iterate from a NULL @depot over that of @nid and the emergency depot, or over all for
 * NUMA_NO_NODE. A region has no memory to release, and POOL_RETAINS_OBJECTS hides a pool from the
 * shrinker, which always names a node.
 */
static struct pool_depot *get_next_depot(struct pool_core *pool, int nid, struct pool_depot *depot)
{
	if (pool->layout.region || (nid != NUMA_NO_NODE && keeps_idle_chunks(pool)))
		return NULL;
	if (!depot)
		return &pool->depots[max(nid, 0)];
	if (depot->node.emergency)
		return NULL;
	return nid == NUMA_NO_NODE ? depot + 1 : pool_cache_get_emergency_depot(&pool->cache);
}

/* The pages that the worker is about to release. */
unsigned long pool_count_pending_pages(struct pool_core *pool, int nid)
{
	struct pool_depot *depot = NULL;
	unsigned long nr_pages = 0;

	while ((depot = get_next_depot(pool, nid, depot)))
		nr_pages += atomic_long_read(&depot->nr_pending_pages);
	return nr_pages;
}

/* An estimate that takes no lock, and reads no per-CPU data. */
unsigned long pool_count_reclaimable_pages(struct pool_core *pool, int nid)
{
	const bool trimmable = pool_layout_is_trimmable(&pool->layout);
	long count = data_race(pool->nr_quarantined); /* see above */
	struct pool_depot *depot = NULL;

	while ((depot = get_next_depot(pool, nid, depot))) {
		const struct pool_node *node = &depot->node;

		count += atomic_read(&depot->nr_caching_cpus) * READ_ONCE(pool->cache.capacity);
		/* Aging leaves up to a quarter of the arenas free. */
		if (atomic_read(&pool->arena_trim_state))
			count +=
				DIV_ROUND_UP(data_race(depot->nr_checked_out), 4); /* an estimate */
		/* Likewise. */
		count += data_race(depot->magazines.nr_objects + node->nr_empty_slots +
				   (trimmable ? pool_node_count_trimmable(node) : 0));
	}
	return objects_to_pages(pool, max(count, 0L)) + pool_count_pending_pages(pool, nid);
}

/* Take the cheapest step that releases memory. Returns the pages scanned, or 0 if none is left. */
static unsigned long reclaim_one_step(struct pool_core *pool, struct pool_depot *depot,
				      unsigned long *nr_freed)
{
	struct pool_chunk *chunk = pool_node_pop_chunk(&depot->node, POOL_LIST_EMPTY, 0);
	/* A stale tick only defers a chunk to the next call. */
	const unsigned int next_tick = data_race(depot->node.tick) + 1;
	unsigned int count, nr_objects = 0, nr_emptied = 0;
	struct pool_trimmed_pages trimmed;
	unsigned long nr_pages;

	if (chunk) {
		nr_pages = count_chunk_pages(chunk);
		*nr_freed += release_may_sleep(pool) ? 0 : nr_pages;
		pool_queue_chunk_release(pool, chunk);
		return nr_pages;
	}
	nr_pages =
		objects_to_pages(pool, pool_release_slab_objects(pool, depot, POOL_MAX_CAPACITY));
	if (nr_pages)
		return nr_pages;
	do {
		count = flush_oldest_batch(pool, depot, &nr_emptied);
		nr_objects += count;
	} while (count && !nr_emptied && nr_objects < POOL_MAX_CAPACITY);
	nr_pages = objects_to_pages(pool, nr_objects);
	destroy_empty_magazines(pool, depot, 1);
	/* Count half: the pages are scanned again in their chunks. */
	if (nr_pages)
		return DIV_ROUND_UP(nr_pages, 2);

	if (release_may_sleep(pool) || !pool_layout_is_trimmable(&pool->layout) ||
	    !pool_node_trim_chunk(&depot->node, next_tick, &trimmed))
		return 0;
	pool_release_trimmed_pages(&pool->layout, &trimmed);
	*nr_freed += hweight32(trimmed.pages);
	return max(hweight32(trimmed.pages), 1U);
}

/* Continue @scan without waiting. The worker releases what that cannot reach. */
void pool_reclaim_pages(struct pool_core *pool, struct pool_scan *scan)
{
	struct pool_depot *depot = NULL;
	unsigned long nr_pages;

	if (!pool_count_reclaimable_pages(pool, scan->nid))
		return;

	begin_reclaim(pool);
	while ((depot = get_next_depot(pool, scan->nid, depot))) {
		while (scan->nr_scanned < scan->nr_to_scan &&
		       (nr_pages = reclaim_one_step(pool, depot, &scan->nr_freed))) {
			scan->nr_scanned += nr_pages;
			cond_resched();
		}
	}
	end_reclaim(pool);

	if (scan->nr_scanned < scan->nr_to_scan && pool_count_reclaimable_pages(pool, scan->nid))
		pool_worker_request(pool, POOL_JOB_RELEASE);
}

/* Growth that earlier callers asked of the worker would otherwise follow the shrink. */
void pool_begin_shrink(struct pool_core *pool)
{
	struct pool_depot *depot;

	pool_for_each_depot(depot, &pool->cache) {
		guard(raw_spinlock_irqsave)(&depot->node.lock);
		depot->object_demand = 0;
	}
	pool_request_drain(pool);
}

/* The part of pool_shrink() that follows pool_begin_shrink(). */
unsigned long pool_finish_shrink(struct pool_core *pool)
{
	const long old_bytes = pool_get_bytes_held(pool);

	pool_finish_drain(pool);
	/* The second round releases what other reclaimers listed or created during the first. */
	for (int round = 0; round < 2; round++) {
		pool_reclaim(pool, false);
		smp_mb(); /* pairs with begin_reclaim() */
		wait_var_event(&pool->nr_reclaimers, !atomic_read(&pool->nr_reclaimers));
	}
	return max(old_bytes - pool_get_bytes_held(pool), 0L);
}

/**
 * pool_shrink() - release all the memory that the pool can spare
 * @pool: the pool
 *
 * Only chunks with a live or reserved object remain.
 *
 * Context: Process context; may sleep. Not from the pool's own callbacks.
 * Return: The bytes by which the pool shrank.
 */
unsigned long pool_shrink(struct pool *pool)
{
	struct pool_core *core = pool_core_from_handle(pool);

	might_sleep();
	pool_begin_shrink(core);
	return pool_finish_shrink(core);
}
EXPORT_SYMBOL_GPL(pool_shrink);
