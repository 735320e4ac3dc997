// SPDX-License-Identifier: GPL-2.0
/* pool_free_rcu() and type-safe pools. */
#include "../support/support.h"

struct item {
	u64 before;
	struct rcu_head rcu;
	u64 after;
};

#define CANARY 0x0123456789abcdefULL

static void free_all_by_rcu(void *arg)
{
	struct object_set *set = arg;

	while (set->count) {
		struct item *item = set->objs[--set->count];

		item->before = CANARY;
		item->after = CANARY;
		pool_free_rcu(set->pool, item, rcu);
	}
}

struct reader {
	bool reading, finished;
};

static int hold_rcu_read_lock(void *arg)
{
	struct reader *reader = arg;

	rcu_read_lock();
	WRITE_ONCE(reader->reading, true);
	mdelay(150);
	WRITE_ONCE(reader->finished, true);
	rcu_read_unlock();
	return 0;
}

static struct reader *start_reader(struct kunit *test)
{
	struct reader *reader = alloc_test_memory(test, sizeof(*reader));

	move_to_cpu(get_nth_cpu(0));
	fork_thread(test, get_nth_cpu(1), hold_rcu_read_lock, reader);
	EXPECT_BEFORE_TIMEOUT(test, READ_ONCE(reader->reading));
	return reader;
}

static void deferred_objects_stay_live_and_intact_for_a_reader(struct kunit *test)
{
	struct pool *pool = make_pool(test, sizeof(struct item), .limit = 100);
	struct object_set *set = alloc_object_set(test, pool, 100);
	size_t intact = 0, live;
	void *extra;

	rcu_read_lock();
	free_all_by_rcu(set);
	mdelay(50);
	live = STAT(pool, live);
	extra = pool_alloc(pool, GFP_NOWAIT_NOWARN);
	for (int i = 0; i < 100; i++) {
		const struct item *item = set->objs[i];

		intact += item->before == CANARY && item->after == CANARY;
	}
	rcu_read_unlock();

	KUNIT_EXPECT_EQ(test, live, 100);
	KUNIT_EXPECT_EQ(test, intact, 100);
	KUNIT_EXPECT_NULL(test, extra);
	EXPECT_BEFORE_TIMEOUT(test, !STAT(pool, live));
	KUNIT_EXPECT_EQ(test, STAT(pool, frees), 100);
}

static void a_deferred_free_works_in_every_context_with_no_memory(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, sizeof(struct item), NULL);
	struct object_set *sets[NR_CONTEXTS];

	for (enum context context = 0; context < NR_CONTEXTS; context++)
		sets[context] = alloc_object_set(test, pool, 40);
	fail_backing(test, pool);
	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		move_to_cpu(get_nth_cpu(context));
		run_in(context, free_all_by_rcu, sets[context]);
	}
	EXPECT_BEFORE_TIMEOUT(test, !STAT(pool, live));
}

static void a_deferred_free_reaches_a_waiter(struct kunit *test)
{
	struct pool *pool = make_pool(test, sizeof(struct item), .limit = 1);
	void *obj;

	free_all_by_rcu(alloc_object_set(test, pool, 1));
	obj = pool_alloc_wait(pool, GFP_KERNEL, TEST_TIMEOUT);
	KUNIT_EXPECT_NOT_NULL(test, obj);
	pool_free(pool, obj);
}

static void destroy_waits_for_deferred_frees(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *pool = make_pool(test, sizeof(struct item), .ctor = count_ctor_call,
				      .dtor = count_dtor_call, .arg = counters);
	struct object_set *set = alloc_object_set(test, pool, 200);
	struct reader *reader = start_reader(test);

	free_all_by_rcu(set);
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), 0);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(reader->finished));
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), atomic_read(&counters->ctors));
}

static void a_repeated_deferred_free_is_refused(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, sizeof(struct item), NULL);
	struct item *item = pool_alloc(pool, GFP_KERNEL);

	move_to_cpu(get_nth_cpu(0));
	expect_misuse("double free");
	rcu_read_lock();
	pool_free_rcu(pool, item, rcu);
	pool_free_rcu(pool, item, rcu);
	rcu_read_unlock();
	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, frees) == 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
}

/* A bit that stayed set would refuse the next free of its slot. */
static void expired_objects_lose_their_marks_in_any_order(struct kunit *test)
{
	static const unsigned int steps[] = { 1, 7, 1021 };
	const unsigned int count = 2048;
	struct pool *pool = make_pool(test, sizeof(struct item), .flags = POOL_NATIVE);
	struct object_set *set = alloc_object_set(test, pool, count);

	for (unsigned int round = 0; round < ARRAY_SIZE(steps); round++) {
		for (unsigned int i = 0; i < count; i++) {
			struct item *item = set->objs[i * steps[round] % count];

			pool_free_rcu(pool, item, rcu);
		}
		set->count = 0;
		EXPECT_BEFORE_TIMEOUT(test, !STAT(pool, live));
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), count);
	}
	free_all_objects(set);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
}

static void type_safe_memory_outlasts_a_reader(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_TYPESAFE_BY_RCU);
	struct object_set *set = alloc_object_set(test, pool, 100);
	struct reader *reader;

	/* Empty the caches now, so that draining them needs no grace period later. */
	pool_shrink(pool);
	reader = start_reader(test);
	free_all_objects(set);
	KUNIT_EXPECT_GT(test, pool_shrink(pool), 0);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(reader->finished));

	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), 100);
	reader = start_reader(test);
	free_all_objects(set);
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), 0);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(reader->finished));
}

struct table {
	u8 __rcu *slots[32];
	atomic_t reads;
};

/* The dtor removes the mark, so an object without it is no longer of this pool. */
static int count_foreign_objects(void *arg)
{
	struct table *table = arg;
	int foreign_count = 0;

	for (unsigned int i = 0; !kthread_should_stop(); i++) {
		const u8 *obj;

		rcu_read_lock();
		obj = rcu_dereference(table->slots[i % ARRAY_SIZE(table->slots)]);
		if (obj) {
			atomic_inc(&table->reads);
			mdelay(2);
			foreign_count += READ_ONCE(*obj) != CTOR_MARK;
		}
		rcu_read_unlock();
		cond_resched();
	}
	return foreign_count;
}

static void a_type_safe_reader_races_free_reuse_and_shrink(struct kunit *test)
{
	struct table *table = alloc_test_memory(test, sizeof(*table));
	struct callback_counters *counters = create_counters(test);
	struct pool *pool =
		make_pool(test, 512, .flags = POOL_TYPESAFE_BY_RCU, COUNTED_BY(counters));
	struct object_set *set = create_object_set(test, pool, ARRAY_SIZE(table->slots));
	struct test_thread *reader =
		fork_thread(test, get_nth_cpu(1), count_foreign_objects, table);

	move_to_cpu(get_nth_cpu(0));
	for (int round = 0; round < 12; round++) {
		const int reads = atomic_read(&table->reads);

		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), set->capacity);
		for (int i = 0; i < set->capacity; i++)
			rcu_assign_pointer(table->slots[i], set->objs[i]);
		EXPECT_BEFORE_TIMEOUT(test, atomic_read(&table->reads) != reads);
		for (int i = 0; i < set->capacity; i++)
			RCU_INIT_POINTER(table->slots[i], NULL);
		free_all_objects(set);
		if (round % 2)
			pool_shrink(pool);
	}
	KUNIT_EXPECT_EQ(test, join_thread(reader), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&counters->dtors), 0);
}

#define CHURN_COUNT ROUNDS(30000)

/* Returns the number of allocations that failed. */
static int churn_through_rcu(void *pool)
{
	int failure_count = 0;

	for (int i = 0; i < CHURN_COUNT; i++) {
		struct item *item = pool_alloc(pool, GFP_KERNEL);

		failure_count += !item;
		pool_free_rcu(pool, item, rcu);
	}
	return failure_count;
}

static void a_blocking_call_waits_for_deferred_frees_at_the_limit(struct kunit *test)
{
	struct pool *pool =
		make_pool(test, sizeof(struct item), .flags = POOL_NATIVE, .limit = 1024);
	struct test_thread *threads[3];
	u64 start = ktime_get_ns();

	KUNIT_EXPECT_EQ(test, churn_through_rcu(pool), 0);
	kunit_info(test, "%d allocations took %llu us\n", CHURN_COUNT,
		   div_u64(ktime_get_ns() - start, NSEC_PER_USEC));
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = fork_thread(test, get_nth_cpu(i), churn_through_rcu, pool);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		KUNIT_EXPECT_EQ(test, join_thread(threads[i]), 0);
	EXPECT_BEFORE_TIMEOUT(test, !STAT(pool, live));
}

static void the_wait_ends_with_the_deferred_frees(struct kunit *test)
{
	struct pool *pool = make_pool(test, sizeof(struct item), .limit = 10);
	struct object_set *deferred = alloc_object_set(test, pool, 3);
	struct object_set *set = create_object_set(test, pool, 11);
	void *objs[4];

	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), 7);
	free_all_by_rcu(deferred);
	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, GFP_KERNEL, ARRAY_SIZE(objs), objs));
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 7);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), 10);
}

static void the_wait_outlasts_a_reader_unless_it_is_forbidden(struct kunit *test)
{
	struct pool *pool = make_pool(test, sizeof(struct item), .limit = 10);
	struct object_set *set = alloc_object_set(test, pool, 10);
	struct reader *reader;

	require_cpus(test, 2);
	reader = start_reader(test);
	free_all_by_rcu(set);
	/* A slow guest may deschedule this task until the reader has finished. */
	if (!READ_ONCE(reader->finished))
		KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL | __GFP_NORETRY), 0);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), 10);
	KUNIT_EXPECT_TRUE(test, READ_ONCE(reader->finished));
}

static void an_rcu_head_outside_the_object_is_named(struct kunit *test)
{
	struct pool *pool = make_pool(test, offsetofend(struct item, rcu) - 1);
	struct object_set *set = alloc_object_set(test, pool, 1);
	struct item *item = set->objs[0];

	expect_misuse("rcu_head outside the object");
	pool_free_rcu(pool, item, rcu);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
}

static struct kunit_case rcu_cases[] = {
	KUNIT_CASE(deferred_objects_stay_live_and_intact_for_a_reader),
	KUNIT_CASE(a_deferred_free_works_in_every_context_with_no_memory),
	KUNIT_CASE(a_deferred_free_reaches_a_waiter),
	KUNIT_CASE(a_blocking_call_waits_for_deferred_frees_at_the_limit),
	KUNIT_CASE(the_wait_ends_with_the_deferred_frees),
	KUNIT_CASE(the_wait_outlasts_a_reader_unless_it_is_forbidden),
	KUNIT_CASE(an_rcu_head_outside_the_object_is_named),
	KUNIT_CASE(destroy_waits_for_deferred_frees),
	KUNIT_CASE(a_repeated_deferred_free_is_refused),
	KUNIT_CASE(expired_objects_lose_their_marks_in_any_order),
	KUNIT_CASE(type_safe_memory_outlasts_a_reader),
	KUNIT_CASE(a_type_safe_reader_races_free_reuse_and_shrink),
	{},
};

static struct kunit_suite rcu_suite = {
	.name = "pool_rcu",
	.test_cases = rcu_cases,
};

kunit_test_suite(rcu_suite);
