# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Memory that comes online after a pool was created backs it like any other.
# needs: pool_client
# mem: 256
# dimm: 512
# append: memhp_default_state=offline

insmod pool.ko
insmod pool_client.ko
run_client create 4096 alloc 5000
check_fails "the added memory is offline at first" 'range' run_client find_above_mib 4096

grep -l offline /sys/devices/system/memory/memory*/state | while read -r state; do
	echo online_kernel >"$state"
done
check "the pool grows beyond the memory that the guest booted with" run_client alloc 75000
check "its objects lie in the added memory" run_client find_above_mib 4096
check "they are all freed intact, and the pool is valid" run_client free 80000 shrink 0
check "none is reported as a foreign pointer" compare_stat pool_client misuses = 0
check "every chunk is released" compare_stat pool_client chunks = 0
