/* SPDX-License-Identifier: GPL-2.0 */
/* The depot of a node: the magazines that no CPU has loaded, in front of the node's chunks. */
#ifndef _POOL_DEPOT_H
#define _POOL_DEPOT_H

#include "cache/magazine.h"
#include "chunk/node.h"

/*
 * Protected by node.lock. An object is checked out while it is in no chunk and in no
 * magazine of the depot, so:
 *
 *	node.nr_slots == node.nr_free + node.nr_corrupted + node.nr_isolated +
 *			 magazines.nr_objects + nr_checked_out
 */
struct pool_depot {
	struct pool_node node;
	struct pool_magazine_list magazines;
	struct list_head undersized_magazines; /* empty, and waiting to be freed */
	unsigned int magazine_demand;	       /* empty magazines that frees have lacked */
	unsigned int nr_overflowed;	  /* objects that make up less than one more of those */
	unsigned int object_demand;	  /* objects that callers who cannot grow the pool lacked */
	unsigned int min_full, min_empty; /* low-water marks since the last aging tick */
	bool has_surplus;		  /* the worker releases the free memory at once */
	long nr_checked_out, peak_checked_out;
	u64 lock_count, lock_count_at_tick[2]; /* now, and at the last two ticks */

	/* Where growth for this node last went, and how many objects to take there. */
	int spill_nid;
	atomic_t spill_count;

	/* For the shrinker, which reads them without the lock. */
	atomic_t nr_caching_cpus;	/* that have a magazine of this depot */
	atomic_long_t nr_pending_pages; /* of chunks that wait for their release */
} ____cacheline_aligned_in_smp;

struct pool_cpu_cache;

/* The cache layer of a pool. */
struct pool_cache {
	struct pool_cpu_cache __percpu *cpus;
	struct pool_layout *layout;
	struct pool_fastpath_config config;  /* each CPU's fastpath has a copy */
	unsigned int capacity, max_capacity; /* of new magazines */
	unsigned int nr_depots;
	struct pool_depot
		*depots; /* one for each node, then the emergency depot; a region has one */
};

#define pool_for_each_depot(depot, cache) \
	for (depot = (cache)->depots; depot < (cache)->depots + (cache)->nr_depots; depot++)

static inline struct pool_depot *pool_cache_get_depot(const struct pool_cache *cache, int nid)
{
	return &cache->depots[cache->layout->nid == NUMA_NO_NODE ? nid : cache->layout->nid];
}

/* Not for a region. */
static inline struct pool_depot *pool_cache_get_emergency_depot(const struct pool_cache *cache)
{
	return &cache->depots[nr_node_ids];
}

static inline struct pool_depot *pool_chunk_get_depot(const struct pool_chunk *chunk)
{
	return container_of(chunk->node, struct pool_depot, node);
}

/* Free objects in the depot's magazines and chunks. */
static inline unsigned long pool_depot_count_available(const struct pool_depot *depot)
{
	return depot->node.nr_free + depot->magazines.nr_objects;
}

/* Called with interrupts off. These take node.lock. */
void pool_depot_add_chunk(struct pool_chunk *chunk, void **first_obj);
unsigned int pool_depot_take(struct pool_depot *depot, void **objs, unsigned int max_count);
unsigned int pool_depot_take_on_nid(struct pool_depot *depot, int nid, void **objs,
				    unsigned int max_count);
void pool_depot_remove_chunk(struct pool_chunk *chunk);
bool pool_depot_put(struct pool_chunk *chunk, void *obj);
bool pool_flush_batch(struct pool_cache *cache, struct pool_magazine *magazine);
struct pool_magazine *pool_depot_get_empty_magazine(struct pool_depot *depot);
void pool_depot_put_magazine(const struct pool_cache *cache, struct pool_depot *depot,
			     struct pool_magazine *magazine);
void pool_depot_put_aged_magazine(struct pool_depot *depot, struct pool_magazine *magazine);
void pool_depot_load_full(const struct pool_cache *cache, struct pool_depot *depot,
			  struct pool_magazine **loaded, struct pool_magazine **previous,
			  unsigned long budget);
void pool_depot_load_empty(struct pool_cache *cache, struct pool_depot *depot,
			   struct pool_magazine **loaded, struct pool_magazine **previous);
unsigned int pool_depot_flush_oldest(struct pool_cache *cache, struct pool_depot *depot,
				     unsigned int *nr_emptied);
unsigned int pool_depot_take_oldest(struct pool_depot *depot, void **objs, unsigned int max_count,
				    unsigned int *nr_emptied);

/* Called with no lock held. */
void pool_depot_init(struct pool_depot *depot, int nid);
bool pool_depot_create_magazines(struct pool_cache *cache, struct pool_depot *depot, gfp_t gfp,
				 size_t max_count);
void pool_depot_destroy_magazines(struct pool_cache *cache, struct pool_depot *depot,
				  unsigned int max_count);

#endif /* _POOL_DEPOT_H */
