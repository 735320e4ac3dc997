// SPDX-License-Identifier: GPL-2.0
/* The control operations of a heap, for clients and for the registry. */
#include "heap/block_cache.h"

/**
 * pool_heap_shrink() - release all the memory that a heap can spare
 * @heap: the heap
 *
 * Context: May sleep.
 * Return: The bytes released.
 */
unsigned long pool_heap_shrink(struct pool_heap *heap)
{
	struct pool_core *pool;
	unsigned long bytes;

	/* As pool_begin_shrink() cancels growth. */
	for (unsigned int index = 0; index < POOL_NR_CREATIONS; index++)
		clear_bit(index, heap->requested_creations);
	guard(mutex)(&heap->mutex);
	scoped_guard(mutex, &heap->walk_mutex) {
		const long old_bytes = atomic_long_read(&heap->base.bytes_held);

		pool_block_caches_drain(heap, false);
		bytes = max(old_bytes - atomic_long_read(&heap->base.bytes_held), 0L);
	}
	/* Disabling all caches first makes one grace period sufficient. */
	pool_for_each_subpool(pool, index, heap)
		pool_begin_shrink(pool);
	pool_for_each_subpool(pool, index, heap)
		bytes += pool_finish_shrink(pool);
	return bytes;
}
EXPORT_SYMBOL_GPL(pool_heap_shrink);

/**
 * pool_heap_validate() - check a heap's structures and every tag
 * @heap: the heap, which may be in use
 *
 * Context: May sleep.
 * Return: 0, or -EUCLEAN.
 */
int pool_heap_validate(struct pool_heap *heap)
{
	struct pool_core *pool;
	int err;

	guard(mutex)(&heap->mutex);
	err = pool_arenas_validate(heap);
	if (err)
		pool_err(heap->base.name,
			 "TLSF boundary tags or free lists are corrupted (error %d)", err);
	guard(mutex)(&heap->walk_mutex);
	pool_for_each_subpool(pool, index, heap)
		err = pool_validate(pool_get_handle(pool)) ?: err;
	return err;
}
EXPORT_SYMBOL_GPL(pool_heap_validate);

/**
 * pool_heap_set_fault() - inject failures into a heap
 * @heap: the heap
 * @fault: as for pool_set_fault(); attempts are counted over all sizes together
 *
 * Context: May sleep.
 * Return: 0, or -EINVAL.
 */
int pool_heap_set_fault(struct pool_heap *heap, const struct pool_fault *fault)
{
	int err = pool_check_fault(heap->base.name, fault);

	if (err)
		return err;
	scoped_guard(raw_spinlock_irqsave, &heap->classes_lock)
		pool_fault_configure(&heap->base.fault, fault);
	pool_heap_disable_classes(heap);
	return 0;
}
EXPORT_SYMBOL_GPL(pool_heap_set_fault);

static struct pool_heap *get_entry_heap(struct pool_entry *entry)
{
	return container_of(entry, struct pool_heap, entry);
}

/* List the live blocks of a POOL_DEBUG heap, to @out or else to the log. */
static int entry_show_objects(struct pool_entry *entry, struct seq_file *out)
{
	struct pool_heap *heap = get_entry_heap(entry);
	struct pool_core *pool;
	int err = 0;

	guard(mutex)(&heap->mutex);
	pool_for_each_subpool(pool, index, heap)
		if (pool_count_live(pool))
			err = pool_show_objects(pool, out) ?: err;
	return err;
}

static void entry_get_stats(struct pool_entry *entry, struct pool_stats *stats)
{
	struct pool_heap *heap = get_entry_heap(entry);

	/* The mutex keeps totals from decreasing during pool_heap_free_all(). */
	guard(mutex)(&heap->mutex);
	pool_heap_get_stats(heap, stats);
}

static void entry_get_fill(struct pool_entry *entry, struct pool_fill *sum)
{
	struct pool_heap *heap = get_entry_heap(entry);
	struct pool_core *pool;

	guard(mutex)(&heap->mutex);
	pool_for_each_subpool(pool, index, heap)
		pool_get_fill(pool, sum);
}

static unsigned long entry_shrink(struct pool_entry *entry)
{
	return pool_heap_shrink(get_entry_heap(entry));
}

static int entry_validate(struct pool_entry *entry)
{
	return pool_heap_validate(get_entry_heap(entry));
}

static int entry_set_fault(struct pool_entry *entry, const struct pool_fault *fault)
{
	return pool_heap_set_fault(get_entry_heap(entry), fault);
}

static int entry_show_classes(struct pool_entry *entry, struct seq_file *out)
{
	struct pool_heap *heap = get_entry_heap(entry);
	struct pool_block_counts counts;
	struct pool_stats stats;
	struct pool_core *pool;

	guard(mutex)(&heap->mutex);
	seq_printf(out, "%-5s %8s %11s %11s %11s %11s %11s\n", "kind", "size", "live", "cached",
		   "free", "chunks", "bytes_held");
	pool_for_each_subpool(pool, index, heap) {
		const char *kind = pool_subpool_is_arena(index) ? "arena" : "class";

		pool_get_stats(pool_get_handle(pool), &stats);
		seq_printf(out, "%-5s %8llu %11llu %11llu %11llu %11llu %11llu\n",
			   index == POOL_SUBPOOL_LARGE ? "large" : kind,
			   index == POOL_SUBPOOL_LARGE ? 0 : stats.object_size, stats.live,
			   stats.cached, stats.free, stats.chunks, stats.bytes_held);
	}
	counts = pool_heap_count_blocks(heap);
	seq_printf(out, "\nlive_blocks %lu\nfree_blocks %lu\nfree_bytes %lu\nlargest_free %zu\n",
		   counts.live, counts.tlsf.free_blocks, counts.tlsf.free_bytes,
		   pool_heap_largest_free(heap));
	seq_printf(out, "cached_blocks %lu\n", counts.cached);
	return 0;
}

static const struct pool_entry_ops entry_ops = {
	.get_stats = entry_get_stats,
	.get_fill = entry_get_fill,
	.shrink = entry_shrink,
	.validate = entry_validate,
	.set_fault = entry_set_fault,
	.show_objects = entry_show_objects,
	.show_classes = entry_show_classes,
};

int pool_heap_register(struct pool_heap *heap, const char *name)
{
	heap->entry.ops = &entry_ops;
	heap->entry.flags = heap->base.flags | POOL_IS_HEAP |
			    (heap->region.mem ? POOL_IS_REGION : 0) |
			    (heap->destroyed ? POOL_IS_LEAKED : 0);
	return pool_entry_add(&heap->entry, name);
}
