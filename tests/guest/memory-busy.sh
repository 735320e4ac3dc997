# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# A pool that stays busy after a spike releases the spike's memory.
# tier: full
# needs: memory_trace

run_spikes() {
	run_trace alloc_kib "$1" free_all_but 0 alloc_kib "$1" free_all_but 0
}

insmod pool.ko
insmod memory_trace.ko

start_trace slab 256
run_trace trickle 0
run_spikes 102400
echo "slab holds $(get_trace_kib) KiB"
start_trace plain 256
run_trace trickle 0
run_spikes 102400
check "within 10 s of a spike of 100 MiB, a busy pool holds at most 1 MiB" \
	wait_until 9 trace_holds_at_most 1024
echo "the pool holds $(get_trace_kib) KiB"

for trace in plain:24 plain:1000 plain:4096 plain:20000 kmalloc:512 typesafe:192 dtor:704 \
	limited:128 heap:96 heap:20000; do
	start_trace "${trace%:*}" "${trace#*:}"
	run_trace trickle 0
	run_spikes 16384
	run_trace age 8
	check "$trace: a busy pool holds at most 1 MiB after 8 ticks" trace_holds_at_most 1024
	echo "$trace holds $(get_trace_kib) KiB"
done
