// SPDX-License-Identifier: GPL-2.0
/*
 * A driver for QEMU's "edu" device, which copies between memory and a buffer of its own.
 * On probe it sends packets from one pool object through the device into another, and
 * compares them. Run QEMU with "-device edu".
 */
#include <linux/dma-mapping.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/random.h>

#include "pool.h"

#define EDU_VENDOR_ID 0x1234
#define EDU_DEVICE_ID 0x11e8

#define EDU_DMA_SOURCE	    0x80
#define EDU_DMA_DESTINATION 0x88
#define EDU_DMA_COUNT	    0x90
#define EDU_DMA_COMMAND	    0x98
#define EDU_DMA_RUN	    BIT(0)
#define EDU_DMA_TO_MEMORY   BIT(1)

#define EDU_BUFFER_ADDRESS 0x40000
#define EDU_ADDRESS_BITS   28
#define EDU_TIMEOUT_US	   (20 * USEC_PER_SEC)

#define PACKET_SIZE 1500
#define NR_PACKETS  4

struct edu {
	void __iomem *registers;
	struct pool_dma *pool;
};

struct packet {
	void *data;
	dma_addr_t handle;
};

static int edu_transfer(struct edu *edu, u32 source, u32 destination, u32 command)
{
	writel(source, edu->registers + EDU_DMA_SOURCE);
	writel(destination, edu->registers + EDU_DMA_DESTINATION);
	writel(PACKET_SIZE, edu->registers + EDU_DMA_COUNT);
	writel(command | EDU_DMA_RUN, edu->registers + EDU_DMA_COMMAND);
	return readl_poll_timeout(edu->registers + EDU_DMA_COMMAND, command,
				  !(command & EDU_DMA_RUN), USEC_PER_MSEC, EDU_TIMEOUT_US);
}

static int edu_echo_packet(struct edu *edu, struct packet *sent, struct packet *received)
{
	int err;

	sent->data = pool_dma_alloc(edu->pool, GFP_KERNEL, &sent->handle);
	received->data = pool_dma_zalloc(edu->pool, GFP_KERNEL, &received->handle);
	if (!sent->data || !received->data)
		return -ENOMEM;

	get_random_bytes(sent->data, PACKET_SIZE);
	err = edu_transfer(edu, sent->handle, EDU_BUFFER_ADDRESS, 0);
	if (!err)
		err = edu_transfer(edu, EDU_BUFFER_ADDRESS, received->handle, EDU_DMA_TO_MEMORY);
	if (!err && memcmp(sent->data, received->data, PACKET_SIZE))
		err = -EIO;
	return err;
}

/* Every packet stays allocated until the end, so that they come from several chunks. */
static int edu_echo_packets(struct pci_dev *pdev, struct edu *edu)
{
	struct packet packets[2 * NR_PACKETS] = {};
	int err = 0;

	pci_set_master(pdev);
	for (int i = 0; i < NR_PACKETS && !err; i++)
		err = edu_echo_packet(edu, &packets[2 * i], &packets[2 * i + 1]);
	/* After a timeout, the device must not write to a freed object. */
	pci_clear_master(pdev);

	for (int i = 0; i < ARRAY_SIZE(packets); i++)
		pool_dma_free(edu->pool, packets[i].data, packets[i].handle);
	return err;
}

static int edu_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	const struct pool_opts opts = { .align = 64, .reserve = 2 };
	struct device *dev = &pdev->dev;
	struct edu edu;
	int err;

	err = pcim_enable_device(pdev);
	if (err)
		return err;
	edu.registers = pcim_iomap(pdev, 0, 0);
	if (!edu.registers)
		return -ENOMEM;
	err = dma_set_mask_and_coherent(dev, DMA_BIT_MASK(EDU_ADDRESS_BITS));
	if (err)
		return err;
	edu.pool = devm_pool_dma_create("edu_dma", dev, PACKET_SIZE, 0, &opts);
	if (IS_ERR(edu.pool))
		return PTR_ERR(edu.pool);

	err = edu_echo_packets(pdev, &edu);
	if (err)
		return dev_err_probe(dev, err, "a packet did not return intact\n");
	dev_info(dev, "%d packets of %d bytes returned intact\n", NR_PACKETS, PACKET_SIZE);
	return 0;
}

static const struct pci_device_id edu_ids[] = {
	{ PCI_DEVICE(EDU_VENDOR_ID, EDU_DEVICE_ID) },
	{},
};
MODULE_DEVICE_TABLE(pci, edu_ids);

static struct pci_driver edu_driver = {
	.name = "edu_dma",
	.id_table = edu_ids,
	.probe = edu_probe,
};
module_pci_driver(edu_driver);

MODULE_DESCRIPTION("Sample pool client: DMA with QEMU's edu device");
MODULE_LICENSE("GPL");
