# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# A pool's memory counts once in meminfo, on its node, and is reclaimed by node.
# tier: full
# needs: memory_trace
# nodes: 2

# is_near EXPECTED ACTUAL: ACTUAL differs from EXPECTED by at most 5 % of the spike.
is_near() {
	[ $(($2 - $1)) -le $((spike_kib / 20)) ] && [ $(($1 - $2)) -le $((spike_kib / 20)) ]
}

# check_growth NAME EXPECTED_KIB: SUnreclaim has grown by that much, all of it on node 1.
check_growth() {
	check "$1: system" is_near $((system_kib + $2)) "$(get_meminfo_kib SUnreclaim)"
	check "$1: node 0" is_near "$node0_kib" "$(get_meminfo_kib SUnreclaim 0)"
	check "$1: node 1" is_near $((node1_kib + $2)) "$(get_meminfo_kib SUnreclaim 1)"
}

insmod pool.ko
insmod memory_trace.ko
taskset -pc 1 $$ >/dev/null
spike_kib=90112
system_kib=$(get_meminfo_kib SUnreclaim)
node0_kib=$(get_meminfo_kib SUnreclaim 0) node1_kib=$(get_meminfo_kib SUnreclaim 1)
for kind in slab plain kmalloc heap; do
	start_trace $kind 1024
	run_trace alloc_kib $spike_kib
	check_growth "$kind, with 88 MiB live" $spike_kib
	run_trace free_all_but 10000 age 6
	check_growth "$kind, with 1 % live" "$(get_trace_kib)"
	run_trace destroy 0
	check_growth "$kind, destroyed" 0
done

start_trace plain 1024
run_trace alloc_kib $spike_kib free_all_but 0
echo 1 >/sys/kernel/tracing/events/vmscan/mm_shrink_slab_start/enable
echo 2 >/proc/sys/vm/drop_caches
echo 0 >/sys/kernel/tracing/events/vmscan/mm_shrink_slab_start/enable
check_output "the shrinker counts the memory on its node" '\[pool\].* nid: 1 .*cache items [0-9]{4}' \
	cat /sys/kernel/tracing/trace
check_fails "the shrinker does not count it on the other node" '' \
	grep -E '\[pool\].* nid: 0 .*cache items [0-9]{4}' /sys/kernel/tracing/trace
