# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Malformed requests from four threads, while a module's pool is recreated and debugfs is read.
# kernels: debug
# needs: static_pool ioctl_fuzz

insmod pool.ko
touch /tmp/fuzzing
while [ -e /tmp/fuzzing ]; do
	! insmod static_pool.ko || touch /tmp/loaded
	cat /sys/kernel/debug/pool/summary /sys/kernel/debug/pool/*/fill || true
	rmmod static_pool || true
	sleep 1
done >/dev/null 2>&1 &

check "malformed requests get documented errors" ioctl_fuzz 1 1500
rm /tmp/fuzzing
wait
check "the client module was loaded during the run" rm /tmp/loaded
check_equal "no pool outlives its descriptor" summary "$(ls /sys/kernel/debug/pool)"
