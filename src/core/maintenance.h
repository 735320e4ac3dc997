/* SPDX-License-Identifier: GPL-2.0 */
/* Background work, reclaim and the pool's life cycle. Private to the core layer. */
#ifndef _POOL_MAINTENANCE_H
#define _POOL_MAINTENANCE_H

#include "core/slowpath.h"

/* worker.c */
enum pool_job {
	POOL_JOB_RUN,	  /* run the periodic maintenance immediately */
	POOL_JOB_TICK,	  /* include an aging tick in it */
	POOL_JOB_DRAIN,	  /* empty the CPU caches */
	POOL_JOB_RELEASE, /* also release all memory that is then free */
	POOL_JOB_RCU,	  /* free the objects that an RCU callback did not reach */
	POOL_JOB_ACCOUNT, /* have a kmem_cache created for accounted objects */
};

void pool_worker_init(struct pool_core *pool);
void pool_flush_workqueues(void);
void pool_worker_schedule_tick(struct pool_core *pool);
void pool_worker_request(struct pool_core *pool, enum pool_job job);
void pool_worker_stop(struct pool_core *pool);

/* drain.c: called with no lock held */
struct pool_drain_status {
	bool pending; /* a disabled CPU cache waits for its grace period */
	bool in_use;  /* an enabled CPU cache has a magazine */
};

void pool_age_cpu_caches(struct pool_core *pool);
struct pool_drain_status pool_drain_disabled_caches(struct pool_core *pool, bool pool_is_unused);
void pool_finish_drain(struct pool_core *pool);

/* reclaim.c */
struct pool_scan {
	int nid;					/* or NUMA_NO_NODE for every node */
	unsigned long nr_to_scan, nr_scanned, nr_freed; /* pages */
};

extern atomic_long_t pool_nr_flushed_pages;

void pool_queue_chunk_release(struct pool_core *pool, struct pool_chunk *chunk);
void pool_add_to_release_list(struct pool_core *pool, struct pool_chunk *chunk);
void pool_flush_release_list(struct pool_core *pool);
unsigned long pool_count_pending_pages(struct pool_core *pool, int nid);
unsigned long pool_count_reclaimable_pages(struct pool_core *pool, int nid);
void pool_reclaim_pages(struct pool_core *pool, struct pool_scan *scan);
void pool_release_surplus(struct pool_core *pool);
void pool_reclaim(struct pool_core *pool, bool only_idle);
void pool_replenish_magazines(struct pool_core *pool, struct pool_depot *depot);
bool pool_has_memory_to_age(struct pool_core *pool);

/* rcu.c */
void pool_rcu_init(struct pool_core *pool);
bool pool_hurry_rcu_frees(struct pool_core *pool);
void pool_rcu_free_remaining(struct pool_core *pool);
unsigned long pool_count_rcu_backlog(const struct pool_core *pool);
bool pool_throttle_rcu_backlog(const struct pool_core *pool);
void pool_rcu_barrier(struct pool_core *pool);

/* pool_list.c */
void pool_list_add(struct pool_core *pool);
void pool_list_remove(struct pool_core *pool);
void pool_list_visit(void (*visit)(struct pool_core *pool, void *arg), void *arg);
struct pool_core *pool_list_claim_for_teardown(void);
void pool_list_try_visit(void (*visit)(struct pool_core *pool, void *arg), void *arg);
void pool_list_scan(bool (*scan)(struct pool_core *pool, void *arg), void *arg);

/* oom.c */
extern struct notifier_block pool_oom_notifier;

/* region.c, destroy.c, stats.c */
int __must_check pool_region_init(struct pool_core *pool, const struct pool_opts *opts);
bool pool_finish_pending_destroy(struct pool_core *pool);
bool pool_depots_have_objects(struct pool_core *pool);

#endif /* _POOL_MAINTENANCE_H */
