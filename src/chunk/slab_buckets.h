/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A node's free objects of an adapted cache: what the magazines could not take, hashed by slab
 * and linked through the objects. Slab frees a group from one slab at a third of the cost of
 * single objects, and a link needs no memory, whereas a magazine adds a quarter to 32 bytes.
 */
#ifndef _POOL_SLAB_BUCKETS_H
#define _POOL_SLAB_BUCKETS_H

#include "chunk/node.h"

/* The objects that an adapted cache moves to or from slab at a time. */
#define POOL_ADAPTED_BATCH 48U
/* A bucket of this length is worth a call to slab. */
#define POOL_BUCKET_GROUP 32U
/* The cap on the free objects of a node, in buckets and in the depot's magazines. */
#define POOL_MAX_ADAPTED_BYTES SZ_8M

struct pool_bucket_table;

/* Protected by node->lock. */
struct pool_buckets {
	struct pool_bucket_table *table; /* NULL until it is needed */
	u8 active_ticks;		 /* counts down from the last overflow of the magazines */
	bool retains; /* slab had to supply objects after an overflow, so keep the next ones */
} ____cacheline_aligned_in_smp;

static inline struct pool_buckets *pool_get_buckets(const struct pool_node *node)
{
	return &node->proxy->layout->slab->buckets[node->nid];
}

/* The link precedes the free tag. Kmemleak could not follow it. */
static inline bool pool_layout_has_buckets(const struct pool_layout *layout)
{
	return layout->uses_tags && layout->tag_offset && !IS_ENABLED(CONFIG_DEBUG_KMEMLEAK);
}

/* For these objects, the magazines of a long burst would add more than a sixteenth. */
static inline bool pool_layout_prefers_buckets(const struct pool_layout *layout)
{
	return pool_layout_has_buckets(layout) && layout->stride < 16 * sizeof(void *);
}

/* Any context. */
bool pool_are_grouped_by_slab(const struct pool_layout *layout, void *const *objs,
			      unsigned int count);

/* Called with no lock held, in a context that may call slab. */
void pool_buckets_create_table(struct pool_node *node, u64 object_count);
void pool_buckets_record_refill(struct pool_node *node, unsigned int count);
void pool_buckets_age(struct pool_node *node, bool only_idle);

/* Called under node->lock. */
bool pool_buckets_record_overflow(struct pool_node *node, void *const *objs, unsigned int count,
				  bool at_cap);
unsigned int pool_buckets_put(struct pool_node *node, void *const *objs, unsigned int count,
			      bool at_cap, void **released);
unsigned int pool_buckets_take(struct pool_node *node, void **objs, unsigned int max_count);
void pool_buckets_begin_walk(const struct pool_node *node, struct pool_slot_walk *walk);
bool pool_buckets_continue_walk(const struct pool_node *node, struct pool_slot_walk *walk);

#endif /* _POOL_SLAB_BUCKETS_H */
