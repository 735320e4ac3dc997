// SPDX-License-Identifier: GPL-2.0
/* The calls of a file that has no inline fastpath. */
#define POOL_OUT_OF_LINE
#include "../support/double_free.h"
#include "../support/heap_fixture.h"

struct entry {
	unsigned long words[5];
};

static unsigned int fini_count;

static void count_fini_call(struct entry *entry)
{
	fini_count++;
}

DEFINE_TYPED_POOL(entry, struct entry, NULL, count_fini_call);

static void pairs_take_no_lock_and_zero_on_request(struct kunit *test)
{
	struct pool *pool = make_pool(test, 72, .flags = POOL_NATIVE);
	u64 initial_locks;

	move_to_cpu(get_nth_cpu(0));
	for (int i = 0; i < 10; i++)
		pool_free(pool, pool_alloc(pool, GFP_KERNEL));
	initial_locks = STAT(pool, locks);
	for (int i = 0; i < 1000; i++) {
		void *obj = pool_zalloc(pool, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, obj);
		KUNIT_EXPECT_NULL(test, memchr_inv(obj, 0, 72));
		pool_free(pool, memset(obj, 0xff, 72));
	}
	pool_free(pool, NULL);
	KUNIT_EXPECT_EQ(test, STAT(pool, frees), 1010);
	/* An aging tick may take a few. */
	KUNIT_EXPECT_LT(test, STAT(pool, locks) - initial_locks, 100);
}

static void a_second_delete_is_refused_before_fini(struct kunit *test)
{
	struct entry_pool *pool =
		(void *)make_pool(test, sizeof(struct entry), .flags = POOL_NATIVE);
	struct entry *kept = entry_new(pool, GFP_KERNEL), *entry = entry_new(pool, GFP_KERNEL);

	KUNIT_ASSERT_FALSE(test, IS_ERR_OR_NULL(kept) || IS_ERR_OR_NULL(entry));
	fini_count = 0;
	entry_delete(pool, entry);
	expect_misuse("double free");
	entry_delete(pool, entry);
	KUNIT_EXPECT_EQ(test, fini_count, 1);
	entry_delete(pool, kept);
	KUNIT_EXPECT_EQ(test, STAT(entry_pool_base(pool), live), 0);
}

static void a_misuse_report_names_the_client(struct kunit *test)
{
	struct object_set *set =
		alloc_object_set(test, make_pool(test, 72, .flags = POOL_NATIVE), 2);
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);

	free_last_objects(set, 1);
	expect_splat(1, "double free: .* caller a_misuse_report_");
	pool_free(set->pool, set->objs[1]);
	KUNIT_EXPECT_EQ(test, STAT(set->pool, misuses), 1);

	expect_splat(1, "foreign pointer: .* caller a_misuse_report_");
	pool_heap_free(heap, set);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(pairs_take_no_lock_and_zero_on_request),
	KUNIT_CASE(a_second_delete_is_refused_before_fini),
	KUNIT_CASE(a_misuse_report_names_the_client),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_out_of_line",
	.test_cases = cases,
};

kunit_test_suite(suite);
