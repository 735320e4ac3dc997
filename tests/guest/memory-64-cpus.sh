# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The CPU caches of a busy pool are capped in bytes. Emulating 64 CPUs takes several minutes.
# tier: named
# needs: memory_trace
# cpus: 64
# timeout: 900

check_cpu_cache_cap 4096
