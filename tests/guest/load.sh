# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# pool.ko and every sample load, work and unload, and leave nothing behind.
# kernels: all
# needs: samples
# files: samples

has_enough_frees() {
	[ "$(get_pool_stat conn_table frees)" -gt 2000 ]
}

is_empty() {
	[ "$(get_pool_stat conn_table live)" = 0 ]
}

check "pool.ko loads" insmod pool.ko
check "an LVM volume group named pool can be activated afterwards" mkdir /dev/pool
check "loading creates /dev/pool-control" [ -c /dev/pool-control ]

for source in samples/*.c; do
	sample=$(basename "$source" .c)
	[ "$sample" = "${sample%.mod}" ] || continue
	[ "$sample" != edu_dma ] || require_option PCI "the edu_dma sample" || continue
	check "the $sample sample loads" insmod "$sample.ko"
	check "the $sample sample unloads" rmmod "$sample"
done

insmod conn_table.ko
check_fails "pool.ko stays while a client is loaded" 'temporarily unavailable' rmmod pool
if require_option DEBUG_FS "a client's statistics"; then
	check "a client's traffic shows in its statistics" wait_until 60 has_enough_frees
	check_output "the summary lists a client's pool" \
		conn_table cat /sys/kernel/debug/pool/summary
	echo 0 >/sys/module/conn_table/parameters/connections
	check "nothing is live once a client has freed everything" wait_until 60 is_empty
fi
rmmod conn_table

check "pool.ko unloads" rmmod pool
check "unloading removes /dev/pool-control" [ ! -e /dev/pool-control ]
if require_option DEBUG_FS "unloading removes the debugfs directory"; then
	check "unloading removes the debugfs directory" [ ! -e /sys/kernel/debug/pool ]
fi
check "pool.ko loads a second time, while the volume group is active" insmod pool.ko
check "the device exists beside the volume group" [ -c /dev/pool-control ]
rmdir /dev/pool
