// SPDX-License-Identifier: GPL-2.0
#include "heap_fixture.h"

int destroy_test_heap(struct kunit *test)
{
	struct pool_heap *heap = test->priv;

	test->priv = NULL;
	return pool_heap_destroy(heap);
}

static void finish_heap(void *arg)
{
	struct kunit *test = arg;

	if (!test->priv)
		return;
	KUNIT_EXPECT_EQ(test, pool_heap_validate(test->priv), 0);
	KUNIT_EXPECT_EQ(test, destroy_test_heap(test), 0);
}

struct pool_heap *create_test_heap(struct kunit *test, struct pool_heap_opts opts)
{
	struct pool_heap *heap;

	finish_heap(test);
	heap = pool_heap_create("heap", &opts);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, heap);
	test->priv = heap;
	add_cleanup(test, finish_heap, test);
	return heap;
}

struct pool_heap *create_region_heap(struct kunit *test, size_t size, struct pool_heap_opts opts)
{
	opts.region = memset(alloc_test_memory(test, size), 0xcd, size);
	opts.region_size = size;
	return create_test_heap(test, opts);
}

void *alloc_block(struct kunit *test, struct pool_heap *heap, size_t size)
{
	void *ptr = pool_heap_alloc(heap, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL_MSG(test, ptr, "%zu bytes", size);
	return ptr;
}

struct pool_stats get_heap_stats(struct pool_heap *heap)
{
	struct pool_stats stats;

	pool_heap_get_stats(heap, &stats);
	return stats;
}

void set_heap_backing_failure(struct kunit *test, struct pool_heap *heap, bool fail)
{
	struct pool_fault fault = { .site = POOL_FAULT_BACKING, .per_million = POOL_FAULT_ALWAYS };

	KUNIT_ASSERT_EQ(test, pool_heap_set_fault(heap, fail ? &fault : NULL), 0);
}

/* All three calls that take a block refuse @ptr. */
void expect_refusal(struct kunit *test, struct pool_heap *heap, void *ptr)
{
	struct pool_stats before = get_heap_stats(heap);

	pool_heap_free(heap, ptr);
	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, ptr), 0);
	KUNIT_EXPECT_NULL(test, pool_heap_realloc(heap, ptr, 50, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, before.misuses + 3);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, before.live);
}

/* Cache one coalescing block of @size. The caches last for at least a tick. */
void enable_block_caches(struct kunit *test, struct pool_heap *heap, size_t size)
{
	pool_heap_force_block_caches(heap);
	pool_heap_free(heap, alloc_block(test, heap, size));
}
