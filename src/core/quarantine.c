// SPDX-License-Identifier: GPL-2.0
/* POOL_DEBUG delays the reuse of freed objects, so that a write after free changes poison. */
#include <linux/kasan.h>

#include "base/gfp.h"
#include "core/slowpath.h"

#define MAX_OBJECTS 250
#define MAX_BYTES   SZ_1M
/* A sized object counts as one stride against MAX_BYTES, so larger ones are excluded. */
#define MAX_SIZED_OBJECT SZ_16K

/* A ring of pool->nr_quarantined objects, under pool->lock. */
struct pool_quarantine {
	unsigned int capacity, oldest;
	bool used; /* since the last tick */
	void *objs[];
};

/* A region has no quarantine, nor does a pool for which this allocation fails. */
void pool_quarantine_init(struct pool_core *pool, gfp_t gfp)
{
	unsigned int capacity =
		clamp(MAX_BYTES / pool->layout.stride, 1U, (unsigned int)MAX_OBJECTS);

	if ((pool->base.flags & (POOL_DEBUG | POOL_IS_REGION)) != POOL_DEBUG)
		return;
	pool->quarantine = pool_alloc_metadata(&pool->base,
					       struct_size(pool->quarantine, objs, capacity),
					       pool_gfp_uncharged(gfp), NUMA_NO_NODE);
	if (pool->quarantine)
		pool->quarantine->capacity = capacity;
}

static void evict_oldest(struct pool_core *pool, struct pool_slowpath *path)
{
	struct pool_quarantine *ring = pool->quarantine;

	pool->nr_quarantined--;
	pool_return_to_chunk(pool, path, ring->objs[ring->oldest]);
	ring->oldest = (ring->oldest + 1) % ring->capacity;
}

bool pool_quarantine_put(struct pool_core *pool, struct pool_slowpath *path,
			 const struct pool_chunk *chunk, void *obj)
{
	struct pool_quarantine *ring = pool->quarantine;

	lockdep_assert_held(&pool->lock);
	if (!ring ||
	    (pool->fastpath_disable_mask & (POOL_DISABLE_WAITERS | POOL_DISABLE_DESTROYED)))
		return false;
	/* KASAN's quarantine also detects reads. */
	if (chunk->kind == POOL_CHUNK_SINGLE &&
	    (kasan_enabled() ||
	     chunk->object_size > max_t(u32, pool->layout.stride, MAX_SIZED_OBJECT)))
		return false;

	if (pool->nr_quarantined == ring->capacity)
		evict_oldest(pool, path);
	ring->objs[(ring->oldest + pool->nr_quarantined++) % ring->capacity] = obj;
	ring->used = true;
	return true;
}

void pool_quarantine_flush_locked(struct pool_core *pool, struct pool_slowpath *path)
{
	lockdep_assert_held(&pool->lock);
	while (pool->nr_quarantined)
		evict_oldest(pool, path);
}

/* With @only_idle, flush only if no object was added since the last such call. */
void pool_quarantine_flush(struct pool_core *pool, bool only_idle)
{
	struct pool_slowpath path;

	if (!pool->quarantine)
		return;
	if (only_idle) {
		guard(raw_spinlock_irqsave)(&pool->lock);
		if (!pool->nr_quarantined || pool->quarantine->used) {
			pool->quarantine->used = false;
			return;
		}
	}
	pool_slowpath_lock(pool, &path, true);
	pool_quarantine_flush_locked(pool, &path);
	pool_slowpath_unlock(pool, &path);
}
