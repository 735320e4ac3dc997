// SPDX-License-Identifier: GPL-2.0
/* What a heap does when it is misused. */
#include "../support/heap_fixture.h"

#define DEBUG_HEAP ((struct pool_heap_opts){ .flags = POOL_NATIVE | POOL_DEBUG })

static void refuse_foreign_pointers(struct kunit *test, struct pool_heap *heap)
{
	struct pool_heap *other = pool_heap_create("other", &NATIVE_HEAP);
	struct pool *pool = pool_create("other", SMALL, NULL);
	static long in_module;
	long on_stack;
	void *obj;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, other);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	obj = pool_alloc(pool, GFP_KERNEL);

	expect_splat(1, "pool \"heap\": foreign pointer");
	expect_refusal(test, heap, alloc_block(test, other, SMALL));
	expect_refusal(test, heap, alloc_block(test, other, MIDDLE));
	expect_refusal(test, heap, alloc_block(test, other, LARGE));
	expect_refusal(test, heap, obj);
	expect_refusal(test, heap, kunit_kzalloc(test, SMALL, GFP_KERNEL));
	expect_refusal(test, heap, &on_stack);
	expect_refusal(test, heap, &in_module);
	expect_refusal(test, heap, ERR_PTR(-ENOMEM));

	KUNIT_EXPECT_EQ(test, get_heap_stats(other).live, 3);
	KUNIT_EXPECT_EQ(test, pool_heap_validate(other), 0);
	pool_heap_free_all(other);
	pool_heap_destroy(other);
	pool_free(pool, obj);
	pool_destroy(pool);
}

static void foreign_pointers_are_refused(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);

	pool_heap_free(heap, alloc_block(test, heap, SMALL));
	refuse_foreign_pointers(test, heap);
	refuse_foreign_pointers(test, create_region_heap(test, SZ_4K, NATIVE_HEAP));
}

static void interior_pointers_are_refused(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	void *small = alloc_block(test, heap, SMALL), *large = alloc_block(test, heap, LARGE);
	void *middle = pool_heap_zalloc(heap, MIDDLE, GFP_KERNEL);

	expect_splat(2, "pool \"heap\": interior pointer");
	expect_refusal(test, heap, small + 8);
	expect_refusal(test, heap, middle + 1);
	/* The arena itself, which is an object of a subpool. */
	expect_refusal(test, heap, middle - 16);
	/* Where a block could begin, only the tag's checksum fails, also for a copied tag. */
	expect_splat(1, "pool \"heap\": damaged tag");
	expect_refusal(test, heap, middle + 64);
	memcpy(middle + 48, middle - 16, 16);
	expect_refusal(test, heap, middle + 64);
	expect_splat(1, "pool \"heap\": foreign pointer");
	expect_refusal(test, heap, large + 64);

	pool_heap_free(heap, small);
	pool_heap_free(heap, middle);
	pool_heap_free(heap, large);
}

static void a_coalescing_block_cannot_be_freed_twice(struct kunit *test)
{
	struct pool_heap *heap = create_region_heap(test, SZ_4K, NATIVE_HEAP);
	void *a = alloc_block(test, heap, SMALL), *b = alloc_block(test, heap, SMALL);
	void *c = alloc_block(test, heap, SMALL);

	expect_splat(1, "pool \"heap\": double free");
	pool_heap_free(heap, a);
	pool_heap_free(heap, b);
	expect_refusal(test, heap, b);
	expect_refusal(test, heap, a);

	expect_splat(1, "pool \"heap\": damaged tag");
	pool_heap_free_all(heap);
	expect_refusal(test, heap, c);
}

static void a_repeated_free_is_refused(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	void *small = alloc_block(test, heap, SMALL), *middle = alloc_block(test, heap, MIDDLE);

	expect_splat(2, "pool \"heap\": double free");
	preempt_disable();
	pool_heap_free(heap, small);
	pool_heap_free(heap, small);
	pool_heap_free(heap, middle);
	pool_heap_free(heap, middle);
	preempt_enable();
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 2);
}

static void any_flipped_bit_of_a_tag_is_found(struct kunit *test)
{
	struct pool_heap *heap = create_region_heap(test, SZ_4K, NATIVE_HEAP);
	u8 *a = alloc_block(test, heap, 96), *b = alloc_block(test, heap, 96);

	expect_splat(1, "pool \"heap\": damaged tag");
	for (int bit = 0; bit < 16 * 8; bit++) {
		a[96 + bit / 8] ^= BIT(bit % 8);
		expect_refusal(test, heap, a);
		expect_refusal(test, heap, b);
		if (bit % 32 == 0)
			KUNIT_EXPECT_EQ(test, pool_heap_validate(heap), -EUCLEAN);
		a[96 + bit / 8] ^= BIT(bit % 8);
	}
	pool_heap_free(heap, a);
	pool_heap_free(heap, b);
}

static void the_validator_finds_a_corrupted_arena(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	u8 *ptr = alloc_block(test, heap, MIDDLE);

	for (int offset = -1; offset <= MIDDLE; offset += MIDDLE + 1) {
		ptr[offset] ^= 2;
		KUNIT_EXPECT_EQ(test, pool_heap_validate(heap), -EUCLEAN);
		ptr[offset] ^= 2;
	}
	pool_heap_free(heap, ptr);
}

static void a_corrupted_link_is_not_followed(struct kunit *test)
{
	struct pool_heap *heap = create_region_heap(test, SZ_4K, NATIVE_HEAP);
	void *a = alloc_block(test, heap, SMALL), *b = alloc_block(test, heap, SMALL);

	pool_heap_free(heap, a);
	memset(a, 0x41, 16);
	expect_splat(1, "pool \"heap\": damaged tag");
	KUNIT_EXPECT_PTR_NE(test, alloc_block(test, heap, SMALL), a);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 1);
	expect_refusal(test, heap, b);
	KUNIT_EXPECT_EQ(test, pool_heap_validate(heap), -EUCLEAN);
	pool_heap_free_all(heap);
}

static void links_show_no_address_and_are_cleared_on_allocation(struct kunit *test)
{
	struct pool_heap *heap = create_region_heap(test, SZ_4K, NATIVE_HEAP);
	u64 *blocks[4];

	for (int i = 0; i < 4; i++)
		blocks[i] = alloc_block(test, heap, SMALL);
	pool_heap_free(heap, blocks[0]);
	pool_heap_free(heap, blocks[2]);
	KUNIT_EXPECT_GT(test, blocks[2][0] - (unsigned long)blocks[0] + SZ_4K, SZ_8K);
	KUNIT_ASSERT_PTR_EQ(test, alloc_block(test, heap, SMALL), (void *)blocks[2]);
	KUNIT_EXPECT_NULL(test, memchr_inv(blocks[2], 0, 16));
	pool_heap_free_all(heap);
}

static void zone_bits_are_refused(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, DEFAULT_HEAP);

	pool_heap_free(heap, alloc_block(test, heap, SMALL));
	expect_splat(1, "pool \"heap\": zone bits");
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, SMALL, GFP_KERNEL | __GFP_DMA32));
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, MIDDLE, GFP_KERNEL | __GFP_HIGHMEM));
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 2);
}

static void overrun_by_one(struct kunit *test, struct pool_heap *heap, size_t size)
{
	u8 *ptr = alloc_block(test, heap, size);
	u64 misuses = get_heap_stats(heap).misuses;

	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, ptr), size);
	ptr[size] = 0;
	expect_splat(1, "pool \"heap\": red zone overwritten");
	pool_heap_free(heap, ptr);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, misuses + 1);
	pool_heap_free(heap, alloc_block(test, heap, size));
}

static void debug_checks_the_requested_size(struct kunit *test)
{
	const size_t sizes[] = { 1, 97, 1025, MIDDLE + 1, LARGE + 1 };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct pool_heap *heap = create_test_heap(test, DEBUG_HEAP);

		overrun_by_one(test, heap, sizes[i]);
		pool_heap_free_all(heap);
		heap = create_region_heap(test, SZ_256K, DEBUG_HEAP);
		overrun_by_one(test, heap, sizes[i]);
		pool_heap_free_all(heap);
	}
}

static void debug_refuses_a_block_that_was_freed_long_ago(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, DEBUG_HEAP);
	void *a = alloc_block(test, heap, SMALL), *b = alloc_block(test, heap, SMALL);

	pool_heap_free(heap, a);
	pool_heap_free(heap, b);
	expect_splat(1, "pool \"heap\": double free");
	expect_refusal(test, heap, a);
}

static void leaked_blocks_outlive_their_heap(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, DEFAULT_HEAP);
	const size_t sizes[] = { LARGE, MIDDLE, SMALL };
	void *blocks[3];

	for (int i = 0; i < 3; i++)
		blocks[i] = memset(alloc_block(test, heap, sizes[i]), 0x33, sizes[i]);
	KUNIT_EXPECT_EQ(test, destroy_test_heap(test), -EBUSY);

	expect_splat(1, "pool \"heap.leaked\": use after destroy");
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, SMALL, GFP_KERNEL));
	for (int i = 0; i < 3; i++) {
		pool_advance_aging();
		KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, 3 - i);
		KUNIT_EXPECT_NULL(test, memchr_inv(blocks[i], 0x33, sizes[i]));
		pool_heap_free(heap, blocks[i]);
	}
}

static void a_region_is_not_touched_after_destroy(struct kunit *test)
{
	struct pool_heap_opts opts = { .region = alloc_test_memory(test, SZ_4K),
				       .region_size = SZ_4K };
	struct pool_heap *heap = create_test_heap(test, opts);
	void *a = alloc_block(test, heap, SMALL), *b = alloc_block(test, heap, SMALL);

	KUNIT_EXPECT_EQ(test, destroy_test_heap(test), -EBUSY);
	memset(opts.region, 0x77, SZ_4K);
	pool_heap_free(heap, a);
	KUNIT_EXPECT_EQ(test, pool_heap_validate(heap), 0);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, 1);
	pool_heap_free(heap, b);
	KUNIT_EXPECT_NULL(test, memchr_inv(opts.region, 0x77, SZ_4K));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(foreign_pointers_are_refused),
	KUNIT_CASE(interior_pointers_are_refused),
	KUNIT_CASE(a_coalescing_block_cannot_be_freed_twice),
	KUNIT_CASE(a_repeated_free_is_refused),
	KUNIT_CASE(any_flipped_bit_of_a_tag_is_found),
	KUNIT_CASE(the_validator_finds_a_corrupted_arena),
	KUNIT_CASE(a_corrupted_link_is_not_followed),
	KUNIT_CASE(links_show_no_address_and_are_cleared_on_allocation),
	KUNIT_CASE(zone_bits_are_refused),
	KUNIT_CASE(debug_checks_the_requested_size),
	KUNIT_CASE(debug_refuses_a_block_that_was_freed_long_ago),
	KUNIT_CASE(leaked_blocks_outlive_their_heap),
	KUNIT_CASE(a_region_is_not_touched_after_destroy),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_heap_misuse",
	.test_cases = cases,
};

kunit_test_suite(suite);
