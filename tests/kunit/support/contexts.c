// SPDX-License-Identifier: GPL-2.0
/* Running code on other CPUs, in other threads and in other contexts. */
#include <linux/irq_work.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/timer.h>

#include "support.h"

int get_nth_cpu(unsigned int n)
{
	return cpumask_nth(n % num_online_cpus(), cpu_online_mask);
}

/* Each case has a thread of its own, so there is nothing to undo. */
void move_to_cpu(int cpu)
{
	WARN_ON(set_cpus_allowed_ptr(current, cpumask_of(cpu)));
}

void require_cpus(struct kunit *test, unsigned int n)
{
	if (num_online_cpus() < n)
		kunit_skip(test, "needs %u CPUs", n);
}

static int run_thread(void *arg)
{
	struct test_thread *thread = arg;

	allow_signal(SIGKILL);
	complete(&thread->started);
	thread->result = thread->run(thread->arg);
	/* A case that sees this also sees what the thread wrote. */
	smp_store_release(&thread->done, true);
	return 0;
}

int join_thread(struct test_thread *thread)
{
	if (thread->task) {
		kthread_stop(thread->task);
		put_task_struct(thread->task);
		thread->task = NULL;
	}
	return thread->result;
}

static void join_at_exit(void *thread)
{
	join_thread(thread);
}

struct test_thread *fork_thread(struct kunit *test, int cpu, int (*run)(void *arg), void *arg)
{
	struct test_thread *thread = alloc_test_memory(test, sizeof(*thread));

	thread->run = run;
	thread->arg = arg;
	init_completion(&thread->started);
	thread->task = kthread_create(run_thread, thread, "pool_test");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread->task);
	get_task_struct(thread->task);
	if (cpu != ANY_CPU)
		kthread_bind(thread->task, cpu);
	wake_up_process(thread->task);
	wait_for_completion(&thread->started);
	add_cleanup(test, join_at_exit, thread);
	return thread;
}

const char *const context_names[NR_CONTEXTS] = {
	[IN_PROCESS] = "process context",	    [IN_RCU_READER] = "an RCU reader",
	[IN_SPINLOCK] = "under a spinlock",	    [IN_BH_OFF] = "softirqs off",
	[IN_PREEMPT_OFF] = "preemption off",	    [IN_IRQS_OFF] = "interrupts off",
	[IN_RAW_SPINLOCK] = "under a raw spinlock", [IN_SOFTIRQ] = "a softirq",
	[IN_HARDIRQ] = "a hard interrupt",
};

/* Its name until Linux 6.16, when from_timer() was renamed too. */
#ifndef timer_container_of
#define timer_destroy_on_stack destroy_timer_on_stack
#endif

struct irq_call {
	struct timer_list timer;
	struct irq_work irq_work;
	struct completion done;
	void (*run)(void *arg);
	void *arg;
};

static void call_in_softirq(struct timer_list *timer)
{
	struct irq_call *irq_call = container_of(timer, struct irq_call, timer);

	irq_call->run(irq_call->arg);
	complete(&irq_call->done);
}

static void call_in_hardirq(struct irq_work *work)
{
	struct irq_call *irq_call = container_of(work, struct irq_call, irq_work);

	irq_call->run(irq_call->arg);
	complete(&irq_call->done);
}

static void run_in_interrupt(bool hard, void (*run)(void *arg), void *arg)
{
	struct irq_call irq_call = {
		.irq_work = IRQ_WORK_INIT_HARD(call_in_hardirq),
		.done = COMPLETION_INITIALIZER_ONSTACK(irq_call.done),
		.run = run,
		.arg = arg,
	};

	timer_setup_on_stack(&irq_call.timer, call_in_softirq, TIMER_PINNED);
	if (hard)
		irq_work_queue(&irq_call.irq_work);
	else
		mod_timer(&irq_call.timer, jiffies);
	wait_for_completion(&irq_call.done);
	irq_work_sync(&irq_call.irq_work);
	timer_delete_sync(&irq_call.timer);
	timer_destroy_on_stack(&irq_call.timer);
}

/* Call @run on this CPU, in @context, and wait for it. */
void run_in(enum context context, void (*run)(void *arg), void *arg)
{
	static DEFINE_RAW_SPINLOCK(raw_lock);
	static DEFINE_SPINLOCK(lock);

	switch (context) {
	case IN_RCU_READER:
		rcu_read_lock();
		run(arg);
		rcu_read_unlock();
		break;
	case IN_SPINLOCK:
		spin_lock(&lock);
		run(arg);
		spin_unlock(&lock);
		break;
	case IN_BH_OFF:
		local_bh_disable();
		run(arg);
		local_bh_enable();
		break;
	case IN_PREEMPT_OFF:
		preempt_disable();
		run(arg);
		preempt_enable();
		break;
	case IN_IRQS_OFF:
		local_irq_disable();
		run(arg);
		local_irq_enable();
		break;
	case IN_RAW_SPINLOCK:
		raw_spin_lock_irq(&raw_lock);
		run(arg);
		raw_spin_unlock_irq(&raw_lock);
		break;
	case IN_SOFTIRQ:
	case IN_HARDIRQ:
		run_in_interrupt(context == IN_HARDIRQ, run, arg);
		break;
	default:
		run(arg);
	}
}
