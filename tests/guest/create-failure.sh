# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Fail, in turn, each allocation that the kernel makes for a pool's creation and first use.
# kmemleak then looks for leaks on the error paths.
# kernels: debug
# needs: buggy
# timeout: 600

# check_each_failure KIND PASSTHROUGH
check_each_failure() {
	echo "$2" >/sys/module/pool/parameters/passthrough
	insmod buggy.ko kind="$1"
	check "a $1 pool with passthrough=$2 survives each failure" \
		send_command buggy fail_each 0
	rmmod buggy
	check_output "some failures are returned to the client" ' [1-9][0-9]* returned' dmesg -c
}

insmod pool.ko
echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
ignore_blocking_allocations N
check_each_failure reserve 1
check_each_failure ctor 0
check_each_failure region 0
check_each_failure typesafe 1
ignore_blocking_allocations Y
check_equal "no pool is left" summary "$(ls /sys/kernel/debug/pool)"
