# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The edu sample behind an IOMMU, where the chunks are remapped. On a kernel with KUnit, the DMA
# suites use that device too.
# kernels: stock arm64-4k
# needs: edu_dma pool_test
# devices: edu iommu
# append: kunit.filter_glob=pool_dma*
# timeout: 600

check_edu_sample
check_output "the IOMMU translates" '^DMA' \
	cat "$(dirname "$(grep -lx 0x11e8 /sys/bus/pci/devices/*/device)")/iommu_group/type"
if kernel_has KUNIT; then
	insmod pool_test.ko
fi
