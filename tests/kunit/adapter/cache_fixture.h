/* SPDX-License-Identifier: GPL-2.0 */
/* From a kmem_cache to the pool that an adapter has given it. */
#ifndef POOL_TEST_CACHE_FIXTURE_H
#define POOL_TEST_CACHE_FIXTURE_H

#include "include/pool_slab_fastpath.h"
#include "../support/support.h"

static inline unsigned long get_cache_kind(const struct kmem_cache *cache)
{
	return READ_ONCE(pool_slab_get_entry(cache)->key) - (unsigned long)cache;
}

static inline struct pool *find_cache_pool(const struct kmem_cache *cache)
{
	if (get_cache_kind(cache) >= POOL_NR_CACHE_KINDS)
		return NULL;
	return (struct pool *)(unsigned long)pool_slab_get_entry(cache)->fastpath;
}

static inline void require_magazines(struct kunit *test, const struct kmem_cache *cache)
{
	if (get_cache_kind(cache) == POOL_CACHE_UNCACHED)
		kunit_skip(test, "every call goes to slab on this kernel");
}

#endif
