# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# nf_conntrack, whose cache is type-safe, on flows over the loopback device of the guest.

# shellcheck source=tests/clients/lib.sh
. ./lib.sh
caches='nf_conntrack.*'
parameters=enable_hooks=1
FLOWS=2000

# Reading the table removes the entries that have expired.
has_no_flows() {
	! grep -q udp /proc/net/nf_conntrack
}

run_workload() {
	echo 3 >/proc/sys/net/netfilter/nf_conntrack_udp_timeout
	for pass in 1 2; do
		check "every datagram arrives intact, pass $pass" run_step send_datagrams $FLOWS
		check "the last flow is tracked" grep -q "sport=$((10000 + FLOWS)) " /proc/net/nf_conntrack
		# In the second pass, each datagram replaces an entry that has expired.
		[ "$pass" = 2 ] || sleep 3
	done
	check "the flows expire" wait_until 60 has_no_flows
}

modprobe crc32c
ip link set lo up
load_client nf_conntrack
run_workload
check_min_allocs nf_conntrack $((2 * FLOWS))
check_magazines_used
unload_client nf_conntrack
