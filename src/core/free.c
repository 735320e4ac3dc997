// SPDX-License-Identifier: GPL-2.0
/* The frees that the fastpath does not complete. */
#include <linux/export.h>
#include <linux/kasan-checks.h>

#include "base/trace.h"
#include "base/zero.h"
#include "chunk/debug.h"
#include "core/nmi.h"
#include "core/slab.h"

/* By a bulk free, in one section with preemption off. */
#define MAX_PUSHES ((size_t)128)

static bool put_in_chunk(struct pool_slowpath *path, struct pool_chunk *chunk, void *obj)
{
	if (chunk->kind == POOL_CHUNK_PROXY && chunk->direct) {
		pool_check_in_direct(pool_core_from_chunk(chunk), path, obj);
		return true;
	}
	if (!pool_depot_put(chunk, obj))
		return false;
	if (chunk->kind == POOL_CHUNK_SINGLE) {
		chunk->release_link.next = path->empty_chunks;
		path->empty_chunks = &chunk->release_link;
	}
	return true;
}

/* Return a reserved or quarantined object to its chunk. */
void pool_return_to_chunk(struct pool_core *pool, struct pool_slowpath *path, void *obj)
{
	struct pool_chunk *chunk = pool_find_chunk(&pool->layout, obj);

	if (!chunk || !put_in_chunk(path, chunk, obj))
		pool_report_misuse(&pool->base, POOL_MISUSE_DOUBLE_FREE, obj, _RET_IP_);
}

static void notify_object_freed(struct pool_core *pool)
{
	pool_wake_first_waiter(pool);
	if (unlikely(pool->destroy_pending) && pool_count_checked_out(pool) <= 0)
		pool_worker_request(pool, POOL_JOB_RUN);
}

/* The first waiter has priority, then the reserve. Returns false for a double free. */
static bool put_under_pool_lock(struct pool_core *pool, struct pool_slowpath *path,
				struct pool_chunk *chunk, void *obj)
{
	bool accepted = true;

	if (pool_give_to_waiter(pool, chunk, obj))
		return true;
	if ((chunk->emergency || chunk->direct ||
	     !(pool_reserve_put(pool, obj) || pool_stock_put(pool, obj))) &&
	    !pool_quarantine_put(pool, path, chunk, obj))
		accepted = put_in_chunk(path, chunk, obj);
	notify_object_freed(pool);
	return accepted;
}

/* @obj is marked as free. Returns false if another free of it has raced with this one. */
static bool put_object(struct pool_core *pool, struct pool_slowpath *path, struct pool_chunk *chunk,
		       void *obj, bool may_cache)
{
	if (may_cache && chunk->kind != POOL_CHUNK_SINGLE && !chunk->direct &&
	    pool_slowpath_may_cache(pool, path) &&
	    pool_cpu_cache_put(path->cpu, chunk, obj, &path->needs_worker))
		return true;
	return path->uses_pool_lock ? put_under_pool_lock(pool, path, chunk, obj) :
				      put_in_chunk(path, chunk, obj);
}

static noinline void free_locked(struct pool_core *pool, struct pool_chunk *chunk, void *obj,
				 bool may_cache, unsigned long caller)
{
	struct pool_slowpath path;
	bool accepted;

	trace_pool_free(pool->base.name, obj);
	pool_slowpath_lock(pool, &path, false);
	accepted = put_object(pool, &path, chunk, obj, may_cache);
	path.cpu->free_bias += accepted;
	pool_slowpath_unlock(pool, &path);
	if (unlikely(!accepted))
		pool_report_misuse(&pool->base, POOL_MISUSE_DOUBLE_FREE, obj, caller);
}

/* Account for a corrupted object that is never used again. */
void pool_retire_object(struct pool_core *pool, bool was_live)
{
	struct pool_slowpath path;

	pool_slowpath_lock(pool, &path, true);
	pool->nr_retired++;
	path.cpu->free_bias += was_live;
	notify_object_freed(pool);
	pool_slowpath_unlock(pool, &path);
}

/* Return the objects of a request that cannot be completed now. */
void pool_rollback_request(struct pool_core *pool, struct pool_request *req)
{
	struct pool_slowpath path;

	while (req->filled_count) {
		void *obj = req->objs[--req->filled_count];
		struct pool_chunk *chunk;

		pool_slowpath_lock(pool, &path, false);
		chunk = pool_find_chunk(&pool->layout, obj);
		if (!chunk || !put_object(pool, &path, chunk, obj, true))
			pool_report_misuse(&pool->base, POOL_MISUSE_DOUBLE_FREE, obj, req->caller);
		pool_slowpath_unlock(pool, &path);
	}
	pool_request_complete(pool, req);
}

static bool push_to_cpu_cache(struct pool_core *pool, const struct pool_chunk *chunk, void *obj)
{
	const struct pool_depot *depot;
	struct pool_cpu_cache *cpu;
	bool pushed;

	preempt_disable();
	cpu = this_cpu_ptr(pool->cache.cpus);
	depot = READ_ONCE(cpu->depot);
	pushed = likely(depot && pool_chunk_is_cacheable(chunk, &depot->node)) &&
		 (pool_fastpath_push(&cpu->fastpath, obj, true) || pool_stealable_push(cpu, obj));
	preempt_enable();
	return pushed;
}

/* Returns false if @obj was refused or retired, and must not enter the pool. */
static noinline bool check_and_poison(struct pool_core *pool, struct pool_chunk *chunk, void *obj,
				      unsigned long caller)
{
	int err = 0;

	if (pool->base.flags & POOL_DEBUG)
		err = pool_debug_mark_free(chunk, obj, caller);
	else
		pool_zero_object(obj, chunk->object_size);
	if (err == -EUCLEAN)
		pool_retire_object(pool, true);
	return !err;
}

static bool is_inside_chunk(const struct pool_layout *layout, const void *obj)
{
	const struct pool_chunk *chunk;

	if (layout->region)
		return (unsigned long)obj - layout->region->range.base <
		       layout->region->range.nr_slots * layout->stride;
	chunk = pool_map_find(obj);
	return chunk && chunk->layout == layout;
}

/* Report a free of a pointer that is not a slot of @pool. Needs an RCU read-side section. */
void pool_report_invalid_free(struct pool_core *pool, const void *obj, unsigned long caller)
{
	enum pool_misuse kind = POOL_MISUSE_FOREIGN;

	if (is_inside_chunk(&pool->layout, obj))
		kind = POOL_MISUSE_INTERIOR;
	else if (pool_was_released(&pool->base, obj) ||
		 (pool_get_slab_cache(&pool->layout) &&
		  pool_slab_is_released(pool->layout.slab, obj)))
		kind = POOL_MISUSE_DOUBLE_FREE;

	/* For a freed pass-through object, KASAN prints the allocation and free stacks. */
	if (pool_report_misuse(&pool->base, kind, obj, caller) &&
	    pool->layout.chunk_kind == POOL_CHUNK_SINGLE && virt_addr_valid(obj))
		kasan_check_read(obj, 1);
}

/*
 * Free an object that is live, or whose grace period has ended. Needs an RCU read-side section.
 * Returns whether the CPU cache could not take it without a lock. With @may_cache, it then flushes
 * a magazine to make space; without, the object returns to its chunk.
 */
bool pool_free_checked(struct pool_core *pool, struct pool_chunk *chunk, void *obj, bool may_cache,
		       unsigned long caller)
{
	const bool reusable =
		likely(!(pool->base.flags & POOL_DEBUG) && !READ_ONCE(pool->layout.init_on_free)) ||
		check_and_poison(pool, chunk, obj, caller);

	pool_mark_free(&pool->cache.config, chunk, obj);
	if (!reusable || push_to_cpu_cache(pool, chunk, obj))
		return false;
	if (pool_must_be_lockless(pool))
		pool_nmi_free(pool, obj);
	else
		free_locked(pool, chunk, obj, may_cache, caller);
	return true;
}

noinline void pool_core_free(struct pool_core *pool, void *obj, unsigned long caller)
{
	struct pool_chunk *chunk;

	if (unlikely(!obj) || pool_refuse_nmi(&pool->base, obj, caller))
		return;
	/* Protects the descriptor that an invalid pointer selects, and a destroyed pool. */
	guard(rcu)();
	chunk = pool_find_chunk(&pool->layout, obj);
	if (unlikely(!chunk))
		pool_report_invalid_free(pool, obj, caller);
	else if (likely(pool_get_slot_state(&pool->cache.config, chunk, obj) == POOL_SLOT_LIVE) ||
		 pool_check_object_live(pool, chunk, obj, caller))
		pool_free_checked(pool, chunk, obj, true, caller);
}

/* From here on, each function is entered after pool_fastpath_begin(), with preemption off. */
static noinline void free_unmarked(struct pool_cpu_cache *cpu, void *obj, unsigned long caller)
{
	pool_fastpath_cancel(&cpu->fastpath);
	preempt_enable();
	pool_free_slab_object(pool_core_from_cpu(cpu), obj, caller);
}

static noinline void free_marked(struct pool_cpu_cache *cpu, void *obj, unsigned long caller)
{
	struct pool_core *pool = pool_core_from_cpu(cpu);
	struct pool_chunk *chunk;

	guard(rcu)();
	pool_fastpath_cancel(&cpu->fastpath);
	preempt_enable();
	if (pool_must_be_lockless(pool))
		return pool_nmi_free(pool, obj);
	/* Only after two frees that raced can the chunk be gone. */
	chunk = pool_find_chunk(&pool->layout, obj);
	if (unlikely(!chunk))
		pool_report_invalid_free(pool, obj, caller);
	else if (pool_refuse_nmi(&pool->base, obj, caller))
		pool_mark_live(&cpu->fastpath.config, &pool->layout, obj);
	else
		free_locked(pool, chunk, obj, true, caller);
}

static __always_inline void push_marked(struct pool_cpu_cache *cpu, void *obj, unsigned long caller)
{
	if (pool_fastpath_can_push(&cpu->fastpath))
		pool_fastpath_finish_push(&cpu->fastpath, cpu->fastpath.top, obj);
	else if (unlikely(!pool_stealable_try_push(cpu, obj)))
		return free_marked(cpu, obj, caller);
	preempt_enable();
}

/* For slot @index of @range, whose depot tag is not exactly the CPU's. */
static noinline void free_with_other_tag(struct pool_cpu_cache *cpu, void *obj,
					 struct pool_slot_range *range, unsigned long index,
					 unsigned long caller)
{
	const struct pool_chunk *chunk = container_of(range, struct pool_chunk, range);
	const unsigned long depot_tag = READ_ONCE(range->depot_tag);

	if (depot_tag & POOL_TAG_HAS_MARKS) {
		if (!pool_cpu_cache_has_deferred_bits(cpu, chunk) ||
		    test_bit_acquire(index, pool_chunk_get_marks(chunk)))
			return free_unmarked(cpu, obj, caller);
	} else if (!pool_cpu_cache_accepts_frees(cpu) || !pool_cpu_cache_takes_sparse(cpu, chunk)) {
		return free_unmarked(cpu, obj, caller);
	}
	if (unlikely(!pool_try_set_free_tag(&cpu->fastpath.config, obj)))
		return free_unmarked(cpu, obj, caller);
	push_marked(cpu, obj, caller);
}

/* This is the common path with a limit or a region, so it makes only tail calls. */
static __always_inline void continue_free(struct pool_fastpath *fastpath, bool has_entered,
					  void *obj)
{
	struct pool_cpu_cache *cpu = pool_cpu_cache_from_fastpath(fastpath);

	if (unlikely(!has_entered))
		return free_unmarked(cpu, obj, _RET_IP_);
	if (cpu->region) {
		if (!pool_range_is_local(&cpu->region->range, fastpath) ||
		    !pool_region_try_mark_free(&fastpath->config, cpu->region, obj))
			return free_unmarked(cpu, obj, _RET_IP_);
	} else {
		struct pool_slot_range *range = pool_lookup_slot_range(obj);
		const unsigned long index = pool_get_slot_index(range, obj);

		if (unlikely(index >= range->nr_slots))
			return free_unmarked(cpu, obj, _RET_IP_);
		if (!pool_range_is_local(range, fastpath))
			return free_with_other_tag(cpu, obj, range, index, _RET_IP_);
		if (unlikely(!pool_try_set_free_tag(&fastpath->config, obj)))
			return free_unmarked(cpu, obj, _RET_IP_);
	}
	push_marked(cpu, obj, _RET_IP_);
}

/* The compiler may split a function that it could inline, which would change _RET_IP_. */
noinline void pool_continue_free(struct pool_fastpath *fastpath, void *obj)
{
	continue_free(fastpath, pool_fastpath_has_entered(fastpath), obj);
}
EXPORT_SYMBOL_GPL(pool_continue_free);

/* A whole free, out of line. */
noinline void pool_free_slow(struct pool_fastpath __percpu *percpu_fastpath, void *obj)
{
	struct pool_fastpath *fastpath;

	if (unlikely(!obj))
		return;
	preempt_disable();
	fastpath = this_cpu_ptr(percpu_fastpath);
	continue_free(fastpath, pool_fastpath_begin(fastpath), obj);
}
EXPORT_SYMBOL_GPL(pool_free_slow);

/* Push the objects that the fastpath would accept. */
static size_t push_many(struct pool_fastpath *fastpath, void *const *objs, size_t count)
{
	/* Copies stay in registers across the stores. */
	const struct pool_fastpath_config config = { .tag_key = fastpath->config.tag_key,
						     .size = fastpath->config.size,
						     .tag_offset = fastpath->config.tag_offset };
	const struct pool_map *map = rcu_dereference_raw(pool_map_root);
	const unsigned long mask = map->mask;
	void **top, **stack_limit;
	unsigned long depot_tag;
	size_t i;

	if (!pool_fastpath_enter(fastpath))
		return 0;
	top = fastpath->top;
	stack_limit = READ_ONCE(fastpath->stack_limit);
	depot_tag = READ_ONCE(fastpath->depot_tag);
	count = top < stack_limit ? min3(count, (size_t)(stack_limit - top), MAX_PUSHES) : 0;
	for (i = 0; i < count; i++) {
		void *obj = objs[i];
		const struct pool_slot_range *range = pool_map_lookup(map, mask, obj);

		if (unlikely(data_race(range->depot_tag != depot_tag) || /* as in the fastpath */
			     pool_divide_by_stride(range, depot_tag, obj) >= range->nr_slots ||
			     !pool_try_set_free_tag(&config, obj)))
			break;
		top[i] = obj;
	}
	if (i)
		WRITE_ONCE(fastpath->top, top + i);
	pool_fastpath_exit(fastpath);
	return i;
}

/**
 * pool_free_bulk() - free several objects
 * @pool: the pool that they came from
 * @count: the number of objects
 * @objs: the objects. Each is checked as by pool_free(), and may be NULL.
 *
 * Context: As pool_free().
 */
void pool_free_bulk(struct pool *pool, size_t count, void **objs)
{
	size_t done = 0;

	while (done < count) {
		/* For a NULL entry, avoid the pool: the previous free may have released it. */
		if (likely(objs[done])) {
			size_t pushed;

			preempt_disable();
			pushed = push_many(this_cpu_ptr(pool_get_fastpath(pool)), objs + done,
					   count - done);
			preempt_enable();
			done += pushed;
			if (likely(pushed))
				continue;
			pool_core_free(pool_core_from_handle(pool), objs[done], _RET_IP_);
		}
		done++;
	}
}
EXPORT_SYMBOL_GPL(pool_free_bulk);

/*
 * The pool that has a slot at @obj, or NULL. Region pools are not found. Unless @size is NULL,
 * it receives the usable size, which is 0 for a free slot. The result is valid
 * under rcu_read_lock(), or while @obj is live.
 */
struct pool_core *pool_find_owner(const void *obj, size_t *size)
{
	struct pool_chunk *chunk;

	guard(rcu)();
	chunk = pool_map_find(obj);
	if (!chunk || !pool_range_has_slot(&chunk->range, obj))
		return NULL;
	if (size && !pool_is_object_live(pool_core_from_chunk(chunk), chunk, obj))
		*size = 0;
	else if (size)
		*size = chunk->layout->base->flags & POOL_DEBUG ? pool_debug_get_size(chunk, obj) :
								  chunk->object_size;
	return pool_core_from_chunk(chunk);
}
