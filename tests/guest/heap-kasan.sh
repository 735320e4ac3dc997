# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# With default options, KASAN reports a client's bugs in heap blocks of every size.
# One CPU, so that no other can reallocate the pages of a block before the stale access.
# kernels: debug
# needs: heap_client
# cpus: 1
# timeout: 600
# alone: yes

insmod pool.ko
for size in 97 10001 40001 100001; do
	insmod heap_client.ko
	send_command heap_client alloc $size
	expect_splat 1 'KASAN: slab-out-of-bounds'
	send_command heap_client write $size
	expect_splat 1 'KASAN: (slab-)?use-after-free'
	send_command heap_client read_after_free 0
	send_command heap_client alloc $size
	expect_splat 1 'pool "client": double free'
	expect_splat 1 'KASAN: (slab-)?use-after-free'
	send_command heap_client double_free 0
	check_equal "a second free of $size bytes is refused" 1 "$(get_pool_stat client misuses)"
	send_command heap_client destroy 0
	rmmod heap_client
done
check_equal "KASAN reports each overflow, stale read and double free" 12 \
	"$(dmesg | grep -c 'BUG: KASAN')"
check_output "a report names the client that allocated" heap_client_alloc dmesg
