# SPDX-License-Identifier: GPL-2.0
# Include this in the Kbuild of a module that uses pool. It finds pool.h beside itself, and the
# symbols of the pool.ko that was built for the same kernel: in a checkout, by "make install",
# or by DKMS.

pool-dir := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

POOL_SYMVERS ?= $(firstword $(wildcard $(pool-dir)/Module.symvers \
	/lib/modules/$(KERNELRELEASE)/updates/pool.symvers \
	/var/lib/dkms/pool/kernel-$(KERNELRELEASE)-*/module/Module.symvers))

ccflags-y += -I$(pool-dir)
KBUILD_EXTRA_SYMBOLS += $(or $(POOL_SYMVERS),$(error pool is not built for Linux $(KERNELRELEASE). \
	Install it for that kernel, or set POOL_SYMVERS to its Module.symvers))
