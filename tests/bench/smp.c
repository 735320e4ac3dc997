// SPDX-License-Identifier: GPL-2.0
/* The groups that use several CPUs. */
#include <linux/completion.h>
#include <linux/kthread.h>
#include <linux/ktime.h>
#include <linux/math64.h>

#include "allocators.h"

#define MAX_CPUS 8
/* Batches that can be in flight from the producer to the consumer. */
#define RING_SLOTS    8
#define CROSS_OBJECTS (8 * BENCH_BATCH)
#define LOCAL_BATCHES 4

struct worker {
	void (*work)(struct worker *worker);
	struct bench_job job;
	enum bench_workload workload;
	struct ring *ring;
	atomic_t *pending_count;
	struct completion done;
	u64 elapsed;
} ____cacheline_aligned;

/* Each index is written by one side, with release, and read by the other, with acquire. */
struct ring {
	void **objs;
	u32 batches;
	u32 filled ____cacheline_aligned;
	u32 drained ____cacheline_aligned;
};

static struct worker workers[MAX_CPUS];

static bool relax_unless_stopped(void)
{
	cpu_relax();
	cond_resched();
	return !bench_is_stopped();
}

static int worker_main(void *arg)
{
	struct worker *worker = arg;
	u64 start;

	atomic_dec(worker->pending_count);
	while (atomic_read(worker->pending_count) && relax_unless_stopped())
		;
	start = ktime_get_ns();
	worker->work(worker);
	worker->elapsed = ktime_get_ns() - start;
	kthread_complete_and_exit(&worker->done, 0);
}

/* Start @worker_count workers together, one on each CPU; return the longest time. */
static u64 run_workers(unsigned int worker_count)
{
	atomic_t pending_count = ATOMIC_INIT(worker_count);
	u64 longest = 0;

	for (unsigned int i = 0; i < worker_count; i++) {
		struct task_struct *task;

		workers[i].pending_count = &pending_count;
		init_completion(&workers[i].done);
		task = kthread_run_on_cpu(worker_main, &workers[i], cpumask_nth(i, cpu_online_mask),
					  "pool_bench/%u");
		if (IS_ERR(task)) {
			bench_fail(PTR_ERR(task));
			complete(&workers[i].done);
		}
	}
	for (unsigned int i = 0; i < worker_count; i++) {
		wait_for_completion(&workers[i].done);
		longest = max(longest, workers[i].elapsed);
	}
	return longest;
}

static void select_ring_slot(struct bench_job *job, const struct ring *ring, u32 batch)
{
	job->objs = ring->objs + batch % RING_SLOTS * job->count;
}

static void produce_batches(struct worker *worker)
{
	struct ring *ring = worker->ring;

	for (u32 i = 0; i < ring->batches; i++) {
		/* Pairs with the release in consume_batches(). */
		while (i - smp_load_acquire(&ring->drained) == RING_SLOTS && relax_unless_stopped())
			;
		select_ring_slot(&worker->job, ring, i);
		if (!bench_run(&worker->job, BENCH_FILL))
			return;
		/* Publishes the batch to consume_batches(). */
		smp_store_release(&ring->filled, i + 1);
	}
}

static void consume_batches(struct worker *worker)
{
	struct ring *ring = worker->ring;

	for (u32 i = 0; i < ring->batches; i++) {
		/* Pairs with the release in produce_batches(). */
		while (smp_load_acquire(&ring->filled) == i && relax_unless_stopped())
			;
		select_ring_slot(&worker->job, ring, i);
		if (!bench_run(&worker->job, BENCH_DRAIN))
			return;
		/* Returns the slot to produce_batches(). */
		smp_store_release(&ring->drained, i + 1);
	}
}

struct cross {
	struct bench_job jobs[BENCH_MAX_ALLOCATORS];
	u32 batch_size;
	u64 locks_per_million;
};

static u64 get_lock_count(const struct bench_job *job)
{
	return job->allocator->locks ? job->allocator->locks(job->handle) : 0;
}

static u64 time_cross_pass(unsigned int index, void *arg)
{
	struct cross *cross = arg;
	struct bench_job *job = &cross->jobs[index];
	struct ring ring = { .objs = job->objs, .batches = CROSS_OBJECTS / cross->batch_size };
	u32 objects = ring.batches * cross->batch_size;
	u64 elapsed, locks;

	if (!job->handle || bench_is_stopped())
		return 0;
	for (int i = 0; i < 2; i++) {
		workers[i] = (struct worker){ i ? consume_batches : produce_batches, *job,
					      .ring = &ring };
		workers[i].job.count = cross->batch_size;
	}
	locks = get_lock_count(job);
	elapsed = run_workers(2);
	if (!index)
		cross->locks_per_million =
			div_u64((get_lock_count(job) - locks) * 1000000, objects);
	return div_u64(elapsed * 1000, objects);
}

/* One CPU allocates and writes; another frees. */
void bench_group_cross(void)
{
	static const struct bench_comparison comparison = {
		"cross", { &bench_pool, &bench_slub, &bench_sheaves }
	};

	for (u32 min_size = 8; min_size < 4096 && num_online_cpus() >= 2; min_size *= 8) {
		struct cross cross = { .batch_size = bench_pick_log_uniform(128, 1024) };
		struct bench_case c = {
			.size = bench_pick_log_uniform(min_size, min_size * 8),
			.count = RING_SLOTS * cross.batch_size,
		};
		u64 medians[BENCH_MAX_ALLOCATORS];

		for (unsigned int i = 0; comparison.allocators[i]; i++)
			bench_open(&cross.jobs[i], comparison.allocators[i], &c);
		bench_measure_medians(&comparison, time_cross_pass, &cross, medians);
		bench_report_times(&comparison, "handover", &c, medians);
		bench_print_result(&comparison, 0, "handover", &c, "locks/1000",
				   cross.locks_per_million);
		for (unsigned int i = 0; comparison.allocators[i]; i++)
			bench_close(&cross.jobs[i]);
	}
}

static void prepare_local_objects(struct worker *worker)
{
	bench_prepare(&worker->job, worker->workload);
}

static void run_local_workload(struct worker *worker)
{
	for (int i = 0; i < LOCAL_BATCHES && bench_run(&worker->job, worker->workload); i++)
		bench_yield();
}

static void release_local_objects(struct worker *worker)
{
	bench_release(&worker->job);
}

static void run_on_workers(unsigned int cpus, void (*work)(struct worker *worker))
{
	for (unsigned int i = 0; i < cpus; i++)
		workers[i].work = work;
	run_workers(cpus);
}

static void count_locks(const struct bench_comparison *comparison, unsigned int cpus,
			const struct bench_case *c)
{
	u32 *order = bench_generate_case_order(c);
	struct bench_job shared;
	char workload[32];
	void **objs;
	u64 locks;

	objs = kvcalloc(cpus * c->count, sizeof(*objs), GFP_KERNEL);
	bench_fail(objs ? 0 : -ENOMEM);
	if (bench_open(&shared, comparison->allocators[0], c)) {
		for (unsigned int i = 0; i < cpus; i++) {
			workers[i] = (struct worker){ .job = shared, .workload = c->workload };
			workers[i].job.objs = objs + i * c->count;
			workers[i].job.order = order;
		}
		run_on_workers(cpus, prepare_local_objects);
		run_on_workers(cpus, run_local_workload);
		locks = get_lock_count(&shared);
		run_on_workers(cpus, run_local_workload);
		locks = get_lock_count(&shared) - locks;
		run_on_workers(cpus, release_local_objects);

		snprintf(workload, sizeof(workload), "%s/%u-cpus",
			 bench_workload_names[c->workload], cpus);
		bench_print_result(comparison, 0, workload, c, "locks/1000",
				   div_u64(locks * 1000000, cpus * LOCAL_BATCHES * shared.steps));
	}
	bench_close(&shared);
	kvfree(objs);
	kvfree(order);
}

/* Every CPU works on objects of its own, from one pool. */
static void run_parallel_cases(const struct bench_comparison *comparison)
{
	u32 size = bench_pick_log_uniform(16, 512);
	const struct bench_case cases[] = {
		{ BENCH_PAIRS, size, .count = 1 },
		{ BENCH_CHURN_RUNS, size, .count = bench_pick_log_uniform(1024, 8192) },
		{ BENCH_LIFO, size, .count = bench_pick_log_uniform(16, 63) },
		{ BENCH_RANDOM, size, .count = bench_pick_log_uniform(64, 511) },
		{ BENCH_FIFO, size, .count = bench_pick_log_uniform(512, 4095) },
	};

	for (unsigned int cpus = 2; cpus <= min_t(u32, num_online_cpus(), MAX_CPUS); cpus *= 2) {
		for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
			count_locks(comparison, cpus, &cases[i]);
	}
}

void bench_group_parallel(void)
{
	run_parallel_cases(&(struct bench_comparison){ "parallel", { &bench_pool } });
}

void bench_group_dma_parallel(void)
{
	run_parallel_cases(&(struct bench_comparison){ "dma-parallel", { &bench_pool_dma } });
}
