/* SPDX-License-Identifier: GPL-2.0 */
/* What pool_slab.h adds after <linux/slab.h>. The slab calls here have been renamed. Not API. */
#ifndef _POOL_SLAB_INLINE_H
#define _POOL_SLAB_INLINE_H

#include "pool_slab_fastpath.h"

static __always_inline void *pool_slab_alloc_inline(struct kmem_cache *cache, gfp_t gfp)
{
	void *obj;

	return pool_slab_pop(cache, gfp, &obj) ? obj : kmem_cache_alloc(cache, gfp);
}

static __always_inline void pool_slab_free_inline(struct kmem_cache *cache, void *obj)
{
	if (unlikely(!pool_slab_push(cache, obj)))
		kmem_cache_free(cache, obj);
}

/* Allocation profiling needs its tag at each call site. */
#ifndef CONFIG_MEM_ALLOC_PROFILING
#undef kmem_cache_alloc
#undef kmem_cache_zalloc
#define kmem_cache_alloc(cache, gfp)  pool_slab_alloc_inline(cache, gfp)
#define kmem_cache_zalloc(cache, gfp) pool_slab_alloc_inline(cache, (gfp) | __GFP_ZERO)
#endif
#define kmem_cache_free(cache, obj) pool_slab_free_inline(cache, obj)

#endif /* _POOL_SLAB_INLINE_H */
