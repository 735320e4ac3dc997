# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Names that clash, are reused or are not valid file names.
# kernels: stock
# needs: static_pool scratch_pool name_rounds poolctl

insmod pool.ko
dir=/sys/kernel/debug/pool
long=$(printf %0200d 0)
insmod static_pool.ko name="$long"

owner_pids='' size=0
for name in a/b a_b . .. summary 'two words' "\"it's\"\\" -x '*' "$(printf 'a\033[2J\nb\377')" \
	"$long" twin twin 'twin#16' twin; do
	size=$((size + 1))
	owner_pids="$owner_pids $(scratch_pool "$name" $size 1 1)"
done

sizes="$(seq $size | xargs) 200"
check_equal "each pool has a directory of its own" "$sizes" \
	"$(awk '$1 == "object_size" { print $2 }' $dir/*/stats | sort -n | xargs)"
check_equal "each pool has a summary row" \
	"$sizes" "$(awk 'NR > 1 { print $2 }' $dir/summary | sort -n | xargs)"
check_equal "poolctl finds each pool by its listed name" "$sizes" "$(poolctl list -n --raw -o name |
	xargs -n 1 poolctl list -nb -o object_size | sort -n | xargs)"
check_equal "the first pool with a name keeps it" 12 "$(get_pool_stat twin object_size)"
check_equal "names are plain text" \
	"" "$(poolctl list -n --raw -o name | grep -v '^[[:alnum:]_#.]*$')"
check_equal "metrics lists each pool" $((size + 1)) "$(poolctl metrics | grep -c '^pool_live{')"
check_equal "metric labels are plain text" "" \
	"$(poolctl metrics | grep -vE '^# |^[a-z_]+\{pool="[[:alnum:]_#.]+"\} [0-9]+$')"
# shellcheck disable=SC2086
kill $owner_pids

check "a reused name never shows a destroyed pool" name_rounds 10000
