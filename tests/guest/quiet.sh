# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# An idle pool stops waking up, and an isolated CPU never runs the pool's work.
# This scenario tests the real timer, so it does not advance the aging.
# needs: pool_client
# append: isolcpus=1

tracing=/sys/kernel/tracing

# count_pool_events [CPU]: work items and cross-CPU calls of pool.ko in the trace.
count_pool_events() {
	grep -c '\[pool\]' "$tracing/${1:+per_cpu/cpu$1/}trace" || true
}

is_idle_for_2_seconds() {
	echo >$tracing/trace
	sleep 2
	[ "$(count_pool_events)" = 0 ]
}

insmod pool.ko
insmod pool_client.ko
echo 1 >$tracing/events/workqueue/workqueue_execute_start/enable
if [ -d $tracing/events/csd ]; then
	echo 1 >$tracing/events/csd/csd_function_entry/enable
else
	skip "cross-CPU calls (needs the csd tracepoints)"
fi

run_client create 256
run_client_on 1 alloc 2000 free 2000
run_client shrink 0
check "a shrink empties an isolated CPU's cache" compare_stat pool_client chunks = 0
run_client_on 1 alloc 2000 free 1999
check "the worker empties it too" wait_until 10 compare_stat pool_client chunks = 1
check "the worker ran on the other CPU" [ "$(count_pool_events 0)" -gt 0 ]
check_equal "nothing ran on the isolated CPU" 0 "$(count_pool_events 1)"
check "an idle pool causes no wake-ups" wait_until 4 is_idle_for_2_seconds
