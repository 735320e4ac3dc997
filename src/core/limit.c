// SPDX-License-Identifier: GPL-2.0
/*
 * The limit on live objects. Live objects and those in CPU caches together never exceed it,
 * and the caches can be emptied without waiting, so it is exact in both directions.
 */
#include <linux/export.h>
#include <linux/mutex.h>

#include "base/gfp.h"
#include "core/nmi.h"
#include "core/slab.h"

/* Serializes changes of any limit. Nothing is allocated under it. */
static DEFINE_MUTEX(limit_mutex);

/* Objects that are live or in CPU caches. Stable only if pool_uses_pool_lock(). */
long pool_count_checked_out(const struct pool_core *pool)
{
	const struct pool_depot *depot;
	long count = atomic_long_read(&pool->nr_direct) + pool->nr_lockless_direct;

	lockdep_assert_held(&pool->lock);
	pool_for_each_depot(depot, &pool->cache)
		count += depot->nr_checked_out;
	return count - pool->reserve.magazines.nr_objects - pool->nr_quarantined - pool->nr_retired;
}

/* Negative after the limit was lowered below what is live. */
long pool_get_limit_headroom(const struct pool_core *pool)
{
	return pool->limit ? (long)pool->limit - max(pool_count_checked_out(pool), 0L) : LONG_MAX;
}

/* Stop lockless pops, which do not test the limit. */
static void prepare_limit_change(struct pool_core *pool, unsigned long limit)
{
	scoped_guard(pool_state, pool)
		pool_disable_fastpath(pool, POOL_DISABLE_LIMIT | POOL_DISABLE_LIMIT_PENDING);
	/* Objects cannot be stolen in POOL_MODE_FASTPATH. */
	if (limit && !pool->limit) {
		pool_request_drain(pool);
		pool_finish_drain(pool);
		if (READ_ONCE(pool->layout.slab))
			synchronize_rcu();
		pool_sum_lockless_direct(pool);
	}
}

/**
 * pool_set_limit() - set the limit on live objects
 * @pool: the pool
 * @limit: the limit, or 0 for none. A region's capacity still applies.
 *
 * A limit below the number of live objects only refuses new allocations.
 *
 * Context: Process context; may sleep.
 * Return: 0, or -EINVAL if @limit is below the reserve.
 */
int pool_set_limit(struct pool *pool, unsigned long limit)
{
	struct pool_core *core = pool_core_from_handle(pool);
	struct pool_slowpath path;
	unsigned long reserve;
	int err = 0;

	limit = min_t(unsigned long, limit, LONG_MAX);
	if (core->layout.region)
		limit = min_not_zero(limit, (unsigned long)core->layout.region->range.nr_slots);

	mutex_lock(&limit_mutex);
	prepare_limit_change(core, limit);

	pool_slowpath_lock(core, &path, true);
	reserve = core->reserve.target;
	if (limit && limit < reserve)
		err = -EINVAL;
	else
		WRITE_ONCE(core->limit, limit);
	pool_enable_fastpath(core,
			     POOL_DISABLE_LIMIT_PENDING | (core->limit ? 0 : POOL_DISABLE_LIMIT));
	pool_wake_first_waiter(core);
	pool_slowpath_unlock(core, &path);
	mutex_unlock(&limit_mutex);

	pool_stock_balance(core, POOL_GFP_NO_OOM);
	if (err)
		pool_err_ratelimited(core->base.name, "limit %lu is below reserve %lu", limit,
				     reserve);
	return err;
}
EXPORT_SYMBOL_GPL(pool_set_limit);
