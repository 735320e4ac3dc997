# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2154
# Measures one workload in a guest. scripts/workloads puts the variables in front of this file.
# The module is $module.slab without the adapter, and $module.pool with it.

POOLS=/sys/kernel/debug/pool

# Prints the bytes of the slabs of $caches, and of the pools' own memory.
cat >/tmp/get_bytes <<SCRIPT
awk '\$1 ~ /^(pool[0-9]+-)?($caches)\$/ { sum += \$6 * \$15 * 4096 }
	\$1 == "overhead" { sum += \$2 }
	END { print sum + 0 }' /proc/slabinfo \$(find $POOLS -name stats 2>/dev/null)
SCRIPT

# load_side SIDE: every measurement starts with new caches and pools.
load_side() {
	[ "$1" = slab ] || insmod pool.ko
	insmod "$module.$1"
	[ "$name" != ext4 ] || mount -t ext4 /dev/ram0 /mnt
}

unload_side() {
	[ "$name" != ext4 ] || umount /mnt
	[ "$1" = slab ] || cat $POOLS/*/stats | awk '{ sum[$1] += $2 }
		END { exit !(sum["allocs"] && !sum["misuses"]) }' ||
		report fail "the pools of $name saw a misuse, or no allocation"
	rmmod "$module"
	[ "$1" = slab ] || rmmod pool
}

# run_input ARGUMENT...
run_input() {
	workload "$name" "$order" "${input%x*}" "${input#*x}" "$seed" "$idle_seconds" "$@"
}

# measure_cost SIDE
measure_cost() {
	load_side "$1"
	sleep "$idle_seconds"
	run_input >>"/tmp/$1"
	unload_side "$1"
}

# print_row SIDE UNIT VALUE
print_row() {
	[ "$1" = slab ] && allocator=slub,peer || allocator=adapter,ours
	echo "real-$name,$order,${input%x*},${input#*x},$allocator,$2,$3"
}

# Reading the statistics would disturb the clock, so this is a run of its own.
print_peak() {
	for cache in /sys/kernel/slab/kmalloc-[0-9]*; do
		echo 1 >"$cache/shrink"
	done
	initial_bytes=$(sh /tmp/get_bytes)
	load_side "$1"
	run_input "sh /tmp/get_bytes" >/tmp/samples
	unload_side "$1"
	print_row "$1" bytes $(($(sort -n /tmp/samples | tail -n 1) - initial_bytes))
}

print_input() {
	if [ "$name" = ext4 ]; then
		# This creates the files.
		load_side slab
		run_input true
		unload_side slab
	fi
	rm -f /tmp/slab /tmp/pool
	for _ in $(seq "$repeat_count"); do
		measure_cost slab
		measure_cost pool
	done
	for side in slab pool; do
		print_row $side "$unit" "$(sort -n /tmp/$side | sed -n $(((repeat_count + 1) / 2))p)"
	done
	[ "$unit" = instructions ] || return 0
	print_peak slab
	print_peak pool
}

insmod busy_clock.ko
if [ "$module" != workload ]; then
	# The disks are sparse. The kernel's own module leaves its dependencies loaded.
	modprobe brd rd_nr=2 rd_size=$((512 << 20))
	modprobe "$module"
	rmmod "$module"
fi
if [ "$name" = ext4 ]; then
	mkdir /mnt
	! kernel_has CRYPTO_CRC32C || modprobe crc32c
	/usr/bin/mke2fs -q -b 4096 -N 1024 -O extent,sparse_super,large_file,uninit_bg /dev/ram0 4G
fi
for input in $inputs; do
	for order in sequential scattered; do
		print_input
	done
done
