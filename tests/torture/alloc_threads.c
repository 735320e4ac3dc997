// SPDX-License-Identifier: GPL-2.0
/*
 * An allocation thread has a hardirq timer and a softirq timer. It arms them just
 * before it uses an allocator, so that their handlers interrupt its calls.
 */
#include <linux/hrtimer.h>
#include <linux/moduleparam.h>
#include <linux/sched.h>
#include <linux/timer.h>

#include "torture.h"

#define INTERRUPT_OBJECTS  12
#define MAX_PAIRS	   1024
#define MAX_TIMER_DELAY_NS (200 * NSEC_PER_USEC)
#define TIME_SLICE	   (HZ / 10)

/* If more CPUs spin on a queued lock than the host has cores, the guest nearly stalls. */
static unsigned int concurrency = 2;
module_param(concurrency, uint, 0444);
MODULE_PARM_DESC(concurrency, "Number of allocation threads that run at the same time");

/* hrtimer_setup() is not a macro; timer_container_of() was added shortly after it. */
#ifndef timer_container_of
static void set_up_timer(struct hrtimer *timer, enum hrtimer_restart (*run)(struct hrtimer *timer),
			 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = run;
}

#define hrtimer_setup set_up_timer
#endif

struct irq_timer {
	struct hrtimer timer;
	enum hrtimer_mode mode;
	struct allocator *target;
	struct rnd_state rng;
};

struct alloc_thread {
	struct task_struct *task;
	struct irq_timer hard, soft;
	struct rnd_state rng;
	enum blocking_mode blocking_mode;
};

static struct alloc_thread *threads;
static unsigned int nr_threads;

static unsigned long get_jiffies_until_slice(const struct alloc_thread *thread)
{
	unsigned long period = nr_threads * TIME_SLICE;
	unsigned long phase = (jiffies + (thread - threads) * TIME_SLICE) % period;

	return phase < concurrency * TIME_SLICE ? 0 : period - phase;
}

static struct object_table *pick_table(struct allocator *allocator, struct rnd_state *rng)
{
	return &allocator->tables[pick_below(rng, NR_TABLES)];
}

/* The work of an interrupt or an NMI. Returns the number of objects that it allocated. */
unsigned int run_interrupt_step(struct allocator *allocator, struct rnd_state *rng)
{
	struct object_table *table;
	unsigned int count;

	if (!try_get_allocator(allocator))
		return 0;
	table = pick_table(allocator, rng);
	if (pick_one_in(rng, 2))
		empty_table(allocator, table, rng);
	count = fill_table(allocator, table, rng, ATOMIC, pick_log_uniform(rng, INTERRUPT_OBJECTS));
	if (pick_one_in(rng, 2))
		empty_table(allocator, table, rng);
	put_allocator(allocator);
	return count;
}

static enum hrtimer_restart handle_timer(struct hrtimer *timer)
{
	struct irq_timer *irq_timer = container_of(timer, struct irq_timer, timer);

	count_event(irq_timer->mode & HRTIMER_MODE_HARD ? EVENT_hardirq_allocs :
							  EVENT_softirq_allocs,
		    run_interrupt_step(READ_ONCE(irq_timer->target), &irq_timer->rng));
	return HRTIMER_NORESTART;
}

static void arm_timer(struct irq_timer *irq_timer, struct allocator *allocator,
		      struct rnd_state *rng)
{
	WRITE_ONCE(irq_timer->target, allocator);
	if (!hrtimer_active(&irq_timer->timer))
		hrtimer_start(&irq_timer->timer, pick_below(rng, MAX_TIMER_DELAY_NS),
			      irq_timer->mode);
}

enum pattern { ALLOC_ONLY, FREE_ONLY, ALTERNATING, NR_PATTERNS };

static unsigned int run_step(struct allocator *allocator, struct object_table *table,
			     struct rnd_state *rng, enum pattern pattern,
			     enum blocking_mode blocking_mode)
{
	unsigned int count = 0;

	if (pattern != ALLOC_ONLY)
		empty_table(allocator, table, rng);
	if (pattern != FREE_ONLY)
		count = fill_table(allocator, table, rng, blocking_mode,
				   pattern == ALLOC_ONLY ? TABLE_CAPACITY :
							   pick_log_uniform(rng, TABLE_CAPACITY));
	return count;
}

static unsigned int run_step_in_random_context(struct alloc_thread *thread,
					       struct allocator *allocator,
					       struct object_table *table, enum pattern pattern)
{
	struct rnd_state *rng = &thread->rng;
	unsigned int count;

	switch (pick_below(rng, 16)) {
	case 0:
		local_irq_disable();
		count = run_step(allocator, table, rng, pattern, ATOMIC);
		local_irq_enable();
		return count;
	case 1:
		preempt_disable();
		count = run_step(allocator, table, rng, pattern, ATOMIC);
		preempt_enable();
		return count;
	case 2:
		local_bh_disable();
		count = run_step(allocator, table, rng, pattern, ATOMIC);
		local_bh_enable();
		return count;
	default:
		return run_step(allocator, table, rng, pattern, thread->blocking_mode);
	}
}

/* ALLOC_ONLY and FREE_ONLY reach the depot and the chunks; ALTERNATING stays in the CPU cache. */
static void run_burst(struct alloc_thread *thread, struct allocator *allocator)
{
	struct rnd_state *rng = &thread->rng;
	unsigned int index = pick_below(rng, NR_TABLES), count = 0;
	enum pattern pattern = pick_below(rng, NR_PATTERNS);

	for (unsigned int steps = pick_log_uniform(rng, NR_TABLES); steps; steps--) {
		if (steps % 4 == 1) {
			arm_timer(&thread->hard, allocator, rng);
			arm_timer(&thread->soft, allocator, rng);
			select_nmi_target(allocator);
		}
		count += run_step_in_random_context(thread, allocator, &allocator->tables[index],
						    pattern);
		if (pattern == ALTERNATING)
			count += run_alloc_free_pairs(allocator, rng,
						      pick_log_uniform(rng, MAX_PAIRS));
		index = (index + (pattern != ALTERNATING)) % NR_TABLES;
		cond_resched();
		if (get_jiffies_until_slice(thread))
			break;
	}
	count_event(EVENT_task_allocs, count);
}

static int run_alloc_thread(void *arg)
{
	struct alloc_thread *thread = arg;

	set_user_nice(current, 5);
	while (!kthread_should_stop()) {
		unsigned long delay = READ_ONCE(failed) ? TIME_SLICE :
							  get_jiffies_until_slice(thread);
		struct allocator *allocator = pick_allocator(&thread->rng);

		if (delay) {
			migrate_to_random_cpu(&thread->rng);
			schedule_timeout_interruptible(delay);
		} else if (try_get_allocator(allocator)) {
			run_burst(thread, allocator);
			put_allocator(allocator);
		}
		cond_resched();
	}
	return 0;
}

static void init_irq_timer(struct irq_timer *irq_timer, enum hrtimer_mode mode)
{
	irq_timer->mode = mode;
	seed_rng(&irq_timer->rng);
	hrtimer_setup(&irq_timer->timer, handle_timer, CLOCK_MONOTONIC, mode);
}

int start_alloc_threads(void)
{
	threads = kcalloc(num_online_cpus(), sizeof(*threads), GFP_KERNEL);
	if (!threads)
		return -ENOMEM;
	nr_threads = num_online_cpus();
	for (unsigned int i = 0; i < nr_threads; i++) {
		struct alloc_thread *thread = &threads[i];
		struct task_struct *task;

		seed_rng(&thread->rng);
		thread->blocking_mode = i % 2 ? MAY_WAIT : MAY_SLEEP;
		init_irq_timer(&thread->hard, HRTIMER_MODE_REL_PINNED_HARD);
		init_irq_timer(&thread->soft, HRTIMER_MODE_REL_PINNED_SOFT);
		task = kthread_run(run_alloc_thread, thread, "torture/%u", i);
		if (IS_ERR(task))
			return PTR_ERR(task);
		thread->task = task;
	}
	return 0;
}

void stop_alloc_threads(void)
{
	for (unsigned int i = 0; i < nr_threads && threads[i].task; i++) {
		kthread_stop(threads[i].task);
		hrtimer_cancel(&threads[i].hard.timer);
		hrtimer_cancel(&threads[i].soft.timer);
	}
	kfree(threads);
}
