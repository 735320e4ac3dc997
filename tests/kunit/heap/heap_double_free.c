// SPDX-License-Identifier: GPL-2.0
/* Every second free of a heap's block is refused at the call, and no valid free is. */
#include "../support/double_free.h"
#include "../support/heap_fixture.h"

#define BLOCK_COUNT    8
#define RECORDED_BYTES 64

struct block_kind {
	const char *name;
	size_t size;
	unsigned int flags;
	bool releases_at_free, has_region;
};

static const struct block_kind kinds[] = {
	{ "smallest class", 1, POOL_NATIVE },
	{ "class", SMALL, POOL_NATIVE },
	{ "class from kmalloc", SMALL, POOL_NATIVE | POOL_KMALLOC },
	{ "arena", MIDDLE, POOL_NATIVE },
	{ "region", SMALL, POOL_NATIVE, .has_region = true },
	{ "large", LARGE, POOL_NATIVE, .releases_at_free = true },
	{ "pass-through", SMALL, POOL_PASSTHROUGH, .releases_at_free = true },
};

DEFINE_NAMED_PARAMS(kind, kinds);

static struct pool_heap *create_heap_of_kind(struct kunit *test, const struct block_kind *kind)
{
	const struct pool_heap_opts opts = { .flags = kind->flags };

	move_to_cpu(get_nth_cpu(0));
	return kind->has_region ? create_region_heap(test, SZ_64K, opts) :
				  create_test_heap(test, opts);
}

static void expect_single_owners(struct kunit *test, struct pool_heap *heap, size_t size)
{
	struct object_set *set = alloc_test_memory(test, struct_size(set, objs, 2 * BLOCK_COUNT));

	while (set->count < 2 * BLOCK_COUNT)
		set->objs[set->count++] = alloc_block(test, heap, size);
	KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, size));
	while (set->count)
		pool_heap_free(heap, set->objs[--set->count]);
}

enum second_call { FREE, FREE_ON_OTHER_CPU, FREE_AFTER_SHRINK, REALLOC_SAME, REALLOC_LARGER };

/*
 * Free all blocks but the first and the last, then pass one of them to @call. Coalescing blocks
 * have merged by then. Each has a heap of its own, so that each is reported by name.
 */
static void check_second_call(struct kunit *test, enum second_call call, int index)
{
	const struct block_kind *kind = test->param_value;
	struct pool_heap *heap = create_heap_of_kind(test, kind);
	void *blocks[BLOCK_COUNT], *result = NULL;

	for (int i = 0; i < BLOCK_COUNT; i++)
		blocks[i] = alloc_block(test, heap, kind->size);
	for (int i = 1; i < BLOCK_COUNT - 1; i++)
		pool_heap_free(heap, blocks[i]);
	if (call == FREE_ON_OTHER_CPU)
		move_to_cpu(get_nth_cpu(1));
	if (call == FREE_AFTER_SHRINK) {
		pool_advance_aging();
		pool_heap_shrink(heap);
	}

	if (kind->releases_at_free || (call == FREE_AFTER_SHRINK && kind->size == MIDDLE))
		expect_splat(1, "pool \"heap\": (double free|foreign pointer): ");
	else
		expect_splat(1, "pool \"heap\": double free: ");
	if (call == REALLOC_SAME || call == REALLOC_LARGER)
		run_without_kasan(result =
					  pool_heap_realloc(heap, blocks[index],
							    kind->size *
								    (call == REALLOC_SAME ? 1 : 20),
							    GFP_KERNEL));
	else
		run_without_kasan(pool_heap_free(heap, blocks[index]));
	KUNIT_EXPECT_NULL(test, result);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, 2);
	expect_single_owners(test, heap, kind->size);
	pool_heap_free(heap, blocks[0]);
	pool_heap_free(heap, blocks[BLOCK_COUNT - 1]);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 1);
}

static void a_second_free_is_refused(struct kunit *test)
{
	check_second_call(test, FREE, 1);
	check_second_call(test, FREE, 2);
}

static void a_second_free_is_refused_on_another_cpu(struct kunit *test)
{
	require_cpus(test, 2);
	check_second_call(test, FREE_ON_OTHER_CPU, BLOCK_COUNT - 2);
}

static void a_second_free_is_refused_after_a_shrink(struct kunit *test)
{
	check_second_call(test, FREE_AFTER_SHRINK, 1);
	check_second_call(test, FREE_AFTER_SHRINK, 2);
	check_second_call(test, FREE_AFTER_SHRINK, BLOCK_COUNT - 2);
}

static void a_realloc_of_a_freed_block_is_refused(struct kunit *test)
{
	check_second_call(test, REALLOC_SAME, 1);
	check_second_call(test, REALLOC_LARGER, 2);
}

static void a_valid_free_is_accepted_whatever_the_block_holds(struct kunit *test)
{
	const struct block_kind *kind = test->param_value;
	const size_t size = min_t(size_t, kind->size <= 8 ? 8 : kind->size, RECORDED_BYTES);
	struct pool_heap *heap = create_heap_of_kind(test, kind);
	u8 own_freed[RECORDED_BYTES], other_freed[RECORDED_BYTES];
	void *pinned = alloc_block(test, heap, kind->size);

	for (int content = 0; content < NR_CONTENTS; content++) {
		void *block = alloc_block(test, heap, kind->size);
		void *other = alloc_block(test, heap, kind->size), *reused;

		pool_heap_free(heap, other);
		copy_freed_bytes(other_freed, other, size);
		pool_heap_free(heap, block);
		copy_freed_bytes(own_freed, block, size);
		reused = alloc_block(test, heap, kind->size);
		if (!kind->releases_at_free)
			KUNIT_EXPECT_PTR_EQ(test, reused, block);

		write_content(reused, size, content, own_freed, other_freed);
		KUNIT_EXPECT_GE(test, pool_heap_usable_size(heap, reused), size);
		pool_heap_free(heap, reused);
		KUNIT_EXPECT_EQ_MSG(test, get_heap_stats(heap).misuses, 0, "content %d", content);
	}
	pool_heap_free(heap, pinned);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(a_second_free_is_refused, kind_gen_params),
	KUNIT_CASE_PARAM(a_second_free_is_refused_on_another_cpu, kind_gen_params),
	KUNIT_CASE_PARAM(a_second_free_is_refused_after_a_shrink, kind_gen_params),
	KUNIT_CASE_PARAM(a_realloc_of_a_freed_block_is_refused, kind_gen_params),
	KUNIT_CASE_PARAM(a_valid_free_is_accepted_whatever_the_block_holds, kind_gen_params),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_double_free_heap",
	.test_cases = cases,
};

kunit_test_suite(suite);
