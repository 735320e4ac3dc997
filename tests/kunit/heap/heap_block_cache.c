// SPDX-License-Identifier: GPL-2.0
/* The per-CPU caches of coalescing blocks, which only a busy heap has. */
#include <linux/fs.h>
#include <linux/mm.h>

#include "../support/heap_fixture.h"

static struct pool_heap *create_busy_heap(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);

	move_to_cpu(get_nth_cpu(0));
	enable_block_caches(test, heap, MIDDLE);
	return heap;
}

static u64 count_cached_after_pairs(struct kunit *test, struct pool_heap *heap, int pair_count)
{
	while (pair_count--) {
		pool_heap_free(heap, alloc_block(test, heap, MIDDLE));
		cond_resched();
	}
	return get_heap_stats(heap).cached;
}

static void a_quiet_heap_caches_no_block(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);

	KUNIT_EXPECT_EQ(test, count_cached_after_pairs(test, heap, 1000), 0);
}

static void a_busy_heap_gets_block_caches(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	const unsigned long deadline = jiffies + HZ / 2;

	if (!count_cached_after_pairs(test, heap, 4096) && time_after(jiffies, deadline))
		kunit_skip(test, "needs a guest that can free 4,096 blocks between two ticks");
	EXPECT_BEFORE_TIMEOUT(test, count_cached_after_pairs(test, heap, 4096));
}

static void statistics_count_cached_blocks_as_freed(struct kunit *test)
{
	struct pool_heap *heap = create_busy_heap(test);
	const struct pool_stats before = get_heap_stats(heap);
	void *live = alloc_block(test, heap, MIDDLE);
	const size_t usable = pool_heap_usable_size(heap, live);

	for (int i = 0; i < 100; i++)
		pool_heap_free(heap, alloc_block(test, heap, MIDDLE + 100 * i));
	KUNIT_EXPECT_GT(test, get_heap_stats(heap).bytes_cached, 2 * MIDDLE);
	for (int is_drained = 0; is_drained < 2; is_drained++) {
		const struct pool_stats stats = get_heap_stats(heap);

		KUNIT_EXPECT_EQ(test, !stats.cached, is_drained);
		KUNIT_EXPECT_EQ(test, stats.allocs, before.allocs + 101);
		KUNIT_EXPECT_EQ(test, stats.frees, before.frees + 100);
		KUNIT_EXPECT_EQ(test, stats.live, 1);
		KUNIT_EXPECT_EQ(test, stats.bytes_live, usable);
		pool_heap_shrink(heap);
	}
	pool_heap_free(heap, live);
}

static void a_cache_is_bounded(struct kunit *test)
{
	const size_t shared_bytes = min_t(u64, SZ_32M, totalram_pages() / 64 * (u64)PAGE_SIZE);
	const size_t max_bytes = SZ_128K + shared_bytes / num_present_cpus();
	const size_t size = 60000, count = 5 * max_bytes / 4 / size;
	void **blocks = alloc_test_memory(test, count * sizeof(*blocks));
	struct pool_heap *heap = create_busy_heap(test);

	for (size_t i = 0; i < count; i++)
		blocks[i] = alloc_block(test, heap, size);
	for (size_t i = 0; i < count; i++)
		pool_heap_free(heap, blocks[i]);
	KUNIT_EXPECT_LE(test, get_heap_stats(heap).cached, 1 + max_bytes / size);
}

static void a_cpu_caches_no_more_than_it_has_allocated(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	void *blocks[8];

	for (int i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = alloc_block(test, heap, MIDDLE);
	move_to_cpu(get_nth_cpu(0));
	enable_block_caches(test, heap, MIDDLE);
	for (int i = 0; i < ARRAY_SIZE(blocks); i++)
		pool_heap_free(heap, blocks[i]);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).cached, 1);
}

static void aging_releases_the_caches_and_their_blocks(struct kunit *test)
{
	/* The second heap has arenas of one page, which cannot be trimmed. */
	const struct pool_heap_opts opts[] = { NATIVE_HEAP, { POOL_NATIVE, .small_max = 64 } };
	const size_t sizes[] = { MIDDLE, SMALL };

	for (int i = 0; i < ARRAY_SIZE(opts); i++) {
		struct pool_heap *heap = create_test_heap(test, opts[i]);

		enable_block_caches(test, heap, sizes[i]);
		KUNIT_EXPECT_EQ(test, get_heap_stats(heap).cached, 1);
		for (int tick = 0; tick < 2; tick++)
			pool_advance_aging();
		KUNIT_EXPECT_EQ(test, get_heap_stats(heap).cached, 0);
		for (int tick = 0; tick < 5; tick++)
			pool_advance_aging();
		KUNIT_EXPECT_EQ(test, get_heap_stats(heap).chunks, 0);
	}
}

static void a_shrink_leaves_no_more_than_in_a_quiet_heap(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	u64 quiet_bytes;

	pool_heap_free(heap, alloc_block(test, heap, MIDDLE));
	pool_heap_shrink(heap);
	quiet_bytes = get_heap_stats(heap).bytes_held;
	enable_block_caches(test, heap, MIDDLE);
	pool_heap_shrink(heap);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).bytes_held, quiet_bytes);
}

static void the_shrinker_drains_the_caches(struct kunit *test)
{
	struct pool_heap *heap = create_busy_heap(test);
	struct file *file = filp_open("/proc/sys/vm/drop_caches", O_WRONLY, 0);
	loff_t position;

	if (IS_ERR(file))
		kunit_skip(test, "needs /proc/sys/vm/drop_caches");
	/* Reclaim defers the scan of less than a batch until a later call. */
	for (int i = 0; i < 3; i++) {
		position = 0;
		KUNIT_EXPECT_EQ(test, kernel_write(file, "2", 1, &position), 1);
	}
	filp_close(file, NULL);
	/* This waits for the worker. One tick alone does not drain. */
	pool_advance_aging();
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).chunks, 0);
}

static void a_cached_block_is_refused_by_every_call(struct kunit *test)
{
	struct pool_heap *heap = create_busy_heap(test);
	void *block = alloc_block(test, heap, MIDDLE);

	pool_heap_free(heap, block);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).cached, 1);
	expect_splat(1, "pool \"heap\": double free");
	for (int i = 0; i < 2; i++) {
		move_to_cpu(get_nth_cpu(i));
		expect_refusal(test, heap, block);
	}
}

static void invalid_pointers_are_not_cached(struct kunit *test)
{
	struct pool_heap *heap = create_busy_heap(test);
	struct pool_heap *other = pool_heap_create("other", &NATIVE_HEAP);
	void *block = pool_heap_zalloc(heap, MIDDLE, GFP_KERNEL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, other);
	expect_splat(1, "pool \"heap\": foreign pointer");
	expect_refusal(test, heap, alloc_block(test, other, MIDDLE));
	expect_refusal(test, heap, &block);
	expect_splat(1, "pool \"heap\": interior pointer");
	expect_refusal(test, heap, block + 1);
	expect_splat(1, "pool \"heap\": damaged tag");
	memcpy(block + 48, block - 16, 16);
	expect_refusal(test, heap, block + 64);
	pool_heap_free(heap, block);
	pool_heap_free_all(other);
	pool_heap_destroy(other);
}

static void a_block_next_to_a_damaged_tag_is_not_cached(struct kunit *test)
{
	const struct pool_heap_opts opts = { POOL_NATIVE, .small_max = 64 };
	struct pool_heap *heap = create_test_heap(test, opts);
	u8 *previous = alloc_block(test, heap, 96), *block = alloc_block(test, heap, 96);
	u8 *const tags[] = { previous - 16, block - 16, block + 96 };
	void *spare;

	/* The blocks of 1,000 bytes do not fit here, so this one stays free. */
	pool_heap_free(heap, previous);
	move_to_cpu(get_nth_cpu(0));
	enable_block_caches(test, heap, 1000);
	/* This makes space in the cache. */
	spare = alloc_block(test, heap, 1000);
	expect_splat(1, "pool \"heap\": damaged tag");
	for (int i = 0; i < ARRAY_SIZE(tags); i++) {
		for (int bit = 0; bit < 16 * 8; bit++) {
			tags[i][bit / 8] ^= BIT(bit % 8);
			pool_heap_free(heap, block);
			tags[i][bit / 8] ^= BIT(bit % 8);
		}
	}
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, ARRAY_SIZE(tags) * 16 * 8);
	pool_heap_free(heap, block);
	pool_heap_free(heap, spare);
}

static void a_corrupted_link_is_not_followed(struct kunit *test)
{
	struct pool_heap *heap = create_busy_heap(test);
	void *block = alloc_block(test, heap, MIDDLE);

	pool_heap_free(heap, block);
	memset(block, 0x41, 8);
	expect_splat(1, "pool \"heap\": damaged tag");
	KUNIT_EXPECT_PTR_NE(test, alloc_block(test, heap, MIDDLE), block);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 1);
	KUNIT_EXPECT_EQ(test, pool_heap_validate(heap), -EUCLEAN);
	pool_heap_free_all(heap);
}

static void a_cached_block_obeys_the_gfp_flags(struct kunit *test)
{
	struct pool_heap *heap = create_busy_heap(test);
	const struct pool_fault fault = { .site = POOL_FAULT_CALLS, .nth = 1 };
	void *block = alloc_block(test, heap, MIDDLE), *accounted;
	const size_t usable = pool_heap_usable_size(heap, block);

	pool_heap_free(heap, memset(block, 0xff, usable));
	if (want_init_on_free())
		KUNIT_EXPECT_NULL(test, memchr_inv(block + 16, 0, usable - 16));
	accounted = pool_heap_alloc(heap, MIDDLE, GFP_KERNEL_ACCOUNT);
	KUNIT_EXPECT_PTR_NE(test, accounted, block);
	pool_heap_free(heap, accounted);
	KUNIT_ASSERT_PTR_EQ(test, pool_heap_zalloc(heap, MIDDLE, GFP_KERNEL), block);
	KUNIT_EXPECT_NULL(test, memchr_inv(block, 0, usable));
	pool_heap_free(heap, block);

	KUNIT_ASSERT_EQ(test, pool_heap_set_fault(heap, &fault), 0);
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, MIDDLE, GFP_KERNEL));
	KUNIT_ASSERT_EQ(test, pool_heap_set_fault(heap, NULL), 0);
	expect_splat(1, "pool \"heap\": zone bits");
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, MIDDLE, GFP_KERNEL | __GFP_DMA32));
}

static void a_heap_that_cannot_grow_uses_a_larger_cached_block(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	void *block;

	move_to_cpu(get_nth_cpu(0));
	enable_block_caches(test, heap, 60000);
	set_heap_backing_failure(test, heap, true);
	block = alloc_block(test, heap, MIDDLE);
	KUNIT_EXPECT_GE(test, pool_heap_usable_size(heap, block), 60000);
	pool_heap_free(heap, block);
}

static void only_live_blocks_make_a_destroy_busy(struct kunit *test)
{
	struct pool_heap *heap = create_busy_heap(test);
	void *block;

	KUNIT_EXPECT_EQ(test, destroy_test_heap(test), 0);

	heap = create_busy_heap(test);
	block = alloc_block(test, heap, MIDDLE);
	pool_heap_free(heap, alloc_block(test, heap, MIDDLE));
	KUNIT_EXPECT_EQ(test, destroy_test_heap(test), -EBUSY);
	expect_splat(1, "pool \"heap.leaked\": use after destroy");
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, MIDDLE, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, 1);
	pool_heap_free(heap, block);
}

static void free_all_discards_the_caches_and_keeps_the_totals(struct kunit *test)
{
	struct pool_heap *heap = create_busy_heap(test);
	const u64 allocs = get_heap_stats(heap).allocs + 2;
	struct pool_stats stats;

	alloc_block(test, heap, MIDDLE);
	pool_heap_free(heap, alloc_block(test, heap, MIDDLE));
	pool_heap_free_all(heap);
	stats = get_heap_stats(heap);
	KUNIT_EXPECT_EQ(test, stats.allocs, allocs);
	KUNIT_EXPECT_EQ(test, stats.frees, allocs);
	KUNIT_EXPECT_EQ(test, stats.cached, 0);
	KUNIT_EXPECT_EQ(test, stats.chunks, 0);
	enable_block_caches(test, heap, MIDDLE);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_quiet_heap_caches_no_block),
	KUNIT_CASE(a_busy_heap_gets_block_caches),
	KUNIT_CASE(statistics_count_cached_blocks_as_freed),
	KUNIT_CASE(a_cache_is_bounded),
	KUNIT_CASE(a_cpu_caches_no_more_than_it_has_allocated),
	KUNIT_CASE(aging_releases_the_caches_and_their_blocks),
	KUNIT_CASE(a_shrink_leaves_no_more_than_in_a_quiet_heap),
	KUNIT_CASE(the_shrinker_drains_the_caches),
	KUNIT_CASE(a_cached_block_is_refused_by_every_call),
	KUNIT_CASE(invalid_pointers_are_not_cached),
	KUNIT_CASE(a_block_next_to_a_damaged_tag_is_not_cached),
	KUNIT_CASE(a_corrupted_link_is_not_followed),
	KUNIT_CASE(a_cached_block_obeys_the_gfp_flags),
	KUNIT_CASE(a_heap_that_cannot_grow_uses_a_larger_cached_block),
	KUNIT_CASE(only_live_blocks_make_a_destroy_busy),
	KUNIT_CASE(free_all_discards_the_caches_and_keeps_the_totals),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_heap_block_cache",
	.test_cases = cases,
};

kunit_test_suite(suite);
