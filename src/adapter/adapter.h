/* SPDX-License-Identifier: GPL-2.0 */
/* What the files behind pool_slab.h and pool_kmalloc.h share. */
#ifndef _POOL_ADAPTER_H
#define _POOL_ADAPTER_H

#include <linux/export.h>
#include <linux/mempool.h>

#include "core/core.h"
#include "include/pool_slab_fastpath.h"

/* Allocation profiling gave the symbols a suffix, and made macros of the names. */
#ifndef kmem_cache_alloc
#define kmem_cache_alloc_noprof	     kmem_cache_alloc
#define kmem_cache_alloc_node_noprof kmem_cache_alloc_node
#define kmem_cache_alloc_lru_noprof  kmem_cache_alloc_lru
#define kmem_cache_alloc_bulk_noprof kmem_cache_alloc_bulk
#define __kmalloc_noprof	     __kmalloc
#define __kmalloc_cache_noprof	     kmalloc_trace
#endif

/* The replacements of slab's calls. The linker binds a client to them without comparing types. */
#ifdef kmem_cache_create
extern typeof(__kmem_cache_create_args) pool_slab_create;
#else
extern typeof(kmem_cache_create) pool_slab_create;
extern typeof(kmem_cache_create_usercopy) pool_slab_create_usercopy;
#endif
extern typeof(kmem_cache_destroy) pool_slab_destroy;
extern typeof(kmem_cache_shrink) pool_slab_shrink;
extern typeof(kmem_cache_alloc_noprof) pool_slab_alloc;
extern typeof(kmem_cache_alloc_node_noprof) pool_slab_alloc_node;
extern typeof(kmem_cache_alloc_lru_noprof) pool_slab_alloc_lru;
extern typeof(kmem_cache_alloc_bulk_noprof) pool_slab_alloc_bulk;
extern typeof(kmem_cache_free) pool_slab_free;
extern typeof(kmem_cache_free_bulk) pool_slab_free_bulk;
extern typeof(mempool_alloc_slab) pool_slab_mempool_alloc;
extern typeof(mempool_free_slab) pool_slab_mempool_free;
#if !defined(CONFIG_RANDOM_KMALLOC_CACHES) && !defined(CONFIG_KMALLOC_PARTITION_CACHES)
#define POOL_HAS_KMALLOC_ADAPTER
extern typeof(__kmalloc_noprof) pool_kmalloc;
extern typeof(__kmalloc_cache_noprof) pool_kmalloc_cache;
extern typeof(kfree) pool_kfree;
#endif

#define POOL_KMALLOC_MAX_SIZE SZ_1K

/* cache_table.c */
void pool_cache_table_init(void);
struct pool_core *pool_cache_table_lookup(const struct kmem_cache *cache);
bool __must_check pool_cache_table_add(struct kmem_cache *cache, struct pool_core *pool);
void pool_cache_table_remove(struct kmem_cache *cache);

/* POOL_NR_CACHE_KINDS or more if @entry is not that of @cache. */
static __always_inline unsigned long pool_get_cache_kind(const struct pool_cache_table_entry *entry,
							 const struct kmem_cache *cache)
{
	/* Pairs with pool_cache_table_add(): kmalloc's caches are in use when they are added. */
	return smp_load_acquire(&entry->key) - (unsigned long)cache;
}

/* caches.c */
struct pool_core *pool_create_adapted(const char *name, unsigned int size, unsigned int flags,
				      bool has_ctor);

/* kmalloc.c */
#ifdef POOL_HAS_KMALLOC_ADAPTER
void pool_kmalloc_exit(void);
#else
static inline void pool_kmalloc_exit(void)
{
}
#endif

#endif /* _POOL_ADAPTER_H */
