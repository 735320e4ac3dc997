// SPDX-License-Identifier: GPL-2.0
/* What a heap does when it is used correctly. */
#include <linux/mm.h>

#include "../support/heap_fixture.h"

static const size_t block_sizes[] = { SMALL, MIDDLE, LARGE };

#define for_each_block_size(size) \
	for (size = block_sizes; size < block_sizes + ARRAY_SIZE(block_sizes); size++)

static void classes_are_8_bytes_then_an_eighth_apart(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	size_t below = 0, class = 0;

	for (size_t size = 1; size <= POOL_HEAP_SMALL_MAX; size++) {
		void *ptr = alloc_block(test, heap, size);

		if (size > class) {
			below = class;
			class = pool_heap_usable_size(heap, ptr);
			KUNIT_ASSERT_GT(test, class, below);
			KUNIT_ASSERT_LE(test, class - below, below < 128 ? 8 : below / 8);
		}
		KUNIT_ASSERT_EQ(test, pool_heap_usable_size(heap, ptr), class);
		pool_heap_free(heap, ptr);
	}
}

static void a_constant_size_gets_the_same_class_zeroed(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);

	BUILD_BUG_ON(pool_class_size(pool_class_of(129)) != 144);
	for (int round = 0; round < 100; round++) {
		void *a = pool_heap_zalloc(heap, 33, GFP_KERNEL);
		void *b = pool_heap_zalloc(heap, 129, GFP_KERNEL);

		KUNIT_ASSERT_EQ(test, pool_heap_usable_size(heap, a), 40);
		KUNIT_ASSERT_EQ(test, pool_heap_usable_size(heap, b), 144);
		KUNIT_ASSERT_NULL(test, memchr_inv(a, 0, 40));
		KUNIT_ASSERT_NULL(test, memchr_inv(b, 0, 144));
		pool_heap_free(heap, memset(a, 0xff, 40));
		pool_heap_free(heap, memset(b, 0xff, 144));
	}
}

static void the_thresholds_choose_the_kind_of_block(struct kunit *test)
{
	struct pool_heap_opts opts = { POOL_NATIVE, .small_max = 1100, .middle_max = 3000 };
	struct pool_heap *heap = create_test_heap(test, opts);

	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, alloc_block(test, heap, 1030)), 1152);
	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, alloc_block(test, heap, 1153)), 1168);
	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, alloc_block(test, heap, 3000)), 3008);
	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, alloc_block(test, heap, 3001)), 4096);
	pool_heap_free_all(heap);
}

static void invalid_options_are_refused(struct kunit *test)
{
	static char region[256];
	const struct {
		struct pool_heap_opts opts;
		const char *cause;
	} invalid[] = {
		{ { .flags = POOL_TYPESAFE_BY_RCU }, "flags 0x4 has bits 0x4" },
		{ { .flags = POOL_NATIVE | POOL_PASSTHROUGH }, "conflicts with POOL_NATIVE" },
		{ { .small_max = POOL_HEAP_SMALL_MAX + 1 }, "small_max 8193 exceeds 8192" },
		{ { .middle_max = POOL_HEAP_MIDDLE_MAX + 1 }, "middle_max 262145 exceeds" },
		{ { .small_max = 512, .middle_max = 511 }, "511 is below small_max 512" },
		{ { .region = region }, "region_size 0 must be given together" },
		{ { .region_size = 256 }, "region_size 256 must be given together" },
		{ { .region = region, .region_size = 127 }, "region_size 127 is not between" },
		{ { .region = region, .region_size = SZ_2G + 1UL }, "2147483649 is not between" },
		{ { .region = region, .region_size = 256, .small_max = 64 }, "with small_max 64" },
		{ { POOL_PASSTHROUGH, .region = region, .region_size = 256 },
		  "a region conflicts" },
		{ { .fault.per_million = POOL_FAULT_ALWAYS + 1 }, "per_million 1000001 exceeds" },
	};

	for (int i = 0; i < ARRAY_SIZE(invalid); i++) {
		struct kmsg_dump_iter mark = mark_log();
		struct pool_heap *heap = pool_heap_create("invalid", &invalid[i].opts);

		KUNIT_EXPECT_EQ_MSG(test, PTR_ERR(heap), -EINVAL, "%s", invalid[i].cause);
		KUNIT_EXPECT_EQ_MSG(test, count_log_lines(mark, invalid[i].cause), 1, "%s",
				    invalid[i].cause);
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(pool_heap_create(NULL, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, pool_heap_destroy(NULL), 0);
}

static void size_0_gives_zero_size_ptr(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, DEFAULT_HEAP);
	void *ptr = pool_heap_alloc(heap, 0, GFP_KERNEL);

	KUNIT_EXPECT_PTR_EQ(test, ptr, ZERO_SIZE_PTR);
	KUNIT_EXPECT_PTR_EQ(test, pool_heap_alloc_array(heap, 0, SIZE_MAX, GFP_KERNEL), ptr);
	KUNIT_EXPECT_PTR_EQ(test, pool_heap_alloc_aligned(heap, 0, 64, GFP_KERNEL), ptr);
	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, ptr), 0);
	pool_heap_free(heap, ptr);
	pool_heap_free(heap, NULL);

	ptr = pool_heap_realloc(heap, ptr, 10, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, 1);
	KUNIT_EXPECT_PTR_EQ(test, pool_heap_realloc(heap, ptr, 0, GFP_KERNEL), ZERO_SIZE_PTR);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, 0);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 0);
}

static void expect_oversized_requests_to_fail(struct kunit *test, struct pool_heap *heap)
{
	const size_t oversized[] = { KMALLOC_MAX_SIZE + 1, INT_MAX, UINT_MAX, SIZE_MAX - 20,
				     SIZE_MAX };
	const size_t *size;

	for_each_block_size(size) {
		void *ptr = memset(alloc_block(test, heap, *size), 0x17, *size);

		for (int i = 0; i < ARRAY_SIZE(oversized); i++) {
			KUNIT_EXPECT_NULL(test,
					  pool_heap_realloc(heap, ptr, oversized[i], GFP_KERNEL));
			KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, oversized[i],
								GFP_KERNEL | __GFP_NOFAIL));
			KUNIT_EXPECT_NULL(test, pool_heap_alloc_aligned(heap, oversized[i], 64,
									GFP_KERNEL));
		}
		KUNIT_EXPECT_NULL(test, memchr_inv(ptr, 0x17, *size));
		pool_heap_free(heap, ptr);
	}
	KUNIT_EXPECT_NULL(test, pool_heap_alloc_array(heap, SIZE_MAX / 2 + 2, 2, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, pool_heap_alloc_aligned(heap, 8, 0, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, pool_heap_alloc_aligned(heap, 8, 24, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, pool_heap_alloc_aligned(heap, 8, SZ_2M, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).failures, 3 * 3 * ARRAY_SIZE(oversized) + 4);
}

static void oversized_requests_fail_and_keep_the_old_block(struct kunit *test)
{
	struct pool_heap *heap =
		create_test_heap(test, (struct pool_heap_opts){ .flags = POOL_DEBUG });

	/* It fits kmalloc(), but not with red zones. */
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, KMALLOC_MAX_SIZE, GFP_KERNEL | __GFP_NOFAIL));
	expect_oversized_requests_to_fail(test, create_test_heap(test, DEFAULT_HEAP));
	expect_oversized_requests_to_fail(test, create_region_heap(test, SZ_128K, DEFAULT_HEAP));
}

static void realloc_stays_in_place_where_it_can(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	const size_t *size;

	for_each_block_size(size) {
		void *ptr = alloc_block(test, heap, *size);
		size_t more = *size * 104 / 100;

		KUNIT_EXPECT_PTR_EQ(test, pool_heap_realloc(heap, ptr, more, GFP_KERNEL), ptr);
		KUNIT_EXPECT_GE(test, pool_heap_usable_size(heap, ptr), more);
		KUNIT_EXPECT_PTR_EQ(test, pool_heap_realloc(heap, ptr, *size * 3 / 4, GFP_KERNEL),
				    ptr);
		ptr = pool_heap_realloc(heap, ptr, *size / 10, GFP_KERNEL);
		KUNIT_EXPECT_LT(test, pool_heap_usable_size(heap, ptr), *size / 5);
		pool_heap_free(heap, ptr);
	}
}

static void a_free_coalesces_with_both_neighbours(struct kunit *test)
{
	struct pool_heap *heap = create_region_heap(test, SZ_4K, NATIVE_HEAP);
	void *a = alloc_block(test, heap, 1008), *b = alloc_block(test, heap, 1008);
	void *c = alloc_block(test, heap, 1008);
	void *rest = alloc_block(test, heap, pool_heap_largest_free(heap));

	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, 1, GFP_KERNEL));
	pool_heap_free(heap, a);
	pool_heap_free(heap, c);
	KUNIT_EXPECT_EQ(test, pool_heap_largest_free(heap), 1008);
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, 1009, GFP_KERNEL));
	pool_heap_free(heap, b);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).free, 1);
	KUNIT_EXPECT_PTR_EQ(test, pool_heap_alloc(heap, 3 * 1024 - 16, GFP_KERNEL), a);
	pool_heap_free(heap, a);
	pool_heap_free(heap, rest);
}

static void a_region_heap_keeps_inside_its_region(struct kunit *test)
{
	static u8 memory[1100] __aligned(16);
	struct pool_heap_opts opts = { .region = memory + 3, .region_size = 1001 };
	struct pool_heap *heap;
	u64 held;
	u8 *ptr;

	memset(memory, 0x99, sizeof(memory));
	heap = create_test_heap(test, opts);
	held = get_heap_stats(heap).bytes_held;
	set_heap_backing_failure(test, heap, true);
	while ((ptr = pool_heap_zalloc(heap, 16, GFP_KERNEL_ACCOUNT)))
		KUNIT_ASSERT_TRUE(test, ptr > memory + 3 && ptr + 16 <= memory + 1004);
	KUNIT_EXPECT_GE(test, get_heap_stats(heap).live, 19);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).bytes_held, held);
	KUNIT_EXPECT_NULL(test, memchr_inv(memory, 0x99, 3));
	KUNIT_EXPECT_NULL(test, memchr_inv(memory + 1004, 0x99, sizeof(memory) - 1004));
	pool_heap_free_all(heap);
}

static void a_small_heap_stays_small(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	u64 slack = SZ_16K + num_possible_cpus() * SZ_1K;

	KUNIT_EXPECT_LT(test, get_heap_stats(heap).bytes_held, slack);
	alloc_block(test, heap, SMALL);
	alloc_block(test, heap, MIDDLE);
	KUNIT_EXPECT_LT(test, get_heap_stats(heap).bytes_held,
			slack + PAGE_SIZE + max_t(u64, SZ_16K, PAGE_SIZE));
	pool_heap_free_all(heap);
}

/* Each round frees half of the survivors, so that holes grow and join. */
static void check_arena_trim(struct kunit *test, size_t size)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	const size_t count = 128;
	u8 **blocks = alloc_test_memory(test, count * sizeof(*blocks));

	for (size_t i = 0; i < count; i++)
		blocks[i] = memset(alloc_block(test, heap, size), i, size);
	for (size_t step = 1; step < count; step *= 2) {
		struct pool_stats stats;

		for (size_t i = step; i < count; i += 2 * step) {
			KUNIT_EXPECT_NULL(test, memchr_inv(blocks[i], i, size));
			pool_heap_free(heap, blocks[i]);
		}
		pool_heap_shrink(heap);
		stats = get_heap_stats(heap);
		KUNIT_EXPECT_EQ(test, pool_heap_validate(heap), 0);
		KUNIT_EXPECT_EQ(test, stats.bytes_live, stats.live * size);
		KUNIT_EXPECT_LE(test, stats.bytes_held,
				stats.live * (size + 2 * PAGE_SIZE) + SZ_32K +
					num_possible_cpus() * SZ_4K);
	}
	pool_heap_free(heap, blocks[0]);
	for (int tick = 0; tick < 10 && get_heap_stats(heap).chunks; tick++)
		pool_advance_aging();
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).chunks, 0);
}

static void surviving_blocks_pin_only_their_pages(struct kunit *test)
{
	/* With the tag, the last three end on, just before and just after a page boundary. */
	static const size_t sizes[] = { 20000, SZ_16K - 16, SZ_16K - 32, SZ_16K };

	for (int i = 0; i < ARRAY_SIZE(sizes); i++)
		check_arena_trim(test, sizes[i]);
}

static void a_block_that_shrinks_in_place_releases_its_pages(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	void *block = alloc_block(test, heap, 60000);
	u64 bytes_held;

	pool_heap_shrink(heap);
	bytes_held = get_heap_stats(heap).bytes_held;
	KUNIT_EXPECT_PTR_EQ(test, pool_heap_realloc(heap, block, 10000, GFP_KERNEL), block);
	pool_heap_shrink(heap);
	KUNIT_EXPECT_LE(test, get_heap_stats(heap).bytes_held,
			bytes_held - ALIGN_DOWN(45000, PAGE_SIZE));
	pool_heap_free(heap, block);
}

static void an_empty_arena_is_released_by_aging(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);

	for (int i = 0; i < 100; i++)
		pool_heap_free(heap, alloc_block(test, heap, MIDDLE));
	KUNIT_EXPECT_LT(test, get_heap_stats(heap).grows, 10);
	for (int tick = 0; tick < 5; tick++)
		pool_advance_aging();
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).chunks, 0);
}

static void a_class_that_cannot_grow_uses_a_larger_one(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	void *ptr;

	alloc_block(test, heap, 200);
	set_heap_backing_failure(test, heap, true);
	ptr = alloc_block(test, heap, 24);
	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, ptr), 208);
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, 209, GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, pool_heap_alloc_aligned(heap, 24, 32, GFP_KERNEL));
	pool_heap_free(heap, ptr);

	set_heap_backing_failure(test, heap, false);
	alloc_block(test, heap, MIDDLE);
	set_heap_backing_failure(test, heap, true);
	alloc_block(test, heap, 209);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).failures, 2);
	pool_heap_free_all(heap);
}

static void a_middle_block_needs_no_arena(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	struct pool_fault fault = { .site = POOL_FAULT_BACKING, .nth = 1 };

	KUNIT_ASSERT_EQ(test, pool_heap_set_fault(heap, &fault), 0);
	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, alloc_block(test, heap, MIDDLE)),
			kmalloc_size_roundup(MIDDLE));
	pool_heap_free_all(heap);
}

struct call {
	struct pool_heap *heap;
	size_t size;
	void *ptr;
	bool may_grow;
};

static void call_alloc(void *arg)
{
	struct call *call = arg;

	call->may_grow = !IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible();
	call->ptr = pool_heap_zalloc(call->heap, call->size, GFP_ATOMIC);
}

static void call_free(void *arg)
{
	struct call *call = arg;

	pool_heap_free(call->heap, call->ptr);
}

static bool try_alloc_in_context(enum context context, struct call *call)
{
	run_in(context, call_alloc, call);
	run_in(context, call_free, call);
	return call->ptr;
}

static void a_new_heap_works_in_every_context(struct kunit *test)
{
	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		struct call call = { create_test_heap(test, NATIVE_HEAP) };
		const size_t *size;

		for_each_block_size(size) {
			call.size = *size;
			if (try_alloc_in_context(context, &call))
				continue;
			KUNIT_EXPECT_FALSE_MSG(test, call.may_grow, "%s", context_names[context]);
			if (*size != LARGE)
				EXPECT_BEFORE_TIMEOUT(test, try_alloc_in_context(context, &call));
		}
		call = (struct call){ create_region_heap(test, SZ_4K, DEFAULT_HEAP), SMALL };
		KUNIT_EXPECT_TRUE(test, try_alloc_in_context(context, &call));
	}
}

static void a_caller_that_cannot_grow_gets_its_class_from_the_worker(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);

	for (int kind = 0; kind < 2; kind++) {
		void *ptr = pool_heap_alloc(heap, block_sizes[kind], __GFP_NOWARN);

		KUNIT_ASSERT_NULL(test, ptr);
		EXPECT_BEFORE_TIMEOUT(test, (ptr = pool_heap_alloc(heap, block_sizes[kind],
								   __GFP_NOWARN)));
		pool_heap_free(heap, ptr);
	}
}

static void the_worker_serves_pass_through_and_accounted_callers_too(struct kunit *test)
{
	const u32 flags[] = { POOL_NATIVE, POOL_PASSTHROUGH, POOL_PASSTHROUGH | POOL_DEBUG };

	for (int i = 0; i < ARRAY_SIZE(flags); i++) {
		struct pool_heap *heap =
			create_test_heap(test, (struct pool_heap_opts){ flags[i] });
		void *ptr;

		EXPECT_BEFORE_TIMEOUT(test,
				      (ptr = pool_heap_alloc(heap, SMALL, i ? 0 : __GFP_ACCOUNT)));
		pool_heap_free(heap, ptr);
	}
}

static void kmalloc_replaces_a_class_that_cannot_be_created(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	struct pool_fault fault = { .site = POOL_FAULT_BACKING, .nth = 1 };
	void *ptr;

	KUNIT_ASSERT_EQ(test, pool_heap_set_fault(heap, &fault), 0);
	ptr = pool_heap_alloc(heap, SMALL, GFP_ATOMIC);
	KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, ptr), kmalloc_size_roundup(SMALL));
	pool_heap_free(heap, ptr);
}

static void frees_work_in_every_context(struct kunit *test)
{
	struct call call = { create_test_heap(test, DEFAULT_HEAP) };
	const size_t *size;

	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		for_each_block_size(size) {
			call.ptr = alloc_block(test, call.heap, *size);
			run_in(context, call_free, &call);
		}
	}
	KUNIT_EXPECT_EQ(test, get_heap_stats(call.heap).frees, 3 * NR_CONTEXTS);
}

struct handler {
	void *spare;
	int calls;
	bool retry;
};

static bool free_spare_block(struct pool_heap *heap, gfp_t gfp, void *arg)
{
	struct handler *handler = arg;

	handler->calls++;
	pool_heap_free(heap, handler->spare);
	handler->spare = NULL;
	return handler->retry;
}

static void the_handler_can_free_space(struct kunit *test)
{
	struct handler handler = { .retry = true };
	struct pool_heap_opts opts = { .on_low_memory = free_spare_block, .arg = &handler };
	struct pool_heap *heap = create_region_heap(test, SZ_4K, opts);

	handler.spare = alloc_block(test, heap, 3000);
	KUNIT_EXPECT_EQ(test, handler.calls, 0);
	alloc_block(test, heap, 3000);
	KUNIT_EXPECT_EQ(test, handler.calls, 1);
	pool_heap_free_all(heap);
}

static void the_handler_is_retried_at_most_8_times(struct kunit *test)
{
	struct handler handler = {};
	struct pool_heap_opts opts = { .on_low_memory = free_spare_block, .arg = &handler };
	struct pool_heap *heap = create_test_heap(test, opts);
	const size_t *size;

	set_heap_backing_failure(test, heap, true);
	for_each_block_size(size) {
		handler = (struct handler){ .retry = true };
		KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, *size, GFP_KERNEL));
		KUNIT_EXPECT_EQ(test, handler.calls, 8);
		handler = (struct handler){ .retry = false };
		KUNIT_EXPECT_NULL(test, pool_heap_alloc(heap, *size, GFP_KERNEL));
		KUNIT_EXPECT_EQ(test, handler.calls, 1);
	}
}

static int free_after_delay(void *call)
{
	msleep(100);
	call_free(call);
	return 0;
}

static void nofail_waits_for_space_in_a_region(struct kunit *test)
{
	struct call *call = alloc_test_memory(test, sizeof(*call));
	struct test_thread *thread;
	void *ptr;

	call->heap = create_region_heap(test, SZ_4K, DEFAULT_HEAP);
	call->ptr = alloc_block(test, call->heap, 3000);
	thread = fork_thread(test, ANY_CPU, free_after_delay, call);
	ptr = pool_heap_alloc(call->heap, 3000, GFP_KERNEL | __GFP_NOFAIL);
	join_thread(thread);
	KUNIT_EXPECT_PTR_EQ(test, ptr, call->ptr);
	pool_heap_free(call->heap, ptr);
}

static void accounted_blocks_come_from_kmalloc(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	const size_t *size;

	for_each_block_size(size) {
		void *ptr = alloc_block(test, heap, *size);
		size_t bucket = kmalloc_size_roundup(*size);

		ptr = pool_heap_realloc(heap, ptr, *size - 1, GFP_KERNEL_ACCOUNT);
		KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, ptr), bucket);
		pool_heap_free(heap, ptr);
		ptr = pool_heap_alloc(heap, *size, GFP_KERNEL_ACCOUNT);
		KUNIT_EXPECT_EQ(test, pool_heap_usable_size(heap, ptr), bucket);
		pool_heap_free(heap, ptr);
	}
}

static void free_all_empties_the_heap_and_keeps_its_totals(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, DEFAULT_HEAP);
	u64 empty = get_heap_stats(heap).bytes_held;
	struct pool_stats stats;
	const size_t *size;

	for (int round = 1; round <= 2; round++) {
		for_each_block_size(size)
			for (int i = 0; i < 20; i++)
				alloc_block(test, heap, *size);
		pool_heap_free_all(heap);
		stats = get_heap_stats(heap);
		KUNIT_EXPECT_EQ(test, stats.live, 0);
		KUNIT_EXPECT_EQ(test, stats.allocs, 60 * round);
		KUNIT_EXPECT_EQ(test, stats.frees, 60 * round);
		KUNIT_EXPECT_GE(test, stats.peak, 60);
		KUNIT_EXPECT_EQ(test, stats.releases, stats.grows);
		KUNIT_EXPECT_EQ(test, stats.bytes_held, empty);
	}
}

static void the_nth_call_fails_whatever_its_size(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, DEFAULT_HEAP);

	for (u32 nth = 1; nth <= 6; nth++) {
		struct pool_fault fault = { .site = POOL_FAULT_CALLS, .nth = nth };

		KUNIT_ASSERT_EQ(test, pool_heap_set_fault(heap, &fault), 0);
		for (u32 call = 1; call <= 9; call++) {
			void *ptr = pool_heap_alloc(heap, block_sizes[call % 3], GFP_KERNEL);

			KUNIT_EXPECT_EQ(test, !ptr, call == nth);
			pool_heap_free(heap, ptr);
		}
		KUNIT_ASSERT_EQ(test, pool_heap_set_fault(heap, NULL), 0);
		pool_heap_free(heap, alloc_block(test, heap, SMALL));
	}
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).failures, 6);
}

static void every_request_to_the_backing_can_fail(struct kunit *test)
{
	unsigned int refusals = 0, failures = 0;
	const size_t *size;

	for (u32 nth = 1; nth <= 16; nth++) {
		struct pool_heap_opts opts = { .fault = { POOL_FAULT_BACKING, .nth = nth } };
		struct pool_heap *heap = pool_heap_create("faulty", &opts);
		struct pool_stats stats;

		if (IS_ERR(heap)) {
			KUNIT_EXPECT_EQ(test, PTR_ERR(heap), -ENOMEM);
			refusals++;
			continue;
		}
		for_each_block_size(size)
			pool_heap_free(heap, pool_heap_alloc(heap, *size, GFP_NOWAIT_NOWARN));
		pool_heap_shrink(heap);
		stats = get_heap_stats(heap);
		failures += stats.failures;
		KUNIT_EXPECT_EQ(test, stats.allocs + stats.failures, 3);
		KUNIT_EXPECT_EQ(test, stats.chunks, 0);
		KUNIT_EXPECT_EQ(test, pool_heap_validate(heap), 0);
		KUNIT_EXPECT_EQ(test, pool_heap_destroy(heap), 0);
	}
	KUNIT_EXPECT_EQ(test, refusals, 1);
	KUNIT_EXPECT_GE(test, failures, 3);
}

static void blocks_obey_init_on_alloc_and_init_on_free(struct kunit *test)
{
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);
	const size_t *size;
	void *ptr;

	if (!want_init_on_alloc(0) && !want_init_on_free())
		kunit_skip(test, "needs init_on_alloc=1 or init_on_free=1");
	for_each_block_size(size) {
		for (int round = 0; round < 20; round++) {
			ptr = alloc_block(test, heap, *size);
			KUNIT_ASSERT_NULL(test, memchr_inv(ptr, 0, *size));
			pool_heap_free(heap, memset(ptr, 0xff, *size));
		}
	}
}

static void init_on_free_zeroes_the_blocks_of_a_region(struct kunit *test)
{
	struct pool_heap *heap;
	void *ptr, *keep;

	if (!want_init_on_free())
		kunit_skip(test, "needs init_on_free=1");
	heap = create_region_heap(test, SZ_4K, NATIVE_HEAP);
	ptr = memset(alloc_block(test, heap, 500), 0xff, 500);
	keep = memset(alloc_block(test, heap, 500), 0xff, 500);
	pool_heap_free(heap, ptr);
	KUNIT_EXPECT_NULL(test, memchr_inv(ptr + 16, 0, 500 - 16));
	pool_heap_free_all(heap);
	KUNIT_EXPECT_NULL(test, memchr_inv(keep, 0, 500));
}

#define THREAD_COUNT 4
#define SHARED	     64

struct race {
	struct pool_heap *heap;
	unsigned long *shared[SHARED];
	atomic_t faults;
};

/* A block begins with its size, and ends with the same. */
static int swap_blocks(void *arg)
{
	struct race *race = arg;

	for (u32 i = 0; !kthread_should_stop(); i++) {
		unsigned long words = 3 + i * 37 % 3000;
		unsigned long *block;

		block = pool_heap_alloc_array(race->heap, words, sizeof(long), GFP_KERNEL);
		if (block) {
			block[0] = words;
			block[words - 1] = words;
		}
		block = xchg(&race->shared[i * 7 % SHARED], block);
		if (block && block[block[0] - 1] != block[0])
			atomic_inc(&race->faults);
		pool_heap_free(race->heap, block);
		cond_resched();
	}
	return 0;
}

static void run_race_on_heap(struct kunit *test, struct pool_heap *heap, bool use_block_caches)
{
	struct race *race = kunit_kzalloc(test, sizeof(*race), GFP_KERNEL);
	struct test_thread *threads[THREAD_COUNT];

	KUNIT_ASSERT_NOT_NULL(test, race);
	race->heap = heap;
	for (int i = 0; i < THREAD_COUNT; i++)
		threads[i] = fork_thread(test, get_nth_cpu(i), swap_blocks, race);
	for (int i = 0; i < 3 || get_heap_stats(heap).allocs < ROUNDS(5000); i++) {
		KUNIT_EXPECT_EQ(test, pool_heap_validate(heap), 0);
		pool_heap_shrink(heap);
		if (use_block_caches)
			pool_heap_force_block_caches(heap);
		msleep(20);
	}
	for (int i = 0; i < THREAD_COUNT; i++)
		join_thread(threads[i]);
	for (int i = 0; i < SHARED; i++)
		pool_heap_free(heap, race->shared[i]);
	KUNIT_EXPECT_EQ(test, atomic_read(&race->faults), 0);
	KUNIT_EXPECT_EQ(test, get_heap_stats(heap).misuses, 0);
}

static void threads_share_a_heap_while_it_is_validated(struct kunit *test)
{
	const struct pool_heap_opts only_coalescing = { POOL_NATIVE, .small_max = 1 };

	run_race_on_heap(test, create_test_heap(test, NATIVE_HEAP), false);
	run_race_on_heap(test, create_test_heap(test, only_coalescing), true);
	run_race_on_heap(test, create_region_heap(test, SZ_1M, NATIVE_HEAP), false);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(classes_are_8_bytes_then_an_eighth_apart),
	KUNIT_CASE(a_constant_size_gets_the_same_class_zeroed),
	KUNIT_CASE(the_thresholds_choose_the_kind_of_block),
	KUNIT_CASE(invalid_options_are_refused),
	KUNIT_CASE(size_0_gives_zero_size_ptr),
	KUNIT_CASE(oversized_requests_fail_and_keep_the_old_block),
	KUNIT_CASE(realloc_stays_in_place_where_it_can),
	KUNIT_CASE(a_free_coalesces_with_both_neighbours),
	KUNIT_CASE(a_region_heap_keeps_inside_its_region),
	KUNIT_CASE(a_small_heap_stays_small),
	KUNIT_CASE(surviving_blocks_pin_only_their_pages),
	KUNIT_CASE(a_block_that_shrinks_in_place_releases_its_pages),
	KUNIT_CASE(an_empty_arena_is_released_by_aging),
	KUNIT_CASE(a_class_that_cannot_grow_uses_a_larger_one),
	KUNIT_CASE(a_middle_block_needs_no_arena),
	KUNIT_CASE(a_new_heap_works_in_every_context),
	KUNIT_CASE(a_caller_that_cannot_grow_gets_its_class_from_the_worker),
	KUNIT_CASE(the_worker_serves_pass_through_and_accounted_callers_too),
	KUNIT_CASE(kmalloc_replaces_a_class_that_cannot_be_created),
	KUNIT_CASE(frees_work_in_every_context),
	KUNIT_CASE(the_handler_can_free_space),
	KUNIT_CASE(the_handler_is_retried_at_most_8_times),
	KUNIT_CASE(nofail_waits_for_space_in_a_region),
	KUNIT_CASE(accounted_blocks_come_from_kmalloc),
	KUNIT_CASE(free_all_empties_the_heap_and_keeps_its_totals),
	KUNIT_CASE(the_nth_call_fails_whatever_its_size),
	KUNIT_CASE(every_request_to_the_backing_can_fail),
	KUNIT_CASE(blocks_obey_init_on_alloc_and_init_on_free),
	KUNIT_CASE(init_on_free_zeroes_the_blocks_of_a_region),
	KUNIT_CASE(threads_share_a_heap_while_it_is_validated),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_heap",
	.test_cases = cases,
};

kunit_test_suite(suite);
