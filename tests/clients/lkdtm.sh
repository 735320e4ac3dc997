# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2154
# LKDTM's slab cases. $variant, from the kernel command line, is plain or adapted.

# check_case NAME HEADLINE MESSAGE: the case causes that report, if any, and logs MESSAGE.
check_case() {
	dmesg -c >/dev/null
	[ -z "$2" ] || expect_splat 1 "$2"
	sh -c "echo $1 >/dev/lkdtm" 2>/dev/null || :
	dmesg | grep -v pool-test >/tmp/log
	check "$variant: $1 logs '$3'" grep -Eq "$3" /tmp/log
	check_equal "$variant: $1 does not fail" "" "$(grep FAIL /tmp/log)"
}

# check_fatal_case NAME MESSAGE
check_fatal_case() {
	check_case "$1" 'kernel BUG at' "$2"
}

insmod pool.ko
insmod "lkdtm.$variant"
# The kmalloc adapter creates its pools after its first call.
echo SLAB_INIT_ON_ALLOC >/dev/lkdtm
[ "$variant" = plain ] || wait_until 10 test -d /sys/kernel/debug/pool/kmalloc-1024
echo SLAB_INIT_ON_ALLOC >/dev/lkdtm

check_case SLAB_INIT_ON_ALLOC '' 'Memory appears initialized'
check_case SLAB_FREE_CROSS 'Wrong slab cache' 'Wrong slab cache'
check_case SLAB_FREE_PAGE 'not a Slab page' 'not a Slab page'
for direction in TO FROM; do
	check_fatal_case USERCOPY_SLAB_SIZE_$direction "usercopy: .* SLUB object 'kmalloc-1k'"
	check_fatal_case USERCOPY_SLAB_WHITELIST_$direction "usercopy: .* SLUB object '.*lkdtm-usercopy'"
done
check_fatal_case USERCOPY_POOL_SLAB "usercopy: .*-usercopy' .offset 16, size 33"
if require_option KFENCE "$variant: KFENCE_READ_AFTER_FREE"; then
	expect_splat 1 'KFENCE: use-after-free read'
	echo KFENCE_READ_AFTER_FREE >/dev/lkdtm
	check_output "$variant: KFENCE samples a loop of pairs" 'KFENCE: use-after-free' dmesg
fi
if [ "$variant" = plain ]; then
	check_fatal_case SLAB_FREE_DOUBLE 'kernel BUG at mm/slub.c'
else
	check_case SLAB_FREE_DOUBLE 'double free' 'pool "lkdtm-heap-double_free": double free'
	check "the magazines have served kmalloc" compare_stat kmalloc-512 allocs -gt \
		"$(get_pool_stat kmalloc-512 bypassed)"
fi
