// SPDX-License-Identifier: GPL-2.0
/*
 * Deciding whether an object is live. A state byte is exact. A free tag is in the client's
 * memory, so a match is checked by a search for the object wherever the pool keeps free ones.
 * No valid free comes here unless its object holds a copy of its own earlier tag.
 */
#include "chunk/debug.h"
#include "chunk/slab_buckets.h"
#include "core/slowpath.h"

/*
 * A search counts only if no object moved between a CPU, a depot and a chunk meanwhile. This many
 * outlast a chain of deferred frees or a refill of the reserve on another CPU.
 */
#define MAX_SEARCHES 256

enum search_result {
	NOT_FOUND,
	FOUND,
	INTERRUPTED,
};

static unsigned int get_depot_sequence(const struct pool_depot *depot)
{
	lockdep_assert_held(&depot->node.lock);
	return depot->lock_count + depot->node.sequence;
}

static unsigned int get_pool_sequence(struct pool_core *pool)
{
	struct pool_depot *depot;
	unsigned int sequence = 0;

	pool_for_each_depot(depot, &pool->cache) {
		guard(raw_spinlock_irqsave)(&depot->node.lock);
		sequence += get_depot_sequence(depot);
	}
	return sequence;
}

static bool search_cpu_cache(struct pool_core *pool, int cpu_id, const void *obj)
{
	struct pool_cpu_cache *cpu = per_cpu_ptr(pool->cache.cpus, cpu_id);

	guard(raw_spinlock_irqsave)(&pool->lock);
	guard(raw_spinlock)(&cpu->lock);
	return pool_cpu_cache_has_object(cpu, obj);
}

/* Search one magazine in each critical section. *@sequence changes whenever @list does. */
static enum search_result search_magazines(const struct pool_magazine_list *list,
					   raw_spinlock_t *lock, const u64 *sequence,
					   const unsigned int *node_sequence, const void *obj)
{
	const struct list_head *link = &list->full_magazines;
	u64 initial_sequence = 0;

	for (bool first = true;; first = false) {
		const struct pool_magazine *magazine;

		guard(raw_spinlock_irqsave)(lock);
		if (first)
			initial_sequence = *sequence + *node_sequence;
		if (*sequence + *node_sequence != initial_sequence)
			return INTERRUPTED;
		link = link->next;
		if (link == &list->full_magazines)
			return NOT_FOUND;
		magazine = list_entry(link, struct pool_magazine, link);
		if (pool_magazine_has_object(magazine, magazine->count, obj))
			return FOUND;
	}
}

static enum search_result search_bucket(struct pool_node *node, const void *obj)
{
	struct pool_slot_walk walk = { .target = obj };
	bool has_more = true;

	scoped_guard(raw_spinlock_irqsave, &node->lock)
		pool_buckets_begin_walk(node, &walk);
	while (has_more && !walk.found)
		scoped_guard(raw_spinlock_irqsave, &node->lock)
			has_more = pool_buckets_continue_walk(node, &walk);
	/* @obj may be behind a corrupted link. */
	if (walk.found || walk.corrupted)
		return FOUND;
	return walk.interrupted ? INTERRUPTED : NOT_FOUND;
}

static enum search_result search_chunk(const struct pool_chunk *chunk, const void *obj)
{
	struct pool_slot_walk walk = { .target = obj };
	raw_spinlock_t *lock = &chunk->node->lock;
	struct pool_chunk copy;
	bool has_more = true;

	if (pool_layout_is_adapted(chunk->layout))
		return search_bucket(chunk->node, obj);
	/* An object has no valid trailer in its node's list. */
	if (chunk->kind == POOL_CHUNK_PROXY)
		return pool_slab_find_proxy(chunk->layout->slab, obj) ? NOT_FOUND : FOUND;
	scoped_guard(raw_spinlock_irqsave, lock) {
		/* The memory of a chunk with no object in use may be released at any time. */
		if (!chunk->nr_in_use)
			return FOUND;
		if (chunk->isolated)
			return INTERRUPTED;
		pool_slots_begin_walk(chunk, &walk);
		copy = *chunk;
	}
	while (has_more && !walk.found)
		scoped_guard(raw_spinlock_irqsave, lock)
			has_more = pool_slots_continue_walk(chunk, &walk);
	if (walk.found || walk.corrupted || pool_slots_is_uninitialized(&copy, obj))
		return FOUND;
	return walk.interrupted ? INTERRUPTED : NOT_FOUND;
}

/* This comes first, because an object leaves this state for the places that are searched later. */
static enum search_result search_transit(const struct pool_core *pool, const void *obj)
{
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		long sum = atomic_long_read_acquire(&per_cpu_ptr(pool->cpus, cpu_id)->in_transit);

		if (sum == pool_get_transit_value(obj))
			return FOUND;
		if ((sum & POOL_TRANSIT_COUNT_MASK) > 1)
			return INTERRUPTED;
	}
	return NOT_FOUND;
}

static enum search_result search_pool(struct pool_core *pool, const struct pool_chunk *chunk,
				      const void *obj)
{
	const unsigned int sequence = get_pool_sequence(pool), no_sequence = 0;
	struct pool_depot *depot = pool_chunk_get_depot(chunk);
	unsigned int nr_completions = 0, nr_acquisitions = 0;
	enum search_result result = search_transit(pool, obj);
	int cpu_id;

	if (result)
		return result;
	for_each_possible_cpu(cpu_id)
		nr_completions +=
			data_race(per_cpu_ptr(pool->cpus, cpu_id)->nr_completions); /* it rises */
	smp_rmb(); /* pairs with pool_request_complete() */
	if (search_cpu_cache(pool, raw_smp_processor_id(), obj))
		return FOUND;
	result = search_chunk(chunk, obj);
	if (!result)
		result = search_magazines(&depot->magazines, &depot->node.lock, &depot->lock_count,
					  &depot->node.sequence, obj);
	if (!result)
		result = search_magazines(&pool->reserve.magazines, &pool->lock, &pool->lock_count,
					  &no_sequence, obj);
	if (result)
		return result;
	for_each_possible_cpu(cpu_id)
		if (search_cpu_cache(pool, cpu_id, obj))
			return FOUND;
	if (get_pool_sequence(pool) != sequence)
		return INTERRUPTED;
	/* The locks above order this after every acquisition that has hidden an object. */
	for_each_possible_cpu(cpu_id)
		nr_acquisitions +=
			data_race(per_cpu_ptr(pool->cpus, cpu_id)->nr_acquisitions); /* likewise */
	return nr_acquisitions == nr_completions ? NOT_FOUND : INTERRUPTED;
}

/* Unless a search proves that @obj is live, its tag stands. */
noinline bool pool_is_tag_stale(struct pool_core *pool, const struct pool_chunk *chunk,
				const void *obj)
{
	enum search_result result = INTERRUPTED;

	/* The tag is outside the object, where no valid write can have put it. */
	if (pool->base.flags & POOL_NMI_SAFE)
		return false;
	/* A chunk has no node until it is added, and no object of it is live before that. */
	if (!data_race(chunk->nr_in_use))
		return false;
	for (unsigned int i = 0; i < MAX_SEARCHES && result == INTERRUPTED; i++)
		result = search_pool(pool, chunk, obj);
	/* If the tag is gone, the object was free and has been allocated meanwhile. */
	return result == NOT_FOUND && pool_has_free_tag(&pool->cache.config, obj);
}

bool pool_is_object_live(struct pool_core *pool, struct pool_chunk *chunk, const void *obj)
{
	const enum pool_slot_state state = pool_get_slot_state(&pool->cache.config, chunk, obj);

	return likely(state == POOL_SLOT_LIVE) ||
	       (state == POOL_SLOT_FREE && pool_chunk_uses_tags(chunk) &&
		pool_is_tag_stale(pool, chunk, obj));
}

/* As pool_is_object_live(), and reports any other object as a double free. */
bool pool_check_object_live(struct pool_core *pool, struct pool_chunk *chunk, const void *obj,
			    unsigned long caller)
{
	if (likely(pool_is_object_live(pool, chunk, obj)))
		return true;
	if (pool_report_misuse(&pool->base, POOL_MISUSE_DOUBLE_FREE, obj, caller) &&
	    (pool->base.flags & POOL_DEBUG))
		pool_debug_print_history(chunk, obj);
	return false;
}
