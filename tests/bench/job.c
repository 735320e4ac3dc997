// SPDX-License-Identifier: GPL-2.0
/* The lifecycle of a job: open an allocator, run its loops, and free what it still holds. */
#include <linux/bottom_half.h>
#include <linux/sched.h>

#include "bench.h"

/* Enough to exceed the processor's caches. */
#define MAX_CHURN_STEPS SZ_1M

const char *const bench_workload_names[BENCH_NR_WORKLOADS] = {
	[BENCH_PAIRS] = "pairs",
	[BENCH_LIFO] = "lifo",
	[BENCH_FIFO] = "fifo",
	[BENCH_RANDOM] = "random",
	[BENCH_CHURN] = "churn",
	[BENCH_CHURN_RUNS] = "churn-runs",
	[BENCH_REFUSED] = "refused",
	[BENCH_BULK] = "bulk",
	[BENCH_FILL] = "fill",
	[BENCH_DRAIN] = "drain",
	[BENCH_DRAIN_RANDOM] = "drain-random",
	[BENCH_INTERLEAVED] = "interleaved",
};

static bool is_churn(enum bench_workload workload)
{
	return workload == BENCH_CHURN || workload == BENCH_CHURN_RUNS ||
	       workload == BENCH_INTERLEAVED;
}

static bool needs_live_set(enum bench_workload workload)
{
	return is_churn(workload) || workload == BENCH_REFUSED;
}

u32 bench_get_case_steps(const struct bench_case *c)
{
	u32 batch = c->batch ?: BENCH_BATCH;

	if (is_churn(c->workload))
		return round_up(clamp_t(u32, c->count, batch, MAX_CHURN_STEPS), BENCH_RUN);
	return roundup(batch, c->count);
}

/* Returns NULL for a workload that needs no order. */
u32 *bench_generate_case_order(const struct bench_case *c)
{
	if (is_churn(c->workload))
		return bench_generate_order(c->count, BENCH_RUN, bench_get_case_steps(c));
	if (c->workload == BENCH_RANDOM)
		return bench_generate_order(c->count, c->count, c->count);
	return NULL;
}

/*
 * Let workqueues and RCU run. cond_resched() would not do: it is no quiescent
 * state for a uniprocessor's RCU, whose callbacks then wait for a softirq.
 */
void bench_yield(void)
{
	schedule();
	local_bh_disable();
	local_bh_enable();
}

/* False if the job cannot run. It is safe to close either way. */
bool bench_open(struct bench_job *job, const struct bench_allocator *allocator,
		const struct bench_case *c)
{
	void *handle;

	*job = (struct bench_job){
		.allocator = allocator,
		.count = c->count,
		.steps = bench_get_case_steps(c),
	};
	if (bench_is_stopped())
		return false;
	job->objs = kvcalloc(c->count, sizeof(*job->objs), GFP_KERNEL);
	handle = job->objs ? allocator->open(c, allocator->variant) : NULL;
	if (!IS_ERR_OR_NULL(handle))
		job->handle = handle;
	else if (handle != ERR_PTR(-EOPNOTSUPP))
		bench_fail(PTR_ERR(handle) ?: -ENOMEM);
	return job->handle;
}

/* Call a loop once. */
bool bench_run(struct bench_job *job, enum bench_workload workload)
{
	int err;

	if (!job->handle || bench_is_stopped())
		return false;
	if (job->allocator->irqs_off)
		local_irq_disable();
	err = job->allocator->loops[workload](job);
	if (job->allocator->irqs_off)
		local_irq_enable();
	job->has_live_objects = err || workload == BENCH_FILL || needs_live_set(workload);
	if (err) {
		pr_err("pool_bench: %s failed in %s with %u objects: %d\n", job->allocator->name,
		       bench_workload_names[workload], job->count, err);
		bench_fail(err);
	}
	return !err;
}

bool bench_prepare(struct bench_job *job, enum bench_workload workload)
{
	return !needs_live_set(workload) || bench_run(job, BENCH_FILL);
}

/*
 * Allocate c->aging_count objects from the allocator of @job, replace each once in @order, and free
 * most of them in that order. The rest stay live in @survivors, until bench_release().
 */
void bench_age(struct bench_job *survivors, const struct bench_job *job, const struct bench_case *c,
	       const u32 *order, const u32 *sizes)
{
	const u32 freed_count = c->aging_count - c->aging_count / BENCH_SURVIVOR_DIVISOR;

	*survivors = *job;
	survivors->count = c->aging_count;
	survivors->steps = c->aging_count;
	survivors->order = order;
	survivors->sizes = sizes;
	survivors->objs = kvcalloc(c->aging_count, sizeof(*job->objs), GFP_KERNEL);
	if (!survivors->objs)
		bench_fail(-ENOMEM);
	if (!bench_run(survivors, BENCH_FILL) || !bench_run(survivors, BENCH_CHURN_RUNS))
		return;
	survivors->count = freed_count;
	job->allocator->loops[BENCH_DRAIN_RANDOM](survivors);
	survivors->count = c->aging_count;
	for (u32 i = 0; i < freed_count; i++)
		survivors->objs[order[i]] = NULL;
	bench_yield();
}

/* Free the job's live objects, even after a failure. It cannot run again. */
void bench_release(struct bench_job *job)
{
	u32 live = 0;

	if (!job->has_live_objects)
		return;
	job->has_live_objects = false;
	for (u32 i = 0; i < job->count; i++) {
		if (job->objs[i])
			job->objs[live++] = job->objs[i];
	}
	job->count = live;
	job->allocator->loops[BENCH_DRAIN](job);
}

void bench_close(struct bench_job *job)
{
	bench_release(job);
	if (job->handle)
		job->allocator->close(job->handle);
	kvfree(job->objs);
	*job = (struct bench_job){};
}
