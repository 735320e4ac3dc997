# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# An adapted cache disables interrupts for at most 5,000 instructions, in its buckets too.
# kernels: stock-6.12
# tier: full
# needs: adapted_probe
# icount: yes
# timeout: 900

load_latency_probe adapted_probe
spike="bursts_on_each_cpu 2048 alloc 30000"
for size in 32 512; do
	check_irqs_off "random frees of $size bytes" slab $size "$spike" "free_all_but 0"
	check_irqs_off "allocations of $size bytes" slab $size "$spike free_all_but 3000" "alloc 40000"
done
check_irqs_off "aging" slab 32 "$spike free_all_but 100" "age 6"
check_irqs_off "shrink" slab 32 "$spike free_all_but 100" "shrink 0"
