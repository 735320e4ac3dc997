// SPDX-License-Identifier: GPL-2.0
/* What code that was written for slab does: kfree() an object, free a held lock, or wait. */
#include <linux/mutex.h>

#include "allocator.h"

#define CANARY	       0x5a
#define SCRIBBLE_PAGES 4096

static struct object_list objects;

/* Stops early at the limit, or when a region is full. */
static int run_alloc(unsigned long count)
{
	for (; count && fill_list(&objects, 1, GFP_NOWAIT | __GFP_NOWARN); count--)
		memset(objects.first + 1, CANARY, object_size - sizeof(void *));
	results[0] = objects.count;
	return 0;
}

static int run_free(unsigned long count)
{
	free_list(&objects, count);
	return 0;
}

/* Pass every @interval-th object to kfree(). They stay in the list. */
static int run_kfree_every(unsigned long interval)
{
	unsigned long index = 0;

	for (void **obj = objects.first, **next; obj && interval; obj = next) {
		next = *obj;
		if (++index % interval == 0)
			kfree(obj);
	}
	return 0;
}

/* Overwrite the pages that were freed last. Result: the objects that are still intact. */
static int run_count_intact(unsigned long unused)
{
	struct page *page, *next;
	LIST_HEAD(pages);

	for (int i = 0; i < SCRIBBLE_PAGES && (page = alloc_page(GFP_KERNEL | __GFP_ZERO)); i++)
		list_add(&page->lru, &pages);
	results[0] = 0;
	for (void **obj = objects.first; obj; obj = *obj)
		results[0] += !memchr_inv(obj + 1, CANARY, object_size - sizeof(void *));
	list_for_each_entry_safe(page, next, &pages, lru)
		__free_page(page);
	return 0;
}

/* Lockdep turns itself off at its report, so the mutex needs no unlock. */
static int run_free_locked(unsigned long offset)
{
	void *obj = offset + sizeof(struct mutex) <= object_size ? pop_object(&objects) : NULL;
	struct mutex *mutex = obj + offset;

	if (!obj)
		return -EINVAL;
	mutex_init(mutex);
	mutex_lock(mutex);
	free_object(obj);
	return 0;
}

static int run_set_limit(unsigned long limit)
{
	return pool ? pool_set_limit(pool, limit) : -EINVAL;
}

enum wait_call { WAIT_WITH_TIMEOUT, WAIT_NOFAIL, WAIT_FOR_RESERVE };

/* Results: the object count, which this leaves unchanged, and 1 while the call waits. */
static int run_wait(unsigned long call)
{
	void *obj;

	results[1] = 1;
	/* Another writer has to free an object meanwhile. */
	kernel_param_unlock(THIS_MODULE);
	if (call == WAIT_WITH_TIMEOUT)
		obj = pool_alloc_wait(pool, GFP_KERNEL, 60 * HZ);
	else
		obj = alloc_object(GFP_KERNEL | (call == WAIT_NOFAIL ? __GFP_NOFAIL : 0));
	kernel_param_lock(THIS_MODULE);
	results[1] = 0;
	free_object(obj);
	return obj ? 0 : -ENOMEM;
}

static int run_destroy(unsigned long unused)
{
	free_list(&objects, ULONG_MAX);
	return destroy_allocator();
}

static const struct verb verbs[] = {
	{ "create", run_create },
	{ "destroy", run_destroy },
	{ "validate", run_validate },
	{ "shrink", run_shrink },
	{ "alloc", run_alloc },
	{ "free", run_free },
	{ "kfree_every", run_kfree_every },
	{ "count_intact", run_count_intact },
	{ "free_locked", run_free_locked },
	{ "set_limit", run_set_limit },
	{ "wait", run_wait },
	{},
};

DEFINE_RUN_PARAMETER(verbs);

static void __exit ported_client_exit(void)
{
	WARN_ON(run_destroy(0));
}
module_exit(ported_client_exit);

MODULE_DESCRIPTION("A client with the habits of code that was written for slab");
MODULE_LICENSE("GPL");
