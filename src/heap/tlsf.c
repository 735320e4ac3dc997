// SPDX-License-Identifier: GPL-2.0
/*
 * TLSF: blocks with boundary tags, in segregated free lists that two bitmaps index.
 *
 * An arena is a sequence of blocks followed by a sentinel, which is a used block of size 0.
 * No two free blocks are adjacent. A hole is a used block whose pages, after that of its tag,
 * have been released. The block that follows it starts on a page.
 */
#include <linux/random.h>
#include <linux/sched.h>

#include "heap/tlsf.h"

#define LISTS_PER_LEVEL 16
/* Replaces the checksum of a merged block, so that a report can name a double free. */
#define MERGED_MARKER 0x6d657267656421ULL
#define WALK_BATCH    32

static_assert(sizeof(struct pool_tag) == POOL_TLSF_MIN_BLOCK);

static bool is_free(const struct pool_tag *tag)
{
	return tag->size & POOL_BLOCK_FREE;
}

static u32 get_block_size(const struct pool_tag *tag)
{
	return tag->size & ~(POOL_BLOCK_FREE | POOL_BLOCK_HOLE);
}

static bool is_hole_or_sentinel(const struct pool_tag *tag)
{
	return !tag->size || (tag->size & POOL_BLOCK_HOLE);
}

static u64 encode_link(const struct pool_tlsf *tlsf, const struct pool_tag *tag)
{
	return pool_tag_encode_link(tlsf->secret, tag);
}

static struct pool_tag *decode_link(const struct pool_tlsf *tlsf, u64 link)
{
	return pool_tag_decode_link(tlsf->secret, link);
}

static __always_inline bool is_intact(const struct pool_tlsf *tlsf, const struct pool_tag *tag)
{
	return pool_tag_is_intact(tlsf->secret, tag);
}

static __always_inline void set_checksum(struct pool_tag *tag, u64 checksum)
{
	tag->checksum_low = lower_32_bits(checksum);
	tag->checksum_high = upper_32_bits(checksum);
}

static __always_inline void update_checksum(const struct pool_tlsf *tlsf, struct pool_tag *tag)
{
	set_checksum(tag,
		     pool_tag_compute_checksum(tlsf->secret, tag, tag->size, tag->prev_free_size));
}

/* The owner of the block may be reading both fields, and writing checksum_low. */
static void set_prev_free_size(struct pool_tag *tag, u32 size)
{
	WRITE_ONCE(tag->checksum_high, tag->checksum_high ^ tag->prev_free_size ^ size);
	WRITE_ONCE(tag->prev_free_size, size);
}

static void set_next(struct pool_tag *tag, u64 next)
{
	set_checksum(tag, pool_tag_get_checksum(tag) ^ pool_tag_mix_next(tag->next ^ next));
	tag->next = next;
}

static void set_prev(struct pool_tag *tag, u64 prev)
{
	set_checksum(tag, pool_tag_get_checksum(tag) ^ pool_tag_mix_prev(tag->prev ^ prev));
	tag->prev = prev;
}

static unsigned int get_list_index(size_t size)
{
	size_t granules = size / POOL_TAG_BYTES;
	unsigned int doublings = ilog2(granules / LISTS_PER_LEVEL | 1);

	return doublings * LISTS_PER_LEVEL + (granules >> doublings);
}

static __always_inline void set_list_head(struct pool_tlsf *tlsf, unsigned int list,
					  struct pool_tag *tag)
{
	unsigned int level = list / LISTS_PER_LEVEL;

	tlsf->lists[list] = tag;
	if (tag) {
		tlsf->list_maps[level] |= BIT(list % LISTS_PER_LEVEL);
		tlsf->level_map |= BIT(level);
	} else {
		tlsf->list_maps[level] &= ~BIT(list % LISTS_PER_LEVEL);
		if (!tlsf->list_maps[level])
			tlsf->level_map &= ~BIT(level);
	}
}

/* The block before it must be live. */
static __always_inline void insert_free_block(struct pool_tlsf *tlsf, struct pool_tag *tag,
					      u32 size)
{
	unsigned int list = get_list_index(size);
	struct pool_tag *first = tlsf->lists[list];

	tag->size = size | POOL_BLOCK_FREE;
	tag->prev_free_size = 0;
	tag->next = encode_link(tlsf, first);
	tag->prev = encode_link(tlsf, NULL);
	update_checksum(tlsf, tag);
	if (first)
		set_prev(first, encode_link(tlsf, tag));
	set_list_head(tlsf, list, tag);
	set_prev_free_size(pool_tag_at(tag, size), size);
	tlsf->counts.free_blocks++;
	tlsf->counts.free_bytes += size;
}

/* Remove an intact, free block from its list. Returns its size. */
static __always_inline u32 remove_free_block(struct pool_tlsf *tlsf, struct pool_tag *tag)
{
	struct pool_tag *next = decode_link(tlsf, tag->next), *prev = decode_link(tlsf, tag->prev);
	u32 size = get_block_size(tag);

	if (next)
		set_prev(next, tag->prev);
	if (prev)
		set_next(prev, tag->next);
	else if (likely(tlsf->lists[get_list_index(size)] == tag)) /* unless its list was dropped */
		set_list_head(tlsf, get_list_index(size), next);
	tag->next = 0;
	tag->prev = 0;
	tlsf->counts.free_blocks--;
	tlsf->counts.free_bytes -= size;
	return size;
}

/* The block at @tag has been merged into @into. */
static void erase_tag(struct pool_tlsf *tlsf, struct pool_tag *tag, struct pool_tag *into)
{
	tag->size = 0;
	tag->prev_free_size = 0;
	set_checksum(tag, MERGED_MARKER);
	if (unlikely(tlsf->cursor == tag))
		tlsf->cursor = into;
}

/* Allocate @block_size of the @available bytes at @tag, and free the rest if it can be a block. */
static __always_inline size_t split_block(struct pool_tlsf *tlsf, struct pool_tag *tag,
					  u32 available, u32 block_size, u32 prev_free_size)
{
	if (available - block_size >= POOL_TLSF_MIN_BLOCK) {
		insert_free_block(tlsf, pool_tag_at(tag, block_size), available - block_size);
	} else {
		block_size = available;
		set_prev_free_size(pool_tag_at(tag, available), 0);
	}
	tag->size = block_size;
	tag->prev_free_size = prev_free_size;
	update_checksum(tlsf, tag);
	return block_size - POOL_TAG_BYTES;
}

static size_t round_block_size(size_t size)
{
	return ALIGN(size, POOL_TAG_BYTES) + POOL_TAG_BYTES;
}

/* The gap before an aligned block must be large enough to be a block. */
static size_t get_search_size(size_t size, size_t align)
{
	return round_block_size(size) + (align > POOL_TAG_BYTES ? align + POOL_TAG_BYTES : 0);
}

static __always_inline void *alloc_from_block(struct pool_tlsf *tlsf, struct pool_tag *tag,
					      u32 available, size_t *size, size_t align)
{
	struct pool_tlsf_counts *counts = &tlsf->counts;
	u32 gap = 0;

	if (unlikely(align > POOL_TAG_BYTES)) {
		gap = -(unsigned long)&tag->next & (align - 1);
		if (gap && gap < POOL_TLSF_MIN_BLOCK)
			gap += align;
		if (gap)
			insert_free_block(tlsf, tag, gap);
		tag = pool_tag_at(tag, gap);
	}
	*size = split_block(tlsf, tag, available - gap, round_block_size(*size), gap);
	counts->allocs++;
	counts->used_blocks++;
	counts->peak = max(counts->peak, counts->used_blocks);
	return (void *)tag + POOL_TAG_BYTES;
}

/* Write the sentinel, and return the bytes before it. */
static u32 init_arena(struct pool_tlsf *tlsf, struct pool_arena arena)
{
	u32 available = arena.bytes - POOL_TLSF_MIN_BLOCK;
	struct pool_tag *end = pool_tag_at(arena.mem, available);

	end->size = 0;
	end->prev_free_size = 0;
	update_checksum(tlsf, end);
	tlsf->counts.arenas++;
	tlsf->counts.bytes += arena.bytes;
	return available;
}

/* The first list from @list on that is not empty, or -1. */
static int find_list(const struct pool_tlsf *tlsf, unsigned int list)
{
	unsigned int level = list / LISTS_PER_LEVEL;
	u32 map = tlsf->list_maps[level] & (~0U << list % LISTS_PER_LEVEL);

	if (!map) {
		u32 levels = tlsf->level_map & (~1U << level);

		if (!levels)
			return -1;
		level = __ffs(levels);
		map = tlsf->list_maps[level];
	}
	return level * LISTS_PER_LEVEL + __ffs(map);
}

/* The first block of @list. If it is corrupted, its links are unusable and the list is dropped. */
static __always_inline struct pool_tag *get_list_head(struct pool_tlsf *tlsf, unsigned int list)
{
	struct pool_tag *tag = tlsf->lists[list];

	if (!tag || is_intact(tlsf, tag))
		return tag;
	pool_report_misuse(tlsf->base, POOL_MISUSE_TAG, &tag->next, _RET_IP_);
	set_list_head(tlsf, list, NULL);
	return NULL;
}

static struct pool_tag *find_block(struct pool_tlsf *tlsf, size_t available)
{
	struct pool_tag *tag;
	int list = get_list_index(available);

	if (unlikely(list >= tlsf->nr_lists))
		return NULL;
	/* Blocks in its own list may be too small; those in later lists never are. */
	tag = get_list_head(tlsf, list);
	if (tag && get_block_size(tag) >= available)
		return tag;
	do {
		list = find_list(tlsf, list + 1);
		if (list < 0)
			return NULL;
		tag = get_list_head(tlsf, list);
	} while (unlikely(!tag));
	return tag;
}

void *pool_tlsf_alloc(struct pool_tlsf *tlsf, size_t *size, size_t align)
{
	struct pool_tag *tag;

	guard(raw_spinlock_irqsave)(&tlsf->lock);
	tlsf->counts.locks++;
	tag = find_block(tlsf, get_search_size(*size, align));
	return tag ? alloc_from_block(tlsf, tag, remove_free_block(tlsf, tag), size, align) : NULL;
}

/* Add an arena and allocate from it atomically. See pool_tlsf_get_min_arena_bytes(). */
void *pool_tlsf_alloc_in_new_arena(struct pool_tlsf *tlsf, struct pool_arena arena, size_t *size,
				   size_t align)
{
	guard(raw_spinlock_irqsave)(&tlsf->lock);
	tlsf->counts.locks++;
	return alloc_from_block(tlsf, arena.mem, init_arena(tlsf, arena), size, align);
}

void pool_tlsf_add_arena(struct pool_tlsf *tlsf, struct pool_arena arena)
{
	guard(raw_spinlock_irqsave)(&tlsf->lock);
	insert_free_block(tlsf, arena.mem, init_arena(tlsf, arena));
}

static __cold struct pool_tag *report_invalid_block(struct pool_tlsf *tlsf, enum pool_misuse kind,
						    const void *ptr, unsigned long caller)
{
	pool_report_misuse(tlsf->base, kind, ptr, caller);
	return NULL;
}

static __cold enum pool_misuse get_tag_misuse(const struct pool_tlsf *tlsf,
					      const struct pool_tag *tag)
{
	return is_intact(tlsf, tag) || pool_tag_get_checksum(tag) == MERGED_MARKER ?
		       POOL_MISUSE_DOUBLE_FREE :
		       POOL_MISUSE_TAG;
}

/*
 * The tag of the used block at @ptr, if it and the tags that a merge would read are intact.
 * @syndrome is 0 for a live block, or POOL_BLOCK_CACHED.
 */
static __always_inline struct pool_tag *get_used_tag(struct pool_tlsf *tlsf,
						     struct pool_arena arena, const void *ptr,
						     u32 syndrome, unsigned long caller)
{
	struct pool_tag *tag = pool_tag_at(ptr, -POOL_TAG_BYTES);

	lockdep_assert_held(&tlsf->lock);
	if (!pool_arena_may_have_tag(arena, tag))
		return report_invalid_block(tlsf, POOL_MISUSE_INTERIOR, ptr, caller);
	if (unlikely(pool_tag_get_syndrome(tlsf->secret, tag) != syndrome || is_free(tag) ||
		     is_hole_or_sentinel(tag)))
		return report_invalid_block(tlsf, get_tag_misuse(tlsf, tag), ptr, caller);
	if (!pool_tag_has_intact_neighbors(tlsf->secret, tag, tag->size, tag->prev_free_size))
		return report_invalid_block(tlsf, POOL_MISUSE_TAG, ptr, caller);
	return tag;
}

size_t pool_tlsf_get_usable_size(struct pool_tlsf *tlsf, struct pool_arena arena, const void *ptr,
				 unsigned long caller)
{
	const struct pool_tag *tag;

	guard(raw_spinlock_irqsave)(&tlsf->lock);
	tag = get_used_tag(tlsf, arena, ptr, 0, caller);
	return tag ? tag->size - POOL_TAG_BYTES : 0;
}

/* Merge the next block into a live one, if it is free. Returns the combined size. */
static __always_inline u32 merge_next(struct pool_tlsf *tlsf, struct pool_tag *tag)
{
	struct pool_tag *next = pool_tag_at(tag, tag->size);
	u32 available = tag->size;

	if (is_free(next)) {
		available += remove_free_block(tlsf, next);
		erase_tag(tlsf, next, tag);
	}
	return available;
}

/* Returns the new usable size, or 0 if there is no space. */
size_t pool_tlsf_resize(struct pool_tlsf *tlsf, struct pool_arena arena, void *ptr, size_t size,
			unsigned long caller)
{
	struct pool_tag *tag, *next;

	guard(raw_spinlock_irqsave)(&tlsf->lock);
	tlsf->counts.locks++;
	tag = get_used_tag(tlsf, arena, ptr, 0, caller);
	if (!tag)
		return 0;
	next = pool_tag_at(tag, tag->size);
	if (round_block_size(size) > tag->size + (is_free(next) ? get_block_size(next) : 0))
		return 0;
	return split_block(tlsf, tag, merge_next(tlsf, tag), round_block_size(size),
			   tag->prev_free_size);
}

static enum pool_tlsf_free_result free_used_block(struct pool_tlsf *tlsf, struct pool_arena arena,
						  void *ptr, u32 syndrome, unsigned long caller)
{
	struct pool_tag *tag;
	u32 available;

	guard(raw_spinlock_irqsave)(&tlsf->lock);
	tlsf->counts.locks++;
	tag = get_used_tag(tlsf, arena, ptr, syndrome, caller);
	if (!tag)
		return POOL_TLSF_REFUSED;
	tlsf->counts.frees += syndrome != POOL_BLOCK_CACHED;
	tlsf->counts.used_blocks--;

	available = merge_next(tlsf, tag);
	if (tag->prev_free_size) {
		struct pool_tag *prev = pool_tag_at(tag, -(long)tag->prev_free_size);

		available += remove_free_block(tlsf, prev);
		erase_tag(tlsf, tag, prev);
		tag = prev;
	}
	if (available < arena.bytes - POOL_TLSF_MIN_BLOCK || tlsf->keep_empty_arenas) {
		insert_free_block(tlsf, tag, available);
		return POOL_TLSF_FREED;
	}
	erase_tag(tlsf, tag, NULL);
	erase_tag(tlsf, pool_tag_at(tag, available), NULL);
	tlsf->counts.arenas--;
	tlsf->counts.bytes -= arena.bytes;
	return POOL_TLSF_ARENA_FREED;
}

enum pool_tlsf_free_result pool_tlsf_free(struct pool_tlsf *tlsf, struct pool_arena arena,
					  void *ptr, unsigned long caller)
{
	return free_used_block(tlsf, arena, ptr, 0, caller);
}

/* For a block from a block cache, which has counted its free. */
enum pool_tlsf_free_result pool_tlsf_free_cached(struct pool_tlsf *tlsf, struct pool_arena arena,
						 void *ptr)
{
	return free_used_block(tlsf, arena, ptr, POOL_BLOCK_CACHED, _RET_IP_);
}

/* Count one block as freed, without touching it. */
void pool_tlsf_count_free(struct pool_tlsf *tlsf)
{
	guard(raw_spinlock_irqsave)(&tlsf->lock);
	if (tlsf->counts.used_blocks) {
		tlsf->counts.used_blocks--;
		tlsf->counts.frees++;
	}
}

unsigned int pool_tlsf_count_lists(size_t largest_arena)
{
	return get_list_index(largest_arena - POOL_TLSF_MIN_BLOCK) + 1;
}

size_t pool_tlsf_get_min_arena_bytes(size_t size, size_t align)
{
	return get_search_size(size, align) + POOL_TLSF_MIN_BLOCK;
}

/* Drop every arena and block. The new secret invalidates the old tags. */
void pool_tlsf_reset(struct pool_tlsf *tlsf)
{
	struct pool_tlsf_counts *counts = &tlsf->counts;
	u64 secret = get_random_u64();

	guard(raw_spinlock_irqsave)(&tlsf->lock);
	tlsf->secret = secret;
	tlsf->level_map = 0;
	memset(tlsf->list_maps, 0, sizeof(tlsf->list_maps));
	memset(tlsf->lists, 0, tlsf->nr_lists * sizeof(*tlsf->lists));
	*counts = (struct pool_tlsf_counts){
		.allocs = counts->allocs,
		.frees = counts->allocs,
		.locks = counts->locks,
		.peak = counts->peak,
	};
}

/* @tags is zeroed. */
void pool_tlsf_init(struct pool_tlsf *tlsf, struct pool_tag **lists, unsigned int nr_lists,
		    struct pool_base *base, bool keep_empty_arenas)
{
	raw_spin_lock_init(&tlsf->lock);
	tlsf->lists = lists;
	tlsf->nr_lists = nr_lists;
	tlsf->base = base;
	tlsf->keep_empty_arenas = keep_empty_arenas;
	pool_tlsf_reset(tlsf);
}

struct pool_tlsf_counts pool_tlsf_get_counts(struct pool_tlsf *tlsf)
{
	guard(raw_spinlock_irqsave)(&tlsf->lock);
	return tlsf->counts;
}

/* The largest size that pool_tlsf_alloc() would serve counts. */
size_t pool_tlsf_get_largest_free(struct pool_tlsf *tlsf)
{
	guard(raw_spinlock_irqsave)(&tlsf->lock);
	while (tlsf->level_map) {
		unsigned int level = __fls(tlsf->level_map);
		struct pool_tag *tag;

		tag = get_list_head(tlsf, level * LISTS_PER_LEVEL + __fls(tlsf->list_maps[level]));
		if (tag)
			return get_block_size(tag) - POOL_TAG_BYTES;
	}
	return 0;
}

void pool_tlsf_walk_begin(struct pool_tlsf *tlsf, struct pool_tlsf_walk *walk)
{
	*walk = (struct pool_tlsf_walk){ .initial_counts = pool_tlsf_get_counts(tlsf) };
}

/* Memory without an intact first tag is skipped. If it was an arena, the totals differ. */
void pool_tlsf_walk_enter(struct pool_tlsf *tlsf, void *mem)
{
	guard(raw_spinlock_irqsave)(&tlsf->lock);
	tlsf->cursor = is_intact(tlsf, mem) ? mem : NULL;
}

static bool is_listed(const struct pool_tlsf *tlsf, const struct pool_tag *tag)
{
	const struct pool_tag *next = decode_link(tlsf, tag->next),
			      *prev = decode_link(tlsf, tag->prev);
	unsigned int list = get_list_index(get_block_size(tag));

	if (next &&
	    (decode_link(tlsf, next->prev) != tag || get_list_index(get_block_size(next)) != list))
		return false;
	if (prev)
		return decode_link(tlsf, prev->next) == tag;
	return tlsf->lists[list] == tag && find_list(tlsf, list) == list;
}

/* Check the block at the cursor and advance. Returns false if it is corrupted. */
static bool check_next_block(struct pool_tlsf *tlsf, struct pool_tlsf_walk *walk)
{
	struct pool_tag *tag = tlsf->cursor, *next = pool_tag_at(tag, get_block_size(tag));

	tlsf->cursor = NULL;
	if (!is_intact(tlsf, tag))
		return false;
	if (next == tag)
		return true;
	if (is_free(tag)) {
		if (is_free(next) || next->prev_free_size != get_block_size(tag) ||
		    !is_listed(tlsf, tag))
			return false;
		walk->free_blocks++;
		walk->free_bytes += get_block_size(tag);
	} else {
		if (next->prev_free_size)
			return false;
		walk->live += !is_hole_or_sentinel(tag);
		/* A walk follows a drain, which leaves only the blocks of a corrupted list. */
		walk->corrupted |= pool_tag_get_syndrome(tlsf->secret, tag) == POOL_BLOCK_CACHED;
	}
	tlsf->cursor = next;
	return true;
}

/* Check the rest of the arena that was entered, which may be in use. May sleep. */
void pool_tlsf_walk_finish(struct pool_tlsf *tlsf, struct pool_tlsf_walk *walk)
{
	for (;;) {
		scoped_guard(raw_spinlock_irqsave, &tlsf->lock) {
			for (int i = 0; i < WALK_BATCH; i++) {
				if (!tlsf->cursor)
					return;
				if (!check_next_block(tlsf, walk))
					walk->corrupted = true;
			}
		}
		cond_resched();
	}
}

/* Make @tag, which may be NULL, a hole that ends at @end, or the sentinel if that is NULL. */
static void write_hole(struct pool_tlsf *tlsf, struct pool_tag *tag, const void *end)
{
	if (!tag)
		return;
	tag->size = end ? (end - (void *)tag) | POOL_BLOCK_HOLE : 0;
	update_checksum(tlsf, tag);
}

/* If the free block at the cursor covers any page, turn it into a hole, or join it to others. */
static bool trim_free_block(struct pool_tlsf *tlsf, struct pool_tlsf_trim *trim)
{
	struct pool_tag *tag = tlsf->cursor, *next = pool_tag_at(tag, get_block_size(tag));
	struct pool_tag *hole = tag, *resume;
	const bool ends_run = is_hole_or_sentinel(next);

	if (tag == trim->first_block)
		hole = NULL;
	else if (trim->hole && pool_tag_at(trim->hole, get_block_size(trim->hole)) == tag)
		hole = trim->hole;
	trim->start = PTR_ALIGN((void *)tag + (hole == tag ? POOL_TAG_BYTES : 0), PAGE_SIZE);
	if (ends_run) {
		trim->end = PTR_ALIGN((void *)next + POOL_TAG_BYTES, PAGE_SIZE);
		resume = next->size ? pool_tag_at(next, get_block_size(next)) : NULL;
	} else {
		/* What remains before @next must be nothing, or large enough for a block. */
		trim->end = PTR_ALIGN_DOWN((void *)next, PAGE_SIZE);
		if ((void *)next - trim->end == POOL_TAG_BYTES)
			trim->end -= PAGE_SIZE;
		resume = trim->end;
	}
	if (trim->start >= trim->end)
		return false;

	tlsf->counts.bytes -= remove_free_block(tlsf, tag);
	if (ends_run) {
		/* The page may return as the start of an arena, where a walk looks for a tag. */
		erase_tag(tlsf, next, resume);
	} else {
		set_prev_free_size(next, 0);
		if (resume != next)
			insert_free_block(tlsf, resume, (void *)next - trim->end);
		tlsf->counts.bytes += (void *)next - trim->end;
	}
	erase_tag(tlsf, tag, resume);
	write_hole(tlsf, hole, resume);
	trim->hole = hole;
	if (!hole)
		trim->first_block = resume;
	if (!trim->first_block) {
		tlsf->counts.arenas--;
		tlsf->counts.bytes -= POOL_TLSF_MIN_BLOCK;
	}
	return true;
}

/*
 * Continue through the arena that was entered at @trim->first_block, until some pages are
 * withdrawn from it. Returns false at its end, or at a corrupted tag. May sleep.
 */
bool pool_tlsf_trim(struct pool_tlsf *tlsf, struct pool_tlsf_trim *trim)
{
	struct pool_tlsf_walk walk = {};

	for (;; cond_resched()) {
		struct pool_tag *tag;

		guard(raw_spinlock_irqsave)(&tlsf->lock);
		tag = tlsf->cursor;
		if (!tag || !check_next_block(tlsf, &walk))
			return false;
		if (tag->size & POOL_BLOCK_HOLE)
			trim->hole = tag;
		if (!is_free(tag) || !is_intact(tlsf, tlsf->cursor))
			continue;
		tlsf->cursor = tag;
		if (trim_free_block(tlsf, trim))
			return true;
		tlsf->cursor = pool_tag_at(tag, get_block_size(tag));
	}
}

int pool_tlsf_walk_end(struct pool_tlsf *tlsf, const struct pool_tlsf_walk *walk)
{
	struct pool_tlsf_counts counts = pool_tlsf_get_counts(tlsf);
	bool unchanged = counts.locks == walk->initial_counts.locks;

	if (walk->corrupted)
		return -EUCLEAN;
	if (unchanged &&
	    (walk->live != counts.used_blocks || walk->live != counts.allocs - counts.frees ||
	     walk->free_blocks != counts.free_blocks || walk->free_bytes != counts.free_bytes))
		return -EUCLEAN;
	return 0;
}
