// SPDX-License-Identifier: GPL-2.0
/*
 * The OOM notifier. The page allocator does not count a shrinker's memory as reclaimable, and
 * may give up early, so this releases what the pools can spare before a kill. If they can
 * spare nothing, it lists the largest. oom_lock serializes the calls.
 */
#include <linux/notifier.h>
#include <linux/ratelimit.h>
#include <linux/sort.h>
#include <linux/swap.h>

#include "core/maintenance.h"

/* Enough to let the allocation succeed. The notifier runs again if it does not. */
#define TARGET_PAGES (SZ_32M >> PAGE_SHIFT)
/* Less than this does not cancel a kill. */
#define MIN_PAGES SWAP_CLUSTER_MAX
/* A dtor may need a lock that the allocating task holds, and a grace period may stall. */
#define RELEASE_TIMEOUT (2 * HZ)
#define NR_LISTED_POOLS 8

struct progress {
	unsigned long nr_freed; /* pages */
	bool pending;
};

/* The subpools of a heap have its name, and are listed together. */
struct listed_pool {
	char name[POOL_NAME_LEN];
	u64 bytes_held, bytes_live;
};

static void start_release(struct pool_core *pool, void *unused)
{
	const unsigned int sequence = READ_ONCE(pool->worker.release_sequence);

	pool->bytes_before_oom = atomic_long_read(&pool->base.bytes_held);
	/* A release that is in progress may have missed the latest frees. */
	if (pool_count_reclaimable_pages(pool, NUMA_NO_NODE) || pool_count_rcu_backlog(pool))
		pool->oom_sequence = round_up(sequence, 2) + 2;
	else
		pool->oom_sequence = sequence;
}

/* The workers may be slow to start, so this task also releases what needs no worker. */
static void continue_release(struct pool_core *pool, void *arg)
{
	struct pool_scan scan = { .nid = NUMA_NO_NODE, .nr_to_scan = TARGET_PAGES };
	struct progress *progress = arg;
	long freed_bytes;

	if (pool->layout.region || progress->nr_freed >= TARGET_PAGES)
		return;
	if ((int)(pool->oom_sequence - READ_ONCE(pool->worker.release_sequence)) > 0) {
		pool_worker_request(pool, POOL_JOB_RELEASE);
		progress->pending = true;
	}
	if (pool_count_rcu_backlog(pool) > MIN_PAGES * PAGE_SIZE / pool->layout.stride)
		progress->pending = true;
	pool_reclaim_pages(pool, &scan);
	if (pool_count_pending_pages(pool, NUMA_NO_NODE))
		progress->pending = true;
	/* Net of regrowth, which leaves nothing for the allocation that failed. */
	freed_bytes = pool->bytes_before_oom - atomic_long_read(&pool->base.bytes_held);
	progress->nr_freed += max(freed_bytes, 0L) >> PAGE_SHIFT;
}

static unsigned long release_memory(void)
{
	const unsigned long deadline = jiffies + RELEASE_TIMEOUT;

	pool_list_visit(start_release, NULL);
	for (;;) {
		struct progress progress = {};

		pool_list_visit(continue_release, &progress);
		if (progress.nr_freed >= TARGET_PAGES || !progress.pending ||
		    time_after(jiffies, deadline))
			return progress.nr_freed;
		schedule_timeout_uninterruptible(1);
	}
}

static struct listed_pool *find_listed_pool(struct listed_pool *list, const char *name)
{
	for (unsigned int i = 0; i < NR_LISTED_POOLS; i++)
		if (!strcmp(list[i].name, name))
			return &list[i];
	return NULL;
}

static int compare_by_bytes_held(const void *a, const void *b)
{
	const struct listed_pool *x = a, *y = b;

	return (x->bytes_held < y->bytes_held) - (x->bytes_held > y->bytes_held);
}

static void sort_list(struct listed_pool *list)
{
	sort(list, NR_LISTED_POOLS, sizeof(*list), compare_by_bytes_held, NULL);
}

/* Keep the largest pools in the sorted @arg. */
static void select_pool(struct pool_core *pool, void *arg)
{
	struct listed_pool *list = arg, *entry = find_listed_pool(list, pool->base.name);
	u64 bytes_held = atomic_long_read(&pool->base.bytes_held);

	if (pool->layout.region || (!entry && bytes_held <= list[NR_LISTED_POOLS - 1].bytes_held))
		return;
	if (!entry) {
		entry = &list[NR_LISTED_POOLS - 1];
		strscpy(entry->name, pool->base.name, sizeof(entry->name));
		entry->bytes_held = 0;
	}
	entry->bytes_held += bytes_held;
	sort_list(list);
}

static void add_pool_stats(struct pool_core *pool, void *list)
{
	struct listed_pool *entry = find_listed_pool(list, pool->base.name);
	struct pool_stats stats;

	if (!entry)
		return;
	pool_get_stats(pool_get_handle(pool), &stats);
	entry->bytes_held += stats.bytes_held;
	entry->bytes_live += stats.bytes_live;
}

static void print_largest_pools(void)
{
	static DEFINE_RATELIMIT_STATE(rate, DEFAULT_RATELIMIT_INTERVAL, DEFAULT_RATELIMIT_BURST);
	static struct listed_pool list[NR_LISTED_POOLS];

	if (!__ratelimit(&rate))
		return;
	memset(list, 0, sizeof(list));
	pool_list_visit(select_pool, list);
	/* The selection missed the subpools that it saw before their heap entered the list. */
	for (unsigned int i = 0; i < NR_LISTED_POOLS; i++)
		list[i].bytes_held = 0;
	pool_list_visit(add_pool_stats, list);
	sort_list(list);
	for (unsigned int i = 0; i < NR_LISTED_POOLS && list[i].bytes_held; i++)
		pr_warn("pool \"%s\": bytes_held %llu, bytes_live %llu when the system ran out of memory\n",
			list[i].name, list[i].bytes_held, list[i].bytes_live);
}

/* Adding any page to *@nr_freed cancels the kill. */
static int handle_oom(struct notifier_block *block, unsigned long unused, void *arg)
{
	/* A pool may keep regrowing on a node that the failing allocation cannot use. */
	static struct ratelimit_state small_releases =
		RATELIMIT_STATE_INIT_FLAGS(small_releases, 10 * HZ, 16, RATELIMIT_MSG_ON_RELEASE);
	unsigned long *nr_freed = arg, nr_pages;

	if (*nr_freed)
		return NOTIFY_OK;
	nr_pages = release_memory();
	if (nr_pages >= TARGET_PAGES || (nr_pages >= MIN_PAGES && __ratelimit(&small_releases)))
		*nr_freed = nr_pages;
	else
		print_largest_pools();
	return NOTIFY_OK;
}

/* It runs last, so that it neither waits nor reports if another notifier has freed memory. */
struct notifier_block pool_oom_notifier = { .notifier_call = handle_oom, .priority = INT_MIN };
