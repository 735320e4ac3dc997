// SPDX-License-Identifier: GPL-2.0
/* POOL_DEBUG's checks of a slot: red zones, poison and allocation state. */
#include "chunk/debug.h"

#define MAX_DUMP_BYTES 16

struct slot {
	const struct pool_layout *layout;
	struct pool_track *track;
	u8 *start, *obj, *obj_end, *end;
};

/* A range of bytes, of which at least the first differs from @expected. */
struct corruption {
	enum pool_misuse kind;
	const u8 *first, *end;
	u8 expected;
};

static struct slot get_slot(const struct pool_chunk *chunk, unsigned int index)
{
	struct slot slot = {
		.layout = chunk->layout,
		.track = pool_chunk_get_tracks(chunk) + index,
		.obj = pool_chunk_get_slot(chunk, index),
	};

	slot.start = slot.obj - ((void *)chunk->range.base - pool_chunk_get_memory(chunk));
	slot.obj_end = slot.obj + chunk->object_size;
	/* A region's slots have no red zones, and their padding belongs to the client. */
	if (slot.layout->region)
		slot.end = slot.obj_end;
	else if (chunk->kind == POOL_CHUNK_SINGLE)
		slot.end = slot.start + chunk->bytes;
	else
		slot.end = slot.start + slot.layout->stride;
	return slot;
}

static struct slot get_object_slot(const struct pool_chunk *chunk, const void *obj)
{
	return get_slot(chunk, pool_get_slot_index(&chunk->range, obj));
}

static struct slot find_object_slot(const struct pool_layout *layout, const void *obj)
{
	guard(rcu)();
	return get_object_slot(pool_find_chunk(layout, obj), obj);
}

static u8 get_free_poison(const struct pool_layout *layout)
{
	return READ_ONCE(layout->init_on_free) ? 0 : POOL_POISON_FREE;
}

static void set_state(struct pool_track *track, enum pool_track_state state)
{
	unsigned int sequence = (unsigned int)atomic_read(&track->state) / POOL_TRACK_STATES + 1;

	atomic_set_release(&track->state, sequence * POOL_TRACK_STATES + state);
}

static bool find_mismatch(struct corruption *corruption, enum pool_misuse kind, const u8 *start,
			  const u8 *end, u8 expected)
{
	corruption->kind = kind;
	corruption->first = memchr_inv(start, expected, end - start);
	corruption->end = end;
	corruption->expected = expected;
	return corruption->first;
}

static bool find_corruption(const struct slot *slot, bool live, struct corruption *found)
{
	const u8 *used_end = live ? slot->obj + slot->track->size : slot->obj_end;

	if (slot->layout->region)
		return false;
	return find_mismatch(found, POOL_MISUSE_RED_ZONE, used_end, slot->end,
			     POOL_POISON_RED_ZONE) ||
	       find_mismatch(found, POOL_MISUSE_RED_ZONE, slot->start, slot->obj,
			     POOL_POISON_RED_ZONE) ||
	       (!live && slot->layout->may_poison &&
		find_mismatch(found, POOL_MISUSE_WRITE_AFTER_FREE, slot->obj, slot->obj_end,
			      get_free_poison(slot->layout)));
}

static void print_track(const struct pool_track *track)
{
	if (!track->alloc_stack && !track->allocated_at) {
		pr_err("Never allocated.\n");
		return;
	}
	pr_err("Allocated %u ms ago by:\n", jiffies_to_msecs(pool_track_get_age(track)));
	pool_print_stack(NULL, track->alloc_stack);
	if (pool_track_get_state(track) != POOL_TRACK_LIVE) {
		pr_err("Freed by:\n");
		pool_print_stack(NULL, track->free_stack);
	}
}

static void report_corruption(const struct slot *slot, const struct corruption *corruption,
			      unsigned long caller)
{
	const u8 *last = corruption->end - 1;
	int length;

	if (!pool_report_misuse(slot->layout->base, corruption->kind, slot->obj, caller))
		return;
	while (last > corruption->first && *last == corruption->expected)
		last--;
	length = last + 1 - corruption->first;
	pool_err(slot->layout->base->name,
		 "%d %s changed at offset %td of a %u-byte object: %*ph, expected %02x", length,
		 length == 1 ? "byte" : "bytes", corruption->first - slot->obj, slot->track->size,
		 min(length, MAX_DUMP_BYTES), corruption->first, corruption->expected);
	print_track(slot->track);
}

void pool_debug_init_chunk(struct pool_chunk *chunk)
{
	for (unsigned int i = 0; i < chunk->range.nr_slots; i++) {
		struct slot slot = get_slot(chunk, i);

		slot.track->size = chunk->object_size;
		memset(slot.start, POOL_POISON_RED_ZONE, slot.obj - slot.start);
		memset(slot.obj_end, POOL_POISON_RED_ZONE, slot.end - slot.obj_end);
		if (slot.layout->may_poison)
			memset(slot.obj, get_free_poison(slot.layout), chunk->object_size);
	}
}

/* Slots may be allocated and freed meanwhile, so track->state serves as a sequence count. */
bool pool_debug_check_chunk(struct pool_chunk *chunk)
{
	bool intact = true;

	for (unsigned int i = 0; i < chunk->range.nr_slots; i++) {
		struct slot slot = get_slot(chunk, i);
		unsigned int sequence = atomic_read_acquire(&slot.track->state);
		enum pool_track_state state = sequence % POOL_TRACK_STATES;
		struct corruption corruption;

		if ((state != POOL_TRACK_FREE && state != POOL_TRACK_LIVE) ||
		    pool_is_slot_released(chunk, i))
			continue;
		/* The second read of the state detects a race. */
		if (!data_race(find_corruption(&slot, state == POOL_TRACK_LIVE, &corruption)))
			continue;
		/* Pairs with the barriers that follow a change to POOL_TRACK_CHANGING. */
		smp_rmb();
		if (atomic_read(&slot.track->state) == sequence) {
			report_corruption(&slot, &corruption, _RET_IP_);
			intact = false;
		}
	}
	return intact;
}

/* Check an object before it is allocated. If this returns false, the caller retires it. */
bool pool_debug_check_free_object(struct pool_layout *layout, void *obj, unsigned long caller)
{
	struct slot slot = find_object_slot(layout, obj);
	struct corruption corruption;

	if (!find_corruption(&slot, false, &corruption))
		return true;
	report_corruption(&slot, &corruption, caller);
	set_state(slot.track, POOL_TRACK_RETIRED);
	return false;
}

void pool_debug_mark_live(struct pool_layout *layout, void *obj, size_t size, gfp_t gfp,
			  unsigned long caller)
{
	struct slot slot = find_object_slot(layout, obj);

	set_state(slot.track, POOL_TRACK_CHANGING);
	/* Pairs with smp_rmb() in pool_debug_check_chunk(). */
	smp_wmb();
	slot.track->size = size;
	slot.track->allocated_at = jiffies;
	slot.track->alloc_stack = pool_save_stack(caller, gfp);
	slot.track->free_stack = 0;
	if (layout->may_poison) {
		if (get_free_poison(layout))
			memset(obj, POOL_POISON_INUSE, size);
		memset(obj + size, POOL_POISON_RED_ZONE, slot.obj_end - slot.obj - size);
	}
	set_state(slot.track, POOL_TRACK_LIVE);
}

/* Returns 0, -EALREADY for a double free, or -EUCLEAN if the caller must retire the object. */
int pool_debug_mark_free(struct pool_chunk *chunk, void *obj, unsigned long caller)
{
	struct slot slot = get_object_slot(chunk, obj);
	int state = atomic_read(&slot.track->state);
	struct corruption corruption;

	/* Of two concurrent frees, only one passes the cmpxchg. */
	if ((unsigned int)state % POOL_TRACK_STATES != POOL_TRACK_LIVE ||
	    !atomic_try_cmpxchg(&slot.track->state, &state,
				state - POOL_TRACK_LIVE + POOL_TRACK_CHANGING)) {
		if (pool_report_misuse(slot.layout->base, POOL_MISUSE_DOUBLE_FREE, obj, caller))
			print_track(slot.track);
		return -EALREADY;
	}

	slot.track->free_stack = pool_save_stack(caller, 0);
	if (find_corruption(&slot, true, &corruption)) {
		report_corruption(&slot, &corruption, caller);
		set_state(slot.track, POOL_TRACK_RETIRED);
		return -EUCLEAN;
	}
	if (slot.layout->may_poison || READ_ONCE(slot.layout->init_on_free))
		memset(obj, get_free_poison(slot.layout), chunk->object_size);
	set_state(slot.track, POOL_TRACK_FREE);
	return 0;
}

void pool_debug_print_history(const struct pool_chunk *chunk, const void *obj)
{
	print_track(get_object_slot(chunk, obj).track);
}

/* The size that was requested for @obj, or 0 if it is not live. */
size_t pool_debug_get_size(const struct pool_chunk *chunk, const void *obj)
{
	const struct pool_track *track = get_object_slot(chunk, obj).track;

	return pool_track_get_state(track) == POOL_TRACK_LIVE ? track->size : 0;
}
