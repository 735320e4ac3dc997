/* SPDX-License-Identifier: GPL-2.0 */
/* Opaque numbers that identify objects in user space. The caller serialises. */
#ifndef _POOL_HANDLES_H
#define _POOL_HANDLES_H

#include <linux/types.h>

struct pool_handle_slot {
	u64 handle; /* 0 while free */
	union {
		void *obj;
		u32 next_free;
	};
};

/* All zero is an empty table. */
struct pool_handles {
	struct pool_handle_slot *slots;
	u32 capacity;
	u32 nr_live;
	u32 first_free;
};

/* Make space for @count handles. Returns 0, -ENOSPC, -EDQUOT or -ENOMEM. */
int __must_check pool_handles_reserve(struct pool_handles *table, u32 count, gfp_t gfp);

/* Assign handles to @count objects, after pool_handles_reserve(). */
void pool_handles_add(struct pool_handles *table, u32 count, void *const *objs, u64 *handles);

/* Return the objects of @handles. If one is stale or repeated, fail with -ENOENT and no change. */
int __must_check pool_handles_remove(struct pool_handles *table, u32 count, const u64 *handles,
				     void **objs);

void pool_handles_destroy(struct pool_handles *table);

#endif /* _POOL_HANDLES_H */
