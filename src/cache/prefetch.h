/* SPDX-License-Identifier: GPL-2.0 */
/* Zeroing of an object from a CPU cache. */
#ifndef _POOL_PREFETCH_H
#define _POOL_PREFETCH_H

#include "base/zero.h"
#include "cache/cpu_cache.h"

/* The hardware prefetcher is sufficient for larger objects. */
#define POOL_PREFETCH_MAX_SIZE SZ_4K

void *pool_prefetch_and_zero(const struct pool_cache *cache, void *obj, size_t size);

static __always_inline void *pool_cpu_cache_zero(const struct pool_cpu_cache *cpu, void *obj)
{
	const size_t size = cpu->fastpath.config.size;

	if (size > L1_CACHE_BYTES && unlikely(READ_ONCE(cpu->cache_cold)) &&
	    size <= POOL_PREFETCH_MAX_SIZE)
		return pool_prefetch_and_zero(cpu->cache, obj, size);
	return pool_zero_inline(obj, size);
}

#endif /* _POOL_PREFETCH_H */
