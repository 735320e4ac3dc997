// SPDX-License-Identifier: GPL-2.0
/* Accounting for the memory that a pool holds, and allocating its metadata. */
#include <linux/highmem.h>
#include <linux/slab.h>

#include "base/gfp.h"

static atomic_long_t scratch_bytes;

#ifdef CONFIG_LOCKDEP
static DEFINE_WAIT_OVERRIDE_MAP(allocator_map, LD_WAIT_CONFIG);

/*
 * Without PREEMPT_RT, lockdep still reports calls to the system allocator from contexts
 * that PREEMPT_RT forbids. pool_may_grow() excludes those there, so suppress the report.
 */
void pool_enter_allocator(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		lock_map_acquire_try(&allocator_map);
}

void pool_exit_allocator(void)
{
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		lock_map_release(&allocator_map);
}
#endif

/* What all scratch pools together may hold: a quarter of the memory that chunks can come from. */
unsigned long pool_get_scratch_quota(void)
{
	return (totalram_pages() - totalhigh_pages()) / 4 * PAGE_SIZE;
}

static bool is_within_scratch_quota(size_t bytes)
{
	unsigned long quota = pool_get_scratch_quota();

	/* Page map leaves are shared by all pools, and at most take this share of the quota. */
	return bytes <= quota - quota / 100;
}

bool pool_scratch_quota_allows(size_t bytes)
{
	return is_within_scratch_quota(size_add(atomic_long_read(&scratch_bytes), bytes));
}

bool pool_charge_scratch_quota(size_t bytes)
{
	if (is_within_scratch_quota(atomic_long_add_return(bytes, &scratch_bytes)))
		return true;
	pool_uncharge_scratch_quota(bytes);
	return false;
}

void pool_uncharge_scratch_quota(size_t bytes)
{
	atomic_long_sub(bytes, &scratch_bytes);
}

/* Add @bytes to bytes_held. Fails only for a scratch pool. */
bool pool_charge(struct pool_base *base, size_t bytes)
{
	if ((base->flags & POOL_IS_SCRATCH) && !pool_charge_scratch_quota(bytes)) {
		atomic_inc(&base->quota_failures);
		return false;
	}
	atomic_long_add(bytes, &base->bytes_held);
	return true;
}

void pool_uncharge(struct pool_base *base, size_t bytes)
{
	atomic_long_sub(bytes, &base->bytes_held);
	if (base->flags & POOL_IS_SCRATCH)
		pool_uncharge_scratch_quota(bytes);
}

/* Returns zeroed memory that counts in bytes_held. */
void *pool_alloc_metadata(struct pool_base *base, size_t size, gfp_t gfp, int nid)
{
	void *metadata;

	if (pool_should_fail(base->backing_fault, POOL_FAULT_BACKING))
		return NULL;
	metadata = kzalloc_node(size, pool_gfp_for_metadata(gfp, base->flags, size), nid);
	if (!metadata || pool_charge(base, kmalloc_size_roundup(size)))
		return metadata;
	kfree(metadata);
	return NULL;
}

void pool_free_metadata(struct pool_base *base, void *metadata, size_t size)
{
	pool_uncharge(base, kmalloc_size_roundup(size));
	kfree(metadata);
}
