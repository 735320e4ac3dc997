// SPDX-License-Identifier: GPL-2.0
/* Timing: the allocators run in alternating order, and the median pass is reported. */
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sort.h>

#include "bench.h"

/* Where sizes vary, each batch starts at another offset, below this, in the list of sizes. */
#define SIZE_WINDOW 1021
/* The objects that age an allocator. */
#define AGING_MAX_COUNT 16384U
#define AGING_MAX_BYTES SZ_16M

static int compare_u64(const void *a, const void *b)
{
	u64 x = *(const u64 *)a, y = *(const u64 *)b;

	return (x > y) - (x < y);
}

void bench_sort(u64 *values, size_t count)
{
	sort(values, count, sizeof(*values), compare_u64, NULL);
}

/* A pass returns picoseconds, or 0 if its allocator cannot run. The first round is discarded. */
void bench_measure_medians(const struct bench_comparison *comparison, bench_pass_t pass, void *arg,
			   u64 *medians)
{
	static u64 samples[BENCH_MAX_ALLOCATORS][BENCH_MAX_ROUNDS + 1];
	unsigned int count = 0;

	while (comparison->allocators[count])
		count++;
	for (unsigned int round = 0; round <= bench_rounds; round++) {
		for (unsigned int position = 0; position < count; position++) {
			unsigned int i = round % 2 ? position : count - 1 - position;

			samples[i][round] = pass(i, arg);
		}
	}
	for (unsigned int i = 0; i < count; i++) {
		bench_sort(samples[i] + 1, bench_rounds);
		medians[i] = samples[i][1 + bench_rounds / 2];
	}
}

void bench_report_times(const struct bench_comparison *comparison, const char *workload,
			const struct bench_case *c, const u64 *medians)
{
	for (unsigned int i = 0; comparison->allocators[i]; i++) {
		if (medians[i])
			bench_print_result(comparison, i, workload, c, "ns", medians[i]);
	}
}

struct warm_state {
	enum bench_workload workload;
	const u32 *sizes;
	struct bench_job jobs[BENCH_MAX_ALLOCATORS];
};

static bool run_batch(struct warm_state *warm, struct bench_job *job)
{
	bool ran = bench_run(job, warm->workload);

	if (job->sizes && ++job->sizes == warm->sizes + SIZE_WINDOW)
		job->sizes = warm->sizes;
	bench_yield();
	return ran;
}

static u64 time_warm_pass(unsigned int index, void *arg)
{
	struct warm_state *warm = arg;
	struct bench_job *job = &warm->jobs[index];
	u64 start, elapsed, objects = 0;

	/* Warm the processor's caches, which the other allocators have used. */
	if (!run_batch(warm, job))
		return 0;
	start = ktime_get_ns();
	do {
		if (!run_batch(warm, job))
			return 0;
		objects += job->steps;
		elapsed = ktime_get_ns() - start;
	} while (elapsed < (u64)bench_pass_us * NSEC_PER_USEC);
	return div64_u64(elapsed * 1000, objects);
}

/* Time a workload on allocators that have run it before. */
void bench_time_warm(const struct bench_comparison *comparison, const struct bench_case *c,
		     u64 *medians)
{
	struct warm_state warm = { .workload = c->workload };
	static struct bench_job survivors[BENCH_MAX_ALLOCATORS];
	static u8 other_memory[BENCH_OTHER_BYTES];
	u32 *order = bench_generate_case_order(c), *aging_order = NULL;

	if (c->aging_count)
		aging_order = bench_generate_order(c->aging_count, c->aging_count, c->aging_count);
	if (c->min_size)
		warm.sizes = bench_generate_sizes(bench_pick_uniform, c->min_size, c->size,
						  max(bench_get_case_steps(c), c->aging_count) +
							  SIZE_WINDOW);
	for (unsigned int i = 0; comparison->allocators[i]; i++) {
		bench_open(&warm.jobs[i], comparison->allocators[i], c);
		if (c->aging_count)
			bench_age(&survivors[i], &warm.jobs[i], c, aging_order, warm.sizes);
		warm.jobs[i].other_memory = other_memory;
		warm.jobs[i].order = order;
		warm.jobs[i].sizes = warm.sizes;
		bench_prepare(&warm.jobs[i], c->workload);
	}
	bench_measure_medians(comparison, time_warm_pass, &warm, medians);
	for (unsigned int i = 0; comparison->allocators[i]; i++) {
		if (c->aging_count) {
			bench_release(&survivors[i]);
			kvfree(survivors[i].objs);
		}
		bench_close(&warm.jobs[i]);
	}
	kvfree(aging_order);
	kvfree(warm.sizes);
	kvfree(order);
}

void bench_run_warm(const struct bench_comparison *comparison, const struct bench_case *c)
{
	u64 medians[BENCH_MAX_ALLOCATORS];

	bench_time_warm(comparison, c, medians);
	bench_report_times(comparison, bench_workload_names[c->workload], c, medians);
}

/* The report counts the lower ratio of the two. */
void bench_run_fresh_and_aged(const struct bench_comparison *comparison, struct bench_case c)
{
	u64 medians[BENCH_MAX_ALLOCATORS];
	char workload[32];

	bench_run_warm(comparison, &c);
	c.aging_count = round_down(min(AGING_MAX_COUNT, AGING_MAX_BYTES / c.size), BENCH_RUN);
	snprintf(workload, sizeof(workload), "%s/aged", bench_workload_names[c.workload]);
	bench_time_warm(comparison, &c, medians);
	bench_report_times(comparison, workload, &c, medians);
}
