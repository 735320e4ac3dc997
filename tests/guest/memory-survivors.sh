# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The objects that survive a spike pin at most 1.5 times the memory that they pin on slab.
# tier: full
# needs: memory_trace
# timeout: 300

# measure_survivors KIND SIZE PER_MILLION: print the KiB that are held.
measure_survivors() {
	start_trace "$1" "$2"
	run_trace alloc_kib $(($2 < 512 ? 32 * $2 : 16384)) free_all_but "$3" age 6
	get_trace_kib
}

# check_survivors KIND SIZE PER_MILLION
check_survivors() {
	slab_kib=$(measure_survivors slab "$2" "$3")
	pool_kib=$(measure_survivors "$@")
	echo "$*: slab $slab_kib KiB, pool $pool_kib KiB"
	check "$1, $2 bytes, $3 survivors per million" [ $((2 * pool_kib)) -le $((3 * slab_kib)) ]
}

insmod pool.ko
insmod memory_trace.ko
for size in 8 64 200 504 1024 3000 8192 40000; do
	for per_million in 1000 10000 100000; do
		check_survivors plain $size $per_million
	done
done
for kind in kmalloc typesafe dtor limited heap; do
	check_survivors $kind 120 10000
	check_survivors $kind 1536 10000
done
for size in 9000 16384 20000 60000; do
	check_survivors heap $size 10000
	check_survivors heap $size 300000
done
