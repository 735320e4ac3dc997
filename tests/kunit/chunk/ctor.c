// SPDX-License-Identifier: GPL-2.0
/* Constructed state. */
#include "../support/support.h"

static void expect_constructed(struct kunit *test, const struct object_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		KUNIT_ASSERT_EQ(test, *(u8 *)set->objs[i], CTOR_MARK);
}

static void expect_balanced(struct kunit *test, struct callback_counters *counters)
{
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), atomic_read(&counters->ctors));
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->bad_dtors), 0);
}

static void the_ctor_runs_once_a_slot(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE, COUNTED_BY(counters));
	struct object_set *set = create_object_set(test, pool, 10);

	move_to_cpu(get_nth_cpu(0));
	for (int round = 0; round < 50; round++) {
		free_all_objects(set);
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), 10);
		expect_constructed(test, set);
	}
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->ctors),
			10 + STAT(pool, cached) + STAT(pool, free));
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), 0);
}

static void shrink_and_destroy_balance_the_ctor(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *pool = make_pool(test, 100, COUNTED_BY(counters));
	struct object_set *set = alloc_object_set(test, pool, 300);

	expect_constructed(test, set);
	free_all_objects(set);
	pool_shrink(pool);
	expect_balanced(test, counters);

	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL_ACCOUNT), 300);
	expect_constructed(test, set);
	free_all_objects(set);
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), 0);
	KUNIT_EXPECT_GE(test, atomic_read(&counters->ctors), 600);
	expect_balanced(test, counters);
}

static void a_ctor_that_fails_part_way_leaks_nothing(struct kunit *test)
{
	static const u16 failures[] = { 1, 2, 7, PAGE_SIZE / 256 + 1, PAGE_SIZE / 256 + 2 };

	move_to_cpu(get_nth_cpu(0));
	for (int i = 0; i < ARRAY_SIZE(failures); i++) {
		struct callback_counters *counters = create_counters(test);
		struct pool *pool = make_pool(test, 256, COUNTED_BY(counters));
		struct object_set *set = create_object_set(test, pool, failures[i] + 10);
		const u64 empty = STAT(pool, bytes_held);

		counters->fail_from = failures[i];
		KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), failures[i] - 1);
		WRITE_ONCE(counters->fail_from, 0);
		KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), set->capacity);
		expect_constructed(test, set);

		free_all_objects(set);
		pool_shrink(pool);
		expect_balanced(test, counters);
		KUNIT_EXPECT_EQ(test, STAT(pool, bytes_held), empty);
	}
}

static void a_ctor_that_fails_the_reserve_fails_the_pool(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool_opts opts = { .reserve = 10, COUNTED_BY(counters) };

	counters->fail_from = 6;
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pool_create("refused", 64, &opts)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->ctors), 5);
	expect_balanced(test, counters);
}

struct owner {
	struct pool *pool;
	struct task_struct *freeing;
	atomic_t dtors_in_free;
};

/* Lockdep and the checks on sleeping object if a lock is held, or @gfp is wrong. */
static int attach_buffer(void *obj, gfp_t gfp, void *arg)
{
	struct owner *owner = arg;

	STAT(owner->pool, live);
	*(void **)obj = kmalloc(16, gfp);
	return *(void **)obj ? 0 : -ENOMEM;
}

static void detach_buffer(void *obj, void *arg)
{
	struct owner *owner = arg;

	might_sleep();
	if (current == READ_ONCE(owner->freeing))
		atomic_inc(&owner->dtors_in_free);
	kfree(*(void **)obj);
}

static void callbacks_may_allocate_and_never_run_in_a_free(struct kunit *test)
{
	static const unsigned int backings[] = { POOL_NATIVE, POOL_PASSTHROUGH };

	for (int i = 0; i < ARRAY_SIZE(backings); i++) {
		struct owner *owner = alloc_test_memory(test, sizeof(*owner));
		struct object_set *set;

		owner->pool = make_pool(test, 512, .flags = backings[i], .ctor = attach_buffer,
					.dtor = detach_buffer, .arg = owner);
		set = create_object_set(test, owner->pool, 50);
		alloc_object_set(test, owner->pool, 50);
		run_in(IN_SPINLOCK, fill_set_atomic, set);
		KUNIT_EXPECT_EQ(test, set->count, 50);

		WRITE_ONCE(owner->freeing, current);
		free_all_objects(set);
		WRITE_ONCE(owner->freeing, NULL);
		KUNIT_EXPECT_EQ(test, atomic_read(&owner->dtors_in_free), 0);
	}
}

static struct kunit_case ctor_cases[] = {
	KUNIT_CASE(the_ctor_runs_once_a_slot),
	KUNIT_CASE(shrink_and_destroy_balance_the_ctor),
	KUNIT_CASE(a_ctor_that_fails_part_way_leaks_nothing),
	KUNIT_CASE(a_ctor_that_fails_the_reserve_fails_the_pool),
	KUNIT_CASE(callbacks_may_allocate_and_never_run_in_a_free),
	{},
};

static struct kunit_suite ctor_suite = {
	.name = "pool_ctor",
	.test_cases = ctor_cases,
};

kunit_test_suite(ctor_suite);
