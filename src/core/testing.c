// SPDX-License-Identifier: GPL-2.0
/* Entry points for the tests. */
#include <linux/export.h>

#include "core/maintenance.h"
#include "core/testing.h"

static void request_job(struct pool_core *pool, void *job)
{
	if (!pool->layout.region)
		pool_worker_request(pool, *(enum pool_job *)job);
}

static void run_on_all_pools(enum pool_job job)
{
	pool_list_visit(request_job, &job);
	pool_flush_workqueues();
}

/* Run one aging tick on every pool, and collect the CPU caches that it disables. Sleeps. */
void pool_advance_aging(void)
{
	run_on_all_pools(POOL_JOB_TICK);
	synchronize_rcu();
	run_on_all_pools(POOL_JOB_RUN);
}
EXPORT_SYMBOL_GPL(pool_advance_aging);

/* For the next two ticks the pool counts as busy, however slow the test's processor is. */
void pool_simulate_depot_traffic(struct pool *pool)
{
	struct pool_depot *depot;

	pool_for_each_depot(depot, &pool_core_from_handle(pool)->cache) {
		guard(raw_spinlock_irqsave)(&depot->node.lock);
		depot->lock_count += SZ_64K;
	}
}
EXPORT_SYMBOL_GPL(pool_simulate_depot_traffic);
