/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The record of whether a slot is live, which every free tests.
 *
 * With layout->uses_tags, a free slot holds a tag (pool_get_free_tag()), so CPUs share no cache
 * line for it. Readers still use an object in pool_free_rcu(), so that has a bit instead.
 *
 * Other slots cannot hold a tag, and single chunks never do. Each has a state byte, which unlike
 * a bit needs no atomic instruction. Bits and bytes are in the descriptor, except for a region and
 * for pool_has_states_in_chunk().
 */
#ifndef _POOL_MARKS_H
#define _POOL_MARKS_H

#include "chunk/chunk.h"

enum pool_slot_state {
	POOL_SLOT_FREE,
	POOL_SLOT_LIVE,
	POOL_SLOT_DEFERRED, /* in pool_free_rcu() */
	POOL_SLOT_RELEASED, /* withdrawn by a trim; never stored */
};

static inline bool pool_kind_uses_tags(const struct pool_layout *layout, u8 kind)
{
	return layout->uses_tags && kind != POOL_CHUNK_SINGLE;
}

static inline bool pool_chunk_uses_tags(const struct pool_chunk *chunk)
{
	return pool_kind_uses_tags(chunk->layout, chunk->kind) && !chunk->direct;
}

static inline bool pool_layout_has_deferred_bits(const struct pool_layout *layout)
{
	return layout->object_size >= sizeof(struct rcu_head);
}

static inline void *pool_chunk_get_marks(const struct pool_chunk *chunk)
{
	return chunk->kind == POOL_CHUNK_BITMAP ? chunk->marks : (void *)chunk->tail;
}

static inline size_t pool_get_marks_size(const struct pool_layout *layout, u8 kind,
					 unsigned int nr_slots)
{
	if (layout->region || pool_has_states_in_chunk(layout, kind))
		return 0;
	if (!pool_kind_uses_tags(layout, kind))
		return ALIGN(nr_slots, sizeof(long));
	if (!pool_layout_has_deferred_bits(layout))
		return 0;
	return BITS_TO_LONGS(nr_slots) * sizeof(long);
}

static inline u8 *pool_get_state_byte(const struct pool_chunk *chunk, const void *obj)
{
	if (chunk->kind == POOL_CHUNK_PROXY)
		return &pool_get_trailer(chunk->layout->slab, obj)->state;
	return pool_chunk_get_marks(chunk) + pool_get_slot_index(&chunk->range, obj);
}

/* For a chunk that uses tags. Pairs with pool_mark_free(), which sets the tag first. */
static inline bool pool_is_deferred(const struct pool_chunk *chunk, const void *obj)
{
	if (chunk->kind == POOL_CHUNK_PROXY) /* see above */
		return smp_load_acquire(pool_get_state_byte(chunk, obj)) == POOL_SLOT_DEFERRED;
	return (READ_ONCE(chunk->range.depot_tag) & POOL_TAG_HAS_MARKS) &&
	       pool_layout_has_deferred_bits(chunk->layout) &&
	       test_bit_acquire(pool_get_slot_index(&chunk->range, obj),
				pool_chunk_get_marks(chunk));
}

/* With tags, POOL_SLOT_FREE is only probable: a client can write any value. */
static inline enum pool_slot_state pool_get_slot_state(const struct pool_fastpath_config *config,
						       const struct pool_chunk *chunk,
						       const void *obj)
{
	const unsigned int index = pool_get_slot_index(&chunk->range, obj);

	if (!pool_chunk_uses_tags(chunk))
		return READ_ONCE(*pool_get_state_byte(chunk, obj));
	if (chunk->kind == POOL_CHUNK_PROXY &&
	    READ_ONCE(*pool_get_state_byte(chunk, obj)) != POOL_SLOT_LIVE)
		return READ_ONCE(*pool_get_state_byte(chunk, obj));
	/* Pairs with pool_slots_restore(): until then, released_pages is another field. */
	if (unlikely(smp_load_acquire(&chunk->trimmed)) &&
	    (pool_get_slot_pages(chunk->layout, index) & READ_ONCE(chunk->released_pages)))
		return POOL_SLOT_RELEASED;
	if (pool_is_deferred(chunk, obj))
		return POOL_SLOT_DEFERRED;
	return pool_has_free_tag(config, obj) ? POOL_SLOT_FREE : POOL_SLOT_LIVE;
}

/* A deferred object is never without a mark meanwhile. */
static inline void pool_mark_free(const struct pool_fastpath_config *config,
				  struct pool_chunk *chunk, void *obj)
{
	if (!pool_chunk_uses_tags(chunk)) {
		debug_check_no_locks_freed(obj, chunk->object_size);
		WRITE_ONCE(*pool_get_state_byte(chunk, obj), POOL_SLOT_FREE);
		return;
	}
	pool_try_set_free_tag(config, obj);
	if (!pool_is_deferred(chunk, obj))
		return;
	if (chunk->kind == POOL_CHUNK_PROXY) /* pairs with pool_is_deferred() */
		smp_store_release(pool_get_state_byte(chunk, obj), POOL_SLOT_LIVE);
	else
		clear_bit_unlock(pool_get_slot_index(&chunk->range, obj),
				 pool_chunk_get_marks(chunk));
}

/* @obj is checked out, so its descriptor is stable. */
static inline void pool_mark_live(const struct pool_fastpath_config *config,
				  const struct pool_layout *layout, void *obj)
{
	const struct pool_chunk *chunk;

	guard(rcu)();
	chunk = pool_find_chunk(layout, obj);

	if (pool_chunk_uses_tags(chunk))
		pool_clear_free_tag(config, obj);
	else
		WRITE_ONCE(*pool_get_state_byte(chunk, obj), POOL_SLOT_LIVE);
}

/* A region has all its state bytes in one array, so these two need no descriptor. */
static inline void pool_region_mark_live(const struct pool_region *region, const void *obj)
{
	WRITE_ONCE(region->states[pool_get_slot_index(&region->range, obj)], POOL_SLOT_LIVE);
}

/* Returns false, and changes nothing, unless @obj is a live slot. */
static inline bool pool_region_try_mark_free(const struct pool_fastpath_config *config,
					     const struct pool_region *region, const void *obj)
{
	const unsigned long index = pool_get_slot_index(&region->range, obj);

	if (unlikely(index >= region->range.nr_slots ||
		     READ_ONCE(region->states[index]) != POOL_SLOT_LIVE))
		return false;
	debug_check_no_locks_freed(obj, config->size);
	WRITE_ONCE(region->states[index], POOL_SLOT_FREE);
	return true;
}

#endif /* _POOL_MARKS_H */
