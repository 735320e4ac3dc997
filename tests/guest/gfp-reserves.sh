# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# With no free pages, each GFP flag obtains from a pool what it obtains from slab.
# One CPU and no preemption, so that nothing else frees a page during a measurement.
# tier: full
# needs: gfp_client
# cpus: 1
# mem: 256
# timeout: 600
# alone: yes

# is_within_2_percent SLAB_COUNT POOL_COUNT
is_within_2_percent() {
	[ "$1" -gt 0 ] && [ $(($2 * 100)) -ge $(($1 * 98)) ]
}

# check_counts NAME ACCESS SIZE SLAB_KIND KIND...: ACCESS is a value of enum reserve_access.
check_counts() {
	name=$1 access=$2 size=$3 slab_kind=$4
	shift 3
	for kind; do
		create_allocator "$kind" "$size"
		# The last allocator's metadata is freed through RCU.
		sleep 0.5
		echo 1 >/proc/sys/vm/compact_memory
		run_verbs alloc 1 count_until_failure "$access"
		echo "$kind, $size bytes, $name: $(get_result 1) objects"
		if [ "$kind" = "$slab_kind" ]; then
			slab_count=$(get_result 1)
			continue
		fi
		check "$kind, $size bytes: $name obtains as many objects as on slab" \
			is_within_2_percent "$slab_count" "$(get_result 1)"
	done
}

# check_nofail SIZE COUNT KIND...
check_nofail() {
	size=$1 count=$2
	shift 2
	for kind; do
		create_allocator "$kind" "$size"
		run_verbs nofail "$count"
		check_equal "$kind, $size bytes: __GFP_NOFAIL returns at the atomic watermark" \
			"$count" "$(get_result 1)"
	done
}

# Pages on the per-CPU lists do not count as free, so keep those short and the reserves large.
echo 100000 >/proc/sys/vm/percpu_pagelist_high_fraction
echo 32768 >/proc/sys/vm/min_free_kbytes
echo 0 >/proc/sys/vm/watermark_boost_factor
load_client gfp_client

# The first high-order atomic allocations move pageblocks to the high-atomic reserve.
create_allocator slab 2048
run_verbs count_until_failure 0
check_counts GFP_ATOMIC 0 256 slab plain limited heap
check_counts GFP_ATOMIC 0 2048 slab plain
check_counts GFP_ATOMIC 0 512 slab_ctor ctor
check_counts PF_MEMALLOC 1 256 slab plain limited heap
check_counts __GFP_MEMALLOC 2 2048 slab plain

check_nofail 256 150 slab plain kmalloc ctor limited reserve passthrough heap
check_nofail 6000 10 slab plain heap
# Slab does not support the flag above two pages.
check_nofail 10000 10 plain heap

for kind in slab plain ctor limited reserve heap; do
	create_allocator $kind 256
	run_verbs alloc 1 emergency 100
	echo "$kind: $(get_result 1) emergency objects; other callers obtain $(get_result 2,3)"
	[ $kind != slab ] || continue
	check_equal "$kind: PF_MEMALLOC obtains emergency objects" 100 "$(get_result 1)"
	check_equal "$kind: no other caller gets their chunk's free slots" 0 "$(get_result 2)"
	check_equal "$kind: no other caller gets one that was freed" 0 "$(get_result 3)"
	check_equal "$kind: other callers succeed when memory is back" 100 "$(get_result 4)"
done
