// SPDX-License-Identifier: GPL-2.0
/* Emptying a heap, and destroying it with or without live blocks. */
#include "heap/block_cache.h"

static DEFINE_MUTEX(heaps_mutex);
static LIST_HEAD(heaps);

void pool_heaps_add(struct pool_heap *heap)
{
	guard(mutex)(&heaps_mutex);
	list_add(&heap->link, &heaps);
}

static void release_heap(struct pool_heap *heap, bool keep_live)
{
	pool_entry_remove(&heap->entry);
	pool_subpools_destroy(heap, keep_live);
	mutex_destroy(&heap->walk_mutex);
	mutex_destroy(&heap->mutex);
	kfree(heap);
}

/**
 * pool_heap_free_all() - free every block of a heap
 * @heap: a heap that nobody else is using meanwhile
 *
 * The memory is released immediately, in a time that depends on the chunks and not on
 * the blocks in them. The heap stays usable.
 *
 * Context: May sleep.
 */
void pool_heap_free_all(struct pool_heap *heap)
{
	if (heap->destroyed) {
		pool_report_misuse(&heap->base, POOL_MISUSE_DESTROYED, NULL, _RET_IP_);
		return;
	}
	guard(mutex)(&heap->mutex);
	pool_heap_save_totals(heap);
	pool_subpools_destroy(heap, false);
	pool_subpools_create_large(heap);
	pool_tlsf_reset(&heap->tlsf);
	if (heap->region.mem) {
		if (want_init_on_free())
			memset(heap->region.mem, 0, heap->region.bytes);
		pool_tlsf_add_arena(&heap->tlsf, heap->region);
	}
}
EXPORT_SYMBOL_GPL(pool_heap_free_all);

static u64 count_live_blocks(struct pool_heap *heap)
{
	struct pool_stats stats;

	pool_heap_get_stats(heap, &stats);
	return stats.live;
}

static void release_destroyed_heaps(struct work_struct *work)
{
	struct pool_heap *heap, *next;

	guard(mutex)(&heaps_mutex);
	list_for_each_entry_safe(heap, next, &heaps, link) {
		if (!READ_ONCE(heap->destroyed) || count_live_blocks(heap))
			continue;
		/* The last free may not have returned, and the count is exact only then. */
		synchronize_rcu();
		if (count_live_blocks(heap))
			continue;
		list_del(&heap->link);
		release_heap(heap, false);
	}
}

static DECLARE_WORK(release_work, release_destroyed_heaps);

static void queue_release_work(struct irq_work *irq_work)
{
	queue_work(pool_wq, &release_work);
}

static struct irq_work release_irq_work = IRQ_WORK_INIT_HARD(queue_release_work);

/* Release the destroyed heaps that have no live block any more. Any context. */
void pool_heaps_release_destroyed(void)
{
	pool_run_or_defer(&release_irq_work);
}

/* Keep the heap until its live blocks are freed. It is not in the list yet. */
static void defer_destroy(struct pool_heap *heap, u64 live)
{
	char name[POOL_NAME_LEN];
	struct pool_core *pool;

	pool_err(heap->base.name, "destroyed with %llu live blocks", live);
	if (heap->base.flags & POOL_DEBUG)
		heap->entry.ops->show_objects(&heap->entry, NULL);

	scoped_guard(mutex, &heap->walk_mutex)
		pool_for_each_subpool(pool, index, heap)
			pool_check_stray_kfree(pool);
	pool_subpools_cancel_creation(heap);
	pool_heap_disable_classes(heap);
	pool_subpools_mark_destroyed(heap);
	WRITE_ONCE(heap->destroyed, true);
	scoped_guard(mutex, &heap->walk_mutex)
		pool_block_caches_drain(heap, false);
	/* After this, no free accesses the region, and each queues release_work. */
	synchronize_rcu();

	pool_format_leaked_name(name, heap->entry.name);
	if (pool_heap_register(heap, name))
		pool_err(heap->base.name, "no memory to register it as \"%s\"", name);
	pool_heaps_add(heap);
	pool_heaps_release_destroyed();
}

/**
 * pool_heap_destroy() - destroy a heap
 * @heap: the heap, or NULL
 *
 * The heap is consumed in any case. Live blocks stay valid and may still be
 * freed, and the last of them releases the heap. A region is not touched again.
 *
 * Context: May sleep.
 * Return: 0, or -EBUSY if blocks were live.
 */
int pool_heap_destroy(struct pool_heap *heap)
{
	struct pool_stats stats;

	might_sleep();
	if (IS_ERR_OR_NULL(heap))
		return 0;
	if (heap->destroyed) {
		pool_report_misuse(&heap->base, POOL_MISUSE_DESTROYED, NULL, _RET_IP_);
		return -EBUSY;
	}
	scoped_guard(mutex, &heaps_mutex)
		list_del(&heap->link);
	pool_entry_remove(&heap->entry);

	pool_heap_get_stats(heap, &stats);
	/* The last free may still be running, whether or not it has been counted. */
	if (stats.allocs) {
		synchronize_rcu();
		pool_heap_get_stats(heap, &stats);
	}
	if (stats.live) {
		defer_destroy(heap, stats.live);
		return -EBUSY;
	}
	release_heap(heap, false);
	return 0;
}
EXPORT_SYMBOL_GPL(pool_heap_destroy);

/* For module unload. Subpools with live blocks are left to pool_abandon_all(). */
void pool_heaps_exit(void)
{
	struct pool_heap *heap, *next;

	irq_work_sync(&release_irq_work);
	cancel_work_sync(&release_work);
	list_for_each_entry_safe(heap, next, &heaps, link) {
		list_del(&heap->link);
		release_heap(heap, true);
	}
	/* For pool_discard_async(). */
	flush_workqueue(pool_wq);
}
