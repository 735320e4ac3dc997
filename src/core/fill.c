// SPDX-License-Identifier: GPL-2.0
/* Filling a request from the pool's free objects or by growth, one batch for each locked step. */
#include "base/gfp.h"
#include "core/nmi.h"
#include "core/slab.h"

/* The maximum growth that is requested from the worker at once. */
#define DEMAND_MAX_OBJECTS 4096
#define DEMAND_MAX_BYTES   SZ_4M

/* A step that has taken no object, but has made some available to the next. */
#define MADE_PROGRESS (-1)

static size_t count_missing(const struct pool_request *req)
{
	return req->requested_count - req->filled_count;
}

static bool uses_cache(struct pool_core *pool, const struct pool_slowpath *path,
		       const struct pool_request *req)
{
	return !req->needs_single_chunk && pool_slowpath_may_cache(pool, path) &&
	       req->depot == path->cpu->depot;
}

/* No cache is enabled until the next step of @req, so that the caches to empty only get fewer. */
static bool steal_batch(struct pool_core *pool, struct pool_request *req)
{
	req->is_stealing = pool_steal_batch(pool);
	pool->nr_stealers += req->is_stealing;
	return req->is_stealing;
}

/* The stock of a pool with POOL_NMI_SAFE is the last cache to be emptied. */
static bool steal_from_stock(struct pool_core *pool, struct pool_slowpath *path,
			     struct pool_request *req, size_t count)
{
	req->is_stealing = !req->for_stock && pool_stock_steal(pool, path, count);
	pool->nr_stealers += req->is_stealing;
	return req->is_stealing;
}

/*
 * Apply the limit, whose headroom is the waiters' first. Only a waiter may take part of its
 * request. With POOL_RETRY the request is admitted, unless it is stealing.
 */
static enum pool_result check_admission(struct pool_core *pool, struct pool_slowpath *path,
					struct pool_request *req)
{
	const struct pool_cpu_cache *cpu = path->cpu;
	long needed_count = count_missing(req), cached = 0, headroom;

	if (unlikely(pool->fastpath_disable_mask & POOL_DISABLE_DESTROYED)) {
		pool_report_misuse(&pool->base, POOL_MISUSE_DESTROYED, NULL, req->caller);
		return POOL_UNSATISFIABLE;
	}
	if (pool->limit && req->requested_count > pool->limit)
		return POOL_UNSATISFIABLE;
	if (req->waiting_task && pool->waiters.next != &req->wait_link)
		return POOL_AT_LIMIT;
	if (!pool->limit)
		return POOL_RETRY;

	if (!req->waiting_task)
		needed_count = min_t(size_t, size_add(needed_count, pool->nr_awaited), LONG_MAX);
	if (uses_cache(pool, path, req))
		cached = pool_magazine_get_count(cpu->loaded) +
			 pool_magazine_get_count(cpu->previous);
	headroom = pool_get_limit_headroom(pool);
	if (headroom + cached >= needed_count || steal_batch(pool, req) ||
	    steal_from_stock(pool, path, req, needed_count - headroom) ||
	    (req->waiting_task && headroom > 0))
		return POOL_RETRY;
	if (!headroom && !req->for_stock && pool_slowpath_may_cache(pool, path))
		WRITE_ONCE(pool->exhausted_cpu, smp_processor_id());
	return POOL_AT_LIMIT;
}

/* The objects that may leave the depot: those needed, or this CPU's share of the headroom. */
static unsigned long get_checkout_budget(const struct pool_core *pool,
					 const struct pool_slowpath *path, size_t needed_count)
{
	unsigned long headroom;

	if (!path->uses_pool_lock || !pool->limit)
		return LONG_MAX;
	headroom = max(pool_get_limit_headroom(pool), 0L);
	return max(min_t(unsigned long, needed_count, headroom), headroom / num_online_cpus());
}

/* An emergency chunk is used up before the next is created. */
static unsigned int take_emergency(struct pool_core *pool, const struct pool_request *req,
				   void **objs, unsigned int max_count)
{
	struct pool_depot *depot = pool_cache_get_emergency_depot(&pool->cache);

	if (pool->layout.region || !data_race(depot->node.nr_free) || /* growth is the fallback */
	    !max_count || !pool_gfp_allows_emergency(req->gfp))
		return 0;
	if (pool_gfp_requires_node(req->gfp))
		return pool_depot_take_on_nid(depot, req->depot->node.nid, objs, max_count);
	return pool_depot_take(depot, objs, max_count);
}

/* Returns the number of objects taken, or MADE_PROGRESS. */
static int take_local(struct pool_core *pool, struct pool_slowpath *path, struct pool_request *req)
{
	/* Only from a magazine can a step take more than one batch. */
	const unsigned int max_count = min_t(size_t, count_missing(req), POOL_MAX_CAPACITY);
	const unsigned long budget = get_checkout_budget(pool, path, max_count);
	const unsigned int uncached_count =
		min_t(unsigned long, min(max_count, POOL_BATCH), budget);
	void **objs = req->objs + req->filled_count;
	unsigned int taken;

	if (req->new_chunk || req->new_direct_object)
		req->has_untagged_object = true;
	if (req->new_chunk && budget) {
		pool_depot_add_chunk(req->new_chunk, objs);
		req->new_chunk = NULL;
		return 1;
	}
	if (req->new_direct_object && budget) {
		pool_check_out_direct(pool, req);
		return 1;
	}
	if (req->needs_single_chunk)
		return 0;
	if (unlikely(req->use_spill_node) && budget)
		return pool_take_spilled(pool, req, objs, uncached_count);
	if (uses_cache(pool, path, req))
		taken = pool_cpu_cache_take(path->cpu, objs, max_count, budget);
	else
		taken = pool_depot_take(req->depot, objs, uncached_count);
	if (likely(taken))
		return taken;
	/* Reuse the objects of sparse chunks before the pool grows. */
	if (pool_flush_batch(&pool->cache, path->cpu->flush_magazine))
		return MADE_PROGRESS;
	return take_emergency(pool, req, objs, uncached_count);
}

/* Growth failed. Try other nodes, the caches that can be stolen from, then the reserve. */
static int take_fallback(struct pool_core *pool, struct pool_slowpath *path,
			 struct pool_request *req)
{
	unsigned int max_count = min_t(size_t, count_missing(req), POOL_BATCH);
	struct pool_depot *depot;
	unsigned int taken;

	if (req->needs_single_chunk)
		return 0;
	if (pool->layout.chunk_kind != POOL_CHUNK_SINGLE)
		pool_quarantine_flush_locked(pool, path);
	max_count = clamp_t(long, pool_get_limit_headroom(pool), 0, max_count);
	pool_for_each_depot(depot, &pool->cache) {
		if (depot != req->depot && !pool_may_fall_back_to(req, &depot->node))
			continue;
		taken = pool_depot_take(depot, req->objs + req->filled_count, max_count);
		if (taken)
			return taken;
	}
	if (steal_batch(pool, req))
		return MADE_PROGRESS;
	if (req->for_stock ||
	    (!req->waiting_task && pool->reserve.magazines.nr_objects < count_missing(req)))
		return 0;
	return pool_reserve_take(pool, req, max_count);
}

static enum pool_result run_fill_step(struct pool_core *pool, struct pool_request *req,
				      bool use_fallback)
{
	enum pool_result result = POOL_RETRY;
	struct pool_slowpath path;

	pool_slowpath_lock(pool, &path, use_fallback || req->waiting_task || req->is_stealing);
	req->depot = pool_cache_get_depot(&pool->cache,
					  req->nid == NUMA_NO_NODE ? numa_mem_id() : req->nid);
	if (path.uses_pool_lock) {
		pool->nr_stealers -= req->is_stealing;
		req->is_stealing = false;
		result = count_missing(req) ? check_admission(pool, &path, req) : POOL_COMPLETE;
	}
	if (result == POOL_RETRY && !req->is_stealing) {
		const int taken = use_fallback ? take_fallback(pool, &path, req) :
						 take_local(pool, &path, req);

		if (taken > 0) {
			pool_request_acquire(pool, req);
			req->filled_count += taken;
		}
		if (!count_missing(req))
			result = POOL_COMPLETE;
		else if (!taken)
			result = POOL_NO_MEMORY;
		/* Memory may be back, and the queue dissolves from its head. */
		if (path.uses_pool_lock && taken > 0 && !req->waiting_task)
			pool_wake_first_waiter(pool);
	}
	pool_slowpath_unlock(pool, &path);
	if (unlikely(req->new_chunk) && result != POOL_RETRY) {
		pool_queue_chunk_release(pool, req->new_chunk);
		req->new_chunk = NULL;
	}
	if (unlikely(req->new_direct_object) && result != POOL_RETRY) {
		pool_queue_slab_release(pool, req->new_direct_object);
		req->new_direct_object = NULL;
	}
	return result;
}

/* The fallback may have many caches to empty, and growth has failed already. */
static enum pool_result run_fallback_steps(struct pool_core *pool, struct pool_request *req)
{
	enum pool_result result;

	do {
		result = run_fill_step(pool, req, true);
	} while (req->is_stealing);
	return result;
}

static struct pool_chunk *create_chunk(struct pool_core *pool,
				       const struct pool_chunk_params *params)
{
	struct pool_chunk *chunk = pool_chunk_create(&pool->layout, params);

	if (chunk && chunk->emergency)
		chunk->node = &pool_cache_get_emergency_depot(&pool->cache)->node;
	else if (chunk)
		chunk->node = &pool_cache_get_depot(&pool->cache, pool_chunk_get_nid(chunk))->node;
	if (chunk && !chunk->range.nr_slots) {
		pool_queue_chunk_release(pool, chunk);
		return NULL;
	}
	return chunk;
}

static void add_chunk(struct pool_chunk *chunk)
{
	guard(irqsave)();
	pool_depot_add_chunk(chunk, NULL);
}

/* Add a chunk outside any request, preferably on @nid. Returns its number of slots, or 0. */
unsigned int pool_grow(struct pool_core *pool, int nid, gfp_t gfp)
{
	const struct pool_chunk_params params = { nid, pool_gfp_no_emergency(gfp), gfp };
	struct pool_chunk *chunk;
	unsigned int nr_slots;

	if (pool_layout_is_slab(&pool->layout))
		return pool_grow_from_slab(pool, NULL, &params);
	chunk = create_chunk(pool, &params);
	nr_slots = chunk ? chunk->range.nr_slots : 0;
	if (chunk)
		add_chunk(chunk);
	return nr_slots;
}

/* If the other node has enough free objects, @chunk has only shown where to take them. */
static void add_remote_chunk(struct pool_core *pool, struct pool_request *req,
			     struct pool_chunk *chunk)
{
	const struct pool_depot *depot = pool_chunk_get_depot(chunk);

	pool_start_spill(req, chunk);
	if (data_race(pool_depot_count_available(depot)) >= chunk->range.nr_slots) /* a hint */
		pool_queue_chunk_release(pool, chunk);
	else
		add_chunk(chunk);
}

static bool add_chunk_for_request(struct pool_core *pool, struct pool_request *req, gfp_t gfp)
{
	/* A ctor may block as the caller would, unless that delays a caller who has a reserve. */
	const bool limit_ctor = req->waiting_task || READ_ONCE(pool->reserve.target);
	const struct pool_chunk_params params = {
		.nid = pool_get_growth_nid(pool, req, gfp),
		.gfp = req->needs_single_chunk ? gfp : pool_gfp_uncharged(gfp),
		.ctor_gfp = pool_gfp_for_ctor(limit_ctor ? gfp : req->gfp),
		.single = req->needs_single_chunk,
		.size = req->size,
		.align = req->align,
	};
	struct pool_chunk *chunk;

	if (pool_request_uses_slab(pool, req))
		return pool_grow_from_slab(pool, req, &params);
	chunk = create_chunk(pool, &params);
	if (!chunk)
		return false;
	/* These two go to the caller who was charged for them, or entitled to them. */
	if (chunk->kind == POOL_CHUNK_SINGLE || chunk->emergency)
		req->new_chunk = chunk;
	else if (chunk->node == &req->depot->node)
		add_chunk(chunk);
	else
		add_remote_chunk(pool, req, chunk);
	return true;
}

/* Returns whether the next step has new objects to try. */
static bool grow_for_request(struct pool_core *pool, struct pool_request *req, gfp_t gfp)
{
	/* A lockless free passes its object to any caller. */
	if (pool->nmi)
		gfp = pool_gfp_no_emergency(gfp);
	if (pool->layout.region || !pool_may_grow(req->gfp))
		return false;
	if (req->needs_single_chunk || !pool_may_spill(req))
		return add_chunk_for_request(pool, req, gfp);
	if (!pool_prefers_own_node(req) ||
	    !add_chunk_for_request(pool, req, pool_gfp_this_node(gfp)))
		req->use_spill_node = true;
	return true;
}

/* The caller cannot grow the pool, so the worker does it before the next call. */
static void request_background_growth(struct pool_core *pool, const struct pool_request *req,
				      size_t unmet_count)
{
	unsigned int max_demand = min(DEMAND_MAX_OBJECTS, DEMAND_MAX_BYTES / pool->layout.stride);
	unsigned int capacity = READ_ONCE(pool->cache.capacity);
	struct pool_depot *depot = req->depot;

	if (pool->layout.region || req->needs_single_chunk)
		return;
	scoped_guard(raw_spinlock_irqsave, &depot->node.lock) {
		if (!unmet_count && pool_depot_count_available(depot) >= capacity / 2 + 1 &&
		    !depot->magazine_demand)
			return;
		depot->object_demand = min_t(size_t,
					     max(depot->object_demand, capacity) + unmet_count,
					     max_demand);
	}
	pool_worker_request(pool, POOL_JOB_RUN);
}

/* Not if the caller was promised a reserve or a timeout, or is itself freeing memory. */
static bool may_throttle(const struct pool_core *pool, const struct pool_request *req)
{
	return READ_ONCE(pool->uses_rcu_free) && gfpflags_allow_blocking(req->gfp) &&
	       !req->throttled && !req->waiting_task && !req->has_timeout &&
	       !READ_ONCE(pool->reserve.target) && !(current->flags & PF_MEMALLOC);
}

/* Uncached DMA memory would come from the atomic pool that all drivers share, and not go back. */
static bool should_steal_before_growth(const struct pool_core *pool, const struct pool_request *req)
{
	return (pool->base.flags & POOL_RETAINS_OBJECTS) && !pool->layout.uses_tags &&
	       !gfpflags_allow_blocking(req->gfp);
}

/*
 * Fill @req as far as possible without the wait queue or the handler. Growth blocks only as
 * the last step, with @blocking_gfp, and only if that is not 0.
 */
enum pool_result pool_fill_request(struct pool_core *pool, struct pool_request *req,
				   gfp_t blocking_gfp)
{
	const gfp_t nonblocking_gfp = pool_gfp_nonblocking(req->gfp);
	const bool may_grow = pool_may_grow(req->gfp);
	enum pool_result result;

	for (;;) {
		result = run_fill_step(pool, req, false);
		if (result == POOL_NO_MEMORY && may_throttle(pool, req)) {
			req->throttled = true;
			if (pool_throttle_rcu_backlog(pool))
				continue;
		}
		if (result == POOL_NO_MEMORY && should_steal_before_growth(pool, req))
			result = run_fallback_steps(pool, req);
		if (result == POOL_NO_MEMORY) {
			if (grow_for_request(pool, req,
					     pool_gfp_for_first_growth(req->gfp, pool->base.flags)))
				continue;
			if (!may_grow)
				request_background_growth(pool, req, req->requested_count);
			result = run_fallback_steps(pool, req);
		}
		if (result == POOL_NO_MEMORY && blocking_gfp &&
		    grow_for_request(pool, req, blocking_gfp))
			continue;
		if (result != POOL_RETRY)
			break;
		if (gfpflags_allow_blocking(req->gfp) && !req->is_stealing)
			cond_resched();
	}

	if (result != POOL_COMPLETE)
		return result;
	if (!may_grow)
		request_background_growth(pool, req, 0);
	else if (pool_depot_create_magazines(&pool->cache, req->depot, nonblocking_gfp,
					     req->requested_count / POOL_MIN_CAPACITY + 1))
		pool_worker_schedule_tick(pool);
	return result;
}
