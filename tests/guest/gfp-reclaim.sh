# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# A heap's first use of a size does not wait for a task that is in reclaim.
# needs: gfp_client
# mem: 256
# tier: full
# alone: yes

load_client gfp_client
scope=0
for name in GFP_NOFS GFP_NOIO memalloc_nofs_save; do
	for kind in slab heap; do
		create_allocator $kind 64
		run_verbs first_use_in_reclaim $scope
		check_equal "$kind, $name: reclaim can wait for the caller" 1 "$(get_result 1)"
		check_equal "$kind, $name: no size fails" 0 "$(get_result 2)"
	done
	scope=$((scope + 1))
done
