# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Allocation and free in real NMIs, on pools with and without POOL_NMI_SAFE.
# kernels: stock debug rt kcsan
# needs: nmi_client poolctl

run_nmi_client() {
	taskset -c 1 sh -c 'echo "$@" >/sys/module/nmi_client/parameters/run' sh "$@"
}

get_client_count() {
	cat "/sys/module/nmi_client/parameters/$1"
}

insmod pool.ko
insmod nmi_client.ko reserve=500
check_output "poolctl shows the flag" '^nmi$' poolctl list -n -o flags nmi
poolctl shrink nmi
run_nmi_client alloc 1000
check_equal "one NMI gets exactly the reserve after a shrink" 500 "$(get_client_count nr_held)"
check "the stock is refilled" wait_until 20 compare_stat nmi reserved -eq 1000
run_nmi_client alloc 500
check_equal "the next NMI gets as many" 1000 "$(get_client_count nr_held)"

expect_splat 1 'pool "nmi": foreign pointer'
expect_splat 1 'pool "nmi": interior pointer'
run_nmi_client free_invalid 0
expect_splat 1 'pool "nmi": double free'
check "the stock is refilled again" wait_until 20 compare_stat nmi reserved -eq 1000
run_nmi_client free 300 repeat_frees 300 free_rcu 300 repeat_frees 300
check_equal "every invalid free in an NMI is refused" 1202 "$(get_pool_stat nmi misuses)"
run_nmi_client free 400
check "every valid free in an NMI succeeds" wait_until 20 compare_stat nmi live -eq 0
check "a steady load of NMIs alone reaches the fastpath" run_nmi_client wait_for_fastpath 0
expect_splat 1 'pool "nmi": unsupported call in NMI'
run_nmi_client control 0
check_equal "statistics and faults are refused in an NMI" 1204 "$(get_pool_stat nmi misuses)"
check "the pool is valid" poolctl check nmi
rmmod nmi_client

for options in reserve=64 'reserve=64 limit=1000' 'reserve=64 limit=64'; do
	# shellcheck disable=SC2086
	insmod nmi_client.ko $options
	check "$options: NMIs interrupt the pool's own calls" run_nmi_client stress 5
	echo "$options: $(cd /sys/module/nmi_client/parameters && grep . ./*_hits nmi_allocs | xargs)"
	check "$options: they allocate" [ "$(get_client_count nmi_allocs)" -gt 100 ]
	check_equal "$options: no object has two owners" 0 "$(get_client_count owner_errors)"
	check_equal "$options: the counters balance" \
		"$(get_client_count nr_held)" "$(get_pool_stat nmi live)"
	check "$options: the pool is valid" poolctl check nmi
	rmmod nmi_client
done
check_equal "destroy collects the objects that an NMI has just freed" \
	summary "$(ls /sys/kernel/debug/pool)"

taskset -c 1 insmod nmi_client.ko nmi_safe=0 reserve=8
expect_splat 1 'pool "nmi": unsupported call in NMI'
run_nmi_client alloc 1
check_equal "another pool refuses an allocation" 0 "$(get_client_count nr_held)"
# CPU 0 has never used the pool, so these frees cannot take the fastpath.
run_nmi_client task_alloc 2 free 1 free_rcu 1
check_equal "it refuses frees, and counts each call" "2 3" \
	"$(get_pool_stat nmi live) $(get_pool_stat nmi misuses)"
run_nmi_client task_repeat_frees 2
check_equal "the refused objects can still be freed" 0 "$(get_pool_stat nmi live)"
expect_splat 1 'pool "nmi_heap": unsupported call in NMI'
run_nmi_client use_heap 0
check_equal "a heap refuses every call" "0 6" \
	"$(get_client_count nmi_allocs) $(get_pool_stat nmi_heap misuses)"
check "NMIs inside another pool's locks do not deadlock" run_nmi_client stress 5
check_equal "they give no object two owners" 0 "$(get_client_count owner_errors)"
check "they leave that pool valid" poolctl check nmi
