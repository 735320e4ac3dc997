// SPDX-License-Identifier: GPL-2.0
/* The reserve. */
#include "../support/support.h"

/* A page each, so that no chunk has slots to spare beyond the reserve. */
static struct pool *create_failing_pool(struct kunit *test, unsigned long reserve)
{
	struct pool *pool = make_pool(test, PAGE_SIZE, .reserve = reserve);

	pool_shrink(pool);
	fail_backing(test, pool);
	alloc_object_set(test, pool, STAT(pool, free));
	KUNIT_ASSERT_EQ(test, STAT(pool, reserved), reserve);
	return pool;
}

static void the_reserve_survives_a_shrink_and_serves_when_growth_fails(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 20);

	KUNIT_EXPECT_EQ(test, STAT(pool, bytes_reserved), 20 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, fill_set(create_object_set(test, pool, 21), GFP_NOWAIT_NOWARN), 20);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 0);
}

static void the_reserve_is_not_used_while_the_pool_can_grow(struct kunit *test)
{
	struct pool *pool = make_pool(test, 512, .reserve = 8);
	struct object_set *set = create_object_set(test, pool, 100);

	for (set->capacity = 1; set->capacity < 100; set->capacity++) {
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), set->capacity);
		KUNIT_ASSERT_EQ(test, STAT(pool, reserved), 8);
	}
}

static void the_reserve_is_taken_by_the_exact_count(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 8);
	void *objs[8];

	alloc_object_set(test, pool, 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 7);
	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, GFP_NOWAIT_NOWARN, 8, objs));
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 7);
	KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, GFP_NOWAIT_NOWARN, 3, objs));
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 4);
	pool_free_bulk(pool, 3, objs);
}

static void frees_on_any_cpu_refill_a_low_reserve(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .reserve = 8);
	struct object_set *set = create_object_set(test, pool, 4 * PAGE_SIZE / 64);

	/* Warm the cache that would otherwise take the frees. */
	move_to_cpu(get_nth_cpu(1));
	free_last_objects(alloc_object_set(test, pool, 4), 2);
	move_to_cpu(get_nth_cpu(0));
	fail_backing(test, pool);
	EXPECT_BEFORE_TIMEOUT(test,
			      (fill_set(set, GFP_NOWAIT_NOWARN),
			       !STAT(pool, cached) && !STAT(pool, free) && !STAT(pool, reserved)));

	for (int i = 1; i <= 8; i++) {
		move_to_cpu(get_nth_cpu(i));
		free_last_objects(set, 1);
		KUNIT_EXPECT_EQ(test, STAT(pool, reserved), i);
	}
}

static void the_worker_refills_a_low_reserve(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 8);

	alloc_object_set(test, pool, 8);
	restore_backing(test, pool);
	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, reserved) == 8);
}

static int fill_blocking(void *set)
{
	return fill_set(set, GFP_NOIO);
}

static void a_blocking_call_waits_for_a_free(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 2);
	struct object_set *late = create_object_set(test, pool, 1),
			  *set = alloc_object_set(test, pool, 2);
	struct test_thread *thread = fork_thread(test, ANY_CPU, fill_blocking, late);

	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, waiters) == 1);
	free_last_objects(set, 1);
	KUNIT_EXPECT_EQ(test, join_thread(thread), 1);
	KUNIT_EXPECT_PTR_EQ(test, late->objs[0], set->objs[1]);
	KUNIT_EXPECT_EQ(test, STAT(pool, failures), 0);
}

static void a_blocking_call_keeps_trying_to_grow(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 2);
	struct test_thread *thread =
		fork_thread(test, ANY_CPU, fill_blocking, create_object_set(test, pool, 3));

	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, waiters) == 1);
	restore_backing(test, pool);
	KUNIT_EXPECT_EQ(test, join_thread(thread), 3);
}

static int use_pairs(void *pool)
{
	void *objs[2];

	for (int i = 0; i < 4; i++) {
		if (!pool_alloc_bulk(pool, GFP_NOIO, 2, objs))
			return -ENOMEM;
		schedule_timeout_uninterruptible(1);
		pool_free(pool, objs[0]);
		cond_resched();
		pool_free(pool, objs[1]);
	}
	return 0;
}

static void threads_that_each_need_two_objects_all_finish(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 8);
	struct object_set *set = alloc_object_set(test, pool, 8);
	struct test_thread *threads[8];

	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = fork_thread(test, get_nth_cpu(i), use_pairs, pool);
	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, waiters) == 8);
	free_all_objects(set);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		KUNIT_EXPECT_EQ(test, join_thread(threads[i]), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 8);
}

static void a_request_above_the_reserve_fails_instead_of_waiting(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 8);
	void *objs[9];

	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, GFP_KERNEL, 9, objs));
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 8);
}

static int fill_nofail(void *arg)
{
	struct object_set *set = arg;

	if (pool_alloc_bulk(set->pool, GFP_KERNEL | __GFP_NOFAIL, set->capacity, set->objs))
		set->count = set->capacity;
	return set->count;
}

static void a_nofail_request_above_the_reserve_blocks_no_other_caller(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 2);
	struct test_thread *large_request =
		fork_thread(test, ANY_CPU, fill_nofail, create_object_set(test, pool, 3));
	struct test_thread *small_request;

	KUNIT_EXPECT_FALSE(test, wait_until(HZ / 4, READ_ONCE(large_request->done)));
	small_request = fork_thread(test, ANY_CPU, fill_blocking, create_object_set(test, pool, 2));
	EXPECT_BEFORE_TIMEOUT(test, READ_ONCE(small_request->done));
	restore_backing(test, pool);
	KUNIT_EXPECT_EQ(test, join_thread(small_request), 2);
	KUNIT_EXPECT_EQ(test, join_thread(large_request), 3);
}

static void the_reserve_can_be_raised_and_dropped(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 64, NULL);
	const u64 empty = STAT(pool, bytes_held);
	static const u16 reserves[] = { 5, 1200, 3, 0 };

	for (int i = 0; i < ARRAY_SIZE(reserves); i++) {
		KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, reserves[i]), 0);
		KUNIT_EXPECT_EQ(test, STAT(pool, reserve), reserves[i]);
		KUNIT_EXPECT_EQ(test, STAT(pool, reserved), reserves[i]);
	}
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, bytes_held), empty);
}

static void a_reserve_that_cannot_be_raised_stays_as_it_was(struct kunit *test)
{
	struct pool *pool = create_failing_pool(test, 4);

	KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, 5), -ENOMEM);
	KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, ULONG_MAX), -ENOMEM);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserve), 4);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 4);
}

static void the_reserve_may_take_up_to_half_of_memory(struct kunit *test)
{
	struct pool *pool = make_pool(test, PAGE_SIZE, .flags = POOL_NATIVE);

	KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, totalram_pages() / 2 + 1), -ENOMEM);
	KUNIT_EXPECT_EQ(test, STAT(pool, chunks), 0);
	KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, totalram_pages() / 4 + 1), 0);
}

static void the_reserve_cannot_exceed_the_limit(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .reserve = 4, .limit = 4);

	KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, 5), -EINVAL);
	KUNIT_EXPECT_EQ(test, pool_set_limit(pool, 3), -EINVAL);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserve), 4);
	KUNIT_EXPECT_EQ(test, fill_set(create_object_set(test, pool, 5), GFP_NOWAIT_NOWARN), 4);
}

static struct kunit_case reserve_cases[] = {
	KUNIT_CASE(the_reserve_survives_a_shrink_and_serves_when_growth_fails),
	KUNIT_CASE(the_reserve_is_not_used_while_the_pool_can_grow),
	KUNIT_CASE(the_reserve_is_taken_by_the_exact_count),
	KUNIT_CASE(frees_on_any_cpu_refill_a_low_reserve),
	KUNIT_CASE(the_worker_refills_a_low_reserve),
	KUNIT_CASE(a_blocking_call_waits_for_a_free),
	KUNIT_CASE(a_blocking_call_keeps_trying_to_grow),
	KUNIT_CASE(threads_that_each_need_two_objects_all_finish),
	KUNIT_CASE(a_request_above_the_reserve_fails_instead_of_waiting),
	KUNIT_CASE(a_nofail_request_above_the_reserve_blocks_no_other_caller),
	KUNIT_CASE(the_reserve_can_be_raised_and_dropped),
	KUNIT_CASE(a_reserve_that_cannot_be_raised_stays_as_it_was),
	KUNIT_CASE(the_reserve_may_take_up_to_half_of_memory),
	KUNIT_CASE(the_reserve_cannot_exceed_the_limit),
	{},
};

static struct kunit_suite reserve_suite = {
	.name = "pool_reserve",
	.test_cases = reserve_cases,
};

kunit_test_suite(reserve_suite);
