// SPDX-License-Identifier: GPL-2.0
/*
 * Allocating from a kmem_cache and freeing to it. The common cases make only tail calls, so
 * that they need no stack frame and slab sees its real caller.
 */
#include "adapter/magazines.h"

static noinline void *alloc_slow(struct kmem_cache *cache, gfp_t gfp,
				 struct pool_fastpath __percpu *fastpath)
{
	void *obj = pool_adapted_alloc_slow(fastpath, gfp);

	if (obj != POOL_BYPASS)
		return obj;
	if (!pool_adapted_has_magazines(fastpath))
		return kmem_cache_alloc_noprof(cache, gfp);
	return pool_adapted_sample_miss(fastpath, kmem_cache_alloc_noprof(cache, gfp));
}

static __always_inline void *alloc_object(struct kmem_cache *cache, gfp_t gfp,
					  const struct pool_cache_table_entry *entry,
					  unsigned long kind)
{
	void *obj;

	if (pool_adapted_pop(entry, kind, gfp, &obj))
		return obj;
	if (kind >= POOL_NR_CACHE_KINDS || pool_try_bypass(entry->fastpath, gfp))
		return kmem_cache_alloc_noprof(cache, gfp);
	return alloc_slow(cache, gfp, entry->fastpath);
}

/* Out of line, so that the common case needs no register for it. */
static noinline notrace void *alloc_without_tag(struct kmem_cache *cache, gfp_t gfp,
						const struct pool_cache_table_entry *entry)
{
	const unsigned long kind = pool_get_cache_kind(entry, cache);

	if (kind == POOL_CACHE_UNTAGGED)
		return alloc_object(cache, gfp, entry, POOL_CACHE_UNTAGGED);
	if (kind == POOL_CACHE_UNCACHED)
		return alloc_object(cache, gfp, entry, POOL_CACHE_UNCACHED);
	return kmem_cache_alloc_noprof(cache, gfp);
}

void *pool_slab_alloc(struct kmem_cache *cache, gfp_t gfp)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);

	if (!pool_slab_is_tagged(entry, cache))
		return alloc_without_tag(cache, gfp, entry);
	return alloc_object(cache, gfp, entry, POOL_CACHE_TAGGED);
}
EXPORT_SYMBOL_GPL(pool_slab_alloc);

static __always_inline void count_bypassed_allocs(const struct kmem_cache *cache, size_t count)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);

	if (pool_get_cache_kind(entry, cache) < POOL_NR_CACHE_KINDS)
		pool_count_bypassed_allocs(entry->fastpath, count);
}

void *pool_slab_alloc_node(struct kmem_cache *cache, gfp_t gfp, int nid)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);
	void *obj;

	if (nid == NUMA_NO_NODE || (nr_node_ids == 1 && !nid))
		return pool_slab_alloc(cache, gfp);
	if (nid == numa_mem_id() &&
	    pool_adapted_pop(entry, pool_get_cache_kind(entry, cache), gfp, &obj)) {
		/* The task may have migrated. */
		if (likely(page_to_nid(virt_to_page(obj)) == nid))
			return obj;
		pool_slab_free(cache, obj);
	}
	count_bypassed_allocs(cache, 1);
	return kmem_cache_alloc_node_noprof(cache, gfp, nid);
}
EXPORT_SYMBOL_GPL(pool_slab_alloc_node);

void *pool_slab_alloc_lru(struct kmem_cache *cache, struct list_lru *lru, gfp_t gfp)
{
	count_bypassed_allocs(cache, 1);
	return kmem_cache_alloc_lru_noprof(cache, lru, gfp);
}
EXPORT_SYMBOL_GPL(pool_slab_alloc_lru);

#define bulk_result_t typeof(kmem_cache_alloc_bulk_noprof(NULL, 0, 0, NULL))

/* The loaded magazine serves what it can, and slab's own bulk call the rest. */
bulk_result_t pool_slab_alloc_bulk(struct kmem_cache *cache, gfp_t gfp, size_t count, void **objs)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);
	const unsigned long kind = pool_get_cache_kind(entry, cache);
	size_t filled = 0;

	if (kind >= POOL_NR_CACHE_KINDS)
		return kmem_cache_alloc_bulk_noprof(cache, gfp, count, objs);
	for (; filled < count; filled++) {
		if (pool_adapted_pop(entry, kind, gfp, &objs[filled]))
			continue;
		/* Either of these counts one object for slab. */
		if (pool_try_bypass(entry->fastpath, gfp))
			break;
		objs[filled] = pool_adapted_alloc_slow(entry->fastpath, gfp);
		if (!objs[filled])
			goto fail;
		if (objs[filled] == POOL_BYPASS)
			break;
	}
	if (filled == count)
		return count;
	pool_count_bypassed_allocs(entry->fastpath, count - filled - 1);
	if (kmem_cache_alloc_bulk_noprof(cache, gfp, count - filled, objs + filled))
		return count;
fail:
	pool_slab_free_bulk(cache, filled, objs);
	return 0;
}
EXPORT_SYMBOL_GPL(pool_slab_alloc_bulk);

static noinline void free_slow(struct kmem_cache *cache, void *obj,
			       struct pool_fastpath __percpu *fastpath, unsigned long caller)
{
	if (!pool_adapted_free_slow(fastpath, obj, caller))
		kmem_cache_free(cache, obj);
}

enum push_result { PUSHED, NOT_PUSHED, NOT_CACHEABLE };

static __always_inline enum push_result push_object(const struct kmem_cache *cache, void *obj,
						    struct pool_fastpath __percpu *fastpath,
						    unsigned long kind)
{
	struct folio *folio = virt_to_folio(obj);

	if (!pool_slab_owns(cache, folio)) {
		pool_count_bypassed_free(fastpath);
		return NOT_CACHEABLE;
	}
	preempt_disable();
	if (unlikely(!pool_slab_should_cache(folio, obj))) {
		preempt_enable();
		if (kind == POOL_CACHE_TAGGED && pool_may_be_in_magazine(fastpath, obj))
			return NOT_PUSHED;
		pool_count_bypassed_free(fastpath);
		return NOT_CACHEABLE;
	}
	if (unlikely(!pool_adapted_push(fastpath, kind, obj))) {
		preempt_enable();
		return NOT_PUSHED;
	}
	preempt_enable();
	return PUSHED;
}

static __always_inline void free_object(struct kmem_cache *cache, void *obj,
					struct pool_fastpath __percpu *fastpath, unsigned long kind)
{
	const enum push_result result = push_object(cache, obj, fastpath, kind);

	if (result == NOT_PUSHED)
		free_slow(cache, obj, fastpath, _RET_IP_);
	else if (result == NOT_CACHEABLE)
		kmem_cache_free(cache, obj);
}

/* As alloc_without_tag(). */
static noinline notrace void free_without_tag(struct kmem_cache *cache, void *obj,
					      const struct pool_cache_table_entry *entry)
{
	const unsigned long kind = pool_get_cache_kind(entry, cache);

	if (kind == POOL_CACHE_UNTAGGED)
		return free_object(cache, obj, entry->fastpath, POOL_CACHE_UNTAGGED);
	if (kind == POOL_CACHE_UNCACHED)
		pool_count_bypassed_free(entry->fastpath);
	kmem_cache_free(cache, obj);
}

void pool_slab_free(struct kmem_cache *cache, void *obj)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);

	if (!pool_slab_is_tagged(entry, cache))
		return free_without_tag(cache, obj, entry);
	free_object(cache, obj, entry->fastpath, POOL_CACHE_TAGGED);
}
EXPORT_SYMBOL_GPL(pool_slab_free);

/* As in slab, @objs is overwritten. A NULL @cache, from kfree_bulk(), has no pool. */
void pool_slab_free_bulk(struct kmem_cache *cache, size_t count, void **objs)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);
	const unsigned long kind = pool_get_cache_kind(entry, cache);
	size_t slab_count = kind < POOL_CACHE_UNCACHED ? 0 : count;

	if (kind == POOL_CACHE_UNCACHED)
		this_cpu_add(pool_get_cpus(entry->fastpath)->direct_frees, count);
	for (size_t i = slab_count; i < count; i++) {
		const enum push_result result = push_object(cache, objs[i], entry->fastpath, kind);

		if (result == NOT_CACHEABLE ||
		    (result == NOT_PUSHED &&
		     !pool_adapted_free_slow(entry->fastpath, objs[i], _RET_IP_)))
			objs[slab_count++] = objs[i];
	}
	kmem_cache_free_bulk(cache, slab_count, objs);
}
EXPORT_SYMBOL_GPL(pool_slab_free_bulk);

void *pool_slab_mempool_alloc(gfp_t gfp, void *cache)
{
	return pool_slab_alloc(cache, gfp);
}
EXPORT_SYMBOL_GPL(pool_slab_mempool_alloc);

void pool_slab_mempool_free(void *obj, void *cache)
{
	pool_slab_free(cache, obj);
}
EXPORT_SYMBOL_GPL(pool_slab_mempool_free);
