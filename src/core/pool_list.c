// SPDX-License-Identifier: GPL-2.0
/* The list of all pools, including the subpools of heaps. */
#include <linux/rculist.h>
#include <linux/rwsem.h>

#include "core/maintenance.h"

/*
 * A pool is added under list_lock alone, so that atomic contexts can create one. Removal also
 * takes list_rwsem, so a reader of that can walk the list and use the pools.
 */
static LIST_HEAD(pool_list);
static DEFINE_RAW_SPINLOCK(list_lock);
static DECLARE_RWSEM(list_rwsem);
static unsigned long nr_pools;
static struct list_head *scan_cursor = &pool_list;

void pool_list_add(struct pool_core *pool)
{
	guard(raw_spinlock_irqsave)(&list_lock);
	list_add_tail_rcu(&pool->list_link, &pool_list);
	WRITE_ONCE(nr_pools, nr_pools + 1);
}

void pool_list_remove(struct pool_core *pool)
{
	down_write(&list_rwsem);
	scoped_guard(raw_spinlock_irqsave, &list_lock) {
		if (scan_cursor == &pool->list_link)
			scan_cursor = scan_cursor->next;
		list_del(&pool->list_link);
		WRITE_ONCE(nr_pools, nr_pools - 1);
	}
	up_write(&list_rwsem);
}

static void visit_and_unlock(void (*visit)(struct pool_core *pool, void *arg), void *arg)
{
	struct pool_core *pool;

	list_for_each_entry_lockless(pool, &pool_list, list_link) {
		visit(pool, arg);
		cond_resched();
	}
	up_read(&list_rwsem);
}

/* @visit must not allocate, because the OOM notifier takes the lock. May sleep. */
void pool_list_visit(void (*visit)(struct pool_core *pool, void *arg), void *arg)
{
	down_read(&list_rwsem);
	visit_and_unlock(visit, arg);
}

/* For reclaim: does nothing instead of waiting for the lock. */
void pool_list_try_visit(void (*visit)(struct pool_core *pool, void *arg), void *arg)
{
	if (down_read_trylock(&list_rwsem))
		visit_and_unlock(visit, arg);
}

static void disable_fastpaths(struct pool_core *pool, void *unused)
{
	pool_request_drain(pool);
}

void pool_disable_all_fastpaths(void)
{
	pool_list_visit(disable_fastpaths, NULL);
}

/* Returns a pool that no other task will tear down, or NULL. */
struct pool_core *pool_list_claim_for_teardown(void)
{
	struct pool_core *pool;

	guard(raw_spinlock_irqsave)(&list_lock);
	list_for_each_entry(pool, &pool_list, list_link)
		if (!atomic_xchg(&pool->teardown_claimed, 1))
			return pool;
	return NULL;
}

static struct pool_core *get_cursor_pool(bool advance)
{
	guard(raw_spinlock_irqsave)(&list_lock);
	if (advance)
		scan_cursor = scan_cursor->next;
	if (scan_cursor == &pool_list)
		scan_cursor = pool_list.next;
	return list_entry(scan_cursor, struct pool_core, list_link);
}

/*
 * Call @scan on each pool until it returns false. The next call resumes at that pool, which
 * keeps a whole pass linear in nr_pools. For reclaim: does nothing instead of waiting.
 */
void pool_list_scan(bool (*scan)(struct pool_core *pool, void *arg), void *arg)
{
	if (!down_read_trylock(&list_rwsem))
		return;
	for (unsigned long i = 0, count = READ_ONCE(nr_pools); i < count; i++)
		if (!scan(get_cursor_pool(i), arg))
			break;
	up_read(&list_rwsem);
}
