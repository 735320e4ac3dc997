// SPDX-License-Identifier: GPL-2.0
/* The free slots of one chunk. */
#include <linux/bitmap.h>
#include <linux/hash.h>
#include <linux/random.h>

#include "chunk/chunk.h"

void pool_slots_init(struct pool_chunk *chunk)
{
	if (chunk->kind == POOL_CHUNK_SINGLE)
		return;
	if (chunk->kind == POOL_CHUNK_BITMAP)
		bitmap_set(pool_chunk_get_bitmap(chunk), 0, chunk->range.nr_slots);
	chunk->nr_uninitialized = chunk->range.nr_slots;
	if (IS_ENABLED(CONFIG_SLAB_FREELIST_RANDOM) && !pool_chunk_is_coherent(chunk))
		chunk->shuffle_seed = get_random_u64();
}

/* A permutation of 0..@mask that @seed selects. Each step is a bijection on those bits. */
static __always_inline u32 permute_bits(u32 i, u64 seed, u32 mask, unsigned int shift)
{
	if (!IS_ENABLED(CONFIG_SLAB_FREELIST_RANDOM))
		return i & mask;
	i = (i * ((u32)seed | 1) + (u32)(seed >> 16)) & mask;
	i ^= i >> shift;
	i = (i * ((u32)(seed >> 32) | 1) + (u32)(seed >> 48)) & mask;
	return i ^ (i >> shift);
}

/*
 * Uninitialized slots need no links, because an index into a permutation enumerates them.
 * The permutation stays within a window, so that consecutive objects share their pages.
 */
static void take_uninitialized(struct pool_chunk *chunk, void **objs, unsigned int count)
{
	const unsigned int stride = chunk->layout->stride, nr_slots = chunk->range.nr_slots;
	const u32 bits = min_t(u32, order_base_2(nr_slots), chunk->layout->shuffle_shift);
	const unsigned int mask = BIT(bits) - 1;
	void *const base = (void *)chunk->range.base;
	unsigned int taken = 0, cursor = chunk->shuffle_index;

	while (taken < count) {
		const unsigned int window = cursor & ~mask;
		const u64 seed = chunk->shuffle_seed + window * GOLDEN_RATIO_64;

		do {
			u32 index = window + permute_bits(cursor++, seed, mask, bits / 2 + 1);

			/* An index out of range is overwritten, which avoids a random branch. */
			objs[taken] = base + index * stride;
			taken += index < nr_slots;
		} while (taken < count && (cursor & mask));
	}
	chunk->shuffle_index = cursor;
	chunk->nr_uninitialized -= count;
	chunk->nr_in_use += count;
}

static unsigned int count_linked_slots(const struct pool_chunk *chunk)
{
	return pool_chunk_count_slots(chunk) - chunk->nr_in_use - chunk->nr_uninitialized;
}

/* What the loops below read of a chunk. A local copy stays in registers across their stores. */
struct geometry {
	struct pool_slot_range range;
	const struct pool_layout *layout;
	unsigned long secret;
	unsigned int link_offset;
	u32 released_pages;
};

static __always_inline struct geometry get_geometry(const struct pool_chunk *chunk)
{
	return (struct geometry){ chunk->range, chunk->layout, chunk->layout->secret,
				  chunk->layout->link_offset,
				  pool_chunk_get_released_pages(chunk) };
}

static __always_inline unsigned long *get_link(const struct geometry *geometry, void *obj)
{
	return obj + geometry->link_offset;
}

static __always_inline bool has_slot(const struct geometry *geometry, const void *obj)
{
	unsigned long index = pool_get_slot_index(&geometry->range, obj);

	return index < geometry->range.nr_slots &&
	       (likely(!geometry->released_pages) ||
		!(geometry->released_pages & pool_get_slot_pages(geometry->layout, index)));
}

static __always_inline void write_link(const struct geometry *geometry, void *obj, const void *next)
{
	pool_write_link(geometry->secret, get_link(geometry, obj), next);
}

/* Decode the link in @obj, which @remaining slots follow. Returns false if it is corrupted. */
static __always_inline bool read_link(const struct geometry *geometry, void *obj,
				      unsigned int remaining, void **next)
{
	const unsigned long *link = get_link(geometry, obj);

	*next = (void *)(*link ^ pool_get_link_key(geometry->secret, link));
	return remaining ? has_slot(geometry, *next) : !*next;
}

static unsigned int take_from_list(struct pool_chunk *chunk, void **objs, unsigned int max_count)
{
	unsigned int taken = 0, remaining = count_linked_slots(chunk), nr_uninitialized;
	const struct geometry geometry = get_geometry(chunk);
	void *obj = chunk->first_free, *next;

	while (taken < max_count && remaining) {
		if (unlikely(!read_link(&geometry, obj, remaining - 1, &next))) {
			/* The rest of the list is unreachable, and counts as in use from now on. */
			pool_report_misuse(chunk->layout->base, POOL_MISUSE_LINK, obj, _RET_IP_);
			chunk->nr_in_use += remaining;
			obj = NULL;
			break;
		}
		*get_link(&geometry, obj) = 0;
		objs[taken++] = obj;
		obj = next;
		remaining--;
	}
	chunk->first_free = obj;
	chunk->nr_in_use += taken;

	nr_uninitialized = min_t(u32, max_count - taken, chunk->nr_uninitialized);
	take_uninitialized(chunk, objs + taken, nr_uninitialized);
	return taken + nr_uninitialized;
}

static unsigned int take_from_bitmap(struct pool_chunk *chunk, void **objs, unsigned int max_count)
{
	const unsigned int nr_uninitialized = min_t(u32, max_count, chunk->nr_uninitialized);
	const struct geometry geometry = get_geometry(chunk);
	const unsigned int stride = chunk->layout->stride;
	unsigned long *bitmap = pool_chunk_get_bitmap(chunk);
	unsigned int taken, word;

	take_uninitialized(chunk, objs, nr_uninitialized);
	for (taken = 0; taken < nr_uninitialized; taken++)
		__clear_bit(pool_get_slot_index(&geometry.range, objs[taken]), bitmap);

	for (word = 0; taken < max_count && word < BITS_TO_LONGS(geometry.range.nr_slots); word++) {
		void *first = (void *)geometry.range.base + word * BITS_PER_LONG * stride;
		unsigned long bits = bitmap[word];

		for (; bits && taken < max_count; bits &= bits - 1)
			objs[taken++] = first + __ffs(bits) * stride;
		bitmap[word] = bits;
	}
	chunk->nr_in_use += taken - nr_uninitialized;
	return taken;
}

/* @chunk must not be full. Returns the number of objects taken. */
unsigned int pool_slots_take(struct pool_chunk *chunk, void **objs, unsigned int max_count)
{
	if (chunk->kind != POOL_CHUNK_SINGLE)
		chunk->sequence++;
	if (chunk->kind == POOL_CHUNK_LINKED)
		return take_from_list(chunk, objs, max_count);
	if (chunk->kind == POOL_CHUNK_BITMAP)
		return take_from_bitmap(chunk, objs, max_count);
	objs[0] = (void *)chunk->range.base;
	chunk->nr_in_use = 1;
	return 1;
}

static unsigned int put_in_list(struct pool_chunk *chunk, void *const *end, unsigned int max_count)
{
	const struct geometry geometry = get_geometry(chunk);
	void *first = chunk->first_free;
	unsigned int count;

	for (count = 0; count < max_count; count++) {
		void *obj = *--end;

		if (!has_slot(&geometry, obj) || obj == first)
			break;
		write_link(&geometry, obj, first);
		first = obj;
	}
	chunk->first_free = first;
	return count;
}

static unsigned int put_in_bitmap(struct pool_chunk *chunk, void *const *end,
				  unsigned int max_count)
{
	const struct geometry geometry = get_geometry(chunk);
	unsigned long *bitmap = pool_chunk_get_bitmap(chunk);
	unsigned int count = 0;

	while (count < max_count && has_slot(&geometry, *--end) &&
	       !__test_and_set_bit(pool_get_slot_index(&geometry.range, *end), bitmap))
		count++;
	return count;
}

/*
 * Put the objects before @end, from the last down to one that is not the chunk's, or that is known
 * to be free already after two frees that raced. Returns their number.
 */
unsigned int pool_slots_put_many(struct pool_chunk *chunk, void *const *end, unsigned int max_count)
{
	unsigned int count = min_t(unsigned int, max_count, chunk->nr_in_use);

	if (chunk->kind == POOL_CHUNK_LINKED)
		count = put_in_list(chunk, end, count);
	else if (chunk->kind == POOL_CHUNK_BITMAP)
		count = put_in_bitmap(chunk, end, count);
	chunk->nr_in_use -= count;
	return count;
}

bool pool_slots_put(struct pool_chunk *chunk, void *obj)
{
	return pool_slots_put_many(chunk, &obj + 1, 1);
}

/* Move the free slots into @slots. @chunk is full until pool_slots_restore(), or the next free. */
void pool_slots_isolate(struct pool_chunk *chunk, struct pool_isolated_slots *slots)
{
	unsigned long *bitmap = pool_chunk_get_bitmap(chunk);

	slots->count = pool_chunk_count_slots(chunk) - chunk->nr_in_use;
	slots->last_free = NULL;
	slots->copy = *chunk;
	if (chunk->kind == POOL_CHUNK_BITMAP) {
		bitmap_copy(pool_chunk_get_bitmap(&slots->copy), bitmap, chunk->range.nr_slots);
		bitmap_zero(bitmap, chunk->range.nr_slots);
	} else {
		chunk->first_free = NULL;
	}
	chunk->nr_uninitialized = 0;
	chunk->nr_in_use += slots->count;
	chunk->sequence++;
	chunk->isolated = true;
}

/* After pool_slots_trim(). Slots behind a corrupted link stay in use. */
void pool_slots_restore(struct pool_chunk *chunk, const struct pool_isolated_slots *slots)
{
	unsigned long *bitmap = pool_chunk_get_bitmap(chunk);
	const struct pool_chunk *copy = &slots->copy;

	chunk->nr_in_use -= pool_chunk_count_slots(chunk) - copy->nr_in_use;
	if (copy->trimmed) {
		WRITE_ONCE(chunk->released_pages, copy->released_pages);
		chunk->nr_released_slots = copy->nr_released_slots;
		/* Pairs with pool_get_slot_state(). */
		smp_store_release(&chunk->trimmed, true);
	}
	if (chunk->kind == POOL_CHUNK_BITMAP) {
		bitmap_or(bitmap, bitmap, pool_chunk_get_bitmap(copy), chunk->range.nr_slots);
	} else if (slots->last_free) {
		const struct geometry geometry = get_geometry(chunk);

		write_link(&geometry, slots->last_free, chunk->first_free);
		chunk->first_free = copy->first_free;
	}
	chunk->isolated = false;
}

/* Take every free slot, and mark it in @slots. */
static void take_all_slots(struct pool_chunk *chunk, unsigned long *slots)
{
	void *objs[16];

	while (chunk->nr_in_use < pool_chunk_count_slots(chunk)) {
		unsigned int count = pool_slots_take(chunk, objs, ARRAY_SIZE(objs));

		for (unsigned int i = 0; i < count; i++)
			__set_bit(pool_get_slot_index(&chunk->range, objs[i]), slots);
	}
}

/* Whether a slot starts in a page that stays, and so passes the lookup, but has lost its tag. */
bool pool_slots_have_lost_tag(const struct pool_chunk *chunk)
{
	const struct pool_layout *layout = chunk->layout;
	const u32 released_pages = pool_chunk_get_released_pages(chunk);

	for (unsigned int i = 0; layout->uses_tags && i < chunk->range.nr_slots; i++) {
		const unsigned int start = i * layout->stride, tag = start + layout->tag_offset;

		if (!(released_pages & BIT(start >> PAGE_SHIFT)) &&
		    (released_pages & BIT((tag + sizeof(u64) - 1) >> PAGE_SHIFT)))
			return true;
	}
	return false;
}

/*
 * Withdraw the pages that hold no part of a used slot, and the free slots that overlap them.
 * Returns a bit for each such page.
 */
u32 pool_slots_trim(struct pool_isolated_slots *slots)
{
	struct pool_chunk *chunk = &slots->copy;
	const u64 seed = get_random_u64();
	const unsigned int nr_slots = chunk->range.nr_slots, bits = order_base_2(nr_slots);
	DECLARE_BITMAP(free_slots, POOL_CHUNK_MAX_SLOTS) = {};
	u32 pages = pool_chunk_get_kept_pages(chunk);
	unsigned int i;

	take_all_slots(chunk, free_slots);
	for_each_clear_bit(i, free_slots, nr_slots)
		if (!pool_is_slot_released(chunk, i))
			pages &= ~pool_get_slot_pages(chunk->layout, i);
	if (pages && !chunk->trimmed) {
		chunk->released_pages = 0;
		chunk->nr_released_slots = 0;
		chunk->trimmed = true;
	}
	if (pages)
		chunk->released_pages |= pages;

	/* The permutation keeps the order of allocation unpredictable. */
	for (i = 0; i < BIT(bits); i++) {
		unsigned int index = permute_bits(i, seed, BIT(bits) - 1, bits / 2 + 1);

		if (!test_bit(index, free_slots))
			continue;
		if (pool_is_slot_released(chunk, index)) {
			chunk->nr_released_slots++;
			chunk->nr_in_use--;
		} else {
			pool_slots_put(chunk, pool_chunk_get_slot(chunk, index));
			slots->last_free = slots->last_free ?: chunk->first_free;
		}
	}
	return pages;
}

/* The caller has set walk->target. */
void pool_slots_begin_walk(const struct pool_chunk *chunk, struct pool_slot_walk *walk)
{
	const unsigned int nr_slots = pool_chunk_count_slots(chunk);

	*walk = (struct pool_slot_walk){ .target = walk->target };
	if (chunk->nr_in_use > nr_slots) {
		walk->corrupted = true;
	} else if (chunk->kind == POOL_CHUNK_BITMAP) {
		walk->corrupted =
			bitmap_weight(pool_chunk_get_bitmap(chunk), chunk->range.nr_slots) !=
			nr_slots - chunk->nr_in_use;
		walk->found = walk->target &&
			      test_bit(pool_get_slot_index(&chunk->range, walk->target),
				       pool_chunk_get_bitmap(chunk));
	} else if (chunk->kind == POOL_CHUNK_LINKED) {
		walk->sequence = chunk->sequence;
		walk->next = chunk->first_free;
		walk->remaining = count_linked_slots(chunk);
		walk->corrupted = !walk->remaining != !walk->next;
	}
}

/* Follow a batch of links. Returns whether to call again. Frees add only at the head. */
bool pool_slots_continue_walk(const struct pool_chunk *chunk, struct pool_slot_walk *walk)
{
	const struct geometry geometry = get_geometry(chunk);

	walk->interrupted = walk->remaining && walk->sequence != chunk->sequence;
	for (unsigned int i = 0; walk->remaining && !walk->corrupted && !walk->interrupted; i++) {
		if (i == POOL_BATCH / 2)
			return true;
		walk->found |= walk->next == walk->target;
		walk->corrupted = !read_link(&geometry, walk->next, --walk->remaining, &walk->next);
	}
	return false;
}

/* Whether @obj is a slot that @chunk has never handed out. It needs no lock on a copy. */
bool pool_slots_is_uninitialized(struct pool_chunk *copy, const void *obj)
{
	void *objs[16];

	while (copy->nr_uninitialized) {
		unsigned int count = min_t(unsigned int, copy->nr_uninitialized, ARRAY_SIZE(objs));

		take_uninitialized(copy, objs, count);
		while (count--)
			if (objs[count] == obj)
				return true;
	}
	return false;
}
