// SPDX-License-Identifier: GPL-2.0
/* Releasing memory, on request and by aging. The shrinker has a scenario of its own. */
#include "../support/support.h"

static void shrink_releases_everything_unused(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 200, NULL);
	const u64 empty = STAT(pool, bytes_held);

	for (int i = 0; i < num_online_cpus(); i++) {
		move_to_cpu(get_nth_cpu(i));
		free_all_objects(alloc_object_set(test, pool, 300));
	}
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, chunks), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, bytes_held), empty);
	KUNIT_EXPECT_EQ(test, pool_shrink(pool), 0);
	alloc_object_set(test, pool, 1);
}

static void shrink_preserves_live_objects_and_reports_the_bytes(struct kunit *test)
{
	struct pool *pool = make_pool(test, 200, .flags = POOL_NATIVE);
	struct object_set *set = alloc_object_set(test, pool, 4000);
	unsigned long released_bytes;
	u64 before;

	memset(set->objs[0], 0x5a, 200);
	free_last_objects(set, 3999);
	before = STAT(pool, bytes_held);
	released_bytes = pool_shrink(pool);

	KUNIT_EXPECT_GE(test, released_bytes, 2400 * 200);
	/* The worker may have added a magazine to a cache meanwhile. */
	KUNIT_EXPECT_LE(test, abs((s64)(before - released_bytes - STAT(pool, bytes_held))), SZ_16K);
	KUNIT_EXPECT_EQ(test, STAT(pool, chunks), 1);
	KUNIT_EXPECT_NULL(test, memchr_inv(set->objs[0], 0x5a, 200));
}

/* Setting a first limit flushes the CPU caches into the chunks, and releases nothing. */
static void flush_cpu_caches(struct kunit *test, struct pool *pool)
{
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 1000), 0);
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 0), 0);
	KUNIT_ASSERT_EQ(test, STAT(pool, cached), 0);
}

static void work_on_a_chunk_boundary_does_not_thrash(struct kunit *test)
{
	struct pool *pool = make_pool(test, PAGE_SIZE, .flags = POOL_NATIVE);
	struct object_set *set = create_object_set(test, pool, 4);
	unsigned long start;
	int valid_rounds = 0;

	move_to_cpu(get_nth_cpu(0));
	for (int round = 0; round < 100 && valid_rounds < 3; round++) {
		u64 releases;

		/* The next tick of the timer is then a second away. */
		start = jiffies;
		pool_advance_aging();
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), 4);
		releases = STAT(pool, releases);
		free_all_objects(set);
		flush_cpu_caches(test, pool);
		pool_advance_aging();
		releases = STAT(pool, releases) - releases;
		if (time_after_eq(jiffies, start + HZ))
			continue;
		KUNIT_EXPECT_EQ_MSG(test, releases, 0, "empty chunks must survive one tick");
		valid_rounds++;
	}
	KUNIT_EXPECT_EQ(test, valid_rounds, 3);
	pool_advance_aging();
	KUNIT_EXPECT_EQ_MSG(test, STAT(pool, chunks), 0, "the second tick must release them");
}

static bool holds_only_chunks(struct pool *pool, u64 chunks)
{
	return STAT(pool, chunks) == chunks && !STAT(pool, cached);
}

/* The only case that waits for the real timer. Every kind of pool shares the wait. */
static void an_idle_pool_empties_itself_within_10_seconds(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *one_live = make_pool(test, 128, .flags = POOL_NATIVE);
	struct pool *reserved = make_pool(test, 128, .flags = POOL_NATIVE, .reserve = 1);
	struct pool *pools[] = {
		one_live,
		reserved,
		make_pool(test, 128, .flags = POOL_NATIVE | POOL_KMALLOC),
		make_pool(test, 128, .flags = POOL_NATIVE, .limit = 1000),
		make_pool(test, 128, .flags = POOL_NATIVE, COUNTED_BY(counters)),
		make_pool(test, 128, .flags = POOL_TYPESAFE_BY_RCU),
	};
	unsigned long deadline;

	alloc_object_set(test, one_live, 1);
	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		for (int cpu = 0; cpu < 2; cpu++) {
			move_to_cpu(get_nth_cpu(cpu));
			free_all_objects(alloc_object_set(test, pools[i], 200));
		}
	}

	deadline = jiffies + 10 * HZ;
	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		u64 chunks = pools[i] == one_live || pools[i] == reserved;

		while (!holds_only_chunks(pools[i], chunks) && time_before(jiffies, deadline))
			msleep(100);
		KUNIT_EXPECT_TRUE_MSG(test, holds_only_chunks(pools[i], chunks), "pool %d", i);
	}
	KUNIT_EXPECT_EQ(test, STAT(reserved, reserved), 1);
	EXPECT_BEFORE_TIMEOUT(test, atomic_read(&counters->dtors) == atomic_read(&counters->ctors));
}

static void do_nothing(struct work_struct *work)
{
}

/* The queue of schedule_work() lacks WQ_MEM_RECLAIM, so a flush from one that has it warns. */
static void flush_other_work(void *obj, void *counters)
{
	struct work_struct work;

	INIT_WORK_ONSTACK(&work, do_nothing);
	schedule_work(&work);
	flush_work(&work);
	destroy_work_on_stack(&work);
	count_dtor_call(obj, counters);
}

static void a_dtor_in_the_worker_may_flush_other_work(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool *pool = make_pool(test, 200, .flags = POOL_NATIVE, .ctor = count_ctor_call,
				      .dtor = flush_other_work, .arg = counters);

	free_all_objects(alloc_object_set(test, pool, 10));
	for (int tick = 0; tick < 10 && STAT(pool, chunks); tick++)
		pool_advance_aging();
	EXPECT_BEFORE_TIMEOUT(test, atomic_read(&counters->dtors) == atomic_read(&counters->ctors));
}

#define TRACE_SIZE 128

/* A pool or a slab cache. */
struct allocator {
	struct pool *pool;
	struct kmem_cache *cache;
	bool uses_bulk;
};

static void *alloc_object(const struct allocator *allocator)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOFAIL;
	void *obj;

	if (allocator->uses_bulk)
		return pool_alloc_bulk(allocator->pool, gfp, 1, &obj) ? obj : NULL;
	return allocator->pool ? pool_alloc(allocator->pool, gfp) :
				 kmem_cache_alloc(allocator->cache, gfp);
}

static void free_object(const struct allocator *allocator, void *obj)
{
	if (allocator->pool)
		pool_free(allocator->pool, obj);
	else
		kmem_cache_free(allocator->cache, obj);
}

/* Fill the set, free a random 90 %, and then replace survivors at random for a long time. */
static void free_most_and_churn(const struct allocator *allocator, struct object_set *set)
{
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	while (set->count < set->capacity)
		set->objs[set->count++] = alloc_object(allocator);
	while (set->count > set->capacity / 10) {
		void **victim = &set->objs[prandom_u32_state(&random) % set->count];

		free_object(allocator, *victim);
		*victim = set->objs[--set->count];
	}
	for (size_t i = 0; i < 2 * set->capacity; i++) {
		void **victim = &set->objs[prandom_u32_state(&random) % set->count];

		free_object(allocator, *victim);
		*victim = alloc_object(allocator);
		cond_resched();
	}
}

/* The memory that slab could not release after the same trace. */
static size_t measure_slab_pinned_bytes(struct kunit *test, size_t count)
{
	struct object_set *set = create_object_set(test, NULL, count);
	struct page *last = NULL;
	struct allocator slab = {
		/* The flag keeps it from being merged with another cache. */
		.cache = kmem_cache_create("pool_test", TRACE_SIZE, 0, SLAB_NOLEAKTRACE, NULL),
	};
	size_t bytes = 0;

	KUNIT_ASSERT_NOT_NULL(test, slab.cache);
	free_most_and_churn(&slab, set);
	sort_objects(set);
	for (size_t i = 0; i < set->count; i++) {
		struct page *page = virt_to_head_page(set->objs[i]);

		bytes += page == last ? 0 : page_size(page);
		last = page;
	}
	while (set->count)
		kmem_cache_free(slab.cache, set->objs[--set->count]);
	kmem_cache_destroy(slab.cache);
	return bytes;
}

static void survivors_of_churn_concentrate_in_few_chunks(struct kunit *test)
{
	struct allocator allocator = { .pool = make_pool(test, TRACE_SIZE, .flags = POOL_NATIVE) };
	const size_t count = IS_ENABLED(CONFIG_LOCKDEP) ? 20000 : 100000;
	u64 held;

	move_to_cpu(get_nth_cpu(0));
	free_most_and_churn(&allocator, create_object_set(test, allocator.pool, count));
	pool_shrink(allocator.pool);
	held = STAT(allocator.pool, bytes_held);

	KUNIT_EXPECT_LE(test, held, count * TRACE_SIZE / 2);
	if (ROUNDS(count) == count)
		KUNIT_EXPECT_LE(test, held, measure_slab_pinned_bytes(test, count));
	else
		mark_partly_skipped(test,
				    "the comparison with slab needs a kernel without a sanitizer");
}

/* With a limit, a bulk allocation never pops without a lock. */
static void survivors_concentrate_under_locked_allocations(struct kunit *test)
{
	const size_t count = 20000;
	struct allocator allocator = {
		.pool = make_pool(test, TRACE_SIZE, .flags = POOL_NATIVE, .limit = 2 * count),
		.uses_bulk = true,
	};

	move_to_cpu(get_nth_cpu(0));
	free_most_and_churn(&allocator, create_object_set(test, allocator.pool, count));
	pool_shrink(allocator.pool);
	KUNIT_EXPECT_LE(test, STAT(allocator.pool, bytes_held), count * TRACE_SIZE / 2);
}

static struct kunit_case reclaim_cases[] = {
	KUNIT_CASE(shrink_releases_everything_unused),
	KUNIT_CASE(shrink_preserves_live_objects_and_reports_the_bytes),
	KUNIT_CASE(work_on_a_chunk_boundary_does_not_thrash),
	KUNIT_CASE(an_idle_pool_empties_itself_within_10_seconds),
	KUNIT_CASE(a_dtor_in_the_worker_may_flush_other_work),
	KUNIT_CASE(survivors_of_churn_concentrate_in_few_chunks),
	KUNIT_CASE(survivors_concentrate_under_locked_allocations),
	{},
};

static struct kunit_suite reclaim_suite = {
	.name = "pool_reclaim",
	.test_cases = reclaim_cases,
};

kunit_test_suite(reclaim_suite);
