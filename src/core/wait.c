// SPDX-License-Identifier: GPL-2.0
/* The queue of callers that wait for objects. Among them, only the first takes any. */
#include <linux/sched/signal.h>

#include "base/freezer.h"
#include "base/gfp.h"
#include "base/trace.h"
#include "core/maintenance.h"

/* Nothing wakes a waiter when the system has memory again. */
#define GROWTH_RETRY_INTERVAL (HZ / 10)
#define MAX_SLEEP	      POOL_FREEZE_DELAY
/* Nor when the last object has left pool_free_rcu() without reaching it. */
#define RCU_POLL_INTERVAL DIV_ROUND_UP(HZ, 100)

bool pool_may_wait(const struct pool_core *pool, const struct pool_request *req,
		   enum pool_result result)
{
	unsigned long reserve = READ_ONCE(pool->reserve.target);

	if (result == POOL_UNSATISFIABLE)
		return false;
	if (req->has_timeout)
		return req->timeout > 0;
	if (!gfpflags_allow_blocking(req->gfp))
		return false;
	if (req->gfp & __GFP_NOFAIL)
		return true;
	/* Frees alone can satisfy a request within the reserve, or one blocked by the limit. */
	return req->requested_count <= reserve ||
	       (reserve && result == POOL_AT_LIMIT && READ_ONCE(pool->limit));
}

static struct pool_request *get_first_waiter(struct pool_core *pool)
{
	lockdep_assert_held(&pool->lock);
	return list_first_entry_or_null(&pool->waiters, struct pool_request, wait_link);
}

/* A wakeup takes the scheduler's locks, under which a caller may take pool->lock. */
static void wake_waiter(struct pool_core *pool, struct pool_request *req)
{
	WRITE_ONCE(req->woken, true);
	list_move_tail(&req->wakeup_link, &pool->wakeups);
}

/* A waiter takes pool->lock before it returns, so each listed request is valid. */
static struct task_struct *take_task_to_wake(struct pool_core *pool)
{
	struct pool_request *req;

	guard(raw_spinlock_irqsave)(&pool->lock);
	req = list_first_entry_or_null(&pool->wakeups, struct pool_request, wakeup_link);
	if (!req)
		return NULL;
	list_del_init(&req->wakeup_link);
	return req->waiting_task;
}

void pool_run_wakeups(struct pool_core *pool)
{
	struct task_struct *task;

	/* The task may stop waiting and exit meanwhile, but is freed through RCU. */
	guard(rcu)();
	while ((task = take_task_to_wake(pool)))
		wake_up_process(task);
}

void pool_wake_first_waiter(struct pool_core *pool)
{
	struct pool_request *first = get_first_waiter(pool);

	if (first)
		wake_waiter(pool, first);
}

static void dequeue_waiter(struct pool_core *pool, struct pool_request *req)
{
	bool was_first = get_first_waiter(pool) == req;

	list_del_init(&req->wait_link);
	pool->nr_awaited -= req->requested_count;
	if (!--pool->nr_waiters)
		pool_enable_fastpath(pool, POOL_DISABLE_WAITERS);
	else if (was_first)
		pool_wake_first_waiter(pool);
}

/* Give a freed object to the first waiter, if it can use it. The object stays checked out. */
bool pool_give_to_waiter(struct pool_core *pool, const struct pool_chunk *chunk, void *obj)
{
	struct pool_request *first = get_first_waiter(pool);

	/* A waiter that has completed its own request is about to leave the queue. */
	if (first && first->filled_count == first->requested_count) {
		dequeue_waiter(pool, first);
		first = get_first_waiter(pool);
	}
	if (!first || first->needs_single_chunk || !pool_request_accepts(first, chunk) ||
	    pool_get_limit_headroom(pool) < 0 ||
	    (pool->fastpath_disable_mask & POOL_DISABLE_DESTROYED))
		return false;

	pool_request_acquire(pool, first);
	first->has_untagged_object |= !pool_chunk_uses_tags(chunk);
	first->objs[first->filled_count++] = obj;
	if (first->filled_count == first->requested_count) {
		dequeue_waiter(pool, first);
		wake_waiter(pool, first);
	}
	return true;
}

static void sleep_until_woken(struct pool_request *req, long timeout)
{
	unsigned int state = req->has_timeout ? TASK_KILLABLE : TASK_UNINTERRUPTIBLE;

	if (req->has_timeout)
		timeout = min(timeout, req->timeout);

	if (!req->waiting_task)
		state |= pool_get_freezable_state(req->wait_start);
	/* Pairs with wake_up_process(): it sees the task state, or this task sees woken. */
	set_current_state(state);
	if (!READ_ONCE(req->woken))
		schedule_timeout(timeout);
	__set_current_state(TASK_RUNNING);
}

/* Whether objects in pool_free_rcu() may be all that keeps @req from the limit's headroom. */
static bool may_wait_for_rcu(const struct pool_core *pool, const struct pool_request *req,
			     enum pool_result result)
{
	if (result != POOL_AT_LIMIT || !READ_ONCE(pool->uses_rcu_free))
		return false;
	return req->has_timeout ? req->timeout > 0 : pool_gfp_may_wait_for_rcu(req->gfp);
}

static bool should_keep_waiting(struct pool_core *pool, struct pool_request *req,
				enum pool_result result)
{
	if (req->has_timeout && req->timeout > 0 && req->timeout != MAX_SCHEDULE_TIMEOUT)
		req->timeout = req->deadline - jiffies;
	if (req->has_timeout && fatal_signal_pending(current))
		return false;
	if (may_wait_for_rcu(pool, req, result) && pool_hurry_rcu_frees(pool)) {
		req->saw_no_rcu_frees = false;
		return true;
	}
	return pool_may_wait(pool, req, result);
}

/* The last deferred free may have completed after the attempt, so that is repeated once. */
static enum pool_result stop_waiting(const struct pool_core *pool, struct pool_request *req,
				     enum pool_result result)
{
	if (req->saw_no_rcu_frees || !may_wait_for_rcu(pool, req, result))
		return POOL_UNSATISFIABLE;
	req->saw_no_rcu_frees = true;
	return POOL_RETRY;
}

static long get_sleep_timeout(const struct pool_core *pool, const struct pool_request *req,
			      enum pool_result result)
{
	if (result == POOL_NO_MEMORY)
		return GROWTH_RETRY_INTERVAL;
	return pool_may_wait(pool, req, result) ? MAX_SLEEP : RCU_POLL_INTERVAL;
}

/* A request that frees may never satisfy would block the queue, so it polls outside it. */
static bool should_queue(const struct pool_core *pool, const struct pool_request *req,
			 enum pool_result result)
{
	/* So would a frozen task. */
	if (pool_should_freeze(req->wait_start))
		return false;
	return result != POOL_NO_MEMORY ||
	       (!req->needs_single_chunk && !pool_gfp_requires_node(req->gfp) &&
		(req->has_timeout || req->requested_count <= READ_ONCE(pool->reserve.target)));
}

/* Returns with all of the objects or none. */
static enum pool_result wait_in_queue(struct pool_core *pool, struct pool_request *req)
{
	const gfp_t blocking_gfp =
		gfpflags_allow_blocking(req->gfp) ? pool_gfp_for_waiter(req->gfp) : 0;
	enum pool_result result;

	req->waiting_task = current;
	INIT_LIST_HEAD(&req->wakeup_link);
	scoped_guard(pool_state, pool) {
		list_add_tail(&req->wait_link, &pool->waiters);
		pool->nr_awaited += req->requested_count;
		pool->nr_waiters++;
		pool_disable_fastpath(pool, POOL_DISABLE_WAITERS);
	}
	/* A concurrent free may have left its object in a cache in POOL_MODE_FASTPATH. */
	if (!READ_ONCE(pool->limit))
		pool_worker_request(pool, POOL_JOB_DRAIN);

	for (;;) {
		/* pool_fill_request() takes pool->lock, which orders this before later wakeups. */
		WRITE_ONCE(req->woken, false);
		result = pool_fill_request(pool, req, blocking_gfp);
		if (result == POOL_COMPLETE || !should_keep_waiting(pool, req, result) ||
		    !should_queue(pool, req, result))
			break;
		sleep_until_woken(req, get_sleep_timeout(pool, req, result));
	}

	scoped_guard(pool_state, pool) {
		if (!list_empty(&req->wait_link))
			dequeue_waiter(pool, req);
		list_del(&req->wakeup_link);
	}
	req->waiting_task = NULL;
	if (req->filled_count == req->requested_count)
		return POOL_COMPLETE;
	pool_rollback_request(pool, req);
	return result;
}

/*
 * Wait, if @req may, after an attempt that ended in @result and left it with no objects.
 * Returns POOL_COMPLETE, POOL_UNSATISFIABLE or POOL_RETRY.
 */
enum pool_result pool_wait_for_objects(struct pool_core *pool, struct pool_request *req,
				       enum pool_result result)
{
	bool waits_only_for_rcu;

	if (!should_keep_waiting(pool, req, result))
		return stop_waiting(pool, req, result);

	req->wait_start = req->wait_start ?: jiffies;
	trace_pool_wait(pool->base.name, req->requested_count, req->gfp);
	waits_only_for_rcu = !pool_may_wait(pool, req, result);
	/* In the queue each object costs a wakeup, so only a caller that was overtaken joins it. */
	if (waits_only_for_rcu && !req->has_waited_for_rcu) {
		req->has_waited_for_rcu = true;
		flush_work(&pool->rcu_hurry_work);
		return POOL_RETRY;
	}
	if (should_queue(pool, req, result)) {
		result = wait_in_queue(pool, req);
		if (result == POOL_COMPLETE)
			return result;
		/* A waiter's growth does less reclaim than the caller's flags allow. */
		if (waits_only_for_rcu && result == POOL_NO_MEMORY)
			return POOL_RETRY;
		return should_keep_waiting(pool, req, result) ? POOL_RETRY :
								stop_waiting(pool, req, result);
	}
	req->woken = false;
	sleep_until_woken(req, GROWTH_RETRY_INTERVAL);
	return POOL_RETRY;
}
