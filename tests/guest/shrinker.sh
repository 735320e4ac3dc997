# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Reclaim takes a pool's idle memory, in proportion, and before the OOM killer runs.
# Zeroing makes a release slow, so that reclaim runs while the worker is in one.
# kernels: stock rt
# needs: pool_client
# mem: 256
# append: init_on_free=1

tracing=/sys/kernel/tracing

# The page count that the pool's shrinker reports.
count_reclaimable() {
	awk '{ pages += $2 } END { print pages + 0 }' /sys/kernel/debug/shrinker/pool-*/count
}

has_nothing_reclaimable() {
	[ "$(count_reclaimable)" = 0 ]
}

insmod pool.ko
insmod pool_client.ko
run_client create 64 alloc 1
# Lock debugging multiplies the size of the pool's own structures.
if kernel_has LOCKDEP; then
	skip "a pool with one small object holds at most 8 KiB"
else
	check "a pool with one small object holds at most 8 KiB" \
		compare_stat pool_client bytes_held -le 8192
fi
run_client free 1 destroy 0 create 2048

third=$(($(get_meminfo_kib MemTotal) / 1024 / 3))
run_client alloc $((third * 512))
echo 1 >$tracing/events/vmscan/mm_shrink_slab_end/enable
# In one write, so that the pool has no time to release the memory by aging.
check "page allocations reclaim a pool's idle memory" \
	run_client alloc_pages_mib $(($(get_meminfo_kib MemFree) / 1024 - 24)) \
	free $((third * 512)) alloc_pages_mib $((third * 3 / 4))
check_equal "the OOM killer does not run" 0 "$(get_vmstat oom_kill)"
echo 0 >$tracing/events/vmscan/mm_shrink_slab_end/enable
check_output "reclaim ran the pool's shrinker" 'mm_shrink_slab_end: .*\[pool\]' cat $tracing/trace
run_client free_pages 0 shrink 0

run_client alloc 10000 free 9999
echo 2 >/proc/sys/vm/drop_caches
check "dropping caches takes most of it at once" compare_stat pool_client bytes_held -lt 5000000

if require_option SHRINKER_DEBUG "proportional reclaim"; then
	run_client shrink 0
	check "the shrinker counts 0 when nothing is reclaimable" \
		wait_until 10 has_nothing_reclaimable
	run_client alloc 10000 free 10000
	check "the shrinker counts idle memory" [ "$(count_reclaimable)" -gt 4000 ]
	releases=$(get_pool_stat pool_client releases)
	echo 0 0 512 >"$(echo /sys/kernel/debug/shrinker/pool-*)/scan"
	check "a small scan leaves most of it" compare_stat pool_client bytes_held -gt 15000000
	check "a small scan frees something" compare_stat pool_client releases -gt "$releases"
fi
