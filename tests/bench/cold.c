// SPDX-License-Identifier: GPL-2.0
/* The groups in which every pass has a new allocator, and includes its deferred work. */
#include <linux/kernel_stat.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/tick.h>

#include "allocators.h"

#define RCU_BATCHES 16
#define REPEATS	    16

struct cold_state {
	const struct bench_comparison *comparison;
	struct bench_case c;
	const u32 *order;
	/* Returns picoseconds. */
	u64 (*time)(struct bench_job *job, const struct bench_case *c);
};

/* With one CPU, all work runs on it, so idle time in a grace period can be subtracted. */
static u64 get_busy_ns(void)
{
	u64 idle_us = 0;

#ifdef CONFIG_NO_HZ_COMMON
	if (num_online_cpus() == 1)
		idle_us = get_cpu_idle_time_us(raw_smp_processor_id(), NULL);
#endif
	return ktime_get_ns() - idle_us * NSEC_PER_USEC;
}

static u64 get_ps_per_operation(u64 start, u64 count)
{
	return div64_u64((get_busy_ns() - start) * 1000, count);
}

static u64 time_cold_pass(unsigned int index, void *arg)
{
	const struct cold_state *state = arg;
	struct bench_job job;
	u64 time = 0;

	if (bench_open(&job, state->comparison->allocators[index], &state->c)) {
		job.order = state->order;
		time = state->time(&job, &state->c);
	}
	bench_close(&job);
	bench_yield();
	return time;
}

static void run_ordered_case(const struct bench_comparison *comparison, const char *workload,
			     struct bench_case c,
			     u64 (*time)(struct bench_job *job, const struct bench_case *c))
{
	struct cold_state state = { comparison, c, bench_generate_case_order(&c), time };
	u64 medians[BENCH_MAX_ALLOCATORS];

	bench_measure_medians(comparison, time_cold_pass, &state, medians);
	bench_report_times(comparison, workload, &c, medians);
	kvfree(state.order);
}

static void run_cold_case(const struct bench_comparison *comparison, const char *workload, u32 size,
			  u32 count, u64 (*time)(struct bench_job *job, const struct bench_case *c))
{
	run_ordered_case(comparison, workload,
			 (struct bench_case){ BENCH_FIFO, .size = size, .count = count }, time);
}

static u64 time_fill(struct bench_job *job, const struct bench_case *c)
{
	u64 start = get_busy_ns();

	bench_run(job, BENCH_FILL);
	bench_yield();
	return get_ps_per_operation(start, c->count);
}

static u64 time_fill_and_release(struct bench_job *job, const struct bench_case *c)
{
	u64 start = get_busy_ns();

	bench_run(job, BENCH_FILL);
	bench_yield();
	bench_run(job, job->order ? BENCH_DRAIN_RANDOM : BENCH_DRAIN);
	job->allocator->shrink(job->handle);
	bench_yield();
	return get_ps_per_operation(start, c->count);
}

void bench_group_cold(void)
{
	static const struct bench_comparison cold = {
		"cold", { &bench_pool, &bench_slub, &bench_sheaves }
	};

	for (u32 min_size = 8; min_size < 4096; min_size *= 8) {
		u32 size = bench_pick_log_uniform(min_size, min_size * 8);
		const u32 counts[] = { bench_pick_log_uniform(2000, 10000),
				       min(100000U, SZ_64M / size) };

		run_cold_case(&cold, "fill", size, counts[1], time_fill);
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
			const struct bench_case c = { BENCH_RANDOM, size, .count = counts[i] };

			run_cold_case(&cold, "release", size, c.count, time_fill_and_release);
			run_ordered_case(&cold, "release-random", c, time_fill_and_release);
		}
	}
}

static u64 time_create_and_destroy(struct bench_job *job, const struct bench_case *c)
{
	u64 start = get_busy_ns();

	for (int i = 0; i < REPEATS; i++) {
		struct bench_job other;

		bench_open(&other, job->allocator, c);
		bench_run(&other, BENCH_FILL);
		bench_close(&other);
		bench_yield();
	}
	return get_ps_per_operation(start, REPEATS);
}

/* The frees count too: SLUB releases most memory in them, and the pool in the shrink. */
static u64 time_free_and_shrink(struct bench_job *job, const struct bench_case *c)
{
	u64 start;

	bench_run(job, BENCH_FILL);
	start = get_busy_ns();
	bench_run(job, BENCH_DRAIN);
	job->allocator->shrink(job->handle);
	bench_yield();
	return get_ps_per_operation(start, c->count);
}

static u64 time_idle_shrink(struct bench_job *job, const struct bench_case *c)
{
	u64 start;

	bench_run(job, BENCH_FILL);
	start = get_busy_ns();
	for (int i = 0; i < REPEATS; i++)
		job->allocator->shrink(job->handle);
	return get_ps_per_operation(start, REPEATS);
}

void bench_group_lifecycle(void)
{
	static const struct bench_comparison lifecycle = { "lifecycle",
							   { &bench_pool, &bench_slub } };
	u32 size = bench_pick_log_uniform(32, 512);

	run_cold_case(&lifecycle, "create+destroy", size, 1, time_create_and_destroy);
	run_cold_case(&lifecycle, "free+shrink", size, 50000, time_free_and_shrink);
	run_cold_case(&lifecycle, "shrink-nothing", size, 50000, time_idle_shrink);
}

/* Destruction is the only call with which all three allocators wait for deferred frees. */
static u64 time_deferred_frees(struct bench_job *job, const struct bench_case *c)
{
	u64 start = get_busy_ns(), objects = 0;

	job->steps = c->count;
	while (objects < RCU_BATCHES * BENCH_BATCH && bench_run(job, BENCH_FIFO)) {
		objects += c->count;
		bench_yield();
	}
	bench_close(job);
	return get_ps_per_operation(start, objects ?: 1);
}

void bench_group_rcu(void)
{
	static const struct bench_comparison comparisons[] = {
		{ "call_rcu", { &bench_pool_rcu, &bench_call_rcu, &bench_sheaves_call_rcu } },
		{ "kfree_rcu", { &bench_pool_rcu, &bench_kfree_rcu, &bench_sheaves_kfree_rcu } },
	};
	u32 small = bench_pick_log_uniform(32, 127), large = bench_pick_log_uniform(128, 512);
	u32 small_count = bench_pick_log_uniform(256, 1024),
	    large_count = bench_pick_log_uniform(2048, 16384);

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		run_cold_case(&comparisons[i], "deferred", small, large_count, time_deferred_frees);
		run_cold_case(&comparisons[i], "deferred", large, small_count, time_deferred_frees);
	}
}
