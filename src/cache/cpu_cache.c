// SPDX-License-Identifier: GPL-2.0
/* The locked operations on one CPU's magazines. */
#include "cache/cpu_cache.h"

/* All CPU caches of a pool together may hold this, beyond one slab's worth for each CPU. */
#define SHARED_CACHE_BYTES SZ_512K
/* Aging leaves a busy CPU cache alone if it holds, or may pin, no more than this. */
#define NEGLIGIBLE_BYTES SZ_32K
/* Magazines grow only if a CPU allocates this many times their capacity within a tick. */
#define GROWTH_TURNOVER 32
/* A pool of this size does not fit in a processor's caches. */
#define CACHE_COLD_BYTES SZ_8M
/* How much of slab a busy CPU cache pins is unknown, so it is drained at this interval. */
#define SLAB_DRAIN_TICKS 4

/* With these bounds, every pop and every push fails its bounds check. */
static void invalidate_bounds(struct pool_fastpath *fastpath)
{
	WRITE_ONCE(fastpath->stack_base, (void **)ULONG_MAX);
	WRITE_ONCE(fastpath->plain_base, (void **)ULONG_MAX);
	WRITE_ONCE(fastpath->stack_limit, NULL);
	/* Until here, an NMI may have changed the magazine. */
	barrier();
}

/* An estimate, unless the caller is the owner. */
static unsigned int count_allocs(const struct pool_cpu_cache *cpu)
{
	return data_race(cpu->fastpath.allocs) + /* see above */
	       local64_read((local64_t *)&cpu->slow_allocs);
}

/* The loaded and the previous magazine share a CPU's allowance. */
static unsigned int choose_max_capacity(unsigned int stride)
{
	unsigned int cpu_bytes =
		pool_estimate_slab_bytes(stride) + SHARED_CACHE_BYTES / num_present_cpus();

	return clamp_t(unsigned int, cpu_bytes / 2 / (stride + sizeof(void *)), 1,
		       POOL_MAX_CAPACITY);
}

/* The size of the first refill after a drain. */
static unsigned int get_min_refill(const struct pool_cache *cache)
{
	return clamp(NEGLIGIBLE_BYTES / cache->layout->stride, 1U, POOL_MIN_CAPACITY);
}

/* An NMI cannot exchange magazines, which is also what makes them grow. */
void pool_cache_reset_capacity(struct pool_cache *cache)
{
	const bool nmi_safe = cache->layout->base->flags & POOL_NMI_SAFE;

	WRITE_ONCE(cache->capacity,
		   min(cache->max_capacity, nmi_safe ? POOL_MAX_CAPACITY : POOL_MIN_CAPACITY));
}

/* The caller has set cache->cpus, cache->depots and cache->nr_depots. */
void pool_cache_init(struct pool_cache *cache, struct pool_layout *layout, const void *parent)
{
	int cpu_id;

	cache->layout = layout;
	cache->config.parent = parent;
	cache->config.size = layout->object_size;
	cache->config.tag_key = layout->tag_key;
	cache->config.tag_offset = layout->tag_offset;
	cache->config.constructed = layout->ctor;
	cache->config.init_on_alloc = layout->may_zero && want_init_on_alloc(0);
	cache->max_capacity = choose_max_capacity(layout->stride);
	pool_cache_reset_capacity(cache);
	for (int nid = 0; nid < cache->nr_depots; nid++)
		pool_depot_init(&cache->depots[nid], nid);

	for_each_possible_cpu(cpu_id) {
		struct pool_cpu_cache *cpu = per_cpu_ptr(cache->cpus, cpu_id);

		cpu->cache = cache;
		cpu->refill_limit = POOL_MAX_CAPACITY;
		cpu->allocs_at_flush = UINT_MAX;
		raw_spin_lock_init(&cpu->lock);
		atomic_set(&cpu->stealable_count, POOL_NOT_STEALABLE);
		invalidate_bounds(&cpu->fastpath);
		cpu->fastpath.available = 1;
		cpu->fastpath.depot_tag = POOL_NO_DEPOT_TAG;
		cpu->fastpath.config = cache->config;
		cpu->fastpath.nmi_safe = layout->base->flags & POOL_NMI_SAFE;
	}
}

/* Copy the fields of cache->config that can change to every CPU. */
void pool_cache_publish_config(struct pool_cache *cache)
{
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		struct pool_fastpath *fastpath = &per_cpu_ptr(cache->cpus, cpu_id)->fastpath;

		WRITE_ONCE(fastpath->config.parent, cache->config.parent);
		/* These change only before the first call. */
		if (fastpath->config.init_on_alloc != cache->config.init_on_alloc)
			fastpath->config.init_on_alloc = cache->config.init_on_alloc;
		if (fastpath->config.tag_offset != cache->config.tag_offset)
			fastpath->config.tag_offset = cache->config.tag_offset;
	}
}

/* Aging calls this each second, before fastpath.allocs can wrap a second time. */
u64 pool_cpu_cache_count_pops(struct pool_cpu_cache *cpu)
{
	cpu->pops += data_race(cpu->fastpath.allocs) - (unsigned long)cpu->pops; /* it only rises */
	return cpu->pops;
}

/* The loaded magazine's count in a lockless mode, else 0. Approximate while the CPU uses it. */
unsigned int pool_cpu_cache_count_lockless(const struct pool_cpu_cache *cpu)
{
	if (cpu->mode == POOL_MODE_FASTPATH)
		return READ_ONCE(cpu->fastpath.top) - cpu->loaded->objs;
	return cpu->mode == POOL_MODE_STEALABLE ? atomic_read(&cpu->stealable_count) : 0;
}

static unsigned int count_loaded(const struct pool_cpu_cache *cpu)
{
	return cpu->mode == POOL_MODE_LOCKED ? pool_magazine_get_count(cpu->loaded) :
					       pool_cpu_cache_count_lockless(cpu);
}

unsigned int pool_cpu_cache_count_objects(const struct pool_cpu_cache *cpu)
{
	return count_loaded(cpu) + pool_magazine_get_count(cpu->previous) +
	       pool_magazine_get_count(cpu->flush_magazine);
}

/* Move the count back into the magazine. In POOL_MODE_STEALABLE this is safe at any time. */
static void end_lockless_mode(struct pool_cpu_cache *cpu)
{
	if (cpu->mode == POOL_MODE_STEALABLE)
		cpu->loaded->count = atomic_xchg(&cpu->stealable_count, POOL_NOT_STEALABLE);
	else
		cpu->loaded->count = pool_cpu_cache_count_lockless(cpu);
	cpu->free_bias += cpu->loaded->count;
	cpu->mode = POOL_MODE_LOCKED;
}

/* Enter POOL_MODE_LOCKED. No lockless pop or push may be running, or start meanwhile. */
void pool_cpu_cache_detach(struct pool_cpu_cache *cpu)
{
	if (cpu->mode != POOL_MODE_LOCKED) {
		invalidate_bounds(&cpu->fastpath);
		end_lockless_mode(cpu);
	}
	cpu->disable_pending = false;
}

/* Enter a lockless @mode. Only on the owning CPU, and with a loaded magazine. */
void pool_cpu_cache_attach(struct pool_cpu_cache *cpu, enum pool_cache_mode mode)
{
	struct pool_magazine *loaded = cpu->loaded;

	cpu->free_bias -= loaded->count;
	/* An NMI may use the magazine as soon as the count or a bound is stored. */
	barrier();
	if (mode == POOL_MODE_STEALABLE) {
		atomic_set(&cpu->stealable_count, loaded->count);
	} else {
		WRITE_ONCE(cpu->fastpath.top, loaded->objs + loaded->count);
		WRITE_ONCE(cpu->fastpath.stack_base, loaded->objs);
		if (!cpu->fastpath.config.init_on_alloc)
			WRITE_ONCE(cpu->fastpath.plain_base, loaded->objs);
		WRITE_ONCE(cpu->fastpath.stack_limit, loaded->objs + loaded->capacity);
	}
	cpu->mode = mode;
}

/* Only on the owning CPU: its node is known only once it runs, and may differ after hotplug. */
void pool_cpu_cache_bind_depot(struct pool_cpu_cache *cpu)
{
	const struct pool_layout *layout = cpu->cache->layout;

	cpu->depot = pool_cache_get_depot(cpu->cache, numa_mem_id());
	cpu->region = layout->region;
	cpu->fastpath.uses_tags = layout->uses_tags;
	cpu->fastpath.has_deferred_bits = layout->uses_tags &&
					  pool_layout_has_deferred_bits(layout);
	if (!layout->init_on_free && !(layout->base->flags & POOL_DEBUG))
		WRITE_ONCE(cpu->fastpath.depot_tag, pool_make_depot_tag(layout, &cpu->depot->node));
}

/* Stop lockless use, from any CPU. A pop or push may run until cpu->disable_cookie expires. */
void pool_cpu_cache_disable(struct pool_cpu_cache *cpu)
{
	lockdep_assert_held(&cpu->lock);
	if (cpu == this_cpu_ptr(cpu->cache->cpus) && !pool_fastpath_is_busy(&cpu->fastpath)) {
		pool_cpu_cache_detach(cpu);
	} else if (cpu->mode != POOL_MODE_LOCKED && !cpu->disable_pending) {
		invalidate_bounds(&cpu->fastpath);
		if (cpu->mode == POOL_MODE_STEALABLE)
			end_lockless_mode(cpu);
		cpu->disable_pending = true;
		cpu->disable_cookie = get_state_synchronize_rcu();
	}
}

static void move_objects_to_depot(struct pool_cpu_cache *cpu)
{
	struct pool_magazine **magazines[] = { &cpu->loaded, &cpu->previous };

	for (unsigned int i = 0; i < ARRAY_SIZE(magazines); i++) {
		if (!pool_magazine_get_count(*magazines[i]))
			continue;
		pool_depot_put_aged_magazine(cpu->depot, *magazines[i]);
		*magazines[i] = NULL;
	}
}

/* Return a batch of objects to their chunks. Returns false if there is none. POOL_MODE_LOCKED. */
bool pool_cpu_cache_flush_batch(struct pool_cpu_cache *cpu)
{
	/* It has no chunks, and no limit: only a drain comes here, after its grace period. */
	if (pool_layout_is_adapted(cpu->cache->layout)) {
		move_objects_to_depot(cpu);
		return false;
	}
	return pool_flush_batch(cpu->cache, cpu->flush_magazine) ||
	       pool_flush_batch(cpu->cache, cpu->previous) ||
	       pool_flush_batch(cpu->cache, cpu->loaded);
}

/* The owner's part of a drain, in constant time. It leaves the flush magazine to the worker. */
void pool_cpu_cache_unload(struct pool_cpu_cache *cpu)
{
	move_objects_to_depot(cpu);
	/* Otherwise the next allocation would load a whole magazine again. */
	cpu->refill_limit = get_min_refill(cpu->cache);
	cpu->drain_requested = false;
}

/*
 * An aging tick. Returns whether to drain the cache: it was not used since the last tick, it
 * holds more objects than were allocated since then, or its objects may pin sparse chunks.
 */
bool pool_cpu_cache_age(struct pool_cpu_cache *cpu)
{
	const unsigned int allocs = count_allocs(cpu);
	const unsigned int count = pool_cpu_cache_count_objects(cpu);
	const unsigned int recent_allocs = allocs - cpu->allocs_at_tick;
	/* The value is odd, so it differs from the 0 that the slow path stores. */
	const unsigned int activity = 2 * count + 1;
	const bool idle = !recent_allocs && activity == cpu->activity;
	struct pool_node *node;

	lockdep_assert_held(&cpu->lock);
	pool_cpu_cache_count_pops(cpu);
	cpu->activity = activity;
	cpu->allocs_at_tick = allocs;
	if (idle || count <= get_min_refill(cpu->cache))
		return idle;
	node = &cpu->depot->node;
	guard(raw_spinlock)(&node->lock);
	return recent_allocs < count || (node->proxy && node->tick % SLAB_DRAIN_TICKS == 0) ||
	       (pool_node_is_fragmented(node) &&
		pool_node_count_pinned(node) * cpu->cache->layout->stride > NEGLIGIBLE_BYTES);
}

/* Keep depot->nr_caching_cpus in step with this CPU's magazines. */
void pool_cpu_cache_update_depot(struct pool_cpu_cache *cpu)
{
	if (cpu->depot && cpu->counted != pool_cpu_cache_has_magazines(cpu)) {
		cpu->counted = !cpu->counted;
		atomic_add(cpu->counted ? 1 : -1, &cpu->depot->nr_caching_cpus);
	}
}

/* After a flush, pass the magazines to the depot to be freed, and unbind from it. */
void pool_cpu_cache_return_magazines(struct pool_cpu_cache *cpu)
{
	struct pool_magazine **magazines[] = { &cpu->loaded, &cpu->previous, &cpu->flush_magazine };
	struct pool_depot *depot = cpu->depot ?: cpu->cache->depots;

	for (unsigned int i = 0; i < ARRAY_SIZE(magazines); i++) {
		if (!*magazines[i])
			continue;
		guard(raw_spinlock)(&depot->node.lock);
		list_add(&(*magazines[i])->link, &depot->undersized_magazines);
		*magazines[i] = NULL;
	}
	pool_cpu_cache_update_depot(cpu);
	WRITE_ONCE(cpu->fastpath.depot_tag, POOL_NO_DEPOT_TAG);
	WRITE_ONCE(cpu->depot, NULL);
}

static bool is_undersized(const struct pool_cache *cache, const struct pool_magazine *magazine)
{
	return magazine->capacity < READ_ONCE(cache->capacity);
}

/* The workload has filled or emptied all of @used, so it may benefit from larger magazines. */
static void grow_capacity(const struct pool_cpu_cache *cpu, const struct pool_magazine *used)
{
	struct pool_cache *cache = cpu->cache;
	unsigned int capacity = READ_ONCE(cache->capacity);

	if (used && used->capacity >= capacity && capacity < cache->max_capacity &&
	    count_allocs(cpu) - cpu->allocs_at_tick >= GROWTH_TURNOVER * capacity)
		WRITE_ONCE(cache->capacity,
			   min(pool_get_next_capacity(capacity), cache->max_capacity));
}

static void reload_magazine(struct pool_cpu_cache *cpu, unsigned long budget)
{
	struct pool_cache *cache = cpu->cache;
	unsigned long nr_slots;

	if (cpu->loaded && is_undersized(cache, cpu->loaded)) {
		pool_depot_put_magazine(cache, cpu->depot, cpu->loaded);
		cpu->loaded = NULL;
	}
	if (pool_magazine_get_count(cpu->previous) || !cpu->loaded)
		swap(cpu->loaded, cpu->previous);
	if (!pool_magazine_get_count(cpu->loaded) && budget) {
		budget = min_t(unsigned long, budget, cpu->refill_limit);
		pool_depot_load_full(cache, cpu->depot, &cpu->loaded, &cpu->previous, budget);
		cpu->refill_limit = min(2 * cpu->refill_limit, POOL_MAX_CAPACITY);
		nr_slots = data_race(cpu->depot->node.nr_slots); /* only a prefetch hint */
		WRITE_ONCE(cpu->cache_cold, nr_slots * cache->layout->stride >= CACHE_COLD_BYTES);
	}
}

/* Take up to @max_count objects, and check at most @budget out of the depot. */
unsigned int pool_cpu_cache_take(struct pool_cpu_cache *cpu, void **objs, unsigned int max_count,
				 unsigned long budget)
{
	/* As a lockless pop does, this ends a burst: see pool_cpu_cache_takes_sparse(). */
	cpu->allocs_at_flush = cpu->fastpath.allocs - 1;
	if (!pool_magazine_get_count(cpu->loaded)) {
		bool had_magazine = cpu->loaded;

		reload_magazine(cpu, budget);
		if (had_magazine && pool_magazine_get_count(cpu->loaded))
			grow_capacity(cpu, cpu->loaded);
	}
	if (pool_magazine_get_count(cpu->loaded))
		return pool_magazine_pop(cpu->loaded, objs, max_count);

	return cpu->loaded ? 0 : pool_depot_take(cpu->depot, objs, min_t(ulong, max_count, budget));
}

/* After pool_cpu_cache_take() has failed, for an adapter to fill. May return NULL. */
struct pool_magazine *pool_cpu_cache_remove_empty(struct pool_cpu_cache *cpu)
{
	struct pool_magazine *magazine = cpu->loaded;

	grow_capacity(cpu, magazine);
	cpu->loaded = NULL;
	return magazine;
}

bool pool_cpu_cache_has_object(const struct pool_cpu_cache *cpu, const void *obj)
{
	const unsigned int previous_count = pool_magazine_get_count(cpu->previous);
	const unsigned int flush_count = pool_magazine_get_count(cpu->flush_magazine);

	return pool_magazine_has_object(cpu->loaded, count_loaded(cpu), obj) ||
	       pool_magazine_has_object(cpu->previous, previous_count, obj) ||
	       pool_magazine_has_object(cpu->flush_magazine, flush_count, obj);
}

/*
 * The loaded magazine is full and the previous one is not, so swap them. If short bursts keep
 * crossing that boundary, also fill the new one to half, so that it can both pop and push.
 */
static void swap_magazines(struct pool_cpu_cache *cpu)
{
	struct pool_magazine *full = cpu->loaded, *next = cpu->previous;
	unsigned int allocs = count_allocs(cpu);
	unsigned int recent_allocs = allocs - cpu->allocs_at_swap, half = next->capacity / 2;

	cpu->allocs_at_swap = allocs;
	if (next->count < half &&
	    (full->capacity < next->capacity || (recent_allocs && recent_allocs <= half)))
		next->count +=
			pool_magazine_pop(full, next->objs + next->count, half - next->count);
	cpu->loaded = next;
	cpu->previous = full;
}

/* Returns the loaded magazine, with space for an object, or NULL. */
static struct pool_magazine *prepare_loaded_magazine(struct pool_cpu_cache *cpu)
{
	if (!cpu->loaded)
		swap(cpu->loaded, cpu->previous);
	if (pool_magazine_has_space(cpu->loaded))
		return cpu->loaded;

	grow_capacity(cpu, cpu->loaded);
	if (pool_magazine_has_space(cpu->previous))
		swap_magazines(cpu);
	else
		pool_depot_load_empty(cpu->cache, cpu->depot, &cpu->loaded, &cpu->previous);
	return cpu->loaded;
}

/* Returns the flush magazine, with space for an object, or NULL. It holds one batch at most. */
static struct pool_magazine *prepare_flush_magazine(struct pool_cpu_cache *cpu)
{
	struct pool_magazine *magazine = cpu->flush_magazine;

	if (!magazine && cpu->previous && !cpu->previous->count) {
		swap(cpu->flush_magazine, cpu->previous);
	} else if (!magazine) {
		cpu->flush_magazine = pool_depot_get_empty_magazine(cpu->depot);
		if (!cpu->flush_magazine)
			cpu->allocs_at_flush = cpu->fastpath.allocs;
	} else if (magazine->count >= min(magazine->capacity, POOL_BATCH)) {
		pool_flush_batch(cpu->cache, magazine);
		cpu->allocs_at_flush = cpu->fastpath.allocs;
	}
	return cpu->flush_magazine;
}

/*
 * Returns false if no magazine has space for @obj. Sets *@needs_worker if the worker should
 * create one, which a CPU that only frees cannot do itself, or release a surplus.
 */
bool pool_cpu_cache_put(struct pool_cpu_cache *cpu, const struct pool_chunk *chunk, void *obj,
			bool *needs_worker)
{
	struct pool_magazine *magazine;

	if (pool_chunk_is_cacheable(chunk, &cpu->depot->node)) {
		magazine = prepare_loaded_magazine(cpu);
		*needs_worker |= magazine && is_undersized(cpu->cache, magazine);
	} else if (cpu->loaded && pool_cpu_cache_takes_sparse(cpu, chunk)) {
		magazine = cpu->loaded;
		if (!pool_magazine_has_space(magazine))
			pool_flush_batch(cpu->cache, magazine);
	} else if (!chunk->layout->region) {
		magazine = prepare_flush_magazine(cpu);
	} else {
		return false;
	}
	*needs_worker |= !magazine || READ_ONCE(cpu->depot->has_surplus);
	if (!pool_magazine_has_space(magazine))
		return false;
	magazine->objs[magazine->count++] = obj;
	return true;
}
