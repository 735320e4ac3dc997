/* SPDX-License-Identifier: GPL-2.0 */
/* The geometry of a pool's slots and chunks: everything that the chunk layer knows of a pool. */
#ifndef _POOL_LAYOUT_H
#define _POOL_LAYOUT_H

#include "base/base.h"

/* The minimum red zone before an object, and after it. */
#define POOL_RED_ZONE	    16
#define POOL_RED_ZONE_AFTER 8

/* With POOL_NMI_SAFE the free tag follows the object, and its offset has 16 bits. */
#define POOL_NMI_MAX_SIZE (SZ_64K - sizeof(u64))

/* The maximum for a chunk of several pages. */
#define POOL_CHUNK_MAX_SLOTS 1024

/*
 * The work of one critical section, which has to stay below 5,000 instructions. Moving an object
 * costs 1, and selecting and updating a chunk costs POOL_CHUNK_COST. Returning a lone object costs
 * POOL_PUSH_COST in all, and more if its chunk moves to another list.
 */
#define POOL_BATCH	 80U
#define POOL_CHUNK_COST	 6U
#define POOL_PUSH_COST	 3U
#define POOL_RELINK_COST 3U

/* How a chunk records its free slots. */
enum pool_chunk_kind {
	POOL_CHUNK_LINKED, /* a list of free pointers embedded in the slots */
	POOL_CHUNK_BITMAP,
	POOL_CHUNK_SINGLE, /* the chunk is one kmalloc object */
	POOL_CHUNK_PROXY,  /* it stands for slab objects: see slab.h */
};

/* The caller's memory, divided into chunks. */
struct pool_region {
	struct pool_slot_range range; /* covers every chunk */
	unsigned int chunk_shift;     /* log2 of the slots in a chunk */
	u8 *states;		      /* of every slot; they follow @chunks */
	struct pool_chunk *chunks[];
};

/* Constant between creation and destruction of the pool. */
struct pool_layout {
	struct pool_base *base;
	struct pool_region *region;		 /* NULL unless the pool serves from a region */
	struct pool_slab *slab;			 /* may be set later, for accounted objects */
	struct pool_fastpath __percpu *fastpath; /* copied into each slot range */
	struct device *dma_device;		 /* with POOL_IS_DMA, until it is destroyed */
	int nid; /* that every chunk counts as on; NUMA_NO_NODE to go by its pages */
	unsigned int object_size, stride, align;
	unsigned int red_zone;	  /* bytes in a slot before its object */
	unsigned int link_offset; /* of the free pointer in an object */
	unsigned int tag_offset;  /* of the free tag in a slot */
	unsigned int min_chunk_bytes, max_chunk_bytes;
	unsigned int useroffset, usersize; /* of the objects in @slab */
	u8 chunk_kind;
	u8 shuffle_shift; /* log2 of the slots that are shuffled together */
	bool uses_tags;	  /* else each slot has a state byte: see marks.h */
	bool may_zero;	  /* init_on_alloc and init_on_free apply */
	bool init_on_free;
	bool holds_arenas; /* a chunk is one object, and has the pages that the page map gives it */
	bool may_poison;   /* the contents of a free object need not be preserved */
	unsigned long secret;
	u64 tag_key;
	int (*ctor)(void *obj, gfp_t gfp, void *arg);
	void (*dtor)(void *obj, void *arg);
	void *callback_arg;
};

static inline bool pool_layout_is_slab(const struct pool_layout *layout)
{
	return layout->chunk_kind == POOL_CHUNK_PROXY;
}

static inline bool pool_layout_is_adapted(const struct pool_layout *layout)
{
	return unlikely(layout->base->flags & POOL_IS_ADAPTED);
}

/* Whether the free pages of a partly used chunk can be released. */
static inline bool pool_layout_is_trimmable(const struct pool_layout *layout)
{
	return layout->max_chunk_bytes > layout->min_chunk_bytes &&
	       !(layout->base->flags &
		 (POOL_KMALLOC | POOL_PASSTHROUGH | POOL_SLAB | POOL_IS_REGION));
}

/* The states of many small slots would multiply a descriptor's size, so they follow the slots. */
static inline bool pool_has_states_in_chunk(const struct pool_layout *layout, u8 kind)
{
	return layout->stride < sizeof(u64) && kind != POOL_CHUNK_SINGLE && !layout->region;
}

/* The slots that fit in a chunk. After a failed ctor, range.nr_slots is lower. */
static inline unsigned int pool_count_slots(const struct pool_layout *layout, u8 kind, size_t bytes)
{
	if (kind == POOL_CHUNK_SINGLE)
		return 1;
	return bytes / (layout->stride + pool_has_states_in_chunk(layout, kind));
}

static inline size_t pool_get_padded_size(size_t red_zone, size_t size)
{
	return red_zone ? size_add(size, red_zone + POOL_RED_ZONE_AFTER) : size;
}

/* The key that a pointer is XORed with when it is stored at @address, inside an object. */
static inline unsigned long pool_get_link_key(unsigned long secret, const void *address)
{
	return secret ^ swab((unsigned long)address);
}

static inline void pool_write_link(unsigned long secret, unsigned long *link, const void *next)
{
	*link = (unsigned long)next ^ pool_get_link_key(secret, link);
}

/* The depot_tag of a slot range on @node. With a NULL @node it matches no fastpath. */
static inline unsigned long pool_make_depot_tag(const struct pool_layout *layout, const void *node)
{
	return ALIGN_DOWN((unsigned long)node, 2 * POOL_TAG_HAS_MARKS) | __ffs(layout->stride);
}

unsigned int pool_estimate_slab_bytes(unsigned int stride);
unsigned int pool_get_trailer_offset(const struct pool_layout *layout);
void pool_compute_layout(struct pool_layout *layout, struct pool_base *base, size_t size,
			 const struct pool_opts *opts);
void pool_init_slot_range(struct pool_slot_range *range, const struct pool_layout *layout,
			  void *first_slot, unsigned int nr_slots);

#endif /* _POOL_LAYOUT_H */
