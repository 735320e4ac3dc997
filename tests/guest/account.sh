# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# __GFP_ACCOUNT charges an object to the caller's cgroup for as long as it lives.
# kernels: stock debug
# needs: buggy memory_trace
# timeout: 1200

GROUP=/sys/fs/cgroup/widgets
# 4000 objects of 100 bytes.
BYTES=400000

run_in_group() {
	sh -c "echo \$\$ >$GROUP/cgroup.procs && echo $* >/sys/module/buggy/parameters/run"
}

is_uncharged() {
	# Lowering memory.high drains the per-CPU precharges.
	echo 0 >$GROUP/memory.high
	echo max >$GROUP/memory.high
	[ "$(cat $GROUP/memory.current)" -lt $((BYTES / 4)) ]
}

taskset -p 1 $$ >/dev/null
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir $GROUP
insmod pool.ko
insmod buggy.ko kind=native

run_in_group alloc 4000
check "plain objects are not charged" wait_until 20 is_uncharged
run_in_group free 4000

run_in_group alloc_accounted 4000
is_uncharged || :
check "accounted objects are charged even if the pool has free slots" \
	[ "$(cat $GROUP/memory.current)" -ge $BYTES ]
send_command buggy free 4000
check "a free from outside the group uncharges it" wait_until 20 is_uncharged
rmmod buggy

# measure_charge KIND: print the bytes charged for 100,000 objects of 32 bytes.
measure_charge() {
	start_trace "$1" 32
	# A pool's first accounted call has its cache created.
	run_trace alloc_kib 1 free_all_but 0
	sleep 0.5
	sh -c "echo \$\$ >$GROUP/cgroup.procs && echo alloc_kib 3125 >/sys/module/memory_trace/parameters/run"
	is_uncharged || :
	cat $GROUP/memory.current
}

insmod memory_trace.ko account=1
slab_bytes=$(measure_charge slab)
pool_bytes=$(measure_charge plain)
echo "100,000 accounted objects of 32 bytes: slab $slab_bytes bytes, pool $pool_bytes bytes"
check "a pool charges its trailers too" [ "$pool_bytes" -ge "$slab_bytes" ]
check "it charges nothing else" [ "$pool_bytes" -le $((slab_bytes + 100000 * 8 + 131072)) ]
run_trace free_all_but 0
check "freeing the objects uncharges all of it" wait_until 20 is_uncharged
rmmod memory_trace

insmod buggy.ko kind=reserve
echo $((BYTES / 2)) >$GROUP/memory.max
run_in_group alloc_accounted 4000 &
check "a full cgroup blocks its task" wait_until 60 grep -q '^max [1-9]' $GROUP/memory.events
sleep 1
check "the blocked task has not completed its allocations" \
	[ "$(get_pool_stat widgets live)" -lt 4000 ]
check_equal "it does not use the reserve" 3 "$(get_pool_stat widgets reserved)"
check_equal "it is not on the wait queue, where it would block others" \
	0 "$(get_pool_stat widgets waiters)"
echo max >$GROUP/memory.max
check "it completes once memory.max is raised" wait $!
send_command buggy free 4000
rmdir $GROUP
