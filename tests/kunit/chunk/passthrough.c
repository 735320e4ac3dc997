// SPDX-License-Identifier: GPL-2.0
/* The pass-through backing. tests/guest/kasan.sh has the reports that it is for. */
#include "../support/support.h"

#define make_passthrough_pool(test, size, ...) \
	make_pool(test, size, .flags = POOL_PASSTHROUGH, __VA_ARGS__)

static void each_object_is_a_slab_object_that_is_released_by_its_free(struct kunit *test)
{
	struct pool *pool = make_passthrough_pool(test, 100);
	struct object_set *set = alloc_object_set(test, pool, 20);

	for (size_t i = 0; i < set->count; i++)
		KUNIT_EXPECT_TRUE(test, PageSlab(virt_to_head_page(set->objs[i])));
	KUNIT_EXPECT_EQ(test, STAT(pool, chunks), 20);
	KUNIT_EXPECT_EQ(test, STAT(pool, bytes_live), 2000);
	free_last_objects(set, 15);
	KUNIT_EXPECT_EQ(test, STAT(pool, chunks), 5);
	KUNIT_EXPECT_EQ(test, STAT(pool, cached), 0);
}

static void any_size_has_any_alignment(struct kunit *test)
{
	static const u32 sizes[] = { 1, 24, 96, 1000, 10000 };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		for (size_t align = 1; align <= SZ_4K; align *= 8) {
			struct pool *pool = make_passthrough_pool(test, sizes[i], .align = align);
			struct object_set *set = alloc_object_set(test, pool, 3);

			for (size_t n = 0; n < set->count; n++) {
				KUNIT_EXPECT_EQ(test, (unsigned long)set->objs[n] % align, 0);
				memset(set->objs[n], 1, sizes[i]);
			}
		}
	}
}

static void the_reserve_and_the_limit_hold(struct kunit *test)
{
	struct pool *pool = make_passthrough_pool(test, 64, .reserve = 4, .limit = 10);
	struct object_set *set = create_object_set(test, pool, 11);

	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), 10);
	free_all_objects(set);
	fail_backing(test, pool);
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), 4);
}

static void a_second_free_is_refused(struct kunit *test)
{
	struct pool *pool = make_passthrough_pool(test, 64);
	void *obj;

	if (IS_ENABLED(CONFIG_KASAN))
		kunit_skip(test, "KASAN adds a report of its own");
	move_to_cpu(get_nth_cpu(0));
	obj = pool_alloc(pool, GFP_KERNEL);
	pool_free(pool, obj);
	expect_misuse("double free");
	pool_free(pool, obj);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, frees), 1);
}

static struct kunit_case passthrough_cases[] = {
	KUNIT_CASE(each_object_is_a_slab_object_that_is_released_by_its_free),
	KUNIT_CASE(any_size_has_any_alignment),
	KUNIT_CASE(the_reserve_and_the_limit_hold),
	KUNIT_CASE(a_second_free_is_refused),
	{},
};

static struct kunit_suite passthrough_suite = {
	.name = "pool_passthrough",
	.test_cases = passthrough_cases,
};

kunit_test_suite(passthrough_suite);
