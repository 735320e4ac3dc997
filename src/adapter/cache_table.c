// SPDX-License-Identifier: GPL-2.0
/* From an object to its kmem_cache, and from that to its pool. */
#include <linux/hash.h>
#include <linux/mutex.h>

#include "adapter/adapter.h"

/* No cache, not even NULL, has a key in this range. */
#define NO_KEY POOL_NR_CACHE_KINDS

struct pool_cache_table_entry pool_cache_table[BIT(POOL_CACHE_TABLE_BITS)];
EXPORT_SYMBOL_GPL(pool_cache_table);

u32 pool_cache_hash_factor __ro_after_init = GOLDEN_RATIO_32;
EXPORT_SYMBOL_GPL(pool_cache_hash_factor);

unsigned long pool_slab_cache_offset __ro_after_init;
EXPORT_SYMBOL_GPL(pool_slab_cache_offset);

DEFINE_PER_CPU(unsigned int, pool_kfence_free_count);
EXPORT_PER_CPU_SYMBOL_GPL(pool_kfence_free_count);

static DEFINE_MUTEX(table_mutex);

/* Whether the slab of a new object of kmalloc's cache @index points to that cache at @offset. */
static bool __init points_to_cache(unsigned int index, unsigned long offset)
{
	struct kmem_cache *cache = kmalloc_caches[KMALLOC_NORMAL][index];
	void *obj = kmem_cache_alloc(cache, GFP_KERNEL);
	struct folio *folio = obj ? virt_to_folio(obj) : NULL;
	const bool found = folio && folio_test_slab(folio) &&
			   data_race(*(void **)((void *)folio + offset)) == cache; /* any field */

	kfree(obj);
	return found;
}

/* It keeps the entry for @cache, and matches no lookup. */
static unsigned long get_reserved_key(const struct kmem_cache *cache)
{
	return (unsigned long)cache + POOL_NR_CACHE_KINDS;
}

static bool is_free_for(const struct pool_cache_table_entry *entry, const struct kmem_cache *cache)
{
	return entry->key == NO_KEY || entry->key == get_reserved_key(cache);
}

/* These caches cannot be created again at another address. Returns false if two collide. */
static bool __init reserve_kmalloc_entries(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(pool_cache_table); i++)
		pool_cache_table[i].key = NO_KEY;
	for (unsigned int i = 0; i <= kmalloc_index(POOL_KMALLOC_MAX_SIZE); i++) {
		const struct kmem_cache *cache = kmalloc_caches[KMALLOC_NORMAL][i];
		struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);

		if (cache && !is_free_for(entry, cache))
			return false;
		if (cache)
			entry->key = get_reserved_key(cache);
	}
	return true;
}

void __init pool_cache_table_init(void)
{
	while (!reserve_kmalloc_entries())
		pool_cache_hash_factor = get_random_u32() | 1;
	for (unsigned long offset = sizeof(long); offset < sizeof(struct page);
	     offset += sizeof(long)) {
		if (points_to_cache(kmalloc_index(SZ_256), offset) &&
		    points_to_cache(kmalloc_index(SZ_1K), offset)) {
			pool_slab_cache_offset = offset;
			return;
		}
	}
	pr_warn("pool: struct slab has no pointer to its cache; the adapters pass every call to slab\n");
}

struct pool_core *pool_cache_table_lookup(const struct kmem_cache *cache)
{
	const struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);

	if (pool_get_cache_kind(entry, cache) >= POOL_NR_CACHE_KINDS)
		return NULL;
	return pool_core_from_fastpath(entry->fastpath);
}

static enum pool_cache_kind choose_kind(const struct pool_core *pool)
{
	if (pool->base.flags & POOL_SLAB_UNCACHED)
		return POOL_CACHE_UNCACHED;
	return pool->layout.uses_tags ? POOL_CACHE_TAGGED : POOL_CACHE_UNTAGGED;
}

/* Returns false if another cache has the entry. */
bool pool_cache_table_add(struct kmem_cache *cache, struct pool_core *pool)
{
	struct pool_cache_table_entry *entry = pool_slab_get_entry(cache);

	guard(mutex)(&table_mutex);
	if (!is_free_for(entry, cache))
		return false;
	pool->layout.slab->adapted_cache = cache;
	entry->fastpath = pool_core_get_fastpath(pool);
	/* Pairs with pool_get_cache_kind(). */
	smp_store_release(&entry->key, (unsigned long)cache + choose_kind(pool));
	return true;
}

void pool_cache_table_remove(struct kmem_cache *cache)
{
	guard(mutex)(&table_mutex);
	WRITE_ONCE(pool_slab_get_entry(cache)->key, NO_KEY);
}
