// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a DMA pool. */
#include <linux/device.h>
#include <linux/export.h>

#include "chunk/coherent.h"
#include "dma/dma.h"

#define SUPPORTED_FLAGS (POOL_HWCACHE_ALIGN | POOL_TYPESAFE_BY_RCU | POOL_DEBUG | POOL_NATIVE)

static int check_dma_arguments(const char *name, const struct device *dev, size_t size,
			       size_t boundary, const struct pool_opts *opts)
{
	if (!dev)
		return pool_einval(name, "dev is NULL");
	if (boundary && !is_power_of_2(boundary))
		return pool_einval(name, "boundary %zu is not a power of two", boundary);
	if (boundary && boundary < size)
		return pool_einval(name, "size %zu exceeds boundary %zu", size, boundary);
	if (opts->flags & ~SUPPORTED_FLAGS)
		return pool_einval(name, "flags %#x: bits %#lx conflict with DMA", opts->flags,
				   opts->flags & ~SUPPORTED_FLAGS);
	if (opts->region)
		return pool_einval(name, "region %p conflicts with DMA", opts->region);
	return IS_ENABLED(CONFIG_HAS_DMA) ? 0 : -EOPNOTSUPP;
}

/* As pool_dma_create(). @internal_flags are added to those of @opts after the checks. */
struct pool_dma *pool_dma_create_flags(const char *name, struct device *dev, size_t size,
				       size_t boundary, const struct pool_opts *opts,
				       unsigned int internal_flags)
{
	struct pool_coherent_opts coherent = { opts ? *opts : (struct pool_opts){}, dev, boundary };
	struct pool_opts *resolved = &coherent.opts;
	char sanitized[POOL_NAME_LEN];
	struct pool_core *pool;
	int err;

	might_sleep();
	err = pool_check_name(name, sanitized) ?: pool_check_opts(sanitized, size, resolved);
	if (!err)
		err = check_dma_arguments(sanitized, dev, size, boundary, resolved);
	if (err)
		return ERR_PTR(err);
	resolved->flags |= POOL_IS_DMA | internal_flags;
	pool = pool_create_registered(sanitized, size, resolved);
	if (IS_ERR(pool))
		return ERR_CAST(pool);
	get_device(dev);
	return (struct pool_dma *)pool_get_handle(pool);
}

/**
 * pool_dma_create() - create a pool of DMA-coherent objects
 * @name: as for pool_create()
 * @dev: the device that accesses the objects. Set its coherent mask first.
 * @size: of an object, from 1 byte to %POOL_MAX_SIZE
 * @boundary: a power of two of which no object crosses a multiple, or 0
 * @opts: as for pool_create(), without a region or a flag that selects a backing.
 *	The alignment applies to bus addresses, and up to a page to CPU addresses.
 *
 * The pool may call the DMA API at any time, so destroy it before @dev is unbound.
 *
 * Context: Process context; may sleep.
 * Return: The pool, or an ERR_PTR(): -ENOMEM, -EOPNOTSUPP without CONFIG_HAS_DMA,
 * or -EINVAL with the cause in the log.
 */
struct pool_dma *pool_dma_create(const char *name, struct device *dev, size_t size, size_t boundary,
				 const struct pool_opts *opts)
{
	return pool_dma_create_flags(name, dev, size, boundary, opts, 0);
}
EXPORT_SYMBOL_GPL(pool_dma_create);

/**
 * pool_dma_destroy() - destroy a DMA pool
 * @pool: the pool, NULL, or the error that pool_dma_create() returned
 *
 * The pool never uses its device after this returns. Objects that are still live
 * stay valid and can be freed, but their chunks are leaked.
 *
 * Context: Process context; may sleep.
 * Return: 0, or -EBUSY if objects were live; the log says how many.
 */
int pool_dma_destroy(struct pool_dma *pool)
{
	struct device *dev;
	int err;

	if (IS_ERR_OR_NULL(pool))
		return 0;
	dev = pool_core_from_dma(pool)->layout.dma_device;
	err = pool_destroy(pool_dma_get_base(pool));
	put_device(dev);
	return err;
}
EXPORT_SYMBOL_GPL(pool_dma_destroy);
