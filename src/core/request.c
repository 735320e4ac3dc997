// SPDX-License-Identifier: GPL-2.0
/* The order of the steps in an allocation on the slow path. */
#include <linux/sched/signal.h>

#include "base/gfp.h"
#include "base/trace.h"
#include "base/zero.h"
#include "chunk/debug.h"
#include "core/maintenance.h"
#include "core/nmi.h"

/* Returns whether there was any. */
static bool report_gfp_misuse(struct pool_core *pool, const struct pool_request *req)
{
	if (req->gfp & GFP_ZONEMASK)
		pool_report_misuse(&pool->base, POOL_MISUSE_ZONE, NULL, req->caller);
	else if ((req->gfp & __GFP_ZERO) && pool->cache.config.constructed)
		pool_report_misuse(&pool->base, POOL_MISUSE_ZEROING, NULL, req->caller);
	else
		return false;
	return true;
}

/* A call that waits instead of failing has no error path to test. */
static bool should_inject_failure(struct pool_core *pool, const struct pool_request *req)
{
	return (READ_ONCE(pool->fastpath_disable_mask) & POOL_DISABLE_FAULT) &&
	       (req->has_timeout || !pool_may_wait(pool, req, POOL_NO_MEMORY)) &&
	       pool_should_fail(&pool->base.fault, POOL_FAULT_CALLS);
}

static bool needs_single_chunk(const struct pool_core *pool, const struct pool_request *req)
{
	if (req->size && pool->layout.chunk_kind == POOL_CHUNK_SINGLE)
		return true;
	return (req->gfp & __GFP_ACCOUNT) &&
	       !(pool->base.flags & (POOL_IS_REGION | POOL_IS_SCRATCH | POOL_NMI_SAFE)) &&
	       pool_may_grow(req->gfp);
}

static bool is_shortage(enum pool_result result)
{
	return result == POOL_NO_MEMORY || result == POOL_AT_LIMIT;
}

/* If an uncharged allocation fails too, the cause is not the caller's cgroup limit. */
static bool is_system_out_of_memory(struct pool_core *pool, const struct pool_request *req)
{
	const gfp_t gfp = pool_gfp_no_emergency(pool_gfp_nonblocking(pool_gfp_uncharged(req->gfp)));
	void *probe;

	pool_enter_allocator();
	probe = pool_alloc_metadata(&pool->base, pool->layout.object_size, gfp, NUMA_NO_NODE);
	if (probe)
		pool_free_metadata(&pool->base, probe, pool->layout.object_size);
	pool_exit_allocator();
	return !probe;
}

/*
 * The objects that the pool holds are uncharged, and must not let a cgroup exceed its limit.
 * The exceptions are a killed task, which cannot wait for a charge, and a global shortage.
 */
static bool may_skip_charge(struct pool_core *pool, const struct pool_request *req)
{
	if (!req->needs_single_chunk || req->size)
		return false;
	if (!req->has_timeout && pool_may_wait(pool, req, POOL_NO_MEMORY) &&
	    fatal_signal_pending(current))
		return true;
	return READ_ONCE(pool->reserve.target) && is_system_out_of_memory(pool, req);
}

static gfp_t get_blocking_gfp(const struct pool_core *pool, const struct pool_request *req)
{
	gfp_t gfp = req->gfp;

	if (!req->needs_single_chunk && req->requested_count <= READ_ONCE(pool->reserve.target))
		gfp = pool_gfp_with_reserve(gfp);
	if (req->needs_single_chunk && (gfp & __GFP_NOFAIL) && fatal_signal_pending(current))
		gfp = pool_gfp_force_charge(gfp);
	return pool_may_wait(pool, req, POOL_NO_MEMORY) ? pool_gfp_before_wait(gfp) : gfp;
}

static enum pool_result try_without_waiting(struct pool_core *pool, struct pool_request *req)
{
	enum pool_result result;
	bool uncharged;

	req->needs_single_chunk = needs_single_chunk(pool, req);
	result = pool_fill_request(pool, req, 0);
	if (likely(result == POOL_COMPLETE))
		return result;

	uncharged = result == POOL_NO_MEMORY && may_skip_charge(pool, req);
	if (uncharged) {
		req->needs_single_chunk = false;
		result = pool_fill_request(pool, req, 0);
		req->needs_single_chunk = true;
	}

	while (pool->on_low_memory && is_shortage(result) &&
	       req->handler_calls++ < POOL_HANDLER_TRIES &&
	       pool->on_low_memory(pool_get_handle(pool), req->gfp, pool->layout.callback_arg))
		result = pool_fill_request(pool, req, 0);

	if (result == POOL_NO_MEMORY && gfpflags_allow_blocking(req->gfp))
		result = pool_fill_request(pool, req, get_blocking_gfp(pool, req));
	/* The request then waits as an uncharged one, which frees can satisfy. */
	if (uncharged)
		req->needs_single_chunk = false;
	return result;
}

static bool obtain_objects(struct pool_core *pool, struct pool_request *req)
{
	enum pool_result result;

	if (pool_must_be_lockless(pool))
		return pool_nmi_fill_request(pool, req);
	while ((result = try_without_waiting(pool, req)) != POOL_COMPLETE) {
		pool_rollback_request(pool, req);
		/* Objects in other CPUs' caches could serve the next attempt. */
		if (result == POOL_NO_MEMORY && pool_may_grow(req->gfp) &&
		    !req->needs_single_chunk && !READ_ONCE(pool->limit))
			pool_worker_request(pool, POOL_JOB_DRAIN);

		result = pool_wait_for_objects(pool, req, result);
		if (result != POOL_RETRY)
			break;
	}
	return result == POOL_COMPLETE;
}

/* Returns whether any object was removed from @req. */
static bool retire_corrupted_objects(struct pool_core *pool, struct pool_request *req)
{
	size_t i = 0;

	while (i < req->filled_count) {
		if (pool_debug_check_free_object(&pool->layout, req->objs[i], req->caller)) {
			i++;
		} else {
			pool_retire_object(pool, false);
			req->objs[i] = req->objs[--req->filled_count];
		}
	}
	return req->filled_count < req->requested_count;
}

static void mark_objects_live(const struct pool_core *pool, const struct pool_request *req)
{
	/* A copy stays in a register across the stores. */
	const struct pool_fastpath_config config = { .tag_offset = pool->cache.config.tag_offset };
	const bool have_tags = pool->layout.uses_tags && !req->has_untagged_object;
	void *const *end = req->objs + req->requested_count;

	for (void *const *obj = req->objs; have_tags && obj != end; obj++)
		pool_clear_free_tag(&config, *obj);
	for (void *const *obj = req->objs; !have_tags && obj != end; obj++)
		pool_mark_live(&config, &pool->layout, *obj);
}

static void prepare_objects(struct pool_core *pool, const struct pool_request *req)
{
	const size_t size = req->size ?: pool->layout.object_size;
	const bool debug = pool->base.flags & POOL_DEBUG;
	bool zero = pool_needs_zeroing(&pool->cache.config, req->gfp);

	scoped_guard(preempt)
		local64_add(req->requested_count, &this_cpu_ptr(pool->cache.cpus)->slow_allocs);
	mark_objects_live(pool, req);
	/* A sized object comes directly from kmalloc, which has applied init_on_alloc. */
	if (req->size && req->needs_single_chunk && !debug && !(req->gfp & __GFP_ZERO))
		zero = false;
	if (!zero && !debug && !trace_pool_alloc_enabled())
		return;

	for (size_t i = 0; i < req->requested_count; i++) {
		if (debug)
			pool_debug_mark_live(&pool->layout, req->objs[i], size, req->gfp,
					     req->caller);
		if (zero)
			pool_zero_object(req->objs[i], size);
		trace_pool_alloc(pool->base.name, req->objs[i]);
	}
}

static bool run_request(struct pool_core *pool, struct pool_request *req)
{
	if (unlikely(pool_refuse_nmi(&pool->base, NULL, req->caller) ||
		     report_gfp_misuse(pool, req) || should_inject_failure(pool, req)))
		return false;
	do {
		if (unlikely(!obtain_objects(pool, req)))
			return false;
	} while ((pool->base.flags & POOL_DEBUG) && retire_corrupted_objects(pool, req));
	prepare_objects(pool, req);
	return true;
}

bool pool_run_request(struct pool_core *pool, struct pool_request *req)
{
	bool completed;

	might_alloc(req->gfp);
	completed = run_request(pool, req);
	pool_request_complete(pool, req);
	if (likely(completed))
		return true;
	scoped_guard(preempt)
		local64_inc(&this_cpu_ptr(pool->cpus)->failures);
	trace_pool_failure(pool->base.name, req->requested_count, req->gfp);
	return false;
}
