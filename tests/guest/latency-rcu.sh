# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# With interrupts off, pool_free_rcu() takes at most 5,000 instructions, expired objects included.
# kernels: stock-6.12
# tier: full
# needs: latency_probe
# icount: yes
# timeout: 900

load_latency_probe latency_probe
for allocator in plain limited; do
	check_irqs_off "deferred frees" $allocator 64 "bursts_on_each_cpu 2048 alloc 100000" "defer_all 0"
	check "$allocator: some calls freed expired objects" [ "$(get_result 3)" -gt 0 ]
done
