/* SPDX-License-Identifier: GPL-2.0 */
/* Scratch pools: those that belong to an open /dev/pool-control. */
#ifndef _POOL_SCRATCH_H
#define _POOL_SCRATCH_H

#include <linux/list.h>
#include <linux/mutex.h>

#include "include/pool_ioctl.h"

struct pool_scratch_set {
	struct mutex lock; /* protects the list and its pools; held across user copies */
	struct list_head pools;
	unsigned int nr_pools;
};

void pool_scratch_set_init(struct pool_scratch_set *set);
void pool_scratch_set_destroy(struct pool_scratch_set *set);

/* These need set->lock. Each returns 0, or an errno with nothing changed. */
int __must_check pool_scratch_create(struct pool_scratch_set *set, struct pool_ioc_create *request);
int __must_check pool_scratch_destroy(struct pool_scratch_set *set, u64 id);
int __must_check pool_scratch_alloc(struct pool_scratch_set *set,
				    const struct pool_ioc_batch *request);
int __must_check pool_scratch_free(struct pool_scratch_set *set,
				   const struct pool_ioc_batch *request);

#endif /* _POOL_SCRATCH_H */
