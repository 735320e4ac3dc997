// SPDX-License-Identifier: GPL-2.0
/* The plain calls, and the statistics that follow them. */
#include "../support/support.h"

static const unsigned int backings[] = { POOL_NATIVE, POOL_NATIVE | POOL_KMALLOC,
					 POOL_PASSTHROUGH };

static void a_burst_from_a_new_pool_never_fails(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(backings); i++) {
		struct pool *pool = make_pool(test, 72, .flags = backings[i]);
		struct object_set *set = create_object_set(test, pool, 1000);

		KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), 1000);
		KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, 72));
	}
}

static void the_last_object_freed_is_the_next_allocated(struct kunit *test)
{
	struct object_set *set;
	void *last;

	move_to_cpu(get_nth_cpu(0));
	set = alloc_object_set(test, make_pool(test, 64, .flags = POOL_NATIVE), 3);
	last = set->objs[2];
	free_last_objects(set, 1);
	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), 3);
	KUNIT_EXPECT_PTR_EQ(test, set->objs[2], last);
}

static void a_warm_pool_takes_no_shared_lock(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	u64 locks;

	move_to_cpu(get_nth_cpu(0));
	free_all_objects(alloc_object_set(test, pool, 4));
	locks = STAT(pool, locks);
	for (int i = 0; i < 1000; i++)
		pool_free(pool, pool_alloc(pool, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, STAT(pool, locks), locks);
	KUNIT_EXPECT_EQ(test, STAT(pool, frees), 1004);
}

static void zalloc_clears_a_used_object_and_nothing_else(struct kunit *test)
{
	static const u16 sizes[] = { 1, 7, 8, 15, 17, 31, 33, 65, 97, 128, 129, 225, 512, 513 };

	move_to_cpu(get_nth_cpu(0));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		const size_t size = sizes[i];
		struct pool *pool = make_pool(test, size, .align = 1, .flags = POOL_NATIVE);
		struct object_set *set = alloc_object_set(test, pool, 64);

		for (int j = 0; j < 64; j++)
			memset(set->objs[j], 0xff, size);
		free_last_objects(set, 32);
		for (; set->count < 64; set->count++) {
			set->objs[set->count] = pool_zalloc(pool, GFP_KERNEL);
			KUNIT_ASSERT_NOT_NULL(test, set->objs[set->count]);
		}
		for (int j = 0; j < 64; j++)
			KUNIT_EXPECT_NULL(test, memchr_inv(set->objs[j], j < 32 ? 0xff : 0, size));
	}
}

/* Large enough for the zeroing to fetch ahead. */
static void zalloc_clears_the_objects_of_a_large_pool(struct kunit *test)
{
	const size_t size = 2000, count = 9 * SZ_1M / size;
	struct object_set *set =
		alloc_object_set(test, make_pool(test, size, .flags = POOL_NATIVE), count);

	for (size_t i = 0; i < count; i++)
		memset(set->objs[i], 0xff, size);
	free_last_objects(set, count / 2);
	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL | __GFP_ZERO), count);
	for (size_t i = 0; i < count; i++)
		KUNIT_ASSERT_NULL(test,
				  memchr_inv(set->objs[i], i < count - count / 2 ? 0xff : 0, size));
}

/* Freed in order, whole chunks are returned at once, and their slots become uninitialized. */
static void a_chunk_that_was_freed_whole_gives_each_slot_once(struct kunit *test)
{
	static const u16 sizes[] = { 40, 200, 1000 };

	move_to_cpu(get_nth_cpu(0));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct pool *pool = make_pool(test, sizes[i], .flags = POOL_NATIVE);
		struct object_set *set = create_object_set(test, pool, 1500);

		for (int round = 0; round < 3; round++) {
			KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), set->capacity);
			KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, sizes[i]));
			/* One survivor keeps its chunk in use. */
			free_last_objects(set, set->capacity - 1);
			KUNIT_EXPECT_EQ(test, STAT(pool, live), 1);
			KUNIT_EXPECT_EQ(test, pool_validate(pool), 0);
		}
		pool_shrink(pool);
		KUNIT_EXPECT_EQ(test, STAT(pool, chunks), 1);
	}
}

static void bulk_calls_move_any_number_of_objects(struct kunit *test)
{
	static const u16 counts[] = { 0, 1, 3, 16, 5, 1100, 7, 300 };

	for (int i = 0; i < ARRAY_SIZE(backings); i++) {
		struct pool *pool = make_pool(test, 24, .flags = backings[i]);
		struct object_set *set = create_object_set(test, pool, 1100);

		for (int j = 0; j < ARRAY_SIZE(counts); j++) {
			const size_t n = counts[j];

			KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, GFP_KERNEL | __GFP_ZERO, n,
								set->objs));
			set->count = n;
			KUNIT_EXPECT_EQ(test, STAT(pool, live), n);
			KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, 24));
			for (; set->count; set->count--) {
				void *obj = set->objs[set->count - 1];

				KUNIT_EXPECT_NULL(test, memchr_inv(obj, 0, 24));
				memset(obj, 0xff, 24);
			}
			pool_free_bulk(pool, n, set->objs);
		}
	}
}

static void a_bulk_allocation_is_all_or_none(struct kunit *test)
{
	struct pool *pool = make_pool(test, 512, .flags = POOL_NATIVE);
	struct object_set *set = create_object_set(test, pool, 1000);
	u64 spare;

	move_to_cpu(get_nth_cpu(0));
	alloc_object_set(test, pool, 1);
	fail_backing(test, pool);
	spare = STAT(pool, free) + STAT(pool, cached);
	KUNIT_ASSERT_GT(test, spare, 0);

	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, GFP_KERNEL, spare + 1, set->objs));
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, failures), 1);
	KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, GFP_KERNEL, spare, set->objs));
	set->count = spare;
}

static void free_and_destroy_accept_null(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 64, NULL);
	void *objs[] = { NULL, pool_alloc(pool, GFP_KERNEL), NULL, pool_alloc(pool, GFP_KERNEL) };
	struct {
		struct rcu_head rcu;
	} *nothing = NULL;

	pool_free(pool, NULL);
	pool_free(NULL, NULL);
	pool_free_rcu(pool, nothing, rcu);
	pool_free_bulk(pool, ARRAY_SIZE(objs), objs);
	KUNIT_EXPECT_EQ(test, STAT(pool, frees), 2);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
	KUNIT_EXPECT_EQ(test, pool_destroy(NULL), 0);
	KUNIT_EXPECT_EQ(test, pool_destroy(pool_create("refused", 0, NULL)), 0);
}

static void a_free_needs_no_memory(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	struct object_set *set = alloc_object_set(test, pool, 3000);

	/* Every tenth object stays, so that no chunk can be released meanwhile. */
	sort_objects(set);
	for (int i = 0; i < 300; i++)
		swap(set->objs[i], set->objs[10 * i]);
	pool_shrink(pool);
	fail_backing(test, pool);
	free_last_objects(set, 2700);
	KUNIT_EXPECT_EQ(test, STAT(pool, frees), 2700);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), 3000);

	free_all_objects(set);
	KUNIT_EXPECT_EQ(test, STAT(pool, frees), 2700 + 3000);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
}

static void statistics_are_exact_when_idle(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 100, NULL);
	struct object_set *set = alloc_object_set(test, pool, 300);
	struct pool_stats stats;

	move_to_cpu(get_nth_cpu(1));
	free_last_objects(set, 120);
	pool_shrink(pool);
	pool_get_stats(pool, &stats);

	KUNIT_EXPECT_EQ(test, stats.allocs, 300);
	KUNIT_EXPECT_EQ(test, stats.frees, 120);
	KUNIT_EXPECT_EQ(test, stats.live, 180);
	KUNIT_EXPECT_EQ(test, stats.peak, 300);
	KUNIT_EXPECT_EQ(test, stats.cached + stats.failures + stats.misuses, 0);
	KUNIT_EXPECT_EQ(test, stats.bytes_live, 180 * 100);
	KUNIT_EXPECT_EQ(test, stats.bytes_pinned, stats.free * 100);
	KUNIT_EXPECT_GT(test, stats.overhead, 0);
	KUNIT_EXPECT_EQ(test, stats.bytes_held,
			stats.bytes_live + stats.bytes_pinned + stats.overhead);
}

static struct kunit_case alloc_cases[] = {
	KUNIT_CASE(a_burst_from_a_new_pool_never_fails),
	KUNIT_CASE(the_last_object_freed_is_the_next_allocated),
	KUNIT_CASE(a_warm_pool_takes_no_shared_lock),
	KUNIT_CASE(zalloc_clears_a_used_object_and_nothing_else),
	KUNIT_CASE(zalloc_clears_the_objects_of_a_large_pool),
	KUNIT_CASE(a_chunk_that_was_freed_whole_gives_each_slot_once),
	KUNIT_CASE(bulk_calls_move_any_number_of_objects),
	KUNIT_CASE(a_bulk_allocation_is_all_or_none),
	KUNIT_CASE(free_and_destroy_accept_null),
	KUNIT_CASE(a_free_needs_no_memory),
	KUNIT_CASE(statistics_are_exact_when_idle),
	{},
};

static struct kunit_suite alloc_suite = {
	.name = "pool_alloc",
	.test_cases = alloc_cases,
};

kunit_test_suite(alloc_suite);
