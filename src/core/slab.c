// SPDX-License-Identifier: GPL-2.0
/* Taking objects from a kmem_cache, and releasing them to it. */
#include <linux/kmemleak.h>

#include "base/gfp.h"
#include "chunk/marks.h"
#include "chunk/slab_buckets.h"
#include "core/slab.h"

/* A pool with any other flag gives each accounted object a single chunk. */
#define ACCOUNT_CACHE_FLAGS (POOL_KMALLOC | POOL_HWCACHE_ALIGN | POOL_TYPESAFE_BY_RCU | POOL_NATIVE)

/* May sleep. */
int pool_add_slab_backing(struct pool_core *pool, gfp_t gfp)
{
	struct pool_slab *slab;

	if (pool->layout.slab)
		return 0;
	slab = pool_slab_prepare(&pool->layout, gfp);
	if (!slab)
		return -ENOMEM;
	for (unsigned int i = 0; i < pool->cache.nr_depots; i++)
		pool_slab_init_proxy(slab, &pool->layout, &pool->depots[i].node, i);
	return pool_slab_attach(slab, &pool->layout);
}

static bool may_have_account_cache(const struct pool_core *pool)
{
	const struct pool_layout *layout = &pool->layout;

	if ((pool->base.flags & ~ACCOUNT_CACHE_FLAGS) || pool->cache.config.parent)
		return false;
	/* A reader may still use an object that slab hands out again. */
	if ((pool->base.flags & POOL_TYPESAFE_BY_RCU) && (layout->ctor || READ_ONCE(layout->dtor)))
		return false;
	/* With a large alignment, the trailer would cost more than a descriptor. */
	return layout->align <= SMP_CACHE_BYTES && layout->stride <= PAGE_SIZE;
}

/* The first accounted request has the cache created. Until then they get single chunks. */
bool pool_request_uses_slab(struct pool_core *pool, const struct pool_request *req)
{
	if (pool_layout_is_slab(&pool->layout))
		return true;
	if (!req->needs_single_chunk || req->size)
		return false;
	if (!READ_ONCE(pool->layout.slab) && may_have_account_cache(pool))
		pool_worker_request(pool, POOL_JOB_ACCOUNT);
	return pool_get_slab_cache(&pool->layout);
}

static void add_free_object(struct pool_core *pool, void *obj)
{
	struct pool_node *node = &pool->depots[page_to_nid(virt_to_page(obj))].node;

	/* The links of the node's list are encoded. */
	kmemleak_not_leak(obj);
	if (pool->layout.uses_tags)
		pool_try_set_free_tag(&pool->cache.config, obj);
	atomic_long_add(pool->layout.slab->stride, &pool->base.bytes_held);
	guard(raw_spinlock_irqsave)(&node->lock);
	node->nr_slots++;
	pool_proxy_put(node->proxy, obj);
}

static bool is_direct(const struct pool_core *pool, const struct pool_request *req, const void *obj)
{
	return req->needs_single_chunk || (pool->base.flags & POOL_SLAB_UNCACHED) ||
	       pool_is_emergency_memory(obj) ||
	       page_to_nid(virt_to_page(obj)) != req->depot->node.nid;
}

/*
 * Take a batch from slab into the nodes' lists, or a direct object into @req, which may be NULL.
 * Returns the number of objects. The context must pass pool_may_grow().
 */
unsigned int pool_grow_from_slab(struct pool_core *pool, struct pool_request *req,
				 const struct pool_chunk_params *params)
{
	const unsigned int max_count = clamp(PAGE_SIZE / pool->layout.stride, 1, POOL_SLAB_BATCH);
	gfp_t gfp = params->gfp;
	unsigned int count;

	for (count = 0; count < max_count; count++) {
		void *obj =
			pool_slab_take_object(&pool->layout, gfp, params->ctor_gfp, params->nid);

		if (!obj)
			break;
		if (req && is_direct(pool, req, obj)) {
			req->new_direct_object = obj;
			return count + 1;
		}
		add_free_object(pool, obj);
		/* Only the first object justifies reclaim or the reserves. */
		gfp = pool_gfp_no_emergency(pool_gfp_for_large_chunk(gfp));
	}
	return count;
}

/* Release an object that is in no list: immediately if this context can, else in the worker. */
void pool_queue_slab_release(struct pool_core *pool, void *obj)
{
	struct pool_slab *slab = pool->layout.slab;

	pool_record_release(&pool->base, obj);
	if (READ_ONCE(pool->layout.dtor) || !pool_may_release()) {
		llist_add(&pool_get_trailer(slab, obj)->release_link, &slab->release_list);
		pool_worker_request(pool, POOL_JOB_RUN);
	} else {
		pool_slab_release_object(&pool->layout, obj);
	}
}

/* May sleep. */
void pool_flush_slab_releases(struct pool_core *pool)
{
	struct pool_slab *slab = smp_load_acquire(&pool->layout.slab); /* see pool_slab_attach() */
	struct llist_node *link, *next;

	if (!slab)
		return;
	llist_for_each_safe(link, next, llist_del_all(&slab->release_list)) {
		pool_slab_release_object(&pool->layout, (void *)link - slab->trailer_offset);
		cond_resched();
	}
}

/* Before the objects of an adapted cache return to slab, which would hand the tags out. */
void pool_clear_adapted_tags(const struct pool_core *pool, void **objs, unsigned int count)
{
	const struct pool_fastpath_config config = pool->cache.config;

	if (!pool->layout.uses_tags)
		return;
	for (void **end = objs + count; objs < end; objs++)
		pool_clear_free_tag(&config, *objs);
}

/* Free objects that have no tag to slab. Interrupts must be on. */
void pool_release_adapted(const struct pool_core *pool, void **objs, unsigned int count)
{
	struct kmem_cache *cache = pool->layout.slab->adapted_cache;

	/* Without groups, the bulk call costs half as much again as single frees. */
	if (count && pool_are_grouped_by_slab(&pool->layout, objs, count))
		return kmem_cache_free_bulk(cache, count, objs);
	while (count--)
		kmem_cache_free(cache, *objs++);
}

static unsigned long release_bucket_objects(struct pool_core *pool, struct pool_depot *depot,
					    unsigned long max_count)
{
	unsigned long total = 0;

	for (bool has_more = true; has_more && total < max_count; cond_resched()) {
		void *objs[POOL_ADAPTED_BATCH] __uninitialized;
		unsigned int count = min_t(unsigned long, max_count - total, ARRAY_SIZE(objs));

		scoped_guard(raw_spinlock_irqsave, &depot->node.lock) {
			count = pool_buckets_take(&depot->node, objs, count);
			pool_clear_adapted_tags(pool, objs, count);
			depot->nr_checked_out += count;
			has_more = depot->node.nr_free;
		}
		pool_release_adapted(pool, objs, count);
		total += count;
	}
	return total;
}

/* Release the objects that were unused for a whole tick if @only_idle, else all. May sleep. */
void pool_reclaim_buckets(struct pool_core *pool, struct pool_depot *depot, bool only_idle)
{
	struct pool_node *node = &depot->node;
	unsigned long count;

	if (!node->proxy)
		return;
	scoped_guard(raw_spinlock_irqsave, &node->lock)
		count = only_idle ? node->min_free : node->nr_free;
	release_bucket_objects(pool, depot, count);
	pool_buckets_age(node, only_idle);
}

/* Release up to @max_count objects of the node's list, and return how many. May sleep. */
unsigned long pool_release_slab_objects(struct pool_core *pool, struct pool_depot *depot,
					unsigned long max_count)
{
	struct pool_node *node = &depot->node;
	unsigned long total = 0;

	if (node->proxy && pool_layout_is_adapted(&pool->layout))
		return release_bucket_objects(pool, depot, max_count);
	while (node->proxy && total < max_count) {
		void *objs[POOL_SLAB_BATCH];
		unsigned int count = min_t(unsigned long, max_count - total, ARRAY_SIZE(objs));

		scoped_guard(raw_spinlock_irqsave, &node->lock) {
			count = pool_proxy_take(node->proxy, objs, count);
			node->nr_slots -= count;
			/* A second free must not find a valid trailer meanwhile. */
			for (unsigned int i = 0; i < count; i++)
				pool_get_trailer(pool->layout.slab, objs[i])->state =
					POOL_SLOT_FREE;
		}
		if (!count)
			break;
		for (unsigned int i = 0; i < count; i++) {
			if (pool->layout.uses_tags)
				pool_clear_free_tag(&pool->cache.config, objs[i]);
			pool_queue_slab_release(pool, objs[i]);
		}
		atomic_long_sub(count * pool->layout.slab->stride, &pool->base.bytes_held);
		total += count;
		cond_resched();
	}
	return total;
}

/* As pool_depot_flush_oldest(). The objects go straight to slab. */
unsigned int pool_release_oldest_adapted(struct pool_core *pool, struct pool_depot *depot,
					 unsigned int *nr_emptied)
{
	void *objs[POOL_ADAPTED_BATCH] __uninitialized;
	unsigned int count;

	scoped_guard(irqsave) {
		count = pool_depot_take_oldest(depot, objs, ARRAY_SIZE(objs), nr_emptied);
		pool_clear_adapted_tags(pool, objs, count);
	}
	pool_release_adapted(pool, objs, count);
	return count;
}
