/* SPDX-License-Identifier: GPL-2.0 */
/* Chunks: contiguous memory divided into equal slots, with an out-of-line descriptor. */
#ifndef _POOL_CHUNK_H
#define _POOL_CHUNK_H

#include <linux/llist.h>
#include <linux/mm.h>
#include <linux/rbtree.h>

#include "chunk/slab.h"

struct pool_node;

struct pool_chunk {
	/* Read by every free, so rarely written. */
	struct pool_slot_range range;
	struct pool_layout *layout;
	struct pool_node *node;
	unsigned int bytes;	  /* of its memory */
	unsigned int object_size; /* the pool's, except for pool_alloc_sized() */

	/* Protected by node->lock. */
	union {
		struct list_head list_link; /* in a list of the node */
		struct llist_node release_link;
		struct rcu_head rcu;
	};
	struct list_head all_link;
	union {
		struct {
			union {
				void *first_free;
				void *marks; /* with a bitmap; constant. See marks.h */
			};
			u16 nr_uninitialized; /* free slots that hold no link yet */
			u16 shuffle_index;    /* of the next of those */
			u32 sequence;	      /* changes when free slots leave the chunk */
			union {
				u64 shuffle_seed;
				dma_addr_t handle_offset; /* if coherent; also the seed */
				struct { /* if trimmed, which leaves no slot uninitialized */
					u32 released_pages;    /* a bit for each page */
					u32 nr_released_slots; /* that overlap those pages */
				};
			};
		};
		struct rb_node tree_node; /* single chunks; protected by the tree's lock */
	};
	u16 nr_in_use;
	u8 list_index : 5;
	u8 isolated : 1; /* a trim holds its free slots */
	u8 has_stray_kfree : 1;
	u8 scanned : 1;	   /* in node->scanned_lists: no slot has changed since the last trim */
	u8 last_used_tick; /* node->tick when a slot last changed */
	bool trimmed;	   /* some of its pages are released */

	/* Constant. */
	bool direct; /* its objects serve one allocation, and are then released */
	u8 kind : 2;
	u8 emergency : 1;      /* its pages are from below the watermarks */
	u8 red_zone_shift : 5; /* log2 of the bytes before an object, or 0 */
	unsigned long tail[];  /* the bitmap, the marks and the debug records, where it has them */
};

/* A slot takes at least two bytes of a chunk, its state included. */
static_assert(PAGE_SIZE / 2 <= U16_MAX);

/* A set bit is a free slot. */
static inline unsigned long *pool_chunk_get_bitmap(const struct pool_chunk *chunk)
{
	return (unsigned long *)chunk->tail;
}

/* The start of the chunk's memory, which is before the red zone of its first slot. */
static inline void *pool_chunk_get_memory(const struct pool_chunk *chunk)
{
	return (void *)chunk->range.base - (chunk->red_zone_shift ? BIT(chunk->red_zone_shift) : 0);
}

static inline int pool_chunk_get_nid(const struct pool_chunk *chunk)
{
	if (chunk->layout->nid != NUMA_NO_NODE)
		return chunk->layout->nid;
	return page_to_nid(virt_to_page((void *)chunk->range.base));
}

static inline void *pool_chunk_get_slot(const struct pool_chunk *chunk, unsigned int index)
{
	return (void *)chunk->range.base + index * chunk->layout->stride;
}

/* Whether its memory comes directly from the page allocator. */
static inline bool pool_chunk_owns_pages(const struct pool_chunk *chunk)
{
	return chunk->kind != POOL_CHUNK_SINGLE &&
	       !(chunk->layout->base->flags & (POOL_KMALLOC | POOL_IS_REGION | POOL_IS_DMA));
}

static inline bool pool_chunk_is_coherent(const struct pool_chunk *chunk)
{
	return chunk->layout->base->flags & POOL_IS_DMA;
}

/* In a chunk that may be trimmed, each page has its own reference count. Others are compound. */
static inline size_t pool_chunk_get_unit_bytes(const struct pool_chunk *chunk)
{
	return chunk->bytes == chunk->layout->min_chunk_bytes && !chunk->layout->holds_arenas ?
		       chunk->bytes :
		       PAGE_SIZE;
}

static inline u32 pool_chunk_get_released_pages(const struct pool_chunk *chunk)
{
	return chunk->trimmed ? chunk->released_pages : 0;
}

/* A bit for each page that the chunk still has, if it can be trimmed. */
static inline u32 pool_chunk_get_kept_pages(const struct pool_chunk *chunk)
{
	return GENMASK((chunk->bytes >> PAGE_SHIFT) - 1, 0) & ~pool_chunk_get_released_pages(chunk);
}

/* The slots that are free or in use. */
static inline unsigned int pool_chunk_count_slots(const struct pool_chunk *chunk)
{
	return chunk->range.nr_slots - (chunk->trimmed ? chunk->nr_released_slots : 0);
}

/* The pages that slot @index overlaps, in a chunk that can be trimmed. */
static inline u32 pool_get_slot_pages(const struct pool_layout *layout, unsigned int index)
{
	unsigned int offset = index * layout->stride;

	return GENMASK((offset + layout->stride - 1) >> PAGE_SHIFT, offset >> PAGE_SHIFT);
}

static inline bool pool_is_slot_released(const struct pool_chunk *chunk, unsigned int index)
{
	return chunk->trimmed &&
	       (pool_get_slot_pages(chunk->layout, index) & chunk->released_pages);
}

/* Pages that a trim took out of a chunk. The chunk itself may be released before they are. */
struct pool_trimmed_pages {
	void *memory; /* of the chunk */
	unsigned int nr_slots;
	int nid;
	u32 pages, earlier_pages; /* of this trim, and of those before it */
};

/* The free slots of a chunk, taken out of it so that they can be processed without its lock. */
struct pool_isolated_slots {
	unsigned int count;
	void *last_free;
	union {
		struct pool_chunk copy; /* a descriptor in which they are still free */
		u8 with_bitmap[sizeof(struct pool_chunk) + BITS_TO_BYTES(POOL_CHUNK_MAX_SLOTS)];
	};
};

/* A check of a chunk's free slots, in several critical sections. */
struct pool_slot_walk {
	const void *target; /* optional: a slot to search for */
	void *next;
	unsigned int remaining, sequence;
	bool found, corrupted, interrupted;
};

/* chunk.c: called with no lock held */
struct pool_chunk_params {
	int nid; /* preferred; NUMA_NO_NODE follows the task's mempolicy */
	gfp_t gfp, ctor_gfp;
	bool single;
	size_t size, align; /* of a single chunk's object, if not the pool's */
};

struct pool_chunk *pool_chunk_create(struct pool_layout *layout,
				     const struct pool_chunk_params *params);
struct pool_chunk *pool_chunk_create_in_region(struct pool_layout *layout, struct pool_node *node,
					       void *memory, u8 *states, unsigned int nr_slots);
void pool_chunk_release(struct pool_chunk *chunk);
void pool_chunk_destruct_free_slots(struct pool_chunk *chunk);
void pool_release_trimmed_pages(struct pool_layout *layout,
				const struct pool_trimmed_pages *trimmed);
void *pool_chunk_get_first_page(const struct pool_chunk *chunk);
void pool_chunk_release_pages(struct pool_chunk *chunk, void *start, const void *end);
void pool_chunk_abandon(struct pool_chunk *chunk);
bool pool_chunk_check_stray_kfree(struct pool_chunk *chunk, size_t *offset); /* under node->lock */

/* backing.c */
void *pool_backing_alloc(struct pool_chunk *chunk, gfp_t gfp, int nid);
void pool_backing_free(const struct pool_chunk *chunk);
void pool_backing_free_pages(struct pool_base *base, void *memory, unsigned long pages);
bool pool_backing_undo_stray_kfree(struct pool_base *base, void *memory);

/* slots.c: called under chunk->node->lock once the chunk is on a node */
void pool_slots_init(struct pool_chunk *chunk);
unsigned int pool_slots_take(struct pool_chunk *chunk, void **objs, unsigned int max_count);
bool pool_slots_put(struct pool_chunk *chunk, void *obj);
unsigned int pool_slots_put_many(struct pool_chunk *chunk, void *const *end,
				 unsigned int max_count);
void pool_slots_isolate(struct pool_chunk *chunk, struct pool_isolated_slots *slots);
u32 pool_slots_trim(struct pool_isolated_slots *slots); /* needs no lock */
bool pool_slots_have_lost_tag(const struct pool_chunk *chunk);
void pool_slots_restore(struct pool_chunk *chunk, const struct pool_isolated_slots *slots);
bool pool_slots_is_uninitialized(struct pool_chunk *copy, const void *obj);
void pool_slots_begin_walk(const struct pool_chunk *chunk, struct pool_slot_walk *walk);
bool pool_slots_continue_walk(const struct pool_chunk *chunk, struct pool_slot_walk *walk);

/* pool_slots_put() with no loop to set up, if the chunk has links and all its pages. */
static __always_inline bool pool_slots_try_push(struct pool_chunk *chunk, void *obj)
{
	if (chunk->kind != POOL_CHUNK_LINKED || chunk->trimmed || !chunk->nr_in_use ||
	    obj == chunk->first_free)
		return false;
	pool_write_link(chunk->layout->secret, obj + chunk->layout->link_offset, chunk->first_free);
	chunk->first_free = obj;
	chunk->nr_in_use--;
	return true;
}

/* page_map.c */
int __must_check pool_map_init(void);
void pool_map_exit(void);
int __must_check pool_map_insert(struct pool_chunk *chunk, gfp_t gfp);
void pool_map_remove(struct pool_chunk *chunk);
void pool_map_remove_pages(void *memory, unsigned long pages);
struct pool_chunk *pool_map_find(const void *addr);

/* The chunk of which @obj is a slot, if it has @layout. Needs an RCU read-side section. */
static inline struct pool_chunk *pool_find_chunk(const struct pool_layout *layout, const void *obj)
{
	const struct pool_region *region = layout->region;
	struct pool_chunk *chunk;

	if (region) {
		unsigned long index = pool_get_slot_index(&region->range, obj);

		return index < region->range.nr_slots ?
			       region->chunks[index >> region->chunk_shift] :
			       NULL;
	}
	chunk = container_of(pool_lookup_slot_range(obj), struct pool_chunk, range);
	if (unlikely(!pool_range_has_slot(&chunk->range, obj))) {
		chunk = pool_get_slab_cache(layout) ? pool_slab_find_proxy(layout->slab, obj) :
						      NULL;
		if (chunk)
			return chunk;
		chunk = pool_map_find(obj);
		if (!chunk || !pool_range_has_slot(&chunk->range, obj))
			return NULL;
	}
	return likely(chunk->layout == layout) ? chunk : NULL;
}

#endif /* _POOL_CHUNK_H */
