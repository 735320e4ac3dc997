# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The backlog of pool_free_rcu() stays bounded under a flood.
# tier: full
# needs: memory_trace

# measure_flood KIND SIZE SECONDS: print the most KiB that are held at any sample.
measure_flood() {
	start_trace "$1" "$2"
	run_trace flood_rcu 0
	peak_kib=0 deadline=$(($(date +%s) + $3))
	while [ "$(date +%s)" -lt $deadline ]; do
		kib=$(get_trace_kib)
		peak_kib=$((kib > peak_kib ? kib : peak_kib))
		sleep 0.2
	done
	run_trace stop_threads 0
	echo $peak_kib
}

insmod pool.ko
insmod memory_trace.ko
echo "slab peaks at $(measure_flood slab 256 4) KiB"
for trace in 256:12 32:4 4096:4; do
	peak_kib=$(measure_flood plain "${trace%:*}" "${trace#*:}")
	echo "$trace: the pool peaks at $peak_kib KiB"
	check "${trace%:*}-byte objects: the pool never holds more than 64 MiB" [ "$peak_kib" -le 65536 ]
	check "${trace%:*}-byte objects: every deferred free completes" \
		wait_until 10 compare_stat trace live -eq 0
done
