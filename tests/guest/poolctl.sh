# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# poolctl, as an operator uses it.
# kernels: stock
# needs: poolctl static_pool corrupted conn_table scratch_pool
# packages: jq
# files: jq

# query_json FILTER ARGUMENT...
query_json() {
	filter=$1
	shift
	poolctl "$@" --json | jq -c "$filter"
}

list_columns() {
	poolctl list -n -o "$@" | xargs
}

check_output "help needs no module" 'poolctl try --size' poolctl --help
check_poolctl_refuses 1 'not loaded' list
mknod /dev/pool-control c 1 3
check_poolctl_refuses 1 'module is too old' list
rm /dev/pool-control

insmod pool.ko
check_equal "no pools is an empty array" '[]' "$(query_json .pools list)"
insmod static_pool.ko
owner_pid=$(scratch_pool sparse 64 6400 64)

echo 'guest:x:1:1::/:/bin/sh' >/etc/passwd
check_fails "a user has no permission" 'no permission to open' su guest -c 'poolctl list'
chmod 644 /dev/pool-control
check_output "read permission is enough to list" static_pool su guest -c 'poolctl list'
check_fails "a scratch pool needs write permission" 'no permission .* for writing' \
	su guest -c 'poolctl try --size 8 --count 1'
chmod 666 /dev/pool-control
check_fails "a change needs CAP_SYS_ADMIN" CAP_SYS_ADMIN su guest -c 'poolctl shrink static_pool'
check_poolctl_refuses 1 "no such pool: 'nope'" show nope
check_poolctl_refuses 2 'no such command' lsit
check_poolctl_refuses 2 'unrecognized option' list --size 1
check_poolctl_refuses 2 "no such column: 'nope'" list -o name,nope
check_poolctl_refuses 2 'which pool' shrink
check_poolctl_refuses 2 'nothing to set' set static_pool
check_poolctl_refuses 2 'not a number' set static_pool --limit -1
check_poolctl_refuses 2 'not a whole number' set static_pool --limit 1.5
check_poolctl_refuses 2 'is more than' try --size 2M --count 1
check_poolctl_refuses 2 'needs --nth or --percent' set static_pool --fault calls
check_poolctl_refuses 1 'may take only' try --size 1M --count 1M
check_poolctl_refuses 1 'owner asked for a larger' set static_pool --reserve 1
check_fails "a full disk is reported" 'cannot write' sh -c 'poolctl metrics >/dev/full'

check_output "version names the module's" "^module $(cat /sys/module/pool/version)," poolctl version
check_output "list is the default" '^static_pool +200B +100 ' poolctl
check_equal "names sort ascending" "sparse static_pool" "$(list_columns name)"
check_equal "numbers sort descending" "static_pool sparse" "$(list_columns NAME --sort SIZE)"
check_equal "-r reverses the order" "static_pool sparse" "$(list_columns name -r)"
check_equal "sizes are readable" 19.5K "$(list_columns bytes_live 'st*')"
check_equal "--bytes prints exact sizes" 20000 "$(list_columns bytes_live --bytes static_pool)"
check_equal "JSON has numbers" '{"name":"static_pool","bytes_live":20000}' \
	"$(query_json '.pools[0]' list -o name,bytes_live static_pool)"

check_output "shrink says what it gave back" '^sparse: gave back [0-9]' poolctl shrink --all
check_output "show reports fragmentation" 'pinned .* [89][0-9]% .*fragmentation' poolctl show sparse
check_output "show draws the chunks" 'under 1/8 +[0-9]+ +#{40}$' poolctl show sparse
check_equal "show accounts for every byte and chunk" '[true,true]' "$(query_json '[.pools[] |
	.bytes_held == .bytes_live + .bytes_cached + .bytes_reserved + .bytes_pinned + .overhead
	and .chunks == (.fill | add)]' show 's*')"

poolctl set static_pool --limit 1.5k --reserve 1KiB
check_equal "set takes suffixes" "1536 1024" "$(list_columns limit,reserve static_pool)"
poolctl set static_pool --limit 200 --reserve 8
check_equal "set lowers both" "200 8" "$(list_columns limit,reserve static_pool)"
check_poolctl_refuses 1 'half of memory' set static_pool --limit 2G --reserve 1G
check_equal "a refused set changes nothing" "200 8" "$(list_columns limit,reserve static_pool)"
check_output "top draws use against the limit" \
	'#####\.\.\.\.\. +50% static_pool' poolctl top -o -d 0.05

insmod conn_table.ko
check_output "top shows rates" ' [1-9][0-9]* +[1-9][0-9]* +0 +conn_table' poolctl top -o -d 0.5 -s r
poolctl set conn_table --fault calls --percent 50%
check "injected faults are counted" \
	wait_until 10 sh -c 'poolctl list -n -o failures c\* | grep -q "[1-9]"'
rmmod conn_table

check_output "metrics has a sample for each pool" \
	'^pool_live\{pool="static_pool"\} 100$' poolctl metrics
check_output "try compares with kmalloc" 'less than kmalloc' poolctl try --size 200 --count 100000
check_equal "try reports the layout" '[1024,256,262144]' \
	"$(query_json '.pools[0] | [.live, .stride, .kmalloc_bytes]' try --size 200 --count 1K --align 64)"
check_equal "try leaves nothing" "sparse static_pool" "$(list_columns name)"

check_output "check passes valid pools" '^static_pool: ok' poolctl check --all
kill "$owner_pid"
insmod corrupted.ko
expect_splat 1 'corrupted.*red zone'
check_poolctl_refuses 1 'is damaged' check corrupted
