/* SPDX-License-Identifier: GPL-2.0 */
/* The slow paths of allocation and free. Private to the core layer. */
#ifndef _POOL_SLOWPATH_H
#define _POOL_SLOWPATH_H

#include "core/core.h"

/* A critical section of the slow path, between pool_slowpath_lock() and its unlock. */
struct pool_slowpath {
	struct pool_cpu_cache *cpu;
	unsigned long irq_flags;
	bool uses_pool_lock; /* pool->lock is held instead of cpu->lock */
	/* Requests to pool_slowpath_unlock(). */
	bool needs_worker;
	struct llist_node *empty_chunks;   /* single chunks to release */
	struct llist_node *direct_objects; /* likewise, by their trailers */
};

/* One allocation call on the slow path. */
struct pool_request {
	void **objs;
	size_t requested_count;
	size_t filled_count; /* protected by pool->lock while the request is queued */
	gfp_t gfp;
	int nid;
	unsigned long caller;
	size_t size, align; /* from pool_alloc_sized() */
	bool has_timeout;   /* from pool_alloc_wait() */
	long timeout;	    /* remaining jiffies */
	unsigned long deadline;

	bool needs_single_chunk;  /* no object that the pool holds can serve it */
	bool has_untagged_object; /* it may have a single chunk's, or a direct one */
	bool for_stock;		  /* it takes nothing from the stock or the reserve */
	bool saw_no_rcu_frees;	  /* before its latest attempt */
	bool has_waited_for_rcu;
	bool throttled;
	bool holds_objects;	  /* as nr_acquisitions counts; protected as filled_count is */
	unsigned long wait_start; /* jiffies, or 0 */
	unsigned int handler_calls;
	bool is_stealing;    /* counted in pool->nr_stealers */
	bool use_spill_node; /* in the next step, instead of @depot */
	struct pool_depot *depot;
	struct pool_chunk *new_chunk; /* the next step adds it, and takes its first object */
	void *new_direct_object;      /* the next step takes it */

	struct task_struct *waiting_task;
	struct list_head wait_link, wakeup_link;
	bool woken;
};

enum pool_result {
	POOL_COMPLETE,
	POOL_RETRY,
	POOL_NO_MEMORY,
	POOL_AT_LIMIT, /* or a waiter behind other waiters */
	POOL_UNSATISFIABLE,
};

static inline struct pool_cpu *pool_cpu_from_cache(const struct pool_cpu_cache *cache)
{
	return container_of(cache, struct pool_cpu, cache);
}

/* In the critical section that gives @req an object. */
static inline void pool_request_acquire(struct pool_core *pool, struct pool_request *req)
{
	if (!req->holds_objects)
		this_cpu_inc(pool->cpus->nr_acquisitions);
	req->holds_objects = true;
}

/* The objects of @req are marked live, or are back in the pool. */
static inline void pool_request_complete(struct pool_core *pool, struct pool_request *req)
{
	smp_wmb(); /* pairs with search_pool() */
	if (req->holds_objects)
		this_cpu_inc(pool->cpus->nr_completions);
	req->holds_objects = false;
}

static inline bool pool_uses_pool_lock(const struct pool_core *pool)
{
	return READ_ONCE(pool->fastpath_disable_mask);
}

/* slowpath.c */
void pool_unlock(struct pool_core *pool, unsigned long irq_flags);

/* Takes pool->lock for a section that may disable the fastpath or wake a waiter. */
DEFINE_LOCK_GUARD_1(pool_state, struct pool_core, raw_spin_lock_irqsave(&_T->lock->lock, _T->flags),
		    pool_unlock(_T->lock, _T->flags), unsigned long flags)

void pool_slowpath_lock(struct pool_core *pool, struct pool_slowpath *path, bool use_pool_lock);
void pool_slowpath_unlock(struct pool_core *pool, struct pool_slowpath *path);
bool pool_slowpath_may_cache(const struct pool_core *pool, const struct pool_slowpath *path);

/* drain.c: called under pool->lock */
void pool_disable_fastpath(struct pool_core *pool, unsigned int reason);
void pool_enable_fastpath(struct pool_core *pool, unsigned int reason);
void pool_list_cpu(struct pool_core *pool, struct pool_cpu_cache *cpu, bool enabled);
bool pool_steal_batch(struct pool_core *pool);
void pool_disable_cpu_caches(struct pool_core *pool); /* called without it */

/* placement.c */
int pool_get_growth_nid(const struct pool_core *pool, const struct pool_request *req, gfp_t gfp);
bool pool_may_fall_back_to(const struct pool_request *req, const struct pool_node *node);
bool pool_request_accepts(const struct pool_request *req, const struct pool_chunk *chunk);
bool pool_may_spill(const struct pool_request *req);
bool pool_prefers_own_node(const struct pool_request *req);
void pool_start_spill(struct pool_request *req, const struct pool_chunk *chunk);
unsigned int pool_take_spilled(struct pool_core *pool, struct pool_request *req, void **objs,
			       unsigned int max_count);

/* request.c */
bool __must_check pool_run_request(struct pool_core *pool, struct pool_request *req);

/* fill.c */
enum pool_result pool_fill_request(struct pool_core *pool, struct pool_request *req,
				   gfp_t blocking_gfp);
unsigned int pool_grow(struct pool_core *pool, int nid, gfp_t gfp);

/* free.c */
bool pool_free_checked(struct pool_core *pool, struct pool_chunk *chunk, void *obj, bool may_cache,
		       unsigned long caller);
void pool_retire_object(struct pool_core *pool, bool was_live);
void pool_return_to_chunk(struct pool_core *pool, struct pool_slowpath *path, void *obj);
void pool_rollback_request(struct pool_core *pool, struct pool_request *req);

/* limit.c: called under pool->lock */
long pool_count_checked_out(const struct pool_core *pool);
long pool_get_limit_headroom(const struct pool_core *pool);

/* reserve.c */
bool pool_reserve_put(struct pool_core *pool, void *obj);
unsigned int pool_reserve_take(struct pool_core *pool, const struct pool_request *req,
			       unsigned int max_count);
int __must_check pool_reserve_fill(struct pool_core *pool, gfp_t gfp);
void pool_reserve_drop(struct pool_core *pool);

/* wait.c */
bool pool_may_wait(const struct pool_core *pool, const struct pool_request *req,
		   enum pool_result result);
enum pool_result pool_wait_for_objects(struct pool_core *pool, struct pool_request *req,
				       enum pool_result result);
bool pool_give_to_waiter(struct pool_core *pool, const struct pool_chunk *chunk, void *obj);
void pool_wake_first_waiter(struct pool_core *pool);
void pool_run_wakeups(struct pool_core *pool);

/* quarantine.c */
void pool_quarantine_init(struct pool_core *pool, gfp_t gfp);
bool pool_quarantine_put(struct pool_core *pool, struct pool_slowpath *path,
			 const struct pool_chunk *chunk, void *obj);
void pool_quarantine_flush_locked(struct pool_core *pool, struct pool_slowpath *path);
void pool_quarantine_flush(struct pool_core *pool, bool only_idle);

#endif /* _POOL_SLOWPATH_H */
