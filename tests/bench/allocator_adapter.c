// SPDX-License-Identifier: GPL-2.0
/* The adapters as -include gives them: first in the file, so their calls are out of line. */

/* The peers in the other files must reach SLUB directly. */
#define POOL_SLAB_THIS_FILE_ONLY
#include "include/pool_kmalloc.h"
#include "include/pool_slab.h"

#include <linux/delay.h>

#include "adapter_client.h"

const struct bench_allocator bench_adapter = ADAPTER_ALLOCATOR(adapter_loops, 0);
const struct bench_allocator bench_adapter_typesafe =
	ADAPTER_ALLOCATOR(adapter_loops, SLAB_TYPESAFE_BY_RCU);
const struct bench_allocator bench_adapter_uncached =
	ADAPTER_ALLOCATOR(adapter_loops, SLAB_ACCOUNT);

static __always_inline void *charged_alloc(void *cache, const u32 *size)
{
	return kmem_cache_alloc(cache, GFP_KERNEL_ACCOUNT);
}

BENCH_LOOPS(charged, charged_alloc, adapter_free);
const struct bench_allocator bench_adapter_charged = ADAPTER_ALLOCATOR(charged_loops, 0);

/* No free reaches the magazines, so every allocation misses. */
BENCH_LOOPS(missing, adapter_alloc, bench_free_to_slab);
const struct bench_allocator bench_adapter_missing = ADAPTER_ALLOCATOR(missing_loops, 0);

static __always_inline void kmalloc_free(void *unused, void *obj)
{
	kfree(obj);
}

/* The first call has the pools created. */
static void *open_kmalloc(const struct bench_case *c, unsigned long variant)
{
	kfree(kmalloc(BENCH_SHORT, GFP_KERNEL));
	msleep(20);
	return bench_kmalloc_open(c, variant);
}

#define DEFINE_KMALLOC_ADAPTER(suffix, request)                                     \
	static __always_inline void *kmalloc##suffix(void *unused, const u32 *size) \
	{                                                                           \
		return kmalloc(request, GFP_KERNEL);                                \
	}                                                                           \
	BENCH_LOOPS(kmalloc##suffix, kmalloc##suffix, kmalloc_free);                \
	const struct bench_allocator bench_kmalloc_adapter##suffix = {              \
		.name = "adapter",                                                  \
		.loops = kmalloc##suffix##_loops,                                   \
		.open = open_kmalloc,                                               \
		.close = bench_kmalloc_close,                                       \
	}

DEFINE_KMALLOC_ADAPTER(_any, *size);
DEFINE_KMALLOC_ADAPTER(_short, BENCH_SHORT);
