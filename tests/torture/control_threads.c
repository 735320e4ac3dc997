// SPDX-License-Identifier: GPL-2.0
/* Threads that reconfigure and recreate allocators in use, and apply memory pressure. */
#include <linux/oom.h>

#include "src/heap/testing.h"
#include "torture.h"

struct control_thread {
	void (*action)(struct allocator *allocator, struct rnd_state *rng);
	unsigned int max_interval_ms;
	bool needs_reference; /* the allocator must not be destroyed during the action */
	struct task_struct *task;
	struct rnd_state rng;
};

static void change_limit(struct allocator *allocator, struct rnd_state *rng)
{
	unsigned long limit = allocator->config->limit;

	if (!limit && pick_one_in(rng, 4))
		limit = NR_TABLES * TABLE_CAPACITY;
	if (limit && pick_one_in(rng, 2))
		limit = pick_log_uniform(rng, limit);
	/* Fails if the limit is below the reserve. */
	if (!pool_set_limit(allocator->pool, limit))
		count_event(EVENT_setting_changes, 1);
}

static void change_reserve(struct allocator *allocator, struct rnd_state *rng)
{
	unsigned long reserve = allocator->config->reserve ?: pick_one_in(rng, 3) * 100;

	/* Fails if the reserve exceeds the limit or cannot be allocated. */
	if (!pool_set_reserve(allocator->pool, reserve ? pick_log_uniform(rng, reserve) : 0))
		count_event(EVENT_setting_changes, 1);
}

static void change_fault(struct allocator *allocator, struct rnd_state *rng)
{
	struct pool_fault fault = {};

	if (pick_one_in(rng, 2)) {
		fault.site = pick_one_in(rng, 4) ? POOL_FAULT_CALLS : POOL_FAULT_BACKING;
		fault.nth = pick_below(rng, 100);
		fault.per_million = pick_log_uniform(rng, POOL_FAULT_ALWAYS * 9 / 10);
		fault.seed = prandom_u32_state(rng);
	}
	set_allocator_fault(allocator, &fault);
}

static void change_setting(struct allocator *allocator, struct rnd_state *rng)
{
	switch (pick_below(rng, allocator->heap ? 2 : 4)) {
	case 0:
		shrink_allocator(allocator);
		if (allocator->heap)
			pool_heap_force_block_caches(allocator->heap);
		break;
	case 1:
		change_fault(allocator, rng);
		break;
	case 2:
		change_limit(allocator, rng);
		break;
	default:
		change_reserve(allocator, rng);
	}
}

static void inspect_allocator(struct allocator *allocator, struct rnd_state *rng)
{
	struct pool_stats stats;

	get_allocator_stats(allocator, &stats);
	count_event(EVENT_stats_reads, 1);
	count_event(EVENT_waiters, stats.waiters);
	if (pick_one_in(rng, 8))
		validate_allocator(allocator);
	/* The allocation threads that would free may have stopped. */
	if (stats.waiters)
		empty_all_tables(allocator, rng);
}

static void replace_allocator(struct allocator *allocator, struct rnd_state *rng)
{
	recreate_allocator(allocator, rng);
	count_event(EVENT_recreations, 1);
}

static struct control_thread threads[] = {
	{ .action = change_setting, .max_interval_ms = 100, .needs_reference = true },
	{ .action = change_setting, .max_interval_ms = 100, .needs_reference = true },
	{ .action = inspect_allocator, .max_interval_ms = 20, .needs_reference = true },
	{ .action = replace_allocator, .max_interval_ms = 500 },
	{ .action = exhaust_memory_after_spike, .max_interval_ms = 8000 },
	{ .action = flood_with_rcu_frees, .max_interval_ms = 8000 },
	{ .action = send_nmis, .max_interval_ms = 40 },
};

static int run_control_thread(void *arg)
{
	struct control_thread *thread = arg;
	struct rnd_state *rng = &thread->rng;

	while (!kthread_should_stop()) {
		struct allocator *allocator = pick_allocator(rng);
		unsigned int interval_ms;

		if (!thread->needs_reference) {
			thread->action(allocator, rng);
		} else if (try_get_allocator(allocator)) {
			if (!allocator->destroyed)
				thread->action(allocator, rng);
			put_allocator(allocator);
		}
		interval_ms = 1 + pick_below(rng, thread->max_interval_ms);
		schedule_timeout_interruptible(msecs_to_jiffies(interval_ms));
	}
	return 0;
}

int start_control_threads(void)
{
	register_oom_notifier(&oom_notifier);
	start_nmis();
	for (unsigned int i = 0; i < ARRAY_SIZE(threads); i++) {
		struct task_struct *task;

		seed_rng(&threads[i].rng);
		task = kthread_run(run_control_thread, &threads[i], "torture_ctl/%u", i);
		if (IS_ERR(task))
			return PTR_ERR(task);
		threads[i].task = task;
	}
	return 0;
}

void stop_control_threads(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(threads) && threads[i].task; i++)
		kthread_stop(threads[i].task);
	stop_nmis();
	unregister_oom_notifier(&oom_notifier);
}
