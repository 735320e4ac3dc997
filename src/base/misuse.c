// SPDX-License-Identifier: GPL-2.0
/* Counting and reporting misuse. */
#include <linux/hash.h>

#include "base/base.h"

#define RELEASE_HISTORY_BITS 9

/* Recently released pages and single chunks. It only selects the name of a misuse. */
static unsigned long release_history[BIT(RELEASE_HISTORY_BITS)];

static const char *const misuse_names[POOL_NR_MISUSES] = {
	[POOL_MISUSE_FOREIGN] = "foreign pointer",
	[POOL_MISUSE_INTERIOR] = "interior pointer",
	[POOL_MISUSE_DOUBLE_FREE] = "double free",
	[POOL_MISUSE_LINK] = "corrupted link",
	[POOL_MISUSE_ZONE] = "zone bits",
	[POOL_MISUSE_ZEROING] = "zeroing a constructed object",
	[POOL_MISUSE_DESTROYED] = "use after destroy",
	[POOL_MISUSE_RED_ZONE] = "red zone overwritten",
	[POOL_MISUSE_WRITE_AFTER_FREE] = "write after free",
	[POOL_MISUSE_TAG] = "damaged tag",
	[POOL_MISUSE_ARRAY] = "array mismatch",
	[POOL_MISUSE_HANDLE] = "wrong DMA handle",
	[POOL_MISUSE_STRAY_KFREE] = "stray kfree",
	[POOL_MISUSE_NMI] = "unsupported call in NMI (see POOL_NMI_SAFE)",
	[POOL_MISUSE_RCU_HEAD] = "rcu_head outside the object",
};

/* Count a misuse. Warns, and returns true, for the first of each @kind. Any context. */
bool pool_report_misuse(struct pool_base *base, enum pool_misuse kind, const void *obj,
			unsigned long caller)
{
	atomic_long_inc(&base->misuses);
	if (test_and_set_bit(kind, &base->reported_misuses))
		return false;
	WARN(1, "pool \"%s\": %s: object %p, caller %pS\n", base->name, misuse_names[kind], obj,
	     (void *)caller);
	return true;
}

static unsigned long *get_history_entry(const void *address)
{
	return &release_history[hash_ptr(address, RELEASE_HISTORY_BITS)];
}

/* The last byte of the page of @address. No object of the history starts there. */
static const void *get_page_key(const void *address)
{
	return (const void *)((unsigned long)address | ~PAGE_MASK);
}

static bool is_in_history(const struct pool_base *base, const void *key)
{
	return READ_ONCE(*get_history_entry(key)) == ((unsigned long)key ^ base->owner_id);
}

/* For an @obj that shares its page with objects of other owners. */
void pool_record_release(const struct pool_base *base, const void *obj)
{
	WRITE_ONCE(*get_history_entry(obj), (unsigned long)obj ^ base->owner_id);
}

void pool_record_page_release(const struct pool_base *base, const void *page)
{
	pool_record_release(base, get_page_key(page));
}

/* Whether @address, or its page, is known to have belonged to @base. */
bool pool_was_released(const struct pool_base *base, const void *address)
{
	return is_in_history(base, address) || is_in_history(base, get_page_key(address));
}
