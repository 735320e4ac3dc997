// SPDX-License-Identifier: GPL-2.0
/* Checking a running pool against its invariants. */
#include <linux/export.h>

#include "chunk/debug.h"
#include "core/core.h"

#define ERROR_LEN 160

/* Keep the first error. Nothing is printed under a lock. */
#define record_error(error, ...) ((error)[0] ? 0 : scnprintf(error, ERROR_LEN, __VA_ARGS__))

struct validation {
	struct pool_slot_walk walk;
	char error[ERROR_LEN];
};

static void check_chunk(struct pool_chunk *chunk, void *arg)
{
	const unsigned int last_index = chunk->range.nr_slots - 1;
	const void *last_slot = pool_chunk_get_slot(chunk, last_index);
	struct validation *validation = arg;
	char *error = validation->error;

	pool_slots_begin_walk(chunk, &validation->walk);
	if (chunk->list_index != pool_chunk_get_list_index(chunk))
		record_error(error, "chunk %p: list_index is %u, expected %u", chunk,
			     chunk->list_index, pool_chunk_get_list_index(chunk));
	else if (chunk->kind != POOL_CHUNK_SINGLE && !chunk->layout->holds_arenas &&
		 !chunk->isolated && !pool_is_slot_released(chunk, last_index) &&
		 pool_find_chunk(chunk->layout, last_slot) != chunk)
		record_error(error, "chunk %p: slot %p is not in the page map", chunk, last_slot);
	else if ((chunk->layout->base->flags & POOL_DEBUG) && !pool_debug_check_chunk(chunk))
		record_error(error, "chunk %p: an object or its red zone is corrupted", chunk);
}

/* An allocation from the chunk ends the walk, and checks the links that it follows itself. */
static bool check_free_slots(struct pool_chunk *chunk, void *arg)
{
	struct validation *validation = arg;

	if (pool_slots_continue_walk(chunk, &validation->walk))
		return true;
	if (validation->walk.corrupted)
		record_error(validation->error,
			     "chunk %p: free slots are corrupted, with %u of %lu in use", chunk,
			     chunk->nr_in_use, chunk->range.nr_slots);
	return false;
}

struct page_check {
	size_t offset;
	unsigned int sequence;
	bool has_more, found;
};

/* Only an arena takes several steps. Its sequence changes if it is released meanwhile. */
static bool resume_page_check(struct pool_chunk *chunk, void *arg)
{
	struct page_check *check = arg;

	check->has_more = check->has_more && check->sequence == chunk->sequence &&
			  pool_chunk_check_stray_kfree(chunk, &check->offset);
	check->found |= chunk->has_stray_kfree;
	return check->has_more;
}

static void begin_page_check(struct pool_chunk *chunk, void *arg)
{
	struct page_check *check = arg;

	check->offset = 0;
	check->has_more = pool_chunk_check_stray_kfree(chunk, &check->offset);
	if (check->has_more)
		check->sequence = chunk->sequence;
}

/* Whether any chunk has an object that was passed to kfree(). A heap holds its walk_mutex. */
bool pool_check_stray_kfree(struct pool_core *pool)
{
	struct page_check check = {};
	const struct pool_chunk_visitor visitor = { .locked = begin_page_check,
						    .resume = resume_page_check,
						    .arg = &check };

	pool_visit_chunks(pool, &visitor);
	return check.found;
}

static void check_depot(struct pool_depot *depot, char *error)
{
	struct pool_node *node = &depot->node;
	unsigned long nr_slots;
	u64 nr_chunks = 0;

	guard(raw_spinlock_irqsave)(&node->lock);
	for (unsigned int i = 0; i < POOL_FILL_BINS; i++)
		nr_chunks += node->nr_chunks[i];
	nr_slots = pool_depot_count_available(depot) + depot->nr_checked_out + node->nr_corrupted +
		   node->nr_isolated;
	if (nr_chunks != node->grows - node->releases)
		record_error(error, "node %d lists %llu chunks, expected %llu", node->nid,
			     nr_chunks, node->grows - node->releases);
	/* An adapter caches objects that it has not checked out. */
	if (depot->nr_checked_out < 0 &&
	    !(node->proxy && pool_layout_is_adapted(node->proxy->layout)))
		record_error(error, "node %d: %ld more objects were freed than allocated",
			     node->nid, -depot->nr_checked_out);
	if (nr_slots != node->nr_slots)
		record_error(error, "node %d accounts for %lu slots, expected %lu", node->nid,
			     nr_slots, node->nr_slots);
}

static void check_fastpath_state(struct pool_core *pool, char *error)
{
	const struct pool_reserve *reserve = &pool->reserve;
	unsigned int mask;

	guard(raw_spinlock_irqsave)(&pool->lock);
	mask = pool->fastpath_disable_mask;
	if (!pool->nr_waiters != !(mask & POOL_DISABLE_WAITERS))
		record_error(error, "fastpath_disable_mask is %#x with %u waiters", mask,
			     pool->nr_waiters);
	if (reserve->magazines.nr_objects < reserve->target && !(mask & POOL_DISABLE_RESERVE_LOW))
		record_error(error, "fastpath_disable_mask is %#x with %lu of %lu objects reserved",
			     mask, reserve->magazines.nr_objects, reserve->target);
}

/**
 * pool_validate() - check a pool's free lists, bitmaps, counts and page references
 * @pool: the pool, which may be in use
 *
 * With %POOL_DEBUG, it also checks every red zone and every free object.
 *
 * Context: Process context; may sleep.
 * Return: 0, or -EUCLEAN with the cause in the log.
 */
int pool_validate(struct pool *pool)
{
	struct pool_core *core = pool_core_from_handle(pool);
	struct validation validation = {};
	const struct pool_chunk_visitor visitor = { .locked = check_chunk,
						    .resume = check_free_slots,
						    .arg = &validation };
	char *error = validation.error;
	struct pool_depot *depot;

	might_sleep();
	check_fastpath_state(core, error);
	pool_for_each_depot(depot, &core->cache)
		check_depot(depot, error);
	pool_visit_chunks(core, &visitor);
	if (pool_check_stray_kfree(core))
		record_error(error, "an object was passed to kfree() instead of pool_free()");
	if (!error[0])
		return 0;
	pool_err_ratelimited(core->base.name, "%s", error);
	return -EUCLEAN;
}
EXPORT_SYMBOL_GPL(pool_validate);
