/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts magazines in front of kmalloc(), up to 1 KiB, and kfree() in unmodified source files:
 *
 *	ccflags-y += -include $(pool-dir)/include/pool_kmalloc.h
 *
 * The objects are still kmalloc's, so any code may resize or free them. It renames symbols, as
 * pool_slab.h does, and can be used together with that header.
 */
#ifndef _POOL_KMALLOC_H
#define _POOL_KMALLOC_H

/* Shared magazines would undo the separation of call sites that these options provide. */
#if !defined(CONFIG_RANDOM_KMALLOC_CACHES) && !defined(CONFIG_KMALLOC_PARTITION_CACHES)

/* Allocation profiling gave the symbols a suffix. */
#if __has_include(<linux/alloc_tag.h>)
#pragma redefine_extname __kmalloc_noprof pool_kmalloc
#pragma redefine_extname __kmalloc_cache_noprof pool_kmalloc_cache
#else
#pragma redefine_extname __kmalloc pool_kmalloc
#pragma redefine_extname kmalloc_trace pool_kmalloc_cache
#endif
#pragma redefine_extname kfree pool_kfree

#endif

#endif /* _POOL_KMALLOC_H */
