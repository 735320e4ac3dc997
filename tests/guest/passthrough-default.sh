# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Pools pass through by default exactly on the kernels that check slab objects.
# kernels: all
# needs: pool

expected=N
for option in KASAN KMSAN DEBUG_KMEMLEAK FAILSLAB DEBUG_OBJECTS_FREE SLUB_DEBUG_ON; do
	! kernel_has $option || expected=Y
done
check_passthrough_default $expected
