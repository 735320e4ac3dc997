# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# /dev/pool-control, from 64-bit and 32-bit programs.
# kernels: stock
# needs: static_pool ioctl_cases ioctl_cases-32 scratch_pool fill_cgroup

insmod pool.ko
insmod static_pool.ko
check_equal "only root can open the device" 600 "$(stat -c %a /dev/pool-control)"
ioctl_cases
if kernel_has IA32_EMULATION; then
	ioctl_cases-32
else
	skip "32-bit callers"
fi

group=/sys/fs/cgroup/scratch
run_in_group() {
	sh -c 'echo $$ >"$0/cgroup.procs"; exec "$@"' $group "$@"
}
compare_charge() {
	test "$(cat $group/memory.current)" "$@"
}

echo +memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir $group
owner_pid=$(run_in_group scratch_pool charged 4096 4096 1)
check "a scratch pool is charged to its cgroup" compare_charge -ge $((16 << 20))
rmmod static_pool
check_fails "an open device keeps the module loaded" 'temporarily unavailable' rmmod pool
kill -9 "$owner_pid"
check "killing the owner uncharges the pool" wait_until 10 compare_charge -lt $((4 << 20))

echo 8M >$group/memory.max
check_fails "a cgroup's limit fails the call" 'alloc: Cannot allocate memory' \
	run_in_group scratch_pool charged 4096 4096 1
check "CREATE in a full cgroup fails with ENOMEM" run_in_group fill_cgroup
check_output "the OOM killer does not run" '^oom_kill 0' cat $group/memory.events
rmdir $group
