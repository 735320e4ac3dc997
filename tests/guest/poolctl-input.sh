# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# poolctl accepts input as people type it, or names the cause of the refusal.
# kernels: stock
# needs: poolctl static_pool scratch_pool

cr=$(printf '\r')

# check_limit EXPECTED ARGUMENT...: poolctl with these arguments sets the limit of my_pool.
check_limit() {
	expected=$1
	shift
	echo 777 >/sys/kernel/debug/pool/my_pool/limit
	poolctl "$@" || true
	check_equal "poolctl $(echo "$*" | tr '\r' '^') sets $expected" \
		"$expected" "$(get_pool_stat my_pool limit)"
}

list_names() {
	poolctl list -n -o name "$@" | xargs
}

insmod pool.ko
insmod static_pool.ko 'name="my pool"'
long=$(printf %070d 1)
owner_pids=$(for name in Twin tWin 'rx[0]' "$long"; do scratch_pool "$name" 8 1 1; done)

for number in 1.000 12.500 1.000K; do
	check_poolctl_refuses 2 "'$number' is ambiguous" set my_pool --limit $number
done
for number in 1,000 1,5K '1 000' 1_000 "1'000" 1.000.000; do
	check_poolctl_refuses 2 'has the separator' set my_pool --limit "$number"
done
check_poolctl_refuses 2 "'1.000' is ambiguous" top --delay 1.000
check_equal "refused numbers set nothing" 0 "$(get_pool_stat my_pool limit)"
check_limit 128 set my_pool --limit 0.125K
check_limit 1152 set my_pool --limit 1.1250K
for text in 'none ' "none$cr" ' NONE' '"none"'; do
	check_limit 0 set my_pool --limit "$text"
done
check_limit 2048 set my_pool "--limit= '2 KiB' $cr"
check_limit 200 set my_pool --limit "$(printf '200\302\240')"
check_limit 200 set my_pool --limit 200 "$cr"
check_limit 200 --limit 200 set "my_pool$cr"
check_limit 200 set my_pool --limit 200 --limit 200
check_poolctl_refuses 2 "given twice: '200' and '300'" set my_pool --limit 200 --limit 300
check_poolctl_refuses 2 'typographic dash' set my_pool "$(printf '\342\200\223limit')" 200

for text in '100% ' "100%$cr" '100 %' 100.000; do
	poolctl set my_pool --fault " Calls$cr" --percent "$text"
	check_fails "--percent '${text%"$cr"}' injects faults" 'Cannot allocate' \
		sh -c 'echo >/sys/module/static_pool/parameters/alloc_and_free'
	poolctl set my_pool --fault none
done

check_output "an option may precede list" '"name": ?"my_pool"' poolctl --json list
check_output "an option may precede show" '"fill": ?\[' poolctl -J show my_pool
check_output "an option's value may precede the command" '^my_pool$' poolctl -n -o name list 'my*'
check_output "-o takes no value before top" '^1 pool' poolctl -o -d 0.05s top my_pool
check_output "a command and an option may end in CR" '"pools"' poolctl "list$cr" "--json$cr"
check_output "help takes a command" '^Usage: poolctl set' poolctl help set
check_equal "-o accumulates" "my_pool 100" "$(poolctl list -n -o name -o live my_pool | xargs)"
check_output "-o +LIST accumulates" '^NAME .* PEAK +USE$' poolctl list -o +peak -o +use

for command in list show top metrics shrink check; do
	check_poolctl_refuses 1 "no such pool: 'TYPO'" $command my_pool TYPO
done
for name in 'my pool' My_Pool '"my pool"' 'MY P*'; do
	check_equal "$name finds my_pool" my_pool "$(list_names "$name")"
done
check_equal "brackets in a name match themselves" rx_0_ "$(list_names 'rx[0]')"
check_equal "brackets still form a pattern" Twin "$(list_names '[A-Z]win')"
check_equal "a name that was truncated is found" "$(printf %063d 0)" "$(list_names "$long")"
check_equal "an exact name excludes other letter cases" tWin "$(list_names tWin)"
check_poolctl_refuses 1 "ambiguous: it matches 'Twin' and 'tWin'" set twin --limit 5
check_poolctl_refuses 1 "did you mean 'my_pool'" show my pool
check_poolctl_refuses 1 "no such pool: ''" shrink ''
# shellcheck disable=SC2086
kill $owner_pids
