# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The kernel's test of init_on_alloc and init_on_free gives the same result with the adapters.

# run_variant VARIANT: print the line of totals.
run_variant() {
	dmesg -c >/dev/null
	insmod "test_meminit.$1" && rmmod meminit
	dmesg | grep -Eo '(all [0-9]+ tests passed|failures: .*)' | head -n 1
}

insmod pool.ko
expected=$(run_variant plain)
check_output "it passes on slab" 'tests passed' echo "$expected"
# The second run finds the pools that the first has made the kmalloc adapter create.
for run in 1 2; do
	check_equal "run $run gives the same result with the adapters" "$expected" "$(run_variant adapted)"
done
check "the adapter has seen its kmalloc calls" compare_stat kmalloc-512 allocs -gt 0
