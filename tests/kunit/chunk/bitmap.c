// SPDX-License-Identifier: GPL-2.0
/* Slots that cannot hold a link. */
#include "../support/support.h"

static void tiny_objects_take_their_size_and_a_state_byte(struct kunit *test)
{
	const size_t count = 8 * PAGE_SIZE;

	move_to_cpu(get_nth_cpu(0));
	for (size_t size = 1; size <= 4; size *= 2) {
		struct pool *pool = make_pool(test, size, .align = size, .flags = POOL_NATIVE);
		const u64 empty = STAT(pool, bytes_held);
		struct object_set *set = alloc_object_set(test, pool, count);

		pool_shrink(pool);
		KUNIT_EXPECT_EQ(test, STAT(pool, stride), size);
		KUNIT_EXPECT_LE(test, STAT(pool, bytes_held) - empty,
				count * (size + 1) + count / 2 + PAGE_SIZE);
		free_all_objects(set);
	}
}

static void freeing_a_tiny_object_preserves_its_neighbours(struct kunit *test)
{
	static const u8 sizes[] = { 1, 2, 3, 4, 7, 9, 12 };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		const size_t size = sizes[i];
		struct pool *pool = make_pool(test, size, .align = 1, .flags = POOL_NATIVE);
		struct object_set *set = alloc_object_set(test, pool, 600);

		for (int j = 0; j < 600; j++)
			memset(set->objs[j], j, size);
		free_last_objects(set, 300);
		pool_shrink(pool);
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL | __GFP_ZERO), 600);
		for (int j = 0; j < 300; j++)
			KUNIT_ASSERT_NULL(test, memchr_inv(set->objs[j], (u8)j, size));
		KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, size));
	}
}

static void expect_bytes_survive(struct kunit *test, struct pool *pool, size_t stride)
{
	struct object_set *set = alloc_object_set(test, pool, PAGE_SIZE / stride);

	KUNIT_EXPECT_EQ(test, STAT(pool, stride), stride);
	for (int i = 0; i < set->count; i++)
		memset(set->objs[i], CTOR_MARK, 64);
	free_last_objects(set, set->count - 1);
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, free), set->capacity - 1);
	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), set->capacity);
	for (int i = 0; i < set->count; i++)
		KUNIT_ASSERT_NULL(test, memchr_inv(set->objs[i], CTOR_MARK, 64));
}

static void bytes_that_must_survive_do_and_cost_one_word_at_most(struct kunit *test)
{
	move_to_cpu(get_nth_cpu(0));
	expect_bytes_survive(test,
			     make_pool(test, 64, .flags = POOL_NATIVE,
				       COUNTED_BY(create_counters(test))),
			     72);
	expect_bytes_survive(test, make_pool(test, 64, .flags = POOL_NATIVE | POOL_TYPESAFE_BY_RCU),
			     72);
}

static void a_double_free_that_reaches_a_bitmap_is_caught(struct kunit *test)
{
	struct pool *pool = make_pool(test, 2, .align = 2, .flags = POOL_NATIVE);
	struct object_set *set;

	move_to_cpu(get_nth_cpu(0));
	set = alloc_object_set(test, pool, 8);
	free_last_objects(set, 4);
	pool_shrink(pool);

	expect_misuse("double free");
	pool_free(pool, set->objs[6]);
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 4);
	KUNIT_EXPECT_TRUE(test, are_objects_disjoint(alloc_object_set(test, pool, PAGE_SIZE), 2));
}

static struct kunit_case bitmap_cases[] = {
	KUNIT_CASE(tiny_objects_take_their_size_and_a_state_byte),
	KUNIT_CASE(freeing_a_tiny_object_preserves_its_neighbours),
	KUNIT_CASE(bytes_that_must_survive_do_and_cost_one_word_at_most),
	KUNIT_CASE(a_double_free_that_reaches_a_bitmap_is_caught),
	{},
};

static struct kunit_suite bitmap_suite = {
	.name = "pool_bitmap",
	.test_cases = bitmap_cases,
};

kunit_test_suite(bitmap_suite);
