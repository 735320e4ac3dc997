// SPDX-License-Identifier: GPL-2.0
/*
 * One call site in each function, named bench_site_<call>__<allocator>. They never
 * run: scripts/bench reads their sizes. The store keeps a call from becoming a jump.
 */
#include <linux/slab.h>

#include "pool.h"

struct object {
	u64 words[7];
};

DEFINE_TYPED_POOL(object, struct object, NULL, NULL);

#define SITE(name, ...)                                                               \
	static __used void bench_site_##name(void *allocator, void *obj, void **slot) \
	{                                                                             \
		__VA_ARGS__;                                                          \
		WRITE_ONCE(*slot, obj);                                               \
	}

SITE(none)
SITE(alloc__pool, obj = pool_alloc(allocator, GFP_KERNEL))
SITE(alloc__slub, obj = kmem_cache_alloc(allocator, GFP_KERNEL))
SITE(free__pool, pool_free(allocator, obj), obj = NULL)
SITE(free__slub, kmem_cache_free(allocator, obj), obj = NULL)
SITE(new__pool, obj = object_new(allocator, GFP_KERNEL))
SITE(delete__pool, object_delete(allocator, obj), obj = NULL)
SITE(heap_alloc_constant__pool, obj = pool_heap_alloc(allocator, 56, GFP_KERNEL))
SITE(heap_alloc_constant__slub, obj = kmalloc(56, GFP_KERNEL))
SITE(heap_alloc__pool, obj = pool_heap_alloc(allocator, (size_t)obj, GFP_KERNEL))
SITE(heap_alloc__slub, obj = kmalloc((size_t)obj, GFP_KERNEL))
SITE(heap_free__pool, pool_heap_free(allocator, obj), obj = NULL)
SITE(heap_free__slub, kfree(obj), obj = NULL)
