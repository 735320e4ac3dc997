# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# With default options, a KASAN kernel reports a client's bugs in pool objects.
# kernels: debug
# needs: buggy
# append: kmemleak=off
# alone: yes

# check_reported NAME PATTERN: the kernel log matches PATTERN. Clears the log.
check_reported() {
	check_output "$1" "$2" dmesg -c
}

insmod pool.ko
check_equal "pass-through is the default" Y "$(cat /sys/module/pool/parameters/passthrough)"
insmod buggy.ko
send_command buggy alloc 1
expect_splat 1 'KASAN: slab-out-of-bounds in write_widget'
send_command buggy write 100
check_reported "a write one byte past the end is reported" 'BUG: KASAN: slab-out-of-bounds'
send_command buggy free 1
expect_splat 1 'KASAN: slab-use-after-free in read_widget'
send_command buggy read 0
check_output "a report names the client that freed" ' free_widget' dmesg
check_reported "a read after free is reported" 'BUG: KASAN: slab-use-after-free'

# A double free is identified only on the CPU of the first free.
taskset -p 1 $$ >/dev/null
send_command buggy alloc 1
send_command buggy free 1
expect_splat 1 'pool "widgets": double free'
expect_splat 1 'KASAN: slab-use-after-free'
send_command buggy double_free 0
check_reported "a double free is reported, with the allocation stack" ' alloc_widget'
check_equal "the double free is not counted as a free" 2 "$(get_pool_stat widgets frees)"
rmmod buggy

for kind in typesafe region; do
	insmod buggy.ko kind=$kind
	send_command buggy alloc 2
	check_output "a $kind pool is debugged instead" alloc_widget \
		cat /sys/kernel/debug/pool/widgets/objects
	send_command buggy free 1
	expect_splat 1 'pool "widgets": double free'
	send_command buggy double_free 0
	check_reported "a $kind pool reports a double free with its history" 'Freed by:'
	if [ $kind = typesafe ]; then
		send_command buggy alloc 1
		send_command buggy write 100
		expect_splat 1 'pool "widgets": red zone overwritten'
		send_command buggy free 1
		check_reported "a typesafe pool reports an overflow" 'changed at offset 100 '
	fi
	send_command buggy free 1
	rmmod buggy
done
