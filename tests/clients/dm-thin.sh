# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# dm-thin on brd: a snapshot keeps its contents while its origin is overwritten.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh
caches='dm_thin_new_mapping'
SECTORS=16384
BLOCK_SECTORS=128

# write_blocks FILE: one block at a time, so that each mapping is freed before the next.
write_blocks() {
	dd if="/tmp/$1" of=/dev/mapper/origin bs=$((BLOCK_SECTORS * 512)) oflag=direct 2>/dev/null
}

run_workload() {
	dd if=/dev/zero of=/dev/ram0 bs=4096 count=1 conv=fsync 2>/dev/null
	run_dmsetup create pool --table "0 65536 thin-pool /dev/ram0 /dev/ram1 $BLOCK_SECTORS 0"
	run_dmsetup mknodes
	run_dmsetup message pool 0 create_thin 0
	run_dmsetup create origin --table "0 $SECTORS thin /dev/mapper/pool 0"
	run_dmsetup mknodes
	run_step write_blocks old
	run_dmsetup suspend origin
	run_dmsetup message pool 0 create_snap 1 0
	run_dmsetup resume origin
	run_dmsetup create snapshot --table "0 $SECTORS thin /dev/mapper/pool 1"
	run_dmsetup mknodes
	run_step write_blocks new
	check "the snapshot holds the old data" compare_device /dev/mapper/snapshot old
	check "the origin holds the new data" compare_device /dev/mapper/origin new
	for device in snapshot origin pool; do
		run_dmsetup remove $device
	done
}

dd if=/dev/urandom of=/tmp/old bs=512 count=$SECTORS 2>/dev/null
dd if=/dev/urandom of=/tmp/new bs=512 count=$SECTORS 2>/dev/null
modprobe crc32c
modprobe brd rd_nr=2 rd_size=32768

load_client dm-thin-pool
run_workload
check_min_allocs dm_thin_new_mapping $((2 * SECTORS / BLOCK_SECTORS))
check_magazines_used
unload_client dm-thin-pool
