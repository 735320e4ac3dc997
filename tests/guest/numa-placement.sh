# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Objects are on the node that __GFP_THISNODE, the memory policy or the cpuset requires.
# tier: full
# needs: gfp_client bind_memory
# nodes: 2
# timeout: 300

# run_bound METHOD VERB NUMBER...: run the verbs in a task whose memory is bound to node 1.
run_bound() {
	method=$1
	shift
	if [ "$method" = MPOL_BIND ]; then
		bind_memory 1 sh -c "echo $* >/sys/module/gfp_client/parameters/run"
	else
		(echo 0 >/sys/fs/cgroup/bound/cgroup.procs && run_verbs "$@")
	fi
}

# check_thisnode CPU KIND SIZE COUNT: the allocator first grows for node 1 while that is full.
check_thisnode() {
	name="$2, $3 bytes, from CPU $1"
	taskset -pc "$1" $$ >/dev/null
	create_allocator "$2" "$3"
	run_verbs alloc 1 exhaust_node 0 alloc_preferred "$4"
	check "$name: without __GFP_THISNODE a full node is only a preference" \
		[ $(($(get_result 1) == $4 && $(get_result 2) > 0)) = 1 ]
	run_verbs free_most 0 alloc_thisnode "$4"
	check_equal "$name: no object is misplaced while the node is full" 0 "$(get_result 2)"
	run_verbs free "$(get_result 1)" release_pages 0 alloc_thisnode "$4"
	echo "$name: $(get_result 2) of $(get_result 1) objects are misplaced"
	check_equal "$name: all objects are on the node once it has memory" "$4,0" "$(get_result 1,2)"
}

load_client gfp_client
run_verbs select_node 1
for kind in slab plain kmalloc limited reserve passthrough; do
	check_thisnode 0 $kind 256 1500
	check_thisnode 1 $kind 256 1500
done
check_thisnode 1 heap 256 1500
check_thisnode 1 heap 10000 200

echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/bound
echo 1 >/sys/fs/cgroup/bound/cpuset.mems
echo 0 >/sys/fs/cgroup/bound/cpuset.cpus
taskset -pc 0 $$ >/dev/null
for method in MPOL_BIND cpuset; do
	for kind in slab plain kmalloc limited heap; do
		create_allocator $kind 256
		run_bound "$method" alloc 5000
		misplaced=$(get_result 2)
		run_bound "$method" free_most 0 churn 2000
		misplaced=$((misplaced + $(get_result 1)))
		held_kib=$(get_trace_kib)
		echo "$kind, $method: $misplaced objects misplaced, $held_kib KiB held"
		if [ $kind = slab ]; then
			slab_misplaced=$misplaced slab_kib=$held_kib
			continue
		fi
		check "$kind, $method: no more objects are misplaced than on slab" \
			[ "$misplaced" -le "$slab_misplaced" ]
		check "$kind, $method: churn holds at most twice slab's memory" \
			[ "$held_kib" -le $((2 * slab_kib)) ]
	done
done
rmdir /sys/fs/cgroup/bound
