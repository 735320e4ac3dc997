// SPDX-License-Identifier: GPL-2.0
/* Destroying a pool, with and without live objects. Unloading has a scenario of its own. */
#include "../support/support.h"

static void destroy_drains_every_cpu(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *pool = make_pool(test, 64, .reserve = 5, COUNTED_BY(counters));
	struct kmsg_dump_iter mark = mark_log();

	for (int i = 0; i < num_online_cpus(); i++) {
		move_to_cpu(get_nth_cpu(i));
		free_all_objects(alloc_object_set(test, pool, 100));
	}
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), atomic_read(&counters->ctors));
	KUNIT_EXPECT_EQ(test, count_log_lines(mark, "pool \"kunit"), 0);
}

static void leak_three_objects(struct kunit *test, struct pool *pool)
{
	struct object_set *set = alloc_object_set(test, pool, 1000), *others;
	struct kmsg_dump_iter mark = mark_log();

	swap(set->objs[1], set->objs[500]);
	swap(set->objs[2], set->objs[999]);
	free_last_objects(set, 997);
	for (int i = 0; i < 3; i++)
		memset(set->objs[i], 0x5a, 64);

	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
	KUNIT_EXPECT_EQ(test,
			count_log_lines(mark, "pool \"kunit\": destroyed with 3 live objects"), 1);

	/* If their memory had been released, these objects would probably reuse it. */
	others = create_object_set(test, make_pool(test, 64, .flags = POOL_NATIVE), 1000);
	KUNIT_EXPECT_EQ(test, fill_set(others, GFP_KERNEL | __GFP_ZERO), 1000);
	while (set->count) {
		KUNIT_EXPECT_NULL(test, memchr_inv(set->objs[set->count - 1], 0x5a, 64));
		free_last_objects(set, 1);
	}
}

static void leaked_objects_are_counted_and_stay_valid(struct kunit *test)
{
	leak_three_objects(test, create_test_pool(test, 64, NULL));
}

static void leaks_are_counted_apart_from_the_reserve(struct kunit *test)
{
	leak_three_objects(test,
			   make_pool(test, 64, .flags = POOL_NATIVE, .reserve = 10, .limit = 1000));
}

static void no_callback_runs_after_destroy(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *pool = make_pool(test, 64, COUNTED_BY(counters));
	struct object_set *set = alloc_object_set(test, pool, 100);
	int dtors;

	free_last_objects(set, 97);
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
	dtors = atomic_read(&counters->dtors);
	KUNIT_EXPECT_EQ(test, dtors, atomic_read(&counters->ctors) - 3);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, *(u8 *)set->objs[i], CTOR_MARK);

	free_all_objects(set);
	pool_advance_aging();
	rcu_barrier();
	pool_advance_aging();
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), dtors);
}

static void allocating_after_destroy_is_refused(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 64, NULL);

	free_last_objects(alloc_object_set(test, pool, 5), 4);
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
	expect_misuse("use after destroy");
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, GFP_KERNEL | __GFP_NOFAIL));
}

static void the_last_free_may_come_from_any_context(struct kunit *test)
{
	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		struct pool *pool = create_test_pool(test, 64, NULL);
		struct object_set *set = alloc_object_set(test, pool, 2);

		KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
		run_in(context, free_all_objects, set);
	}
}

static struct kunit_case teardown_cases[] = {
	KUNIT_CASE(destroy_drains_every_cpu),
	KUNIT_CASE(leaked_objects_are_counted_and_stay_valid),
	KUNIT_CASE(leaks_are_counted_apart_from_the_reserve),
	KUNIT_CASE(no_callback_runs_after_destroy),
	KUNIT_CASE(allocating_after_destroy_is_refused),
	KUNIT_CASE(the_last_free_may_come_from_any_context),
	{},
};

static struct kunit_suite teardown_suite = {
	.name = "pool_teardown",
	.test_cases = teardown_cases,
};

kunit_test_suite(teardown_suite);
