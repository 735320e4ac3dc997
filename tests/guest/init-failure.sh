# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Fail each allocation of pool.ko's init in turn. With KERNEL=debug, which takes minutes,
# kmemleak also looks for leaks on the error paths.
# kernels: rt
# needs: failing_init failing_insmod
# timeout: 600

insmod failing_init.ko
ignore_blocking_allocations N
check "a load succeeds or unwinds completely" failing_insmod
ignore_blocking_allocations Y
