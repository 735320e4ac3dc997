# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Heaps as an operator sees them: debugfs, debug mode, charges and leaks; and the samples.
# kernels: stock rt
# needs: heap_client heap_words typed_sessions

dir=/sys/kernel/debug/pool

repeat_command() {
	for _ in $(seq "$1"); do
		send_command heap_client "$2" "$3"
	done
}

# A kernel with debugobjects would pass through, and have no size classes.
insmod pool.ko passthrough=0

insmod heap_words.ko
check_output "the heap sample splits its text" '10 words, the last "client"' dmesg
check_equal "it holds the words and their array" 11 "$(get_pool_stat words live)"
rmmod heap_words
insmod typed_sessions.ko port=80
check_output "the typed sample opens its session" 'admin is on port 80' dmesg
rmmod typed_sessions
check_fails "a failed init is the sample's error" 'nvalid' insmod typed_sessions.ko port=0
check_fails "an early return from init is an error too" 'denied' insmod typed_sessions.ko port=8080
check_equal "the samples leave nothing behind" summary "$(ls $dir)"

insmod heap_client.ko
repeat_command 3 alloc 100
repeat_command 2 alloc 10000
send_command heap_client alloc 100000
check_equal "a heap is one row of the summary" 2 "$(wc -l <$dir/summary)"
check_equal "the row counts blocks of every kind" 6 "$(get_pool_stat client live)"
check_output "debugfs lists a class" '^class +104 +3 ' cat $dir/client/classes
check_output "debugfs lists large blocks" '^large +0 +1 ' cat $dir/client/classes
check_output "debugfs counts coalescing blocks" '^live_blocks 2$' cat $dir/client/classes
check_output "debugfs gives the largest free block" '^largest_free 6320$' cat $dir/client/classes
check "an operator can validate a heap" sh -c "echo 1 >$dir/client/validate"
send_command heap_client free 6
echo 1 >$dir/client/shrink
check_equal "an operator can shrink a heap" 0 "$(get_pool_stat client chunks)"

if require_option MEMCG "cgroup charges of heap blocks"; then
	group=/sys/fs/cgroup/heap
	get_kernel_bytes() {
		awk '$1 == "kernel" { print $2 }' "$group/memory.stat"
	}
	is_charged() {
		[ "$(get_kernel_bytes)" -ge $((200 * (8192 + 16384))) ]
	}
	is_uncharged() {
		[ "$(get_kernel_bytes)" -lt $((200 * 8192)) ]
	}
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	(
		echo 0 >$group/cgroup.procs
		repeat_command 200 alloc_accounted 5000
		repeat_command 200 alloc_accounted 10000
	)
	check "accounted blocks are charged to the caller" wait_until 10 is_charged
	send_command heap_client free 400
	check "accounted blocks are uncharged when they are freed" wait_until 10 is_uncharged
	rmdir $group
fi

send_command heap_client alloc 100
send_command heap_client alloc 10000
send_command heap_client destroy 0
check_output "destroy logs the live blocks" 'pool "client": destroyed with 2 live blocks' dmesg
check_equal "a leaked heap stays listed" 2 "$(get_pool_stat client.leaked live)"
send_command heap_client free 2
check "its last free releases it" wait_until 20 [ ! -e $dir/client.leaked ]
rmmod heap_client

echo 'cli*' >/sys/module/pool/parameters/debug
insmod heap_client.ko
send_command heap_client alloc 97
send_command heap_client write 97
expect_splat 1 'pool "client": red zone overwritten'
send_command heap_client free 1
check_output "debug mode reports the requested size" \
	'1 byte changed at offset 97 of a 97-byte object: 42' dmesg
repeat_command 3 alloc 100
repeat_command 2 alloc 10000
check_output "debugfs lists small blocks by stack" '^3 objects, 300 bytes' cat $dir/client/objects
check_output "debugfs lists large blocks by stack" '^2 objects, 20000 bytes' cat $dir/client/objects
if require_option STACKDEPOT "the stack names the caller"; then
	check_output "the stack names the caller" heap_client_alloc cat $dir/client/objects
fi
send_command heap_client destroy 0
check_output "destroy prints the same list" '3 objects, 300 bytes' dmesg
rmmod heap_client

echo >/sys/module/pool/parameters/debug
insmod heap_client.ko
send_command heap_client alloc 10000
rmmod heap_client
check "pool.ko unloads with a leaked heap and an undestroyed one" rmmod pool
check_output "unloading logs the leak" 'pool "client": leaking the chunks' dmesg
