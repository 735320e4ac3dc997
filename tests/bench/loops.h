/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The workloads, each written once. The allocator's calls arrive as constant
 * pointers to always-inline functions, so every allocator gets its own copy of
 * each loop, with direct or inlined calls.
 *
 * A loop that fails leaves only live objects and NULLs in job->objs.
 */
#ifndef _POOL_BENCH_LOOPS_H
#define _POOL_BENCH_LOOPS_H

#include <linux/string.h>

#include "bench.h"

/* An allocator of one size never reads @size, which may then be NULL. */
typedef void *(*bench_alloc_t)(void *handle, const u32 *size);
typedef void (*bench_free_t)(void *handle, void *obj);
typedef bool (*bench_alloc_bulk_t)(void *handle, size_t n, void **objs);
typedef void (*bench_free_bulk_t)(void *handle, size_t n, void **objs);

/* The barrier stops the compiler from merging an allocation with the next free. */
static __always_inline void *bench_touch_object(void *obj)
{
	WRITE_ONCE(*(u8 *)obj, 1);
	OPTIMIZER_HIDE_VAR(obj);
	barrier();
	return obj;
}

static __always_inline int bench_pairs(const struct bench_job *job, bench_alloc_t alloc,
				       bench_free_t free)
{
	const u32 *size = job->sizes;
	void *handle = job->handle;

	for (u32 remaining = job->steps; remaining; remaining--) {
		void *obj = alloc(handle, size++);

		if (unlikely(!obj))
			return -ENOMEM;
		free(handle, bench_touch_object(obj));
	}
	return 0;
}

static __always_inline int bench_fill(void *handle, void **objs, size_t count, const u32 *size,
				      bench_alloc_t alloc)
{
	for (void **end = objs + count; objs != end; objs++) {
		void *obj = alloc(handle, size++);

		if (unlikely(!obj)) {
			memset(objs, 0, (end - objs) * sizeof(*objs));
			return -ENOMEM;
		}
		*objs = bench_touch_object(obj);
	}
	return 0;
}

static __always_inline void bench_drain(void *handle, void **objs, size_t count, const u32 *order,
					enum bench_workload workload, bench_free_t free)
{
	if (workload == BENCH_LIFO) {
		for (void **obj = objs + count; obj != objs;)
			free(handle, *--obj);
	} else if (workload == BENCH_FIFO) {
		for (void **end = objs + count; objs != end; objs++)
			free(handle, *objs);
	} else {
		for (const u32 *end = order + count; order != end; order++)
			free(handle, objs[*order]);
	}
}

static __always_inline int bench_bursts(const struct bench_job *job, enum bench_workload workload,
					bench_alloc_t alloc, bench_free_t free)
{
	void *handle = job->handle;

	for (u32 done = 0; done < job->steps; done += job->count) {
		if (bench_fill(handle, job->objs, job->count, job->sizes + done, alloc))
			return -ENOMEM;
		bench_drain(handle, job->objs, job->count, job->order, workload, free);
	}
	return 0;
}

/* Free @run random members of a live set, read @other_bytes elsewhere, then replace them. */
static __always_inline int bench_churn(const struct bench_job *job, size_t run, size_t other_bytes,
				       bench_alloc_t alloc, bench_free_t free)
{
	const u32 *order = job->order, *end = order + job->steps, *size = job->sizes;
	void *handle = job->handle, **objs = job->objs;

	for (; order != end; order += run) {
		/* A client uses an object before it frees it. */
		for (size_t i = 0; other_bytes && i < run; i++)
			READ_ONCE(*(u8 *)objs[order[i]]);
		bench_drain(handle, objs, run, order, BENCH_RANDOM, free);
		for (size_t offset = 0; offset < other_bytes; offset += 64)
			READ_ONCE(job->other_memory[offset]);
		for (size_t i = 0; i < run; i++) {
			void *obj = alloc(handle, size++);

			if (unlikely(!obj)) {
				while (i < run)
					objs[order[i++]] = NULL;
				return -ENOMEM;
			}
			objs[order[i]] = bench_touch_object(obj);
		}
	}
	return 0;
}

/* Allocate from an allocator that is at its limit. Every call must fail. */
static __always_inline int bench_refused(const struct bench_job *job, bench_alloc_t alloc)
{
	void *handle = job->handle;

	for (u32 remaining = job->steps; remaining; remaining--) {
		if (unlikely(alloc(handle, job->sizes)))
			return -EOVERFLOW;
	}
	return 0;
}

static __always_inline int bench_bulk(const struct bench_job *job, bench_alloc_bulk_t alloc,
				      bench_free_bulk_t free)
{
	void *handle = job->handle, **objs = job->objs;
	size_t count = job->count;

	for (u32 remaining = job->steps; remaining; remaining -= count) {
		if (unlikely(!alloc(handle, count, objs))) {
			memset(objs, 0, count * sizeof(*objs));
			return -ENOMEM;
		}
		for (size_t i = 0; i < count; i++)
			bench_touch_object(objs[i]);
		free(handle, count, objs);
	}
	return 0;
}

/* Aligned, so that a change elsewhere does not move a loop across cache lines. */
#define BENCH_LOOP(name, ...)                                      \
	static __aligned(64) int name(const struct bench_job *job) \
	{                                                          \
		return __VA_ARGS__;                                \
	}

/* Define the table name##_loops. Further arguments are further entries. */
#define BENCH_LOOPS(name, alloc, free, ...)                                                        \
	BENCH_LOOP(name##_pairs, bench_pairs(job, alloc, free))                                    \
	BENCH_LOOP(name##_lifo, bench_bursts(job, BENCH_LIFO, alloc, free))                        \
	BENCH_LOOP(name##_fifo, bench_bursts(job, BENCH_FIFO, alloc, free))                        \
	BENCH_LOOP(name##_random, bench_bursts(job, BENCH_RANDOM, alloc, free))                    \
	BENCH_LOOP(name##_churn, bench_churn(job, 1, 0, alloc, free))                              \
	BENCH_LOOP(name##_churn_runs, bench_churn(job, BENCH_RUN, 0, alloc, free))                 \
	BENCH_LOOP(name##_interleaved,                                                             \
		   bench_churn(job, BENCH_RUN, BENCH_OTHER_BYTES, alloc, free))                    \
	BENCH_LOOP(name##_fill, bench_fill(job->handle, job->objs, job->count, job->sizes, alloc)) \
	BENCH_LOOP(name##_drain,                                                                   \
		   bench_drain(job->handle, job->objs, job->count, NULL, BENCH_FIFO, free), 0)     \
	BENCH_LOOP(name##_drain_random,                                                            \
		   bench_drain(job->handle, job->objs, job->count, job->order, BENCH_RANDOM,       \
			       free),                                                              \
		   0)                                                                              \
	static const bench_loop_t name##_loops[BENCH_NR_WORKLOADS] = {                             \
		[BENCH_PAIRS] = name##_pairs,                                                      \
		[BENCH_LIFO] = name##_lifo,                                                        \
		[BENCH_FIFO] = name##_fifo,                                                        \
		[BENCH_RANDOM] = name##_random,                                                    \
		[BENCH_CHURN] = name##_churn,                                                      \
		[BENCH_CHURN_RUNS] = name##_churn_runs,                                            \
		[BENCH_INTERLEAVED] = name##_interleaved,                                          \
		[BENCH_DRAIN_RANDOM] = name##_drain_random,                                        \
		[BENCH_FILL] = name##_fill,                                                        \
		[BENCH_DRAIN] = name##_drain,                                                      \
		__VA_ARGS__                                                                        \
	}

#endif /* _POOL_BENCH_LOOPS_H */
