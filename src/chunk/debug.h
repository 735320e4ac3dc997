/* SPDX-License-Identifier: GPL-2.0 */
/* POOL_DEBUG's checks of a slot: red zones, poison and allocation state. */
#ifndef _POOL_DEBUG_H
#define _POOL_DEBUG_H

#include <linux/poison.h>

#include "chunk/marks.h"

#define POOL_POISON_RED_ZONE SLUB_RED_ACTIVE
#define POOL_POISON_INUSE    POISON_INUSE
#define POOL_POISON_FREE     POISON_FREE

enum pool_track_state {
	POOL_TRACK_FREE,
	POOL_TRACK_LIVE,
	POOL_TRACK_CHANGING,
	POOL_TRACK_RETIRED,
	POOL_TRACK_STATES
};

/* The record of a slot. It is in the chunk's descriptor, where an overflow cannot reach it. */
struct pool_track {
	atomic_t state;	  /* a sequence count * POOL_TRACK_STATES + the state */
	u32 size;	  /* as requested */
	u32 allocated_at; /* jiffies */
	depot_stack_handle_t alloc_stack, free_stack;
};

/* The offset of the tracks in a descriptor, which is its size without POOL_DEBUG. */
static inline size_t pool_get_tracks_offset(const struct pool_layout *layout, u8 kind,
					    unsigned int nr_slots)
{
	return sizeof(struct pool_chunk) + pool_get_marks_size(layout, kind, nr_slots) +
	       (kind == POOL_CHUNK_BITMAP ? BITS_TO_LONGS(nr_slots) * sizeof(long) : 0);
}

static inline struct pool_track *pool_chunk_get_tracks(const struct pool_chunk *chunk)
{
	const unsigned int nr_slots = pool_count_slots(chunk->layout, chunk->kind, chunk->bytes);

	return (void *)chunk + pool_get_tracks_offset(chunk->layout, chunk->kind, nr_slots);
}

static inline enum pool_track_state pool_track_get_state(const struct pool_track *track)
{
	return (unsigned int)atomic_read_acquire(&track->state) % POOL_TRACK_STATES;
}

static inline u32 pool_track_get_age(const struct pool_track *track)
{
	return (u32)jiffies - track->allocated_at;
}

void pool_debug_init_chunk(struct pool_chunk *chunk);
bool pool_debug_check_chunk(struct pool_chunk *chunk);
bool pool_debug_check_free_object(struct pool_layout *layout, void *obj, unsigned long caller);
void pool_debug_mark_live(struct pool_layout *layout, void *obj, size_t size, gfp_t gfp,
			  unsigned long caller);
int __must_check pool_debug_mark_free(struct pool_chunk *chunk, void *obj, unsigned long caller);
void pool_debug_print_history(const struct pool_chunk *chunk, const void *obj);
size_t pool_debug_get_size(const struct pool_chunk *chunk, const void *obj);

#endif /* _POOL_DEBUG_H */
