/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool, and the calls that the layers above use. docs/design.md has the terms, the
 * invariants and the correctness arguments.
 *
 * Lock order: pool->lock, cpu->lock, node->lock. All are raw spinlocks that are taken
 * with interrupts off, and none is held across a call to the backing or to a callback.
 */
#ifndef _POOL_CORE_H
#define _POOL_CORE_H

#include <linux/semaphore.h>
#include <linux/workqueue.h>
#include <asm/local64.h>

#include "cache/cpu_cache.h"
#include "registry/registry.h"

/* A CPU's objects in pool_free_rcu(). */
struct pool_rcu_queue {
	struct rcu_head *queued;  /* pushed with cmpxchg, taken with xchg */
	struct rcu_head *waiting; /* for the grace period of @rcu */
	struct rcu_head rcu;
	atomic_t state;
	/* Running totals of objects: queued, of those taken into @waiting, and of those freed. */
	unsigned int nr_queued, nr_taken, nr_freed;
};

struct pool_cpu {
	struct pool_cpu_cache cache;
	/* Protected as @cache is. */
	struct list_head link; /* in pool->enabled_cpus or pool->disabled_cpus, or in neither */
	bool enabled;	       /* it is in the first */

	/* Hints of adapter/refill.c. The low bits of a slab's number suffice. */
	s8 refill_credit;
	u16 sampled_slab;
	/* Totals of requests that began, and ceased, to hold free objects. See double_free.c. */
	unsigned int nr_acquisitions, nr_completions;
	atomic_long_t in_transit; /* the sum of pool_get_transit_value() over such objects */
	local64_t failures;
	/* Lockless totals of direct objects: outside the slow path, and allocated in it. */
	u64 direct_allocs, direct_frees, slow_direct_allocs;
	u64 bypass_until; /* an adapter's misses skip the depot while direct_allocs is lower */
	struct pool_rcu_queue rcu_queue;
};

/* Reasons to disable the fastpath, and to take pool->lock instead of cpu->lock. */
#define POOL_DISABLE_FAULT	   BIT(0) /* POOL_FAULT_CALLS is set */
#define POOL_DISABLE_LIMIT	   BIT(1)
#define POOL_DISABLE_LIMIT_PENDING BIT(2) /* the limit is being changed */
#define POOL_DISABLE_RESERVE_LOW   BIT(3)
#define POOL_DISABLE_WAITERS	   BIT(4)
#define POOL_DISABLE_UNCACHED	   BIT(5) /* POOL_DEBUG or POOL_PASSTHROUGH */
#define POOL_DISABLE_DESTROYED	   BIT(6)
#define POOL_DISABLE_STOCK_LOW	   BIT(7) /* only frees can refill the stock: see nmi.h */

/* With any of these, no object enters a CPU cache. */
#define POOL_BYPASSES_CACHE (~POOL_DISABLE_LIMIT)

#define POOL_NO_CPU (-1)

/* Protected by pool->lock. */
struct pool_reserve {
	unsigned long target;
	unsigned long owner_target; /* an operator cannot set a lower target */
	unsigned long capacity;	    /* of all the magazines */
	struct pool_magazine_list magazines;
};

struct pool_worker {
	struct delayed_work work;
	struct irq_work irq_work; /* wakes the waiters and queues @work: see base/defer.h */
	struct workqueue_struct *queue;
	unsigned long jobs; /* a bit for each enum pool_job */
	bool stopped;	    /* the work item returns immediately */
	/* Written only by the work item. */
	unsigned int release_sequence; /* odd while POOL_JOB_RELEASE is in progress */
	unsigned long last_tick;
};

enum pool_trim_state {
	POOL_TRIM_DONE,
	POOL_TRIM_DEFERRED, /* until memory is short, or another block is freed */
	POOL_TRIM_REQUESTED,
};

struct pool_core;
typedef enum pool_trim_state pool_trim_fn(struct pool_core *pool, bool only_idle);

struct pool_core {
	/* Read-mostly. */
	struct pool_cache cache;
	struct pool_layout layout;
	struct pool_cpu __percpu *cpus;
	unsigned int fastpath_disable_mask; /* written under lock */
	bool (*on_low_memory)(struct pool *pool, gfp_t gfp, void *arg);
	struct pool_nmi *nmi;	     /* NULL without POOL_NMI_SAFE */
	void (*rcu_fini)(void *obj); /* of a typed pool */
	bool uses_rcu_free, uses_rcu_fini;
	struct pool_base base;
	struct pool_entry entry;
	struct list_head list_link; /* in the list of all pools */

	/* Protected by lock. */
	raw_spinlock_t lock;
	u64 lock_count;
	unsigned long limit;
	struct pool_reserve reserve;
	struct list_head waiters;
	unsigned int nr_waiters;
	size_t nr_awaited;		/* objects that the waiters have requested */
	struct list_head wakeups;	/* waiters to wake once the lock is dropped */
	struct list_head enabled_cpus;	/* whose caches may be in a lockless mode */
	struct list_head disabled_cpus; /* whose caches are not, but may hold objects */
	unsigned int nr_stealers;	/* requests that are emptying those caches */
	u64 reported_frees;
	int exhausted_cpu; /* its loaded magazine holds all the limit's headroom */
	struct pool_quarantine *quarantine;
	unsigned long nr_quarantined, nr_retired;
	long nr_lockless_direct; /* see direct.c; valid with a limit, or once destroyed */
	bool destroy_pending;	 /* destroyed, and waiting for the last free */

	void *pinned_object; /* of an adapted cache: see adapter/caches.c */

	struct pool_worker worker;
	atomic_long_t nr_direct; /* the slow path's part of the direct objects that are live */
	struct work_struct rcu_hurry_work;
	bool rcu_hurry_has_objects; /* it has taken them from their queue */
	atomic_t nr_reclaimers;
	/*
	 * Held while dtors run, because a trimmed slot may extend into a page that another task
	 * would release. Not a mutex, since lockdep would forbid a dtor to shrink another pool.
	 */
	struct semaphore release_lock;
	struct llist_head release_list; /* chunks whose release needs a context that may sleep */
	atomic_t teardown_claimed;	/* set by the task that frees the pool */
	struct rcu_work free_work;
	/* For a heap's arenas, whose free pages only the heap can find. */
	pool_trim_fn *trim_arenas;
	atomic_t arena_trim_state;
	unsigned int nr_fragmented_ticks; /* protected by the heap's walk_mutex */
	/* Accessed only by the OOM notifier. */
	long bytes_before_oom;
	unsigned int oom_sequence; /* the worker's release_sequence to wait for */

	struct pool_depot depots[];
};

static inline struct pool_fastpath __percpu *pool_core_get_fastpath(const struct pool_core *pool)
{
	return &pool->cpus->cache.fastpath;
}

/* The handle that clients pass to the calls of pool.h. */
static inline struct pool *pool_get_handle(const struct pool_core *pool)
{
	return (struct pool *)(unsigned long __force)pool_core_get_fastpath(pool);
}

static inline struct pool_core *pool_core_from_cpu(const struct pool_cpu_cache *cpu)
{
	return container_of(cpu->cache, struct pool_core, cache);
}

static inline struct pool_core *pool_core_from_fastpath(struct pool_fastpath __percpu *fastpath)
{
	return pool_core_from_cpu(pool_cpu_cache_from_fastpath(raw_cpu_ptr(fastpath)));
}

static inline struct pool_core *pool_core_from_handle(struct pool *handle)
{
	return pool_core_from_fastpath(pool_get_fastpath(handle));
}

/* The low bits of pool_cpu.in_transit count objects. One with an rcu_head is larger than this. */
#define POOL_TRANSIT_COUNT_MASK 7UL

/* For an object whose grace period has ended, and that is in no magazine or chunk yet. */
static inline long pool_get_transit_value(const void *obj)
{
	return ((unsigned long)obj & ~POOL_TRANSIT_COUNT_MASK) + 1;
}

static inline struct pool_core *pool_core_from_chunk(const struct pool_chunk *chunk)
{
	return container_of(chunk->layout, struct pool_core, layout);
}

/* Whether a request empties the caches of other CPUs before it fails. */
static inline bool pool_steals_objects(const struct pool_core *pool)
{
	return READ_ONCE(pool->limit) || (pool->base.flags & POOL_RETAINS_OBJECTS);
}

/* The maximum number of calls to on_low_memory() for one request. */
#define POOL_HANDLER_TRIES 8

/* options.c */
void pool_options_init(void);
unsigned int pool_resolve_flags(const char *name, unsigned int flags);
int __must_check pool_check_opts(const char *name, size_t size, const struct pool_opts *opts);

/* create.c */
int __must_check pool_core_cache_init(void);
void pool_core_cache_exit(void);
void pool_free_core(struct pool_core *pool);
struct pool_core *__must_check pool_core_create(const char *name, size_t size,
						const struct pool_opts *opts, const void *parent,
						gfp_t gfp);
int __must_check pool_check_name(const char *name, char *sanitized);
void pool_configure_for_arenas(struct pool_core *pool, pool_trim_fn *trim_arenas,
			       unsigned int scratch_offset);
struct pool_core *__must_check pool_create_registered(const char *name, size_t size,
						      struct pool_opts *opts);

/* entry.c */
int __must_check pool_register(struct pool_core *pool, const char *name);

/* destroy.c */
void pool_discard(struct pool_core *pool);
void pool_discard_async(struct pool_core *pool);
void pool_abandon_all(void);

/* alloc.c */
void *__must_check pool_alloc_one(struct pool_core *pool, gfp_t gfp, int nid, unsigned long caller);
void *__must_check pool_alloc_sized(struct pool_core *pool, size_t size, size_t align, gfp_t gfp,
				    unsigned long caller);

/* free.c */
void pool_core_free(struct pool_core *pool, void *obj, unsigned long caller);
void pool_report_invalid_free(struct pool_core *pool, const void *obj, unsigned long caller);
struct pool_core *pool_find_owner(const void *obj, size_t *size);

/* double_free.c: called in an RCU read-side section, with no lock held */
bool pool_is_object_live(struct pool_core *pool, struct pool_chunk *chunk, const void *obj);
bool pool_is_tag_stale(struct pool_core *pool, const struct pool_chunk *chunk, const void *obj);
bool __must_check pool_check_object_live(struct pool_core *pool, struct pool_chunk *chunk,
					 const void *obj, unsigned long caller);

/* rcu.c */
void pool_core_free_rcu(struct pool_core *pool, void *obj, size_t rcu_offset, bool run_fini,
			unsigned long caller);

/* validate.c */
bool pool_check_stray_kfree(struct pool_core *pool);

/* reserve.c */
int __must_check pool_reserve_resize(struct pool_core *pool, unsigned long target, bool by_owner);

/* drain.c */
void pool_request_drain(struct pool_core *pool);

/* reclaim.c: the two halves of pool_shrink() */
void pool_begin_shrink(struct pool_core *pool);
unsigned long pool_finish_shrink(struct pool_core *pool);

/* reclaim.c. Free memory survives a whole tick, so a workload at a boundary does not thrash. */
#define POOL_IDLE_TICKS 2

void pool_request_arena_trim(struct pool_core *pool);
void pool_release_trimmed_arena(struct pool_chunk *chunk);

/* stats.c */
u64 pool_count_live(struct pool_core *pool);
long pool_get_bytes_held(struct pool_core *pool);
bool pool_may_have_free_objects(struct pool_core *pool);
void pool_get_fill(struct pool_core *pool, struct pool_fill *fill);
void pool_visit_chunks(struct pool_core *pool, const struct pool_chunk_visitor *visitor);

/* live_objects.c */
int pool_show_objects(struct pool_core *pool, struct seq_file *out);

/* worker.c: an unbound WQ_MEM_RECLAIM queue, drained before the module is unloaded */
extern struct workqueue_struct *pool_wq;

int __must_check pool_workqueues_init(void);
void pool_workqueues_exit(void);

/* pool_list.c and shrinker.c */
void pool_disable_all_fastpaths(void);
int __must_check pool_shrinker_init(void);
void pool_shrinker_exit(void);

#endif /* _POOL_CORE_H */
