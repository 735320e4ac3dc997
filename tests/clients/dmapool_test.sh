# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The kernel's own test of dma_pool, which runs when it is loaded.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh

insmod pool.ko
check "the adapted dmapool_test succeeds" insmod dmapool_test.adapted
check_equal "it completes its six configurations" 6 "$(dmesg | grep -c 'dmapool test: size')"
check_equal "it leaves no pool" "" "$(find $POOLS -name stats)"
check "it unloads" rmmod dmapool_test
