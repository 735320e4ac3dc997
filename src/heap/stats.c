// SPDX-License-Identifier: GPL-2.0
/* A heap's statistics, summed over its subpools. */
#include "heap/heap.h"

#define ADD_STAT(key, ...) sum->key += stats->key;
#define KEEP_TOTAL(key)	   .key = stats.key,
#define KEEP_GAUGE(key)
#define KEEP_STAT(key, unit, kind, ...) KEEP_##kind(key)

static void add_stats(struct pool_stats *sum, const struct pool_stats *stats)
{
	POOL_STATS(ADD_STAT)
}

/* An arena is not a client's object. add_tlsf_stats() counts the blocks in it. */
static void add_arena_stats(struct pool_stats *sum, const struct pool_stats *stats)
{
	struct pool_stats memory = *stats;

	memory.live = 0;
	memory.cached = 0;
	memory.free = 0;
	memory.peak = 0;
	memory.allocs = 0;
	memory.frees = 0;
	memory.bytes_live = 0;
	add_stats(sum, &memory);
}

static void add_tlsf_stats(struct pool_stats *sum, struct pool_heap *heap)
{
	const struct pool_block_counts blocks = pool_heap_count_blocks(heap);
	const struct pool_tlsf_counts *counts = &blocks.tlsf;
	const u64 unusable_bytes = counts->free_bytes + blocks.cached_bytes +
				   blocks.live * POOL_TAG_BYTES +
				   counts->arenas * POOL_TLSF_MIN_BLOCK;

	sum->live += blocks.live;
	sum->cached += blocks.cached;
	sum->free += counts->free_blocks;
	sum->peak += counts->peak;
	sum->allocs += counts->allocs;
	sum->frees += counts->frees;
	sum->locks += counts->locks;
	sum->bytes_live += counts->bytes - min_t(u64, counts->bytes, unusable_bytes);
	sum->bytes_cached += blocks.cached_bytes;
	sum->bytes_pinned += counts->free_bytes;
	if (heap->region.mem) {
		sum->chunks++;
		sum->bytes_held += heap->region.bytes;
	}
}

/**
 * pool_heap_get_stats() - read a heap's statistics
 * @heap: the heap
 * @sum: receives them, over size classes, coalescing blocks and large blocks
 *
 * Context: Any but NMI.
 */
void pool_heap_get_stats(struct pool_heap *heap, struct pool_stats *sum)
{
	struct pool_stats stats;
	struct pool_core *pool;

	/* A subpool that pool_heap_free_all() discards outlives a grace period. */
	guard(rcu)();
	*sum = (struct pool_stats){ .misuses = atomic_long_read(&heap->base.misuses) };
	if (pool_refuse_nmi(&heap->base, NULL, _RET_IP_))
		return;
	sum->bytes_held = atomic_long_read(&heap->base.bytes_held);
	pool_for_each_subpool(pool, index, heap) {
		pool_get_stats(pool_get_handle(pool), &stats);
		if (pool_subpool_is_arena(index))
			add_arena_stats(sum, &stats);
		else
			add_stats(sum, &stats);
	}
	add_tlsf_stats(sum, heap);
	add_stats(sum, &heap->released_stats);
	sum->overhead = sum->bytes_held - min(sum->bytes_held, sum->bytes_live + sum->bytes_cached +
								       sum->bytes_pinned);
	sum->peak = max(sum->peak - heap->released_stats.peak, heap->released_stats.peak);
	/* A failure in a subpool may have been followed by a successful fallback. */
	sum->failures = atomic_long_read(&heap->failures);
	sum->object_size = 0;
	sum->stride = 0;
}
EXPORT_SYMBOL_GPL(pool_heap_get_stats);

/* Call this before the subpools are discarded, so that the totals do not decrease. */
void pool_heap_save_totals(struct pool_heap *heap)
{
	struct pool_stats stats, totals;
	struct pool_core *pool;

	lockdep_assert_held(&heap->mutex);
	pool_heap_get_stats(heap, &stats);
	heap->released_stats.peak = stats.peak;
	pool_for_each_subpool(pool, index, heap) {
		pool_get_stats(pool_get_handle(pool), &stats);
		totals = (struct pool_stats){ POOL_STATS(KEEP_STAT) };
		totals.frees = totals.allocs;
		totals.releases = totals.grows;
		if (pool_subpool_is_arena(index))
			add_arena_stats(&heap->released_stats, &totals);
		else
			add_stats(&heap->released_stats, &totals);
	}
}

/**
 * pool_heap_largest_free() - the largest coalescing block that is free
 * @heap: the heap
 *
 * A free block that is at most 1/16 larger may be missed.
 *
 * Context: Any but NMI.
 * Return: The most that a heap in a region would serve now, in bytes. For other
 * heaps, the same for the arenas that they hold.
 */
size_t pool_heap_largest_free(struct pool_heap *heap)
{
	size_t size;

	if (pool_refuse_nmi(&heap->base, NULL, _RET_IP_) || READ_ONCE(heap->destroyed))
		return 0;
	size = pool_tlsf_get_largest_free(&heap->tlsf);
	return size - min(size, pool_arena_get_padding(heap));
}
EXPORT_SYMBOL_GPL(pool_heap_largest_free);
