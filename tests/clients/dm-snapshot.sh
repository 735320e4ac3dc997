# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# dm-snapshot: a snapshot keeps its contents while its origin is
# overwritten, also when the pool behind its mempool cannot grow.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh
caches='dm_exception|dm_snap_pending_exception'
SECTORS=16384
CHUNKS=$((SECTORS / 8))

# write_device DEVICE FILE
write_device() {
	dd if="/tmp/$2" of="$1" bs=1M conv=fsync 2>/dev/null
}

take_snapshot() {
	write_device /dev/ram0 old
	dd if=/dev/zero of=/dev/ram1 bs=4096 count=1 conv=fsync 2>/dev/null
	run_dmsetup create snapshot --table "0 $SECTORS snapshot /dev/ram0 /dev/ram1 P 8"
	# Second, so that it learns the chunk size, and splits large writes.
	run_dmsetup create origin --table "0 $SECTORS snapshot-origin /dev/ram0"
	run_dmsetup mknodes
}

check_and_remove() {
	check "the snapshot holds the old data$1" compare_device /dev/mapper/snapshot old
	check "the origin holds the new data$1" compare_device /dev/mapper/origin new
	run_step run_dmsetup remove snapshot
	run_dmsetup remove origin
}

run_workload() {
	take_snapshot
	run_step write_device /dev/mapper/origin new
	check_and_remove ""
}

dd if=/dev/urandom of=/tmp/old bs=512 count=$SECTORS 2>/dev/null
dd if=/dev/urandom of=/tmp/new bs=512 count=$SECTORS 2>/dev/null
modprobe brd rd_nr=2 rd_size=16384

load_client dm-snapshot
run_workload
check_min_allocs dm_exception $CHUNKS
check_magazines_used
# With KASAN a mempool stays on slab, which then poisons its elements.
if kernel_has KASAN; then
	unload_client dm-snapshot
	exit
fi
check_min_allocs dm_snap_pending_exception $CHUNKS

# Only this pool: without memory for a finished exception, dm drops the snapshot by design.
take_snapshot
poolctl shrink dm_snap_pending_exception
poolctl set dm_snap_pending_exception --fault backing --percent 100
write_device /dev/mapper/origin new
check "the injected faults occurred" [ "$(get_pool_stat dm_snap_pending_exception failures)" -gt 0 ]
check_and_remove " while the pool cannot grow"
unload_client dm-snapshot
