# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# A kfree() of a native object harms no other object, and the pool reports it.
# kernels: stock rt
# needs: ported_client

# is_near EXPECTED_KIB ACTUAL_KIB: the stray calls would subtract at least 4 MiB.
is_near() {
	[ $(($2 - $1)) -le 1024 ] && [ $(($1 - $2)) -le 1024 ]
}

# Linux 7 refuses the call itself, so that the pool sees nothing.
declare_report() {
	[ "$kernel_refuses" = 1 ] || expect_splat 1 'pool "trace": stray kfree: '
}

# check_stray_kfree KIND SIZE INTERVAL DETECTOR: kfree() every INTERVAL-th of 8,000 objects.
check_stray_kfree() {
	name="$1, $2 bytes, $((8000 / $3)) stray, found by $4"
	base_kib=$(get_meminfo_kib SUnreclaim)
	create_allocator "$1" "$2"
	run_verbs alloc 8000 kfree_every "$3" count_intact 0
	check_equal "$name: every object is intact" 8000 "$(get_result 1)"
	declare_report
	if [ "$4" = validate ] && [ "$kernel_refuses" = 1 ]; then
		check "$name: the pool is valid" run_verbs validate 0
	elif [ "$4" = validate ]; then
		check_fails "$name: validation fails" 'needs cleaning' run_verbs validate 0
		check "$name: it counts as a misuse" compare_stat trace misuses -ge 1
	elif [ "$4" = shrink ]; then
		run_verbs free 8000 shrink 0
		check "$name: the chunks are released" compare_stat trace chunks -eq 0
	fi
	check "$name: the pool is destroyed" run_verbs destroy 0
	check "$name: SUnreclaim is restored" is_near "$base_kib" "$(get_meminfo_kib SUnreclaim)"
	check_equal "$name: the pool warns once" $((1 - kernel_refuses)) \
		"$(dmesg -c | grep -c 'stray kfree: object')"
}

kernel_refuses=$(($(uname -r | cut -d . -f 1) >= 7))
taskset -pc 0 $$ >/dev/null
load_client ported_client
expect_splat 1 'free_large_kmalloc'
check_stray_kfree plain 256 5000 validate
# Linux 7 prints a page's state for each call.
interval=$((kernel_refuses ? 4000 : 4))
for detector in validate shrink destroy; do
	check_stray_kfree plain 1024 $interval $detector
done
check_stray_kfree ctor 1024 $interval validate
check_stray_kfree heap 1024 $interval validate
check_stray_kfree plain 6000 $interval destroy
