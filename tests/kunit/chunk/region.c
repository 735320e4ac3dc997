// SPDX-License-Identifier: GPL-2.0
/* Pools over the caller's memory. */
#include <linux/dma-mapping.h>
#include <linux/platform_device.h>
#include <linux/vmalloc.h>

#include "../support/support.h"

#define REGION_SIZE SZ_32K

static struct pool *create_region_pool(struct kunit *test, void *memory, size_t bytes, size_t size)
{
	return make_pool(test, size, .align = 8, .flags = POOL_NATIVE, .region = memory,
			 .region_size = bytes);
}

/* Unaligned at both ends, and with a failing backing after creation. */
static void expect_exact_capacity(struct kunit *test, void *memory)
{
	const size_t capacity = (REGION_SIZE - 8 - 5) / 40;
	struct pool *pool = create_region_pool(test, memory + 3, REGION_SIZE - 3 - 5, 36);
	struct object_set *set = create_object_set(test, pool, capacity + 1);
	const u64 held = STAT(pool, bytes_held);

	KUNIT_EXPECT_EQ(test, STAT(pool, limit), capacity);
	for (int round = 0; round < 3; round++) {
		move_to_cpu(get_nth_cpu(round));
		KUNIT_ASSERT_EQ(test, fill_set(set, GFP_KERNEL), capacity);
		KUNIT_EXPECT_TRUE(test, are_objects_disjoint(set, 40));
		KUNIT_EXPECT_PTR_EQ(test, set->objs[0], memory + 8);
		KUNIT_EXPECT_EQ(test, set->objs[capacity - 1] - set->objs[0], (capacity - 1) * 40);
		memset(set->objs[capacity - 1], 0, 36);
		move_to_cpu(get_nth_cpu(round + 2));
		free_all_objects(set);
		KUNIT_EXPECT_EQ(test, STAT(pool, bytes_held), held);
	}
	KUNIT_EXPECT_EQ(test, pool_shrink(pool), 0);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL_ACCOUNT), capacity);
	KUNIT_EXPECT_EQ(test, STAT(pool, bytes_held), held);
}

static void a_static_array_holds_exactly_what_fits(struct kunit *test)
{
	static u64 memory[REGION_SIZE / 8] __aligned(8);

	expect_exact_capacity(test, memory);
}

static void vmalloc_memory_holds_exactly_what_fits(struct kunit *test)
{
	expect_exact_capacity(test, vmalloc_test_memory(test, REGION_SIZE));
}

static void remove_device(void *device)
{
	platform_device_unregister(device);
}

static void dma_coherent_memory_holds_exactly_what_fits(struct kunit *test)
{
	struct platform_device *device;
	dma_addr_t handle;
	void *memory;

	if (!IS_ENABLED(CONFIG_HAS_DMA) || IS_ENABLED(CONFIG_UML))
		kunit_skip(test, "needs DMA");
	device = platform_device_register_simple("pool_test", PLATFORM_DEVID_NONE, NULL, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, device);
	add_cleanup(test, remove_device, device);
	KUNIT_ASSERT_EQ(test, dma_coerce_mask_and_coherent(&device->dev, DMA_BIT_MASK(32)), 0);
	memory = dmam_alloc_coherent(&device->dev, REGION_SIZE, &handle, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, memory);
	expect_exact_capacity(test, memory);
}

static void the_pool_keeps_nothing_in_a_region(struct kunit *test)
{
	void *memory = memset(alloc_test_memory(test, SZ_4K), 0x5a, SZ_4K);
	struct pool *pool = create_region_pool(test, memory, SZ_4K, 64);

	if (want_init_on_alloc(0) || want_init_on_free())
		kunit_skip(test, "objects are zeroed on this kernel");
	free_all_objects(alloc_object_set(test, pool, SZ_4K / 64));
	pool_shrink(pool);
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(memory, 0x5a, SZ_4K));
}

/* Any access after vfree() would fault. */
static void a_region_is_not_touched_after_destroy(struct kunit *test)
{
	void *memory = vmalloc(SZ_4K);
	struct pool *pool = make_pool(test, 64, .region = memory, .region_size = SZ_4K);
	struct object_set *set = alloc_object_set(test, pool, 10);

	free_last_objects(set, 8);
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), -EBUSY);
	vfree(memory);
	vm_unmap_aliases();
	free_all_objects(set);
	rcu_barrier();
}

static void a_limit_cannot_exceed_the_region(struct kunit *test)
{
	struct pool *pool = create_region_pool(test, alloc_test_memory(test, 640), 640, 64);
	static const u8 limits[][2] = { { 4, 4 }, { 100, 10 }, { 0, 10 } };
	struct object_set *set = create_object_set(test, pool, 11);

	for (int i = 0; i < ARRAY_SIZE(limits); i++) {
		KUNIT_EXPECT_EQ(test, pool_set_limit(pool, limits[i][0]), 0);
		KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), limits[i][1]);
		free_all_objects(set);
	}
	KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, 11), -EINVAL);
	KUNIT_EXPECT_EQ(test, pool_set_reserve(pool, 10), 0);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN), 10);
}

static void metadata_is_a_small_part_of_a_large_region(struct kunit *test)
{
	static const u32 bounds[][2] = { { SZ_1M, SZ_1M / 4 }, { SZ_64M, SZ_2M } };

	for (int i = 0; i < ARRAY_SIZE(bounds); i++) {
		const size_t bytes = bounds[i][0];
		struct pool *pool =
			create_region_pool(test, vmalloc_test_memory(test, bytes), bytes, 64);

		/* Besides the state byte of each slot. */
		KUNIT_EXPECT_LE(test, STAT(pool, overhead) - bytes / 64, bounds[i][1]);
	}
}

static void a_region_is_constructed_at_creation(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct pool_opts opts = { .align = 1, .region_size = 1500, COUNTED_BY(counters) };
	struct pool *pool;

	opts.region = alloc_test_memory(test, opts.region_size);
	pool = create_test_pool(test, 1, &opts);
	KUNIT_EXPECT_NULL(test, memchr_inv(opts.region, CTOR_MARK, 1500));
	KUNIT_EXPECT_EQ(test, destroy_test_pool(test, pool), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), 1500);

	counters->fail_from = 1500 + 700;
	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pool_create("refused", 1, &opts)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), 1500 + 699);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->bad_dtors), 0);
}

static void pointers_beside_a_region_are_refused(struct kunit *test)
{
	void *memory = alloc_test_memory(test, 12 * 64) + 64;
	struct pool *pool = create_region_pool(test, memory, 10 * 64 + 63, 64);

	alloc_object_set(test, pool, 10);
	expect_misuse("foreign pointer");
	pool_free(pool, memory - 64);
	pool_free(pool, memory + 10 * 64);
	expect_misuse("interior pointer");
	pool_free(pool, memory + 8);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 3);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 10);
}

static void a_region_may_be_an_object_of_another_pool(struct kunit *test)
{
	struct pool *outer = create_test_pool(test, SZ_1K, NULL);
	struct pool *inner =
		create_region_pool(test, alloc_object_set(test, outer, 1)->objs[0], SZ_1K, 64);

	free_all_objects(alloc_object_set(test, inner, SZ_1K / 64));
	KUNIT_EXPECT_EQ(test, STAT(inner, live), 0);
	KUNIT_EXPECT_EQ(test, STAT(outer, live), 1);
}

static void a_new_reserve_takes_the_objects_of_cpu_caches(struct kunit *test)
{
	struct pool *pool = create_region_pool(test, alloc_test_memory(test, SZ_4K), SZ_4K, 64);

	move_to_cpu(get_nth_cpu(0));
	free_all_objects(alloc_object_set(test, pool, SZ_4K / 64));
	KUNIT_ASSERT_EQ(test, pool_set_reserve(pool, 60), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, reserved), 60);
}

static struct kunit_case region_cases[] = {
	KUNIT_CASE(a_new_reserve_takes_the_objects_of_cpu_caches),
	KUNIT_CASE(a_static_array_holds_exactly_what_fits),
	KUNIT_CASE(vmalloc_memory_holds_exactly_what_fits),
	KUNIT_CASE(dma_coherent_memory_holds_exactly_what_fits),
	KUNIT_CASE(the_pool_keeps_nothing_in_a_region),
	KUNIT_CASE(a_region_is_not_touched_after_destroy),
	KUNIT_CASE(a_limit_cannot_exceed_the_region),
	KUNIT_CASE(metadata_is_a_small_part_of_a_large_region),
	KUNIT_CASE(a_region_is_constructed_at_creation),
	KUNIT_CASE(pointers_beside_a_region_are_refused),
	KUNIT_CASE(a_region_may_be_an_object_of_another_pool),
	{},
};

static struct kunit_suite region_suite = {
	.name = "pool_region",
	.test_cases = region_cases,
};

kunit_test_suite(region_suite);
