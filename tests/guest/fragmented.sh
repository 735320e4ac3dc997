# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# When every allocation above order 0 fails, objects that fit a page still work.
# kernels: rt
# needs: pool_client

# The commands run in this task, and only this task's allocations fail.
run_with_faults() (
	echo 1 >/proc/self/make-it-fail
	run_client "$@"
)

insmod pool.ko
insmod pool_client.ko
cd /sys/kernel/debug/fail_page_alloc || exit
echo Y >task-filter
echo N >ignore-gfp-wait
echo 1 >min-order
echo 0 >verbose
echo -1 >./times
echo 100 >probability

for size in 64 3072; do
	run_client create $size
	dmesg -c >/dev/null
	check "$size-byte objects need no high-order page" run_with_faults alloc $((4000000 / size))
	check "every chunk of them is one page" \
		compare_stat pool_client chunks -ge $(($(get_pool_stat pool_client bytes_live) / 4096))
	check_equal "nothing is logged for them" "" "$(dmesg)"
	run_client free 100000 destroy 0
done

run_client create 65536
check_fails "a 64 KiB object is refused" \
	'annot allocate memory|ut of memory' run_with_faults alloc 1
check "the refusal is counted" compare_stat pool_client failures -ge 1
echo 0 >probability
check "the pool works again afterwards" run_client alloc 1 free 1 shrink 0
