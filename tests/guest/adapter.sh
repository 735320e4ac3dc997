# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# An adapted cache beside the same trace on slab: its memory, and what an operator can do to it.
# needs: memory_trace adapted_trace poolctl

# get_slab_kib: the slabs of the cache "trace", adapted or not.
get_slab_kib() {
	awk '$1 ~ /^(pool[0-9]+-)?trace$/ { print $6 * $15 * 4 }' /proc/slabinfo
}

# run_bursts MODULE: leave a hundredth of 16 MiB live.
run_bursts() {
	send_command "$1" create 200
	for _ in 1 2 3 4; do
		send_command "$1" alloc_kib 16384 free_all_but 0
	done
	send_command "$1" alloc_kib 16384
	peak_kib=$(get_slab_kib)
	send_command "$1" free_all_but 10000
}

holds_at_most() {
	[ "$(get_slab_kib)" -le "$1" ]
}

insmod pool.ko
insmod memory_trace.ko kind=slab
insmod adapted_trace.ko kind=slab

run_bursts memory_trace
slab_peak_kib=$peak_kib slab_kib=$(get_slab_kib)
send_command memory_trace destroy 0
run_bursts adapted_trace
check "the magazines are capped" compare_stat trace bytes_cached -le $((9 << 20))
check "an idle cache drains" wait_until 10 compare_stat trace bytes_cached -eq 0
echo "peak and survivors: slab $slab_peak_kib and $slab_kib KiB, adapted $peak_kib and $(get_slab_kib) KiB"
check "the peak is slab's, within 2 %" [ "$peak_kib" -le $((slab_peak_kib * 102 / 100)) ]
check "survivors pin what they pin on slab, within 10 %" holds_at_most $((slab_kib * 110 / 100))

send_command adapted_trace alloc_kib 4096 free_all_but 0 alloc_kib 4096 free_all_but 0
cached_count=$(get_pool_stat trace cached)
echo 2 >/proc/sys/vm/drop_caches
check "the shrinker empties the depot" compare_stat trace cached -lt $((cached_count / 2))

send_command adapted_trace destroy 0 create 200 alloc_kib 64
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/adapter
echo 1 >/sys/module/adapted_trace/parameters/account
sh -c 'echo 0 >/sys/fs/cgroup/adapter/cgroup.procs
	echo alloc_kib 4096 >/sys/module/adapted_trace/parameters/run'
check "accounted objects are charged" [ "$(cat /sys/fs/cgroup/adapter/memory.current)" -ge $((4 << 20)) ]
send_command adapted_trace free_all_but 0
check "only the 327 that were not charged can be cached" compare_stat trace cached -le 327
rmdir /sys/fs/cgroup/adapter
echo 0 >/sys/module/adapted_trace/parameters/account

for option in limit reserve; do
	check_fails "a $option is refused" 'no such setting' poolctl set trace --$option 10
	check_output "the log says why" "can have no $option, because frees may bypass" dmesg
done
poolctl set trace --fault calls --percent 100
check_fails "an injected fault fails a call" 'memory' send_command adapted_trace alloc_kib 1
send_command adapted_trace destroy 0

send_command adapted_trace time_destroy 100
# Emulation is too noisy to judge the time itself.
slow_count=$(dmesg | sed -n 's/.*destroyed 100 caches.*; \([0-9]*\) took a grace period/\1/p')
check "destroying a cache does not wait for a grace period" [ "$slow_count" -lt 50 ]
