# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# btrfs on brd, with both adapters.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh
caches='btrfs_.*'

run_workload() {
	mkfs.btrfs -qf /dev/ram0 >/dev/null
	check_file_system btrfs /dev/ram0
	check "btrfs check finds no error" btrfs check --check-data-csum /dev/ram0
}

modprobe crc32c
modprobe brd rd_nr=1 rd_size=131072
load_client btrfs
run_workload
check_min_allocs btrfs_path 100
check_min_allocs btrfs_extent_state 7000
check_magazines_used
unload_client btrfs
