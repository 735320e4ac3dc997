// SPDX-License-Identifier: GPL-2.0
/* A CPU that is going offline may have run its last irq_work, so another has to run later ones. */
#include <linux/cpuhotplug.h>
#include <linux/cpumask.h>
#include <linux/llist.h>

#include "base/defer.h"

static LLIST_HEAD(postponed_work);
static enum cpuhp_state hotplug_state;

/* As irq_work_queue(). @work runs on another CPU if this one is dying. */
void pool_queue_irq_work(struct irq_work *work)
{
	const int cpu_id = raw_smp_processor_id();

	if (likely(cpu_online(cpu_id)) || !cpu_dying(cpu_id))
		irq_work_queue(work);
	else if (!(atomic_fetch_or(IRQ_WORK_CLAIMED, &work->node.a_flags) & IRQ_WORK_PENDING))
		llist_add(&work->node.llist, &postponed_work);
}

static int run_postponed_work(unsigned int dead_cpu_id)
{
	struct irq_work *work, *next;

	llist_for_each_entry_safe(work, next, llist_del_all(&postponed_work), node.llist) {
		/* As in any irq_work, IRQ_WORK_BUSY keeps irq_work_sync() waiting. */
		int flags = atomic_fetch_andnot(IRQ_WORK_PENDING, &work->node.a_flags);

		guard(irqsave)();
		work->func(work);
		flags &= ~IRQ_WORK_PENDING;
		atomic_cmpxchg(&work->node.a_flags, flags, flags & ~IRQ_WORK_BUSY);
	}
	return 0;
}

int __init pool_defer_init(void)
{
	const int state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "pool:dead", NULL,
						    run_postponed_work);

	hotplug_state = state;
	return min(state, 0);
}

void pool_defer_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
