/* SPDX-License-Identifier: GPL-2.0 */
/* The allocators that the benchmark runs, by the file that defines them. */
#ifndef _POOL_BENCH_ALLOCATORS_H
#define _POOL_BENCH_ALLOCATORS_H

#include "bench.h"

/* allocator_pool.c */
extern const struct bench_allocator bench_pool, bench_pool_kmalloc, bench_pool_ctor,
	bench_pool_typesafe, bench_pool_debug, bench_pool_reserve, bench_pool_limit,
	bench_pool_at_limit, bench_pool_region, bench_pool_packed, bench_pool_rcu, bench_pool_slab,
	bench_pool_out_of_line, bench_pool_charged, bench_pool_nmi, bench_pool_nmi_stock;
void bench_pool_close(void *pool);

/* allocator_slub.c */
extern const struct bench_allocator bench_slub, bench_sheaves, bench_slub_ctor, bench_sheaves_ctor,
	bench_slub_typesafe, bench_sheaves_typesafe, bench_slub_debug, bench_call_rcu,
	bench_sheaves_call_rcu, bench_kfree_rcu, bench_sheaves_kfree_rcu, bench_slub_account,
	bench_slub_charged, bench_slub_indirect;
void bench_free_to_slab(void *cache, void *obj);
struct kmem_cache *bench_cache_create(u32 size, unsigned long variant);
u64 bench_get_slab_bytes(void);

/* allocator_bounded.c */
extern const struct bench_allocator bench_mempool, bench_mempool_at_limit, bench_objpool,
	bench_objpool_at_limit, bench_objpool_nmi;

/* allocator_region.c */
extern const struct bench_allocator bench_gen_pool, bench_gen_pool_sized, bench_locked_list;

/* allocator_dma.c */
extern const struct bench_allocator bench_pool_dma, bench_dma_pool, bench_dma_adapter;

/* The region size for a case whose sizes vary: a region heap becomes about half full. */
static inline size_t bench_get_region_size(const struct bench_case *c)
{
	return (size_t)c->count * (c->min_size + c->size + 64);
}

/* allocator_heap.c; the short and long allocators request these sizes as constants */
#define BENCH_SHORT 56
#define BENCH_LONG  328
extern const struct bench_allocator bench_heap_any, bench_kmalloc_any, bench_heap_short,
	bench_kmalloc_short, bench_heap_long, bench_kmalloc_long, bench_heap_blocks,
	bench_heap_region;
void *bench_heap_open(const struct bench_case *c, unsigned long variant);
void bench_heap_close(void *heap);
void *bench_kmalloc_open(const struct bench_case *c, unsigned long variant);
void bench_kmalloc_close(void *unused);

/* allocator_typed.c; an element has BENCH_SHORT bytes */
extern const struct bench_allocator bench_typed, bench_untyped, bench_array, bench_kmalloc_array;

/* allocator_adapter.c and allocator_adapter_inline.c */
extern const struct bench_allocator bench_adapter, bench_adapter_inline, bench_adapter_typesafe,
	bench_adapter_uncached, bench_adapter_charged, bench_adapter_missing,
	bench_kmalloc_adapter_any, bench_kmalloc_adapter_short;

/* allocator_baseline.c */
extern const struct bench_allocator bench_empty, bench_stack;

#endif /* _POOL_BENCH_ALLOCATORS_H */
