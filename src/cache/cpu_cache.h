/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU's magazines, and the lockless operations on the loaded one. */
#ifndef _POOL_CPU_CACHE_H
#define _POOL_CPU_CACHE_H

#include <asm/local64.h>

#include "cache/depot.h"
#include "chunk/marks.h"

/* A fastpath with this depot_tag accepts no free. */
#define POOL_NO_DEPOT_TAG (ULONG_MAX - POOL_TAG_HAS_MARKS)

/* As a stealable_count, it stays negative after the one pop or push that may race with it. */
#define POOL_NOT_STEALABLE (-2)

/* Which field holds the loaded magazine's object count, and so who may pop and push. */
enum pool_cache_mode {
	POOL_MODE_LOCKED,    /* loaded->count: the holder of the lock */
	POOL_MODE_FASTPATH,  /* fastpath.top: the owning CPU, with plain stores */
	POOL_MODE_STEALABLE, /* stealable_count: the owning CPU, with atomic additions */
};

/*
 * The owning CPU needs either the pool lock or @lock, and another CPU needs both.
 * @fastpath and @stealable_count follow the rules of @mode instead.
 */
struct pool_cpu_cache {
	struct pool_fastpath fastpath;
	struct pool_cache *cache;
	const struct pool_region *region; /* of the layout */
	raw_spinlock_t lock;
	atomic_t stealable_count; /* negative in other modes */
	struct pool_magazine *loaded, *previous;
	struct pool_magazine *flush_magazine; /* objects that must return to their chunks */
	struct pool_depot *depot;
	u64 pops;	       /* fastpath.allocs when it was last read, extended to 64 bits */
	u64 free_bias;	       /* frees == pops + lockless count + free_bias */
	local64_t slow_allocs; /* allocs == pops + slow_allocs; lockless */
	unsigned long disable_cookie; /* RCU grace-period state, while disable_pending */
	unsigned int activity;	      /* of the last aging tick; the slow path clears it */
	unsigned int allocs_at_tick;
	unsigned int refill_limit;    /* doubles with each refill after a drain */
	unsigned int allocs_at_swap;  /* allocs when a free last swapped the magazines */
	unsigned int allocs_at_flush; /* fastpath.allocs when a free last found no space to flush */
	u8 mode;
	bool counted;	      /* in depot->nr_caching_cpus */
	bool cache_cold;      /* the pool is larger than the processor's caches */
	bool disable_pending; /* a lockless pop or push may still be running */
	bool drain_requested; /* the next holder of the lock empties the cache */
};

static inline struct pool_cpu_cache *pool_cpu_cache_from_fastpath(const struct pool_fastpath *path)
{
	return container_of(path, struct pool_cpu_cache, fastpath);
}

/* Needs no lock, because the pointers are not dereferenced. */
static inline bool pool_cpu_cache_has_magazines(const struct pool_cpu_cache *cpu)
{
	return data_race(cpu->loaded || cpu->previous || cpu->flush_magazine); /* see above */
}

/* False before the CPU has a depot, and if every free needs checks or zeroing. */
static inline bool pool_cpu_cache_accepts_frees(const struct pool_cpu_cache *cpu)
{
	return READ_ONCE(cpu->fastpath.depot_tag) != POOL_NO_DEPOT_TAG;
}

/* Whether a bit and a tag alone tell if a slot of @chunk is live, and this CPU may cache it. */
static inline bool pool_cpu_cache_has_deferred_bits(const struct pool_cpu_cache *cpu,
						    const struct pool_chunk *chunk)
{
	return READ_ONCE(chunk->range.depot_tag) ==
		       READ_ONCE(cpu->fastpath.depot_tag) + POOL_TAG_HAS_MARKS &&
	       cpu->fastpath.has_deferred_bits && !data_race(chunk->trimmed); /* as with no marks */
}

/*
 * The objects of a sparse chunk must not be reused, so each takes a lock to reach the flush
 * magazine. In a long burst of frees nothing is reused, and the loaded magazine takes them.
 */
static inline bool pool_cpu_cache_takes_sparse(const struct pool_cpu_cache *cpu,
					       const struct pool_chunk *chunk)
{
	return (unsigned int)cpu->fastpath.allocs == cpu->allocs_at_flush &&
	       pool_chunk_get_depot(chunk) == READ_ONCE(cpu->depot);
}

/*
 * In POOL_MODE_STEALABLE each pop and push commits with an atomic addition to the count. Another
 * context steals the objects by exchanging the count with POOL_NOT_STEALABLE, so exactly one of
 * the two takes effect, on any CPU and in an interrupt of the owner. Preemption must be off, and
 * the caller changes the object's mark. The first two follow pool_fastpath_begin(), and exit
 * only if they succeed.
 */
static __always_inline bool pool_stealable_try_pop(struct pool_cpu_cache *cpu, void **obj)
{
	const int count = atomic_read(&cpu->stealable_count);

	if (unlikely(count <= 0 || atomic_add_negative(-1, &cpu->stealable_count)))
		return false;
	*obj = cpu->loaded->objs[count - 1];
	pool_fastpath_count_allocs(&cpu->fastpath, 1);
	pool_fastpath_exit(&cpu->fastpath);
	return true;
}

static __always_inline bool pool_stealable_try_push(struct pool_cpu_cache *cpu, void *obj)
{
	const int count = atomic_read(&cpu->stealable_count);

	if (unlikely(count < 0 || count >= cpu->loaded->capacity))
		return false;
	cpu->loaded->objs[count] = obj;
	/* Publishes the entry and the object to the exchange in end_lockless_mode(). */
	if (unlikely(atomic_add_negative(1, &cpu->stealable_count)))
		return false;
	pool_fastpath_exit(&cpu->fastpath);
	return true;
}

static __always_inline bool pool_stealable_push(struct pool_cpu_cache *cpu, void *obj)
{
	if (pool_fastpath_begin(&cpu->fastpath) && pool_stealable_try_push(cpu, obj))
		return true;
	pool_fastpath_cancel(&cpu->fastpath);
	return false;
}

/* Called with no lock held. */
void pool_cache_init(struct pool_cache *cache, struct pool_layout *layout, const void *parent);
void pool_cache_reset_capacity(struct pool_cache *cache);
void pool_cache_publish_config(struct pool_cache *cache);

/* Called with interrupts off, under the locks that struct pool_cpu_cache names. */
void pool_cpu_cache_detach(struct pool_cpu_cache *cpu);
void pool_cpu_cache_attach(struct pool_cpu_cache *cpu, enum pool_cache_mode mode);
void pool_cpu_cache_bind_depot(struct pool_cpu_cache *cpu);
void pool_cpu_cache_disable(struct pool_cpu_cache *cpu);
bool pool_cpu_cache_flush_batch(struct pool_cpu_cache *cpu);
void pool_cpu_cache_unload(struct pool_cpu_cache *cpu);
u64 pool_cpu_cache_count_pops(struct pool_cpu_cache *cpu);
bool pool_cpu_cache_age(struct pool_cpu_cache *cpu);
void pool_cpu_cache_update_depot(struct pool_cpu_cache *cpu);
void pool_cpu_cache_return_magazines(struct pool_cpu_cache *cpu);
unsigned int pool_cpu_cache_count_lockless(const struct pool_cpu_cache *cpu);
unsigned int pool_cpu_cache_count_objects(const struct pool_cpu_cache *cpu);
unsigned int pool_cpu_cache_take(struct pool_cpu_cache *cpu, void **objs, unsigned int max_count,
				 unsigned long budget);
struct pool_magazine *pool_cpu_cache_remove_empty(struct pool_cpu_cache *cpu);
bool pool_cpu_cache_has_object(const struct pool_cpu_cache *cpu, const void *obj);
bool pool_cpu_cache_put(struct pool_cpu_cache *cpu, const struct pool_chunk *chunk, void *obj,
			bool *needs_worker);

#endif /* _POOL_CPU_CACHE_H */
