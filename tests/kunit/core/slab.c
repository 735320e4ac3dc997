// SPDX-License-Identifier: GPL-2.0
/* Pools of slab objects: POOL_SLAB, and the private cache of accounted objects. */
#include "../support/support.h"

#define CACHED_SLAB (POOL_SLAB | POOL_NATIVE)

static bool is_slab_object(const void *obj)
{
	return folio_test_slab(virt_to_folio(obj));
}

static void objects_are_aligned_disjoint_slab_objects(struct kunit *test)
{
	static const size_t sizes[] = { 1, 8, 20, 64, 1000, SZ_4K, SZ_128K };

	for (unsigned int i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		const size_t size = sizes[i / 2], align = i % 2 ? 64 : 1;
		struct pool *pool = make_pool(test, size, .flags = CACHED_SLAB, .align = align);
		struct object_set *set = alloc_object_set(test, pool, size > SZ_4K ? 3 : 200);

		for (size_t j = 0; j < set->count; j++) {
			KUNIT_ASSERT_TRUE(test, is_slab_object(set->objs[j]));
			KUNIT_ASSERT_EQ(test, (unsigned long)set->objs[j] % align, 0);
			memset(set->objs[j], 0xff, size);
		}
		KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, size));
		free_all_objects(set);
		KUNIT_EXPECT_EQ(test, STAT(pool, live), 0);
		KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
	}
}

static void memory_returns_to_slab(struct kunit *test)
{
	struct pool *pool = make_pool(test, 200, .flags = CACHED_SLAB);
	const u64 initial_bytes = STAT(pool, bytes_held);
	struct object_set *set = alloc_object_set(test, pool, 2000);

	KUNIT_EXPECT_GE(test, STAT(pool, bytes_held), 2000 * 200);
	free_all_objects(set);
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, bytes_held), initial_bytes);

	fill_set(set, GFP_KERNEL);
	free_all_objects(set);
	KUNIT_EXPECT_TRUE(test, wait_until(10 * HZ, STAT(pool, bytes_held) == initial_bytes));
}

static void the_limit_is_exact(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_SLAB, .limit = 100);
	struct object_set *set = create_object_set(test, pool, 101);

	for (unsigned int i = 0; i < 4; i++) {
		move_to_cpu(get_nth_cpu(i));
		fill_set(set, i == 2 ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
		KUNIT_EXPECT_EQ(test, set->count, 100);
		free_all_objects(set);
	}
}

static void the_reserve_serves_every_context(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_SLAB, .reserve = 50);
	struct object_set *set = create_object_set(test, pool, 50);

	pool_shrink(pool);
	fail_backing(test, pool);
	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		run_in(context, fill_set_atomic, set);
		KUNIT_EXPECT_EQ_MSG(test, set->count, 50, "%s", context_names[context]);
		run_in(context, free_all_objects, set);
		KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 50);
	}
}

static void each_object_is_constructed_and_destructed(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *pool = make_pool(test, 48, .flags = POOL_SLAB, COUNTED_BY(counters));
	struct object_set *set = alloc_object_set(test, pool, 300);

	for (size_t i = 0; i < set->count; i++)
		KUNIT_ASSERT_EQ(test, *(u8 *)set->objs[i], CTOR_MARK);
	run_in(IN_IRQS_OFF, free_all_objects, set);
	pool_shrink(pool);
	KUNIT_EXPECT_GE(test, atomic_read(&counters->ctors), 300);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), atomic_read(&counters->ctors));
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->bad_dtors), 0);
}

static void invalid_frees_are_refused(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = CACHED_SLAB);
	struct object_set *set = alloc_object_set(test, pool, 3);
	void *first = set->objs[2], *second = set->objs[1];

	expect_misuse("foreign pointer");
	pool_free(pool, alloc_test_memory(test, 256));
	pool_free(pool, first + 8);
	pool_free(pool, &pool);
	pool_free(pool, (void *)16);

	free_last_objects(set, 2);
	expect_misuse("double free");
	pool_free(pool, first);
	/* Slab has this one again. */
	pool_shrink(pool);
	pool_free(pool, second);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 6);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 1);
}

static void a_deferred_free_happens_once(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_SLAB);
	struct {
		struct rcu_head rcu;
	} *obj = pool_alloc(pool, GFP_KERNEL | __GFP_NOFAIL);

	expect_misuse("double free");
	scoped_guard(rcu) {
		pool_free_rcu(pool, obj, rcu);
		pool_free(pool, obj);
	}
	EXPECT_BEFORE_TIMEOUT(test, !STAT(pool, live));
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
}

static void conflicting_options_are_refused(struct kunit *test)
{
	static const struct pool_opts invalid[] = {
		{ .usersize = 8 },
		{ .flags = POOL_SLAB | POOL_KMALLOC },
		{ .flags = POOL_SLAB | POOL_TYPESAFE_BY_RCU, .ctor = count_ctor_call },
		{ .flags = POOL_SLAB, .useroffset = 8 },
		{ .flags = POOL_SLAB, .useroffset = 60, .usersize = 8 },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(invalid); i++)
		KUNIT_EXPECT_PTR_EQ(test, pool_create("kunit", 64, &invalid[i]), ERR_PTR(-EINVAL));
}

static bool uses_account_cache(struct pool *pool)
{
	pool_free(pool, pool_alloc(pool, GFP_KERNEL_ACCOUNT));
	return STAT(pool, bypassed);
}

static struct pool *prepare_account_cache(struct kunit *test, struct pool *pool)
{
	KUNIT_ASSERT_TRUE(test, wait_until(TEST_TIMEOUT, uses_account_cache(pool)));
	return pool;
}

static void accounted_objects_need_no_chunk(struct kunit *test)
{
	struct pool *pool = prepare_account_cache(test, make_pool(test, 32, .flags = POOL_NATIVE));
	struct object_set *set = create_object_set(test, pool, 500);
	const u64 old_grows = STAT(pool, grows);

	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL_ACCOUNT | __GFP_ZERO), 500);
	KUNIT_EXPECT_NULL(test, memchr_inv(set->objs[499], 0, 32));
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 500);
	KUNIT_EXPECT_EQ(test, STAT(pool, grows), old_grows);
	free_last_objects(set, 250);
	run_in(IN_RAW_SPINLOCK, free_all_objects, set);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, cached), 0);
}

static void a_later_limit_counts_accounted_objects(struct kunit *test)
{
	struct pool *pool = prepare_account_cache(test, make_pool(test, 32, .flags = POOL_NATIVE));
	struct object_set *earlier = create_object_set(test, pool, 30);
	struct object_set *later = create_object_set(test, pool, 100);

	fill_set(earlier, GFP_KERNEL_ACCOUNT);
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 50), 0);
	fill_set(later, GFP_KERNEL_ACCOUNT);
	KUNIT_EXPECT_EQ(test, later->count, 20);
	free_all_objects(earlier);
	fill_set(later, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, later->count, 50);
}

static void accounted_objects_do_not_refill_the_reserve(struct kunit *test)
{
	struct pool *pool = make_pool(test, 32, .flags = POOL_NATIVE, .reserve = 4);
	struct object_set *reserved = create_object_set(test, pool, PAGE_SIZE / 4);
	/* The first has a single chunk, and the second is from the cache. */
	void *first = pool_alloc(pool, GFP_KERNEL_ACCOUNT);
	void *second = pool_alloc(prepare_account_cache(test, pool), GFP_KERNEL_ACCOUNT);

	fail_backing(test, pool);
	fill_set_atomic(reserved);
	pool_free(pool, first);
	pool_free(pool, second);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 0);
}

static void a_double_free_of_an_accounted_object_is_refused(struct kunit *test)
{
	struct pool *pool = prepare_account_cache(test, make_pool(test, 32, .flags = POOL_NATIVE));
	struct object_set *set = create_object_set(test, pool, 3);
	void *last;

	fill_set(set, GFP_KERNEL_ACCOUNT);
	last = set->objs[2];
	free_last_objects(set, 2);
	expect_misuse("double free");
	pool_free(pool, last);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 1);
}

static void an_accounted_object_outlives_its_pool(struct kunit *test)
{
	struct pool *pool = prepare_account_cache(test, make_pool(test, 32, .flags = POOL_NATIVE));
	void *obj = pool_alloc(pool, GFP_KERNEL_ACCOUNT | __GFP_NOFAIL);

	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
	pool_free(pool, memset(obj, 0, 32));
}

static struct kunit_case slab_cases[] = {
	KUNIT_CASE(objects_are_aligned_disjoint_slab_objects),
	KUNIT_CASE(memory_returns_to_slab),
	KUNIT_CASE(the_limit_is_exact),
	KUNIT_CASE(the_reserve_serves_every_context),
	KUNIT_CASE(each_object_is_constructed_and_destructed),
	KUNIT_CASE(invalid_frees_are_refused),
	KUNIT_CASE(a_deferred_free_happens_once),
	KUNIT_CASE(conflicting_options_are_refused),
	KUNIT_CASE(accounted_objects_need_no_chunk),
	KUNIT_CASE(a_later_limit_counts_accounted_objects),
	KUNIT_CASE(accounted_objects_do_not_refill_the_reserve),
	KUNIT_CASE(a_double_free_of_an_accounted_object_is_refused),
	KUNIT_CASE(an_accounted_object_outlives_its_pool),
	{},
};

static struct kunit_suite slab_suite = {
	.name = "pool_slab",
	.test_cases = slab_cases,
};

kunit_test_suite(slab_suite);
