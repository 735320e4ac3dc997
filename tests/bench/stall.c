// SPDX-License-Identifier: GPL-2.0
/*
 * The worst latency that an allocator causes. A hard timer's latency is the time
 * for which interrupts were disabled. On a preemptible kernel, the latency of the
 * real-time thread that it wakes is the time for which preemption was disabled.
 */
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/version.h>

#include "allocators.h"

#define PROBE_NS   4000
#define SMALL_POOL 10000
#define LARGE_POOL 200000

enum probe_kind { TIMER, THREAD, NR_PROBE_KINDS };
enum phase { CALLS, VALIDATE, RELEASE, ALL_PHASES, NR_PHASES };

struct latencies {
	u64 worst[NR_PHASES][NR_PROBE_KINDS];
};

/* Accessed from one CPU only. */
static struct {
	struct hrtimer timer;
	struct task_struct *thread;
	u64 deadline;
	enum phase phase;
	struct latencies latency;
} probe;

static void record_latency(enum probe_kind kind)
{
	u64 latency = max_t(s64, ktime_get_ns() - probe.deadline, 0);
	u64 *phase_max = &probe.latency.worst[READ_ONCE(probe.phase)][kind];
	u64 *overall_max = &probe.latency.worst[ALL_PHASES][kind];

	*phase_max = max(*phase_max, latency);
	*overall_max = max(*overall_max, latency);
}

static enum hrtimer_restart handle_probe_timer(struct hrtimer *timer)
{
	record_latency(TIMER);
	wake_up_process(probe.thread);
	return HRTIMER_NORESTART;
}

static int probe_main(void *unused)
{
	probe.thread = current;
	sched_set_fifo(current);
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
	hrtimer_setup(&probe.timer, handle_probe_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
#else
	hrtimer_init(&probe.timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED_HARD);
	probe.timer.function = handle_probe_timer;
#endif
	while (!kthread_should_stop()) {
		set_current_state(TASK_UNINTERRUPTIBLE);
		probe.deadline = ktime_get_ns() + PROBE_NS;
		hrtimer_start(&probe.timer, probe.deadline, HRTIMER_MODE_ABS_PINNED_HARD);
		schedule();
		record_latency(THREAD);
	}
	hrtimer_cancel(&probe.timer);
	return 0;
}

static void run_lifecycle(const struct bench_allocator *allocator, const struct bench_case *c,
			  const u32 *order)
{
	struct bench_job job;

	WRITE_ONCE(probe.phase, CALLS);
	bench_open(&job, allocator, c);
	job.order = order;
	if (bench_run(&job, BENCH_RANDOM)) {
		WRITE_ONCE(probe.phase, VALIDATE);
		if (allocator->validate)
			bench_fail(allocator->validate(job.handle));
		if (allocator->bytes)
			allocator->bytes(job.handle);
		WRITE_ONCE(probe.phase, RELEASE);
		if (allocator->shrink)
			allocator->shrink(job.handle);
	}
	bench_close(&job);
}

/* A small pool runs more lifecycles, so that both sizes are probed about as often. */
static struct latencies measure_latencies(const struct bench_allocator *allocator, u32 size,
					  u32 count)
{
	const struct bench_case c = { BENCH_RANDOM, .size = size, .count = count };
	u32 *order = bench_generate_case_order(&c);
	struct task_struct *thread;

	probe.latency = (struct latencies){};
	thread = kthread_run_on_cpu(probe_main, NULL, raw_smp_processor_id(), "pool_probe/%u");
	if (IS_ERR(thread)) {
		bench_fail(PTR_ERR(thread));
	} else {
		bench_yield();
		for (u32 done = 0; done < LARGE_POOL; done += count)
			run_lifecycle(allocator, &c, order);
		kthread_stop(thread);
	}
	kvfree(order);
	return probe.latency;
}

/* The lower of two runs: the allocator's latency repeats, that of coinciding ticks does not. */
static struct latencies measure_min_latencies(const struct bench_allocator *allocator, u32 size,
					      u32 count)
{
	struct latencies latency = measure_latencies(allocator, size, count);
	struct latencies second = measure_latencies(allocator, size, count);

	for (int phase = 0; phase < NR_PHASES; phase++) {
		u64 *worst = latency.worst[phase];

		for (int kind = 0; kind < NR_PROBE_KINDS; kind++)
			worst[kind] = min(worst[kind], second.worst[phase][kind]);
	}
	return latency;
}

void bench_group_stall(void)
{
	static const char *const names[NR_PHASES][NR_PROBE_KINDS] = {
		[CALLS] = { "calls/irqs-off", "calls/preempt-off" },
		[VALIDATE] = { "validate/irqs-off", "validate/preempt-off" },
		[RELEASE] = { "release/irqs-off", "release/preempt-off" },
		[ALL_PHASES] = { "all/irqs-off", "all/preempt-off" },
	};
	const struct bench_case c = { .size = bench_pick_log_uniform(32, 128),
				      .count = LARGE_POOL };
	struct latencies empty = measure_min_latencies(&bench_empty, c.size, LARGE_POOL);
	struct latencies small = measure_min_latencies(&bench_pool, c.size, SMALL_POOL);
	struct latencies large = measure_min_latencies(&bench_pool, c.size, LARGE_POOL);
	struct latencies slub = measure_min_latencies(&bench_slub, c.size, LARGE_POOL);

	for (int phase = 0; phase < NR_PHASES; phase++) {
		for (int kind = 0; kind < NR_PROBE_KINDS; kind++) {
			const char *name = names[phase][kind];

			bench_print_row("stall", name, &c, "pool", "ours", "ns",
					large.worst[phase][kind] * 1000);
			bench_print_row("stall", name, &c, "pool-at-10K", "peer", "ns",
					small.worst[phase][kind] * 1000);
			if (phase != VALIDATE)
				bench_print_row("stall", name, &c, "slub", "other", "ns",
						slub.worst[phase][kind] * 1000);
			bench_print_row("stall", name, &c, "empty", "baseline", "ns",
					empty.worst[CALLS][kind] * 1000);
		}
	}
}
