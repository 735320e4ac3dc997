// SPDX-License-Identifier: GPL-2.0
/* Sets of allocated objects, and callbacks that count their calls. */
#include <linux/sort.h>

#include "support.h"

struct object_set *create_object_set(struct kunit *test, struct pool *pool, size_t capacity)
{
	struct object_set *set = alloc_test_memory(test, struct_size(set, objs, capacity));

	set->pool = pool;
	set->capacity = capacity;
	add_cleanup(test, free_all_objects, set);
	return set;
}

struct object_set *alloc_object_set(struct kunit *test, struct pool *pool, size_t count)
{
	struct object_set *set = create_object_set(test, pool, count);

	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), count);
	return set;
}

/* Allocate until the set is full or the pool refuses. Returns what the set then holds. */
size_t fill_set(struct object_set *set, gfp_t gfp)
{
	while (set->count < set->capacity) {
		void *obj = pool_alloc(set->pool, gfp);

		if (!obj)
			break;
		set->objs[set->count++] = obj;
	}
	return set->count;
}

/* Free the last @n objects, or as many as there are. */
void free_last_objects(struct object_set *set, size_t n)
{
	for (; n && set->count; n--)
		pool_free(set->pool, set->objs[--set->count]);
}

void free_all_objects(void *set)
{
	free_last_objects(set, SIZE_MAX);
}

void fill_set_atomic(void *set)
{
	fill_set(set, GFP_ATOMIC | __GFP_NOWARN);
}

static int compare_addresses(const void *a, const void *b)
{
	const void *left = *(void *const *)a, *right = *(void *const *)b;

	return (left > right) - (left < right);
}

void sort_objects(struct object_set *set)
{
	sort(set->objs, set->count, sizeof(*set->objs), compare_addresses, NULL);
}

/* Whether no two objects of @size bytes overlap. Sorts the set. */
bool are_objects_disjoint(struct object_set *set, size_t size)
{
	sort_objects(set);
	for (size_t i = 1; i < set->count; i++)
		if (set->objs[i - 1] + size > set->objs[i])
			return false;
	return true;
}

struct callback_counters *create_counters(struct kunit *test)
{
	return alloc_test_memory(test, sizeof(struct callback_counters));
}

int count_ctor_call(void *obj, gfp_t gfp, void *arg)
{
	struct callback_counters *counters = arg;
	int attempt = atomic_inc_return(&counters->attempts);
	int fail_from = READ_ONCE(counters->fail_from);

	if (fail_from && attempt >= fail_from)
		return -ENOMEM;
	*(u8 *)obj = CTOR_MARK;
	atomic_inc(&counters->ctors);
	return 0;
}

void count_dtor_call(void *obj, void *arg)
{
	struct callback_counters *counters = arg;

	if (*(u8 *)obj != CTOR_MARK || preempt_count() || irqs_disabled() || rcu_preempt_depth())
		atomic_inc(&counters->bad_dtors);
	*(u8 *)obj = 0;
	atomic_inc(&counters->dtors);
}
