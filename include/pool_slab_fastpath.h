/* SPDX-License-Identifier: GPL-2.0 */
/* The adapters' fastpath: from a kmem_cache to its pool, and on into pool_fastpath.h. Not API. */
#ifndef _POOL_SLAB_FASTPATH_H
#define _POOL_SLAB_FASTPATH_H

#include <linux/kfence.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "pool_fastpath.h"

#define POOL_CACHE_TABLE_BITS 11

enum pool_cache_kind {
	POOL_CACHE_TAGGED,
	POOL_CACHE_UNTAGGED, /* the contents of a free object must survive */
	POOL_CACHE_UNCACHED, /* every call goes to slab */
	POOL_NR_CACHE_KINDS
};

/* The table is direct-mapped. An entry does not change while its cache exists. */
struct pool_cache_table_entry {
	unsigned long key; /* the address of the cache plus its enum pool_cache_kind */
	struct pool_fastpath __percpu *fastpath;
};

extern struct pool_cache_table_entry pool_cache_table[];
extern u32 pool_cache_hash_factor;

/* Where the private struct slab, which overlays struct folio, points to its cache. */
extern unsigned long pool_slab_cache_offset;

static __always_inline struct pool_cache_table_entry *
pool_slab_get_entry(const struct kmem_cache *cache)
{
	const u32 hash = (u32)(unsigned long)cache * pool_cache_hash_factor;
	struct pool_cache_table_entry *entry =
		&pool_cache_table[hash >> (32 - POOL_CACHE_TABLE_BITS)];

	/* Otherwise the compiler keeps the index as well, and scales it again. */
	OPTIMIZER_HIDE_VAR(entry);
	return entry;
}

/* For a cache that had its entry before the caller got it. Others' entries never turn into ours. */
static __always_inline bool pool_slab_is_tagged(const struct pool_cache_table_entry *entry,
						const struct kmem_cache *cache)
{
	return likely(data_race(entry->key == (unsigned long)cache)); /* see above */
}

/* Only for a slab's folio. */
static __always_inline struct kmem_cache *pool_slab_get_cache(const struct folio *folio)
{
	return *(struct kmem_cache **)((void *)folio + pool_slab_cache_offset);
}

static __always_inline bool pool_slab_owns(const struct kmem_cache *cache, struct folio *folio)
{
	return likely(folio_test_slab(folio) && pool_slab_get_cache(folio) == cache);
}

/* With KFENCE on, this share of the frees goes to slab, which samples them. */
#define POOL_KFENCE_INTERVAL 16

DECLARE_PER_CPU(unsigned int, pool_kfence_free_count);

/* Whether some object of the slab @folio was charged or profiled. Its free finds that recorded. */
static __always_inline bool pool_slab_has_charges(const struct folio *folio)
{
#ifdef CONFIG_MEMCG
	return unlikely(data_race(folio->memcg_data)); /* see above */
#else
	return false;
#endif
}

/* Whether any object of the slab @folio could serve any caller on node @nid. */
static __always_inline bool pool_slab_is_cacheable(struct folio *folio, int nid)
{
	/* Slab marks emergency memory as active. */
	return !pool_slab_has_charges(folio) &&
	       (!IS_ENABLED(CONFIG_NUMA) || likely(folio_nid(folio) == nid)) &&
	       likely(!folio_test_active(folio));
}

/* Whether a magazine should take the freed @obj, of the slab @folio. Preemption is off. */
static __always_inline bool pool_slab_should_cache(struct folio *folio, const void *obj)
{
	if (unlikely(!pool_slab_is_cacheable(folio, numa_mem_id())))
		return false;
#ifdef CONFIG_KFENCE
	if (unlikely(__kfence_pool))
		return !is_kfence_address(obj) &&
		       this_cpu_inc_return(pool_kfence_free_count) % POOL_KFENCE_INTERVAL;
#endif
	return true;
}

/* As pool_slab_should_cache(), for a pointer that may be no object of @cache. Slab reports that. */
static __always_inline bool pool_slab_accepts(const struct kmem_cache *cache, const void *obj)
{
	struct folio *folio = virt_to_folio(obj);

	return pool_slab_owns(cache, folio) && pool_slab_should_cache(folio, obj);
}

static __always_inline bool pool_slab_pop(struct kmem_cache *cache, gfp_t gfp, void **obj)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);

	return pool_slab_is_tagged(entry, cache) &&
	       pool_fastpath_try_alloc(entry->fastpath, gfp, 0, obj);
}

static __always_inline bool pool_slab_push(struct kmem_cache *cache, void *obj)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);
	bool pushed;

	if (!pool_slab_is_tagged(entry, cache))
		return false;
	preempt_disable();
	pushed = pool_slab_accepts(cache, obj) &&
		 pool_fastpath_push(this_cpu_ptr(entry->fastpath), obj, false);
	preempt_enable();
	return pushed;
}

#endif /* _POOL_SLAB_FASTPATH_H */
