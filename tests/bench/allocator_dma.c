// SPDX-License-Identifier: GPL-2.0
/* Coherent objects: a DMA pool, the dma_pool adapter, and dma_pool. */
#include <linux/dma-mapping.h>
#include <linux/dmapool.h>
#include <linux/platform_device.h>

#include "pool.h"
#include "src/dma/dmapool.h"
#include "loops.h"
#include "allocators.h"

/* A free needs the bus address, so the object stores it. */
struct dma_object {
	unsigned long written;
	dma_addr_t handle;
};

static __always_inline void *store_handle(struct dma_object *obj, const dma_addr_t *handle)
{
	if (obj)
		obj->handle = *handle;
	return obj;
}

static __always_inline void *native_alloc(void *pool, const u32 *size)
{
	dma_addr_t handle;

	return store_handle(pool_dma_alloc(pool, GFP_KERNEL, &handle), &handle);
}

static __always_inline void native_free(void *pool, void *obj)
{
	pool_dma_free(pool, obj, ((struct dma_object *)obj)->handle);
}

static __always_inline void *adapter_alloc(void *pool, const u32 *size)
{
	dma_addr_t handle;

	return store_handle(pool_dmapool_alloc(pool, GFP_KERNEL, &handle), &handle);
}

static __always_inline void adapter_free(void *pool, void *obj)
{
	pool_dmapool_free(pool, obj, ((struct dma_object *)obj)->handle);
}

static __always_inline void *kernel_alloc(void *pool, const u32 *size)
{
	dma_addr_t handle;

	return store_handle(dma_pool_alloc(pool, GFP_KERNEL, &handle), &handle);
}

static __always_inline void kernel_free(void *pool, void *obj)
{
	dma_pool_free(pool, obj, ((struct dma_object *)obj)->handle);
}

BENCH_LOOPS(native, native_alloc, native_free);
BENCH_LOOPS(adapter, adapter_alloc, adapter_free);
BENCH_LOOPS(kernel, kernel_alloc, kernel_free);

enum variant { NATIVE, ADAPTER, KERNEL, NR_VARIANTS };

/* A comparison has one pool of each variant at a time. */
static struct platform_device *devices[NR_VARIANTS];

static void *open_pool(const struct bench_case *c, unsigned long variant)
{
	const struct platform_device_info info = {
		.name = "pool_bench",
		.id = variant,
		.dma_mask = DMA_BIT_MASK(BITS_PER_LONG),
	};
	struct platform_device *device = platform_device_register_full(&info);
	void *pool;

	if (IS_ERR(device))
		return device;
	if (variant == NATIVE)
		pool = pool_dma_create("bench", &device->dev, c->size, 0, NULL);
	else if (variant == ADAPTER)
		pool = pool_dmapool_create("bench", &device->dev, c->size, 8, 0);
	else
		pool = dma_pool_create("bench", &device->dev, c->size, 8, 0);
	if (IS_ERR_OR_NULL(pool))
		platform_device_unregister(device);
	else
		devices[variant] = device;
	return pool;
}

static struct pool_stats read_stats(struct pool_dma *pool)
{
	struct pool_stats stats;

	pool_get_stats(pool_dma_get_base(pool), &stats);
	return stats;
}

static u64 count_locks(void *pool)
{
	return read_stats(pool).locks;
}

/* A refused free leaves its object live, which fails the run. */
static void close_native(void *pool)
{
	bench_fail(pool_dma_destroy(pool));
	platform_device_unregister(devices[NATIVE]);
}

static void close_adapter(void *pool)
{
	pool_dmapool_destroy(pool);
	platform_device_unregister(devices[ADAPTER]);
}

static void close_kernel(void *pool)
{
	dma_pool_destroy(pool);
	platform_device_unregister(devices[KERNEL]);
}

const struct bench_allocator bench_pool_dma = {
	.name = "pool",
	.loops = native_loops,
	.open = open_pool,
	.close = close_native,
	.variant = NATIVE,
	.locks = count_locks,
};

const struct bench_allocator bench_dma_adapter = {
	.name = "adapter",
	.loops = adapter_loops,
	.open = open_pool,
	.close = close_adapter,
	.variant = ADAPTER,
};

const struct bench_allocator bench_dma_pool = {
	.name = "dma_pool",
	.loops = kernel_loops,
	.open = open_pool,
	.close = close_kernel,
	.variant = KERNEL,
};
