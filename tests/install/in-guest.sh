# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Load what each installation method built.

for method in deb dkms make; do
	insmod "installed/$method/pool.ko"
	insmod "installed/$method/conn_table.ko"
	check "$method: the sample allocates" wait_until 10 \
		sh -c "installed/$method/poolctl list -n -o live | grep -q '[1-9]'"
	# For promtool, on the host.
	[ $method != deb ] || installed/deb/poolctl metrics
	rmmod conn_table
	check "$method: both unload" rmmod pool
done
