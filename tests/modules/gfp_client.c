// SPDX-License-Identifier: GPL-2.0
/* Allocations with each GFP flag while the system, or one node, has no free pages. */
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "allocator.h"
#include "src/base/compat.h"

#define GFP_ATOMIC_NOWARN (GFP_ATOMIC | __GFP_NOWARN)
#define GFP_NOWAIT_NOWARN (GFP_NOWAIT | __GFP_NOWARN)
#define HANG_TIMEOUT	  (2 * HZ)
#define MAX_PERCPU_BLOCKS 1024

static struct object_list objects;
static struct llist_head held_pages;

static void hold_all_pages(gfp_t gfp, int nid)
{
	struct page *page;

	while ((page = alloc_pages_node(nid, gfp, 0)))
		llist_add(page_address(page), &held_pages);
}

static int run_release_pages(unsigned long unused)
{
	struct llist_node *node, *next;

	llist_for_each_safe(node, next, llist_del_all(&held_pages))
		free_page((unsigned long)node);
	return 0;
}

/* Ends a hang, which the verb then sees from the empty list. */
static void release_pages_on_timeout(struct timer_list *timer)
{
	run_release_pages(0);
}

static DEFINE_TIMER(hang_timer, release_pages_on_timeout);

/* Result: the objects that __GFP_NOFAIL obtained while pages were down to the atomic watermark. */
static int run_nofail(unsigned long count)
{
	hold_all_pages(GFP_ATOMIC_NOWARN, NUMA_NO_NODE);
	for (results[0] = 0; results[0] < count; results[0]++) {
		mod_timer(&hang_timer, jiffies + HANG_TIMEOUT);
		if (!fill_list(&objects, 1, GFP_NOIO | __GFP_NOFAIL) || llist_empty(&held_pages))
			break;
	}
	timer_delete_sync(&hang_timer);
	free_list(&objects, ULONG_MAX);
	return run_release_pages(0);
}

static unsigned long fill_in_memalloc_scope(struct object_list *list, unsigned long max_count)
{
	const unsigned int flags = memalloc_noreclaim_save();
	const unsigned long count = fill_list(list, max_count, GFP_NOWAIT_NOWARN);

	memalloc_noreclaim_restore(flags);
	return count;
}

enum reserve_access { BY_GFP_ATOMIC, BY_PF_MEMALLOC, BY_GFP_MEMALLOC };

/* Result: the objects that GFP_ATOMIC obtains, or those from below its watermark. */
static int run_count_until_failure(unsigned long access)
{
	if (access != BY_GFP_ATOMIC)
		hold_all_pages(GFP_ATOMIC_NOWARN, NUMA_NO_NODE);
	if (access == BY_GFP_ATOMIC)
		results[0] = fill_list(&objects, ULONG_MAX, GFP_ATOMIC_NOWARN);
	else if (access == BY_PF_MEMALLOC)
		results[0] = fill_in_memalloc_scope(&objects, ULONG_MAX);
	else
		results[0] = fill_list(&objects, ULONG_MAX, GFP_NOWAIT_NOWARN | __GFP_MEMALLOC);
	run_release_pages(0);
	free_list(&objects, ULONG_MAX);
	return 0;
}

/* The objects that callers obtain who are not entitled to emergency memory. */
static unsigned long count_unentitled_objects(void)
{
	const unsigned long old_count = objects.count;
	unsigned int flags;
	void *bulk[2];

	if (pool && pool_alloc_bulk(pool, GFP_NOWAIT_NOWARN, ARRAY_SIZE(bulk), bulk))
		for (int i = 0; i < ARRAY_SIZE(bulk); i++)
			push_object(&objects, bulk[i]);
	fill_list(&objects, ULONG_MAX, GFP_NOWAIT_NOWARN);
	flags = memalloc_noreclaim_save();
	fill_list(&objects, ULONG_MAX, GFP_NOWAIT_NOWARN | __GFP_NOMEMALLOC);
	memalloc_noreclaim_restore(flags);
	return objects.count - old_count;
}

/*
 * Results: the emergency objects obtained; what other callers then obtain; what they obtain once
 * half of the emergency objects are freed; and what they obtain, up to @count, with memory back.
 */
static int run_emergency(unsigned long count)
{
	struct object_list emergency = {};

	hold_all_pages(GFP_ATOMIC_NOWARN, NUMA_NO_NODE);
	count_unentitled_objects();
	results[0] = fill_in_memalloc_scope(&emergency, count);
	results[1] = count_unentitled_objects();
	free_list(&emergency, count / 2);
	results[2] = count_unentitled_objects();
	run_release_pages(0);
	results[3] = fill_list(&objects, count, GFP_NOWAIT_NOWARN);
	free_list(&emergency, ULONG_MAX);
	free_list(&objects, ULONG_MAX);
	return 0;
}

static int target_node;

static int run_select_node(unsigned long nid)
{
	target_node = nid;
	return nid < nr_node_ids ? 0 : -EINVAL;
}

static int run_exhaust_node(unsigned long unused)
{
	hold_all_pages(GFP_ATOMIC_NOWARN | __GFP_THISNODE, target_node);
	return 0;
}

/* A heap has no call that takes a node, so its caller must run on the target node. */
static void *alloc_for_target_node(gfp_t gfp)
{
	if (cache)
		return kmem_cache_alloc_node(cache, gfp, target_node);
	if (pool && target_node != numa_mem_id())
		return pool_alloc_node(pool, gfp, target_node);
	return alloc_object(gfp);
}

/* Results: the objects obtained, and how many of them are not on the target node. */
static int alloc_and_count_misplaced(unsigned long count, void *(*alloc)(gfp_t gfp), gfp_t gfp)
{
	results[1] = 0;
	for (results[0] = 0; results[0] < count; results[0]++) {
		void *obj = alloc(gfp);

		if (!obj)
			break;
		push_object(&objects, obj);
		results[1] += page_to_nid(virt_to_page(obj)) != target_node;
	}
	return 0;
}

static int run_alloc(unsigned long count)
{
	return alloc_and_count_misplaced(count, alloc_object, GFP_KERNEL);
}

static int run_alloc_preferred(unsigned long count)
{
	return alloc_and_count_misplaced(count, alloc_for_target_node, GFP_NOWAIT_NOWARN);
}

static int run_alloc_thisnode(unsigned long count)
{
	return alloc_and_count_misplaced(count, alloc_for_target_node,
					 GFP_NOWAIT_NOWARN | __GFP_THISNODE);
}

static int run_free(unsigned long count)
{
	free_list(&objects, count);
	return 0;
}

/* Free three objects of four, which leaves free slots in every chunk. */
static int run_free_most(unsigned long unused)
{
	struct object_list survivors = {};

	while (objects.count) {
		push_object(&survivors, pop_object(&objects));
		free_list(&objects, 3);
	}
	objects = survivors;
	return 0;
}

/* Result: how many objects of @rounds bursts were not on the target node. */
static int run_churn(unsigned long rounds)
{
	unsigned long misplaced_count = 0;

	for (unsigned long round = 0; round < rounds; round++) {
		run_alloc(round % 200 + 1);
		misplaced_count += results[1];
		run_free(results[0]);
		cond_resched();
	}
	results[0] = misplaced_count;
	return 0;
}

enum reclaim_scope { SCOPE_GFP_NOFS, SCOPE_GFP_NOIO, SCOPE_TASK_NOFS };

/*
 * The writer enters reclaim with pcpu_alloc_mutex held. Its shrinker waits for a thread that
 * allocates, as a filesystem's shrinker waits for a lock that such a thread holds.
 */
static struct {
	struct task_struct *reclaimer;
	struct completion started, finished;
	enum reclaim_scope scope;
	unsigned long failure_count;
} reclaim;

static int allocate_every_size(void *unused)
{
	static const gfp_t masks[] = { GFP_NOFS, GFP_NOIO, GFP_KERNEL };
	const gfp_t gfp = masks[reclaim.scope];
	unsigned int flags = 0;

	wait_for_completion(&reclaim.started);
	if (reclaim.scope == SCOPE_TASK_NOFS)
		flags = memalloc_nofs_save();
	for (size_t size = 8; size <= SZ_128K; size += max_t(size_t, 8, size / 16)) {
		void *block = heap ? pool_heap_alloc(heap, size, gfp) : kmalloc(size, gfp);

		reclaim.failure_count += !block;
		if (heap)
			pool_heap_free(heap, block);
		else
			kfree(block);
	}
	if (reclaim.scope == SCOPE_TASK_NOFS)
		memalloc_nofs_restore(flags);
	complete_all(&reclaim.finished);
	while (!kthread_should_stop())
		schedule_timeout_interruptible(1);
	return 0;
}

static unsigned long wait_in_reclaim(struct shrinker *shrinker, struct shrink_control *control)
{
	if (current != READ_ONCE(reclaim.reclaimer))
		return 0;
	WRITE_ONCE(reclaim.reclaimer, NULL);
	run_release_pages(0);
	complete(&reclaim.started);
	results[0] = !!wait_for_completion_timeout(&reclaim.finished, HANG_TIMEOUT);
	return 0;
}

/* Returns false if no per-CPU allocation entered direct reclaim. */
static bool reclaim_under_percpu_mutex(void)
{
	static void __percpu *blocks[MAX_PERCPU_BLOCKS];
	size_t count = 0;

	hold_all_pages(GFP_ATOMIC_NOWARN, NUMA_NO_NODE);
	WRITE_ONCE(reclaim.reclaimer, current);
	while (reclaim.reclaimer && count < MAX_PERCPU_BLOCKS)
		blocks[count++] = __alloc_percpu(SZ_16K, sizeof(long));
	while (count)
		free_percpu(blocks[--count]);
	run_release_pages(0);
	return !xchg(&reclaim.reclaimer, NULL);
}

/* Results: 1 if the thread finished while reclaim waited for it; its failed allocations. */
static int run_first_use_in_reclaim(unsigned long scope)
{
	struct task_struct *thread;
	struct shrinker *shrinker;
	int err;

	if (scope > SCOPE_TASK_NOFS)
		return -EINVAL;
	reclaim = (typeof(reclaim)){ .scope = scope };
	init_completion(&reclaim.started);
	init_completion(&reclaim.finished);
	shrinker = shrinker_alloc(0, "gfp_client");
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = wait_in_reclaim;
	shrinker->scan_objects = wait_in_reclaim;
	err = pool_shrinker_register(shrinker);
	thread = err ? ERR_PTR(err) : kthread_run(allocate_every_size, NULL, "gfp_client");
	err = PTR_ERR_OR_ZERO(thread);
	if (!err) {
		err = reclaim_under_percpu_mutex() ? 0 : -EAGAIN;
		complete(&reclaim.started);
		kthread_stop(thread);
	}
	shrinker_free(shrinker);
	results[1] = reclaim.failure_count;
	return err;
}

static int run_destroy(unsigned long unused)
{
	int err;

	run_release_pages(0);
	free_list(&objects, ULONG_MAX);
	err = run_validate(0);
	return destroy_allocator() ?: err;
}

static const struct verb verbs[] = {
	{ "create", run_create },
	{ "destroy", run_destroy },
	{ "alloc", run_alloc },
	{ "free", run_free },
	{ "nofail", run_nofail },
	{ "count_until_failure", run_count_until_failure },
	{ "emergency", run_emergency },
	{ "select_node", run_select_node },
	{ "exhaust_node", run_exhaust_node },
	{ "release_pages", run_release_pages },
	{ "alloc_preferred", run_alloc_preferred },
	{ "alloc_thisnode", run_alloc_thisnode },
	{ "free_most", run_free_most },
	{ "churn", run_churn },
	{ "first_use_in_reclaim", run_first_use_in_reclaim },
	{},
};

DEFINE_RUN_PARAMETER(verbs);

static void __exit gfp_client_exit(void)
{
	WARN_ON(run_destroy(0));
}
module_exit(gfp_client_exit);

MODULE_DESCRIPTION("Compares the GFP contract of pools and slab");
MODULE_LICENSE("GPL");
