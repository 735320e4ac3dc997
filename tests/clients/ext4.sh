# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# ext4 and jbd2 on brd, with metadata checksums.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh
caches='ext4_.*|jbd2_.*|extent_status|pending_reservation|bio_post_read_ctx'

run_workload() {
	/usr/bin/mke2fs -qF -t ext4 -O has_journal,extent,metadata_csum /dev/ram0
	check_file_system ext4 /dev/ram0
	check "e2fsck finds no error" e2fsck -fn /dev/ram0
}

modprobe crc32c
modprobe brd rd_nr=1 rd_size=65536
load_client jbd2 ext4
run_workload
check_min_allocs jbd2_journal_handle 100
check_min_allocs ext4_inode_cache 12
check_magazines_used
unload_client jbd2 ext4
