// SPDX-License-Identifier: GPL-2.0
/* Fault injection, and what the pool does when each of its own requests fails. */
#include "../support/support.h"

#define set_fault(test, pool, ...) \
	KUNIT_ASSERT_EQ(test, pool_set_fault(pool, &(struct pool_fault){ __VA_ARGS__ }), 0)

/* Make @n calls, and set a bit for each that fails. */
static unsigned long *record_failures(struct kunit *test, struct pool *pool, unsigned int n)
{
	unsigned long *failed = alloc_test_memory(test, BITS_TO_LONGS(n) * sizeof(long));

	for (unsigned int i = 0; i < n; i++) {
		void *obj = pool_alloc(pool, GFP_KERNEL);

		__assign_bit(i, failed, !obj);
		pool_free(pool, obj);
	}
	return failed;
}

static void the_nth_call_fails_once_even_with_a_warm_cache(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 64, NULL);

	for (unsigned int nth = 1; nth <= 20; nth++) {
		free_all_objects(alloc_object_set(test, pool, 30));
		set_fault(test, pool, .site = POOL_FAULT_CALLS, .nth = nth);
		KUNIT_EXPECT_EQ(test, *record_failures(test, pool, 30), BIT(nth - 1));
		KUNIT_EXPECT_EQ(test, STAT(pool, failures), nth);
		restore_backing(test, pool);
	}
}

static void a_seed_selects_the_same_share_every_time(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	static const u32 seeds[] = { 7, 7, 8 };
	unsigned long *runs[ARRAY_SIZE(seeds)];

	for (int i = 0; i < ARRAY_SIZE(seeds); i++) {
		set_fault(test, pool, .site = POOL_FAULT_CALLS, .per_million = 250000,
			  .seed = seeds[i]);
		runs[i] = record_failures(test, pool, 1000);
		KUNIT_EXPECT_GT(test, bitmap_weight(runs[i], 1000), 200);
		KUNIT_EXPECT_LT(test, bitmap_weight(runs[i], 1000), 300);
	}
	KUNIT_EXPECT_TRUE(test, bitmap_equal(runs[0], runs[1], 1000));
	KUNIT_EXPECT_FALSE(test, bitmap_equal(runs[0], runs[2], 1000));
	restore_backing(test, pool);
	KUNIT_EXPECT_EQ(test, *record_failures(test, pool, 30), 0);
}

static void every_kind_of_call_can_fail_and_no_other_pool_does(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 64, NULL),
		    *other = create_test_pool(test, 64, NULL);
	void *objs[3];

	free_all_objects(alloc_object_set(test, pool, 10));
	set_fault(test, pool, .site = POOL_FAULT_CALLS, .per_million = POOL_FAULT_ALWAYS);
	KUNIT_EXPECT_NULL(test, pool_zalloc(pool, GFP_ATOMIC));
	KUNIT_EXPECT_NULL(test, pool_alloc_node(pool, GFP_KERNEL, numa_mem_id()));
	KUNIT_EXPECT_NULL(test, pool_alloc_wait(pool, GFP_KERNEL, TEST_TIMEOUT));
	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, GFP_KERNEL, ARRAY_SIZE(objs), objs));
	KUNIT_EXPECT_EQ(test, STAT(pool, failures), 4);
	KUNIT_EXPECT_EQ(test, *record_failures(test, other, 30), 0);
}

static void a_call_that_is_promised_an_object_is_not_failed(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 64, NULL);
	struct object_set *set = create_object_set(test, pool, 2);

	set_fault(test, pool, .site = POOL_FAULT_CALLS, .per_million = POOL_FAULT_ALWAYS);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL | __GFP_NOFAIL), 2);
	free_all_objects(set);
	KUNIT_ASSERT_EQ(test, pool_set_reserve(pool, 2), 0);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), 0);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), 2);
}

static void a_failing_backing_leaves_what_the_pool_holds(struct kunit *test)
{
	struct pool *pool = make_pool(test, 512, .flags = POOL_NATIVE);
	struct object_set *set = create_object_set(test, pool, PAGE_SIZE / 512 + 1);

	move_to_cpu(get_nth_cpu(0));
	alloc_object_set(test, pool, 1);
	fail_backing(test, pool);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), PAGE_SIZE / 512 - 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, grows), 1);
	restore_backing(test, pool);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), set->capacity);
}

static void an_invalid_fault_is_refused_and_changes_nothing(struct kunit *test)
{
	static const struct pool_fault bad[] = {
		{ .site = POOL_FAULT_BACKING + 1 },
		{ .site = POOL_FAULT_CALLS, .per_million = POOL_FAULT_ALWAYS + 1 },
	};
	struct pool *pool = make_pool(test, 64, .fault = { POOL_FAULT_CALLS, .nth = 2 });

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		const struct pool_opts opts = { .fault = bad[i] };

		KUNIT_EXPECT_EQ(test, pool_set_fault(pool, &bad[i]), -EINVAL);
		KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pool_create("kunit", 64, &opts)), -EINVAL);
	}
	KUNIT_EXPECT_EQ(test, *record_failures(test, pool, 30), BIT(1));
}

#define OBJECT_SIZE	  1024
#define LIFECYCLE_OBJECTS 6
/* More than the requests of one life cycle. */
#define MAX_REQUESTS (40 + 2 * nr_cpu_ids)

static u64 shrink_and_get_bytes_held(struct pool *pool)
{
	pool_shrink(pool);
	return STAT(pool, bytes_held);
}

/* Returns whether the client saw a failure. Sets *@left to the bytes held at the end. */
static bool run_lifecycle(struct kunit *test, const struct pool_opts *opts, u64 expected_bytes,
			  u64 *left)
{
	struct pool *pool = pool_create("kunit", OBJECT_SIZE, opts);
	void *objs[LIFECYCLE_OBJECTS], *charged;
	bool refused;

	if (IS_ERR(pool)) {
		KUNIT_EXPECT_EQ(test, PTR_ERR(pool), -ENOMEM);
		return true;
	}
	charged = pool_alloc(pool, GFP_NOWAIT_NOWARN | __GFP_ACCOUNT);
	refused = !pool_alloc_bulk(pool, GFP_NOWAIT_NOWARN, LIFECYCLE_OBJECTS, objs);
	pool_free_bulk(pool, refused ? 0 : LIFECYCLE_OBJECTS, objs);
	pool_free(pool, charged);
	refused |= pool_set_reserve(pool, opts->reserve + 2) != 0;

	KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, 0), 0);
	KUNIT_EXPECT_EQ(test, pool_validate(pool), 0);
	/* The worker may still be making a chunk for the reserve. Leaked memory never goes. */
	EXPECT_BEFORE_TIMEOUT(test, (*left = shrink_and_get_bytes_held(pool)) <= expected_bytes);
	KUNIT_EXPECT_EQ(test, pool_destroy(pool), 0);
	return refused || !charged;
}

static void fail_each_request(struct kunit *test, struct pool_opts opts)
{
	unsigned int last_refusal = 0;
	u64 expected_bytes, left;

	move_to_cpu(get_nth_cpu(0));
	KUNIT_ASSERT_FALSE(test, run_lifecycle(test, &opts, U64_MAX, &expected_bytes));
	opts.fault.site = POOL_FAULT_BACKING;
	for (opts.fault.nth = 1; opts.fault.nth <= MAX_REQUESTS; opts.fault.nth++) {
		left = 0;
		if (run_lifecycle(test, &opts, expected_bytes, &left))
			last_refusal = opts.fault.nth;
		KUNIT_EXPECT_LE_MSG(test, left, expected_bytes, "request %u", opts.fault.nth);
	}
	KUNIT_EXPECT_GT(test, last_refusal, 0);
	KUNIT_EXPECT_LT(test, last_refusal, MAX_REQUESTS - 4);
}

static void each_request_to_the_backing_can_fail_with_nothing_lost(struct kunit *test)
{
	static const unsigned int flags[] = { POOL_NATIVE, POOL_NATIVE | POOL_KMALLOC,
					      POOL_NATIVE | POOL_DEBUG, POOL_PASSTHROUGH };

	for (int i = 0; i < ARRAY_SIZE(flags); i++)
		fail_each_request(test, (struct pool_opts){ .flags = flags[i], .reserve = 3 });
}

static void constructors_balance_whichever_request_fails(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool_opts opts = { .flags = POOL_NATIVE, .reserve = 9, COUNTED_BY(counters) };

	fail_each_request(test, opts);
	opts.region_size = 20 * OBJECT_SIZE;
	opts.region = alloc_test_memory(test, opts.region_size);
	fail_each_request(test, opts);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), atomic_read(&counters->ctors));
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->bad_dtors), 0);
}

static struct kunit_case fault_cases[] = {
	KUNIT_CASE(the_nth_call_fails_once_even_with_a_warm_cache),
	KUNIT_CASE(a_seed_selects_the_same_share_every_time),
	KUNIT_CASE(every_kind_of_call_can_fail_and_no_other_pool_does),
	KUNIT_CASE(a_call_that_is_promised_an_object_is_not_failed),
	KUNIT_CASE(a_failing_backing_leaves_what_the_pool_holds),
	KUNIT_CASE(an_invalid_fault_is_refused_and_changes_nothing),
	KUNIT_CASE(each_request_to_the_backing_can_fail_with_nothing_lost),
	KUNIT_CASE(constructors_balance_whichever_request_fails),
	{},
};

static struct kunit_suite fault_suite = {
	.name = "pool_fault",
	.test_cases = fault_cases,
};

kunit_test_suite(fault_suite);
