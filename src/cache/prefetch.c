// SPDX-License-Identifier: GPL-2.0
/* Zeroing for the fastpath. In a large pool it prefetches a later object meanwhile. */
#include <linux/export.h>

#include "cache/prefetch.h"

/* The distance that covers the latency of memory. */
#define PREFETCH_AHEAD_BYTES 2048U

/* The object that this CPU's @nth next pop will return, or NULL. Only a hint. */
static const void *peek_object(const struct pool_cache *cache, long nth)
{
	struct pool_fastpath *fastpath;
	const void *obj = NULL;

	guard(preempt)();
	fastpath = &this_cpu_ptr(cache->cpus)->fastpath;
	if (pool_fastpath_enter(fastpath)) {
		void **stack_base = READ_ONCE(fastpath->stack_base);

		if (fastpath->top > stack_base && fastpath->top - stack_base >= nth)
			obj = fastpath->top[-nth];
		pool_fastpath_exit(fastpath);
	}
	return obj;
}

void *pool_prefetch_and_zero(const struct pool_cache *cache, void *obj, size_t size)
{
	const void *next = peek_object(cache, 1 + (PREFETCH_AHEAD_BYTES >> fls(size)));

	for (size_t offset = 0; next && offset < size; offset += L1_CACHE_BYTES)
		prefetchw(next + offset);
	return pool_zero_object(obj, size);
}

void *pool_fastpath_zero(const struct pool_fastpath *fastpath, void *obj)
{
	return pool_cpu_cache_zero(pool_cpu_cache_from_fastpath(fastpath), obj);
}
EXPORT_SYMBOL_GPL(pool_fastpath_zero);
