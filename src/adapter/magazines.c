// SPDX-License-Identifier: GPL-2.0
/* The slow paths of an adapted cache. Its callers are in contexts that may call slab. */
#include "adapter/magazines.h"
#include "base/gfp.h"
#include "base/trace.h"
#include "base/zero.h"
#include "chunk/slab_buckets.h"
#include "core/slab.h"

/* After an empty depot, this many misses go to slab without a look at it. */
#define BYPASS_COUNT 64

/* What a full CPU cache has given up. */
struct overflow {
	void *objs[POOL_ADAPTED_BATCH + POOL_BUCKET_GROUP]; /* for slab */
	unsigned int count;
	struct pool_node *node_without_table;
};

static bool should_fail_call(struct pool_core *pool, gfp_t gfp, enum pool_fault_site site)
{
	if (pool_gfp_must_not_fail(gfp) || !pool_should_fail(&pool->base.fault, site))
		return false;
	scoped_guard(preempt)
		local64_inc(&this_cpu_ptr(pool->cpus)->failures);
	trace_pool_failure(pool->base.name, 1, gfp);
	return true;
}

/* Where buckets hold a burst, only the CPUs need magazines. */
static unsigned int count_useful_magazines(const struct pool_core *pool,
					   const struct pool_cpu_cache *cpu)
{
	if (!pool_layout_prefers_buckets(&pool->layout))
		return 4;
	return !(cpu->loaded && cpu->previous) &&
	       !data_race(cpu->depot->magazines.nr_empty); /* a later call corrects it */
}

static void *take_object(struct pool_core *pool, gfp_t gfp)
{
	const bool may_refill = pool_adapted_should_refill(pool, gfp);
	struct pool_magazine *empty_magazine = NULL;
	unsigned int magazine_count = 0;
	struct pool_slowpath path;
	struct pool_depot *depot;
	void *obj = NULL;

	pool_slowpath_lock(pool, &path, false);
	depot = path.cpu->depot;
	if (pool_slowpath_may_cache(pool, &path)) {
		if (pool_cpu_cache_take(path.cpu, &obj, 1, LONG_MAX)) {
			local64_inc(&path.cpu->slow_allocs);
			pool_clear_adapted_tags(pool, &obj, 1);
		}
		magazine_count = count_useful_magazines(pool, path.cpu);
		if (!obj && may_refill)
			empty_magazine = pool_cpu_cache_remove_empty(path.cpu);
	}
	pool_slowpath_unlock(pool, &path);
	if (magazine_count && pool_may_grow(gfp) &&
	    pool_depot_create_magazines(&pool->cache, depot, gfp, magazine_count))
		pool_worker_schedule_tick(pool);
	return empty_magazine ? pool_adapted_refill(pool, depot, empty_magazine, gfp) : obj;
}

/* Returns an object, POOL_BYPASS, or NULL for an injected fault. */
void *pool_adapted_alloc_slow(struct pool_fastpath __percpu *fastpath, gfp_t gfp)
{
	struct pool_core *pool = pool_core_from_fastpath(fastpath);
	const struct pool_fastpath_config *config = &pool->cache.config;
	void *obj = NULL;

	if (should_fail_call(pool, gfp, POOL_FAULT_CALLS))
		return NULL;
	if (pool_adapted_has_magazines(fastpath) && pool_gfp_is_cacheable(config, gfp))
		obj = take_object(pool, gfp);
	if (obj) {
		trace_pool_alloc(pool->base.name, obj);
		return pool_needs_zeroing(config, gfp) ? pool_zero_object(obj, config->size) : obj;
	}
	if (should_fail_call(pool, gfp, POOL_FAULT_BACKING))
		return NULL;
	if (!READ_ONCE(pool->base.fault.config.site))
		this_cpu_write(pool->cpus->bypass_until,
			       this_cpu_read(pool->cpus->direct_allocs) + BYPASS_COUNT);
	pool_count_bypassed_allocs(fastpath, 1);
	return POOL_BYPASS;
}

/* Without a tag, only a repeat of this CPU's last free is found, as in slab. */
static bool is_double_free(struct pool_core *pool, const struct pool_chunk *proxy, const void *obj)
{
	struct pool_slowpath path;
	const struct pool_magazine *loaded;
	bool is_on_top;

	if (pool->layout.uses_tags) {
		guard(rcu)();
		return pool_has_free_tag(&pool->cache.config, obj) &&
		       !pool_is_tag_stale(pool, proxy, obj);
	}
	pool_slowpath_lock(pool, &path, false);
	loaded = pool_fastpath_is_busy(&path.cpu->fastpath) ? NULL : path.cpu->loaded;
	is_on_top = pool_magazine_get_count(loaded) && loaded->objs[loaded->count - 1] == obj;
	pool_slowpath_unlock(pool, &path);
	return is_on_top;
}

/* Returns false if @objs are to go to slab. Otherwise @overflow may receive others. */
static bool put_in_buckets(struct pool_core *pool, struct pool_depot *depot, void *const *objs,
			   unsigned int count, struct overflow *overflow)
{
	struct pool_node *node = &depot->node;
	bool at_cap;

	guard(raw_spinlock)(&node->lock);
	at_cap = pool_depot_count_available(depot) * pool->layout.stride >= POOL_MAX_ADAPTED_BYTES;
	if (!pool_buckets_record_overflow(node, objs, count, at_cap))
		return false;
	if (!pool_get_buckets(node)->table) {
		overflow->node_without_table = node;
		return false;
	}
	overflow->count = pool_buckets_put(node, objs, count, at_cap, overflow->objs);
	depot->nr_checked_out -= (long)count - overflow->count;
	return true;
}

/* Make space in the loaded magazine. */
static void evict_batch(struct pool_core *pool, struct pool_cpu_cache *cpu,
			struct overflow *overflow)
{
	struct pool_magazine *loaded = cpu->loaded;
	const unsigned int count = min(loaded->count, POOL_ADAPTED_BATCH);

	if (put_in_buckets(pool, cpu->depot, loaded->objs + loaded->count - count, count, overflow))
		loaded->count -= count;
	else
		overflow->count = pool_magazine_pop(loaded, overflow->objs, count);
	pool_clear_adapted_tags(pool, overflow->objs, overflow->count);
}

static bool put_object(struct pool_core *pool, struct pool_slowpath *path,
		       const struct pool_chunk *proxy, void *obj, struct overflow *overflow)
{
	struct pool_cpu_cache *cpu = path->cpu;

	if (!pool_slowpath_may_cache(pool, path) || proxy->node != &cpu->depot->node)
		return false;
	if (!pool_cpu_cache_put(cpu, proxy, obj, &path->needs_worker)) {
		/* Slab's bulk free needs interrupts on. */
		if (!cpu->loaded || irqs_disabled_flags(path->irq_flags))
			return false;
		evict_batch(pool, cpu, overflow);
		cpu->loaded->objs[cpu->loaded->count++] = obj;
	}
	if (pool->layout.uses_tags)
		pool_try_set_free_tag(&pool->cache.config, obj);
	else
		debug_check_no_locks_freed(obj, pool->layout.object_size);
	cpu->free_bias++;
	this_cpu_write(pool->cpus->bypass_until, 0);
	this_cpu_write(pool->cpus->sampled_slab, 0);
	return true;
}

/*
 * @obj is an object of the pool's cache, and is cacheable or has its tag. Returns false if the
 * caller frees it to slab.
 */
bool pool_adapted_free_slow(struct pool_fastpath __percpu *fastpath, void *obj,
			    unsigned long caller)
{
	struct pool_core *pool = pool_core_from_fastpath(fastpath);
	const struct pool_chunk *proxy = pool->depots[page_to_nid(virt_to_page(obj))].node.proxy;
	struct overflow overflow __uninitialized;
	struct pool_slowpath path;
	bool cached;

	if (unlikely(is_double_free(pool, proxy, obj))) {
		pool_report_misuse(&pool->base, POOL_MISUSE_DOUBLE_FREE, obj, caller);
		return true;
	}
	if (pool->layout.uses_tags && pool_has_free_tag(&pool->cache.config, obj)) {
		pool_clear_adapted_tags(pool, &obj, 1);
		pool_count_bypassed_free(fastpath);
		return false;
	}
	trace_pool_free(pool->base.name, obj);
	overflow.count = 0;
	overflow.node_without_table = NULL;
	pool_slowpath_lock(pool, &path, false);
	cached = put_object(pool, &path, proxy, obj, &overflow);
	pool_slowpath_unlock(pool, &path);
	if (!cached)
		pool_count_bypassed_free(fastpath);
	pool_release_adapted(pool, overflow.objs, overflow.count);
	if (overflow.node_without_table)
		pool_buckets_create_table(overflow.node_without_table, pool_count_live(pool));
	return cached;
}
