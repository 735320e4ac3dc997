// SPDX-License-Identifier: GPL-2.0
/* The queue of callers that wait for objects. */
#include <linux/sched/signal.h>

#include "../support/double_free.h"

struct waiter {
	struct object_set *set;
	struct test_thread *thread;
};

static int wait_for_one(void *arg)
{
	struct object_set *set = arg;

	set->objs[0] = pool_alloc_wait(set->pool, GFP_KERNEL, TEST_TIMEOUT);
	set->count = !!set->objs[0];
	return set->count;
}

static int wait_for_many(void *arg)
{
	struct object_set *set = arg;

	if (pool_alloc_bulk(set->pool, GFP_KERNEL | __GFP_NOFAIL, set->capacity, set->objs))
		set->count = set->capacity;
	return set->count;
}

/* Returns once the new waiter is in the queue. */
static struct waiter enqueue_waiter(struct kunit *test, struct pool *pool, size_t requested_count)
{
	const u64 ahead = STAT(pool, waiters);
	struct waiter waiter = { .set = create_object_set(test, pool, requested_count) };

	waiter.thread = fork_thread(test, get_nth_cpu(ahead),
				    requested_count == 1 ? wait_for_one : wait_for_many,
				    waiter.set);
	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, waiters) == ahead + 1);
	return waiter;
}

static struct object_set *create_exhausted_pool(struct kunit *test, size_t limit)
{
	return alloc_object_set(test, make_pool(test, 64, .limit = limit), limit);
}

static void waiters_are_served_in_order_by_frees_on_any_cpu(struct kunit *test)
{
	struct object_set *set = create_exhausted_pool(test, 5);
	struct waiter waiters[5];

	for (int i = 0; i < 5; i++)
		waiters[i] = enqueue_waiter(test, set->pool, 1);
	for (int i = 0; i < 5; i++) {
		move_to_cpu(get_nth_cpu(i + 1));
		free_last_objects(set, 1);
	}
	for (int i = 0; i < 5; i++) {
		KUNIT_EXPECT_EQ(test, join_thread(waiters[i].thread), 1);
		KUNIT_EXPECT_PTR_EQ(test, waiters[i].set->objs[0], set->objs[4 - i]);
	}
	KUNIT_EXPECT_EQ(test, STAT(set->pool, waiters), 0);
}

static void nobody_overtakes_a_bulk_waiter(struct kunit *test)
{
	struct object_set *set = create_exhausted_pool(test, 4);
	struct waiter bulk = enqueue_waiter(test, set->pool, 3),
		      single = enqueue_waiter(test, set->pool, 1);

	free_last_objects(set, 2);
	KUNIT_EXPECT_NULL(test, pool_alloc(set->pool, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, pool_alloc_wait(set->pool, GFP_KERNEL, 2));
	KUNIT_EXPECT_EQ(test, STAT(set->pool, waiters), 2);

	free_last_objects(set, 1);
	KUNIT_EXPECT_EQ(test, join_thread(bulk.thread), 3);
	KUNIT_EXPECT_EQ(test, STAT(set->pool, waiters), 1);
	free_last_objects(set, 1);
	KUNIT_EXPECT_EQ(test, join_thread(single.thread), 1);
}

static void a_wait_ends_with_its_timeout(struct kunit *test)
{
	struct pool *pool = create_exhausted_pool(test, 1)->pool;
	const unsigned long start = jiffies;

	KUNIT_EXPECT_NULL(test, pool_alloc_wait(pool, GFP_KERNEL, 5));
	KUNIT_EXPECT_GE(test, jiffies - start, 5);
	KUNIT_EXPECT_NULL(test, pool_alloc_wait(pool, GFP_KERNEL, -1));
	KUNIT_EXPECT_EQ(test, STAT(pool, waiters), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, failures), 2);
}

static void a_killed_waiter_is_removed_from_the_queue(struct kunit *test)
{
	struct object_set *set = create_exhausted_pool(test, 1);
	struct waiter killed = enqueue_waiter(test, set->pool, 1),
		      next = enqueue_waiter(test, set->pool, 1);

	send_sig(SIGKILL, killed.thread->task, 1);
	KUNIT_EXPECT_TRUE(test, wait_until(TEST_TIMEOUT / 2, READ_ONCE(killed.thread->done)));
	free_last_objects(set, 1);
	KUNIT_EXPECT_EQ(test, join_thread(killed.thread), 0);
	KUNIT_EXPECT_EQ(test, join_thread(next.thread), 1);
}

static void a_signal_does_not_end_a_wait_that_must_not_fail(struct kunit *test)
{
	struct object_set *set = create_exhausted_pool(test, 2);
	struct waiter waiter = enqueue_waiter(test, set->pool, 2);

	send_sig(SIGKILL, waiter.thread->task, 1);
	msleep(20);
	KUNIT_EXPECT_EQ(test, STAT(set->pool, waiters), 1);
	free_all_objects(set);
	KUNIT_EXPECT_EQ(test, join_thread(waiter.thread), 2);
}

static void raising_the_limit_serves_the_queue(struct kunit *test)
{
	struct pool *pool = create_exhausted_pool(test, 2)->pool;
	struct waiter first = enqueue_waiter(test, pool, 2), second = enqueue_waiter(test, pool, 1);

	KUNIT_EXPECT_EQ(test, pool_set_limit(pool, 4), 0);
	KUNIT_EXPECT_EQ(test, join_thread(first.thread), 2);
	KUNIT_EXPECT_EQ(test, STAT(pool, waiters), 1);
	KUNIT_EXPECT_EQ(test, pool_set_limit(pool, 0), 0);
	KUNIT_EXPECT_EQ(test, join_thread(second.thread), 1);
}

static void a_waiter_gets_nothing_while_a_lowered_limit_is_exceeded(struct kunit *test)
{
	struct object_set *set = create_exhausted_pool(test, 4);
	struct waiter waiter = enqueue_waiter(test, set->pool, 1);

	KUNIT_EXPECT_EQ(test, pool_set_limit(set->pool, 2), 0);
	free_last_objects(set, 2);
	msleep(20);
	KUNIT_EXPECT_EQ(test, STAT(set->pool, waiters), 1);
	free_last_objects(set, 1);
	KUNIT_EXPECT_EQ(test, join_thread(waiter.thread), 1);
}

static void a_waiter_gets_what_another_cpu_had_cached(struct kunit *test)
{
	struct pool *pool = make_pool(test, PAGE_SIZE, .flags = POOL_NATIVE);
	struct object_set *set = create_object_set(test, pool, 1);

	move_to_cpu(get_nth_cpu(1));
	free_all_objects(alloc_object_set(test, pool, 1));
	fail_backing(test, pool);
	move_to_cpu(get_nth_cpu(0));
	KUNIT_EXPECT_EQ(test, wait_for_one(set), 1);
}

static void a_kill_that_races_a_free_loses_no_object(struct kunit *test)
{
	struct object_set *set = create_exhausted_pool(test, 1);

	for (int i = 0; i < 20; i++) {
		struct waiter waiter = enqueue_waiter(test, set->pool, 1);

		move_to_cpu(get_nth_cpu(i));
		send_sig(SIGKILL, waiter.thread->task, 1);
		udelay(i * i);
		free_last_objects(set, 1);
		join_thread(waiter.thread);
		KUNIT_EXPECT_EQ(test, STAT(set->pool, live), waiter.set->count);
		free_all_objects(waiter.set);
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), 1);
	}
}

/* Returns its call count. A slow guest starts threads too far apart for 12 calls to overlap. */
static int wait_briefly(void *pool)
{
	const unsigned long deadline = jiffies + TEST_TIMEOUT;
	int i;

	for (i = 0; i < 12 || (STAT(pool, failures) < 8 && time_before(jiffies, deadline)); i++) {
		void *obj = pool_alloc_wait(pool, GFP_KERNEL, 1 + i % 2);

		if (obj)
			schedule_timeout_uninterruptible(1);
		pool_free(pool, obj);
	}
	return i;
}

/* Frees and timeouts both happen on a tick, so they often coincide. */
static void timeouts_that_race_frees_lose_no_object(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .limit = 2);
	struct test_thread *threads[8];
	int call_count = 0;

	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = fork_thread(test, get_nth_cpu(i), wait_briefly, pool);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		call_count += join_thread(threads[i]);

	KUNIT_EXPECT_GT(test, STAT(pool, failures), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, allocs) + STAT(pool, failures), call_count);
	KUNIT_EXPECT_EQ(test, fill_set(create_object_set(test, pool, 3), GFP_KERNEL), 2);
}

static void a_waiter_gets_an_object_that_holds_its_old_free_tag(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE, .limit = 1);
	struct waiter waiter;
	u8 freed_bytes[64];
	void *obj;

	move_to_cpu(get_nth_cpu(0));
	obj = pool_alloc(pool, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, obj);
	pool_free(pool, obj);
	copy_freed_bytes(freed_bytes, obj, sizeof(freed_bytes));
	KUNIT_ASSERT_PTR_EQ(test, pool_alloc(pool, GFP_KERNEL), obj);
	memcpy(obj, freed_bytes, sizeof(freed_bytes));

	waiter = enqueue_waiter(test, pool, 1);
	pool_free(pool, obj);
	KUNIT_EXPECT_EQ(test, join_thread(waiter.thread), 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
}

static struct kunit_case waiters_cases[] = {
	KUNIT_CASE(a_waiter_gets_an_object_that_holds_its_old_free_tag),
	KUNIT_CASE(waiters_are_served_in_order_by_frees_on_any_cpu),
	KUNIT_CASE(nobody_overtakes_a_bulk_waiter),
	KUNIT_CASE(a_wait_ends_with_its_timeout),
	KUNIT_CASE(a_killed_waiter_is_removed_from_the_queue),
	KUNIT_CASE(a_signal_does_not_end_a_wait_that_must_not_fail),
	KUNIT_CASE(raising_the_limit_serves_the_queue),
	KUNIT_CASE(a_waiter_gets_nothing_while_a_lowered_limit_is_exceeded),
	KUNIT_CASE(a_waiter_gets_what_another_cpu_had_cached),
	KUNIT_CASE(a_kill_that_races_a_free_loses_no_object),
	KUNIT_CASE(timeouts_that_race_frees_lose_no_object),
	{},
};

static struct kunit_suite waiters_suite = {
	.name = "pool_waiters",
	.test_cases = waiters_cases,
};

kunit_test_suite(waiters_suite);
