# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The files in /sys/kernel/debug/pool.
# kernels: stock
# needs: static_pool scratch_pool

insmod pool.ko
insmod static_pool.ko
dir=/sys/kernel/debug/pool

# write_file FILE TEXT, where TEXT may have printf's escapes.
write_file() {
	printf %b "$2" | dd of="$dir/$1" conv=notrunc
}

check_output "the summary has a row for the pool" '^static_pool +200 +100 ' cat $dir/summary
check_equal "its rows are as wide as its heading" \
	1 "$(awk '{ print NF }' $dir/summary | uniq | wc -l)"
check_equal "each line of stats is a key and a value" "$(wc -l <$dir/static_pool/stats)" \
	"$(grep -cE '^[a-z_]+ [0-9]+$' $dir/static_pool/stats || echo none)"
check_equal "statistics stay readable under lockdown" "444 444 444" \
	"$(stat -c %a $dir/summary $dir/static_pool/stats $dir/static_pool/fill | xargs)"
check_equal "fill counts every chunk" "$(get_pool_stat static_pool chunks)" \
	"$(awk '{ sum += $2 } END { print sum }' $dir/static_pool/fill)"

for pair in '100\n=100' 101=101 ' 102 \r\n=102' 0103=103 2k=2048 '3 M\n=3145728' 0=0 \
	4KiB=4096 'None\r\n=0' '"5 kB" \r\n=5120'; do
	write_file static_pool/limit "${pair%=*}" 2>/dev/null
	check_equal "limit takes '${pair%=*}'" "${pair#*=}" "$(cat $dir/static_pool/limit)"
done
# Nonzero, so that text that is wrongly parsed as 0 changes it.
echo 5000 >$dir/static_pool/limit
for text in '\n' ten -1 '1 2' 12x K 1.5 1,000 1.000 1Kx '1\00002' "$(printf %040d 1)"; do
	check_fails "limit refuses '$text'" 'Invalid argument' write_file static_pool/limit "$text"
done
check_output "the log names the file and the text" \
	'"static_pool": limit: "1.5" is not a whole number' dmesg
for text in 99999999999999999999 17179869184G; do
	check_fails "limit refuses $text" 'out of range' write_file static_pool/limit $text
done
check_fails "a limit cannot be below the reserve" 'Invalid argument' write_file static_pool/limit 7
check_equal "refused writes leave the limit unchanged" 5000 "$(get_pool_stat static_pool limit)"
echo 0 >$dir/static_pool/limit

echo 64 >$dir/static_pool/reserve
check_equal "a raised reserve is filled" 64 "$(get_pool_stat static_pool reserved)"
check_fails "the owner's reserve is the minimum" \
	'Permission denied' write_file static_pool/reserve 7
check_fails "a reserve larger than memory is refused" \
	'Cannot allocate' write_file static_pool/reserve 1G
check "validate passes a valid pool" write_file static_pool/validate '1\n'
check_fails "shrink refuses a non-boolean value" \
	'Invalid argument' write_file static_pool/shrink please

owner_pid=$(scratch_pool sparse 200 5000 5000)
before=$(get_pool_stat sparse bytes_held)
echo 1 >$dir/sparse/shrink
check "shrink gives memory back" [ "$(get_pool_stat sparse bytes_held)" -lt $((before / 10)) ]
kill "$owner_pid"
check "a pool's directory is removed with it" wait_until 10 [ ! -e $dir/sparse ]
