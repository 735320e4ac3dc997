// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a kmem_cache together with its pool. */
#include "adapter/adapter.h"
#include "base/gfp.h"

/* Caches to create, each at another address, until one finds its table entry free. */
#define MAX_ATTEMPTS 16

/* With these, slab has work to do on each call. */
#define PER_CALL_FLAGS                                                                            \
	(SLAB_ACCOUNT | SLAB_CONSISTENCY_CHECKS | SLAB_RED_ZONE | SLAB_POISON | SLAB_STORE_USER | \
	 SLAB_TRACE | SLAB_FAILSLAB)

/* Never called. It tells the pool that slab has constructed the objects. */
static int skip_construction(void *obj, gfp_t gfp, void *arg)
{
	return 0;
}

/* A pool with these POOL_* @flags for a cache, or NULL. May sleep. */
struct pool_core *pool_create_adapted(const char *name, unsigned int size, unsigned int flags,
				      bool has_ctor)
{
	struct pool_opts opts = {
		.flags = flags | POOL_SLAB | POOL_IS_ADAPTED,
		.ctor = has_ctor ? skip_construction : NULL,
	};
	char sanitized[POOL_NAME_LEN];
	struct pool_core *pool;

	if (size > POOL_MAX_SIZE || want_init_on_free() || !pool_slab_cache_offset)
		opts.flags |= POOL_SLAB_UNCACHED;
	pool_sanitize_name(sanitized, name);
	pool = pool_create_registered(sanitized, size, &opts);
	return IS_ERR(pool) ? NULL : pool;
}

/* A cache that another module destroyed has left its entry behind. */
static struct kmem_cache *remove_stale_entry(struct kmem_cache *cache)
{
	struct pool_core *pool = cache ? pool_cache_table_lookup(cache) : NULL;

	if (pool) {
		pool_err(pool->base.name, "its cache was destroyed without the adapter");
		pool_cache_table_remove(cache);
	}
	return cache;
}

/* The cache's address is the key of its entry, so it must not be merged. */
static struct kmem_cache *create_in_table(struct pool_core *pool, unsigned int size,
					  struct kmem_cache_args *args, slab_flags_t flags)
{
	struct kmem_cache *collided[MAX_ATTEMPTS], *cache;
	unsigned int count = 0;

	flags |= pool_get_slab_debug_flags(pool->base.flags);
	do {
		cache = remove_stale_entry(pool_create_unmerged_cache(pool->base.name, size, args,
								      flags));
		if (!cache || pool_cache_table_add(cache, pool))
			break;
		collided[count++] = cache;
		cache = NULL;
	} while (count < MAX_ATTEMPTS);
	while (count)
		kmem_cache_destroy(collided[--count]);
	return cache;
}

/*
 * If another module destroys the cache, its entry stays in the table. One live object makes slab
 * refuse that, so that no other cache gets the address and is taken for this one.
 */
static void pin_cache(struct pool_core *pool, struct kmem_cache *cache)
{
	void *obj = NULL;

	/* A shrinker may be the caller. */
	if (!(pool->base.flags & POOL_SLAB_UNCACHED))
		obj = kmem_cache_alloc(cache, POOL_GFP_NOWAIT);
	if (obj && cmpxchg(&pool->pinned_object, NULL, obj))
		kmem_cache_free(cache, obj);
}

static void unpin_cache(struct pool_core *pool, struct kmem_cache *cache)
{
	void *obj = xchg(&pool->pinned_object, NULL);

	if (obj)
		kmem_cache_free(cache, obj);
}

static struct kmem_cache *create_adapted_cache(const char *name, unsigned int size,
					       struct kmem_cache_args *args, slab_flags_t flags)
{
	const unsigned int pool_flags = (flags & SLAB_TYPESAFE_BY_RCU ? POOL_TYPESAFE_BY_RCU : 0) |
					(flags & PER_CALL_FLAGS ? POOL_SLAB_UNCACHED : 0);
	struct pool_core *pool = NULL;
	struct kmem_cache *cache;

	/* Slab reports invalid arguments. */
	if (POOL_SLAB_NO_MERGE && name && *name && size && size <= KMALLOC_MAX_SIZE)
		pool = pool_create_adapted(name, size, pool_flags, args->ctor);
	if (pool) {
		cache = create_in_table(pool, size, args, flags);
		if (cache) {
			pin_cache(pool, cache);
			return cache;
		}
		pool_discard(pool);
	}
	cache = remove_stale_entry(__kmem_cache_create_args(name, size, args, flags));
	if (cache)
		pr_info("pool: cache %s stays on slab: its pool cannot be created\n", name);
	return cache;
}

#ifdef kmem_cache_create
struct kmem_cache *pool_slab_create(const char *name, unsigned int size,
				    struct kmem_cache_args *args, slab_flags_t flags)
{
	return create_adapted_cache(name, size, args, flags);
}
#else
struct kmem_cache *pool_slab_create_usercopy(const char *name, unsigned int size,
					     unsigned int align, slab_flags_t flags,
					     unsigned int useroffset, unsigned int usersize,
					     void (*ctor)(void *obj))
{
	struct kmem_cache_args args = { align, useroffset, usersize, ctor };

	return create_adapted_cache(name, size, &args, flags);
}
EXPORT_SYMBOL_GPL(pool_slab_create_usercopy);

struct kmem_cache *pool_slab_create(const char *name, unsigned int size, unsigned int align,
				    slab_flags_t flags, void (*ctor)(void *obj))
{
	return pool_slab_create_usercopy(name, size, align, flags, 0, 0, ctor);
}
#endif
EXPORT_SYMBOL_GPL(pool_slab_create);

/* No free can be running, because its object would be live. So no grace period is needed. */
void pool_slab_destroy(struct kmem_cache *cache)
{
	struct pool_core *pool = pool_cache_table_lookup(cache);

	if (pool) {
		unpin_cache(pool, cache);
		pool_cache_table_remove(cache);
		pool_discard(pool);
	}
	kmem_cache_destroy(cache);
}
EXPORT_SYMBOL_GPL(pool_slab_destroy);

int pool_slab_shrink(struct kmem_cache *cache)
{
	struct pool_core *pool = pool_cache_table_lookup(cache);
	int result;

	if (!pool)
		return kmem_cache_shrink(cache);
	pool_shrink(pool_get_handle(pool));
	/* The result says whether the client has any object left. */
	unpin_cache(pool, cache);
	result = kmem_cache_shrink(cache);
	pin_cache(pool, cache);
	return result;
}
EXPORT_SYMBOL_GPL(pool_slab_shrink);
