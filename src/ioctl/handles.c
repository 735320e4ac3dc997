// SPDX-License-Identifier: GPL-2.0
/*
 * A handle is a serial number above a slot index. The serial number distinguishes it from the
 * slot's earlier handles and from those of other tables. An xarray cannot be used, because it
 * cannot store the address of an object that is not 4-byte aligned.
 */
#include <linux/atomic.h>
#include <linux/log2.h>
#include <linux/nospec.h>
#include <linux/slab.h>

#include "base/base.h"
#include "include/pool_ioctl.h"
#include "ioctl/handles.h"

#define INDEX_MASK (POOL_IOC_MAX_OBJECTS - 1)
#define NEVER_ZERO BIT_ULL(63)

static_assert(!(POOL_IOC_MAX_OBJECTS & INDEX_MASK));

static atomic64_t last_serial;

int pool_handles_reserve(struct pool_handles *table, u32 count, gfp_t gfp)
{
	struct pool_handle_slot *slots;
	u32 capacity, i;

	if (count > POOL_IOC_MAX_OBJECTS - table->nr_live)
		return -ENOSPC;
	if (table->nr_live + count <= table->capacity)
		return 0;

	capacity = roundup_pow_of_two(table->nr_live + count);
	if (!pool_charge_scratch_quota(capacity * sizeof(*slots)))
		return -EDQUOT;
	slots = kvcalloc(capacity, sizeof(*slots), gfp);
	if (!slots) {
		pool_uncharge_scratch_quota(capacity * sizeof(*slots));
		return -ENOMEM;
	}
	for (i = 0; i < table->capacity; i++)
		slots[i] = table->slots[i];
	/* The free list ends at the old capacity, so the new slots continue it. */
	for (; i < capacity; i++)
		slots[i].next_free = i + 1;

	pool_handles_destroy(table);
	table->slots = slots;
	table->capacity = capacity;
	return 0;
}

void pool_handles_add(struct pool_handles *table, u32 count, void *const *objs, u64 *handles)
{
	u64 serial = atomic64_inc_return(&last_serial) * POOL_IOC_MAX_OBJECTS;

	for (u32 i = 0; i < count; i++) {
		struct pool_handle_slot *slot = &table->slots[table->first_free];

		handles[i] = NEVER_ZERO | serial | table->first_free;
		table->first_free = slot->next_free;
		slot->handle = handles[i];
		slot->obj = objs[i];
	}
	table->nr_live += count;
}

static struct pool_handle_slot *find_slot(const struct pool_handles *table, u64 handle)
{
	u32 index = handle & INDEX_MASK;

	if (!handle || index >= table->capacity)
		return NULL;
	return &table->slots[array_index_nospec(index, table->capacity)];
}

int pool_handles_remove(struct pool_handles *table, u32 count, const u64 *handles, void **objs)
{
	struct pool_handle_slot *slot;
	u32 i;

	for (i = 0; i < count; i++) {
		slot = find_slot(table, handles[i]);
		if (!slot || slot->handle != handles[i])
			goto restore;
		slot->handle = 0;
	}
	for (i = 0; i < count; i++) {
		slot = find_slot(table, handles[i]);
		objs[i] = slot->obj;
		slot->next_free = table->first_free;
		table->first_free = slot - table->slots;
	}
	table->nr_live -= count;
	return 0;

restore:
	while (i--)
		find_slot(table, handles[i])->handle = handles[i];
	return -ENOENT;
}

void pool_handles_destroy(struct pool_handles *table)
{
	kvfree(table->slots);
	pool_uncharge_scratch_quota(table->capacity * sizeof(*table->slots));
}
