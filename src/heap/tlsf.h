/* SPDX-License-Identifier: GPL-2.0 */
/* TLSF, a two-level segregated fit allocator. Each call is O(1), and works in any context. */
#ifndef _POOL_TLSF_H
#define _POOL_TLSF_H

#include <linux/spinlock.h>

#include "base/base.h"
#include "heap/tag.h"

#define POOL_TLSF_MIN_BLOCK 32 /* tag included; also the size of an arena's sentinel */
#define POOL_TLSF_LEVELS    25 /* enough for POOL_HEAP_REGION_MAX */

/* Memory that is divided into blocks. Both fields are multiples of POOL_TAG_BYTES. */
struct pool_arena {
	void *mem;
	size_t bytes;
};

/* Whether a block of @arena could have its tag at this address. */
static inline bool pool_arena_may_have_tag(struct pool_arena arena, const void *tag)
{
	const size_t offset = tag - arena.mem;

	return likely(offset < arena.bytes - POOL_TLSF_MIN_BLOCK && offset % POOL_TAG_BYTES == 0);
}

struct pool_tlsf_counts {
	u64 allocs, frees, locks;
	unsigned long used_blocks, peak; /* live, or in a block cache */
	unsigned long arenas;
	unsigned long bytes; /* of all arenas */
	unsigned long free_blocks;
	unsigned long free_bytes; /* tags included */
};

struct pool_tlsf {
	raw_spinlock_t lock;
	struct pool_base *base;
	unsigned int nr_lists;
	bool keep_empty_arenas;

	/* Protected by lock. */
	u64 secret;
	struct pool_tlsf_counts counts;
	struct pool_tag *cursor;	 /* the next block that a walk will check */
	u32 level_map;			 /* levels with a list that is not empty */
	u16 list_maps[POOL_TLSF_LEVELS]; /* those lists */
	struct pool_tag **lists;
};

/* The totals of a validation walk. */
struct pool_tlsf_walk {
	struct pool_tlsf_counts initial_counts;
	unsigned long live, free_blocks, free_bytes;
	bool corrupted;
};

/* The progress of pool_tlsf_trim() in one arena. */
struct pool_tlsf_trim {
	struct pool_tag *first_block; /* NULL once the arena has no page left */
	struct pool_tag *hole;	      /* the last that was passed */
	void *start, *end;	      /* the pages that the caller now releases */
};

enum pool_tlsf_free_result {
	POOL_TLSF_REFUSED,
	POOL_TLSF_FREED,
	POOL_TLSF_ARENA_FREED, /* the arena is empty, and the caller frees it */
};

unsigned int pool_tlsf_count_lists(size_t largest_arena);
size_t pool_tlsf_get_min_arena_bytes(size_t size, size_t align);
void pool_tlsf_init(struct pool_tlsf *tlsf, struct pool_tag **lists, unsigned int nr_lists,
		    struct pool_base *base, bool keep_empty_arenas);
void pool_tlsf_reset(struct pool_tlsf *tlsf);
void pool_tlsf_add_arena(struct pool_tlsf *tlsf, struct pool_arena arena);

/* *@size is the requested size on entry, and the usable size on return. */
void *pool_tlsf_alloc(struct pool_tlsf *tlsf, size_t *size, size_t align);
void *pool_tlsf_alloc_in_new_arena(struct pool_tlsf *tlsf, struct pool_arena arena, size_t *size,
				   size_t align);

/* These report a @ptr that is not an intact, live block of @arena, and then return 0. */
size_t pool_tlsf_get_usable_size(struct pool_tlsf *tlsf, struct pool_arena arena, const void *ptr,
				 unsigned long caller);
size_t pool_tlsf_resize(struct pool_tlsf *tlsf, struct pool_arena arena, void *ptr, size_t size,
			unsigned long caller);
enum pool_tlsf_free_result pool_tlsf_free(struct pool_tlsf *tlsf, struct pool_arena arena,
					  void *ptr, unsigned long caller);
enum pool_tlsf_free_result pool_tlsf_free_cached(struct pool_tlsf *tlsf, struct pool_arena arena,
						 void *ptr);
void pool_tlsf_count_free(struct pool_tlsf *tlsf);

struct pool_tlsf_counts pool_tlsf_get_counts(struct pool_tlsf *tlsf);
size_t pool_tlsf_get_largest_free(struct pool_tlsf *tlsf);

/* One walk at a time: begin, then enter and finish or trim each arena, then end. */
void pool_tlsf_walk_begin(struct pool_tlsf *tlsf, struct pool_tlsf_walk *walk);
void pool_tlsf_walk_enter(struct pool_tlsf *tlsf, void *mem);
void pool_tlsf_walk_finish(struct pool_tlsf *tlsf, struct pool_tlsf_walk *walk);
bool pool_tlsf_trim(struct pool_tlsf *tlsf, struct pool_tlsf_trim *trim);
int __must_check pool_tlsf_walk_end(struct pool_tlsf *tlsf, const struct pool_tlsf_walk *walk);

#endif /* _POOL_TLSF_H */
