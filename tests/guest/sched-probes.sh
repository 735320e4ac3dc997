# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Calls with no reclaim bit, and all frees, work under the scheduler's locks. A failure is a hang.
# kernels: stock debug rt
# tier: full
# needs: sched_probe
# append: kmemleak=off
# timeout: 150
# alone: yes

# check_probe NAME: the probe allocates and frees 1,000 objects.
check_probe() {
	run_verbs probe 1000
	check "$event, $1" [ $(($(get_result 1) >= 1000 && $(get_result 2) >= 1000)) = 1 ]
}

waiter_has_object() {
	[ "$(get_result 3)" = 1 ]
}

kinds="plain ctor reserve passthrough heap"
# Slab takes a spinlock_t, which these kernels forbid under a raw lock.
kernel_has PREEMPT_RT || kernel_has PROVE_LOCKING || kinds="slab $kinds"
load_client sched_probe
for event in sched_switch sched_waking; do
	echo $event >/sys/module/sched_probe/parameters/event
	for kind in $kinds; do
		create_allocator "$kind" 64
		check_probe "$kind, empty"
		run_verbs alloc 3000
		check_probe "$kind, with 3,000 objects to free"
	done
	create_allocator limited 64
	run_verbs alloc 100 start_waiter 0
	check_probe "at the limit"
	check "$event: a free wakes the waiter" wait_until 5 waiter_has_object
done
run_verbs destroy 0
