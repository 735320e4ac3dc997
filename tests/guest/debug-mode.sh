# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The module parameters turn on the checks for a client that was built without them.
# kernels: stock debug
# needs: buggy static_pool

PARAMETERS=/sys/module/pool/parameters
WIDGETS=/sys/kernel/debug/pool/widgets

# get_debug_state LIST: is the client's pool debugged when the parameter is LIST?
get_debug_state() {
	echo "$1" >$PARAMETERS/debug
	insmod buggy.ko
	[ -e $WIDGETS/objects ] && echo yes || echo no
	rmmod buggy
}

# count_chunks PASSTHROUGH KIND: how many chunks hold 10 objects.
count_chunks() {
	echo "$1" >$PARAMETERS/passthrough
	insmod buggy.ko kind="$2"
	send_command buggy alloc 10
	get_pool_stat widgets chunks
	send_command buggy free 10
	rmmod buggy
}

taskset -p 1 $$ >/dev/null
insmod pool.ko
default=N
! kernel_has KASAN && ! kernel_has FAILSLAB || default=Y
check_equal "only a kernel that checks slab objects makes pass-through the default" $default "$(cat $PARAMETERS/passthrough)"
check_equal "passthrough=1 gives each object its own chunk" 10 "$(count_chunks 1 default)"
check_equal "POOL_NATIVE opts out" 1 "$(count_chunks 1 native)"
check_equal "a region does not pass through" 1 "$(count_chunks 1 region)"
check_equal "passthrough=0 shares chunks" 1 "$(count_chunks 0 default)"

for pair in '"Off"\r=N' ' yes=Y' 0=N; do
	printf '%b\n' "${pair%=*}" >$PARAMETERS/passthrough
	check_equal "passthrough takes '${pair%=*}'" "${pair#*=}" "$(cat $PARAMETERS/passthrough)"
done
for text in 10 native; do
	check_fails "passthrough refuses $text" Invalid sh -c "echo $text >$PARAMETERS/passthrough"
done

for list in widgets '*' 'wid*' 'w?dgets' 'conn,widgets' ' conn , *ets ' '"widgets"' "'conn','Wid*'" \
	WIDGETS 'conn;widgets'; do
	check_equal "debug='$list' selects the pool" yes "$(get_debug_state "$list")"
done
check_equal "a CR after the list is ignored" yes "$(get_debug_state "$(printf 'widgets\r')")"
check_output "the log names a selected pool" 'pool "widgets": debug= enables POOL_DEBUG' dmesg
for name in 'rx queue/0' 'a,b' "it's [0]" "$(printf %070d 1)"; do
	echo "conn, $name" >$PARAMETERS/debug
	insmod static_pool.ko "name=\"$name\""
	check "debug= takes the unsanitized name $name" [ -e /sys/kernel/debug/pool/*/objects ]
	dmesg -c >/dev/null
	echo "$name typo" >$PARAMETERS/debug
	check_equal "the log has only the word that matches no pool" '"typo" matches no pool so far' \
		"$(dmesg | sed -n 's/.*pool: debug=: //p')"
	rmmod static_pool
done
for list in '' widget 'widgets?' 'conn,,x*'; do
	check_equal "debug='$list' does not select it" no "$(get_debug_state "$list")"
done
check_fails "a list that is too long is refused" "No space" \
	sh -c "echo $(seq -s , 100) >$PARAMETERS/debug"
check_output "a refused list leaves the old one" '^conn,,x\*$' cat $PARAMETERS/debug
rmmod pool

insmod pool.ko debug=widgets passthrough=0
insmod buggy.ko
send_command buggy alloc 1
send_command buggy write 100
expect_splat 1 'pool "widgets": red zone overwritten'
send_command buggy free 1
check_output "an overflow is reported" \
	'1 byte changed at offset 100 of a 100-byte object: 42, expected cc' dmesg
check_equal "the corrupted object is retired" 1 "$(get_pool_stat widgets retired)"

send_command buggy alloc_accounted 1
send_command buggy alloc 31
send_command buggy free 1
expect_splat 1 'pool "widgets": double free'
dmesg -c >/dev/null
send_command buggy double_free 0
check_output "a double free is reported with the first free" 'Freed by:' dmesg
cat $WIDGETS/objects
check_equal "live objects are grouped by stack, largest group first" "30 1" \
	"$(awk '/allocated by:$/ { print $1 }' $WIDGETS/objects | xargs)"
check_output "a group has its size and age" '^30 objects, 3000 bytes, age [0-9]+ to [0-9]+ ms' \
	cat $WIDGETS/objects
check_output "a stack starts in the client" 'alloc_widget.*\[buggy\]' sed -n 2p $WIDGETS/objects

send_command buggy free 2
send_command buggy write 8
expect_splat 1 'pool "widgets": write after free'
check_fails "the validator finds a write after free" 'needs cleaning' \
	sh -c "echo 1 >$WIDGETS/validate"
check_output "the report gives the offset" 'at offset 8 of a 100-byte object: 42, expected 6b' dmesg

rmmod buggy
check_output "destroy lists what is live" '28 objects, 2800 bytes, age ' dmesg
