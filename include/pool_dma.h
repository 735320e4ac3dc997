/* SPDX-License-Identifier: GPL-2.0 */
/* Pools of DMA-coherent objects. pool.h includes this file. */
#ifndef _POOL_DMA_H
#define _POOL_DMA_H

#include "pool_fastpath.h"

struct device;

/* An opaque handle. It cannot be dereferenced. */
struct pool_dma;

struct pool_dma *__must_check pool_dma_create(const char *name, struct device *dev, size_t size,
					      size_t boundary, const struct pool_opts *opts);
struct pool_dma *__must_check devm_pool_dma_create(const char *name, struct device *dev,
						   size_t size, size_t boundary,
						   const struct pool_opts *opts);
int pool_dma_destroy(struct pool_dma *pool);

/* Not API, down to pool_dma_get_base(). This is the start of a coherent chunk's descriptor. */
struct pool_dma_range {
	struct pool_slot_range range;
	u8 opaque[7 * sizeof(long) + 16];
	dma_addr_t handle_offset; /* an object's bus address, less its CPU address */
};

void *pool_dma_alloc_slow(struct pool_fastpath __percpu *fastpath, gfp_t gfp, dma_addr_t *handle);
void pool_dma_free_slow(struct pool_fastpath __percpu *fastpath, void *obj, dma_addr_t handle);
dma_addr_t pool_dma_find_handle_slow(const void *obj);

static __always_inline dma_addr_t pool_dma_get_handle(const struct pool_slot_range *range,
						      const void *obj)
{
	return container_of(range, struct pool_dma_range, range)->handle_offset +
	       (unsigned long)obj;
}

/* @obj is live. Its handle is not kept in it, because the device could overwrite that. */
static __always_inline dma_addr_t pool_dma_find_handle(const void *obj)
{
	const struct pool_slot_range *range;
	dma_addr_t handle;

	preempt_disable();
	range = pool_lookup_slot_range(obj);
	handle = likely(pool_range_has_slot(range, obj)) ? pool_dma_get_handle(range, obj) :
							   pool_dma_find_handle_slow(obj);
	preempt_enable();
	return handle;
}

/* Whether @obj is a slot with @handle that this CPU may cache. Needs preemption off. */
static __always_inline bool pool_dma_is_cacheable(const struct pool_fastpath *fastpath,
						  const void *obj, dma_addr_t handle)
{
	const struct pool_slot_range *range = pool_lookup_slot_range(obj);

	return likely(pool_range_has_slot(range, obj) && pool_range_is_local(range, fastpath) &&
		      handle == pool_dma_get_handle(range, obj));
}

/**
 * pool_dma_get_base() - get the pool that underlies a DMA pool
 * @pool: the DMA pool
 *
 * The result is for pool_get_stats(), pool_set_limit(), pool_set_reserve(),
 * pool_set_fault(), pool_shrink() and pool_validate(), and is what on_low_memory
 * receives. It must not be used to allocate, free or destroy.
 *
 * Context: Any.
 * Return: The pool, which is valid as long as @pool is.
 */
static inline struct pool *pool_dma_get_base(struct pool_dma *pool)
{
	return (struct pool *)pool;
}

/**
 * pool_dma_alloc() - allocate a coherent object
 * @pool: the pool
 * @gfp: as for pool_alloc(), except that the device determines where the memory
 *	is from: zone bits, __GFP_THISNODE and __GFP_ACCOUNT are ignored
 * @handle: receives the object's bus address; unchanged on failure
 *
 * Context: Any but NMI. Sleeps only if @gfp allows it.
 * Return: The object, or NULL at the limit or without memory.
 */
static __always_inline __must_check void *pool_dma_alloc(struct pool_dma *pool, gfp_t gfp,
							 dma_addr_t *handle)
{
	struct pool_fastpath __percpu *fastpath = pool_get_fastpath(pool_dma_get_base(pool));
	void *obj;

	if (unlikely(!pool_fastpath_try_alloc(fastpath, gfp & ~(GFP_ZONEMASK | __GFP_ACCOUNT), 0,
					      &obj)))
		return pool_dma_alloc_slow(fastpath, gfp, handle);
	*handle = pool_dma_find_handle(obj);
	return obj;
}

/**
 * pool_dma_zalloc() - allocate a zeroed coherent object
 * @pool: a pool with no constructor
 * @gfp: as for pool_dma_alloc()
 * @handle: receives the object's bus address
 *
 * Context: As pool_dma_alloc().
 * Return: The object, or NULL.
 */
static __always_inline __must_check void *pool_dma_zalloc(struct pool_dma *pool, gfp_t gfp,
							  dma_addr_t *handle)
{
	return pool_dma_alloc(pool, gfp | __GFP_ZERO, handle);
}

/**
 * pool_dma_free() - free a coherent object
 * @pool: the pool that it came from
 * @obj: the object, or NULL. The device must no longer access it.
 * @handle: its bus address
 *
 * Anything but a live object of @pool with its own handle is reported and not freed.
 *
 * Context: Any but NMI. Never sleeps, allocates or calls the DMA API.
 */
static __always_inline void pool_dma_free(struct pool_dma *pool, void *obj, dma_addr_t handle)
{
	struct pool_fastpath __percpu *percpu_fastpath = pool_get_fastpath(pool_dma_get_base(pool));
	struct pool_fastpath *fastpath;
	bool freed;

	preempt_disable();
	fastpath = this_cpu_ptr(percpu_fastpath);
	freed = pool_dma_is_cacheable(fastpath, obj, handle) &&
		pool_fastpath_push(fastpath, obj, false);
	preempt_enable();
	if (unlikely(!freed))
		pool_dma_free_slow(percpu_fastpath, obj, handle);
}

#endif /* _POOL_DMA_H */
