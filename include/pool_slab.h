/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts magazines in front of the kmem_caches that unmodified source files create:
 *
 *	ccflags-y += -include $(pool-dir)/include/pool_slab.h
 *
 * The caches and their objects are still slab's, so any code may use or free them in any way.
 *
 * This header precedes the file's pr_fmt and DEBUG, so it can include no header that reads them.
 * It renames symbols instead. That reaches through the kernel's macros and inline functions,
 * keeps their attributes, and affects only this file, even with link-time optimization.
 *
 * Included after <linux/slab.h>, this header also puts the fastpath inline.
 */
#ifndef _POOL_SLAB_H
#define _POOL_SLAB_H

/* Allocation profiling gave the symbols a suffix. */
#if __has_include(<linux/alloc_tag.h>)
#pragma redefine_extname kmem_cache_alloc_noprof pool_slab_alloc
#pragma redefine_extname kmem_cache_alloc_node_noprof pool_slab_alloc_node
#pragma redefine_extname kmem_cache_alloc_lru_noprof pool_slab_alloc_lru
#pragma redefine_extname kmem_cache_alloc_bulk_noprof pool_slab_alloc_bulk
#else
#pragma redefine_extname kmem_cache_alloc pool_slab_alloc
#pragma redefine_extname kmem_cache_alloc_node pool_slab_alloc_node
#pragma redefine_extname kmem_cache_alloc_lru pool_slab_alloc_lru
#pragma redefine_extname kmem_cache_alloc_bulk pool_slab_alloc_bulk
#pragma redefine_extname kmem_cache_create_usercopy pool_slab_create_usercopy
#endif

/* A kernel has one of the two, and pool_slab_create() has the parameters of that one. */
#pragma redefine_extname __kmem_cache_create_args pool_slab_create
#pragma redefine_extname kmem_cache_create pool_slab_create

#pragma redefine_extname kmem_cache_free pool_slab_free
#pragma redefine_extname kmem_cache_free_bulk pool_slab_free_bulk

/* A mempool poisons its elements only if it recognizes the addresses of these functions. */
#if !defined(CONFIG_KASAN) && !defined(CONFIG_SLUB_DEBUG_ON) && !defined(CONFIG_DEBUG_SLAB)
#pragma redefine_extname mempool_alloc_slab pool_slab_mempool_alloc
#pragma redefine_extname mempool_free_slab pool_slab_mempool_free
#endif

#ifdef POOL_SLAB_THIS_FILE_ONLY
#pragma redefine_extname kmem_cache_destroy pool_slab_destroy
#pragma redefine_extname kmem_cache_shrink pool_slab_shrink
#else
/* These must empty the magazines, whichever file of the module calls them. */
struct kmem_cache;

void pool_slab_destroy(struct kmem_cache *cache);
int pool_slab_shrink(struct kmem_cache *cache);
void kmem_cache_destroy(struct kmem_cache *cache);
int kmem_cache_shrink(struct kmem_cache *cache);

__weak notrace void kmem_cache_destroy(struct kmem_cache *cache)
{
	pool_slab_destroy(cache);
}

__weak notrace int kmem_cache_shrink(struct kmem_cache *cache)
{
	return pool_slab_shrink(cache);
}
#endif

#ifdef _LINUX_SLAB_H
#include "pool_slab_inline.h"
#endif

#endif /* _POOL_SLAB_H */
