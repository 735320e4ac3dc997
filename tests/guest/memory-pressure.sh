# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Memory that a pool can release causes no OOM kill and no failed allocation, even immediately
# after a spike. When a kill is unavoidable, the log names the largest pools.
# tier: full
# needs: memory_trace pool_client
# mem: 256
# timeout: 400
# alone: yes

# check_hog KIND SIZE SURVIVORS_PER_MILLION VERB: request most of the memory that was just freed.
check_hog() {
	start_trace "$1" "$2"
	run_trace trickle 0 alloc_kib $((spike_mib * 1024))
	run_client alloc_pages_mib $(($(get_meminfo_kib MemFree) / 1024 - 24))
	run_trace free_all_but "$3"
	check "$*: the pages are allocated" run_client "$4" $((spike_mib * 3 / 4))
	run_client free_pages 0
	check_equal "$*: the OOM killer does not run" 0 "$(get_vmstat oom_kill)"
}

insmod pool.ko
insmod memory_trace.ko
insmod pool_client.ko
spike_mib=100
check_hog slab 1024 0 alloc_pages_mib
for kind in plain typesafe dtor heap; do
	check_hog $kind 1024 0 alloc_pages_mib
	check_hog $kind 1024 0 try_pages_mib
	check_hog $kind 1024 2000 alloc_pages_mib
done

start_trace heap 512
run_trace alloc_kib 40960
run_client create 4096 alloc 25600
# The victim: a tail that buffers an endless line.
check_fails "a task that exhausts memory is killed" '' \
	sh -c 'echo 1000 >/proc/self/oom_score_adj; exec tail /dev/zero'
check_output "the log lists the largest pool first" '"pool_client".*bytes_live 104857600 ' \
	sh -c 'dmesg | grep -m 1 "ran out of memory"'
check_output "the log lists a heap" '"trace": bytes_held 4[0-9]{7}, bytes_live 41943040 ' dmesg
