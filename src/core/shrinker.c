// SPDX-License-Identifier: GPL-2.0
/* The shrinker, which serves all pools. */
#include <linux/oom.h>

#include "base/compat.h"
#include "core/maintenance.h"

#define SHRINK_BATCH_PAGES 32
/* A dtor may need a lock that the reclaiming task holds, so the wait for it is limited. */
#define PENDING_TIMEOUT DIV_ROUND_UP(HZ, 10)
/* After this many, nobody waits until a worker has released something. */
#define MAX_TIMEOUTS 10

struct page_count {
	unsigned long (*count)(struct pool_core *pool, int nid);
	int nid;
	unsigned long nr_pages;
};

static struct shrinker *shrinker;

static void add_pool_pages(struct pool_core *pool, void *arg)
{
	struct page_count *sum = arg;

	sum->nr_pages += sum->count(pool, sum->nid);
}

static unsigned long sum_pages(unsigned long (*count)(struct pool_core *pool, int nid), int nid)
{
	struct page_count sum = { count, nid };

	pool_list_try_visit(add_pool_pages, &sum);
	return sum.nr_pages;
}

static unsigned long count_pages(struct shrinker *unused, struct shrink_control *sc)
{
	/* Reclaim scans half of the count, so it would never scan a single page. */
	return round_up(sum_pages(pool_count_reclaimable_pages, sc->nid), 2);
}

/* Any other work item may have been freed already, so only its address is used. */
static unsigned long count_own_worker(struct pool_core *pool, int unused)
{
	return current_work() == &pool->worker.work.work;
}

/*
 * Only the workers can release chunks that need a dtor or a grace period. Direct reclaim waits
 * for the first of them, because an allocation that sees no progress may fail.
 */
static void wait_for_pending_pages(int nid)
{
	const long initial_total = atomic_long_read(&pool_nr_flushed_pages);
	const unsigned long initial_count = sum_pages(pool_count_pending_pages, nid);
	const unsigned long deadline = jiffies + PENDING_TIMEOUT;
	static atomic_long_t last_total;
	static atomic_t nr_timeouts;

	if (atomic_long_xchg(&last_total, initial_total) != initial_total)
		atomic_set(&nr_timeouts, 0);
	if (atomic_read(&nr_timeouts) >= MAX_TIMEOUTS || !initial_count ||
	    sum_pages(count_own_worker, nid))
		return;
	while (time_before(jiffies, deadline)) {
		long nr_pages;

		schedule_timeout_uninterruptible(1);
		/* The total covers every node, and the sum is 0 if the list is locked. */
		nr_pages = min_t(long, atomic_long_read(&pool_nr_flushed_pages) - initial_total,
				 initial_count - sum_pages(pool_count_pending_pages, nid));
		if (nr_pages > 0) {
			mm_account_reclaimed_pages(nr_pages);
			return;
		}
	}
	atomic_inc(&nr_timeouts);
}

static bool scan_pool(struct pool_core *pool, void *arg)
{
	struct pool_scan *scan = arg;

	pool_reclaim_pages(pool, scan);
	return scan->nr_scanned < scan->nr_to_scan;
}

static unsigned long scan_pages(struct shrinker *unused, struct shrink_control *sc)
{
	struct pool_scan scan = { .nid = sc->nid, .nr_to_scan = sc->nr_to_scan };

	pool_list_scan(scan_pool, &scan);
	if (scan.nr_scanned) {
		sc->nr_scanned = scan.nr_scanned;
		return scan.nr_freed;
	}
	if ((sc->gfp_mask & __GFP_FS) && !current_is_kswapd())
		wait_for_pending_pages(sc->nid);
	return SHRINK_STOP;
}

int __init pool_shrinker_init(void)
{
	int err;

	shrinker = shrinker_alloc(SHRINKER_NUMA_AWARE, "pool");
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = count_pages;
	shrinker->scan_objects = scan_pages;
	shrinker->batch = SHRINK_BATCH_PAGES;
	/* Free objects cost no I/O to recreate. */
	shrinker->seeks = 0;

	err = pool_shrinker_register(shrinker);
	if (err)
		shrinker_free(shrinker);
	else
		register_oom_notifier(&pool_oom_notifier);
	return err;
}

void pool_shrinker_exit(void)
{
	unregister_oom_notifier(&pool_oom_notifier);
	shrinker_free(shrinker);
}
