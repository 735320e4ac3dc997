// SPDX-License-Identifier: GPL-2.0
/* A device for the DMA suites, and checks of bus addresses. */
#include <linux/dma-direct.h>
#include <linux/iommu.h>
#include <linux/pci.h>
#include <linux/platform_device.h>
#include <linux/vmalloc.h>

#include "dma_fixture.h"

static void put_pci_device(void *device)
{
	pci_dev_put(device);
}

static void remove_platform_device(void *device)
{
	platform_device_unregister(device);
}

struct device *get_dma_device(struct kunit *test)
{
	struct platform_device *device;
	struct pci_dev *edu;

	if (!IS_ENABLED(CONFIG_HAS_DMA))
		kunit_skip(test, "needs DMA");
	edu = pci_get_device(0x1234, 0x11e8, NULL);
	if (edu) {
		add_cleanup(test, put_pci_device, edu);
		KUNIT_ASSERT_EQ(test, dma_set_mask_and_coherent(&edu->dev, DMA_BIT_MASK(28)), 0);
		return &edu->dev;
	}
	device = platform_device_register_simple("pool_test", PLATFORM_DEVID_AUTO, NULL, 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, device);
	add_cleanup(test, remove_platform_device, device);
	KUNIT_ASSERT_EQ(test, dma_coerce_mask_and_coherent(&device->dev, DMA_BIT_MASK(32)), 0);
	return &device->dev;
}

static bool is_same_byte(struct device *dev, const void *address, dma_addr_t handle)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);
	struct page *page = is_vmalloc_addr(address) ? vmalloc_to_page(address) :
						       virt_to_page(address);

	return handle <= dev->coherent_dma_mask &&
	       PFN_PHYS(page_to_pfn(page)) + offset_in_page(address) ==
		       (domain ? iommu_iova_to_phys(domain, handle) : dma_to_phys(dev, handle));
}

bool is_mapped_for_device(struct device *dev, const struct dma_object *object, size_t size)
{
	return is_same_byte(dev, object->address, object->handle) &&
	       is_same_byte(dev, object->address + size - 1, object->handle + size - 1);
}
