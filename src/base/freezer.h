/* SPDX-License-Identifier: GPL-2.0 */
/* Letting a task that waits in an allocation be frozen. */
#ifndef _POOL_FREEZER_H
#define _POOL_FREEZER_H

#include <linux/freezer.h>
#include <linux/jiffies.h>

/* Well within the freezer's timeout. A waiter calls pool_should_freeze() this often. */
#define POOL_FREEZE_DELAY HZ

/* The caller may hold locks that suspend needs, so a wait that may end soon is left to end. */
static inline bool pool_should_freeze(unsigned long wait_start)
{
	return freezing(current) && time_after_eq(jiffies, wait_start + POOL_FREEZE_DELAY);
}

/* What to add to the task state for a sleep. */
static inline unsigned int pool_get_freezable_state(unsigned long wait_start)
{
	return pool_should_freeze(wait_start) ? TASK_FREEZABLE_UNSAFE : 0;
}

#endif /* _POOL_FREEZER_H */
