// SPDX-License-Identifier: GPL-2.0
/* Destroying a pool: immediately, or after the last of its leaked objects is freed. */
#include <linux/export.h>

#include "base/gfp.h"
#include "core/nmi.h"
#include "core/slab.h"

/*
 * Stop every user of the pool except frees of leaked objects, and release every chunk that
 * is not in use. Returns the number of live objects.
 */
static long shut_down_pool(struct pool_core *pool, bool frees_may_run)
{
	pool_entry_remove(&pool->entry);
	pool_list_remove(pool);
	pool_rcu_barrier(pool);
	pool_worker_stop(pool);

	scoped_guard(pool_state, pool) {
		pool_disable_fastpath(pool, POOL_DISABLE_DESTROYED);
		pool_wake_first_waiter(pool);
	}
	/* The owner may reuse a region after this, so a free must not write to it. */
	if (pool->layout.region)
		WRITE_ONCE(pool->layout.init_on_free, false);
	/* A free may still be running, even one that the statistics already count. */
	if (frees_may_run &&
	    (pool_count_live(pool) || pool_drain_disabled_caches(pool, false).pending))
		synchronize_rcu();
	pool_sum_lockless_direct(pool);
	pool_nmi_sync(pool);
	pool_stock_balance(pool, POOL_GFP_HELD_ONLY);
	pool_drain_disabled_caches(pool, true);
	pool_reserve_drop(pool);
	pool_reclaim(pool, false);

	guard(raw_spinlock_irqsave)(&pool->lock);
	return max(pool_count_checked_out(pool), 0L);
}

static void clear_callbacks(struct pool_core *pool, void *unused)
{
	pool->layout.ctor = NULL;
	WRITE_ONCE(pool->layout.dtor, NULL);
	WRITE_ONCE(pool->layout.dma_device, NULL);
	WRITE_ONCE(pool->on_low_memory, NULL);
	WRITE_ONCE(pool->rcu_fini, NULL);
}

static void free_pool(struct work_struct *work)
{
	struct pool_core *pool = container_of(to_rcu_work(work), struct pool_core, free_work);

	/* The last free may have queued them. */
	pool_nmi_sync(pool);
	cancel_work_sync(&pool->rcu_hurry_work);
	irq_work_sync(&pool->worker.irq_work);
	cancel_delayed_work_sync(&pool->worker.work);
	pool_flush_release_list(pool);

	pool_slab_detach(&pool->layout);
	pool_nmi_destroy(pool);
	kfree(pool->quarantine);
	kvfree(pool->layout.region);
	pool_free_core(pool);
}

/* Release every chunk that is left, or @abandon those in use, and then the pool itself. */
static void release_pool(struct pool_core *pool, bool abandon)
{
	struct pool_depot *depot;
	struct pool_chunk *chunk;

	pool_for_each_depot(depot, &pool->cache) {
		pool_release_slab_objects(pool, depot, ULONG_MAX);
		for (unsigned int list_index = 0; list_index < POOL_FILL_BINS; list_index++) {
			while ((chunk = pool_node_pop_chunk(&depot->node, list_index, 0))) {
				if (abandon && chunk->nr_in_use)
					pool_chunk_abandon(chunk);
				else
					pool_add_to_release_list(pool, chunk);
				cond_resched();
			}
		}
	}
	pool_flush_release_list(pool);
	clear_callbacks(pool, NULL);
	if (abandon)
		pool_slab_abandon(&pool->layout);
	/* What remains of bytes_held is freed by free_pool(). */
	if (pool->base.flags & POOL_IS_SCRATCH)
		pool_uncharge(&pool->base, atomic_long_read(&pool->base.bytes_held));

	/* A free is an RCU read-side section, and the last one may not have returned yet. */
	INIT_RCU_WORK(&pool->free_work, free_pool);
	queue_rcu_work(pool_wq, &pool->free_work);
}

static void check_has_bitmap(struct pool_chunk *chunk, void *has_bitmap)
{
	*(bool *)has_bitmap = chunk->kind != POOL_CHUNK_SINGLE;
}

static void destruct_chunk(struct pool_chunk *chunk, void *has_bitmap)
{
	if (*(bool *)has_bitmap)
		pool_chunk_destruct_free_slots(chunk);
}

/* Run the dtor on free slots. The worker is stopped, so only single chunks can be released. */
static void destruct_free_slots(struct pool_core *pool)
{
	bool has_bitmap;
	const struct pool_chunk_visitor visitor = { check_has_bitmap, destruct_chunk, &has_bitmap };

	if (pool->base.flags & POOL_TYPESAFE_BY_RCU)
		synchronize_rcu();
	pool_visit_chunks(pool, &visitor);
}

/* Keep the pool, listed as NAME.leaked, until its live objects are freed. */
static void defer_destroy(struct pool_core *pool, bool was_registered)
{
	char name[POOL_NAME_LEN];

	if (pool->layout.dtor)
		destruct_free_slots(pool);
	clear_callbacks(pool, NULL);
	/* A live object may have been deleted meanwhile, and its fini may be running. */
	if (READ_ONCE(pool->uses_rcu_fini))
		synchronize_rcu();

	scoped_guard(raw_spinlock_irqsave, &pool->lock)
		pool->destroy_pending = true;
	pool_format_leaked_name(name, pool->entry.name);
	if (was_registered && pool_register(pool, name))
		pool_err(pool->base.name, "no memory to register it as \"%s\"", name);
	pool_list_add(pool);

	guard(rcu)();
	/* Pairs with run_worker(). The RCU guard keeps that from freeing the pool yet. */
	smp_store_release(&pool->worker.stopped, false);
	mod_delayed_work(pool->worker.queue, &pool->worker.work, 0);
}

/**
 * pool_destroy() - destroy a pool
 * @pool: the pool, NULL, or the error that pool_create() returned
 *
 * It waits for objects in pool_free_rcu() first. The pool is consumed, and its
 * callbacks are never called again, whatever is returned. Objects that are still
 * live stay valid and can be freed, and the last of them releases the pool.
 *
 * Context: Process context; may sleep.
 * Return: 0, or -EBUSY if objects were live; the log says how many.
 */
int pool_destroy(struct pool *pool)
{
	struct pool_core *core;
	bool was_registered;
	long live;

	if (IS_ERR_OR_NULL(pool))
		return 0;
	might_sleep();
	core = pool_core_from_handle(pool);
	was_registered = core->entry.registered;
	live = shut_down_pool(core, true);
	if (!live) {
		release_pool(core, false);
		return 0;
	}

	pool_err(core->base.name, "destroyed with %ld live objects", live);
	pool_check_stray_kfree(core);
	if (core->base.flags & POOL_DEBUG)
		pool_show_objects(core, NULL);
	defer_destroy(core, was_registered);
	return -EBUSY;
}
EXPORT_SYMBOL_GPL(pool_destroy);

/* Destroy a pool that nobody uses, with its live objects and without a report. May sleep. */
void pool_discard(struct pool_core *pool)
{
	shut_down_pool(pool, false);
	release_pool(pool, false);
}

static void run_discard_work(struct work_struct *work)
{
	pool_discard(container_of(to_rcu_work(work), struct pool_core, free_work));
}

/* As pool_discard(), from any context, for a pool that has never been used. */
void pool_discard_async(struct pool_core *pool)
{
	INIT_WORK(&pool->free_work.work, run_discard_work);
	queue_work(pool_wq, &pool->free_work.work);
}

/* For the worker. Returns whether the pool is destroyed and its last object has been freed. */
bool pool_finish_pending_destroy(struct pool_core *pool)
{
	scoped_guard(raw_spinlock_irqsave, &pool->lock) {
		if (!pool->destroy_pending || pool_count_checked_out(pool) > 0)
			return false;
	}
	if (!atomic_xchg(&pool->teardown_claimed, 1)) {
		WRITE_ONCE(pool->worker.stopped, true);
		pool_entry_remove(&pool->entry);
		pool_list_remove(pool);
		release_pool(pool, false);
	}
	return true;
}

/* For module unload, when no client is left and callbacks point to unloaded code. */
void pool_abandon_all(void)
{
	struct pool_core *pool;

	pool_list_visit(clear_callbacks, NULL);
	while ((pool = pool_list_claim_for_teardown())) {
		long live = shut_down_pool(pool, true);

		/* Frees can bypass an adapter, and its objects are slab's. */
		if (pool_layout_is_adapted(&pool->layout))
			live = 0;
		if (live)
			pool_err(pool->base.name, "leaking the chunks of %ld live objects", live);
		release_pool(pool, live);
	}
	/* Wait for workers that claimed a teardown, then for free_pool() to stop every timer. */
	pool_flush_workqueues();
	rcu_barrier();
	pool_flush_workqueues();
}
