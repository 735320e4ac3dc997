// SPDX-License-Identifier: GPL-2.0
/* Automatic zeroing, links and allocation order. Scenarios boot with the zeroing on. */
#include "../support/support.h"

#define SIZE  64
#define COUNT 32

static void dirty_objects(struct object_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		memset(set->objs[i], 0xff, SIZE);
}

static size_t count_zeroed(void *const *objs, size_t n)
{
	size_t zeroed = 0;

	while (n--)
		zeroed += !memchr_inv(objs[n], 0, SIZE);
	return zeroed;
}

static void *create_dirty_region(struct kunit *test)
{
	return memset(alloc_test_memory(test, COUNT * SIZE), 0xff, COUNT * SIZE);
}

/* From uninitialized slots, the CPU cache, a bulk call and the chunks, in turn. */
static void expect_always_zeroed(struct kunit *test, struct pool *pool)
{
	struct object_set *set = create_object_set(test, pool, COUNT);

	for (int round = 0; round < 4; round++) {
		if (round == 2 && pool_alloc_bulk(pool, GFP_KERNEL, COUNT, set->objs))
			set->count = COUNT;
		if (round == 3)
			pool_shrink(pool);
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), COUNT);
		KUNIT_EXPECT_EQ_MSG(test, count_zeroed(set->objs, COUNT), COUNT, "round %d", round);
		dirty_objects(set);
		free_all_objects(set);
	}
}

static void expect_zeroed_from_every_source(struct kunit *test)
{
	struct pool *backing_fails = make_pool(test, SIZE, .reserve = COUNT);
	struct pool *pinned = make_pool(test, SIZE, .flags = POOL_NATIVE);

	move_to_cpu(get_nth_cpu(0));
	fail_backing(test, backing_fails);
	alloc_object_set(test, pinned, 1);
	expect_always_zeroed(test, backing_fails);
	expect_always_zeroed(test, pinned);
	expect_always_zeroed(test, make_pool(test, SIZE, .limit = COUNT));
	expect_always_zeroed(test, make_pool(test, SIZE, .flags = POOL_KMALLOC));
	expect_always_zeroed(test, make_pool(test, SIZE, .flags = POOL_PASSTHROUGH));
}

static void init_on_alloc_zeroes_every_object(struct kunit *test)
{
	if (!want_init_on_alloc(0))
		kunit_skip(test, "needs init_on_alloc=1");
	expect_zeroed_from_every_source(test);
	expect_always_zeroed(test, make_pool(test, SIZE, .region = create_dirty_region(test),
					     .region_size = COUNT * SIZE));
}

static void init_on_free_zeroes_every_object(struct kunit *test)
{
	struct pool *pool = make_pool(test, SIZE, .flags = POOL_NATIVE);
	struct object_set *set;

	if (!want_init_on_free())
		kunit_skip(test, "needs init_on_free=1");
	expect_zeroed_from_every_source(test);

	/* Few enough to stay in the CPU cache, where they hold no link. */
	set = alloc_object_set(test, pool, 5);
	dirty_objects(set);
	free_last_objects(set, 2);
	pool_free_bulk(pool, 2, set->objs + 1);
	set->count = 1;
	for (int i = 1; i < 5; i++) {
		/* Bytes 8 to 15 hold the free tag. */
		KUNIT_EXPECT_NULL(test, memchr_inv(set->objs[i], 0, 8));
		KUNIT_EXPECT_NULL(test, memchr_inv(set->objs[i] + 16, 0, SIZE - 16));
	}
}

static void automatic_zeroing_preserves_bytes_that_must_survive(struct kunit *test)
{
	struct pool *pools[] = {
		make_pool(test, SIZE, .flags = POOL_NATIVE, .ctor = count_ctor_call,
			  .arg = create_counters(test)),
		make_pool(test, SIZE, .flags = POOL_NATIVE | POOL_TYPESAFE_BY_RCU),
	};

	if (!want_init_on_alloc(0) && !want_init_on_free())
		mark_partly_skipped(test, "needs init_on_alloc=1 or init_on_free=1");
	move_to_cpu(get_nth_cpu(0));
	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		struct object_set *set = alloc_object_set(test, pools[i], 1);

		dirty_objects(set);
		free_all_objects(set);
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), 1);
		KUNIT_EXPECT_NULL(test, memchr_inv(set->objs[0], 0xff, SIZE));
	}
}

/* Zeroed objects of one chunk, all but the first of them freed into it. */
static struct object_set *create_linked_objects(struct kunit *test)
{
	struct pool *pool = make_pool(test, SIZE, .flags = POOL_NATIVE);
	struct object_set *set = create_object_set(test, pool, PAGE_SIZE / SIZE);

	move_to_cpu(get_nth_cpu(0));
	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL | __GFP_ZERO), set->capacity);
	sort_objects(set);
	free_last_objects(set, set->capacity - 1);
	pool_shrink(pool);
	KUNIT_ASSERT_EQ(test, STAT(pool, free), set->capacity - 1);
	return set;
}

static void links_do_not_show_addresses(struct kunit *test)
{
	struct object_set *set = create_linked_objects(test);
	const unsigned long page = (unsigned long)set->objs[0] & PAGE_MASK;

	KUNIT_EXPECT_EQ(test, count_zeroed(set->objs + 1, set->capacity - 1), 0);
	for (size_t i = 1; i < set->capacity; i++)
		for (unsigned long *word = set->objs[i]; (void *)word < set->objs[i] + SIZE; word++)
			KUNIT_ASSERT_NE(test, *word & PAGE_MASK, page);
}

static void links_are_cleared_on_allocation(struct kunit *test)
{
	struct object_set *set = create_linked_objects(test);

	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), set->capacity);
	KUNIT_EXPECT_EQ(test, count_zeroed(set->objs, set->capacity), set->capacity);
}

static void uninitialized_slots_are_allocated_in_random_order(struct kunit *test)
{
	struct object_set *first = NULL;
	bool differs = false;

	if (!IS_ENABLED(CONFIG_SLAB_FREELIST_RANDOM))
		kunit_skip(test, "needs CONFIG_SLAB_FREELIST_RANDOM");
	move_to_cpu(get_nth_cpu(0));
	for (int n = 0; n < 4; n++) {
		struct pool *pool = make_pool(test, SIZE, .flags = POOL_NATIVE);
		struct object_set *set = alloc_object_set(test, pool, COUNT);
		int neighbours = 0;

		first = first ?: set;
		for (int i = 1; i < COUNT; i++) {
			neighbours += abs(set->objs[i] - set->objs[i - 1]) == SIZE;
			differs |= offset_in_page(set->objs[i]) != offset_in_page(first->objs[i]);
		}
		KUNIT_EXPECT_LT(test, neighbours, COUNT - 4);
	}
	KUNIT_EXPECT_TRUE(test, differs);
}

static struct kunit_case hardening_cases[] = {
	KUNIT_CASE(init_on_alloc_zeroes_every_object),
	KUNIT_CASE(init_on_free_zeroes_every_object),
	KUNIT_CASE(automatic_zeroing_preserves_bytes_that_must_survive),
	KUNIT_CASE(links_do_not_show_addresses),
	KUNIT_CASE(links_are_cleared_on_allocation),
	KUNIT_CASE(uninitialized_slots_are_allocated_in_random_order),
	{},
};

static struct kunit_suite hardening_suite = {
	.name = "pool_hardening",
	.test_cases = hardening_cases,
};

kunit_test_suite(hardening_suite);
