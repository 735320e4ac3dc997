// SPDX-License-Identifier: GPL-2.0
/* The targets of pool_dmapool.h. They accept real dma_pools too, and forward those calls. */
#include <linux/device.h>
#include <linux/dmapool.h>
#include <linux/export.h>

#include "base/gfp.h"
#include "dma/dma.h"
#include "dma/dmapool.h"

/* Set in a struct dma_pool pointer that stands for a DMA pool of ours. */
#define ADAPTED_BIT 1UL
/* dma_pool's smallest block. */
#define MIN_BLOCK_SIZE (2 * sizeof(dma_addr_t))

static bool is_adapted(const struct dma_pool *pool)
{
	return likely((unsigned long)pool & ADAPTED_BIT);
}

static struct pool_dma *get_dma_pool(struct dma_pool *pool)
{
	return (struct pool_dma *)((unsigned long)pool - ADAPTED_BIT);
}

/* The caches are stealable, so the inline fastpath would always fail. */
static struct pool_fastpath __percpu *get_fastpath(struct dma_pool *pool)
{
	return pool_get_fastpath(pool_dma_get_base(get_dma_pool(pool)));
}

static bool is_too_large(size_t size, size_t align)
{
	return max(size, align) > POOL_MAX_SIZE;
}

struct dma_pool *pool_dmapool_create(const char *name, struct device *dev, size_t size,
				     size_t align, size_t boundary)
{
	/* POOL_NATIVE, because red zones would turn atomic allocations into high-order ones. */
	const struct pool_opts opts = { .align = align ?: 1, .flags = POOL_NATIVE };
	struct pool_dma *pool;

	if (is_too_large(size, align))
		return dma_pool_create(name, dev, size, align, boundary);
	/* dma_pool_zalloc() clears the padding too. */
	if (size && is_power_of_2(opts.align))
		size = ALIGN(max(size, MIN_BLOCK_SIZE), opts.align);
	/* A driver may rely on memory that it has once allocated, for later atomic calls. */
	pool = pool_dma_create_flags(*name ? name : "dma_pool", dev, size, boundary, &opts,
				     POOL_RETAINS_OBJECTS);
	return IS_ERR(pool) ? NULL : (struct dma_pool *)((unsigned long)pool + ADAPTED_BIT);
}
EXPORT_SYMBOL_GPL(pool_dmapool_create);

/* In dma_pool, @nid places only the metadata. */
struct dma_pool *pool_dmapool_create_node(const char *name, struct device *dev, size_t size,
					  size_t align, size_t boundary, int nid)
{
	return pool_dmapool_create(name, dev, size, align, boundary);
}
EXPORT_SYMBOL_GPL(pool_dmapool_create_node);

void pool_dmapool_destroy(struct dma_pool *pool)
{
	if (is_adapted(pool))
		pool_dma_destroy(get_dma_pool(pool));
	else
		dma_pool_destroy(pool);
}
EXPORT_SYMBOL_GPL(pool_dmapool_destroy);

static void release_managed_pool(void *pool)
{
	pool_dmapool_destroy(pool);
}

struct dma_pool *pool_dmapool_create_managed(const char *name, struct device *dev, size_t size,
					     size_t align, size_t boundary)
{
	struct dma_pool *pool;

	if (is_too_large(size, align))
		return dmam_pool_create(name, dev, size, align, boundary);
	pool = pool_dmapool_create(name, dev, size, align, boundary);
	return pool && !devm_add_action_or_reset(dev, release_managed_pool, pool) ? pool : NULL;
}
EXPORT_SYMBOL_GPL(pool_dmapool_create_managed);

void pool_dmapool_destroy_managed(struct dma_pool *pool)
{
	if (is_adapted(pool))
		devm_release_action(pool_core_from_dma(get_dma_pool(pool))->layout.dma_device,
				    release_managed_pool, pool);
	else
		dmam_pool_destroy(pool);
}
EXPORT_SYMBOL_GPL(pool_dmapool_destroy_managed);

void *pool_dmapool_alloc(struct dma_pool *pool, gfp_t gfp, dma_addr_t *handle)
{
	if (!is_adapted(pool))
		return dma_pool_alloc(pool, gfp, handle);
	pool_might_alloc(gfp);
	return pool_dma_alloc_slow(get_fastpath(pool), pool_gfp_allow_growth(gfp), handle);
}
EXPORT_SYMBOL_GPL(pool_dmapool_alloc);

void pool_dmapool_free(struct dma_pool *pool, void *obj, dma_addr_t handle)
{
	if (is_adapted(pool))
		pool_dma_free_slow(get_fastpath(pool), obj, handle);
	else
		dma_pool_free(pool, obj, handle);
}
EXPORT_SYMBOL_GPL(pool_dmapool_free);
