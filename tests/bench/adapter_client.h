/* SPDX-License-Identifier: GPL-2.0 */
/* A client of kmem_cache. Include pool_slab.h first. */
#include "loops.h"
#include "allocators.h"

static __always_inline void *adapter_alloc(void *cache, const u32 *size)
{
	return kmem_cache_alloc(cache, GFP_KERNEL);
}

static __always_inline void adapter_free(void *cache, void *obj)
{
	kmem_cache_free(cache, obj);
}

BENCH_LOOPS(adapter, adapter_alloc, adapter_free);

/* The variant is the cache's flags. */
static void *open_cache(const struct bench_case *c, unsigned long variant)
{
	return kmem_cache_create("pool_bench_adapted", c->size, 0, (__force slab_flags_t)variant,
				 NULL);
}

static void close_cache(void *cache)
{
	kmem_cache_destroy(cache);
}

#define ADAPTER_ALLOCATOR(table, flags) \
	{ .name = "adapter",            \
	  .loops = (table),             \
	  .open = open_cache,           \
	  .close = close_cache,         \
	  .variant = (__force unsigned long)(flags) }
