// SPDX-License-Identifier: GPL-2.0
/* From a client's options to the geometry of slots and chunks. */
#include <linux/cache.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/random.h>

#include "chunk/coherent.h"

/* The largest chunk has this many slots, within the two sizes below. */
#define CHUNK_TARGET_SLOTS     128
#define CHUNK_TARGET_MIN_BYTES SZ_32K
#define CHUNK_TARGET_MAX_BYTES SZ_128K
/* Uninitialized slots are shuffled a page at a time, or this many if that is more. */
#define SHUFFLE_MIN_SLOTS 16UL

/* Nearly always in an object's first cache line, but not in the word that clients write most. */
#define INNER_TAG_OFFSET 8U

static_assert(CHUNK_TARGET_MAX_BYTES / PAGE_SIZE <= BITS_PER_TYPE(u32));

/* The size of the slabs that a kmem_cache would use, which grows with log2 of the CPUs. */
unsigned int pool_estimate_slab_bytes(unsigned int stride)
{
	unsigned int min_objects = 4 * (fls(num_present_cpus()) + 1);

	return PAGE_SIZE << min_t(int, get_order(stride * min_objects), PAGE_ALLOC_COSTLY_ORDER);
}

static unsigned int choose_alignment(size_t size, const struct pool_opts *opts)
{
	unsigned int default_align = max_t(unsigned int, arch_slab_minalign(), sizeof(void *));
	unsigned int align = opts->align ?: default_align;

	if (opts->flags & POOL_IS_DMA)
		align = max(align, pool_coherent_get_min_align(size, opts));
	/* As in slab, small objects may share a cache line but do not straddle two. */
	if (opts->flags & POOL_HWCACHE_ALIGN)
		align = max(align,
			    min_t(unsigned int, cache_line_size(), roundup_pow_of_two(size)));
	return align;
}

/* A slab object's trailer follows its contents, and any tag that does. */
unsigned int pool_get_trailer_offset(const struct pool_layout *layout)
{
	unsigned int end = layout->object_size;

	if (pool_layout_is_slab(layout) && layout->uses_tags)
		end = max_t(unsigned int, end, layout->tag_offset + sizeof(u64));
	return ALIGN(end, sizeof(long));
}

/* A small overflow from either neighbor does not reach the middle of the object. */
static unsigned int choose_link_offset(size_t size)
{
	const unsigned int tag_end = INNER_TAG_OFFSET + sizeof(u64);

	return size < tag_end + sizeof(void *) ?
		       0 :
		       max_t(u32, ALIGN_DOWN(size / 2, sizeof(void *)), tag_end);
}

/* The free tag is inside an object, or follows one whose contents must survive. */
static void choose_tag_offset(struct pool_layout *layout, const struct pool_opts *opts)
{
	unsigned int stride;

	/* No client writes past its object, so this tag is exact. A link follows it. */
	if (opts->flags & POOL_NMI_SAFE) {
		layout->tag_offset = ALIGN(layout->object_size, sizeof(u64));
		layout->stride = ALIGN(layout->tag_offset + 2 * sizeof(u64), layout->align);
		layout->uses_tags = true;
		return;
	}
	if (opts->region || (opts->flags & (POOL_DEBUG | POOL_PASSTHROUGH)) ||
	    layout->stride < sizeof(u64))
		return;
	/* A client's cache has no byte to spare. */
	if ((opts->flags & POOL_IS_ADAPTED) &&
	    (!layout->may_poison || layout->object_size < sizeof(u64)))
		return;
	if (layout->may_poison) {
		if (layout->object_size >= INNER_TAG_OFFSET + sizeof(u64))
			layout->tag_offset = INNER_TAG_OFFSET;
		layout->uses_tags = true;
		return;
	}
	/* The tag must not cause a chunk of a higher order. */
	stride = ALIGN(layout->object_size + sizeof(u64), layout->align);
	if (stride <= PAGE_SIZE) {
		/* A slab object needs the rest of the padding for its trailer. */
		layout->tag_offset = opts->flags & POOL_SLAB ? layout->object_size :
							       stride - sizeof(u64);
		layout->stride = stride;
		layout->uses_tags = true;
	}
}

static enum pool_chunk_kind choose_chunk_kind(const struct pool_layout *layout, unsigned int flags)
{
	if (flags & POOL_SLAB)
		return POOL_CHUNK_PROXY;
	if (flags & POOL_PASSTHROUGH)
		return POOL_CHUNK_SINGLE;
	if (!layout->may_poison || !layout->uses_tags || layout->tag_offset != INNER_TAG_OFFSET ||
	    !IS_ALIGNED(layout->stride, sizeof(void *)))
		return POOL_CHUNK_BITMAP;
	return POOL_CHUNK_LINKED;
}

static void choose_chunk_sizes(struct pool_layout *layout)
{
	unsigned int bytes = roundup_pow_of_two(layout->stride * CHUNK_TARGET_SLOTS);

	bytes = clamp_t(unsigned int, bytes, CHUNK_TARGET_MIN_BYTES, CHUNK_TARGET_MAX_BYTES);
	/* With more slots, the one partly used chunk would be a large share of a small pool. */
	bytes = min_t(unsigned int, bytes,
		      rounddown_pow_of_two(layout->stride * POOL_CHUNK_MAX_SLOTS));
	/* Part of a kmalloc chunk cannot be freed, so a live object pins all of it. */
	if (layout->base->flags & POOL_KMALLOC)
		bytes = min(bytes, pool_estimate_slab_bytes(layout->stride));
	layout->min_chunk_bytes = PAGE_SIZE << get_order(layout->stride);
	layout->max_chunk_bytes = max(bytes, layout->min_chunk_bytes);
}

void pool_compute_layout(struct pool_layout *layout, struct pool_base *base, size_t size,
			 const struct pool_opts *opts)
{
	layout->base = base;
	layout->nid = opts->region ? 0 : NUMA_NO_NODE;
	layout->ctor = opts->ctor;
	layout->dtor = opts->dtor;
	layout->callback_arg = opts->arg;
	layout->secret = get_random_long();
	layout->tag_key = get_random_u64();
	/* As in slab, objects whose contents outlive a free are exempt from automatic zeroing. */
	layout->may_zero = !opts->ctor && !(opts->flags & POOL_TYPESAFE_BY_RCU);
	layout->init_on_free = layout->may_zero && want_init_on_free();
	layout->may_poison = layout->may_zero && !opts->dtor && !opts->region;

	layout->object_size = size;
	/* An accounted object of another pool may be copied whole, as one from kmalloc may. */
	layout->useroffset = opts->useroffset;
	layout->usersize = opts->flags & POOL_SLAB ? opts->usersize : size;
	layout->align = choose_alignment(size, opts);
	if ((opts->flags & POOL_DEBUG) && !opts->region)
		layout->red_zone = ALIGN(POOL_RED_ZONE, layout->align);
	layout->stride = ALIGN(pool_get_padded_size(layout->red_zone, size), layout->align);
	layout->link_offset = choose_link_offset(size);
	choose_tag_offset(layout, opts);
	layout->chunk_kind = choose_chunk_kind(layout, opts->flags);
	choose_chunk_sizes(layout);
	layout->shuffle_shift = order_base_2(max(PAGE_SIZE / layout->stride, SHUFFLE_MIN_SLOTS));
	if (opts->flags & POOL_IS_DMA)
		pool_coherent_init_layout(layout, opts);
}

void pool_init_slot_range(struct pool_slot_range *range, const struct pool_layout *layout,
			  void *first_slot, unsigned int nr_slots)
{
	unsigned long odd_factor = layout->stride >> __ffs(layout->stride);
	unsigned long inverse = odd_factor;

	/* Newton's method: each iteration doubles the number of correct bits. */
	while (odd_factor * inverse != 1)
		inverse *= 2 - odd_factor * inverse;

	range->base = (unsigned long)first_slot;
	range->inverse = inverse;
	range->depot_tag = pool_make_depot_tag(layout, NULL) |
			   (layout->uses_tags ? 0 : POOL_TAG_HAS_MARKS);
	range->nr_slots = nr_slots;
	range->fastpath = layout->fastpath;
}
