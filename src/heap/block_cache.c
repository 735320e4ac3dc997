// SPDX-License-Identifier: GPL-2.0
/* The lifetime of the block caches: a busy heap creates them, and the second tick drains them. */
#include "base/gfp.h"
#include "heap/block_cache.h"

/* Below this many frees between two ticks, the lock of TLSF costs too little to matter. */
#define MIN_FREES_PER_TICK 4096
/* A cache holds at most PRIVATE_BYTES, and its share of SHARED_BYTES or of a part of RAM. */
#define SHARED_BYTES	   SZ_32M
#define SHARED_RAM_DIVISOR 64
#define PRIVATE_BYTES	   SZ_128K

struct pool_block_caches {
	struct pool_block_cache __percpu *cpus;
	size_t percpu_bytes;
	/* A bit for each order of arenas whose subpool has ticked. Protected by walk_mutex. */
	unsigned long ticked_orders;
	struct rcu_head rcu;
};

static unsigned long count_tlsf_frees(const struct pool_heap *heap)
{
	return data_race(heap->tlsf.counts.frees); /* only an estimate of the rate */
}

/* For an allocation from TLSF, so that neither a fill nor a release alone creates the caches. */
void pool_block_caches_request(struct pool_heap *heap)
{
	const unsigned long frees = count_tlsf_frees(heap);

	if (frees - READ_ONCE(heap->frees_at_tick) < MIN_FREES_PER_TICK)
		return;
	WRITE_ONCE(heap->frees_at_tick, frees);
	pool_heap_request_creation(heap, POOL_CREATE_BLOCK_CACHES);
}

static void free_caches(struct rcu_head *rcu)
{
	struct pool_block_caches *caches = container_of(rcu, struct pool_block_caches, rcu);

	free_percpu(caches->cpus);
	kfree(caches);
}

static void destroy_caches(struct pool_heap *heap, struct pool_block_caches *caches)
{
	pool_uncharge(&heap->base, kmalloc_size_roundup(sizeof(*caches)) + caches->percpu_bytes);
	/* pool_heap_count_blocks() may be reading them. */
	call_rcu(&caches->rcu, free_caches);
}

static struct pool_block_caches *create_caches(struct pool_heap *heap)
{
	const unsigned long shared_pages =
		min(SHARED_BYTES / PAGE_SIZE, totalram_pages() / SHARED_RAM_DIVISOR);
	const unsigned int min_class = pool_class_of(heap->small_max + 1);
	const unsigned int nr_classes = pool_block_class_of(heap->middle_max) + 1 - min_class;
	struct pool_block_caches *caches;
	struct pool_block_cache *cache;
	const size_t size = struct_size(cache, lists, nr_classes);
	int cpu_id;

	caches = pool_alloc_metadata(&heap->base, sizeof(*caches), POOL_GFP_NO_OOM, NUMA_NO_NODE);
	if (!caches)
		return NULL;
	caches->cpus = __alloc_percpu_gfp(size, SMP_CACHE_BYTES, POOL_GFP_NO_OOM);
	if (!caches->cpus || !pool_charge(&heap->base, size * num_possible_cpus())) {
		destroy_caches(heap, caches);
		return NULL;
	}
	caches->percpu_bytes = size * num_possible_cpus();
	for_each_possible_cpu(cpu_id) {
		cache = per_cpu_ptr(caches->cpus, cpu_id);
		cache->max_bytes = PRIVATE_BYTES + shared_pages * PAGE_SIZE / num_present_cpus();
		cache->secret = heap->tlsf.secret;
		cache->min_class = min_class;
		cache->nr_classes = nr_classes;
	}
	return caches;
}

/* The subpools and the secret must not be reset meanwhile, so that cancels heap->work first. */
void pool_block_caches_enable(struct pool_heap *heap)
{
	struct pool_block_caches *caches = create_caches(heap);
	struct pool_core *pool;

	if (!caches)
		return;
	guard(mutex)(&heap->walk_mutex);
	if (heap->block_caches || READ_ONCE(heap->destroyed)) {
		destroy_caches(heap, caches);
		return;
	}
	scoped_guard(raw_spinlock_irqsave, &heap->tlsf.lock)
		heap->block_caches = caches;
	/* Pairs with the dependent loads in pool_block_cache_enter(). */
	smp_store_release(&heap->block_cache, caches->cpus);
	/* Their ticks and their shrinker calls drain the caches. */
	pool_for_each_subpool(pool, index, heap)
		pool_request_arena_trim(pool);
}

/* A tick of @arena_pool. Returns whether the caches remain, and so need another tick. */
bool pool_block_caches_age(struct pool_heap *heap, const struct pool_core *arena_pool)
{
	struct pool_block_caches *caches = heap->block_caches;

	lockdep_assert_held(&heap->walk_mutex);
	WRITE_ONCE(heap->frees_at_tick, count_tlsf_frees(heap));
	if (caches && __test_and_set_bit(ilog2(arena_pool->layout.stride), &caches->ticked_orders))
		pool_block_caches_drain(heap, false);
	return heap->block_caches;
}

static void add_cpu_counts(struct pool_block_counts *counts, const struct pool_block_caches *caches)
{
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		const struct pool_block_cache *cache = per_cpu_ptr(caches->cpus, cpu_id);

		counts->tlsf.frees += READ_ONCE(cache->frees);
		counts->tlsf.allocs += READ_ONCE(cache->allocs);
		counts->cached_bytes += READ_ONCE(cache->bytes);
	}
}

/* Exact if the heap is idle, and no total ever falls. */
struct pool_block_counts pool_heap_count_blocks(struct pool_heap *heap)
{
	const struct pool_block_caches *caches;
	struct pool_block_counts counts = {};

	guard(rcu)();
	scoped_guard(raw_spinlock_irqsave, &heap->tlsf.lock) {
		counts.tlsf = heap->tlsf.counts;
		caches = heap->block_caches;
	}
	if (caches)
		add_cpu_counts(&counts, caches);
	counts.live = counts.tlsf.allocs - min(counts.tlsf.allocs, counts.tlsf.frees);
	counts.cached = counts.tlsf.used_blocks - min_t(u64, counts.tlsf.used_blocks, counts.live);
	return counts;
}

/* Remove the caches, which nobody uses, and forget their blocks. */
void pool_block_caches_discard(struct pool_heap *heap)
{
	struct pool_block_caches *caches = heap->block_caches;
	struct pool_block_counts counts = {};

	lockdep_assert_held(&heap->walk_mutex);
	if (!caches)
		return;
	WRITE_ONCE(heap->block_cache, NULL);
	add_cpu_counts(&counts, caches);
	scoped_guard(raw_spinlock_irqsave, &heap->tlsf.lock) {
		heap->tlsf.counts.allocs += counts.tlsf.allocs;
		heap->tlsf.counts.frees += counts.tlsf.frees;
		heap->block_caches = NULL;
	}
	destroy_caches(heap, caches);
}

static void flush_block(struct pool_heap *heap, struct pool_tag *tag, bool release_arena)
{
	struct pool_chunk *chunk;
	struct pool_core *pool;

	/* The block keeps its chunk in use, and walk_mutex keeps the subpool. */
	scoped_guard(rcu)
		chunk = pool_map_find(tag);
	pool = pool_core_from_chunk(chunk);
	if (pool_tlsf_free_cached(&heap->tlsf, pool_chunk_get_arena(chunk), &tag->next) !=
	    POOL_TLSF_ARENA_FREED)
		pool_request_arena_trim(pool);
	else if (release_arena)
		pool_release_trimmed_arena(chunk);
	else
		pool_free(pool_get_handle(pool), pool_chunk_get_memory(chunk));
}

/*
 * Return every cached block to TLSF, and remove the caches. With @release_arenas, the arenas that
 * become empty bypass the magazines of their subpools. May sleep.
 */
void pool_block_caches_drain(struct pool_heap *heap, bool release_arenas)
{
	int cpu_id;

	lockdep_assert_held(&heap->walk_mutex);
	if (!heap->block_caches)
		return;
	WRITE_ONCE(heap->block_cache, NULL);
	synchronize_rcu();
	for_each_possible_cpu(cpu_id) {
		struct pool_block_cache *cache = per_cpu_ptr(heap->block_caches->cpus, cpu_id);
		struct pool_tag *tag;

		for (unsigned int index = 0; index < cache->nr_classes; index++) {
			while ((tag = pool_block_cache_unlink(heap, cache, index))) {
				flush_block(heap, tag, release_arenas);
				cond_resched();
			}
		}
	}
	pool_block_caches_discard(heap);
	WRITE_ONCE(heap->frees_at_tick, count_tlsf_frees(heap));
}

/* This CPU takes a block of @size bytes from TLSF, so it may cache as much more. */
void pool_block_cache_count_miss(struct pool_heap *heap, size_t size)
{
	struct pool_block_cache *cache;

	guard(preempt)();
	cache = pool_block_cache_enter(heap);
	if (!cache)
		return;
	/* TLSF adds a remainder that is too small to be a block. */
	size += POOL_TAG_BYTES + POOL_TLSF_MIN_BLOCK;
	cache->limit_bytes = min_t(unsigned long, cache->limit_bytes + size, cache->max_bytes);
	pool_block_cache_exit(cache);
}

/* The smallest block of at least *@size bytes in this CPU's cache, as pool_block_cache_pop(). */
void *pool_block_cache_pop_larger(struct pool_heap *heap, size_t *size)
{
	const unsigned int max_class = pool_block_class_of(heap->middle_max);
	void *ptr = NULL;

	if (!pool_block_caches_are_enabled(heap))
		return NULL;
	for (unsigned int class = pool_block_class_of(*size); !ptr && class <= max_class; class++)
		ptr = pool_block_cache_pop(heap, class, size);
	return ptr;
}
