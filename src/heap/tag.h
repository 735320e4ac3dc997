/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The boundary tag of a coalescing block.
 *
 * Its checksum is the XOR of its fields, its address and a secret, and is verified before a
 * field is used. An update of a neighbor's field flips the same bits of its checksum, so
 * existing corruption stays detectable without a check at that point.
 */
#ifndef _POOL_TAG_H
#define _POOL_TAG_H

#include <linux/bitops.h>
#include <linux/swab.h>
#include <linux/types.h>

#define POOL_TAG_BYTES 16 /* precedes each block, and the blocks' alignment */

#define POOL_BLOCK_FREE 1U
#define POOL_BLOCK_HOLE 2U
/* Flipped in the checksum of a block that is in a block cache. TLSF treats that block as used. */
#define POOL_BLOCK_CACHED 0xcac4edb1U

struct pool_tag {
	u32 size; /* of the block, this tag included; with POOL_BLOCK_FREE or POOL_BLOCK_HOLE */
	u32 prev_free_size; /* the size of the block before, if that is free */
	/* In a used block, the owner writes only the low half, and TLSF only the high half. */
	u32 checksum_low, checksum_high;
	u64 next, prev; /* encoded; in a live block, the client's first bytes */
};

static_assert(offsetof(struct pool_tag, next) == POOL_TAG_BYTES);

static inline struct pool_tag *pool_tag_at(const void *from, long offset)
{
	return (struct pool_tag *)(from + offset);
}

static inline u64 pool_tag_encode_link(u64 secret, const struct pool_tag *tag)
{
	return (unsigned long)tag ^ secret;
}

static inline struct pool_tag *pool_tag_decode_link(u64 secret, u64 link)
{
	return (struct pool_tag *)(unsigned long)(link ^ secret);
}

/* Each field has its own rotation, so that equal changes to two fields do not cancel. */
#define pool_tag_mix_next(next) rol64(next, 13)
#define pool_tag_mix_prev(prev) rol64(prev, 42)

/* The caller passes the values of the two size fields, so that it reads each only once. */
static __always_inline u64 pool_tag_compute_checksum(u64 secret, const struct pool_tag *tag,
						     u32 size, u32 prev_free_size)
{
	u64 checksum = secret ^ swab64((unsigned long)tag) ^ size ^ (u64)prev_free_size << 32;

	if (size & POOL_BLOCK_FREE)
		checksum ^= pool_tag_mix_next(tag->next) ^ pool_tag_mix_prev(tag->prev);
	return checksum;
}

static __always_inline u64 pool_tag_get_checksum(const struct pool_tag *tag)
{
	return (u64)tag->checksum_high << 32 | READ_ONCE(tag->checksum_low);
}

/* The bits in which the stored checksum differs from the computed one. */
static __always_inline u64 pool_tag_get_syndrome(u64 secret, const struct pool_tag *tag)
{
	return pool_tag_get_checksum(tag) ^
	       pool_tag_compute_checksum(secret, tag, tag->size, tag->prev_free_size);
}

static __always_inline bool pool_tag_is_intact(u64 secret, const struct pool_tag *tag)
{
	const u64 syndrome = pool_tag_get_syndrome(secret, tag);

	/* Whether a neighbor is cached is unpredictable, so this avoids a branch on it. */
	return likely(syndrome == (syndrome & 1) * POOL_BLOCK_CACHED);
}

static_assert(POOL_BLOCK_CACHED & 1);

/* Whether the tags that a merge of the used block at @tag would read are intact. */
static __always_inline bool pool_tag_has_intact_neighbors(u64 secret, const struct pool_tag *tag,
							  u32 size, u32 prev_free_size)
{
	return pool_tag_is_intact(secret, pool_tag_at(tag, size)) &&
	       (!prev_free_size ||
		pool_tag_is_intact(secret, pool_tag_at(tag, -(long)prev_free_size)));
}

/* Only for the owner of the block, which needs no lock. */
static __always_inline void pool_tag_toggle_cached(struct pool_tag *tag)
{
	WRITE_ONCE(tag->checksum_low, tag->checksum_low ^ POOL_BLOCK_CACHED);
}

#endif /* _POOL_TAG_H */
