# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# On 64 CPUs, no section with interrupts off takes more than 5,000 instructions.
# kernels: stock-6.12
# tier: named
# needs: latency_probe
# icount: yes
# cpus: 64
# timeout: 900

load_latency_probe latency_probe
check_latency_at_limit
