// SPDX-License-Identifier: GPL-2.0
/* The kmalloc adapter, together with that for kmem_cache. */
#define POOL_SLAB_THIS_FILE_ONLY
#include "include/pool_kmalloc.h"
#include "include/pool_slab.h"

#include "cache_fixture.h"

static struct kmem_cache *get_class(size_t size)
{
	return kmalloc_caches[KMALLOC_NORMAL][__kmalloc_index(size, false)];
}

/* A size that the compiler cannot see. */
static size_t hide_size(size_t size)
{
	OPTIMIZER_HIDE_VAR(size);
	return size;
}

static int wait_for_pools(struct kunit *test)
{
	kfree(kmalloc(hide_size(8), GFP_KERNEL));
	move_to_cpu(get_nth_cpu(0));
	return wait_until(TEST_TIMEOUT, find_cache_pool(get_class(SZ_1K))) ? 0 : -ETIMEDOUT;
}

static bool try_cache_dirty_object(size_t size)
{
	/* Slab may be serving this CPU from another node, whose objects are never cached. */
	kfree(kmalloc_node(size, GFP_KERNEL | __GFP_THISNODE, numa_mem_id()));
	for (unsigned int i = 0; i < 100; i++)
		kfree(memset(kmalloc(size, GFP_KERNEL | __GFP_NOFAIL), 0xff, size));
	return STAT(find_cache_pool(get_class(size)), cached);
}

/* Leave a dirty object in the loaded magazine, which the worker may have to create first. */
static void cache_dirty_object(struct kunit *test, size_t size)
{
	require_magazines(test, get_class(size));
	KUNIT_ASSERT_TRUE(test, wait_until(TEST_TIMEOUT, try_cache_dirty_object(size)));
}

static void each_size_gets_an_object_of_its_class(struct kunit *test)
{
	for (size_t size = 1; size <= SZ_2K; size++) {
		void *obj = kmalloc(size, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, obj);
		KUNIT_EXPECT_PTR_EQ(test, pool_slab_get_cache(virt_to_folio(obj)), get_class(size));
		kfree(memset(obj, 0xff, size));
	}
}

static void constant_and_variable_sizes_share_magazines(struct kunit *test)
{
	struct pool *pool = find_cache_pool(get_class(192));
	void *constant, *variable;
	u64 old_bypassed;

	cache_dirty_object(test, 192);
	old_bypassed = STAT(pool, bypassed);
	constant = kmalloc(192, GFP_KERNEL);
	kfree(constant);
	variable = kmalloc(hide_size(192), GFP_KERNEL);
	kfree(variable);
	KUNIT_EXPECT_EQ(test, STAT(pool, bypassed), old_bypassed);
}

/* krealloc() with __GFP_ZERO relies on this. */
static void kzalloc_clears_the_whole_object(struct kunit *test)
{
	char *obj, *larger;

	cache_dirty_object(test, 256);
	obj = kzalloc(hide_size(200), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, obj);
	larger = krealloc(obj, 256, GFP_KERNEL | __GFP_ZERO | __GFP_NOFAIL);
	KUNIT_EXPECT_NULL(test, memchr_inv(larger, 0, 256));
	kfree(larger);
}

static void other_kinds_of_memory_go_to_slab(struct kunit *test)
{
	struct kmem_cache *reclaimable = kmalloc_caches[KMALLOC_RECLAIM][kmalloc_index(64)];
	void *obj;

	KUNIT_EXPECT_PTR_EQ(test, kmalloc(hide_size(0), GFP_KERNEL), ZERO_SIZE_PTR);
	kfree(ZERO_SIZE_PTR);
	kfree(NULL);
	kfree(kmalloc(SZ_64K, GFP_KERNEL));

	cache_dirty_object(test, 64);
	obj = kmalloc(hide_size(64), GFP_KERNEL | __GFP_RECLAIMABLE | __GFP_NOFAIL);
	KUNIT_EXPECT_PTR_EQ(test, pool_slab_get_cache(virt_to_folio(obj)), reclaimable);
	kfree(obj);
}

static void kfree_returns_an_object_to_its_adapted_cache(struct kunit *test)
{
	struct kmem_cache *cache = kmem_cache_create("both", 72, 0, 0, NULL);

	KUNIT_ASSERT_NOT_NULL(test, cache);
	kfree(kmem_cache_alloc(cache, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, STAT(find_cache_pool(cache), frees), 1);
	KUNIT_EXPECT_EQ(test, STAT(find_cache_pool(cache), cached),
			get_cache_kind(cache) != POOL_CACHE_UNCACHED);
	kmem_cache_destroy(cache);
}

static void a_double_kfree_is_refused(struct kunit *test)
{
	struct pool *pool = find_cache_pool(get_class(96));
	const u64 old_misuses = STAT(pool, misuses);
	void *first, *second;

	cache_dirty_object(test, 96);
	first = kmalloc(96, GFP_KERNEL);
	second = kmalloc(96, GFP_KERNEL);
	kfree(first);
	kfree(second);
	expect_splat(1, "pool \"kmalloc-96\": double free");
	kfree(first);
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), old_misuses + 1);
}

static struct kunit_case kmalloc_cases[] = {
	KUNIT_CASE(each_size_gets_an_object_of_its_class),
	KUNIT_CASE(constant_and_variable_sizes_share_magazines),
	KUNIT_CASE(kzalloc_clears_the_whole_object),
	KUNIT_CASE(other_kinds_of_memory_go_to_slab),
	KUNIT_CASE(kfree_returns_an_object_to_its_adapted_cache),
	KUNIT_CASE(a_double_kfree_is_refused),
	{},
};

static struct kunit_suite kmalloc_suite = {
	.name = "pool_kmalloc",
	.init = wait_for_pools,
	.test_cases = kmalloc_cases,
};

kunit_test_suite(kmalloc_suite);
