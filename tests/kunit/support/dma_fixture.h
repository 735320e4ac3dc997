/* SPDX-License-Identifier: GPL-2.0 */
/* A device for the DMA suites, and checks of bus addresses. */
#ifndef POOL_TEST_DMA_FIXTURE_H
#define POOL_TEST_DMA_FIXTURE_H

#include <linux/dma-mapping.h>

#include "support.h"

struct dma_object {
	void *address;
	dma_addr_t handle;
};

/*
 * QEMU's edu device if the guest has one, else a platform device, which on arm64 is not
 * cache-coherent. Skips the case on a kernel without DMA.
 */
struct device *get_dma_device(struct kunit *test);

/* Whether @dev reaches all @size bytes of @object at its handle, within its mask. */
bool is_mapped_for_device(struct device *dev, const struct dma_object *object, size_t size);

#endif
