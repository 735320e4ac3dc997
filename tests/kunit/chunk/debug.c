// SPDX-License-Identifier: GPL-2.0
/* POOL_DEBUG: each check, what its report says, and the pool's state afterwards. */
#include "../support/support.h"

#define SIZE	   40
#define QUARANTINE 250

#define EXPECT_LOGGED(test, mark, text) KUNIT_EXPECT_EQ(test, count_log_lines(mark, text), 1)

/* Native, or KASAN would report these writes first. */
#define make_debug_pool(test, size, ...) \
	make_pool(test, size, .flags = POOL_DEBUG | POOL_NATIVE, __VA_ARGS__)

static noinline u8 *alloc_from_known_site(struct kunit *test, struct pool *pool)
{
	u8 *obj = pool_alloc(pool, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, obj);
	return obj;
}

static noinline void free_from_known_site(struct pool *pool, void *obj)
{
	pool_free(pool, obj);
	/* No tail call, which would leave this function off the stack. */
	barrier();
}

static void expect_stacks(struct kunit *test, struct kmsg_dump_iter mark, bool freed)
{
	char line[128];
	size_t length;

	/* The warning's own trace names the same functions. */
	while (kmsg_dump_get_line(&mark, false, line, sizeof(line), &length))
		if (strnstr(line, "end trace", length))
			break;
	EXPECT_LOGGED(test, mark, "ms ago by:");
	KUNIT_EXPECT_EQ(test, count_log_lines(mark, "Freed by:"), freed);
	if (!IS_ENABLED(CONFIG_STACKDEPOT)) {
		mark_partly_skipped(test, "the stacks need CONFIG_STACKDEPOT");
		return;
	}
	EXPECT_LOGGED(test, mark, "  alloc_from_known_site");
	KUNIT_EXPECT_EQ(test, count_log_lines(mark, "  free_from_known_site"), freed);
}

static bool contains_object(const struct object_set *set, const void *obj)
{
	for (size_t i = 0; i < set->count; i++)
		if (set->objs[i] == obj)
			return true;
	return false;
}

static void expect_retired(struct kunit *test, struct pool *pool, const void *obj)
{
	struct object_set *set;

	pool_shrink(pool);
	set = alloc_object_set(test, pool, 100);
	KUNIT_EXPECT_FALSE(test, contains_object(set, obj));
	KUNIT_EXPECT_EQ(test, STAT(pool, retired), 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 100);
}

static void allocated_and_freed_objects_have_distinct_poison(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE);
	u8 *obj = alloc_from_known_site(test, pool);
	bool zeroed = want_init_on_alloc(0) || want_init_on_free();

	KUNIT_EXPECT_NULL(test, memchr_inv(obj, zeroed ? 0 : POISON_INUSE, SIZE));
	memset(obj, 1, SIZE);
	pool_free(pool, obj);
	KUNIT_EXPECT_NULL(test, memchr_inv(obj, want_init_on_free() ? 0 : POISON_FREE, SIZE));

	obj = pool_zalloc(pool, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, obj);
	KUNIT_EXPECT_NULL(test, memchr_inv(obj, 0, SIZE));
	pool_free(pool, obj);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
}

static void constructed_state_is_not_poisoned(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE, COUNTED_BY(create_counters(test)));

	for (int i = 0; i < 2 * QUARANTINE; i++) {
		u8 *obj = alloc_from_known_site(test, pool);

		KUNIT_EXPECT_EQ(test, obj[0], CTOR_MARK);
		pool_free(pool, obj);
	}
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
}

static void red_zones_keep_the_alignment(struct kunit *test)
{
	for (size_t align = 1; align <= SZ_8K; align *= 8) {
		struct object_set *set =
			alloc_object_set(test, make_debug_pool(test, SIZE, .align = align), 5);

		for (size_t i = 0; i < set->count; i++)
			KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)set->objs[i], align));
	}
}

static void check_overrun(struct kunit *test, struct pool *pool, int offset, const char *text)
{
	u8 *obj = alloc_from_known_site(test, pool);
	struct kmsg_dump_iter mark;

	obj[offset] = 0x41;
	obj[offset + 1] = 0x42;
	expect_misuse("red zone overwritten");
	mark = mark_log();
	free_from_known_site(pool, obj);
	EXPECT_LOGGED(test, mark, text);
	expect_stacks(test, mark, true);
	expect_retired(test, pool, obj);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
}

static void an_overflow_is_reported_at_the_free(struct kunit *test)
{
	check_overrun(test, make_debug_pool(test, SIZE), SIZE,
		      "2 bytes changed at offset 40 of a 40-byte object: 41 42, expected cc");
}

static void an_underflow_is_reported_at_the_free(struct kunit *test)
{
	check_overrun(test, make_debug_pool(test, SIZE), -2,
		      "2 bytes changed at offset -2 of a 40-byte object: 41 42, expected cc");
}

static void a_pass_through_object_has_red_zones_too(struct kunit *test)
{
	check_overrun(test, make_pool(test, SIZE, .flags = POOL_DEBUG | POOL_PASSTHROUGH), SIZE + 1,
		      "2 bytes changed at offset 41 of a 40-byte object");
}

static void every_byte_beside_an_object_is_guarded(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, 13, .align = 1);

	expect_misuse("red zone overwritten");
	for (int offset = -16; offset < 13 + 8; offset++) {
		u8 *obj = alloc_from_known_site(test, pool);
		u64 before = STAT(pool, retired);

		obj[offset] ^= 1;
		pool_free(pool, obj);
		KUNIT_EXPECT_EQ_MSG(test, STAT(pool, retired) - before, offset < 0 || offset >= 13,
				    "offset %d", offset);
	}
}

static void the_validator_sees_an_overflow_of_a_live_object(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE);
	u8 *obj = alloc_from_known_site(test, pool), was = obj[SIZE];
	struct kmsg_dump_iter mark;

	obj[SIZE] = 0;
	expect_misuse("red zone overwritten");
	mark = mark_log();
	KUNIT_EXPECT_EQ(test, pool_validate(pool), -EUCLEAN);
	EXPECT_LOGGED(test, mark, "changed at offset 40");
	expect_stacks(test, mark, false);
	obj[SIZE] = was;
	pool_free(pool, obj);
}

static void a_write_after_free_is_reported_before_reuse(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE);
	struct object_set *neighbour = alloc_object_set(test, pool, 1);
	u8 *obj = alloc_from_known_site(test, pool);
	struct kmsg_dump_iter mark;

	free_from_known_site(pool, obj);
	memset(obj + 8, 0x77, 3);
	expect_misuse("write after free");
	mark = mark_log();
	/* The neighbour keeps the chunk, so the slot is allocated again. */
	pool_shrink(pool);
	free_all_objects(alloc_object_set(test, pool, PAGE_SIZE / SIZE));
	EXPECT_LOGGED(test, mark, "3 bytes changed at offset 8 of a 40-byte object: 77 77 77");
	expect_stacks(test, mark, true);
	free_all_objects(neighbour);
	expect_retired(test, pool, obj);
}

static void a_write_after_free_is_reported_when_the_memory_is_released(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE);
	u8 *obj = alloc_from_known_site(test, pool);

	pool_free(pool, obj);
	obj[SIZE - 1] = 1;
	expect_misuse("write after free");
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 1);
}

static void a_double_free_is_caught_however_late(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE);
	u8 *obj = alloc_from_known_site(test, pool);
	struct object_set *others = alloc_object_set(test, pool, 2 * QUARANTINE);
	struct kmsg_dump_iter mark;

	free_from_known_site(pool, obj);
	/* The first of them stays, and keeps the chunk. */
	free_last_objects(others, others->count - 1);
	expect_misuse("double free");
	mark = mark_log();
	pool_free(pool, obj);
	expect_stacks(test, mark, true);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 1);
	KUNIT_EXPECT_TRUE(test,
			  are_objects_disjoint(alloc_object_set(test, pool, 3 * QUARANTINE), SIZE));
}

static void a_slot_that_was_never_allocated_cannot_be_freed(struct kunit *test)
{
	u8 *region = alloc_test_memory(test, 2 * SIZE);
	struct pool *pool = make_debug_pool(test, SIZE, .region = region, .region_size = 2 * SIZE);
	struct kmsg_dump_iter mark = mark_log();

	expect_misuse("double free");
	pool_free(pool, region + SIZE);
	EXPECT_LOGGED(test, mark, "Never allocated.");
	KUNIT_EXPECT_EQ(test, fill_set(create_object_set(test, pool, 3), GFP_KERNEL), 2);
}

static void the_quarantine_delays_reuse_and_is_bounded(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE), *large = make_debug_pool(test, SZ_64K);
	struct object_set *seen = create_object_set(test, pool, QUARANTINE);

	for (int i = 0; i < QUARANTINE; i++) {
		seen->objs[i] = alloc_from_known_site(test, pool);
		pool_free(pool, seen->objs[i]);
	}
	seen->count = QUARANTINE;
	KUNIT_EXPECT_TRUE(test, are_objects_disjoint(seen, SIZE));
	seen->count = 0;

	free_all_objects(alloc_object_set(test, pool, 3 * QUARANTINE));
	KUNIT_EXPECT_LE(test, STAT(pool, cached), QUARANTINE);
	for (int i = 0; i < 40; i++)
		pool_free(large, alloc_from_known_site(test, large));
	KUNIT_EXPECT_LE(test, STAT(large, cached), SZ_1M / SZ_64K);
	pool_shrink(large);
	KUNIT_EXPECT_EQ(test, STAT(large, chunks), 0);
}

static void the_quarantine_costs_no_allocation(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, 1000, .limit = 20);
	struct object_set *set = alloc_object_set(test, pool, 20);

	fail_backing(test, pool);
	for (int round = 0; round < 3; round++) {
		free_all_objects(set);
		KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), 20);
	}
}

static void a_retired_object_does_not_count_against_the_limit(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE, .limit = 3);
	u8 *obj = alloc_from_known_site(test, pool);

	obj[SIZE] = 0;
	expect_misuse("red zone overwritten");
	pool_free(pool, obj);
	KUNIT_EXPECT_EQ(test, fill_set(create_object_set(test, pool, 4), GFP_KERNEL), 3);
}

static void destroy_lists_the_live_objects_by_stack(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE);
	struct object_set *many = alloc_object_set(test, pool, 7);
	u8 *one = alloc_from_known_site(test, pool);
	struct kmsg_dump_iter mark = mark_log();

	free_last_objects(many, 2);
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
	EXPECT_LOGGED(test, mark, "destroyed with 6 live objects");
	if (IS_ENABLED(CONFIG_STACKDEPOT)) {
		EXPECT_LOGGED(test, mark, "5 objects, 200 bytes, age ");
		EXPECT_LOGGED(test, mark, "1 object, 40 bytes, age ");
		EXPECT_LOGGED(test, mark, "  alloc_from_known_site");
	} else {
		mark_partly_skipped(test, "the stacks need CONFIG_STACKDEPOT");
	}
	pool_free(pool, one);
}

static noinline u8 *alloc_through_first_caller(struct kunit *test, struct pool *pool)
{
	u8 *obj = alloc_from_known_site(test, pool);

	*obj = 1;
	return obj;
}

static noinline u8 *alloc_through_second_caller(struct kunit *test, struct pool *pool)
{
	u8 *obj = alloc_from_known_site(test, pool);

	*obj = 2;
	return obj;
}

/* The two stacks have the same depth and the same innermost frame. */
static void stacks_that_differ_further_up_are_distinguished(struct kunit *test)
{
	struct pool *pool = make_debug_pool(test, SIZE);
	struct object_set *set = create_object_set(test, pool, 30);
	struct kmsg_dump_iter mark = mark_log();

	if (!IS_ENABLED(CONFIG_STACKDEPOT) || IS_ENABLED(CONFIG_UML))
		kunit_skip(test, "needs the stack depot and an unwinder");
	while (set->count < set->capacity) {
		void *obj = set->count % 3 ? alloc_through_first_caller(test, pool) :
					     alloc_through_second_caller(test, pool);

		set->objs[set->count++] = obj;
	}
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
	EXPECT_LOGGED(test, mark, "20 objects, 800 bytes");
	EXPECT_LOGGED(test, mark, "10 objects, 400 bytes");
}

static struct kunit_case debug_cases[] = {
	KUNIT_CASE(allocated_and_freed_objects_have_distinct_poison),
	KUNIT_CASE(constructed_state_is_not_poisoned),
	KUNIT_CASE(red_zones_keep_the_alignment),
	KUNIT_CASE(an_overflow_is_reported_at_the_free),
	KUNIT_CASE(an_underflow_is_reported_at_the_free),
	KUNIT_CASE(a_pass_through_object_has_red_zones_too),
	KUNIT_CASE(every_byte_beside_an_object_is_guarded),
	KUNIT_CASE(the_validator_sees_an_overflow_of_a_live_object),
	KUNIT_CASE(a_write_after_free_is_reported_before_reuse),
	KUNIT_CASE(a_write_after_free_is_reported_when_the_memory_is_released),
	KUNIT_CASE(a_double_free_is_caught_however_late),
	KUNIT_CASE(a_slot_that_was_never_allocated_cannot_be_freed),
	KUNIT_CASE(the_quarantine_delays_reuse_and_is_bounded),
	KUNIT_CASE(the_quarantine_costs_no_allocation),
	KUNIT_CASE(a_retired_object_does_not_count_against_the_limit),
	KUNIT_CASE(destroy_lists_the_live_objects_by_stack),
	KUNIT_CASE(stacks_that_differ_further_up_are_distinguished),
	{},
};

/* After a migration to another node, an allocation would come from another chunk. */
static int pin_to_one_cpu(struct kunit *test)
{
	move_to_cpu(get_nth_cpu(0));
	return 0;
}

static struct kunit_suite debug_suite = {
	.name = "pool_debug",
	.init = pin_to_one_cpu,
	.test_cases = debug_cases,
};

kunit_test_suite(debug_suite);
