# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Clients and pool.ko unload with objects leaked, or still waiting for a grace period.
# kernels: stock rt
# needs: pool_client leaker

insmod pool.ko
insmod pool_client.ko
insmod leaker.ko
rmmod leaker
check_output "destroy reports how many objects are live" \
	'pool "leaker": destroyed with 3 live objects' dmesg
check_output "destroy returns -EBUSY" 'leaker: destroy returned -16' dmesg
check "the leaked pool stays listed" compare_stat leaker.leaked live = 3
check "it keeps only the chunks that are in use" compare_stat leaker.leaked chunks -le 3
check_output "the summary shows it" leaker.leaked cat /sys/kernel/debug/pool/summary

# A call into the unloaded client would oops from here on.
echo 2 >/proc/sys/vm/drop_caches
check "a leaked object is intact, and can be freed late" run_client free 1 shrink 0
check "a late free is counted" compare_stat leaker.leaked live = 2
check "a late free releases its chunk" compare_stat leaker.leaked chunks -le 2
check "the other leaked objects are intact" run_client free 2
check "the last free releases the pool" wait_until 30 [ ! -e /sys/kernel/debug/pool/leaker.leaked ]

run_client create 64 alloc 1000 rcu_reader 700 free_rcu 1000
rmmod pool_client
check "pool.ko unloads straight after deferred frees" rmmod pool
check_equal "destroy waits for the reader, and reports no leak" \
	"reader unlocks destroy returned 0" "$(dmesg | sed -n 's/.*pool_client: //p' | xargs)"

insmod pool.ko
insmod pool_client.ko
run_client create 64 alloc 5 leak 2
rmmod pool_client
check "pool.ko unloads with objects leaked" rmmod pool
check_output "unloading logs the leak" \
	'pool "pool_client.*leaking the chunks of 2 live objects' dmesg
check "pool.ko loads again after a leak" insmod pool.ko
