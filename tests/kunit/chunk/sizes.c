// SPDX-License-Identifier: GPL-2.0
/* Sizes, alignment, and what objects cost. */
#include <linux/io.h>

#include "../support/support.h"

static void expect_usable(struct kunit *test, struct pool *pool, size_t size, size_t align)
{
	struct object_set *set =
		alloc_object_set(test, pool, clamp_t(size_t, SZ_16K / max(size, align), 2, 20));

	KUNIT_EXPECT_TRUE_MSG(test, are_objects_disjoint(set, size), "size %zu", size);
	for (int i = 0; i < set->count; i++) {
		u8 *first = set->objs[i], *last = first + size - 1;

		KUNIT_EXPECT_TRUE_MSG(test, IS_ALIGNED((unsigned long)first, align),
				      "size %zu, alignment %zu", size, align);
		KUNIT_ASSERT_TRUE(test, virt_addr_valid(first) && virt_addr_valid(last));
		KUNIT_EXPECT_EQ(test, virt_to_phys(last) - virt_to_phys(first), size - 1);
		*first = 1;
		*last = 1;
	}
	free_all_objects(set);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 0);
}

static void sizes_from_a_byte_to_a_mebibyte_work(struct kunit *test)
{
	static const size_t sizes[] = {
		1, 3, 9, 100, 3072, PAGE_SIZE, PAGE_SIZE + 1, 100000, POOL_MAX_SIZE
	};
	const size_t align = max_t(size_t, arch_slab_minalign(), sizeof(void *));

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		expect_usable(test, create_test_pool(test, sizes[i], NULL), sizes[i], align);
		expect_usable(test, make_pool(test, sizes[i], .flags = POOL_KMALLOC), sizes[i],
			      align);
	}
}

static void alignment_is_kept(struct kunit *test)
{
	for (size_t align = 4; align <= POOL_MAX_SIZE; align *= 8) {
		expect_usable(test, make_pool(test, 70, .align = align), 70, align);
		expect_usable(test, make_pool(test, 70, .align = align, .flags = POOL_KMALLOC), 70,
			      align);
	}
}

static void cache_alignment_keeps_an_object_from_straddling_lines(struct kunit *test)
{
	const size_t line = cache_line_size();
	struct pool *small = make_pool(test, 12, .flags = POOL_HWCACHE_ALIGN);

	expect_usable(test, make_pool(test, line + 8, .flags = POOL_HWCACHE_ALIGN), line + 8, line);
	expect_usable(test, small, 12, 16);
	KUNIT_EXPECT_EQ(test, STAT(small, stride), 16);
}

static void a_smaller_alignment_packs_tighter(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, STAT(make_pool(test, 13, .align = 1), stride), 13);
	KUNIT_EXPECT_EQ(test, STAT(make_pool(test, 13, .align = 2), stride), 14);
	KUNIT_EXPECT_EQ(test, STAT(create_test_pool(test, 13, NULL), stride), 16);
}

static void many_objects_cost_within_3_percent_of_their_size(struct kunit *test)
{
	static const u16 sizes[] = { 16, 50, 200, 512 };
	const size_t count = 100000;

	if (PAGE_SIZE > SZ_4K)
		kunit_skip(test, "one page is over 3 %% of the smallest pool");
	move_to_cpu(get_nth_cpu(0));
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct pool *pool = make_pool(test, sizes[i], .flags = POOL_NATIVE);
		struct object_set *set = alloc_object_set(test, pool, count);
		const u64 bare = STAT(pool, stride) * count;

		KUNIT_EXPECT_GT(test, STAT(pool, bytes_held), bare);
		KUNIT_EXPECT_LE_MSG(test, STAT(pool, bytes_held) * 100, bare * 103, "size %u",
				    sizes[i]);
		free_all_objects(set);
		KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), 0);
	}
}

static void a_pool_with_one_object_stays_small(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	const u64 empty = STAT(pool, bytes_held);

	alloc_object_set(test, pool, 1);
	KUNIT_EXPECT_EQ(test, STAT(pool, chunks), 1);
	KUNIT_EXPECT_LE(test, STAT(pool, bytes_held) - empty, PAGE_SIZE + SZ_1K);
	if (!IS_ENABLED(CONFIG_LOCKDEP))
		KUNIT_EXPECT_LE(test, STAT(pool, bytes_held),
				PAGE_SIZE + SZ_4K + (num_possible_cpus() - 1) * 512);
	else
		mark_partly_skipped(test, "lockdep multiplies the size of the pool's structures");
}

static void chunks_grow_with_the_pool(struct kunit *test)
{
	struct pool *pool = make_pool(test, PAGE_SIZE / 8, .flags = POOL_NATIVE);

	alloc_object_set(test, pool, 8 * 128);
	KUNIT_EXPECT_LE(test, STAT(pool, chunks), 128 * 3 / 4);
}

static struct kunit_case sizes_cases[] = {
	KUNIT_CASE(sizes_from_a_byte_to_a_mebibyte_work),
	KUNIT_CASE(alignment_is_kept),
	KUNIT_CASE(cache_alignment_keeps_an_object_from_straddling_lines),
	KUNIT_CASE(a_smaller_alignment_packs_tighter),
	KUNIT_CASE(many_objects_cost_within_3_percent_of_their_size),
	KUNIT_CASE(a_pool_with_one_object_stays_small),
	KUNIT_CASE(chunks_grow_with_the_pool),
	{},
};

static struct kunit_suite sizes_suite = {
	.name = "pool_sizes",
	.test_cases = sizes_cases,
};

kunit_test_suite(sizes_suite);
