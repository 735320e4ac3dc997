# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# No section with interrupts off takes more than 5,000 instructions, whatever the pool's size.
# kernels: stock-6.12
# tier: full
# needs: latency_probe
# icount: yes
# timeout: 900

load_latency_probe latency_probe
warm="bursts_on_each_cpu 2048"
spike="$warm alloc 30000"
for size in 64 512; do
	check_irqs_off "random frees of $size bytes" "slab plain ctor limited heap" $size \
		"$spike" "free_all_but 0"
	check_irqs_off "allocations of $size bytes" "slab plain ctor limited heap" $size \
		"$spike free_all_but 3000" "alloc 40000"
done
check_irqs_off "taking and refilling the reserve" plain 64 \
	"set_reserve 4096 $warm fail_backing 0" "alloc 30000 free_all_but 0"
check_irqs_off "drain" "plain limited" 64 "$spike free_all_but 25000" "age 3"
check_irqs_off "trim" "plain ctor heap" 64 "$spike free_all_but 100" "age 6"
check_irqs_off "trim of arenas" heap 10000 "alloc 3000 free_all_but 100" "age 6"
check_irqs_off "validate" "plain ctor heap" 64 "$spike free_all_but 3000" "validate 0"
check_irqs_off "shrink" "slab plain ctor heap" 64 "$spike free_all_but 100" "shrink 0"
