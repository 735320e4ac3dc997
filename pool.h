/* SPDX-License-Identifier: GPL-2.0 */
/* Object pools for kernel modules: the one header that a client includes. */
#ifndef _POOL_H
#define _POOL_H

#include <linux/err.h>
#include <linux/sizes.h>
#include <linux/topology.h>

#include "include/pool_fastpath.h"
#include "include/pool_stats.h"

/* An opaque handle. It cannot be dereferenced. */
struct pool;

#define POOL_MAX_SIZE SZ_1M

#define POOL_KMALLOC	     BIT(0) /* take chunks from kmalloc, not the page allocator */
#define POOL_HWCACHE_ALIGN   BIT(1) /* as SLAB_HWCACHE_ALIGN */
#define POOL_TYPESAFE_BY_RCU BIT(2) /* as SLAB_TYPESAFE_BY_RCU */
#define POOL_DEBUG	     BIT(3) /* red zones, fill patterns, quarantine, stacks */
#define POOL_PASSTHROUGH     BIT(4) /* one slab object for each pool object */
#define POOL_NATIVE	     BIT(5) /* do not pass through by default, even with KASAN */
#define POOL_SLAB	     BIT(6) /* the objects are those of a private kmem_cache */
#define POOL_NMI_SAFE	     BIT(7) /* alloc and free work in NMI; set a reserve */

/**
 * enum pool_fault_site - what an injected fault makes fail
 * @POOL_FAULT_NONE: nothing; injection is off
 * @POOL_FAULT_CALLS: allocation calls, except those that have to wait instead
 * @POOL_FAULT_BACKING: the pool's own requests for chunks and metadata
 */
enum pool_fault_site {
	POOL_FAULT_NONE,
	POOL_FAULT_CALLS,
	POOL_FAULT_BACKING,
};

#define POOL_FAULT_ALWAYS 1000000

/**
 * struct pool_fault - failures to inject
 * @site: what fails
 * @nth: fail the nth attempt from now, once; 0 for none
 * @per_million: fail this share of all attempts, up to %POOL_FAULT_ALWAYS
 * @seed: selects which attempts make up that share
 */
struct pool_fault {
	enum pool_fault_site site;
	u32 nth;
	u32 per_million;
	u32 seed;
};

/**
 * struct pool_opts - options of a pool; all zero means the defaults
 * @align: a power of two up to %POOL_MAX_SIZE; 0 aligns as kmem_cache does
 * @flags: POOL_* flags
 * @reserve: objects to set aside for when memory runs out
 * @limit: maximum of live objects; 0 for none
 * @ctor: runs once for each slot, not for each allocation, with no pool lock
 *	held. It must obey @gfp, and returns 0 or an errno.
 * @dtor: undoes @ctor before the slot's memory is released. It may sleep.
 * @on_low_memory: runs in the allocating context, with no pool lock held, when
 *	the pool is at its limit or cannot grow without blocking. It may free
 *	objects, and returns true to ask for another try (at most 8).
 * @arg: passed to the three callbacks
 * @region: serve from this memory only
 * @region_size: its size in bytes
 * @fault: failures to inject from the start, pool_create() included
 * @useroffset: with %POOL_SLAB, the start of the bytes that may be copied to or
 *	from user space
 * @usersize: their number; 0 for none
 */
struct pool_opts {
	size_t align;
	unsigned int flags;
	unsigned long reserve;
	unsigned long limit;
	int (*ctor)(void *obj, gfp_t gfp, void *arg);
	void (*dtor)(void *obj, void *arg);
	bool (*on_low_memory)(struct pool *pool, gfp_t gfp, void *arg);
	void *arg;
	void *region;
	size_t region_size;
	struct pool_fault fault;
	unsigned int useroffset;
	unsigned int usersize;
};

struct pool *__must_check pool_create(const char *name, size_t size, const struct pool_opts *opts);
int pool_destroy(struct pool *pool);

void *__must_check pool_alloc_node(struct pool *pool, gfp_t gfp, int nid);
void *__must_check pool_alloc_wait(struct pool *pool, gfp_t gfp, long timeout_jiffies);
bool __must_check pool_alloc_bulk(struct pool *pool, gfp_t gfp, size_t n, void **objs);
void pool_free_bulk(struct pool *pool, size_t n, void **objs);

int __must_check pool_set_reserve(struct pool *pool, unsigned long reserve);
int __must_check pool_set_limit(struct pool *pool, unsigned long limit);
int __must_check pool_set_fault(struct pool *pool, const struct pool_fault *fault);
unsigned long pool_shrink(struct pool *pool);
int __must_check pool_validate(struct pool *pool);
void pool_get_stats(struct pool *pool, struct pool_stats *stats);

/* Not API. */
static __always_inline struct pool_fastpath __percpu *pool_get_fastpath(struct pool *pool)
{
	return (struct pool_fastpath __percpu __force *)(unsigned long)pool;
}

/**
 * pool_alloc() - allocate an object
 * @pool: the pool
 * @gfp: as for kmem_cache_alloc(), but zone bits are a misuse
 *
 * If @gfp allows blocking, and has __GFP_NOFAIL or the pool has a reserve, the
 * call waits rather than fail. If it allows blocking and lacks __GFP_NORETRY, a
 * call at the limit first waits for the objects that are in pool_free_rcu().
 *
 * Context: Any, but NMI needs %POOL_NMI_SAFE. Sleeps only if @gfp allows it.
 * Return: The object, or NULL at the limit or without memory.
 */
static __always_inline __must_check void *pool_alloc(struct pool *pool, gfp_t gfp)
{
	return pool_fastpath_alloc(pool_get_fastpath(pool), gfp);
}

/**
 * pool_zalloc() - allocate a zeroed object
 * @pool: a pool with no constructor
 * @gfp: as for pool_alloc()
 *
 * Context: As pool_alloc().
 * Return: The object, or NULL.
 */
static __always_inline __must_check void *pool_zalloc(struct pool *pool, gfp_t gfp)
{
	return pool_alloc(pool, gfp | __GFP_ZERO);
}

/**
 * pool_free() - free an object
 * @pool: the pool that it came from
 * @obj: the object, or NULL
 *
 * Anything that is not a slot of @pool is reported and not freed.
 *
 * Context: Any, but NMI needs %POOL_NMI_SAFE. Never sleeps, allocates or runs a callback.
 */
static __always_inline void pool_free(struct pool *pool, void *obj)
{
	if (POOL_CALLS_ARE_OUT_OF_LINE)
		pool_free_slow(pool_get_fastpath(pool), obj);
	else
		pool_fastpath_free(pool_get_fastpath(pool), obj);
}

/**
 * pool_free_rcu() - free an object after a grace period
 * @pool: the pool that it came from
 * @obj: the object, or NULL. It counts as live until it is freed.
 * @member: the name of a struct rcu_head in *@obj
 *
 * Context: As pool_free().
 */
#define pool_free_rcu(pool, obj, member)                                         \
	pool_free_deferred(pool_get_fastpath(pool), obj,                         \
			   offsetof(typeof(*(obj)), member) +                    \
				   BUILD_BUG_ON_ZERO(!__same_type((obj)->member, \
								  struct rcu_head)))

#include "include/pool_dma.h"
#include "include/pool_heap.h"
#include "include/pool_typed.h"

#endif /* _POOL_H */
