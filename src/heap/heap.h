/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A heap is a set of unregistered pools, its subpools, each created on first use:
 *
 *	classes		one for each small size; an object is a block
 *	arenas		one for each power of two; TLSF divides an object into blocks
 *	large		pass-through; an object is a block of any size
 *
 * The core layer therefore provides chunks, CPU caches and reclaim. A heap in a region has
 * no subpools, and one arena.
 *
 * Lock order: heaps_mutex, heap->mutex, heap->walk_mutex, the locks of a pool, tlsf.lock.
 */
#ifndef _POOL_HEAP_INTERNAL_H
#define _POOL_HEAP_INTERNAL_H

#include <linux/mutex.h>

#include "core/core.h"
#include "heap/tlsf.h"

#define POOL_ARENA_MIN_SHIFT 12
#define POOL_ARENA_MAX_SHIFT 20

#define POOL_SUBPOOL_ARENAS POOL_NR_CLASSES
#define POOL_SUBPOOL_LARGE  (POOL_SUBPOOL_ARENAS + POOL_ARENA_MAX_SHIFT - POOL_ARENA_MIN_SHIFT + 1)
#define POOL_NR_SUBPOOLS    (POOL_SUBPOOL_LARGE + 1)

/* What heap->work can create, beyond the subpools. */
#define POOL_CREATE_BLOCK_CACHES POOL_NR_SUBPOOLS
#define POOL_NR_CREATIONS	 (POOL_CREATE_BLOCK_CACHES + 1)

struct pool_block_cache;
struct pool_block_caches;

struct pool_heap {
	/* Read-mostly. */
	struct pool_heap_head head;
	struct pool_core *subpools[POOL_NR_SUBPOOLS]; /* set with cmpxchg, cleared under mutex */
	struct pool_base base;
	size_t small_max, middle_max, arena_max;
	struct pool_arena region;
	struct pool_block_cache __percpu *block_cache; /* NULL selects TLSF */
	bool (*on_low_memory)(struct pool_heap *heap, gfp_t gfp, void *arg);
	void *arg;
	bool destroyed; /* and waiting for its live blocks */

	struct pool_entry entry;
	struct list_head link;

	struct mutex mutex;		  /* protects subpools against removal */
	struct mutex walk_mutex;	  /* for walking or trimming arenas, and the block caches */
	struct pool_stats released_stats; /* of removed subpools; protected by mutex */
	atomic_long_t failures;
	raw_spinlock_t classes_lock; /* for writing head.classes */

	struct pool_block_caches *block_caches; /* written under walk_mutex and tlsf.lock */
	unsigned long frees_at_tick;		/* of TLSF */

	DECLARE_BITMAP(requested_creations, POOL_NR_CREATIONS); /* for @work to create */
	struct work_struct work;
	struct irq_work irq_work; /* queues @work */

	struct pool_tlsf tlsf ____cacheline_aligned_in_smp;
	struct pool_tag *lists[];
};

static inline size_t pool_heap_get_struct_size(unsigned int nr_lists)
{
	return sizeof(struct pool_heap) + nr_lists * sizeof(struct pool_tag *);
}

/* Whether each block has exactly the size asked for, and so is never resized in place. */
static inline bool pool_heap_is_exact(const struct pool_heap *heap)
{
	return heap->base.flags & (POOL_DEBUG | POOL_PASSTHROUGH);
}

static inline bool pool_heap_injects_call_faults(const struct pool_heap *heap)
{
	return READ_ONCE(heap->base.fault.config.site) == POOL_FAULT_CALLS;
}

static inline bool pool_subpool_is_arena(unsigned int index)
{
	return index >= POOL_SUBPOOL_ARENAS && index < POOL_SUBPOOL_LARGE;
}

/* The chunk of an arena subpool has one object. */
static inline struct pool_arena pool_chunk_get_arena(const struct pool_chunk *chunk)
{
	return (struct pool_arena){ (void *)chunk->range.base, chunk->bytes };
}

/* Visit the subpools that exist; needs heap->mutex, or a caller that is using the heap. */
#define pool_for_each_subpool(pool, index, heap)                        \
	for (unsigned int index = 0; index < POOL_NR_SUBPOOLS; index++) \
		for (pool = pool_subpool_peek(heap, index); pool; pool = NULL)

static inline struct pool_core *pool_subpool_peek(struct pool_heap *heap, unsigned int index)
{
	/* Pairs with the cmpxchg() in create_subpool(). */
	return smp_load_acquire(&heap->subpools[index]);
}

struct pool_heap_request {
	size_t size, align;
	gfp_t gfp;
	unsigned long caller;
};

/* The coalescing blocks of a heap. */
struct pool_block_counts {
	struct pool_tlsf_counts tlsf; /* allocs and frees include those of the block caches */
	unsigned long live, cached;
	unsigned long cached_bytes; /* tags included */
};

/* block_cache.c */
struct pool_block_counts pool_heap_count_blocks(struct pool_heap *heap);

/* subpools.c */
void pool_heap_request_creation(struct pool_heap *heap, unsigned int index);
void pool_subpools_init(struct pool_heap *heap);
void pool_subpools_cancel_creation(struct pool_heap *heap);
void pool_subpools_create_large(struct pool_heap *heap);
struct pool_core *pool_subpool_get(struct pool_heap *heap, unsigned int index, gfp_t gfp);
void pool_heap_enable_class(struct pool_heap *heap, unsigned int class);
void pool_heap_disable_classes(struct pool_heap *heap);
void pool_subpools_mark_destroyed(struct pool_heap *heap);
bool pool_heap_owns_subpool(const struct pool_heap *heap, const struct pool_core *pool);
void pool_subpools_destroy(struct pool_heap *heap, bool keep_live);

/* init_on_free also implies zeroed allocations, and an arena contains old tags. */
static inline bool pool_heap_needs_zeroing(gfp_t gfp)
{
	return want_init_on_alloc(gfp) || want_init_on_free();
}

/* arena.c: coalescing blocks, in the subpools or in the region */
size_t pool_arena_get_padding(const struct pool_heap *heap);
size_t pool_arena_get_min_bytes(const struct pool_heap *heap, const struct pool_heap_request *req);
void *pool_arena_alloc(struct pool_heap *heap, const struct pool_heap_request *req);
void *pool_arena_alloc_or_grow(struct pool_heap *heap, const struct pool_heap_request *req);
void *pool_arena_alloc_held(struct pool_heap *heap, const struct pool_heap_request *req);
size_t pool_arena_get_block_size(struct pool_heap *heap, struct pool_arena arena, const void *ptr,
				 unsigned long caller);
enum pool_tlsf_free_result pool_arena_free(struct pool_heap *heap, struct pool_arena arena,
					   void *ptr, unsigned long caller);
enum pool_trim_state pool_arenas_trim(struct pool_core *pool, bool only_idle);
int __must_check pool_arenas_validate(struct pool_heap *heap);

/* alloc.c */
bool pool_heap_check_request(struct pool_heap *heap, const struct pool_heap_request *req);
void *pool_heap_run_request(struct pool_heap *heap, const struct pool_heap_request *req);

/* create.c, destroy.c */
void pool_heaps_init(void);
void pool_heaps_exit(void);
void pool_heaps_add(struct pool_heap *heap);
void pool_heaps_release_destroyed(void);

/* stats.c, entry.c */
void pool_heap_save_totals(struct pool_heap *heap);
int __must_check pool_heap_register(struct pool_heap *heap, const char *name);

#endif /* _POOL_HEAP_INTERNAL_H */
