# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What the scenarios of real clients share. Each sets $caches to a pattern for the names of
# its caches, and defines run_workload(). MODULE.adapted is a module built with the adapter.

POOLS=/sys/kernel/debug/pool

# sum_stat KEY: the sum of one statistic over all pools.
sum_stat() {
	cat $POOLS/*/stats 2>/dev/null | awk -v key="$1" '$1 == key { sum += $2 } END { print sum + 0 }'
}

# check_min_allocs POOL MIN_COUNT: POOL has handed out at least that many objects.
check_min_allocs() {
	check "$1 has served $2 objects or more" compare_stat "$1" allocs -ge "$2"
}

check_magazines_used() {
	echo "measured: $(sum_stat allocs) allocations, $(sum_stat bypassed) bypassed"
	check "magazines have served allocations" [ "$(sum_stat bypassed)" -lt "$(sum_stat allocs)" ]
}

# remove_modules MODULE...: in reverse order.
remove_modules() {
	[ $# = 1 ] || (shift && remove_modules "$@")
	rmmod "$1"
}

# insert_modules SIDE MODULE...: SIDE is slab or pool.
insert_modules() {
	insert_side=$1
	shift
	for module; do
		# shellcheck disable=SC2086
		if [ "$insert_side" = slab ]; then
			modprobe "$module" ${parameters-}
		else
			insmod "$module.adapted" ${parameters-}
		fi
	done
}

# unload_client MODULE...: slab warns if a cache still has an object.
unload_client() {
	check_equal "no call was a misuse" 0 "$(sum_stat misuses)"
	check "$* unloads" remove_modules "$@"
	check_equal "no pool is left" "" "$(find $POOLS -name stats | grep -v /kmalloc-)"
}

# Under --icount the clock counts a nanosecond for each instruction, and skips idle time.
get_busy_nanoseconds() {
	awk '/^now at/ { now = $3 } /idle_sleeptime/ { printf "%.0f\n", now - $3; exit }' \
		/proc/timer_list
}

# run_step COMMAND...: a part of the workload. The client's memory peaks at the end of one.
run_step() {
	if [ -z "${measure-}" ]; then
		"$@"
		return
	fi
	step_start=$(get_busy_nanoseconds)
	"$@"
	instructions=$((instructions + $(get_busy_nanoseconds) - step_start))
	bytes=$(awk -v names="^(pool[0-9]+-)?(${caches:?})\$" \
		'$1 ~ names { sum += $6 * $15 * 4096 } END { print sum + 0 }' /proc/slabinfo)
	bytes=$((bytes + $(sum_stat overhead)))
	[ "$bytes" -le "$peak" ] || peak=$bytes
}

# compare_allocators MODULE...: run the workload on the kernel's own modules, then the adapted.
compare_allocators() {
	for round in 1 2; do
		for side in slab pool; do
			insert_modules $side "$@"
			instructions=0 peak=0
			run_workload
			echo "measured: round $round, $side: $instructions instructions, $peak bytes"
			[ $side = pool ] || slab_peak=$peak
			pool_count=$(find $POOLS -name stats | wc -l)
			remove_modules "$@"
		done
		check "round $round: the pools hold at most slab's memory and 32 KiB each" \
			[ "$peak" -le $((slab_peak + pool_count * 32768)) ]
	done
}

# load_client MODULE...: load the adapted modules, after measuring if that is asked for.
load_client() {
	# Otherwise a debugging kernel would never see the magazines.
	insmod pool.ko passthrough=0
	# This leaves their dependencies loaded.
	insert_modules slab "$@"
	remove_modules "$@"
	[ -z "${measure-}" ] || compare_allocators "$@"
	instructions=0 peak=0
	check "the adapted $* loads" insert_modules pool "$@"
}

# write_files DIRECTORY: small writes and overwrites of /tmp/data, which make many objects.
write_files() {
	for file in $(seq 12); do
		dd if=/tmp/data of="$1/$file" bs=$((100 + file)) count=400
		dd if=/tmp/data of="$1/$file" bs=77 skip="$file" seek=100 count=200 conv=notrunc
	done 2>/dev/null
	rm "$1/3" "$1/7"
}

get_checksums() (
	cd "$1" && md5sum -- [0-9]*
)

read_files() {
	mount -t "$@" /mnt
	get_checksums /mnt >/tmp/read
}

# check_file_system TYPE DEVICE: what is written reads back the same after a remount.
check_file_system() {
	if [ ! -d /mnt ]; then
		mkdir /mnt /tmp/expected
		seq 20000 >/tmp/data
		write_files /tmp/expected
	fi
	run_step mount -t "$@" /mnt
	run_step write_files /mnt
	run_step umount /mnt
	run_step read_files "$@"
	run_step umount /mnt
	check_equal "the checksums hold after a remount" \
		"$(get_checksums /tmp/expected)" "$(cat /tmp/read)"
}

run_dmsetup() {
	dmsetup --noudevsync "$@"
}

compare_device() {
	cmp "$1" "/tmp/$2"
}
