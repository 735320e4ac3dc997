# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The tracepoints, through tracefs.
# kernels: stock
# needs: static_pool

tracing=/sys/kernel/tracing
alloc_and_free() {
	echo 1 >/sys/module/static_pool/parameters/alloc_and_free
}
count_events() {
	grep -c " pool_$1: .*static_pool" $tracing/trace || true
}

insmod pool.ko
insmod static_pool.ko
alloc_and_free
echo >$tracing/trace
echo 1 >$tracing/events/pool/enable
alloc_and_free
check_equal "a warm pool traces each alloc and free" \
	"1 1" "$(count_events alloc) $(count_events free)"

echo 1000 >/sys/kernel/debug/pool/static_pool/reserve
echo 8 >/sys/kernel/debug/pool/static_pool/reserve
echo 1 >/sys/kernel/debug/pool/static_pool/shrink
echo 100 >/sys/kernel/debug/pool/static_pool/limit
alloc_and_free 2>/dev/null || true
for event in grow release wait failure; do
	check "pool_$event fires" [ "$(count_events $event)" -gt 0 ]
done
check_equal "events show no kernel address" "" "$(grep -E 'ffff[0-9a-f]{12}' $tracing/trace)"

echo 0 >/sys/kernel/debug/pool/static_pool/limit
echo 0 >$tracing/events/pool/enable
echo >$tracing/trace
alloc_and_free
check_equal "nothing is traced once they are off" 0 "$(count_events '[a-z]*')"
