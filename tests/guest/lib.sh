# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What every script in a guest can call. A failed check is counted and the script goes on.

# Descriptor 9 reaches the host however the caller has redirected its output.
report() {
	printf 'pool-test: %s\n' "$*" >&9
}

# check NAME COMMAND...: COMMAND succeeds.
check() {
	check_name=$1
	shift
	if "$@"; then
		report pass "$check_name"
	else
		report fail "$check_name: $*"
	fi
}

# check_equal NAME EXPECTED ACTUAL
check_equal() {
	check "$1" [ "$2" = "$3" ]
}

# check_output NAME PATTERN COMMAND...: COMMAND succeeds, and prints a line that matches.
check_output() {
	check_outcome succeeds "$@"
}

# check_fails NAME PATTERN COMMAND...: COMMAND fails, and prints a line that matches.
check_fails() {
	check_outcome fails "$@"
}

check_outcome() {
	check_expected=$1 check_name=$2 check_pattern=$3 check_actual=succeeds
	shift 3
	check_text=$("$@" 2>&1) || check_actual=fails
	if [ "$check_actual" = "$check_expected" ] &&
		printf '%s\n' "$check_text" | grep -Eq -- "$check_pattern"; then
		report pass "$check_name"
	else
		printf '%s\n' "$check_text" | tail -n 40 >&9
		report fail "$check_name: '$*' $check_actual; expected: $check_expected with /$check_pattern/"
	fi
}

# check_poolctl_refuses STATUS PATTERN ARGUMENT...
check_poolctl_refuses() {
	check_refusal="$2.* status $1\$"
	shift 2
	check_text=$(poolctl "$@" 2>&1 >/dev/null) && check_status=0 || check_status=$?
	check_output "poolctl $* is refused" \
		"$check_refusal" echo "$(echo "$check_text" | head -n 1) status $check_status"
}

# skip NAME: record that this kernel cannot run a check.
skip() {
	report skip "$1"
}

# require_option OPTION NAME: succeed if CONFIG_OPTION is on, and otherwise skip the checks NAME.
require_option() {
	kernel_has "$1" && return
	skip "$2 (needs CONFIG_$1)"
	return 1
}

# wait_until SECONDS COMMAND...: retry COMMAND until it succeeds, for at most that long.
wait_until() {
	wait_deadline=$(($(date +%s) + $1))
	shift
	until "$@"; do
		[ "$(date +%s)" -le "$wait_deadline" ] || return 1
		sleep 0.1
	done
}

# kernel_has OPTION: is CONFIG_OPTION on?
kernel_has() {
	grep -q "^CONFIG_$1=[ym]" /etc/kernel.config
}

# get_pool_stat POOL KEY: one value from the pool's statistics in debugfs.
get_pool_stat() {
	awk -v key="$2" '$1 == key { print $2; found = 1 } END { exit !found }' \
		"/sys/kernel/debug/pool/$1/stats"
}

# compare_stat POOL KEY OPERATOR VALUE: read the value and compare it as test(1) does.
compare_stat() {
	stat_value=$(get_pool_stat "$1" "$2") && test "$stat_value" "$3" "$4"
}

# get_meminfo_kib KEY [NODE]: a value from the meminfo of the system, or of one node.
get_meminfo_kib() {
	meminfo_file=/proc/meminfo
	[ -z "${2-}" ] || meminfo_file=/sys/devices/system/node/node$2/meminfo
	sed -n "s/^\(Node [0-9]* \)*$1: *\([0-9]*\).*/\2/p" "$meminfo_file"
}

get_vmstat() {
	awk -v key="$1" '$1 == key { print $2 }' /proc/vmstat
}

# run_trace VERB NUMBER...: send commands to tests/modules/memory_trace.c.
run_trace() {
	send_command memory_trace "$@"
}

# get_trace_kib: the memory that its allocator holds.
get_trace_kib() {
	if [ -e /sys/kernel/debug/pool/trace ]; then
		echo $(($(get_pool_stat trace bytes_held) / 1024))
	else
		awk '$1 == "trace" { print $6 * $15 * 4 }' /proc/slabinfo
	fi
}

# trace_holds_at_most KIB
trace_holds_at_most() {
	[ "$(get_trace_kib)" -le "$1" ]
}

# start_trace KIND SIZE: replace its allocator with a new one, of a kind that it lists.
start_trace() {
	echo "$1" >/sys/module/memory_trace/parameters/kind
	run_trace destroy 0 create "$2"
}

# send_command MODULE WORD...: write the words to the parameter "run" of a test module.
send_command() {
	command_file=/sys/module/$1/parameters/run
	shift
	echo "$@" >"$command_file"
}

# run_client VERB NUMBER...: send commands to tests/modules/pool_client.c.
run_client() {
	send_command pool_client "$@"
}

# run_client_on CPU VERB NUMBER...: the same, from a task bound to CPU.
run_client_on() {
	taskset -c "$1" sh -c 'shift; echo "$@" >/sys/module/pool_client/parameters/run' sh "$@"
}

# ignore_blocking_allocations Y|N: whether fault injection exempts allocations that may sleep.
ignore_blocking_allocations() {
	for fault_site in failslab fail_page_alloc; do
		echo "$1" >/sys/kernel/debug/$fault_site/ignore-gfp-wait
		echo 0 >/sys/kernel/debug/$fault_site/verbose
	done
}

# expect_splat COUNT PATTERN: exactly COUNT kernel reports will come before the script ends.
# PATTERN is an extended regular expression for the WARN message or the report's headline.
expect_splat() {
	printf 'pool-test: expect %s %s\n' "$1" "$2" >/dev/kmsg
}

# Print and clear what kmemleak finds. Any leak makes one splat, "kmemleak: N new suspected".
kmemleak_scan() {
	# An object is reported once it is 5 s old and has not changed between two scans.
	echo scan >/sys/kernel/debug/kmemleak
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	cat /sys/kernel/debug/kmemleak >&9
	echo clear >/sys/kernel/debug/kmemleak
}

lockdep_is_on() {
	grep -q 'debug_locks: *1' /proc/lockdep_stats
}

# run_kunit [PARAMETER...]: load pool.ko and run the suites. The host counts their results.
run_kunit() {
	insmod pool.ko "$@"
	insmod pool_test.ko
	if kernel_has LOCKDEP && ! lockdep_is_on; then
		report fail "a report turned lockdep off while the suites ran"
	fi
}

# check_cpu_cache_cap SIZE...
# Every CPU runs a burst of 1 MiB and then stays busy. Slab runs the same trace.
check_cpu_cache_cap() {
	insmod pool.ko
	insmod memory_trace.ko
	for size; do
		start_trace slab "$size"
		run_trace trickle 1024
		slab_kib=$(get_trace_kib)
		start_trace plain "$size"
		run_trace trickle 1024
		pool_kib=$(get_trace_kib)
		echo "$size bytes on $(nproc) CPUs: slab $slab_kib KiB, pool $pool_kib KiB"
		check "$size-byte objects: the pool holds at most twice slab's memory and 1 MiB" \
			[ "$pool_kib" -le $((2 * slab_kib + 1024)) ]
	done
}

# load_client MODULE: load pool.ko, and a module that is built on tests/modules/allocator.h.
load_client() {
	client=$1
	insmod pool.ko
	insmod "$client.ko"
}

# run_verbs VERB NUMBER...: send commands to that module.
run_verbs() {
	send_command "$client" "$@"
}

# create_allocator KIND SIZE: replace its allocator with a new one.
create_allocator() {
	echo "$1" >"/sys/module/$client/parameters/kind"
	run_verbs destroy 0 create "$2"
}

# get_result N: its Nth figure, counted from 1. N may be a list, as for cut(1).
get_result() {
	cut -d , -f "$1" "/sys/module/$client/parameters/result"
}

# measure_irqs_off KIND SIZE SETUP_VERBS MEASURED_VERBS: with tests/modules/latency_probe.c, print
# the longest section of pool.ko, that of any code, and where each ended. Another interrupt
# can lengthen a section and a tick can hide one, so this is the median of three runs.
measure_irqs_off() {
	for _ in 1 2 3; do
		create_allocator "$1" "$2"
		run_verbs "$3" start_probe 0 "$4" stop_probe 0
		cat "/sys/module/$client/parameters/location" \
			"/sys/module/$client/parameters/any_location" |
			cut -d ' ' -f 1 | xargs echo "$(get_result 1)" "$(get_result 2)"
	done | sort -n | sed -n '2h; 3{g;p}'
}

# check_irqs_off NAME KINDS SIZE SETUP_VERBS MEASURED_VERBS: each section of pool.ko takes at most
# 5,000 instructions. The kind "slab" is only printed, unless it is adapted.
check_irqs_off() {
	for kind in $2; do
		measure_irqs_off "$kind" "$3" "$4" "$5" >/tmp/latency
		read -r pool_section any_section pool_location any_location </tmp/latency
		if [ "$kind" = slab ] && [ "$client" != adapted_probe ]; then
			echo "$1, slab: $any_section in $any_location"
			continue
		fi
		echo "$1, $kind: $pool_section in $pool_location; any code: $any_section in $any_location"
		check "$1, $kind: at most 5,000 instructions" [ "$pool_section" -le 5000 ]
	done
}

# load_latency_probe MODULE: it runs on CPU 0, so the measured calls and the pool's worker must too.
load_latency_probe() {
	taskset -pc 0 $$ >/dev/null
	echo 1 >/sys/devices/virtual/workqueue/cpumask
	# QEMU runs one CPU at a time, so any other CPU's instructions would count too.
	taskset -pc 0 "$(pidof rcu_preempt)" >/dev/null
	load_client "$1"
	measure_irqs_off plain 64 '' 'disable_irqs 6000' >/tmp/latency
	read -r pool_section _ </tmp/latency
	echo "a section of 6,000 instructions: $pool_section"
	check "the probe measures a section of 6,000 instructions" \
		[ $((pool_section > 5000 && pool_section < 7000)) = 1 ]
}

# Every CPU's cache holds objects when one CPU allocates up to the limit.
check_latency_at_limit() {
	limit=$((1024 * $(nproc --all)))
	check_irqs_off "up to the limit on $(nproc --all) CPUs" "slab limited" 64 \
		"set_limit $limit bursts_on_each_cpu 1024" "alloc $((limit + 1))"
	check_equal "the limit is exact" $limit "$(get_result 3)"
	check_irqs_off "a shrink on $(nproc --all) CPUs" "slab plain limited" 64 \
		"bursts_on_each_cpu 1024" "shrink 0 validate 0"
}

# check_passthrough_default Y|N: the default of the parameter, which insmod can override.
check_passthrough_default() {
	insmod pool.ko
	check_equal "passthrough is $1 by default" "$1" "$(cat /sys/module/pool/parameters/passthrough)"
	for value in Y N; do
		rmmod pool
		insmod pool.ko passthrough=$value
		check_equal "passthrough=$value overrides the default" $value \
			"$(cat /sys/module/pool/parameters/passthrough)"
	done
}

# check_held_lock_report KIND SIZE: lockdep reports the free, and then turns itself off.
check_held_lock_report() {
	load_client ported_client
	create_allocator "$1" "$2"
	run_verbs alloc 10 free 5
	expect_splat 1 'held lock freed'
	run_verbs free_locked 64
	check_output "the report names the caller" run_free_locked dmesg
}

# Load and unload samples/edu_dma.c, which checks its transfers when it probes.
check_edu_sample() {
	insmod pool.ko
	insmod edu_dma.ko
	check_output "packets return intact" 'edu_dma .*: 4 packets .* returned intact' dmesg
	check "the packets were pool objects" compare_stat edu_dma allocs = 8
	check "every free was accepted" compare_stat edu_dma frees = 8
	rmmod edu_dma
	check_equal "unbinding destroys the pool" "" "$(find /sys/kernel/debug/pool -name stats)"
}
