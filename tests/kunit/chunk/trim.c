// SPDX-License-Identifier: GPL-2.0
/* Releasing the free pages of partly used chunks. */
#include "../support/support.h"

#define SPIKE_BYTES (256 * PAGE_SIZE)
#define FILL_BYTE   0x5a

static struct object_set *create_spike(struct kunit *test, struct pool *pool, size_t size)
{
	struct object_set *set = alloc_object_set(test, pool, SPIKE_BYTES / size);

	/* The first byte belongs to the ctor. */
	for (size_t i = 0; i < set->count; i++)
		memset(set->objs[i] + 1, FILL_BYTE, size - 1);
	return set;
}

/* Keep one object in every @interval, in address order. */
static void keep_survivors(struct object_set *set, size_t interval)
{
	size_t kept = 0;

	sort_objects(set);
	for (size_t i = 0; i < set->count; i++) {
		if (i % interval)
			pool_free(set->pool, set->objs[i]);
		else
			set->objs[kept++] = set->objs[i];
	}
	set->count = kept;
}

static void check_trim(struct kunit *test, struct pool *pool, size_t size)
{
	const u64 empty_bytes = STAT(pool, bytes_held);
	struct object_set *set = create_spike(test, pool, size);
	const u64 spike_bytes = STAT(pool, bytes_held) - empty_bytes;
	size_t survivor_count;

	/* Every chunk of 8 pages or more keeps a survivor. */
	keep_survivors(set, 8 * PAGE_SIZE / size);
	survivor_count = set->count;
	pool_shrink(pool);
	KUNIT_EXPECT_LE_MSG(test, STAT(pool, bytes_held) - empty_bytes, spike_bytes / 2, "size %zu",
			    size);
	KUNIT_EXPECT_EQ(test, pool_validate(pool), 0);

	/* New objects fill the remaining slots, and chunks that may reuse the released pages. */
	KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), set->capacity);
	for (size_t i = survivor_count; i < set->count; i++)
		memset(set->objs[i] + 1, 0, size - 1);
	for (size_t i = 0; i < survivor_count; i++)
		KUNIT_ASSERT_NULL(test, memchr_inv(set->objs[i] + 1, FILL_BYTE, size - 1));
	KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, size));

	/* In address order, a bulk free passes from a trimmed chunk into any reused page. */
	pool_free_bulk(pool, set->count, set->objs);
	set->count = 0;
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, bytes_held), empty_bytes);
}

static void survivors_keep_their_data_and_pin_only_their_pages(struct kunit *test)
{
	static const size_t sizes[] = { 64, 200, 1000, 3000 };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++)
		check_trim(test, make_pool(test, sizes[i], .flags = POOL_NATIVE), sizes[i]);
}

static void debug_and_type_safe_pools_are_trimmed(struct kunit *test)
{
	check_trim(test, make_pool(test, 1000, .flags = POOL_NATIVE | POOL_DEBUG), 1000);
	check_trim(test, make_pool(test, 1000, .flags = POOL_TYPESAFE_BY_RCU), 1000);
}

static void the_dtor_runs_once_per_slot(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);

	check_trim(test, make_pool(test, 1000, .flags = POOL_NATIVE, COUNTED_BY(counters)), 1000);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), atomic_read(&counters->ctors));
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->bad_dtors), 0);
}

static void aging_trims_a_fragmented_pool(struct kunit *test)
{
	struct pool *pool = make_pool(test, 200, .flags = POOL_NATIVE);

	keep_survivors(create_spike(test, pool, 200), 8 * PAGE_SIZE / 200);
	for (int tick = 0; tick < 10 && STAT(pool, bytes_held) > SPIKE_BYTES / 2; tick++)
		pool_advance_aging();
	KUNIT_EXPECT_LE(test, STAT(pool, bytes_held), SPIKE_BYTES / 2);
}

struct grace_period_probe {
	unsigned long cookie;
	atomic_t dtor_count, early_count;
};

static int construct_nothing(void *obj, gfp_t gfp, void *arg)
{
	return 0;
}

static void check_grace_period(void *obj, void *arg)
{
	struct grace_period_probe *probe = arg;

	atomic_inc(&probe->dtor_count);
	if (!poll_state_synchronize_rcu(probe->cookie))
		atomic_inc(&probe->early_count);
}

static void type_safe_pages_are_released_after_a_grace_period(struct kunit *test)
{
	struct grace_period_probe *probe = alloc_test_memory(test, sizeof(*probe));
	/* With a limit of this size no CPU cache is used, so no drain supplies a grace period. */
	struct pool *pool = make_pool(test, 1000, .flags = POOL_TYPESAFE_BY_RCU,
				      .limit = SPIKE_BYTES / 1000, .ctor = construct_nothing,
				      .dtor = check_grace_period, .arg = probe);
	struct object_set *set = create_spike(test, pool, 1000);

	pool_shrink(pool);
	atomic_set(&probe->early_count, 0);
	probe->cookie = get_state_synchronize_rcu();
	keep_survivors(set, 4 * PAGE_SIZE / 1000);
	pool_shrink(pool);
	KUNIT_EXPECT_GE(test, atomic_read(&probe->dtor_count), set->capacity / 4);
	KUNIT_EXPECT_EQ(test, atomic_read(&probe->early_count), 0);
}

/* The network stack takes a reference on each page of a buffer. */
static void every_page_has_a_reference_count(struct kunit *test)
{
	struct object_set *set =
		create_spike(test, make_pool(test, 1000, .flags = POOL_NATIVE), 1000);

	for (size_t i = 0; i < set->count; i++)
		KUNIT_ASSERT_GE(test, page_count(virt_to_page(set->objs[i])), 1);
}

static void a_referenced_page_outlives_its_chunk(struct kunit *test)
{
	struct pool *pool = make_pool(test, 1000, .flags = POOL_NATIVE);
	struct object_set *set = create_spike(test, pool, 1000);
	struct page *pages[8];

	/* Consecutive pages, so that some are neither the first nor the last of their chunk. */
	sort_objects(set);
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		pages[i] = virt_to_page(set->objs[set->count / 2 + i * (PAGE_SIZE / 1000 + 1)]);
		get_page(pages[i]);
	}
	free_all_objects(set);
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, chunks), 0);
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
		KUNIT_ASSERT_EQ(test, page_count(pages[i]), 1);
		put_page(pages[i]);
	}
}

struct blocking_dtor {
	atomic_t armed, dtor_count;
	struct completion entered, resume;
};

static void block_once(void *obj, void *arg)
{
	struct blocking_dtor *dtor = arg;

	atomic_inc(&dtor->dtor_count);
	if (atomic_xchg(&dtor->armed, false)) {
		complete(&dtor->entered);
		wait_for_completion(&dtor->resume);
	}
}

static int shrink_pool(void *pool)
{
	pool_shrink(pool);
	return 0;
}

/* The slot of a running dtor may extend into a page that the trim kept. */
static void no_chunk_is_released_while_a_trim_runs_dtors(struct kunit *test)
{
	struct blocking_dtor *dtor = alloc_test_memory(test, sizeof(*dtor));
	const size_t size = 3000 * (PAGE_SIZE / SZ_4K);
	struct pool *pool = make_pool(test, size, .flags = POOL_NATIVE, .ctor = construct_nothing,
				      .dtor = block_once, .arg = dtor);
	struct object_set *set = create_spike(test, pool, size);
	struct test_thread *first, *second;
	int dtor_count;

	init_completion(&dtor->entered);
	init_completion(&dtor->resume);
	pool_shrink(pool);
	keep_survivors(set, 4);
	atomic_set(&dtor->armed, true);
	first = fork_thread(test, ANY_CPU, shrink_pool, pool);
	KUNIT_EXPECT_TRUE(test, wait_for_completion_timeout(&dtor->entered, TEST_TIMEOUT));

	dtor_count = atomic_read(&dtor->dtor_count);
	free_all_objects(set);
	second = fork_thread(test, ANY_CPU, shrink_pool, pool);
	KUNIT_EXPECT_FALSE(test, wait_until(HZ / 2, atomic_read(&dtor->dtor_count) != dtor_count));
	complete(&dtor->resume);
	join_thread(first);
	join_thread(second);
}

static struct kunit_case trim_cases[] = {
	KUNIT_CASE(survivors_keep_their_data_and_pin_only_their_pages),
	KUNIT_CASE(debug_and_type_safe_pools_are_trimmed),
	KUNIT_CASE(the_dtor_runs_once_per_slot),
	KUNIT_CASE(aging_trims_a_fragmented_pool),
	KUNIT_CASE(type_safe_pages_are_released_after_a_grace_period),
	KUNIT_CASE(every_page_has_a_reference_count),
	KUNIT_CASE(a_referenced_page_outlives_its_chunk),
	KUNIT_CASE(no_chunk_is_released_while_a_trim_runs_dtors),
	{},
};

static struct kunit_suite trim_suite = {
	.name = "pool_trim",
	.test_cases = trim_cases,
};

kunit_test_suite(trim_suite);
