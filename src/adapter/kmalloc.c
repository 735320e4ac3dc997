// SPDX-License-Identifier: GPL-2.0
/*
 * kmalloc's size classes are caches too, and get pools that all clients share. The first call
 * has them created, and they last until the module is unloaded.
 */
#include "adapter/magazines.h"
#include "base/instrumentation.h"

#ifdef POOL_HAS_KMALLOC_ADAPTER

#define SIZE_STEP 8

/* For each size, the fastpath of its class. */
static struct pool_fastpath __percpu *size_table[POOL_KMALLOC_MAX_SIZE / SIZE_STEP] __read_mostly;
static bool pools_requested __read_mostly;

static struct kmem_cache *find_class(unsigned int size)
{
	for (unsigned int i = 0; i <= kmalloc_index(POOL_KMALLOC_MAX_SIZE); i++) {
		struct kmem_cache *cache = kmalloc_caches[KMALLOC_NORMAL][i];

		if (cache && kmem_cache_size(cache) == size)
			return cache;
	}
	return NULL;
}

/*
 * Sanitizers, red zones and tracking end an object at the requested size, so it can serve no
 * other. With tracking, only krealloc() shows that.
 */
static bool has_exact_bounds(unsigned int size)
{
	u8 *probe __free(kfree) = pool_has_sanitizer() ? NULL : kzalloc(size - 1, GFP_KERNEL);
	u8 *moved;

	OPTIMIZER_HIDE_VAR(probe);
	if (!probe || probe[size - 1])
		return true;
	probe[size - 1] = 1;
	moved = krealloc(probe, 2 * size, GFP_KERNEL | __GFP_ZERO);
	probe = moved ?: probe;
	return !moved || !moved[size - 1];
}

static struct pool_core *adapt_class(unsigned int size)
{
	const unsigned int flags = has_exact_bounds(size) ? POOL_SLAB_UNCACHED : 0;
	struct kmem_cache *cache = find_class(size);
	char name[POOL_NAME_LEN];
	struct pool_core *pool;

	scnprintf(name, sizeof(name), "kmalloc-%u", size);
	pool = cache ? pool_create_adapted(name, size, flags, false) : NULL;
	if (pool && pool_cache_table_add(cache, pool))
		return pool;
	if (pool)
		pool_discard(pool);
	pr_info("pool: cache %s stays on slab: its pool cannot be created\n", name);
	return NULL;
}

static void create_pools(struct work_struct *work)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(size_table);) {
		const unsigned int size = kmalloc_size_roundup((i + 1) * SIZE_STEP);
		const struct pool_core *pool = adapt_class(size);

		for (; i < min_t(unsigned int, size, POOL_KMALLOC_MAX_SIZE) / SIZE_STEP; i++)
			if (pool) /* the reader's loads depend on the pointer */
				smp_store_release(&size_table[i], pool_core_get_fastpath(pool));
	}
}

static DECLARE_WORK(create_work, create_pools);

static void queue_create_work(struct irq_work *work)
{
	queue_work(system_long_wq, &create_work);
}

static DEFINE_IRQ_WORK(create_irq_work, queue_create_work);

/* pool_abandon_all() then empties the pools. */
void pool_kmalloc_exit(void)
{
	irq_work_sync(&create_irq_work);
	cancel_work_sync(&create_work);
}

static void request_pools(void)
{
	static atomic_t once;

	WRITE_ONCE(pools_requested, true);
	if (!atomic_xchg(&once, 1))
		pool_run_or_defer(&create_irq_work);
}

/* @fastpath is NULL for the first call. */
static noinline void *alloc_slow(size_t size, gfp_t gfp, struct pool_fastpath __percpu *fastpath)
{
	void *obj;

	if (!fastpath) {
		request_pools();
		return __kmalloc_noprof(size, gfp);
	}
	obj = pool_adapted_alloc_slow(fastpath, gfp);
	if (obj != POOL_BYPASS)
		return obj;
	if (!pool_adapted_has_magazines(fastpath))
		return __kmalloc_noprof(size, gfp);
	return pool_adapted_sample_miss(fastpath, __kmalloc_noprof(size, gfp));
}

void *pool_kmalloc(size_t size, gfp_t gfp)
{
	struct pool_fastpath __percpu *fastpath;
	void *obj;

	if (unlikely(size - 1 >= POOL_KMALLOC_MAX_SIZE ||
		     (gfp & (KMALLOC_NOT_NORMAL_BITS | POOL_GFP_BYPASS))))
		return __kmalloc_noprof(size, gfp);
	fastpath = READ_ONCE(size_table[(size - 1) / SIZE_STEP]);
	if (likely(fastpath) && pool_try_pop_tagged(fastpath, gfp, &obj))
		return obj;
	if (fastpath ? pool_try_bypass(fastpath, gfp) : READ_ONCE(pools_requested))
		return __kmalloc_noprof(size, gfp);
	return alloc_slow(size, gfp, fastpath);
}
EXPORT_SYMBOL_GPL(pool_kmalloc);

/* For a constant size, whose cache the caller has chosen. */
void *pool_kmalloc_cache(struct kmem_cache *cache, gfp_t gfp, size_t size)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);
	const unsigned long kind = pool_get_cache_kind(entry, cache);
	void *obj;

	if (likely(kind == POOL_CACHE_TAGGED) && pool_adapted_pop(entry, kind, gfp, &obj))
		return obj;
	if (kind < POOL_NR_CACHE_KINDS ? pool_try_bypass(entry->fastpath, gfp) :
					 READ_ONCE(pools_requested))
		return __kmalloc_cache_noprof(cache, gfp, size);
	return alloc_slow(size, gfp, kind < POOL_NR_CACHE_KINDS ? entry->fastpath : NULL);
}
EXPORT_SYMBOL_GPL(pool_kmalloc_cache);

static noinline void free_slow(const void *obj, struct pool_fastpath __percpu *fastpath,
			       unsigned long caller)
{
	if (!pool_adapted_free_slow(fastpath, (void *)obj, caller))
		kfree(obj);
}

/* The object may be of any cache, an adapted kmem_cache included. */
void pool_kfree(const void *obj)
{
	const struct pool_cache_table_entry *entry;
	struct kmem_cache *cache;
	struct folio *folio;
	unsigned long kind;

	if (unlikely(ZERO_OR_NULL_PTR(obj)))
		return;
	folio = virt_to_folio(obj);
	if (unlikely(!folio_test_slab(folio)))
		return kfree(obj);
	cache = pool_slab_get_cache(folio);
	entry = pool_slab_get_entry(cache);
	kind = pool_get_cache_kind(entry, cache);
	if (unlikely(kind != POOL_CACHE_TAGGED)) {
		if (kind < POOL_NR_CACHE_KINDS)
			pool_count_bypassed_free(entry->fastpath);
		return kfree(obj);
	}

	preempt_disable();
	if (unlikely(!pool_slab_should_cache(folio, obj))) {
		preempt_enable();
		if (pool_may_be_in_magazine(entry->fastpath, obj))
			return free_slow(obj, entry->fastpath, _RET_IP_);
		pool_count_bypassed_free(entry->fastpath);
		return kfree(obj);
	}
	if (unlikely(!pool_adapted_push(entry->fastpath, kind, (void *)obj))) {
		preempt_enable();
		return free_slow(obj, entry->fastpath, _RET_IP_);
	}
	preempt_enable();
}
EXPORT_SYMBOL_GPL(pool_kfree);

#endif /* POOL_HAS_KMALLOC_ADAPTER */
