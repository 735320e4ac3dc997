// SPDX-License-Identifier: GPL-2.0
/* POOL_NMI_SAFE, which treats a caller with interrupts off as an NMI. nmi.sh sends real ones. */
#include "../support/support.h"

#define make_nmi_pool(test, size, ...) make_pool(test, size, .flags = POOL_NMI_SAFE, __VA_ARGS__)

static size_t fill_locklessly(struct object_set *set)
{
	run_in(IN_IRQS_OFF, fill_set_atomic, set);
	return set->count;
}

static void wait_for_stock(struct kunit *test, struct pool *pool, u64 count)
{
	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, reserved) == STAT(pool, reserve) + count);
}

static void the_stock_holds_the_reserve_for_every_size(struct kunit *test)
{
	static const size_t sizes[] = { 1, 7, 8, 200, PAGE_SIZE - 16, 9000 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes) && sizes[i] < SZ_32K; i++) {
		struct pool *pool = make_nmi_pool(test, sizes[i], .reserve = 40, .align = 1);
		struct object_set *set = create_object_set(test, pool, 41);

		pool_shrink(pool);
		KUNIT_EXPECT_EQ(test, fill_locklessly(set), 40);
		KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, sizes[i]));
		for (size_t j = 0; j < set->count; j++)
			memset(set->objs[j], 0xff, sizes[i]);
		wait_for_stock(test, pool, 40);
		run_in(IN_IRQS_OFF, free_all_objects, set);
		KUNIT_EXPECT_EQ(test, STAT(pool, frees), 40);
		KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
	}
}

static void the_stock_follows_the_reserve(struct kunit *test)
{
	struct pool *pool = make_nmi_pool(test, 64, .reserve = 0);
	struct object_set *set = create_object_set(test, pool, 3000);
	const u64 empty_bytes = STAT(pool, bytes_held);

	KUNIT_ASSERT_EQ(test, pool_set_reserve(pool, 600), 0);
	KUNIT_ASSERT_EQ(test, pool_set_reserve(pool, 2000), 0);
	KUNIT_ASSERT_EQ(test, pool_set_reserve(pool, 1000), 0);
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, fill_locklessly(set), 1000);
	KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, 64));
	run_in(IN_IRQS_OFF, free_all_objects, set);
	KUNIT_ASSERT_EQ(test, pool_set_reserve(pool, 0), 0);
	EXPECT_BEFORE_TIMEOUT(test, (pool_shrink(pool), STAT(pool, bytes_held) == empty_bytes));
}

static void the_limit_is_exact_for_both_kinds_of_caller(struct kunit *test)
{
	struct pool *pool = make_nmi_pool(test, 64, .reserve = 30, .limit = 50);
	struct object_set *locked = create_object_set(test, pool, 51);
	struct object_set *lockless = create_object_set(test, pool, 51);

	KUNIT_EXPECT_EQ(test, fill_set(locked, GFP_NOWAIT_NOWARN), 50);
	KUNIT_EXPECT_EQ(test, fill_locklessly(lockless), 0);
	free_last_objects(locked, 10);
	KUNIT_EXPECT_EQ(test, fill_locklessly(lockless), 10);
	free_all_objects(locked);
	wait_for_stock(test, pool, 30);

	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 35), 0);
	KUNIT_EXPECT_LE(test, STAT(pool, reserved), 30 + 25);
	/* The worker may be refilling the stock, and hold some of the headroom. */
	wait_for_stock(test, pool, 25);
	KUNIT_EXPECT_EQ(test, fill_locklessly(lockless), 35);
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 0), 0);
	wait_for_stock(test, pool, 30);
}

static int alloc_and_free(void *pool)
{
	void *obj = pool_alloc_wait(pool, GFP_KERNEL, TEST_TIMEOUT);

	pool_free(pool, obj);
	return obj ? 0 : -ETIMEDOUT;
}

static void a_lockless_free_reaches_a_waiter(struct kunit *test)
{
	struct pool *pool = make_nmi_pool(test, 64, .reserve = 4, .limit = 4);
	struct object_set *set = alloc_object_set(test, pool, 4);
	struct test_thread *waiter = fork_thread(test, ANY_CPU, alloc_and_free, pool);

	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, waiters));
	run_in(IN_IRQS_OFF, free_all_objects, set);
	KUNIT_EXPECT_EQ(test, join_thread(waiter), 0);
	wait_for_stock(test, pool, 4);
}

static void without_memory_frees_refill_the_stock(struct kunit *test)
{
	struct pool *pool = make_nmi_pool(test, PAGE_SIZE / 2, .reserve = 8);
	struct object_set *set = create_object_set(test, pool, 1000);

	fail_backing(test, pool);
	EXPECT_BEFORE_TIMEOUT(test,
			      (fill_locklessly(set), !STAT(pool, cached) && !STAT(pool, free) &&
							     STAT(pool, reserved) == 8));
	free_all_objects(set);
	wait_for_stock(test, pool, 8);
	restore_backing(test, pool);
}

static void bulk_zeroing_and_faults_work_without_locks(struct kunit *test)
{
	struct pool *pool = make_nmi_pool(test, 64, .reserve = 8);
	const struct pool_fault fault = { POOL_FAULT_CALLS, .nth = 1 };
	bool too_many, all;
	void *objs[9], *zeroed, *faulted;

	pool_shrink(pool);
	scoped_guard(irqsave) {
		too_many = pool_alloc_bulk(pool, GFP_NOWAIT_NOWARN, 9, objs);
		all = pool_alloc_bulk(pool, GFP_NOWAIT_NOWARN | __GFP_ACCOUNT, 8, objs);
		for (int i = 0; all && i < 8; i++)
			memset(objs[i], 0xff, 64);
		pool_free_bulk(pool, all ? 8 : 0, objs);
		zeroed = pool_zalloc(pool, GFP_NOWAIT_NOWARN);
	}
	KUNIT_EXPECT_FALSE(test, too_many);
	KUNIT_EXPECT_TRUE(test, all);
	KUNIT_ASSERT_NOT_NULL(test, zeroed);
	KUNIT_EXPECT_NULL(test, memchr_inv(zeroed, 0, 64));
	pool_free(pool, zeroed);

	wait_for_stock(test, pool, 8);
	KUNIT_ASSERT_EQ(test, pool_set_fault(pool, &fault), 0);
	scoped_guard(irqsave)
		faulted = pool_alloc(pool, GFP_NOWAIT_NOWARN);
	KUNIT_EXPECT_NULL(test, faulted);
	KUNIT_EXPECT_EQ(test, STAT(pool, failures), 2);
}

static void a_stocked_object_cannot_be_freed_again(struct kunit *test)
{
	struct pool *pool = make_nmi_pool(test, 64, .reserve = 2, .limit = 2);
	struct object_set *set = alloc_object_set(test, pool, 2);

	free_all_objects(set);
	wait_for_stock(test, pool, 2);
	expect_misuse("double free");
	pool_free(pool, set->objs[0]);
	scoped_guard(irqsave)
		pool_free(pool, set->objs[1]);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 2);
	KUNIT_EXPECT_EQ(test, STAT(pool, frees), 2);
}

static bool is_pool_slot(const void *obj)
{
	guard(rcu)();
	return pool_range_has_slot(pool_lookup_slot_range(obj), obj);
}

static void a_lockless_free_releases_a_destroyed_pool(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *pool = make_nmi_pool(test, 64, .reserve = 8, COUNTED_BY(counters));
	struct object_set *set = alloc_object_set(test, pool, 20);
	void *obj = set->objs[0];

	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->ctors) - atomic_read(&counters->dtors), 20);
	run_in(IN_IRQS_OFF, free_all_objects, set);
	EXPECT_BEFORE_TIMEOUT(test, !is_pool_slot(obj));
}

static void options_that_need_locks_are_refused(struct kunit *test)
{
	static u8 region[256];
	const struct pool_opts invalid[] = {
		{ .flags = POOL_NMI_SAFE | POOL_DEBUG },
		{ .flags = POOL_NMI_SAFE | POOL_PASSTHROUGH },
		{ .flags = POOL_NMI_SAFE | POOL_SLAB },
		{ .flags = POOL_NMI_SAFE, .region = region, .region_size = sizeof(region) },
	};
	const struct pool_opts valid = { .flags = POOL_NMI_SAFE };
	const struct pool_heap_opts heap_opts = { .flags = POOL_NMI_SAFE };

	for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
		KUNIT_EXPECT_EQ(test, PTR_ERR(pool_create("invalid", 8, &invalid[i])), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(pool_create("invalid", SZ_64K - 7, &valid)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(pool_heap_create("invalid", &heap_opts)), -EINVAL);
}

static struct kunit_case nmi_cases[] = {
	KUNIT_CASE(the_stock_holds_the_reserve_for_every_size),
	KUNIT_CASE(the_stock_follows_the_reserve),
	KUNIT_CASE(the_limit_is_exact_for_both_kinds_of_caller),
	KUNIT_CASE(a_lockless_free_reaches_a_waiter),
	KUNIT_CASE(without_memory_frees_refill_the_stock),
	KUNIT_CASE(bulk_zeroing_and_faults_work_without_locks),
	KUNIT_CASE(a_stocked_object_cannot_be_freed_again),
	KUNIT_CASE(a_lockless_free_releases_a_destroyed_pool),
	KUNIT_CASE(options_that_need_locks_are_refused),
	{},
};

static struct kunit_suite nmi_suite = {
	.name = "pool_nmi",
	.test_cases = nmi_cases,
};

kunit_test_suite(nmi_suite);
