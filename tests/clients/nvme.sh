# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The NVMe driver with the adapter: the device reads its PRP lists from pool objects.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh
DISK=/dev/nvme0n1

# copy_part INDEX BLOCK_KIB: write 6 MiB of the data to its own offset, and read it back.
copy_part() {
	count=$((6144 / $2))
	dd if=/tmp/data of=$DISK bs="$2"k count=$count skip=$(($1 * count)) seek=$(($1 * count)) \
		oflag=direct conv=notrunc
	dd if=$DISK of=/tmp/read bs="$2"k count=$count skip=$(($1 * count)) seek=$(($1 * count)) \
		iflag=direct conv=notrunc
} 2>/dev/null

# Requests of up to 128 KiB use the driver's small pool, and longer ones its page pool.
run_workload() {
	dd if=/dev/urandom of=/tmp/data bs=1M count=24 2>/dev/null
	: >/tmp/read
	index=0
	for block_kib in 16 96 256 512; do
		copy_part $index $block_kib &
		index=$((index + 1))
	done
	wait
	expected=$(md5sum </tmp/data)
	check_equal "four concurrent jobs read what they wrote" "$expected" "$(md5sum </tmp/read)"
	check_equal "the disk has the same checksum" "$expected" \
		"$(dd if=$DISK bs=1M count=24 iflag=direct 2>/dev/null | md5sum)"
}

# find_pool OBJECT_SIZE: the driver's names for its pools depend on the kernel.
find_pool() {
	basename "$(dirname "$(grep -lE "^object_size +$1\$" "$POOLS"/*/stats)")"
}

has_no_live_objects() {
	[ "$(sum_stat live)" = 0 ]
}

insmod pool.ko
# Not the kernel's own driver, which could not be unloaded until it has scanned the device.
modprobe nvme-core
# With a scatter-gather list, a request that the IOMMU makes contiguous would need no object.
check "the adapted nvme loads" insmod nvme.adapted sgl_threshold=0
check "the disk appears" wait_until 60 [ -b $DISK ]
[ -z "${expect_iommu-}" ] ||
	check_output "the IOMMU translates" '^DMA' cat /sys/class/nvme/nvme0/device/iommu_group/type

run_workload
check_min_allocs "$(find_pool 256)" 800
# An IOMMU limits requests to 128 KiB.
[ "$(cat /sys/block/nvme0n1/queue/max_hw_sectors_kb)" -le 128 ] ||
	check_min_allocs "$(find_pool 4096)" 60
check_equal "no allocation failed" 0 "$(sum_stat failures)"

for pool in "$POOLS"/*/shrink; do
	echo 1 >"$pool"
done
check_equal "an operator can release every chunk" 0 "$(sum_stat chunks)"
run_workload
check "nothing is live when the disk is idle" wait_until 60 has_no_live_objects
unload_client nvme
