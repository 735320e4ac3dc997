// SPDX-License-Identifier: GPL-2.0
/*
 * The subpools of a heap. A subpool's config.parent identifies what its objects are: the heap
 * for blocks, &heap->tlsf for arenas, and &heap->destroyed for the blocks of a destroyed heap.
 * The fastpath of pool_heap_free() accepts only the first kind.
 */
#include "base/gfp.h"
#include "heap/block_cache.h"

static size_t get_object_size(unsigned int index)
{
	if (index < POOL_NR_CLASSES)
		return pool_class_size(index);
	if (pool_subpool_is_arena(index))
		return BIT(index - POOL_SUBPOOL_ARENAS + POOL_ARENA_MIN_SHIFT);
	return POOL_CLASS_GRAIN;
}

/* @index is that of a subpool, or POOL_CREATE_BLOCK_CACHES. Any context. */
void pool_heap_request_creation(struct pool_heap *heap, unsigned int index)
{
	if (!test_and_set_bit(index, heap->requested_creations))
		pool_run_or_defer(&heap->irq_work);
}

static struct pool_core *create_subpool(struct pool_heap *heap, unsigned int index, gfp_t gfp)
{
	const void *parent = pool_subpool_is_arena(index) ? (void *)&heap->tlsf : heap;
	struct pool_opts opts = { .flags = heap->base.flags };
	struct pool_core *pool, *existing;

	if (pool_should_fail(&heap->base.fault, POOL_FAULT_BACKING))
		return NULL;
	if (index == POOL_SUBPOOL_LARGE)
		opts.flags = (heap->base.flags & POOL_DEBUG) | POOL_PASSTHROUGH;
	/* kmalloc would take these from the page allocator too, and they could not be trimmed. */
	if (pool_subpool_is_arena(index) && get_object_size(index) > KMALLOC_MAX_CACHE_SIZE)
		opts.flags &= ~POOL_KMALLOC;
	pool = pool_core_create(heap->entry.name, get_object_size(index), &opts, parent, gfp);
	if (IS_ERR(pool)) {
		/* Atomic per-CPU allocations come from a small reserve, and often fail. */
		if (!gfpflags_allow_blocking(pool_gfp_for_percpu(gfp)))
			pool_heap_request_creation(heap, index);
		return NULL;
	}
	pool->base.backing_fault = &heap->base.fault;
	pool->base.owner_id = heap->base.owner_id;
	if (pool_subpool_is_arena(index))
		pool_configure_for_arenas(pool, pool_arenas_trim, POOL_TAG_BYTES);

	existing = cmpxchg(&heap->subpools[index], NULL, pool);
	if (existing)
		pool_discard_async(pool);
	return existing ?: pool;
}

/* Returns the subpool, and creates it if necessary. If the context cannot, the work item does. */
struct pool_core *pool_subpool_get(struct pool_heap *heap, unsigned int index, gfp_t gfp)
{
	struct pool_core *pool = pool_subpool_peek(heap, index);

	if (likely(pool))
		return pool;
	if (pool_may_grow(gfp))
		return create_subpool(heap, index, gfp);
	pool_heap_request_creation(heap, index);
	return NULL;
}

static void run_creations(struct work_struct *work)
{
	struct pool_heap *heap = container_of(work, struct pool_heap, work);

	for (unsigned int index = 0; index < POOL_NR_SUBPOOLS; index++) {
		struct pool_core *pool;

		if (!test_and_clear_bit(index, heap->requested_creations))
			continue;
		pool = pool_subpool_get(heap, index, POOL_GFP_NO_OOM);
		/* Repeat the failed call, so that the subpool's worker grows it. */
		if (pool)
			pool_free(pool_get_handle(pool),
				  pool_alloc(pool_get_handle(pool), POOL_GFP_HELD_ONLY));
	}
	if (test_and_clear_bit(POOL_CREATE_BLOCK_CACHES, heap->requested_creations))
		pool_block_caches_enable(heap);
}

/* The large subpool is the fallback for the others, so create it where the caller may sleep. */
void pool_subpools_create_large(struct pool_heap *heap)
{
	if (!heap->region.mem)
		pool_subpool_get(heap, POOL_SUBPOOL_LARGE, POOL_GFP_KERNEL_NOWARN);
}

/* The work item may block on pcpu_alloc_mutex, and reclaim waits for pool_wq. */
static void queue_subpool_creation(struct irq_work *irq_work)
{
	queue_work(system_long_wq, &container_of(irq_work, struct pool_heap, irq_work)->work);
}

void pool_subpools_cancel_creation(struct pool_heap *heap)
{
	irq_work_sync(&heap->irq_work);
	cancel_work_sync(&heap->work);
}

void pool_subpools_init(struct pool_heap *heap)
{
	raw_spin_lock_init(&heap->classes_lock);
	INIT_WORK(&heap->work, run_creations);
	heap->irq_work = IRQ_WORK_INIT_HARD(queue_subpool_creation);
}

/* Enable the fastpath for a class whose subpool exists. */
void pool_heap_enable_class(struct pool_heap *heap, unsigned int class)
{
	if (likely(READ_ONCE(heap->head.classes[class])) || pool_heap_injects_call_faults(heap))
		return;
	guard(raw_spinlock_irqsave)(&heap->classes_lock);
	if (!pool_heap_injects_call_faults(heap))
		/* Pairs with the dependent loads in pool_heap_alloc(). */
		smp_store_release(&heap->head.classes[class],
				  pool_core_get_fastpath(pool_subpool_peek(heap, class)));
}

/* Each class is enabled again at its next use, unless POOL_FAULT_CALLS is set. */
void pool_heap_disable_classes(struct pool_heap *heap)
{
	guard(raw_spinlock_irqsave)(&heap->classes_lock);
	for (unsigned int class = 0; class < POOL_NR_CLASSES; class++)
		WRITE_ONCE(heap->head.classes[class], NULL);
}

/* After a grace period, every free goes through pool_heap_free_slow(). */
void pool_subpools_mark_destroyed(struct pool_heap *heap)
{
	struct pool_core *pool;

	pool_for_each_subpool(pool, index, heap) {
		if (pool_subpool_is_arena(index))
			continue;
		WRITE_ONCE(pool->cache.config.parent, &heap->destroyed);
		pool_cache_publish_config(&pool->cache);
	}
}

/* Whether the objects of @pool are blocks of @heap. */
bool pool_heap_owns_subpool(const struct pool_heap *heap, const struct pool_core *pool)
{
	const void *parent = READ_ONCE(pool->cache.config.parent);

	return parent == heap || parent == &heap->destroyed;
}

/* The heap must be unused. With @keep_live, memory that holds live blocks stays valid. */
void pool_subpools_destroy(struct pool_heap *heap, bool keep_live)
{
	struct pool_core *pool;

	pool_subpools_cancel_creation(heap);
	bitmap_zero(heap->requested_creations, POOL_NR_CREATIONS);
	pool_heap_disable_classes(heap);
	/* A trimmed arena with no live block is not free until its next trim. */
	pool_for_each_subpool(pool, index, heap)
		if (keep_live && pool_subpool_is_arena(index))
			pool_arenas_trim(pool, false);
	/* The free lists pass through the arenas of every subpool. */
	scoped_guard(mutex, &heap->walk_mutex) {
		pool_block_caches_discard(heap);
		pool_for_each_subpool(pool, index, heap)
			WRITE_ONCE(pool->trim_arenas, NULL);
	}
	pool_for_each_subpool(pool, index, heap) {
		WRITE_ONCE(heap->subpools[index], NULL);
		if (keep_live)
			pool_destroy(pool_get_handle(pool));
		else
			pool_discard(pool);
	}
}
