// SPDX-License-Identifier: GPL-2.0
/* The limit: it is never exceeded, and no call is refused below it. */
#include <linux/smp.h>

#include "../support/support.h"

#define LIMIT 64

static void expect_headroom(struct kunit *test, struct pool *pool, size_t headroom)
{
	struct object_set *set = create_object_set(test, pool, headroom + 1);

	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), headroom);
	free_all_objects(set);
}

static void fill_cpu_caches(struct kunit *test, struct pool *pool)
{
	for (int i = 0; i < num_online_cpus(); i++) {
		move_to_cpu(get_nth_cpu(i));
		free_all_objects(alloc_object_set(test, pool, LIMIT / 2));
	}
}

static void every_kind_of_call_stops_at_the_limit(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .limit = 3);
	void *objs[2];

	alloc_object_set(test, pool, 2);
	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, GFP_KERNEL, 2, objs));
	alloc_object_set(test, pool, 1);
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, pool_zalloc(pool, GFP_ATOMIC));
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, GFP_KERNEL_ACCOUNT));
	KUNIT_EXPECT_NULL(test, pool_alloc_node(pool, GFP_KERNEL, nr_node_ids - 1));
	KUNIT_EXPECT_NULL(test, pool_alloc_wait(pool, GFP_KERNEL, 0));
	KUNIT_EXPECT_EQ(test, STAT(pool, failures), 6);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 3);
}

static void what_other_cpus_cached_does_not_count(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .limit = LIMIT);

	for (int i = 0; i < num_online_cpus(); i++) {
		fill_cpu_caches(test, pool);
		move_to_cpu(get_nth_cpu(i));
		expect_headroom(test, pool, LIMIT);
	}
}

static void any_context_can_take_what_other_cpus_cached(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE, .limit = LIMIT);
	struct object_set *set = create_object_set(test, pool, LIMIT + 1);

	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		restore_backing(test, pool);
		move_to_cpu(get_nth_cpu(context));
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), LIMIT);
		fail_backing(test, pool);
		for (int i = 0; i < 4; i++) {
			move_to_cpu(get_nth_cpu(i));
			free_last_objects(set, LIMIT / 4);
		}
		run_in(context, fill_set_atomic, set);
		KUNIT_EXPECT_EQ_MSG(test, set->count, LIMIT, "%s", context_names[context]);
		free_all_objects(set);
	}
}

static void a_free_on_any_cpu_creates_headroom_at_once(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .limit = LIMIT);
	struct object_set *set = create_object_set(test, pool, LIMIT + 1);

	for (int i = 0; i < 8; i++) {
		move_to_cpu(get_nth_cpu(i / 2));
		KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), LIMIT);
		move_to_cpu(get_nth_cpu(i));
		free_last_objects(set, 1);
	}
}

static void a_limit_can_be_set_changed_and_removed(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 64, NULL);

	fill_cpu_caches(test, pool);
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 5), 0);
	expect_headroom(test, pool, 5);
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 200), 0);
	expect_headroom(test, pool, 200);
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 1), 0);
	expect_headroom(test, pool, 1);
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, ULONG_MAX), 0);
	alloc_object_set(test, pool, 201);
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 0), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, limit), 0);
	alloc_object_set(test, pool, 1);
}

static void a_limit_below_what_is_live_only_refuses_more(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 64, NULL);
	struct object_set *set = alloc_object_set(test, pool, 10);

	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 4), 0);
	for (; set->count >= 4; free_last_objects(set, 1))
		expect_headroom(test, pool, 0);
	expect_headroom(test, pool, 1);
}

static void the_reserve_does_not_add_to_the_limit(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .limit = 10, .reserve = 4);

	expect_headroom(test, pool, 10);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 4);
}

static void a_request_above_the_limit_never_waits(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .limit = 4, .reserve = 4);
	void *objs[5];

	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, GFP_KERNEL, 5, objs));
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 0);
}

#define THREAD_COUNT 8

struct race {
	struct pool *pool;
	unsigned int share; /* the most that each racer, and the interrupt, holds */
	unsigned int limit;
	atomic_t held, excess, refusals;
};

/* held rises after an allocation and falls before a free, so it never overstates. */
static void alloc_and_free_share(struct race *race, bool pause)
{
	void *objs[16];
	unsigned int n;

	for (n = 0; n < race->share; n++) {
		objs[n] = pool_alloc(race->pool, GFP_NOWAIT_NOWARN);
		if (!objs[n]) {
			atomic_inc(&race->refusals);
			break;
		}
		if (atomic_inc_return(&race->held) > race->limit)
			atomic_inc(&race->excess);
	}
	if (pause)
		schedule_timeout_uninterruptible(1);
	while (n--) {
		atomic_dec(&race->held);
		pool_free(race->pool, objs[n]);
	}
}

static void race_in_interrupt(void *race)
{
	alloc_and_free_share(race, false);
}

static int run_racing_thread(void *race)
{
	for (unsigned int i = 0; !kthread_should_stop(); i++) {
		alloc_and_free_share(race, i % 16 == 0);
		cond_resched();
	}
	return 0;
}

static struct race *run_race(struct kunit *test, unsigned int share, unsigned int limit)
{
	struct race *race = alloc_test_memory(test, sizeof(*race));
	struct test_thread *threads[THREAD_COUNT];
	unsigned long end;

	/* The reserve rules out a refusal for lack of memory. */
	race->pool = make_pool(test, 64, .flags = POOL_NATIVE, .limit = limit, .reserve = limit);
	race->share = share;
	race->limit = limit;
	for (int i = 0; i < THREAD_COUNT; i++)
		threads[i] = fork_thread(test, get_nth_cpu(i), run_racing_thread, race);
	end = jiffies + HZ / 2;
	for (int i = 0; i < 20 || time_before(jiffies, end); i++) {
		smp_call_function_single(get_nth_cpu(i), race_in_interrupt, race, true);
		cond_resched();
	}
	for (int i = 0; i < THREAD_COUNT; i++)
		join_thread(threads[i]);

	KUNIT_EXPECT_EQ(test, STAT(race->pool, failures), atomic_read(&race->refusals));
	expect_headroom(test, race->pool, limit);
	return race;
}

static void racing_callers_never_exceed_the_limit(struct kunit *test)
{
	struct race *race = run_race(test, 16, 20);

	KUNIT_EXPECT_GT(test, atomic_read(&race->refusals), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&race->excess), 0);
}

static void racing_callers_within_the_limit_are_never_refused(struct kunit *test)
{
	struct race *race = run_race(test, 7, 7 * (THREAD_COUNT + 1));

	KUNIT_EXPECT_EQ(test, atomic_read(&race->refusals), 0);
}

static struct kunit_case limit_cases[] = {
	KUNIT_CASE(every_kind_of_call_stops_at_the_limit),
	KUNIT_CASE(what_other_cpus_cached_does_not_count),
	KUNIT_CASE(any_context_can_take_what_other_cpus_cached),
	KUNIT_CASE(a_free_on_any_cpu_creates_headroom_at_once),
	KUNIT_CASE(a_limit_can_be_set_changed_and_removed),
	KUNIT_CASE(a_limit_below_what_is_live_only_refuses_more),
	KUNIT_CASE(the_reserve_does_not_add_to_the_limit),
	KUNIT_CASE(a_request_above_the_limit_never_waits),
	KUNIT_CASE(racing_callers_never_exceed_the_limit),
	KUNIT_CASE(racing_callers_within_the_limit_are_never_refused),
	{},
};

static struct kunit_suite limit_suite = {
	.name = "pool_limit",
	.test_cases = limit_cases,
};

kunit_test_suite(limit_suite);
