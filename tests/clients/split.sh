# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# A file that was not adapted can free an adapted file's objects, and destroy its cache.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh

insmod pool.ko
check "the module loads" insmod split.adapted
check_output "an adapted file keeps its pr_fmt and DEBUG" "own prefix: a debug line" dmesg
check_equal "the adapted files, and only they, allocate from the pool" 8 \
	"$(get_pool_stat split_item allocs)"
unload_client split
