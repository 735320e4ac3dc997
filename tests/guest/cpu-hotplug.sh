# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# A CPU that comes online after a pool was created, fills its cache, and goes offline, under load.
# kernels: stock rt
# needs: pool_client
# append: maxcpus=1

set_cpu1_online() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
}

insmod pool.ko
insmod pool_client.ko
check_equal "the guest starts with one CPU" 0 "$(cat /sys/devices/system/cpu/online)"
run_client create 256 background_load 1
for round in 1 2 3; do
	set_cpu1_online 1
	check "a new CPU allocates and frees (round $round)" run_client_on 1 alloc 2000 free 1500
	set_cpu1_online 0
	check "its objects are freed elsewhere (round $round)" run_client free 500
done
run_client background_load 0
check "a shrink finds the pool valid" run_client shrink 0
check "no object remains in the cache of an offline CPU" compare_stat pool_client chunks = 0
check "the counters balance" compare_stat pool_client frees = "$(get_pool_stat pool_client allocs)"

set_cpu1_online 1
run_client_on 1 alloc 100 free 100
set_cpu1_online 0
run_client age 8
check "aging drains an offline CPU's cache" compare_stat pool_client chunks = 0

if require_option KPROBES "the worker serves a request of a dying CPU"; then
	set_cpu1_online 1
	run_client destroy 0 create 256 probe_dying_cpu 1
	set_cpu1_online 0
	run_client probe_dying_cpu 0
	check "the worker serves a request of a dying CPU" \
		wait_until 10 compare_stat pool_client grows -gt 0
fi

echo 64 >/sys/module/pool_client/parameters/limit
run_client destroy 0 create 256
set_cpu1_online 1
run_client_on 1 alloc 64 free 64
set_cpu1_online 0
check "what an offline CPU cached does not count against the limit" run_client alloc 64
check_fails "the limit still holds" memory run_client alloc 1
