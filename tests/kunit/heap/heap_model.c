// SPDX-License-Identifier: GPL-2.0
/* Seeded random calls on every kind of heap, against a model of what each block holds. */
#define POOL_OUT_OF_LINE /* the other suites use the inline calls */

#include <linux/prandom.h>
#include <linux/sched.h>

#include "../support/heap_fixture.h"

#define SLOTS	    300
#define STEPS	    ROUNDS(6000)
#define CHECK_EVERY (STEPS / 3)

struct kind {
	const char *name;
	struct pool_heap_opts opts;
	size_t region_size;
	unsigned int size_bits;
	bool is_busy; /* enough for block caches */
};

/* Half, because a failure of the backing shows only if the retry and the fallback fail too. */
#define HALF_OF(where) { .site = POOL_FAULT_##where, .per_million = 500000, .seed = 7 }

static const struct kind kinds[] = {
	{ "default", {}, 0, 17 },
	{ "native", { .flags = POOL_NATIVE }, 0, 17 },
	{ "kmalloc chunks", { .flags = POOL_NATIVE | POOL_KMALLOC }, 0, 15 },
	{ "low thresholds", { .flags = POOL_NATIVE, .small_max = 20, .middle_max = 3000 }, 0, 13 },
	{ "block caches", { .flags = POOL_NATIVE, .small_max = 20 }, 0, 17, true },
	{ "pass-through", { .flags = POOL_PASSTHROUGH }, 0, 14 },
	{ "debug", { .flags = POOL_NATIVE | POOL_DEBUG }, 0, 14 },
	{ "failing calls", { .flags = POOL_NATIVE, .fault = HALF_OF(CALLS) }, 0, 17 },
	{ "failing backing", { .flags = POOL_NATIVE, .fault = HALF_OF(BACKING) }, 0, 17 },
	{ "region", { .flags = POOL_NATIVE }, SZ_2M, 13 },
	{ "crowded region", { .flags = POOL_NATIVE }, SZ_64K + 24, 12 },
	{ "debug region", { .flags = POOL_DEBUG }, SZ_128K, 12 },
};

static void describe_kind(const struct kind *kind, char *text)
{
	strscpy(text, kind->name, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(kind, kinds, describe_kind);

struct block {
	u8 *ptr;
	size_t size, usable;
	u8 fill;
	bool zeroed; /* so it is written only up to its size, and grows into zeros */
};

struct model {
	struct kunit *test;
	const struct kind *kind;
	struct pool_heap *heap;
	struct rnd_state rng;
	u64 live, failures;
	struct block blocks[SLOTS];
};

static u32 get_random_below(struct model *model, u32 bound)
{
	return prandom_u32_state(&model->rng) % bound;
}

static size_t get_random_size(struct model *model)
{
	return 1 + get_random_below(model, 2U << get_random_below(model, model->kind->size_bits));
}

static size_t get_written_size(const struct block *block)
{
	return block->zeroed ? block->size : block->usable;
}

static void expect_bytes(struct model *model, const u8 *ptr, u8 value, size_t size)
{
	KUNIT_ASSERT_NULL(model->test, memchr_inv(ptr, value, size));
}

static void record_block(struct model *model, struct block *block, u8 *ptr, size_t size)
{
	block->ptr = ptr;
	block->size = size;
	block->usable = pool_heap_usable_size(model->heap, ptr);
	block->fill = 1 + get_random_below(model, 255);
	KUNIT_ASSERT_GE(model->test, block->usable, size);
	KUNIT_ASSERT_TRUE(model->test, IS_ALIGNED((unsigned long)ptr, 8));
	memset(ptr, block->fill, get_written_size(block));
}

static void record_failure(struct model *model)
{
	KUNIT_ASSERT_TRUE(model->test, model->kind->region_size || model->kind->opts.fault.site);
	model->failures++;
}

static gfp_t get_block_gfp(const struct block *block)
{
	return GFP_KERNEL | (block->zeroed ? __GFP_ZERO : 0);
}

static void alloc_random_block(struct model *model, struct block *block)
{
	size_t size = get_random_size(model),
	       align = get_random_below(model, 4) ? 0 : 1 << get_random_below(model, 14);
	u8 *ptr;

	block->zeroed = !get_random_below(model, 3);
	ptr = align ? pool_heap_alloc_aligned(model->heap, size, align, get_block_gfp(block)) :
		      pool_heap_alloc(model->heap, size, get_block_gfp(block));
	if (!ptr)
		return record_failure(model);
	KUNIT_ASSERT_TRUE(model->test, IS_ALIGNED((unsigned long)ptr, align ?: 1));
	if (block->zeroed)
		expect_bytes(model, ptr, 0, size);
	record_block(model, block, ptr, size);
	model->live++;
}

static void resize_block(struct model *model, struct block *block)
{
	size_t size =
		get_random_below(model, 2) ?
			get_random_size(model) :
			block->size * 7 / 8 + 1 + get_random_below(model, block->size / 4 + 1);
	u8 *ptr;

	expect_bytes(model, block->ptr, block->fill, get_written_size(block));
	ptr = pool_heap_realloc(model->heap, block->ptr, size, get_block_gfp(block));
	if (!ptr)
		return record_failure(model);
	expect_bytes(model, ptr, block->fill, min(size, block->size));
	if (block->zeroed && size > block->size)
		expect_bytes(model, ptr + block->size, 0, size - block->size);
	record_block(model, block, ptr, size);
}

static void free_block(struct model *model, struct block *block)
{
	expect_bytes(model, block->ptr, block->fill, get_written_size(block));
	pool_heap_free(model->heap, block->ptr);
	block->ptr = NULL;
	model->live--;
}

static void check_statistics(struct model *model)
{
	struct pool_stats stats = get_heap_stats(model->heap);
	u64 usable = 0;

	for (int i = 0; i < SLOTS; i++)
		usable += model->blocks[i].ptr ? model->blocks[i].usable : 0;
	KUNIT_ASSERT_EQ(model->test, pool_heap_validate(model->heap), 0);
	KUNIT_EXPECT_EQ(model->test, stats.live, model->live);
	KUNIT_EXPECT_EQ(model->test, stats.allocs - stats.frees, model->live);
	KUNIT_EXPECT_EQ(model->test, stats.failures, model->failures);
	KUNIT_EXPECT_EQ(model->test, stats.misuses, 0);
	KUNIT_EXPECT_GE(model->test, stats.bytes_live, usable);
	KUNIT_EXPECT_GE(model->test, stats.bytes_held, stats.bytes_live);
}

static void random_calls_agree_with_the_model(struct kunit *test)
{
	struct model *model = kunit_kzalloc(test, sizeof(*model), GFP_KERNEL);
	const struct kind *kind = test->param_value;
	struct pool_heap_opts opts = kind->opts;
	size_t whole;

	KUNIT_ASSERT_NOT_NULL(test, model);
	model->test = test;
	model->kind = kind;
	prandom_seed_state(&model->rng, 1 + kind - kinds);
	opts.fault = (struct pool_fault){};
	model->heap = kind->region_size ? create_region_heap(test, kind->region_size, opts) :
					  create_test_heap(test, opts);
	KUNIT_ASSERT_EQ(test, pool_heap_set_fault(model->heap, &kind->opts.fault), 0);
	whole = pool_heap_largest_free(model->heap);

	for (int step = 1; step <= STEPS; step++) {
		struct block *block = &model->blocks[get_random_below(model, SLOTS)];

		if (kind->is_busy && step % (CHECK_EVERY / 4) == 1)
			enable_block_caches(test, model->heap, MIDDLE);
		if (!block->ptr)
			alloc_random_block(model, block);
		else if (get_random_below(model, 2))
			resize_block(model, block);
		else
			free_block(model, block);
		/* This makes holes in the arenas. */
		if (step % (CHECK_EVERY / 4) == 0)
			pool_heap_shrink(model->heap);
		if (step % CHECK_EVERY == 0)
			check_statistics(model);
		cond_resched();
	}
	while (model->live) {
		struct block *block = &model->blocks[get_random_below(model, SLOTS)];

		if (block->ptr)
			free_block(model, block);
	}
	check_statistics(model);
	if (kind->opts.fault.site)
		KUNIT_EXPECT_GT(test, model->failures, 0);

	pool_heap_shrink(model->heap);
	KUNIT_EXPECT_EQ(test, get_heap_stats(model->heap).bytes_live, 0);
	KUNIT_EXPECT_EQ(test, pool_heap_largest_free(model->heap), whole);
	KUNIT_EXPECT_EQ(test, get_heap_stats(model->heap).chunks, !!kind->region_size);
	KUNIT_EXPECT_EQ(test, get_heap_stats(model->heap).free, !!kind->region_size);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(random_calls_agree_with_the_model, kind_gen_params),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_heap_model",
	.test_cases = cases,
};

kunit_test_suite(suite);
