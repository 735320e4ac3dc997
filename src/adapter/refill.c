// SPDX-License-Identifier: GPL-2.0
/* Filling a CPU's magazine from slab, whose bulk call costs about half as much for each object. */
#include "adapter/magazines.h"
#include "base/gfp.h"
#include "chunk/slab_buckets.h"
#include "core/slowpath.h"

#define MIN_REFILL_COUNT 4
/* Slab may keep interrupts off for all of these. */
#define MAX_REFILL_COUNT 192U
#define MAX_REFILL_BYTES SZ_16K
/* The refills between two tests of whether they pay. */
#define REFILL_CREDIT 32
/* The samples to skip after a batch that was mostly uncacheable. */
#define REFILL_BACKOFF 64

/*
 * Slab has served a miss with @obj, or NULL. Refills pay if it has moved on to another slab since
 * the last sample. Otherwise frees that bypass the adapter are feeding slab's own fastpath.
 * These fields are hints, so a migration or an interrupt does no harm.
 */
void *pool_adapted_sample_miss(struct pool_fastpath __percpu *fastpath, void *obj)
{
	const struct pool_core *pool = pool_core_from_fastpath(fastpath);
	const u16 slab = (unsigned long)obj >> pool->layout.slab->slab_shift;
	const u16 last_slab = this_cpu_read(pool->cpus->sampled_slab);

	this_cpu_write(pool->cpus->sampled_slab, slab);
	if (this_cpu_read(pool->cpus->refill_credit) < 0) {
		this_cpu_inc(pool->cpus->refill_credit);
	} else if (slab && last_slab && slab != last_slab) {
		this_cpu_write(pool->cpus->refill_credit, REFILL_CREDIT);
		this_cpu_write(pool->cpus->sampled_slab, 0);
	}
	return obj;
}

/* Whether a miss should be served by pool_adapted_refill(). */
bool pool_adapted_should_refill(const struct pool_core *pool, gfp_t gfp)
{
	const struct pool_fastpath_config *config = &pool->cache.config;

	if (this_cpu_read(pool->cpus->refill_credit) <= 0)
		return false;
	/* Slab would zero each object, and the pop would do it again. */
	if (config->init_on_alloc && config->size > POOL_INLINE_ZERO_MAX)
		return false;
	/* Slab's bulk call needs interrupts on, and an injected fault needs a miss. */
	return pool->layout.stride <= MAX_REFILL_BYTES / MIN_REFILL_COUNT && !irqs_disabled() &&
	       pool_may_grow(gfp) && !READ_ONCE(pool->base.fault.config.site);
}

/* Move the objects that CPUs of node @nid may cache to the start of @objs. Returns their number. */
static unsigned int partition_objects(void **objs, unsigned int count, int nid)
{
	void **cursor = objs, **end = objs + count;

	while (cursor < end) {
		const unsigned long page = (unsigned long)*cursor >> PAGE_SHIFT;

		if (is_kfence_address(*cursor) ||
		    !pool_slab_is_cacheable(virt_to_folio(*cursor), nid)) {
			end--;
			swap(*cursor, *end);
			continue;
		}
		do
			cursor++;
		while (cursor < end && (unsigned long)*cursor >> PAGE_SHIFT == page);
	}
	return end - objs;
}

static void set_tags(const struct pool_core *pool, const struct pool_magazine *magazine)
{
	const struct pool_fastpath_config config = pool->cache.config;
	void *const *end = magazine->objs + magazine->count;

	if (!pool->layout.uses_tags)
		return;
	for (void *const *cursor = magazine->objs; cursor < end; cursor++)
		pool_get_tag_address(&config, *cursor)->value = pool_get_free_tag(&config, *cursor);
}

/* Returns one more object, for the caller, or NULL. */
static void *fill_magazine(struct pool_core *pool, struct pool_magazine *magazine, int nid,
			   gfp_t gfp)
{
	const unsigned int count =
		min3(MAX_REFILL_COUNT, magazine->capacity, MAX_REFILL_BYTES / pool->layout.stride);
	struct kmem_cache *cache = pool->layout.slab->adapted_cache;
	void **objs = magazine->objs;

	if (!kmem_cache_alloc_bulk_noprof(cache, pool_gfp_for_refill(gfp), count, objs))
		return NULL;
	/* The caller gets an uncacheable object if there is one, which may be KFENCE's sample. */
	magazine->count = min(partition_objects(objs, count, nid), count - 1);
	set_tags(pool, magazine);
	kmem_cache_free_bulk(cache, count - magazine->count - 1, objs + magazine->count + 1);
	if (magazine->count < count / 2)
		this_cpu_write(pool->cpus->refill_credit, -REFILL_BACKOFF);
	else
		this_cpu_dec(pool->cpus->refill_credit);
	return objs[magazine->count];
}

/*
 * Fill the empty @magazine, which a CPU of @depot has given up, and load it. Returns an object for
 * the caller, or NULL. The batch gets neither reclaim nor the reserves: after a failure, the
 * caller's own request to slab does.
 */
void *pool_adapted_refill(struct pool_core *pool, struct pool_depot *depot,
			  struct pool_magazine *magazine, gfp_t gfp)
{
	void *obj = fill_magazine(pool, magazine, depot->node.nid, gfp);
	struct pool_slowpath path;

	pool_buckets_record_refill(&depot->node, magazine->count);
	pool_slowpath_lock(pool, &path, false);
	/* The task may have migrated, or an interrupt may have loaded another magazine. */
	if (pool_slowpath_may_cache(pool, &path) && path.cpu->depot == depot && !path.cpu->loaded)
		path.cpu->loaded = magazine;
	else
		pool_depot_put_magazine(&pool->cache, depot, magazine);
	if (obj)
		local64_inc(&path.cpu->slow_allocs);
	pool_slowpath_unlock(pool, &path);
	return obj;
}
