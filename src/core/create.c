// SPDX-License-Identifier: GPL-2.0
/* Creating a pool. */
#include <linux/export.h>

#include "base/gfp.h"
#include "core/nmi.h"
#include "core/slab.h"

const char POOL_LAYOUT_SYMBOL;
EXPORT_SYMBOL_GPL(POOL_LAYOUT_SYMBOL);

static_assert(offsetof(struct pool_cpu, cache.fastpath) == 0);
static_assert(offsetof(struct pool_chunk, range) == 0);

/* kmalloc would round a pool with its depots up to as much as twice its size. */
static struct kmem_cache *core_cache;

int __init pool_core_cache_init(void)
{
	core_cache = kmem_cache_create("pool_core",
				       sizeof(struct pool_core) +
					       (nr_node_ids + 1) * sizeof(struct pool_depot),
				       __alignof__(struct pool_core), 0, NULL);
	return core_cache ? 0 : -ENOMEM;
}

void pool_core_cache_exit(void)
{
	kmem_cache_destroy(core_cache);
}

/* Undoes alloc_pool(). */
void pool_free_core(struct pool_core *pool)
{
	free_percpu(pool->cpus);
	kmem_cache_free(core_cache, pool);
}

static struct pool_core *alloc_pool(const struct pool_opts *opts, gfp_t gfp)
{
	const size_t bytes =
		kmem_cache_size(core_cache) + num_possible_cpus() * sizeof(struct pool_cpu);
	struct pool_core *pool;

	gfp = pool_gfp_for_pool(gfp, opts->flags);
	pool = kmem_cache_zalloc(core_cache, gfp);
	if (!pool)
		return NULL;
	pool->base.flags = opts->flags;
	pool->cpus = alloc_percpu_gfp(struct pool_cpu, pool_gfp_for_percpu(gfp));
	if (!pool->cpus || !pool_charge(&pool->base, bytes)) {
		pool_free_core(pool);
		return NULL;
	}
	pool->layout.fastpath = pool_core_get_fastpath(pool);
	pool->cache.cpus = &pool->cpus->cache;
	pool->cache.depots = pool->depots;
	pool->cache.nr_depots = opts->region ? 1 : nr_node_ids + 1;
	return pool;
}

/* The steps that cannot fail. After them, pool_discard() handles any error. */
static void init_pool(struct pool_core *pool, const char *name, size_t size,
		      const struct pool_opts *opts, const void *parent)
{
	int cpu_id;

	pool_sanitize_name(pool->entry.name, name);
	pool_base_init(&pool->base, pool->entry.name, opts->flags);
	pool_fault_configure(&pool->base.fault, &opts->fault);
	pool_compute_layout(&pool->layout, &pool->base, size, opts);
	pool_cache_init(&pool->cache, &pool->layout, parent);
	pool_worker_init(pool);
	pool_rcu_init(pool);

	raw_spin_lock_init(&pool->lock);
	sema_init(&pool->release_lock, 1);
	pool_magazines_init(&pool->reserve.magazines);
	INIT_LIST_HEAD(&pool->waiters);
	INIT_LIST_HEAD(&pool->wakeups);
	INIT_LIST_HEAD(&pool->enabled_cpus);
	INIT_LIST_HEAD(&pool->disabled_cpus);
	for_each_possible_cpu(cpu_id)
		INIT_LIST_HEAD(&per_cpu_ptr(pool->cpus, cpu_id)->link);
	pool->on_low_memory = opts->on_low_memory;
	pool->exhausted_cpu = POOL_NO_CPU;
	pool->limit = min_t(unsigned long, opts->limit, LONG_MAX);
	if (opts->limit || opts->region)
		pool->fastpath_disable_mask |= POOL_DISABLE_LIMIT;
	if (opts->flags & (POOL_DEBUG | POOL_PASSTHROUGH | POOL_SLAB_UNCACHED))
		pool->fastpath_disable_mask |= POOL_DISABLE_UNCACHED;
	if (opts->fault.site == POOL_FAULT_CALLS)
		pool->fastpath_disable_mask |= POOL_DISABLE_FAULT;
}

/*
 * Create a pool that is not registered. The options are valid, and opts->flags come from
 * pool_resolve_flags(). Without a reserve or region, any context that passes pool_may_grow()
 * may call this. Returns the pool or an ERR_PTR().
 */
struct pool_core *pool_core_create(const char *name, size_t size, const struct pool_opts *opts,
				   const void *parent, gfp_t gfp)
{
	struct pool_core *pool;
	int err;

	pool_enter_allocator();
	pool = alloc_pool(opts, gfp);
	if (pool) {
		init_pool(pool, name, size, opts, parent);
		pool_quarantine_init(pool, gfp);
	}
	pool_exit_allocator();
	if (!pool)
		return ERR_PTR(-ENOMEM);

	if (opts->region)
		err = pool_region_init(pool, opts);
	else if (opts->flags & POOL_SLAB)
		err = pool_add_slab_backing(pool, gfp);
	else
		err = pool_nmi_init(pool);
	pool_list_add(pool);
	if (!err && opts->reserve)
		err = pool_reserve_resize(pool, opts->reserve, true);
	if (!err)
		return pool;
	if (err == -ENOMEM)
		pool_err(pool->base.name,
			 "no memory, or the ctor failed, for reserve %lu and region_size %zu",
			 opts->reserve, opts->region_size);
	pool_discard(pool);
	return ERR_PTR(err);
}

/*
 * For a new pool of page-sized objects that a heap subdivides, and zeroes, itself. In a free one,
 * the pool may write the 16 bytes at @scratch_offset.
 */
void pool_configure_for_arenas(struct pool_core *pool, pool_trim_fn *trim_arenas,
			       unsigned int scratch_offset)
{
	pool->layout.holds_arenas =
		pool->layout.stride > PAGE_SIZE &&
		!(pool->base.flags & (POOL_KMALLOC | POOL_DEBUG | POOL_PASSTHROUGH));
	pool->trim_arenas = trim_arenas;
	pool->layout.init_on_free = false;
	pool->layout.max_chunk_bytes = pool->layout.min_chunk_bytes;
	/* The heap recognizes a double free by the rest of what it left in a free arena. */
	pool->layout.link_offset = scratch_offset;
	pool->layout.tag_offset = scratch_offset + sizeof(u64);
	pool->cache.config.tag_offset = pool->layout.tag_offset;
	pool->cache.config.init_on_alloc = false;
	pool_cache_publish_config(&pool->cache);
}

/* Returns 0 and fills @sanitized, which has POOL_NAME_LEN bytes, or returns -EINVAL. */
int pool_check_name(const char *name, char *sanitized)
{
	if (!name || !*name)
		return pool_einval("", "name is %s", name ? "empty" : "NULL");
	pool_sanitize_name(sanitized, name);
	return 0;
}

/* As pool_create(), for a sanitized @name and valid @opts, whose flags it resolves. */
struct pool_core *pool_create_registered(const char *name, size_t size, struct pool_opts *opts)
{
	struct pool_core *pool;
	int err;

	opts->flags = pool_resolve_flags(name, opts->flags);
	pool = pool_core_create(name, size, opts, NULL, GFP_KERNEL);
	if (IS_ERR(pool))
		return pool;
	err = pool_register(pool, name);
	if (!err)
		return pool;
	pool_discard(pool);
	return ERR_PTR(err);
}

/**
 * pool_create() - create a pool of objects of one size
 * @name: shown to operators. It is copied and sanitized, and gets a suffix if it is in use.
 * @size: of an object, from 1 byte to %POOL_MAX_SIZE
 * @opts: options, or NULL for the defaults
 *
 * Context: Process context; may sleep.
 * Return: The pool, or an ERR_PTR(): -ENOMEM, or -EINVAL with the cause in the log.
 */
struct pool *pool_create(const char *name, size_t size, const struct pool_opts *opts)
{
	struct pool_opts resolved = {};
	char sanitized[POOL_NAME_LEN];
	struct pool_core *pool;
	int err;

	might_sleep();
	if (opts)
		resolved = *opts;
	err = pool_check_name(name, sanitized) ?: pool_check_opts(sanitized, size, &resolved);
	if (err)
		return ERR_PTR(err);
	resolved.flags |= resolved.region ? POOL_IS_REGION : 0;
	pool = pool_create_registered(sanitized, size, &resolved);
	return IS_ERR(pool) ? ERR_CAST(pool) : pool_get_handle(pool);
}
EXPORT_SYMBOL_GPL(pool_create);
