# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC3028
# Concurrent stress with CPU hotplug, followed by exact leak checks. scripts/torture sets the
# torture_ variables on the kernel command line. kmemleak would disable itself under the memory
# pressure, so slab's owner tracking finds leaked metadata, and page_scanner leaked pages.
# kernels: debug rt kcsan uml-smp
# needs: pool_torture page_scanner static_pool
# cpus: 8
# nodes: 2
# mem: 512
# append: kmemleak=off slub_debug=U,kmalloc-*,pool_*
# timeout: 600
# alone: yes

POOLS=/sys/kernel/debug/pool

count_tagged_pages() {
	cat /sys/module/page_scanner/parameters/tagged_count
}

# Print "COUNT CALL_SITE" for the live kmalloc objects that modules allocated. The symbol of an
# unloaded module prints as an address. Objects from kvmalloc() are attributed to its caller.
list_module_allocations() {
	# Shrinking a cache flushes KASAN's quarantine, whose objects count as allocated.
	if kernel_has KASAN; then
		for cache in /sys/kernel/slab/kmalloc-*; do
			echo 1 >"$cache/shrink"
		done
	fi
	awk '
		function is_module(symbol, suffix) { return symbol ~ /^0x/ || suffix ~ /^\[/ }
		$1 ~ /^[0-9]+$/ {
			count = $1
			in_kvmalloc = $2 ~ /kvmalloc/
			if (is_module($2, $3))
				print count, $2, $3
			next
		}
		in_kvmalloc && $1 !~ /alloc.*noprof|kv?malloc/ {
			in_kvmalloc = 0
			if (is_module($1, $2))
				print count, $1, $2
		}' /sys/kernel/debug/slab/kmalloc-*/alloc_traces
}

has_slab_tracking() {
	grep -q slub_debug=U /proc/cmdline && kernel_has SLUB_DEBUG
}

has_no_module_allocations() {
	list_module_allocations >/tmp/allocations
	[ ! -s /tmp/allocations ]
}

has_no_tagged_pages() {
	[ "$(count_tagged_pages)" = 0 ]
}

has_no_pools() {
	[ "$(ls $POOLS)" = summary ]
}

toggle_random_cpu() {
	cpu=/sys/devices/system/cpu/cpu$((1 + RANDOM % (cpu_count - 1)))
	[ -e "$cpu/online" ] || return 0
	# Hotplug may fail under memory pressure.
	! echo $((1 - $(cat "$cpu/online"))) >"$cpu/online" || hotplug_count=$((hotplug_count + 1))
}

cpu_count=$(nproc)
insmod page_scanner.ko
# Pools with default options pass through only where KASAN then checks them.
if kernel_has KASAN; then
	modprobe pool
else
	modprobe pool passthrough=0
fi
insmod static_pool.ko
if require_option TRACEPOINTS "the page scan detects chunks that no client has tagged"; then
	check "the page scan detects chunks that no client has tagged" \
		[ "$(count_tagged_pages)" -ge "$(get_pool_stat static_pool chunks)" ]
fi
if has_slab_tracking; then
	check_output "the slab scan detects the metadata of a live pool" '\[pool\]' \
		list_module_allocations
fi
rmmod static_pool
grep -H . /sys/module/pool/parameters/passthrough
insmod pool_torture.ko seed="${torture_seed:=1}" concurrency="${torture_concurrency:-2}"
RANDOM=$torture_seed hotplug_count=0
deadline=$(($(date +%s) + ${torture_seconds:-60}))
while [ "$(date +%s)" -lt "$deadline" ] && grep -q N /sys/module/pool_torture/parameters/failed; do
	toggle_random_cpu
	echo 2 >/proc/sys/vm/drop_caches
	# A pool may be destroyed while its files are read.
	cat $POOLS/summary $POOLS/*/fill $POOLS/*/classes $POOLS/*/objects >/dev/null 2>&1 || :
	sleep 1
	[ ! -e "$cpu/online" ] || [ $((RANDOM % 4)) = 0 ] || grep -q 1 "$cpu/online" ||
		echo 1 >"$cpu/online" || :
done
check "the page scan detects the chunks of live pools" [ "$(count_tagged_pages)" -gt 0 ]
rmmod pool_torture

check_output "the canaries, the counters and the validator agree" 'pool_torture: .* passed' dmesg
dmesg | sed -n 's/.*pool_torture: count //p' >/tmp/counts
check "the module reports its event counts" [ -s /tmp/counts ]
xargs </tmp/counts
require_option X86_LOCAL_APIC "NMIs allocated" || sed -i /^nmi_allocs/d /tmp/counts
check_equal "every type of event occurred" "" "$(awk '!$2 { print $1 }' /tmp/counts)"
if kernel_has HOTPLUG_CPU; then
	check "CPU hotplug occurred" [ $hotplug_count -gt 0 ]
else
	skip "CPU hotplug occurred"
fi
check "a pool destroyed with live objects is released by the last free" wait_until 30 has_no_pools
rmmod pool
# kfree_rcu() batches its frees for several seconds, and a large object has pages of its own.
check "no page is leaked" wait_until 30 has_no_tagged_pages
echo "tagged pages: $(count_tagged_pages)"
if has_slab_tracking; then
	check "no kmalloc object is leaked" wait_until 30 has_no_module_allocations
	cat /tmp/allocations
else
	skip "no kmalloc object is leaked"
fi
