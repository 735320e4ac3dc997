// SPDX-License-Identifier: GPL-2.0
/* The checks that are always on. Each misuse is refused, counted, and reported once. */
#include "../support/double_free.h"

/* With a warm cache, so that the fastpath sees the misuse first. */
static struct pool *create_warm_pool(struct kunit *test, size_t size, struct pool_opts opts)
{
	struct pool *pool;

	opts.flags |= POOL_NATIVE;
	pool = create_test_pool(test, size, &opts);
	move_to_cpu(get_nth_cpu(0));
	free_all_objects(alloc_object_set(test, pool, 4));
	return pool;
}

#define create_warm_plain_pool(test, size) create_warm_pool(test, size, (struct pool_opts){})

static void expect_pool_intact(struct kunit *test, struct pool *pool, size_t size, u64 misuses,
			       u64 live)
{
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), misuses);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), live);
	KUNIT_EXPECT_TRUE(test, are_objects_disjoint(alloc_object_set(test, pool, 50), size));
}

static void expect_foreign_refused(struct kunit *test, struct pool *pool)
{
	static u64 in_module[8];
	u64 on_stack[8] = {};
	void *foreign_pointers[] = {
		vmalloc_test_memory(test, 64),
		kunit_kzalloc(test, 64, GFP_KERNEL),
		on_stack,
		in_module,
		ERR_PTR(-ENOMEM),
		ZERO_SIZE_PTR,
		LIST_POISON1,
		(void *)PAGE_SIZE,
		(void *)(ULONG_MAX / 2 + 1),
		pool,
	};

	expect_misuse("foreign pointer");
	for (int i = 0; i < ARRAY_SIZE(foreign_pointers); i++)
		pool_free(pool, foreign_pointers[i]);
	pool_free_bulk(pool, ARRAY_SIZE(foreign_pointers), foreign_pointers);

	for (int i = 0; i < 4; i++)
		KUNIT_EXPECT_NULL(test, memchr_inv(foreign_pointers[i], 0, 64));
	expect_pool_intact(test, pool, 64, 2 * ARRAY_SIZE(foreign_pointers), 0);
}

static void foreign_memory_is_refused(struct kunit *test)
{
	expect_foreign_refused(test, create_warm_plain_pool(test, 64));
}

static void foreign_memory_is_refused_by_every_kind_of_pool(struct kunit *test)
{
	expect_foreign_refused(test, create_warm_pool(test, 64,
						      (struct pool_opts){ .flags = POOL_KMALLOC }));
	expect_foreign_refused(test,
			       create_warm_pool(test, 64, (struct pool_opts){ .limit = 100 }));
	expect_foreign_refused(test, make_pool(test, 64, .flags = POOL_PASSTHROUGH));
	expect_foreign_refused(test, make_pool(test, 64, .region = alloc_test_memory(test, SZ_4K),
					       .region_size = SZ_4K));
}

static void an_object_of_another_pool_is_refused(struct kunit *test)
{
	struct pool *owner = create_test_pool(test, 64, NULL),
		    *other = create_warm_plain_pool(test, 64);
	struct {
		struct rcu_head rcu;
	} *obj = alloc_object_set(test, owner, 1)->objs[0];

	memset(obj, 0x5a, 64);
	expect_misuse("foreign pointer");
	pool_free(other, obj);
	pool_free_rcu(other, obj, rcu);
	KUNIT_EXPECT_NULL(test, memchr_inv(obj, 0x5a, 64));
	expect_pool_intact(test, other, 64, 2, 0);
	expect_pool_intact(test, owner, 64, 0, 1);
}

static void every_interior_pointer_is_refused(struct kunit *test)
{
	static const u16 sizes[] = { 3, 24, 64, 1000 };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct pool *pool =
			create_warm_pool(test, sizes[i], (struct pool_opts){ .align = 1 });
		void *obj = alloc_object_set(test, pool, 1)->objs[0];

		expect_misuse("interior pointer");
		for (int offset = 1; offset < sizes[i]; offset++)
			pool_free(pool, obj + offset);
		expect_pool_intact(test, pool, sizes[i], sizes[i] - 1, 1);
	}
}

static void the_padding_of_a_chunk_is_refused(struct kunit *test)
{
	const size_t size = PAGE_SIZE * 3 / 4;
	struct pool *pool = make_pool(test, size, .flags = POOL_NATIVE);

	expect_splat(1, "pool \"kunit.*\": (interior|foreign) pointer: ");
	pool_free(pool, alloc_object_set(test, pool, 1)->objs[0] + size);
	expect_pool_intact(test, pool, size, 1, 1);
}

static void a_bulk_free_skips_only_invalid_pointers(struct kunit *test)
{
	struct pool *pool = create_warm_plain_pool(test, 64);
	void *good[3], *mixed[6];

	KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, GFP_KERNEL, 3, good));
	mixed[0] = good[0];
	mixed[1] = good[1] + 8;
	mixed[2] = good[1];
	mixed[3] = good[1];
	mixed[4] = mixed;
	mixed[5] = good[2];

	expect_misuse("interior pointer");
	expect_misuse("double free");
	expect_misuse("foreign pointer");
	pool_free_bulk(pool, ARRAY_SIZE(mixed), mixed);
	expect_pool_intact(test, pool, 64, 3, 0);
}

static void free_each_twice(struct kunit *test, struct pool *pool, size_t count)
{
	struct object_set *set = alloc_object_set(test, pool, count);

	expect_misuse("double free");
	while (set->count) {
		free_last_objects(set, 1);
		pool_free(pool, set->objs[set->count]);
	}
	expect_pool_intact(test, pool, 64, count, 0);
}

/* Enough of them to meet every boundary between magazines. */
static void a_repeat_of_the_last_free_is_refused(struct kunit *test)
{
	free_each_twice(test, create_warm_plain_pool(test, 64), 2000);
}

static void a_repeated_free_is_refused_under_a_limit(struct kunit *test)
{
	free_each_twice(test, create_warm_pool(test, 64, (struct pool_opts){ .limit = 300 }), 300);
}

static void a_repeated_free_into_the_reserve_is_refused(struct kunit *test)
{
	struct pool *pool = create_warm_pool(test, 64, (struct pool_opts){ .reserve = 64 });

	fail_backing(test, pool);
	free_each_twice(test, pool, 64);
}

/* That free enables the fastpath again, which has not seen it. */
static void a_repeat_of_the_free_that_filled_the_reserve_is_refused(struct kunit *test)
{
	struct pool *pool = create_warm_pool(test, 64, (struct pool_opts){ .reserve = 1 });
	struct object_set *set = create_object_set(test, pool, 4 * PAGE_SIZE / 64);

	fail_backing(test, pool);
	while (STAT(pool, reserved) && set->count < set->capacity)
		set->objs[set->count++] = pool_alloc(pool, GFP_NOWAIT_NOWARN);
	free_last_objects(set, 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 1);

	expect_misuse("double free");
	pool_free(pool, set->objs[set->count]);
	restore_backing(test, pool);
	expect_pool_intact(test, pool, 64, 1, set->count);
}

static void a_corrupted_link_is_not_followed(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	struct object_set *set, *after = create_object_set(test, pool, PAGE_SIZE / 32);
	void **target = alloc_test_memory(test, 64), **victim;

	move_to_cpu(get_nth_cpu(0));
	set = alloc_object_set(test, pool, 8);
	victim = set->objs[4];
	free_last_objects(set, 7);
	pool_shrink(pool);
	for (int i = 0; i < 64 / sizeof(*victim); i++)
		victim[i] = target;

	expect_misuse("corrupted link");
	KUNIT_EXPECT_EQ(test, pool_validate(pool), -EUCLEAN);
	KUNIT_EXPECT_EQ(test, fill_set(after, GFP_KERNEL), after->capacity);
	for (int i = 0; i < after->count; i++)
		KUNIT_EXPECT_PTR_NE(test, after->objs[i], (void *)target);
	KUNIT_EXPECT_TRUE(test, are_objects_disjoint(after, 64));
	KUNIT_EXPECT_GE(test, STAT(pool, misuses), 1);
	KUNIT_EXPECT_GE(test, STAT(pool, retired), 1);
}

/* Four frees reach a chunk of four slots, of which one is still live. */
static void a_double_free_is_not_taken_for_a_whole_chunk(struct kunit *test)
{
	static const u8 order[] = { 0, 1, 0, 2 };
	struct pool *pool = make_pool(test, PAGE_SIZE / 4, .flags = POOL_NATIVE);
	struct object_set *after = create_object_set(test, pool, 8);
	void *objs[4];

	move_to_cpu(get_nth_cpu(0));
	KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(pool, GFP_KERNEL, 4, objs));
	expect_misuse("double free");
	for (int i = 0; i < ARRAY_SIZE(order); i++)
		pool_free(pool, objs[order[i]]);
	/* A first limit empties the caches, and releases no chunk. */
	KUNIT_ASSERT_EQ(test, pool_set_limit(pool, 100), 0);

	KUNIT_EXPECT_EQ(test, fill_set(after, GFP_KERNEL), after->capacity);
	for (int i = 0; i < after->count; i++)
		KUNIT_EXPECT_PTR_NE(test, after->objs[i], objs[3]);
	pool_free(pool, objs[3]);
}

static void zone_bits_are_refused(struct kunit *test)
{
	static const gfp_t zones[] = { __GFP_DMA, __GFP_DMA32, __GFP_HIGHMEM, __GFP_MOVABLE };
	struct pool *pool = create_warm_plain_pool(test, 64);
	void *obj;

	expect_misuse("zone bits");
	for (int i = 0; i < ARRAY_SIZE(zones); i++) {
		const gfp_t gfp = GFP_KERNEL | zones[i];

		KUNIT_EXPECT_NULL(test, pool_alloc(pool, gfp));
		KUNIT_EXPECT_NULL(test, pool_alloc_node(pool, gfp, numa_mem_id()));
		KUNIT_EXPECT_NULL(test, pool_alloc_wait(pool, gfp, MAX_SCHEDULE_TIMEOUT));
		KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, gfp, 1, &obj));
	}
	expect_pool_intact(test, pool, 64, 4 * ARRAY_SIZE(zones), 0);
}

static void zeroing_a_constructed_object_is_refused(struct kunit *test)
{
	struct pool *pool =
		create_warm_pool(test, 64, (struct pool_opts){ COUNTED_BY(create_counters(test)) });
	void *obj;

	expect_misuse("zeroing a constructed object");
	KUNIT_EXPECT_NULL(test, pool_zalloc(pool, GFP_KERNEL));
	KUNIT_EXPECT_FALSE(test, pool_alloc_bulk(pool, GFP_KERNEL | __GFP_ZERO, 1, &obj));
	expect_pool_intact(test, pool, 64, 2, 0);
}

static void a_report_names_the_caller(struct kunit *test)
{
	struct pool *pool = create_warm_plain_pool(test, 64);
	char pattern[100];

	snprintf(pattern, sizeof(pattern), "pool \"kunit.*\": foreign pointer: .*caller %s",
		 __func__);
	expect_splat(1, pattern);
	pool_free(pool, test);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
}

static void the_neighbour_of_a_released_object_is_foreign(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_PASSTHROUGH);
	struct object_set *set = alloc_object_set(test, pool, PAGE_SIZE / 4);
	size_t index = 0;

	while (index < set->count && !PAGE_ALIGNED(set->objs[index]))
		index++;
	if (index == set->count)
		kunit_skip(test, "kmalloc puts no object at the start of a page");
	swap(set->objs[index], set->objs[set->count - 1]);
	free_last_objects(set, 1);

	/* The end of the page, which is not the start of any object of the pool. */
	expect_misuse("foreign pointer");
	run_without_kasan(pool_free(pool, set->objs[set->count] + PAGE_SIZE - 8));
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
}

static struct kunit_case misuse_cases[] = {
	KUNIT_CASE(foreign_memory_is_refused),
	KUNIT_CASE(foreign_memory_is_refused_by_every_kind_of_pool),
	KUNIT_CASE(an_object_of_another_pool_is_refused),
	KUNIT_CASE(the_neighbour_of_a_released_object_is_foreign),
	KUNIT_CASE(every_interior_pointer_is_refused),
	KUNIT_CASE(the_padding_of_a_chunk_is_refused),
	KUNIT_CASE(a_bulk_free_skips_only_invalid_pointers),
	KUNIT_CASE(a_repeat_of_the_last_free_is_refused),
	KUNIT_CASE(a_repeated_free_is_refused_under_a_limit),
	KUNIT_CASE(a_repeated_free_into_the_reserve_is_refused),
	KUNIT_CASE(a_repeat_of_the_free_that_filled_the_reserve_is_refused),
	KUNIT_CASE(a_corrupted_link_is_not_followed),
	KUNIT_CASE(a_double_free_is_not_taken_for_a_whole_chunk),
	KUNIT_CASE(zone_bits_are_refused),
	KUNIT_CASE(zeroing_a_constructed_object_is_refused),
	KUNIT_CASE(a_report_names_the_caller),
	{},
};

static struct kunit_suite misuse_suite = {
	.name = "pool_misuse",
	.test_cases = misuse_cases,
};

kunit_test_suite(misuse_suite);
