// SPDX-License-Identifier: GPL-2.0
/* The median and the 99.9th percentile of single calls. It needs a high-resolution clock. */
#include <linux/sched/clock.h>

#include "allocators.h"

#define CALLS 32768

/* Time @workload for one object at a time, including the cost of reading the clock. */
static void time_calls(struct bench_job *job, enum bench_workload workload, const u32 *order,
		       u64 *times)
{
	bench_loop_t loop = job->allocator->loops[workload];
	struct bench_job single_job = *job;

	single_job.count = 1;
	for (u32 i = 0; i < job->count && !bench_is_stopped(); i++) {
		u64 start;
		int err;

		single_job.objs = job->objs + (order ? order[i] : i);
		start = local_clock();
		err = loop(&single_job);
		times[i] = local_clock() - start;
		bench_fail(err);
	}
}

/* Leaves the sorted times of CALLS allocations in @times, and those of the frees after them. */
static bool time_bursts(const struct bench_allocator *allocator, const struct bench_case *c,
			const u32 *order, u64 *times)
{
	struct bench_job job;
	bool ran;

	bench_open(&job, allocator, c);
	job.order = order;
	ran = bench_run(&job, BENCH_RANDOM) && bench_run(&job, BENCH_RANDOM);
	for (u32 done = 0; ran && done < CALLS; done += c->count) {
		time_calls(&job, BENCH_FILL, NULL, times + done);
		time_calls(&job, BENCH_DRAIN, order, times + CALLS + done);
		bench_yield();
	}
	bench_close(&job);
	bench_sort(times, CALLS);
	bench_sort(times + CALLS, CALLS);
	return ran;
}

void bench_group_latency(void)
{
	static const struct bench_comparison comparison = { "latency",
							    { &bench_pool, &bench_slub } };
	static const char *const names[2][2] = {
		{ "alloc-p50", "alloc-p99.9" },
		{ "free-p50", "free-p99.9" },
	};
	static const u32 ranks[2] = { CALLS / 2, CALLS - CALLS / 1000 };
	struct bench_case c = { BENCH_RANDOM, .size = bench_pick_log_uniform(32, 512) };
	u64 *times = kvcalloc(2 * CALLS, sizeof(*times), GFP_KERNEL);

	if (!times)
		return bench_fail(-ENOMEM);
	for (c.count = 512; c.count <= CALLS; c.count *= 64) {
		u32 *order = bench_generate_case_order(&c);
		u64 overhead[2];

		time_bursts(&bench_empty, &c, order, times);
		overhead[0] = times[CALLS / 2];
		overhead[1] = times[CALLS + CALLS / 2];
		for (unsigned int i = 0; comparison.allocators[i]; i++) {
			if (!time_bursts(comparison.allocators[i], &c, order, times))
				continue;
			for (int n = 0; n < 4; n++) {
				int call = n / 2, rank = n % 2;
				s64 time = times[call * CALLS + ranks[rank]] - overhead[call];

				bench_print_result(&comparison, i, names[call][rank], &c, "ns",
						   max(time, 0LL) * 1000);
			}
		}
		kvfree(order);
	}
	kvfree(times);
}
