/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Block caches: per-CPU lists of freed coalescing blocks, one for each size class, in front of
 * TLSF. A cached block stays unmerged, and its list is linked through its first 16 bytes.
 */
#ifndef _POOL_BLOCK_CACHE_H
#define _POOL_BLOCK_CACHE_H

#include "heap/heap.h"

/* Only its CPU uses it, with preemption off, until a drain has waited for a grace period. */
struct pool_block_cache {
	unsigned long busy; /* an interrupt that finds it set uses TLSF */
	unsigned long allocs, frees;
	unsigned long bytes; /* of the blocks, tags included */
	/* Grows with this CPU's misses, so that a CPU that only frees caches nothing. */
	unsigned long limit_bytes;
	/* Constant. */
	unsigned long max_bytes; /* of @limit_bytes */
	u64 secret;		 /* that of TLSF, whose cache line other CPUs write */
	u32 min_class, nr_classes;
	struct pool_tag *lists[]; /* for the classes from @min_class */
};

void pool_block_caches_request(struct pool_heap *heap);
void pool_block_caches_enable(struct pool_heap *heap);
bool pool_block_caches_age(struct pool_heap *heap, const struct pool_core *arena_pool);
void pool_block_caches_drain(struct pool_heap *heap, bool release_arenas);
void pool_block_caches_discard(struct pool_heap *heap);
void pool_block_cache_count_miss(struct pool_heap *heap, size_t size);
void *pool_block_cache_pop_larger(struct pool_heap *heap, size_t *size);

/* The smallest class whose blocks all hold @size bytes. */
static __always_inline unsigned int pool_block_class_of(size_t size)
{
	return pool_class_of(ALIGN(size, POOL_TAG_BYTES));
}

static inline bool pool_block_caches_are_enabled(const struct pool_heap *heap)
{
	return READ_ONCE(heap->block_cache);
}

/* Needs preemption off. Returns this CPU's cache, or NULL if the caller cannot use it. */
static __always_inline struct pool_block_cache *pool_block_cache_enter(struct pool_heap *heap)
{
	/* Pairs with the release in pool_block_caches_enable(). */
	struct pool_block_cache __percpu *percpu_cache = READ_ONCE(heap->block_cache);
	struct pool_block_cache *cache;

	if (!percpu_cache)
		return NULL;
	cache = this_cpu_ptr(percpu_cache);
	if (unlikely(READ_ONCE(cache->busy)))
		return NULL;
	WRITE_ONCE(cache->busy, true);
	barrier();
	return cache;
}

static __always_inline void pool_block_cache_exit(struct pool_block_cache *cache)
{
	barrier();
	WRITE_ONCE(cache->busy, false);
}

/* Stored in tag->prev. The tag's checksum cannot cover a link that changes without the lock. */
static __always_inline u64 pool_block_cache_compute_checksum(const struct pool_block_cache *cache,
							     const struct pool_tag *tag)
{
	return pool_tag_mix_prev(cache->secret ^ (unsigned long)tag) ^
	       pool_tag_mix_next(tag->next) ^ tag->size;
}

/* Remove the first block of a list. If it is corrupted, the list is dropped. */
static __always_inline struct pool_tag *
pool_block_cache_unlink(struct pool_heap *heap, struct pool_block_cache *cache, unsigned int index)
{
	struct pool_tag *tag = cache->lists[index];

	if (unlikely(!tag))
		return NULL;
	if (unlikely(tag->prev != pool_block_cache_compute_checksum(cache, tag))) {
		cache->lists[index] = NULL;
		pool_report_misuse(&heap->base, POOL_MISUSE_TAG, &tag->next, _RET_IP_);
		return NULL;
	}
	cache->lists[index] = pool_tag_decode_link(cache->secret, tag->next);
	WRITE_ONCE(cache->bytes, cache->bytes - tag->size);
	tag->next = 0;
	tag->prev = 0;
	return tag;
}

/* Returns a block of @class and its usable size in *@size, or NULL. */
static __always_inline void *pool_block_cache_pop(struct pool_heap *heap, unsigned int class,
						  size_t *size)
{
	struct pool_block_cache *cache;
	struct pool_tag *tag = NULL;

	guard(preempt)();
	cache = pool_block_cache_enter(heap);
	if (!cache)
		return NULL;
	if (likely(class - cache->min_class < cache->nr_classes))
		tag = pool_block_cache_unlink(heap, cache, class - cache->min_class);
	if (likely(tag)) {
		*size = tag->size - POOL_TAG_BYTES;
		pool_tag_toggle_cached(tag);
		WRITE_ONCE(cache->allocs, cache->allocs + 1);
	}
	pool_block_cache_exit(cache);
	return tag ? &tag->next : NULL;
}

/*
 * The checks of pool_tlsf_free(), without its lock. A concurrent change of a neighbor can make
 * them fail, and the caller then repeats them under the lock, which also reports.
 */
static __always_inline bool pool_block_cache_link(struct pool_block_cache *cache,
						  struct pool_tag *tag)
{
	const u32 size = READ_ONCE(tag->size), prev_free_size = READ_ONCE(tag->prev_free_size);
	unsigned int index;

	if (unlikely((size & (POOL_BLOCK_FREE | POOL_BLOCK_HOLE)) ||
		     data_race(pool_tag_get_checksum(tag)) != /* see above */
			     pool_tag_compute_checksum(cache->secret, tag, size, prev_free_size)))
		return false;
	/* The largest class that the block can serve. That of a sentinel is out of range. */
	index = pool_class_of((size_t)size - POOL_TAG_BYTES + 1) - 1 - cache->min_class;
	if (unlikely(index >= cache->nr_classes || cache->bytes + size > cache->limit_bytes))
		return false;
	/* See above. No arena is trimmed while the caches exist, so even a stale offset is safe. */
	if (!data_race(pool_tag_has_intact_neighbors(cache->secret, tag, size, prev_free_size)))
		return false;

	pool_tag_toggle_cached(tag);
	tag->next = pool_tag_encode_link(cache->secret, cache->lists[index]);
	tag->prev = pool_block_cache_compute_checksum(cache, tag);
	cache->lists[index] = tag;
	WRITE_ONCE(cache->bytes, cache->bytes + size);
	WRITE_ONCE(cache->frees, cache->frees + 1);
	return true;
}

/* Returns false, and changes nothing, unless @ptr is a live block that the cache has space for. */
static __always_inline bool pool_block_cache_push(struct pool_heap *heap, struct pool_arena arena,
						  void *ptr)
{
	struct pool_tag *tag = pool_tag_at(ptr, -POOL_TAG_BYTES);
	struct pool_block_cache *cache;
	bool pushed;

	guard(preempt)();
	cache = pool_block_cache_enter(heap);
	if (!cache)
		return false;
	pushed = pool_arena_may_have_tag(arena, tag) && pool_block_cache_link(cache, tag);
	pool_block_cache_exit(cache);
	return pushed;
}

#endif /* _POOL_BLOCK_CACHE_H */
