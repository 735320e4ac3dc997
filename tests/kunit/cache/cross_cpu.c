// SPDX-License-Identifier: GPL-2.0
/* Objects that are allocated on one CPU and freed on another. */
#include "../support/support.h"

#define BATCH_SIZE	500
#define WARM_UP_ROUNDS	16
#define MEASURED_ROUNDS 28

static int get_cpu_count(void)
{
	return min(num_online_cpus(), 4U);
}

/*
 * Batches are allocated on one of the first @producers CPUs, and freed on one of the others.
 * Returns the locks that @round_count of them take.
 */
static u64 run_rounds(struct kunit *test, struct object_set *set, int producers, gfp_t gfp,
		      int round_count)
{
	const int consumers = get_cpu_count() - producers;
	const u64 initial_locks = STAT(set->pool, locks);

	for (int round = 0; round < round_count; round++) {
		move_to_cpu(get_nth_cpu(round % producers));
		KUNIT_ASSERT_EQ(test, fill_set(set, gfp), BATCH_SIZE);
		move_to_cpu(get_nth_cpu(producers + round % consumers));
		free_all_objects(set);
	}
	return STAT(set->pool, locks) - initial_locks;
}

static void expect_flat_and_batched(struct kunit *test, int producers, gfp_t gfp)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	struct object_set *set = create_object_set(test, pool, BATCH_SIZE);
	const u64 max_locks = 2 * MEASURED_ROUNDS * BATCH_SIZE / 16;

	require_cpus(test, 2);
	run_rounds(test, set, producers, gfp, WARM_UP_ROUNDS);
	/* While the host is slow, aging ticks drain the caches and keep the magazines small. */
	EXPECT_BEFORE_TIMEOUT(test,
			      run_rounds(test, set, producers, gfp, MEASURED_ROUNDS) <= max_locks);
	/* Twice as many objects have passed through as this allows. */
	KUNIT_EXPECT_LE(test, STAT(pool, cached) + STAT(pool, free),
			(WARM_UP_ROUNDS + MEASURED_ROUNDS) * BATCH_SIZE / 2);
}

static void one_producer_supplies_many_consumers(struct kunit *test)
{
	expect_flat_and_batched(test, 1, GFP_KERNEL);
}

static void many_producers_supply_one_consumer(struct kunit *test)
{
	expect_flat_and_batched(test, get_cpu_count() - 1, GFP_KERNEL);
}

static void producers_that_cannot_block_are_batched_too(struct kunit *test)
{
	expect_flat_and_batched(test, get_cpu_count() / 2, GFP_NOWAIT_NOWARN);
}

struct exchange {
	struct pool *pool;
	void *slots[64];
};

static int swap_objects(void *arg)
{
	struct exchange *exchange = arg;

	for (unsigned int i = 0; !kthread_should_stop(); i++) {
		void *obj = pool_alloc(exchange->pool, GFP_KERNEL);

		pool_free(exchange->pool, xchg(&exchange->slots[i * 7 % 64], obj));
		cond_resched();
	}
	return 0;
}

static void statistics_stay_nonnegative_under_traffic_and_shrinking(struct kunit *test)
{
	struct exchange *exchange = alloc_test_memory(test, sizeof(*exchange));
	struct pool *pool = create_test_pool(test, 64, NULL);
	struct pool_stats stats;
	struct test_thread *threads[3];

	exchange->pool = pool;
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = fork_thread(test, get_nth_cpu(i), swap_objects, exchange);
	for (int i = 0; i < 5; i++) {
		pool_shrink(pool);
		KUNIT_EXPECT_EQ(test, pool_validate(pool), 0);
		pool_get_stats(pool, &stats);
		for (s64 *field = (s64 *)&stats; field < (s64 *)(&stats + 1); field++)
			KUNIT_EXPECT_GE(test, *field, 0);
	}
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		join_thread(threads[i]);

	pool_free_bulk(pool, ARRAY_SIZE(exchange->slots), exchange->slots);
	pool_get_stats(pool, &stats);
	KUNIT_EXPECT_GT(test, stats.allocs, 0);
	KUNIT_EXPECT_EQ(test, stats.frees, stats.allocs);
	KUNIT_EXPECT_EQ(test, stats.failures + stats.misuses, 0);
}

/* The race is too narrow to wait for, so this simulates what another CPU would see. */
static void a_reader_that_races_a_pop_counts_no_free(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	struct pool_fastpath *fastpath = raw_cpu_ptr(pool_get_fastpath(pool));
	struct pool_stats stats;

	alloc_object_set(test, pool, 4);
	data_race(fastpath->allocs--); /* the worker reads it */
	pool_get_stats(pool, &stats);
	data_race(fastpath->allocs++); /* likewise */
	KUNIT_EXPECT_EQ(test, stats.frees, 0);
}

static struct kunit_case cross_cpu_cases[] = {
	KUNIT_CASE(one_producer_supplies_many_consumers),
	KUNIT_CASE(many_producers_supply_one_consumer),
	KUNIT_CASE(producers_that_cannot_block_are_batched_too),
	KUNIT_CASE(statistics_stay_nonnegative_under_traffic_and_shrinking),
	KUNIT_CASE(a_reader_that_races_a_pop_counts_no_free),
	{},
};

static struct kunit_suite cross_cpu_suite = {
	.name = "pool_cross_cpu",
	.test_cases = cross_cpu_cases,
};

kunit_test_suite(cross_cpu_suite);
