// SPDX-License-Identifier: GPL-2.0
/* A second delete is refused before fini runs again. */
#include "../support/double_free.h"
#include "../support/heap_fixture.h"

struct item {
	unsigned long words[4];
};

static unsigned int fini_count;

static void count_fini_call(struct item *item)
{
	fini_count++;
}

DEFINE_TYPED_POOL(item, struct item, NULL, count_fini_call);

static const struct item_pool_kind {
	const char *name;
	struct pool_opts opts;
	bool has_ctor, has_region;
} pool_kinds[] = {
	{ "plain", { .flags = POOL_NATIVE } },
	{ "ctor", { .flags = POOL_NATIVE }, .has_ctor = true },
	{ "type-safe", { .flags = POOL_NATIVE | POOL_TYPESAFE_BY_RCU } },
	{ "region", { .flags = POOL_NATIVE }, .has_region = true },
	{ "limit", { .flags = POOL_NATIVE, .limit = 100 } },
	{ "pass-through", { .flags = POOL_PASSTHROUGH } },
};

DEFINE_NAMED_PARAMS(pool_kind, pool_kinds);

static struct item_pool *create_item_pool(struct kunit *test)
{
	const struct item_pool_kind *kind = test->param_value;
	struct pool_opts opts = kind->opts;

	opts.ctor = kind->has_ctor ? count_ctor_call : NULL;
	opts.arg = create_counters(test);
	opts.region_size = kind->has_region ? SZ_4K : 0;
	opts.region = kind->has_region ? alloc_test_memory(test, SZ_4K) : NULL;
	move_to_cpu(get_nth_cpu(0));
	fini_count = 0;
	return (struct item_pool *)create_test_pool(test, sizeof(struct item), &opts);
}

static struct item *create_item(struct kunit *test, struct item_pool *pool)
{
	struct item *item = item_new(pool, GFP_KERNEL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, item);
	return item;
}

static void a_second_delete_does_not_run_fini(struct kunit *test)
{
	const struct item_pool_kind *kind = test->param_value;
	struct item_pool *pool = create_item_pool(test);
	struct item *pinned = create_item(test, pool), *a = create_item(test, pool),
		    *b = create_item(test, pool);

	item_delete(pool, a);
	item_delete(pool, b);
	if (kind->opts.flags & POOL_PASSTHROUGH)
		expect_misuse("(double free|foreign pointer)");
	else
		expect_misuse("double free");
	run_without_kasan(item_delete(pool, a));
	move_to_cpu(get_nth_cpu(1));
	run_without_kasan(item_delete(pool, a));
	pool_shrink(item_pool_base(pool));
	run_without_kasan(item_delete(pool, a));

	KUNIT_EXPECT_EQ(test, fini_count, 2);
	KUNIT_EXPECT_EQ(test, STAT(item_pool_base(pool), misuses), 3);
	item_delete(pool, pinned);
	KUNIT_EXPECT_TRUE(test,
			  are_objects_disjoint(alloc_object_set(test, item_pool_base(pool), 50),
					       sizeof(struct item)));
}

static void a_delete_after_a_deferred_free_does_not_run_fini(struct kunit *test)
{
	struct item_pool *pool = create_item_pool(test);
	struct item *item = create_item(test, pool);
	struct {
		struct rcu_head rcu;
	} *alias = (void *)item;

	expect_misuse("double free");
	rcu_read_lock();
	pool_free_rcu(item_pool_base(pool), alias, rcu);
	run_without_kasan(item_delete(pool, item));
	rcu_read_unlock();
	KUNIT_EXPECT_EQ(test, fini_count, 0);
	EXPECT_BEFORE_TIMEOUT(test, !STAT(item_pool_base(pool), live));
}

static void a_valid_delete_is_accepted_whatever_the_object_holds(struct kunit *test)
{
	struct item_pool *pool = create_item_pool(test);

	for (int content = 0; content < NR_CONTENTS; content++) {
		struct item *item = create_item(test, pool), *other = create_item(test, pool);
		struct item own_freed, other_freed;

		item_delete(pool, other);
		copy_freed_bytes(&other_freed, other, sizeof(*other));
		item_delete(pool, item);
		copy_freed_bytes(&own_freed, item, sizeof(*item));
		item = create_item(test, pool);
		write_content(item, sizeof(*item), content, &own_freed, &other_freed);
		item_delete(pool, item);
	}
	KUNIT_EXPECT_EQ(test, fini_count, 3 * NR_CONTENTS);
	KUNIT_EXPECT_EQ(test, STAT(item_pool_base(pool), misuses), 0);
}

/* In a region the report names no heap, and comes once a boot: see an_invalid_array_is_refused. */
static const struct array_kind {
	const char *name;
	size_t bytes;
} array_kinds[] = {
	{ "class", SMALL },
	{ "arena", MIDDLE },
};

DEFINE_NAMED_PARAMS(array_kind, array_kinds);

static void a_second_delete_of_an_array_does_not_run_fini(struct kunit *test)
{
	const struct array_kind *kind = test->param_value;
	const size_t length = kind->bytes / sizeof(struct item);
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	struct item *arrays[3];

	move_to_cpu(get_nth_cpu(0));
	fini_count = 0;
	for (int i = 0; i < ARRAY_SIZE(arrays); i++) {
		arrays[i] = item_new_array(heap, length, GFP_KERNEL);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, arrays[i]);
	}
	item_delete_array(arrays[1]);
	item_delete_array(arrays[2]);
	expect_splat(1, "pool \"heap\": double free: ");
	item_delete_array(arrays[1]);
	KUNIT_EXPECT_EQ(test, fini_count, 2 * length);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 1);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, 1);
	item_delete_array(arrays[0]);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(a_second_delete_does_not_run_fini, pool_kind_gen_params),
	KUNIT_CASE_PARAM(a_delete_after_a_deferred_free_does_not_run_fini, pool_kind_gen_params),
	KUNIT_CASE_PARAM(a_valid_delete_is_accepted_whatever_the_object_holds,
			 pool_kind_gen_params),
	KUNIT_CASE_PARAM(a_second_delete_of_an_array_does_not_run_fini, array_kind_gen_params),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_double_free_typed",
	.test_cases = cases,
};

kunit_test_suite(suite);
