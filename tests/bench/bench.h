/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A group runs comparisons. A comparison measures one of our allocators, in one
 * configuration, and its peers on cases (a workload, a size and a count).
 * A job is the state of one allocator in one case.
 */
#ifndef _POOL_BENCH_H
#define _POOL_BENCH_H

#include <linux/err.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/types.h>

#define BENCH_MAX_ALLOCATORS 6
#define BENCH_MAX_ROUNDS     31
/* Objects between two calls of bench_yield(). */
#define BENCH_BATCH 16384
/* Objects that BENCH_CHURN_RUNS frees before it replaces them. */
#define BENCH_RUN 32
/* One in this many objects stays live after aging. */
#define BENCH_SURVIVOR_DIVISOR 10
/* What BENCH_INTERLEAVED reads between its frees and its allocations: twice a usual L1 cache. */
#define BENCH_OTHER_BYTES SZ_64K

enum bench_workload {
	BENCH_PAIRS,
	BENCH_LIFO,
	BENCH_FIFO,
	BENCH_RANDOM,
	BENCH_CHURN,
	BENCH_CHURN_RUNS,
	BENCH_INTERLEAVED,
	BENCH_REFUSED,
	BENCH_BULK,
	BENCH_FILL,
	BENCH_DRAIN,
	BENCH_DRAIN_RANDOM,
	BENCH_NR_WORKLOADS
};

/**
 * struct bench_case - the parameters of one measurement
 * @workload: the loop
 * @size: bytes in an object, or the maximum if sizes vary
 * @min_size: the minimum size if sizes vary, or 0
 * @count: objects that are live at once
 * @batch: objects in one call of the loop, if not %BENCH_BATCH
 * @aging_count: objects with which bench_age() ages the allocator, or 0
 */
struct bench_case {
	enum bench_workload workload;
	u32 size;
	u32 min_size;
	u32 count;
	u32 batch;
	u32 aging_count;
};

/**
 * struct bench_job - the state of one allocator in one case
 * @allocator: the allocator
 * @handle: what its open() returned
 * @objs: the live objects
 * @order: indexes into @objs, generated before timing
 * @sizes: one for each allocation, generated before timing, if sizes vary
 * @other_memory: %BENCH_OTHER_BYTES that belong to no allocator
 * @count: length of @objs
 * @steps: objects that one call of a loop allocates
 * @has_live_objects: @objs holds live objects or NULLs, not stale pointers
 */
struct bench_job {
	const struct bench_allocator *allocator;
	void *handle;
	void **objs;
	const u32 *order;
	const u32 *sizes;
	const u8 *other_memory;
	u32 count;
	u32 steps;
	bool has_live_objects;
};

typedef int (*bench_loop_t)(const struct bench_job *job);

/**
 * struct bench_allocator - the operations of an allocator
 * @name: its name in the results
 * @loops: the workloads, compiled for it
 * @open: create an instance for a case; ERR_PTR(-EOPNOTSUPP) if this kernel lacks it
 * @close: destroy it, after waiting for deferred frees
 * @variant: distinguishes allocators that share an @open
 * @is_baseline: it measures only the cost of the harness and the memory system
 * @shrink: release all unused memory
 * @validate: walk all of its structures
 * @bytes: memory held
 * @locks: acquisitions of shared locks so far
 * @irqs_off: its loops run with interrupts off
 */
struct bench_allocator {
	const char *name;
	const bench_loop_t *loops;
	void *(*open)(const struct bench_case *c, unsigned long variant);
	void (*close)(void *handle);
	unsigned long variant;
	bool is_baseline;
	void (*shrink)(void *handle);
	int (*validate)(void *handle);
	u64 (*bytes)(void *handle);
	u64 (*locks)(void *handle);
	bool irqs_off;
};

/* The first allocator is ours. */
struct bench_comparison {
	const char *name;
	const struct bench_allocator *allocators[BENCH_MAX_ALLOCATORS + 1];
	bool only_fresh; /* its allocators have no room for aging, or its figures must be exact */
};

/* The head of an object that is freed through RCU, after the byte that workloads write. */
struct bench_rcu_object {
	unsigned long written;
	struct rcu_head rcu;
};

static inline u32 bench_get_max_live(const struct bench_case *c)
{
	return max(c->count + c->aging_count / BENCH_SURVIVOR_DIVISOR, c->aging_count);
}

/* A limit that case @c never approaches. */
static inline u32 bench_get_loose_limit(const struct bench_case *c)
{
	return 2 * bench_get_max_live(c) + 4096;
}

#define BENCH_RESERVE 64

/* main.c */
extern unsigned int bench_rounds;
extern unsigned int bench_pass_us;
void bench_fail(int err);
bool bench_is_stopped(void);
void bench_print_row(const char *comparison, const char *workload, const struct bench_case *c,
		     const char *allocator, const char *role, const char *metric, u64 thousandths);
void bench_print_result(const struct bench_comparison *comparison, unsigned int index,
			const char *workload, const struct bench_case *c, const char *metric,
			u64 thousandths);

/* random.c */
void bench_seed(u64 seed);
u32 bench_pick_uniform(u32 min, u32 max);
u32 bench_pick_log_uniform(u32 min, u32 max);
u32 *bench_generate_order(u32 count, u32 run, u32 steps);
u32 *bench_generate_sizes(u32 (*pick_size)(u32 min, u32 max), u32 min, u32 max, u32 n);

/* job.c */
extern const char *const bench_workload_names[BENCH_NR_WORKLOADS];
bool bench_open(struct bench_job *job, const struct bench_allocator *allocator,
		const struct bench_case *c);
bool bench_run(struct bench_job *job, enum bench_workload workload);
bool bench_prepare(struct bench_job *job, enum bench_workload workload);
void bench_age(struct bench_job *survivors, const struct bench_job *job, const struct bench_case *c,
	       const u32 *order, const u32 *sizes);
u32 *bench_generate_case_order(const struct bench_case *c);
u32 bench_get_case_steps(const struct bench_case *c);
void bench_release(struct bench_job *job);
void bench_close(struct bench_job *job);
void bench_yield(void);

/* timing.c */
typedef u64 (*bench_pass_t)(unsigned int index, void *arg);
void bench_sort(u64 *values, size_t n);
void bench_measure_medians(const struct bench_comparison *comparison, bench_pass_t pass, void *arg,
			   u64 *medians);
void bench_report_times(const struct bench_comparison *comparison, const char *workload,
			const struct bench_case *c, const u64 *medians);
void bench_time_warm(const struct bench_comparison *comparison, const struct bench_case *c,
		     u64 *medians);
void bench_run_warm(const struct bench_comparison *comparison, const struct bench_case *c);
void bench_run_fresh_and_aged(const struct bench_comparison *comparison, struct bench_case c);

/* The groups. Each is a function bench_group_<name>() and a file in debugfs. */
/* clang-format off */
#define BENCH_GROUPS(X)								\
	X(core) X(pair) X(peers) X(bulk) X(kinds) X(reserve) X(limit) X(region)	\
	X(debug) X(scale) X(typed) X(heap) X(adapter) X(kmalloc) X(bypass)	\
	X(cold) X(lifecycle) X(rcu) X(nmi) X(interleaved)			\
	X(dma) X(dma_parallel)							\
	X(cross) X(parallel)							\
	X(memory) X(waste) X(spike)						\
	X(latency) X(stall)
/* clang-format on */

#define BENCH_DECLARE_GROUP(name) void bench_group_##name(void);
BENCH_GROUPS(BENCH_DECLARE_GROUP)

#endif /* _POOL_BENCH_H */
