/* SPDX-License-Identifier: GPL-2.0 */
/* The adapter's cases, which run once for each way of including pool_slab.h. */
#include <linux/mempool.h>
#include <linux/net.h>

#include "cache_fixture.h"

#define MARK 0x6d61726bUL

struct item {
	unsigned long mark;
	char text[200];
	struct rcu_head rcu;
	unsigned long tail;
};

#define CACHE_STAT(test, key) STAT(find_cache_pool((test)->priv), key)

static void destroy_cache(struct kunit *test)
{
	struct pool *pool = find_cache_pool(test->priv);

	if (pool)
		KUNIT_EXPECT_EQ(test, pool_validate(pool), 0);
	/* Slab warns if an object is left. */
	kmem_cache_destroy(test->priv);
	test->priv = NULL;
}

/* Make @cache the one that the case works on, in place of any earlier one. */
static struct kmem_cache *set_current_cache(struct kunit *test, struct kmem_cache *cache)
{
	destroy_cache(test);
	KUNIT_ASSERT_NOT_NULL(test, cache);
	test->priv = cache;
	KUNIT_ASSERT_NOT_NULL(test, find_cache_pool(cache));
	move_to_cpu(get_nth_cpu(0));
	return cache;
}

static void *alloc_item(struct kunit *test, gfp_t gfp)
{
	void *obj = kmem_cache_alloc(test->priv, gfp);

	KUNIT_ASSERT_NOT_NULL(test, obj);
	return obj;
}

/* Whether a freed object serves the next allocation without a call to slab. */
static bool reuses_objects(struct kunit *test)
{
	u64 old_bypassed;

	kmem_cache_free(test->priv, alloc_item(test, GFP_KERNEL));
	old_bypassed = CACHE_STAT(test, bypassed);
	kmem_cache_free(test->priv, alloc_item(test, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, live), 0);
	return CACHE_STAT(test, bypassed) == old_bypassed;
}

static void expect_cached(struct kunit *test, struct kmem_cache *cache)
{
	set_current_cache(test, cache);
	require_magazines(test, cache);
	KUNIT_EXPECT_TRUE(test, reuses_objects(test));
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, allocs), 2);
}

static void expect_bypassed(struct kunit *test, struct kmem_cache *cache)
{
	set_current_cache(test, cache);
	KUNIT_EXPECT_FALSE(test, reuses_objects(test));
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, bypassed), 2);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, cached), 0);
}

static void mark_item(void *obj)
{
	((struct item *)obj)->mark = MARK;
}

static void every_form_of_create_gets_magazines(struct kunit *test)
{
	expect_cached(test, KMEM_CACHE(item, 0));
	expect_cached(test, KMEM_CACHE(item, SLAB_RECLAIM_ACCOUNT | SLAB_PANIC));
	expect_cached(test, KMEM_CACHE(item, SLAB_TYPESAFE_BY_RCU | SLAB_HWCACHE_ALIGN));
	expect_cached(test, KMEM_CACHE_USERCOPY(item, 0, text));
	expect_cached(test, kmem_cache_create("tiny", 3, 0, 0, NULL));
#ifdef kmem_cache_create
	expect_cached(test, kmem_cache_create("null_args", 40, NULL, 0));
#endif
}

static void caches_with_work_on_each_call_are_bypassed(struct kunit *test)
{
	expect_bypassed(test, KMEM_CACHE(item, SLAB_RED_ZONE));
	expect_bypassed(test, kmem_cache_create("huge", POOL_MAX_SIZE + 8, 0, 0, NULL));
	if (SLAB_ACCOUNT)
		expect_bypassed(test, KMEM_CACHE(item, SLAB_ACCOUNT));
}

static void objects_are_slab_objects(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	struct item *item, *larger;

	kmem_cache_free(cache, alloc_item(test, GFP_KERNEL));
	item = alloc_item(test, GFP_KERNEL);
	KUNIT_EXPECT_FALSE(test, sendpage_ok(virt_to_page(item)));
	KUNIT_EXPECT_EQ(test, kmem_cache_size(cache), sizeof(*item));
	KUNIT_EXPECT_GE(test, ksize(item), sizeof(*item));

	item->tail = MARK;
	larger = krealloc(item, 4 * sizeof(*item), GFP_KERNEL | __GFP_NOFAIL);
	KUNIT_EXPECT_EQ(test, larger->tail, MARK);
	kfree(larger);
	kfree(alloc_item(test, GFP_KERNEL));
	/* The pool has seen neither of those two frees. */
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, live), 2);
}

static void reclaimable_caches_count_as_reclaimable(struct kunit *test)
{
	struct kmem_cache *cache =
		set_current_cache(test,
				  kmem_cache_create("big", SZ_4K, 0, SLAB_RECLAIM_ACCOUNT, NULL));
	const unsigned int count = SZ_8M / SZ_4K;
	void **objs = alloc_test_memory(test, count * sizeof(*objs));
	long pages = -global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B);

	KUNIT_ASSERT_TRUE(test, kmem_cache_alloc_bulk(cache, GFP_KERNEL, count, objs));
	pages += global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B);
	KUNIT_EXPECT_GE(test, pages, SZ_4M / (long)PAGE_SIZE);
	kmem_cache_free_bulk(cache, count, objs);
}

static void an_accounted_request_gets_no_cached_object(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	void *plain, *charged;

	require_magazines(test, cache);
	plain = alloc_item(test, GFP_KERNEL);
	kmem_cache_free(cache, plain);
	charged = alloc_item(test, GFP_KERNEL_ACCOUNT);
	KUNIT_EXPECT_PTR_NE(test, charged, plain);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, bypassed), 2);
	kmem_cache_free(cache, charged);
}

static void emergency_objects_are_never_cached(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	struct folio *folio;
	unsigned int i = 0;
	void *objs[32];

	KUNIT_ASSERT_TRUE(test, kmem_cache_alloc_bulk(cache, GFP_KERNEL, ARRAY_SIZE(objs), objs));
	/* Another object has to keep the slab from being freed. */
	while (i < ARRAY_SIZE(objs) - 2 && virt_to_folio(objs[i]) != virt_to_folio(objs[i + 1]))
		i++;
	swap(objs[0], objs[i]);
	folio = virt_to_folio(objs[0]);
	/* As slab marks a page from below the watermarks. */
	folio_set_active(folio);
	kmem_cache_free(cache, objs[0]);
	folio_clear_active(folio);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, cached), 0);
	kmem_cache_free_bulk(cache, ARRAY_SIZE(objs) - 1, objs + 1);
}

static void remote_objects_are_never_cached(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	const int other_nid = next_node_in(numa_mem_id(), node_states[N_MEMORY]);
	void *obj;

	if (other_nid == numa_mem_id())
		kunit_skip(test, "needs two nodes");
	require_magazines(test, cache);
	kmem_cache_free(cache, alloc_item(test, GFP_KERNEL));
	obj = kmem_cache_alloc_node(cache, GFP_KERNEL | __GFP_THISNODE, other_nid);
	KUNIT_ASSERT_NOT_NULL(test, obj);
	KUNIT_EXPECT_EQ(test, page_to_nid(virt_to_page(obj)), other_nid);
	kmem_cache_free(cache, obj);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, cached), 1);
}

static void constructed_objects_keep_their_bytes(struct kunit *test)
{
	struct kmem_cache *cache =
		set_current_cache(test,
				  kmem_cache_create("made", sizeof(struct item), 0, 0, mark_item));
	struct item *item = alloc_item(test, GFP_KERNEL), *first = item;

	KUNIT_EXPECT_EQ(test, item->mark, MARK);
	memset(item->text, 0x5a, sizeof(item->text));
	kmem_cache_free(cache, item);
	require_magazines(test, cache);
	item = alloc_item(test, GFP_KERNEL);
	KUNIT_EXPECT_PTR_EQ(test, item, first);
	KUNIT_EXPECT_EQ(test, item->mark, MARK);
	KUNIT_EXPECT_NULL(test, memchr_inv(item->text, 0x5a, sizeof(item->text)));
	kmem_cache_free(cache, item);
}

static void zalloc_clears_a_used_object(struct kunit *test)
{
	static const slab_flags_t flags[] = { 0, SLAB_TYPESAFE_BY_RCU };

	for (unsigned int i = 0; i < 6; i++) {
		struct item *item;

		if (i % 3 == 0)
			set_current_cache(test, KMEM_CACHE(item, flags[i / 3]));
		item = kmem_cache_zalloc(test->priv, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, item);
		KUNIT_EXPECT_NULL(test, memchr_inv(item, 0, sizeof(*item)));
		memset(item, 0xff, sizeof(*item));
		kmem_cache_free(test->priv, item);
	}
}

static void bursts_get_distinct_objects_and_are_released(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	const size_t count = 1024; /* whose low byte, read as a bool, is false */
	struct item **items = alloc_test_memory(test, count * sizeof(*items));

	for (unsigned int round = 0; round < 20; round++) {
		KUNIT_ASSERT_TRUE(test, kmem_cache_alloc_bulk(cache, GFP_KERNEL, count / 2,
							      (void **)items));
		for (size_t i = count / 2; i < count; i++)
			items[i] = kmem_cache_alloc_node(cache, GFP_KERNEL | __GFP_NOFAIL,
							 numa_mem_id());
		for (size_t i = 0; i < count; i++)
			items[i]->tail = i;
		KUNIT_ASSERT_EQ(test, CACHE_STAT(test, live), count);
		for (size_t i = 0; i < count; i++)
			KUNIT_ASSERT_EQ(test, items[i]->tail, i);
		kmem_cache_free_bulk(cache, count / 2, (void **)items);
		for (size_t i = count / 2; i < count; i++)
			kmem_cache_free(cache, items[i]);
	}
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), 20 * count);
	require_magazines(test, cache);
	KUNIT_EXPECT_LT(test, CACHE_STAT(test, bypassed), 20 * count);
	KUNIT_EXPECT_EQ(test, kmem_cache_shrink(cache), 0);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, cached), 0);
}

#define BURST_COUNT 8192
#define SMALL_SIZE  32

static void alloc_burst(struct kunit *test, unsigned long **objs)
{
	for (unsigned int i = 0; i < BURST_COUNT; i++) {
		objs[i] = kmem_cache_zalloc(test->priv, GFP_KERNEL);
		KUNIT_ASSERT_NOT_NULL(test, objs[i]);
		KUNIT_ASSERT_NULL(test, memchr_inv(objs[i], 0, SMALL_SIZE));
		objs[i][0] = i;
	}
}

/* An odd @step frees each object once. */
static void free_burst(struct kunit *test, unsigned long **objs, unsigned int step)
{
	for (unsigned int i = 0; i < BURST_COUNT; i++) {
		const unsigned int index = i * step % BURST_COUNT;

		KUNIT_ASSERT_EQ(test, objs[index][0], index);
		kmem_cache_free(test->priv, objs[index]);
	}
}

/* Returns the live objects of a new cache. */
static unsigned long **start_burst(struct kunit *test, slab_flags_t flags)
{
	unsigned long **objs = alloc_test_memory(test, BURST_COUNT * sizeof(*objs));

	set_current_cache(test, kmem_cache_create("small", SMALL_SIZE, 0, flags, NULL));
	require_magazines(test, test->priv);
	alloc_burst(test, objs);
	return objs;
}

static void a_cold_fill_takes_batches_from_slab(struct kunit *test)
{
	static const slab_flags_t flags[] = { 0, SLAB_TYPESAFE_BY_RCU };

	for (unsigned int i = 0; i < ARRAY_SIZE(flags); i++) {
		unsigned long **objs = start_burst(test, flags[i]);

		KUNIT_EXPECT_EQ(test, CACHE_STAT(test, live), BURST_COUNT);
		KUNIT_EXPECT_LT(test, CACHE_STAT(test, bypassed), BURST_COUNT / 2);
		free_burst(test, objs, 1021);
		KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), BURST_COUNT);
		KUNIT_EXPECT_EQ(test, kmem_cache_shrink(test->priv), 0);
	}
}

/* Each object would cost a slow free in slab. */
static void frees_that_bypass_cause_few_refills(struct kunit *test)
{
	if (IS_ENABLED(CONFIG_KASAN))
		kunit_skip(test, "the quarantine keeps slab from reusing an object");
	set_current_cache(test, KMEM_CACHE(item, 0));
	for (unsigned int i = 0; i < BURST_COUNT; i++)
		kfree(alloc_item(test, GFP_KERNEL));
	KUNIT_EXPECT_GT(test, CACHE_STAT(test, bypassed), BURST_COUNT / 2);
}

/* Returns the objects of a repeated burst, most of which are now in the node's buckets. */
static unsigned long **fill_buckets(struct kunit *test)
{
	unsigned long **objs;

	if (IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))
		kunit_skip(test, "kmemleak could not follow the links");
	objs = start_burst(test, 0);
	for (unsigned int round = 0; round < 9; round++) {
		if (round)
			alloc_burst(test, objs);
		/* The worker empties the depot of a pool that is seldom used. */
		pool_simulate_depot_traffic(find_cache_pool(test->priv));
		free_burst(test, objs, 1021);
	}
	KUNIT_ASSERT_GT(test, CACHE_STAT(test, free), BURST_COUNT / 2);
	return objs;
}

static void a_burst_of_small_objects_needs_little_memory(struct kunit *test)
{
	fill_buckets(test);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, live), 0);
	KUNIT_EXPECT_LT(test, CACHE_STAT(test, overhead),
			BURST_COUNT * sizeof(void *) / 2 + nr_cpu_ids * SZ_1K);
	KUNIT_EXPECT_EQ(test, kmem_cache_shrink(test->priv), 0);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, bytes_cached), 0);
}

static void idle_buckets_drain(struct kunit *test)
{
	fill_buckets(test);
	KUNIT_EXPECT_TRUE(test, wait_until(10 * HZ, !CACHE_STAT(test, bytes_cached)));
}

static bool has_free_tag(struct kunit *test, const void *obj)
{
	struct pool_fastpath __percpu *fastpath = pool_slab_get_entry(test->priv)->fastpath;
	const struct pool_fastpath_config *config = &raw_cpu_ptr(fastpath)->config;
	const unsigned long *tag = obj + config->tag_offset;

	return READ_ONCE_NOCHECK(*tag) == (unsigned long)pool_get_free_tag(config, obj);
}

/* One from the middle of the frees of fill_buckets(), that has not gone on to slab. */
static unsigned long *find_object_in_bucket(struct kunit *test, unsigned long **objs)
{
	unsigned int nth = BURST_COUNT / 2;

	while (!has_free_tag(test, objs[nth * 1021 % BURST_COUNT]))
		KUNIT_ASSERT_LT(test, ++nth, BURST_COUNT);
	return objs[nth * 1021 % BURST_COUNT];
}

static void a_double_free_of_an_object_in_a_bucket_is_refused(struct kunit *test)
{
	unsigned long **objs = fill_buckets(test);

	expect_splat(1, "pool \"small.*\": double free");
	kmem_cache_free(test->priv, find_object_in_bucket(test, objs));
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, misuses), 1);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), CACHE_STAT(test, allocs));
}

/* Free the objects that still have their tags, so that slab can destroy the cache. */
static unsigned int free_leaked_objects(struct kunit *test, unsigned long **objs)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < BURST_COUNT; i++)
		if (has_free_tag(test, objs[i]))
			objs[count++] = objs[i];
	for (unsigned int i = 0; i < count; i++)
		kfree(objs[i]);
	return count;
}

static void a_changed_link_is_not_followed(struct kunit *test)
{
	unsigned long **objs = fill_buckets(test);

	*find_object_in_bucket(test, objs) ^= sizeof(long);
	expect_splat(1, "pool \"small.*\": corrupted link");
	KUNIT_EXPECT_NE(test, kmem_cache_shrink(test->priv), 0);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, misuses), 1);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, retired), free_leaked_objects(test, objs));
}

static void an_idle_cache_drains(struct kunit *test)
{
	expect_cached(test, KMEM_CACHE(item, 0));
	KUNIT_EXPECT_TRUE(test, wait_until(10 * HZ, !CACHE_STAT(test, cached)));
}

static void run_burst(void *cache)
{
	void *objs[40];

	for (unsigned int i = 0; i < ARRAY_SIZE(objs); i++)
		objs[i] = kmem_cache_alloc(cache, GFP_ATOMIC);
	for (unsigned int i = 0; i < ARRAY_SIZE(objs); i++)
		if (objs[i])
			kmem_cache_free(cache, objs[i]);
}

static void calls_work_wherever_those_of_slab_do(struct kunit *test)
{
	static const enum context contexts[] = { IN_SPINLOCK, IN_SOFTIRQ, IN_IRQS_OFF };
	const unsigned int count = ARRAY_SIZE(contexts) - IS_ENABLED(CONFIG_PREEMPT_RT);

	set_current_cache(test, KMEM_CACHE(item, 0));
	for (unsigned int i = 0; i < count; i++)
		run_in(contexts[i], run_burst, test->priv);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), 40 * count);
}

static void a_double_free_is_refused(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	void *first, *second;

	require_magazines(test, cache);
	first = alloc_item(test, GFP_KERNEL);
	second = alloc_item(test, GFP_KERNEL);
	kmem_cache_free(cache, first);
	kmem_cache_free(cache, second);
	expect_splat(1, "pool \"item.*\": double free");
	kmem_cache_free(cache, first);
	move_to_cpu(get_nth_cpu(1));
	kmem_cache_free_bulk(cache, 1, &second);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, misuses), 2);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), 2);
}

/* The second free finds a slab that the adapter does not cache from. */
static void a_double_free_that_would_bypass_is_refused(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	void *obj;

	require_magazines(test, cache);
	obj = alloc_item(test, GFP_KERNEL);
	kmem_cache_free(cache, obj);
	folio_set_active(virt_to_folio(obj));
	expect_splat(1, "pool \"item.*\": double free");
	kmem_cache_free(cache, obj);
	folio_clear_active(virt_to_folio(obj));
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, misuses), 1);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), 1);
}

static void constructed_objects_take_the_fastpath(struct kunit *test)
{
	struct kmem_cache *cache =
		set_current_cache(test,
				  kmem_cache_create("item", sizeof(struct item), 0, 0, mark_item));
	struct pool_fastpath __percpu *fastpath = pool_slab_get_entry(cache)->fastpath;

	require_magazines(test, cache);
	for (int i = 0; i < 100; i++)
		kmem_cache_free(cache, alloc_item(test, GFP_KERNEL));
	KUNIT_EXPECT_GT(test, this_cpu_read(fastpath->allocs), 50);
}

static void a_repeated_free_of_a_constructed_object_is_refused(struct kunit *test)
{
	struct kmem_cache *cache =
		set_current_cache(test,
				  kmem_cache_create("made", sizeof(struct item), 0, 0, mark_item));
	void *obj;

	require_magazines(test, cache);
	obj = alloc_item(test, GFP_KERNEL);
	kmem_cache_free(cache, obj);
	expect_splat(1, "pool \"made.*\": double free");
	kmem_cache_free(cache, obj);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), 1);
}

static void an_object_that_holds_its_old_tag_is_freed(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	struct item *item, copy;

	require_magazines(test, cache);
	item = alloc_item(test, GFP_KERNEL);
	kmem_cache_free(cache, item);
	copy = *item;
	KUNIT_ASSERT_PTR_EQ(test, alloc_item(test, GFP_KERNEL), (void *)item);
	*item = copy;
	kmem_cache_free(cache, item);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), 2);
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, misuses), 0);
}

static void mempools_work(struct kunit *test)
{
	struct kmem_cache *cache = set_current_cache(test, KMEM_CACHE(item, 0));
	mempool_t *mempool = mempool_create_slab_pool(3, cache);

	KUNIT_ASSERT_NOT_NULL(test, mempool);
	mempool_free(mempool_alloc(mempool, GFP_NOIO), mempool);
	mempool_destroy(mempool);
	/* With KASAN the mempool keeps slab's functions, by which it knows what to poison. */
	KUNIT_EXPECT_EQ(test, CACHE_STAT(test, frees), IS_ENABLED(CONFIG_KASAN) ? 0 : 4);
}

/* They are equal, so that slab would merge them. */
static void equal_caches_keep_their_own_pools(struct kunit *test)
{
	const unsigned int count = 100;
	struct kmem_cache **caches = alloc_test_memory(test, count * sizeof(*caches));

	for (unsigned int i = 0; i < count; i++)
		caches[i] = kmem_cache_create("twin", 64, 0, 0, NULL);
	for (unsigned int i = 0; i < count; i++) {
		set_current_cache(test, caches[i]);
		kmem_cache_free(caches[i], alloc_item(test, GFP_KERNEL));
		KUNIT_EXPECT_EQ(test, CACHE_STAT(test, allocs), 1);
	}
}

static struct kunit_case adapter_cases[] = {
	KUNIT_CASE(every_form_of_create_gets_magazines),
	KUNIT_CASE(caches_with_work_on_each_call_are_bypassed),
	KUNIT_CASE(objects_are_slab_objects),
	KUNIT_CASE(reclaimable_caches_count_as_reclaimable),
	KUNIT_CASE(an_accounted_request_gets_no_cached_object),
	KUNIT_CASE(emergency_objects_are_never_cached),
	KUNIT_CASE(remote_objects_are_never_cached),
	KUNIT_CASE(constructed_objects_keep_their_bytes),
	KUNIT_CASE(zalloc_clears_a_used_object),
	KUNIT_CASE(bursts_get_distinct_objects_and_are_released),
	KUNIT_CASE(a_cold_fill_takes_batches_from_slab),
	KUNIT_CASE(frees_that_bypass_cause_few_refills),
	KUNIT_CASE(a_burst_of_small_objects_needs_little_memory),
	KUNIT_CASE(idle_buckets_drain),
	KUNIT_CASE(a_double_free_of_an_object_in_a_bucket_is_refused),
	KUNIT_CASE(a_changed_link_is_not_followed),
	KUNIT_CASE(an_idle_cache_drains),
	KUNIT_CASE(calls_work_wherever_those_of_slab_do),
	KUNIT_CASE(a_double_free_is_refused),
	KUNIT_CASE(a_double_free_that_would_bypass_is_refused),
	KUNIT_CASE(constructed_objects_take_the_fastpath),
	KUNIT_CASE(a_repeated_free_of_a_constructed_object_is_refused),
	KUNIT_CASE(an_object_that_holds_its_old_tag_is_freed),
	KUNIT_CASE(mempools_work),
	KUNIT_CASE(equal_caches_keep_their_own_pools),
	{},
};
