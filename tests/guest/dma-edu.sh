# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The edu sample moves data through pool objects by DMA, with a mask that excludes most memory.
# That needs ZONE_DMA, which the x86 kernels that are built from source lack.
# kernels: stock
# needs: edu_dma
# devices: edu
# mem: 1024

check_edu_sample
