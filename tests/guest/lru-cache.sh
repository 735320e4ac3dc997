# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# The LRU sample stays at its limit by evicting through the low-memory handler.
# needs: lru_cache

counter_exceeds() {
	[ "$(cat "/sys/module/lru_cache/parameters/$1")" -gt "$2" ]
}

insmod pool.ko
insmod lru_cache.ko entries=200
check "the handler evicts" wait_until 60 counter_exceeds evictions 1000
check "hot entries stay" counter_exceeds hits 2000
check "the cache never exceeds its limit" compare_stat lru_cache peak = 200
check "no allocation fails" compare_stat lru_cache failures = 0

echo 20 >/sys/kernel/debug/pool/lru_cache/limit
check "a lower limit shrinks the cache" wait_until 60 compare_stat lru_cache live -le 20
rmmod lru_cache
check "unloading leaks nothing" [ ! -e /sys/kernel/debug/pool/lru_cache.leaked ]
