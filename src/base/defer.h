/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With interrupts off, the caller of a free may hold a lock of the scheduler, a timer base or a
 * workqueue. Whatever takes those locks then has to run from an irq_work.
 */
#ifndef _POOL_DEFER_H
#define _POOL_DEFER_H

#include <linux/irq_work.h>
#include <linux/irqflags.h>

int __must_check pool_defer_init(void);
void pool_defer_exit(void);
void pool_queue_irq_work(struct irq_work *work);

/* Whether this context may wake a task, queue work or call call_rcu(). */
static inline bool pool_may_wake(void)
{
	return !irqs_disabled();
}

/* Run @work now if this context allows wakeups, else as soon as interrupts are enabled. */
static inline void pool_run_or_defer(struct irq_work *work)
{
	if (pool_may_wake())
		work->func(work);
	else
		pool_queue_irq_work(work);
}

#endif /* _POOL_DEFER_H */
