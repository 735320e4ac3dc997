/* SPDX-License-Identifier: GPL-2.0 */
/* The core's paths for slab objects, which chunk/slab.h describes. */
#ifndef _POOL_CORE_SLAB_H
#define _POOL_CORE_SLAB_H

#include "core/maintenance.h"

/* slab.c */
int pool_add_slab_backing(struct pool_core *pool, gfp_t gfp);
bool pool_request_uses_slab(struct pool_core *pool, const struct pool_request *req);
unsigned int pool_grow_from_slab(struct pool_core *pool, struct pool_request *req,
				 const struct pool_chunk_params *params);
void pool_queue_slab_release(struct pool_core *pool, void *obj);
void pool_flush_slab_releases(struct pool_core *pool);
unsigned long pool_release_slab_objects(struct pool_core *pool, struct pool_depot *depot,
					unsigned long max_count);
unsigned int pool_release_oldest_adapted(struct pool_core *pool, struct pool_depot *depot,
					 unsigned int *nr_emptied);
void pool_reclaim_buckets(struct pool_core *pool, struct pool_depot *depot, bool only_idle);
void pool_release_adapted(const struct pool_core *pool, void **objs, unsigned int count);
void pool_clear_adapted_tags(const struct pool_core *pool, void **objs, unsigned int count);

/* direct.c */
void *pool_alloc_accounted(struct pool_core *pool, gfp_t gfp, unsigned long caller);
void pool_free_slab_object(struct pool_core *pool, void *obj, unsigned long caller);
void pool_check_out_direct(struct pool_core *pool, struct pool_request *req);
void pool_check_in_direct(struct pool_core *pool, struct pool_slowpath *path, void *obj);
void pool_sum_lockless_direct(struct pool_core *pool);
void pool_add_slab_stats(struct pool_core *pool, struct pool_stats *stats);
u64 pool_count_slab_bytes(struct pool_core *pool, const struct pool_stats *stats);

#endif /* _POOL_CORE_SLAB_H */
