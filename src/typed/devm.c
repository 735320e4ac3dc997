// SPDX-License-Identifier: GPL-2.0
/* Pools and heaps that are destroyed when their device is unbound. */
#include <linux/device.h>

#include "pool.h"

static void *add_devm_action(struct device *dev, void *resource, void (*destroy)(void *resource))
{
	int err = PTR_ERR_OR_ZERO(resource) ?: devm_add_action_or_reset(dev, destroy, resource);

	return err ? ERR_PTR(err) : resource;
}

static void destroy_pool(void *pool)
{
	pool_destroy(pool);
}

/**
 * devm_pool_create() - pool_create(), undone when a device is unbound
 * @dev: the device
 * @name: as for pool_create()
 * @size: as for pool_create()
 * @opts: as for pool_create()
 *
 * Context: May sleep.
 * Return: As pool_create().
 */
struct pool *devm_pool_create(struct device *dev, const char *name, size_t size,
			      const struct pool_opts *opts)
{
	return add_devm_action(dev, pool_create(name, size, opts), destroy_pool);
}
EXPORT_SYMBOL_GPL(devm_pool_create);

static void destroy_heap(void *heap)
{
	pool_heap_destroy(heap);
}

/**
 * devm_pool_heap_create() - pool_heap_create(), undone when a device is unbound
 * @dev: the device
 * @name: as for pool_heap_create()
 * @opts: as for pool_heap_create()
 *
 * Context: May sleep.
 * Return: As pool_heap_create().
 */
struct pool_heap *devm_pool_heap_create(struct device *dev, const char *name,
					const struct pool_heap_opts *opts)
{
	return add_devm_action(dev, pool_heap_create(name, opts), destroy_heap);
}
EXPORT_SYMBOL_GPL(devm_pool_heap_create);

static void destroy_dma_pool(void *pool)
{
	pool_dma_destroy(pool);
}

/**
 * devm_pool_dma_create() - pool_dma_create(), undone when the device is unbound
 * @name: as for pool_dma_create()
 * @dev: as for pool_dma_create()
 * @size: as for pool_dma_create()
 * @boundary: as for pool_dma_create()
 * @opts: as for pool_dma_create()
 *
 * Context: May sleep.
 * Return: As pool_dma_create().
 */
struct pool_dma *devm_pool_dma_create(const char *name, struct device *dev, size_t size,
				      size_t boundary, const struct pool_opts *opts)
{
	return add_devm_action(dev, pool_dma_create(name, dev, size, boundary, opts),
			       destroy_dma_pool);
}
EXPORT_SYMBOL_GPL(devm_pool_dma_create);
