/* SPDX-License-Identifier: GPL-2.0 */
/* A pool's chunks on one NUMA node, in lists by occupancy. */
#ifndef _POOL_NODE_H
#define _POOL_NODE_H

#include <linux/spinlock.h>

#include "chunk/chunk.h"

#define POOL_LIST_EMPTY 0
#define POOL_LIST_FULL	(POOL_FILL_BINS - 1)

struct pool_node {
	raw_spinlock_t lock;   /* protects all below, and the depot above this node */
	int nid;	       /* nr_node_ids in the emergency node */
	bool emergency;	       /* holds the chunks from below the watermarks, of every node */
	unsigned int sequence; /* changes when a slot enters or leaves a chunk */
	unsigned int tick;     /* counts aging ticks */
	struct list_head chunk_lists[POOL_FILL_BINS];	/* most recently used first */
	struct list_head scanned_lists[POOL_FILL_BINS]; /* chunks with no page to release */
	unsigned int nr_chunks[POOL_FILL_BINS];
	struct list_head all_chunks;
	unsigned long nr_slots, nr_free;
	unsigned long nr_corrupted;    /* unreachable behind a corrupted link */
	unsigned long nr_isolated;     /* held by a trim */
	unsigned long nr_empty_slots;  /* the part of nr_free that is in empty chunks */
	unsigned long nr_scanned_free; /* the part of nr_free that is in scanned chunks */
	unsigned long nr_refused;      /* double frees that a CPU cache had counted as frees */
	long extra_bytes;	       /* of sized objects, beyond the pool's object size */
	struct pool_chunk *proxy;      /* with POOL_SLAB: constant, and has all the free objects */
	unsigned long min_free;	       /* the low-water mark of those since the last tick */
	u64 grows, releases;
};

struct pool_chunk_visitor {
	void (*locked)(struct pool_chunk *chunk, void *arg);   /* under node->lock */
	void (*unlocked)(struct pool_chunk *chunk, void *arg); /* the chunk may be released */
	void *arg;
	/* After @locked, each time in a new critical section, until it returns false. */
	bool (*resume)(struct pool_chunk *chunk, void *arg);
};

/* Whether a CPU whose depot is on @node may cache the objects of @chunk. */
static inline bool pool_chunk_is_cacheable(const struct pool_chunk *chunk,
					   const struct pool_node *node)
{
	return (READ_ONCE(chunk->range.depot_tag) & ~POOL_TAG_HAS_MARKS) ==
	       pool_make_depot_tag(chunk->layout, node);
}

static inline bool pool_chunk_has_depot_tag(const struct pool_chunk *chunk)
{
	return chunk->range.depot_tag >= 2 * POOL_TAG_HAS_MARKS;
}

/* The free slots of partly used chunks. */
static inline unsigned long pool_node_count_pinned(const struct pool_node *node)
{
	return node->nr_free - node->nr_empty_slots;
}

/* Whether more than a quarter of the slots in used chunks are free. */
static inline bool pool_node_is_fragmented(const struct pool_node *node)
{
	return pool_node_count_pinned(node) > (node->nr_slots - node->nr_empty_slots) / 4;
}

/* An upper bound on the slots that trimming would release. */
static inline unsigned long pool_node_count_trimmable(const struct pool_node *node)
{
	return pool_node_count_pinned(node) - node->nr_scanned_free;
}

/* Called under node->lock. */
unsigned int pool_chunk_get_list_index(const struct pool_chunk *chunk);
void pool_node_add_chunk(struct pool_chunk *chunk);
void pool_node_remove_chunk(struct pool_chunk *chunk);
unsigned int pool_node_take_from(struct pool_chunk *chunk, void **objs, unsigned int max_count);
unsigned int pool_node_take(struct pool_node *node, void **objs, unsigned int max_count);
unsigned int pool_node_take_on_nid(struct pool_node *node, int nid, void **objs,
				   unsigned int max_count);
bool pool_node_put(struct pool_chunk *chunk, void *obj);
unsigned int pool_node_put_many(struct pool_layout *layout, struct pool_node *node,
				void *const *objs, unsigned int count, int *budget);

/* Called without it. */
void pool_node_init(struct pool_node *node, int nid);
void pool_chunk_enable_marks(struct pool_chunk *chunk);
struct pool_chunk *pool_node_pop_chunk(struct pool_node *node, unsigned int list_index,
				       unsigned int min_ticks);
bool pool_node_trim_chunk(struct pool_node *node, unsigned int before_tick,
			  struct pool_trimmed_pages *trimmed);
void pool_node_visit_chunks(struct pool_node *node, const struct pool_chunk_visitor *visitor);

#endif /* _POOL_NODE_H */
