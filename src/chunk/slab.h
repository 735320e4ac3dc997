/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Objects that come from a kmem_cache instead of a chunk: all those of a POOL_SLAB pool, and the
 * accounted ones of other pools. They have no descriptor. A trailer after each names a proxy,
 * which stands for its chunk in the code above this layer.
 *
 * Each node has a proxy. One more serves direct objects, which are charged to a cgroup or suit
 * only the caller that slab gave them to. Those go back to slab when they are freed.
 */
#ifndef _POOL_CHUNK_SLAB_H
#define _POOL_CHUNK_SLAB_H

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "base/compat.h"
#include "chunk/layout.h"

struct pool_buckets;
struct pool_chunk;
struct pool_node;

/* The slab objects that one critical section moves, or one step takes from slab. */
#define POOL_SLAB_BATCH 32U

union pool_slab_trailer {
	struct {
		u32 check; /* keyed by the object's address */
		u16 proxy_index;
		u8 state; /* see marks.h */
	};
	unsigned long link; /* encoded; in a node's free list, or NULL once it is released */
	struct llist_node release_link;
	unsigned long words[sizeof(u64) / sizeof(long)];
};

struct pool_slab {
	struct kmem_cache *cache; /* NULL until create_work has run */
	struct pool_chunk *proxies;
	unsigned long key;
	unsigned int trailer_offset;
	unsigned int stride;
	struct llist_head release_list; /* objects whose release needs a context that may sleep */

	/* Only for an adapted cache. */
	struct kmem_cache *adapted_cache;
	struct pool_buckets *buckets; /* one for each depot */
	unsigned int slab_shift;      /* an estimate */

	struct work_struct create_work, destroy_work;
	struct kmem_cache_args args;
	slab_flags_t flags;
	char name[POOL_NAME_LEN];
};

static inline union pool_slab_trailer *pool_get_trailer(const struct pool_slab *slab,
							const void *obj)
{
	return (union pool_slab_trailer *)(obj + slab->trailer_offset);
}

static inline u32 pool_get_trailer_check(const struct pool_slab *slab, const void *obj)
{
	return slab->key ^ (unsigned long)obj;
}

static inline unsigned long pool_get_trailer_link_key(const struct pool_slab *slab, const void *obj)
{
	return pool_get_link_key(slab->key, obj);
}

static inline void pool_write_trailer_link(const struct pool_slab *slab, void *obj,
					   const void *next)
{
	pool_get_trailer(slab, obj)->link = (unsigned long)next ^
					    pool_get_trailer_link_key(slab, obj);
}

static inline void pool_slab_assign_proxy(const struct pool_slab *slab, void *obj,
					  unsigned int index, u8 state)
{
	*pool_get_trailer(slab, obj) = (union pool_slab_trailer){
		.check = pool_get_trailer_check(slab, obj), .proxy_index = index, .state = state
	};
}

/* @obj may be any pointer. Handling a fault costs a valid one far less than virt_addr_valid(). */
static __always_inline bool pool_read_trailer(const struct pool_slab *slab, const void *obj,
					      union pool_slab_trailer *copy)
{
	const union pool_slab_trailer *trailer = pool_get_trailer(slab, obj);
	const unsigned long address = (unsigned long)kasan_reset_tag(trailer);

	/* arm64 does not raise high_memory when memory is added. */
	if (address < PAGE_OFFSET || !IS_ALIGNED(address, sizeof(long)) ||
	    (unlikely(address >= (unsigned long)high_memory) && !virt_addr_valid(trailer)))
		return false;
	for (unsigned int i = 0; i < ARRAY_SIZE(copy->words); i++)
		if (!pool_read_word_nofault(&copy->words[i], &trailer->words[i]))
			return false;
	return true;
}

static __always_inline bool pool_read_valid_trailer(const struct pool_slab *slab, const void *obj,
						    union pool_slab_trailer *copy)
{
	return pool_read_trailer(slab, obj, copy) &&
	       copy->check == pool_get_trailer_check(slab, obj) && copy->proxy_index <= nr_node_ids;
}

/* The cache of @layout, if it exists yet. */
static inline struct kmem_cache *pool_get_slab_cache(const struct pool_layout *layout)
{
	/* These pair with the releases in pool_slab_attach() and create_cache(). */
	const struct pool_slab *slab = smp_load_acquire(&layout->slab);

	return slab ? smp_load_acquire(&slab->cache) : NULL; /* as above */
}

/* slab.c: may sleep */
int __must_check pool_slab_backing_init(void);
void pool_slab_backing_exit(void);
struct kmem_cache *pool_create_unmerged_cache(const char *name, unsigned int size,
					      struct kmem_cache_args *args, slab_flags_t flags);
slab_flags_t pool_get_slab_debug_flags(unsigned int pool_flags);
struct pool_slab *pool_slab_prepare(struct pool_layout *layout, gfp_t gfp);
void pool_slab_init_proxy(struct pool_slab *slab, struct pool_layout *layout,
			  struct pool_node *node, unsigned int index);
int __must_check pool_slab_attach(struct pool_slab *slab, struct pool_layout *layout);
void pool_slab_detach(struct pool_layout *layout);
void pool_slab_abandon(struct pool_layout *layout);

/* slab_objects.c: called with no lock held */
void *pool_slab_take_object(struct pool_layout *layout, gfp_t gfp, gfp_t ctor_gfp, int nid);
void pool_slab_release_object(struct pool_layout *layout, void *obj);

/* slab_objects.c: any context */
struct pool_chunk *pool_slab_find_proxy(const struct pool_slab *slab, const void *obj);
bool pool_slab_is_released(const struct pool_slab *slab, const void *obj);

/* slab_objects.c: called under node->lock */
void pool_proxy_put(struct pool_chunk *proxy, void *obj);
unsigned int pool_proxy_take(struct pool_chunk *proxy, void **objs, unsigned int max_count);

#endif /* _POOL_CHUNK_SLAB_H */
