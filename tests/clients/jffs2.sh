# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# jffs2 on mtdram.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh
caches='jffs2_.*'

run_workload() {
	# A blank device mounts with no mkfs.
	modprobe mtdram total_size=8192 erase_size=128
	check_file_system jffs2 mtd0
	rmmod mtdram
}

load_client jffs2
run_workload
check_min_allocs jffs2_full_dnode 7000
check_min_allocs jffs2_node_frag 7000
check_min_allocs jffs2_inode_cache 12
check_magazines_used
unload_client jffs2
