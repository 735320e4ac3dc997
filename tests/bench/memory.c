// SPDX-License-Identifier: GPL-2.0
/* The groups that measure memory use. One allocator is open at a time. */
#include <linux/delay.h>
#include <linux/moduleparam.h>

#include "allocators.h"

#define LIVE	      100000
#define SURVIVORS     (LIVE / 10)
#define TRACE_BATCHES 128
#define BASE_LOAD     (LIVE / 100)
#define TAIL_SECONDS  12

static unsigned int slab_sizes[256], nr_slab_sizes;
module_param_array(slab_sizes, uint, &nr_slab_sizes, 0444);
MODULE_PARM_DESC(slab_sizes, "Object sizes from /proc/slabinfo, which the waste group samples");

static void report_bytes(const struct bench_comparison *comparison, unsigned int index,
			 const char *workload, const struct bench_case *c, struct bench_job *job)
{
	bench_print_result(comparison, index, workload, c, "bytes",
			   job->allocator->bytes(job->handle) * 1000);
}

static void measure_footprint(const struct bench_comparison *comparison, u32 size, u32 count)
{
	const struct bench_case c = { .size = size, .count = count };
	struct bench_job job;

	for (unsigned int i = 0; comparison->allocators[i]; i++) {
		bench_open(&job, comparison->allocators[i], &c);
		if (bench_run(&job, BENCH_FILL))
			report_bytes(comparison, i, "fill", &c, &job);
		bench_close(&job);
	}
}

/* Free all but the first @keep_count objects of a full job. */
static void truncate_live_set(struct bench_job *job, u32 keep_count)
{
	struct bench_job rest = *job;

	rest.objs += keep_count;
	rest.count -= keep_count;
	bench_release(&rest);
	job->count = keep_count;
}

static void shuffle_objects(struct bench_job *job)
{
	for (u32 i = 0; i < job->count; i++) {
		u32 chosen = bench_pick_uniform(i, job->count - 1);

		swap(job->objs[i], job->objs[chosen]);
	}
}

static void run_churn(struct bench_job *job, enum bench_workload workload, u32 steps)
{
	job->steps = steps;
	job->order = bench_generate_order(job->count, BENCH_RUN, steps);
	bench_run(job, workload);
	kvfree(job->order);
	bench_yield();
}

/* Fill, free a random nine tenths, churn the rest for TRACE_BATCHES batches, and shrink. */
static void measure_survivors(enum bench_workload workload, u32 size)
{
	static const struct bench_comparison comparison = { "survivors",
							    { &bench_pool, &bench_slub } };
	const struct bench_case c = { .size = size, .count = LIVE };
	u32 trace_seed = bench_pick_uniform(0, U32_MAX - 1);
	struct bench_job job;

	for (unsigned int i = 0; comparison.allocators[i]; i++) {
		bench_seed(trace_seed);
		bench_open(&job, comparison.allocators[i], &c);
		if (bench_run(&job, BENCH_FILL)) {
			shuffle_objects(&job);
			truncate_live_set(&job, SURVIVORS);
			for (int batch = 0; batch < TRACE_BATCHES; batch++)
				run_churn(&job, workload, BENCH_BATCH);
			job.allocator->shrink(job.handle);
			report_bytes(&comparison, i, bench_workload_names[workload], &c, &job);
		}
		bench_close(&job);
	}
}

void bench_group_memory(void)
{
	static const struct bench_comparison full = { "footprint", { &bench_pool, &bench_slub } };
	static const struct bench_comparison one = { "one-object", { &bench_pool } };
	static const struct bench_comparison tiny = { "tiny", { &bench_pool_packed, &bench_slub } };

	for (u32 min_size = 16; min_size < 512; min_size *= 2) {
		const struct bench_case c = {
			.size = bench_pick_uniform(min_size, min_size * 2),
			.count = LIVE,
		};

		measure_footprint(&full, c.size, LIVE);
		bench_print_row("footprint", "fill", &c, "slots", "baseline", "bytes",
				1000ULL * LIVE * ALIGN(c.size, ARCH_SLAB_MINALIGN));
	}
	measure_footprint(&one, 64, 1);
	measure_footprint(&tiny, 2, 1000000);
	for (u32 min_size = 32; min_size < 2048; min_size *= 8) {
		u32 size = bench_pick_log_uniform(min_size, min_size * 4);

		measure_survivors(BENCH_CHURN, size);
		measure_survivors(BENCH_CHURN_RUNS, size);
	}
}

static u32 get_random_slab_size(u32 min, u32 max)
{
	return clamp(slab_sizes[bench_pick_uniform(0, nr_slab_sizes - 1)], min, max);
}

/* Bytes held beyond those requested. */
static void measure_waste(const char *name, u32 (*pick_size)(u32 min, u32 max), u32 min, u32 max)
{
	static const struct bench_comparison comparison = {
		"heap-waste", { &bench_heap_any, &bench_kmalloc_any }
	};
	const struct bench_case c = { .min_size = min, .size = max, .count = LIVE };
	u32 *sizes = bench_generate_sizes(pick_size, min, max, LIVE);
	struct bench_job job;
	u64 requested_bytes = 0;

	for (u32 i = 0; sizes && i < LIVE; i++)
		requested_bytes += sizes[i];
	for (unsigned int i = 0; comparison.allocators[i]; i++) {
		bench_open(&job, comparison.allocators[i], &c);
		job.sizes = sizes;
		if (bench_run(&job, BENCH_FILL))
			bench_print_result(&comparison, i, name, &c, "bytes",
					   max_t(s64,
						 job.allocator->bytes(job.handle) - requested_bytes,
						 0) *
						   1000);
		bench_close(&job);
	}
	kvfree(sizes);
}

/* The smallest first: memory that kmalloc retains from one case is not counted in the next. */
void bench_group_waste(void)
{
	measure_waste("uniform", bench_pick_uniform, 1, 256);
	measure_waste("uniform", bench_pick_uniform, 1, 1024);
	if (nr_slab_sizes)
		measure_waste("slabinfo", get_random_slab_size, 1, SZ_8K);
	measure_waste("log-uniform", bench_pick_log_uniform, 8, SZ_8K);
	measure_waste("uniform", bench_pick_uniform, 1, 4096);
	measure_waste("log-uniform", bench_pick_log_uniform, 8, SZ_64K);
}

/* A small live set, a spike to a hundred times as much, and then a low rate of churn. */
void bench_group_spike(void)
{
	static const struct bench_comparison comparison = { "spike", { &bench_pool, &bench_slub } };
	const struct bench_case c = { .size = bench_pick_log_uniform(64, 512), .count = LIVE };
	struct bench_job job;
	char label[16];

	for (unsigned int i = 0; comparison.allocators[i]; i++) {
		bench_open(&job, comparison.allocators[i], &c);
		if (bench_run(&job, BENCH_FILL)) {
			report_bytes(&comparison, i, "peak", &c, &job);
			truncate_live_set(&job, BASE_LOAD);
		}
		for (int second = 0; second <= TAIL_SECONDS && !bench_is_stopped(); second++) {
			if (second)
				msleep(MSEC_PER_SEC);
			run_churn(&job, BENCH_CHURN, BENCH_RUN);
			snprintf(label, sizeof(label), "after-%02ds", second);
			report_bytes(&comparison, i, label, &c, &job);
		}
		bench_close(&job);
	}
}
