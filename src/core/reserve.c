// SPDX-License-Identifier: GPL-2.0
/* The reserve: objects that are set aside for when the pool cannot grow. */
#include <linux/export.h>
#include <linux/math64.h>
#include <linux/sched/signal.h>

#include "base/gfp.h"
#include "core/maintenance.h"
#include "core/nmi.h"

/* The maximum number of objects that one critical section moves. */
#define RESERVE_STEP 12

static long get_deficit(const struct pool_core *pool)
{
	lockdep_assert_held(&pool->lock);
	return pool->reserve.target - pool->reserve.magazines.nr_objects;
}

/* While the reserve is below its target, every free must take the slow path to refill it. */
static void update_fastpath_state(struct pool_core *pool)
{
	if (get_deficit(pool) > 0)
		pool_disable_fastpath(pool, POOL_DISABLE_RESERVE_LOW);
	else
		pool_enable_fastpath(pool, POOL_DISABLE_RESERVE_LOW);
}

bool pool_reserve_put(struct pool_core *pool, void *obj)
{
	if (get_deficit(pool) <= 0)
		return false;
	pool_magazines_push(&pool->reserve.magazines, obj);
	update_fastpath_state(pool);
	return true;
}

/* Whether the next object of the reserve is on a node that @req accepts. */
static bool is_next_object_acceptable(struct pool_core *pool, const struct pool_request *req)
{
	const struct pool_magazine *magazine = pool_magazines_peek(&pool->reserve.magazines);

	return magazine &&
	       pool_request_accepts(req, pool_find_chunk(&pool->layout,
							 magazine->objs[magazine->count - 1]));
}

unsigned int pool_reserve_take(struct pool_core *pool, const struct pool_request *req,
			       unsigned int max_count)
{
	unsigned int taken;

	if (pool_gfp_requires_node(req->gfp))
		max_count = max_count && is_next_object_acceptable(pool, req);
	taken = pool_magazines_pop(&pool->reserve.magazines, req->objs + req->filled_count,
				   max_count);
	if (taken) {
		update_fastpath_state(pool);
		pool_worker_request(pool, POOL_JOB_RUN);
	}
	return taken;
}

/* Move free objects into the reserve. Returns 0 if there is none, or -1 if it is full. */
static int fill_one_batch(struct pool_core *pool)
{
	void *objs[RESERVE_STEP];
	struct pool_depot *depot;
	struct pool_slowpath path;
	unsigned int taken = 0;
	long needed_count;

	pool_slowpath_lock(pool, &path, true);
	needed_count = min_t(long, get_deficit(pool), RESERVE_STEP);
	pool_for_each_depot(depot, &pool->cache)
		if (needed_count > (long)taken && !depot->node.emergency)
			taken += pool_depot_take(depot, objs + taken, needed_count - taken);
	for (int i = 0; i < taken; i++)
		pool_reserve_put(pool, objs[i]);
	if (taken)
		pool_wake_first_waiter(pool);
	else if (needed_count > 0)
		taken = pool_steal_batch(pool);
	pool_slowpath_unlock(pool, &path);
	return needed_count > 0 ? taken : -1;
}

/* If a region has too few free objects, later frees complete the reserve. May sleep. */
int pool_reserve_fill(struct pool_core *pool, gfp_t gfp)
{
	int moved_count;

	while ((moved_count = fill_one_batch(pool)) >= 0) {
		cond_resched();
		if (moved_count)
			continue;
		if (pool->layout.region)
			break;
		if (fatal_signal_pending(current))
			return -EINTR;
		if (!pool_grow(pool, NUMA_NO_NODE, gfp))
			return -ENOMEM;
	}
	return 0;
}

/* Release one batch of the objects and magazines above the target. Returns false if none is. */
static bool trim_one_batch(struct pool_core *pool)
{
	struct pool_magazine *magazine;
	void *objs[RESERVE_STEP];
	struct pool_slowpath path;
	unsigned int i, count;

	pool_slowpath_lock(pool, &path, true);
	count = pool_magazines_pop(&pool->reserve.magazines, objs,
				   clamp_t(long, -get_deficit(pool), 0, RESERVE_STEP));
	for (i = 0; i < count; i++)
		pool_return_to_chunk(pool, &path, objs[i]);
	update_fastpath_state(pool);
	pool_wake_first_waiter(pool);

	magazine = pool_magazines_take_empty(&pool->reserve.magazines);
	if (magazine && pool->reserve.capacity - magazine->capacity < pool->reserve.target) {
		pool_magazines_add(&pool->reserve.magazines, magazine);
		magazine = NULL;
	}
	pool->reserve.capacity -= magazine ? magazine->capacity : 0;
	pool_slowpath_unlock(pool, &path);

	if (magazine)
		pool_magazine_destroy(&pool->base, magazine);
	return count || magazine;
}

static void trim_excess(struct pool_core *pool)
{
	while (trim_one_batch(pool))
		cond_resched();
}

/* Set the target and return 0, or return the capacity that the magazines lack, or an errno. */
static long set_target(struct pool_core *pool, unsigned long target, bool by_owner,
		       unsigned long *old_target)
{
	guard(pool_state)(pool);
	if (pool->fastpath_disable_mask & POOL_DISABLE_DESTROYED)
		return -ENODEV;
	if (pool->limit && target > pool->limit)
		return -EINVAL;
	if (!by_owner && target < pool->reserve.owner_target)
		return -EPERM;
	/* A reserve above half of RAM could only end in the OOM killer. A stock doubles it. */
	if (!pool->layout.region &&
	    target > div_u64(totalram_pages() / (pool->nmi ? 4 : 2) * (u64)PAGE_SIZE,
			     pool->layout.stride + sizeof(void *)))
		return -ENOMEM;
	if (target > pool->reserve.capacity)
		return target - pool->reserve.capacity;

	*old_target = pool->reserve.target;
	WRITE_ONCE(pool->reserve.target, target);
	WRITE_ONCE(pool->exhausted_cpu, POOL_NO_CPU);
	update_fastpath_state(pool);
	return 0;
}

static int add_magazine(struct pool_core *pool, unsigned long missing_capacity)
{
	unsigned int capacity =
		pool_get_next_capacity(min_t(ulong, missing_capacity, POOL_MAX_CAPACITY) - 1);
	struct pool_magazine *magazine =
		pool_magazine_create(&pool->base, capacity, POOL_GFP_NO_OOM, NUMA_NO_NODE);

	if (!magazine)
		return -ENOMEM;
	guard(raw_spinlock_irqsave)(&pool->lock);
	pool_magazines_add(&pool->reserve.magazines, magazine);
	pool->reserve.capacity += capacity;
	return 0;
}

int pool_reserve_resize(struct pool_core *pool, unsigned long target, bool by_owner)
{
	unsigned long old_target;
	long missing_capacity;
	int err;

	might_sleep();
	do {
		missing_capacity = set_target(pool, target, by_owner, &old_target);
		err = missing_capacity > 0 ? add_magazine(pool, missing_capacity) :
					     missing_capacity;
	} while (missing_capacity > 0 && !err);

	if (!err) {
		/* If a lower target is still not met, the worker fills the reserve. */
		if (target > old_target)
			err = pool_reserve_fill(pool, POOL_GFP_NO_OOM) ?: pool_stock_resize(pool);
		guard(raw_spinlock_irqsave)(&pool->lock);
		if (err && pool->reserve.target == target)
			WRITE_ONCE(pool->reserve.target, old_target);
		else if (!err && by_owner)
			pool->reserve.owner_target = target;
	}
	trim_excess(pool);
	/* If a smaller ring cannot be allocated, the present one serves. */
	pool_stock_resize(pool);

	if (err == -EINVAL)
		pool_err_ratelimited(pool->base.name, "reserve %lu exceeds limit %lu", target,
				     READ_ONCE(pool->limit));
	return err;
}

/**
 * pool_set_reserve() - set the number of objects that are set aside
 * @pool: the pool
 * @reserve: the number of objects, or 0 for none
 *
 * Context: Process context; may sleep.
 * Return: 0 once the objects are set aside; -EINVAL if @reserve is above the
 * limit, -ENOMEM, or -EINTR if the task is killed, with the reserve as it was.
 */
int pool_set_reserve(struct pool *pool, unsigned long reserve)
{
	return pool_reserve_resize(pool_core_from_handle(pool), reserve, true);
}
EXPORT_SYMBOL_GPL(pool_set_reserve);

void pool_reserve_drop(struct pool_core *pool)
{
	scoped_guard(raw_spinlock_irqsave, &pool->lock)
		WRITE_ONCE(pool->reserve.target, 0);
	trim_excess(pool);
}
