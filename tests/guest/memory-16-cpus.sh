# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The CPU caches of a busy pool are capped in bytes.
# tier: full
# needs: memory_trace
# cpus: 16
# timeout: 600

check_cpu_cache_cap 4096 256
