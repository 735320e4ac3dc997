# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The bridge with both adapters: it learns addresses in softirq context, from a veth pair
# inside the guest, and frees them through RCU.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh
caches='net_bridge_fdb_entry|bridge_fdb_cache'
ADDRESSES=4000

count_entries() {
	echo $(($(wc -c </sys/class/net/br0/brforward) / 16))
}

# The port has entries of its own: one more on a kernel with VLAN filtering.
has_learned_entries() {
	[ "$(count_entries)" = $((port_entries + $1)) ]
}

flush_entries() {
	echo 1 >/sys/class/net/br0/bridge/flush
	# Let the RCU callbacks run. Idle time is not measured.
	sleep 1
}

is_forwarding() {
	[ "$(cat /sys/class/net/veth1/brport/state)" = 3 ]
}

run_workload() {
	brctl addbr br0
	ip link add type veth
	brctl addif br0 veth1
	for link in veth0 veth1 br0; do
		ip link set $link up
	done
	wait_until 30 is_forwarding
	port_entries=$(count_entries)
	for pass in 1 2; do
		run_step send_frames veth0 $ADDRESSES
		check "the bridge learns every address, pass $pass" \
			wait_until 30 has_learned_entries $ADDRESSES
		run_step flush_entries
		check "a flush removes them, pass $pass" has_learned_entries 0
	done
	ip link del veth0
	ip link del br0
}

modprobe veth
# Otherwise the links would announce addresses of their own.
[ ! -d /proc/sys/net/ipv6 ] || echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6

load_client bridge
run_workload
check_min_allocs "$(find $POOLS -name '*bridge_fdb*' | sed 's|.*/||')" $((2 * ADDRESSES))
unload_client bridge
