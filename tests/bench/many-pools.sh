# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The guest's side of scripts/bench-pools.

insmod pool.ko
# Wait for the kernel's boot-time work, which would otherwise be counted.
sleep 30
many_pools 100 >/dev/null
check "1,000 pools" many_pools 1000
check "10,000 pools" many_pools 10000
