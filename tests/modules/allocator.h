/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One allocator named "trace", so that a module runs the same calls on a kmem_cache, a pool or a
 * heap. The parameter "kind" selects it, and a verb leaves its figures in the parameter "result".
 */
#ifndef POOL_TEST_ALLOCATOR_H
#define POOL_TEST_ALLOCATOR_H

#include <linux/mm.h>

#include "pool.h"
#include "verbs.h"

#ifndef SLAB_NO_MERGE
#define SLAB_NO_MERGE SLAB_NOLEAKTRACE
#endif

#define RESERVE_COUNT 64

enum kind {
	SLAB,
	SLAB_CTOR,
	PLAIN,
	KMALLOC,
	CTOR,
	LIMITED,
	RESERVE,
	PASSTHROUGH,
	HEAP,
	REGION_HEAP
};

static const char *const kind_names[] = { "slab", "slab_ctor",	"plain",   "kmalloc",
					  "ctor", "limited",	"reserve", "passthrough",
					  "heap", "region_heap" };

static char kind_name[16];
module_param_string(kind, kind_name, sizeof(kind_name), 0644);
MODULE_PARM_DESC(kind, "The allocator that the verb create makes");

static unsigned long results[4];
module_param_array_named(result, results, ulong, NULL, 0444);
MODULE_PARM_DESC(result, "The figures of the last verb that has any");

static enum kind kind;
static size_t object_size;
static struct kmem_cache *cache;
static struct pool_heap *heap;
static struct pool *pool;

static inline int construct_object(void *obj, gfp_t gfp, void *arg)
{
	return 0;
}

static inline void construct_slab_object(void *obj)
{
}

static inline int run_create(unsigned long size)
{
	static u8 region[SZ_16K] __aligned(16);
	const int index = sysfs_match_string(kind_names, kind_name);
	struct pool_heap_opts heap_opts = { .flags = POOL_NATIVE };
	struct pool_opts opts = { .flags = POOL_NATIVE };

	if (index < 0 || object_size)
		return -EINVAL;
	kind = index;
	object_size = size;
	if (kind == SLAB || kind == SLAB_CTOR) {
		cache = kmem_cache_create("trace", size, 0, SLAB_NO_MERGE,
					  kind == SLAB_CTOR ? construct_slab_object : NULL);
		return cache ? 0 : -ENOMEM;
	}
	if (kind == HEAP || kind == REGION_HEAP) {
		heap_opts.region = kind == REGION_HEAP ? region : NULL;
		heap_opts.region_size = kind == REGION_HEAP ? sizeof(region) : 0;
		heap = pool_heap_create("trace", &heap_opts);
		return PTR_ERR_OR_ZERO(heap);
	}
	if (kind == PASSTHROUGH)
		opts.flags = POOL_PASSTHROUGH;
	opts.flags |= kind == KMALLOC ? POOL_KMALLOC : 0;
	opts.ctor = kind == CTOR ? construct_object : NULL;
	opts.limit = kind == LIMITED ? SZ_16M : 0;
	opts.reserve = kind == RESERVE ? RESERVE_COUNT : 0;
	pool = pool_create("trace", size, &opts);
	return PTR_ERR_OR_ZERO(pool);
}

static inline int destroy_allocator(void)
{
	const int err = pool_destroy(pool) ?: pool_heap_destroy(heap);

	kmem_cache_destroy(cache);
	cache = NULL;
	pool = NULL;
	heap = NULL;
	object_size = 0;
	return err;
}

static inline int run_validate(unsigned long unused)
{
	return pool ? pool_validate(pool) : heap ? pool_heap_validate(heap) : 0;
}

static inline int run_shrink(unsigned long unused)
{
	if (cache)
		kmem_cache_shrink(cache);
	else if (heap)
		pool_heap_shrink(heap);
	else
		pool_shrink(pool);
	return 0;
}

static inline void *alloc_object(gfp_t gfp)
{
	if (cache)
		return kmem_cache_alloc(cache, gfp);
	return heap ? pool_heap_alloc(heap, object_size, gfp) : pool_alloc(pool, gfp);
}

static inline void free_object(void *obj)
{
	if (!obj)
		return;
	if (cache)
		kmem_cache_free(cache, obj);
	else if (heap)
		pool_heap_free(heap, obj);
	else
		pool_free(pool, obj);
}

/* Live objects, linked through their first words, so that holding them needs no memory. */
struct object_list {
	void **first;
	unsigned long count;
};

static inline void push_object(struct object_list *list, void **obj)
{
	*obj = list->first;
	list->first = obj;
	list->count++;
}

static inline void *pop_object(struct object_list *list)
{
	void **obj = list->first;

	if (obj) {
		list->first = *obj;
		list->count--;
	}
	return obj;
}

/* Returns the number of objects added: @max_count, or fewer if an allocation fails. */
static inline unsigned long fill_list(struct object_list *list, unsigned long max_count, gfp_t gfp)
{
	unsigned long count;

	for (count = 0; count < max_count; count++) {
		void *obj = alloc_object(gfp);

		if (!obj)
			break;
		push_object(list, obj);
	}
	return count;
}

static inline void free_list(struct object_list *list, unsigned long max_count)
{
	for (; max_count && list->count; max_count--)
		free_object(pop_object(list));
}

#endif
