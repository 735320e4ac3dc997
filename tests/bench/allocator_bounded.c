// SPDX-License-Identifier: GPL-2.0
/* Peers with a reserve or a limit: mempool and objpool. */
#include <linux/mempool.h>

#include "loops.h"
#include "allocators.h"

/* The variant that has a capacity of exactly the live count of the case. */
#define EXACT_LIMIT 1

struct slab_mempool {
	mempool_t pool;
	struct kmem_cache *cache;
	bool limited;
};

static __always_inline void *reserve_alloc(void *pool, const u32 *size)
{
	return mempool_alloc(pool, GFP_KERNEL);
}

static __always_inline void *limited_alloc(void *pool, const u32 *size)
{
	return mempool_alloc(pool, GFP_NOWAIT);
}

static __always_inline void reserve_free(void *pool, void *obj)
{
	mempool_free(obj, pool);
}

BENCH_LOOPS(mempool, reserve_alloc, reserve_free);
BENCH_LOOP(limited_refused, bench_refused(job, limited_alloc))
BENCH_LOOPS(limited, limited_alloc, reserve_free, [BENCH_REFUSED] = limited_refused);

/* Emulate a limit: the backing allocator fails once the mempool's reserve is full. */
static void *alloc_unless_limited(gfp_t gfp, void *data)
{
	struct slab_mempool *mempool = data;

	return mempool->limited ? NULL : kmem_cache_alloc(mempool->cache, gfp);
}

static void free_to_cache(void *obj, void *data)
{
	struct slab_mempool *mempool = data;

	kmem_cache_free(mempool->cache, obj);
}

static void close_mempool(void *handle)
{
	struct slab_mempool *mempool = handle;

	mempool_exit(&mempool->pool);
	kmem_cache_destroy(mempool->cache);
	kfree(mempool);
}

static void *open_mempool(const struct bench_case *c, unsigned long variant)
{
	struct slab_mempool *mempool = kzalloc(sizeof(*mempool), GFP_KERNEL);
	int err;

	if (!mempool)
		return NULL;
	mempool->cache = bench_cache_create(c->size, 0);
	if (!mempool->cache)
		err = -ENOMEM;
	else if (variant == EXACT_LIMIT)
		err = mempool_init(&mempool->pool, c->count, alloc_unless_limited, free_to_cache,
				   mempool);
	else
		err = mempool_init_slab_pool(&mempool->pool, BENCH_RESERVE, mempool->cache);
	if (err) {
		close_mempool(mempool);
		return ERR_PTR(err);
	}
	mempool->limited = true;
	return mempool;
}

const struct bench_allocator bench_mempool = {
	.name = "mempool",
	.loops = mempool_loops,
	.open = open_mempool,
	.close = close_mempool,
};

const struct bench_allocator bench_mempool_at_limit = {
	.name = "mempool",
	.loops = limited_loops,
	.open = open_mempool,
	.close = close_mempool,
	.variant = EXACT_LIMIT,
};

#if __has_include("linux/objpool.h")
#include <linux/objpool.h>

static __always_inline void *ring_alloc(void *pool, const u32 *size)
{
	return objpool_pop(pool);
}

static __always_inline void ring_free(void *pool, void *obj)
{
	objpool_push(obj, pool);
}

BENCH_LOOP(objpool_refused, bench_refused(job, ring_alloc))
BENCH_LOOPS(objpool, ring_alloc, ring_free, [BENCH_REFUSED] = objpool_refused);

static void *open_objpool(const struct bench_case *c, unsigned long variant)
{
	struct objpool_head *pool = kmalloc(sizeof(*pool), GFP_KERNEL);
	int capacity = variant == EXACT_LIMIT ? c->count : bench_get_loose_limit(c);

	if (pool && !objpool_init(pool, capacity, c->size, GFP_KERNEL, NULL, NULL, NULL))
		return pool;
	kfree(pool);
	return NULL;
}

static void close_objpool(void *pool)
{
	objpool_fini(pool);
	kfree(pool);
}

#define OBJPOOL_OPS .loops = objpool_loops, .open = open_objpool, .close = close_objpool
#else
static void *open_objpool(const struct bench_case *c, unsigned long variant)
{
	return ERR_PTR(-EOPNOTSUPP);
}

#define OBJPOOL_OPS .open = open_objpool
#endif

const struct bench_allocator bench_objpool = { .name = "objpool", OBJPOOL_OPS };
const struct bench_allocator bench_objpool_nmi = { .name = "objpool",
						   OBJPOOL_OPS,
						   .irqs_off = true };
const struct bench_allocator bench_objpool_at_limit = {
	.name = "objpool",
	OBJPOOL_OPS,
	.variant = EXACT_LIMIT,
};
