// SPDX-License-Identifier: GPL-2.0
/* A pool's chunks on one NUMA node, in lists by occupancy. */

#include "chunk/debug.h"
#include "chunk/node.h"

#define NR_PARTIAL_LISTS (POOL_FILL_BINS - 2)
/* In each list, by pool_node_take_on_nid(). */
#define MAX_SEARCHED_CHUNKS 8

void pool_node_init(struct pool_node *node, int nid)
{
	raw_spin_lock_init(&node->lock);
	node->nid = nid;
	INIT_LIST_HEAD(&node->all_chunks);
	for (unsigned int i = 0; i < POOL_FILL_BINS; i++) {
		INIT_LIST_HEAD(&node->chunk_lists[i]);
		INIT_LIST_HEAD(&node->scanned_lists[i]);
	}
}

unsigned int pool_chunk_get_list_index(const struct pool_chunk *chunk)
{
	if (!chunk->nr_in_use)
		return POOL_LIST_EMPTY;
	return 1 + chunk->nr_in_use * NR_PARTIAL_LISTS / pool_chunk_count_slots(chunk);
}

static void link_chunk(struct pool_chunk *chunk, unsigned int list_index)
{
	struct pool_node *node = chunk->node;

	chunk->list_index = list_index;
	chunk->last_used_tick = node->tick;
	list_add(&chunk->list_link, &node->chunk_lists[list_index]);
	node->nr_chunks[list_index]++;
	if (list_index == POOL_LIST_EMPTY)
		node->nr_empty_slots += pool_chunk_count_slots(chunk);
}

/* @old_in_use is nr_in_use from before the current change. */
static void unlink_chunk(struct pool_chunk *chunk, unsigned int old_in_use)
{
	struct pool_node *node = chunk->node;

	list_del(&chunk->list_link);
	node->nr_chunks[chunk->list_index]--;
	if (chunk->list_index == POOL_LIST_EMPTY)
		node->nr_empty_slots -= pool_chunk_count_slots(chunk);
	if (chunk->scanned)
		node->nr_scanned_free -= pool_chunk_count_slots(chunk) - old_in_use;
	chunk->scanned = false;
}

static noinline void relink_chunk(struct pool_chunk *chunk, unsigned int old_in_use,
				  unsigned int list_index)
{
	unlink_chunk(chunk, old_in_use);
	link_chunk(chunk, list_index);
}

/* Account for a change of nr_in_use from @old_in_use. Returns whether the chunk has moved. */
static __always_inline bool update_chunk(struct pool_chunk *chunk, unsigned int old_in_use)
{
	unsigned int list_index = pool_chunk_get_list_index(chunk);

	chunk->node->sequence++;
	chunk->node->nr_free += (long)old_in_use - (long)chunk->nr_in_use;
	if (likely(list_index == chunk->list_index && !chunk->scanned &&
		   chunk->last_used_tick == (u8)chunk->node->tick))
		return false;
	relink_chunk(chunk, old_in_use, list_index);
	return true;
}

/* A lower bound on the ticks since a slot last changed, because last_used_tick wraps. */
static int get_idle_ticks(const struct pool_chunk *chunk)
{
	return (u8)(chunk->node->tick - chunk->last_used_tick);
}

/* Every free reads this cache line, so avoid a store that changes nothing. */
static void set_depot_tag(struct pool_chunk *chunk, const struct pool_node *node)
{
	unsigned long tag = pool_make_depot_tag(chunk->layout, node) |
			    (chunk->range.depot_tag & POOL_TAG_HAS_MARKS);

	if (chunk->range.depot_tag != tag)
		WRITE_ONCE(chunk->range.depot_tag, tag);
}

/* From now on, every free of an object in @chunk goes through pool_get_slot_state(). */
void pool_chunk_enable_marks(struct pool_chunk *chunk)
{
	guard(raw_spinlock_irqsave)(&chunk->node->lock);
	WRITE_ONCE(chunk->range.depot_tag, chunk->range.depot_tag | POOL_TAG_HAS_MARKS);
}

static long get_extra_bytes(const struct pool_chunk *chunk)
{
	return (long)chunk->object_size - (long)chunk->layout->object_size;
}

void pool_node_add_chunk(struct pool_chunk *chunk)
{
	struct pool_node *node = chunk->node;

	lockdep_assert_held(&node->lock);
	list_add(&chunk->all_link, &node->all_chunks);
	link_chunk(chunk, POOL_LIST_EMPTY);
	node->nr_slots += chunk->range.nr_slots;
	node->nr_free += chunk->range.nr_slots;
	node->extra_bytes += get_extra_bytes(chunk);
	node->grows++;
}

void pool_node_remove_chunk(struct pool_chunk *chunk)
{
	struct pool_node *node = chunk->node;

	lockdep_assert_held(&node->lock);
	set_depot_tag(chunk, NULL);
	if (chunk->kind != POOL_CHUNK_SINGLE)
		chunk->sequence++;
	list_del(&chunk->all_link);
	unlink_chunk(chunk, chunk->nr_in_use);
	node->nr_slots -= pool_chunk_count_slots(chunk);
	node->nr_free -= pool_chunk_count_slots(chunk) - chunk->nr_in_use;
	node->extra_bytes -= get_extra_bytes(chunk);
	node->releases++;
}

unsigned int pool_node_take_from(struct pool_chunk *chunk, void **objs, unsigned int max_count)
{
	unsigned int old_in_use = chunk->nr_in_use, taken;
	struct pool_node *node = chunk->node;

	lockdep_assert_held(&node->lock);
	taken = pool_slots_take(chunk, objs, max_count);
	node->nr_corrupted += chunk->nr_in_use - old_in_use - taken;
	if (chunk->kind != POOL_CHUNK_SINGLE && !node->emergency)
		set_depot_tag(chunk, node);
	update_chunk(chunk, old_in_use);
	return taken;
}

/* The list from which to take a chunk with @list_index. It may be empty. */
static struct list_head *get_chunk_list(struct pool_node *node, unsigned int list_index)
{
	return list_empty(&node->chunk_lists[list_index]) ? &node->scanned_lists[list_index] :
							    &node->chunk_lists[list_index];
}

/* Takes one batch at most, from the fullest chunks first, so that the others can become empty. */
unsigned int pool_node_take(struct pool_node *node, void **objs, unsigned int max_count)
{
	unsigned int taken = 0, list_index = POOL_LIST_FULL - 1;

	if (node->proxy)
		return pool_proxy_take(node->proxy, objs, max_count);
	for (unsigned int cost = 0; taken < max_count && taken + cost < POOL_BATCH && node->nr_free;
	     cost += POOL_CHUNK_COST) {
		struct pool_chunk *chunk;

		while (!node->nr_chunks[list_index])
			list_index--;
		chunk = list_first_entry(get_chunk_list(node, list_index), struct pool_chunk,
					 list_link);
		taken += pool_node_take_from(chunk, objs + taken,
					     min(max_count, POOL_BATCH - cost) - taken);
	}
	return taken;
}

/* For the emergency node. A chunk that was added or used recently is at the start of its list. */
unsigned int pool_node_take_on_nid(struct pool_node *node, int nid, void **objs,
				   unsigned int max_count)
{
	for (int list_index = POOL_LIST_FULL - 1; list_index >= 0; list_index--) {
		unsigned int nr_visited = 0;
		struct pool_chunk *chunk;

		list_for_each_entry(chunk, get_chunk_list(node, list_index), list_link) {
			if (pool_chunk_get_nid(chunk) == nid)
				return pool_node_take_from(chunk, objs,
							   min(max_count, POOL_BATCH / 2));
			if (++nr_visited == MAX_SEARCHED_CHUNKS)
				break;
		}
	}
	return 0;
}

/*
 * A CPU cache reuses a freed object immediately, so a sparse chunk would never become empty.
 * On a fragmented node, clear the depot_tag of a half-empty chunk: its objects then fail
 * the fastpath's test and return to the chunk, until a refill selects the chunk again.
 */
static __always_inline bool update_after_put(struct pool_chunk *chunk, unsigned int old_in_use)
{
	const unsigned int nr_slots = pool_chunk_count_slots(chunk);
	const bool moved = update_chunk(chunk, old_in_use);
	const struct pool_node *node = chunk->node;

	if (chunk->nr_in_use <= nr_slots / 2 && pool_chunk_has_depot_tag(chunk) &&
	    pool_node_count_pinned(node) > 2 * nr_slots && pool_node_is_fragmented(node) &&
	    !chunk->layout->region)
		set_depot_tag(chunk, NULL);
	return moved;
}

/* Returns false for a double free. */
bool pool_node_put(struct pool_chunk *chunk, void *obj)
{
	lockdep_assert_held(&chunk->node->lock);
	if (chunk->kind == POOL_CHUNK_PROXY) {
		pool_proxy_put(chunk, obj);
		return true;
	}
	if (!pool_slots_put(chunk, obj))
		return false;
	update_after_put(chunk, chunk->nr_in_use + 1);
	return true;
}

/* Put @objs from the last down, while no two in a row share a chunk. Returns how many remain. */
static unsigned int put_scattered(struct pool_node *node, void *const *objs, unsigned int remaining,
				  int *budget)
{
	int rest = *budget;

	for (; remaining > 1 && rest > 0; remaining--) {
		void *obj = objs[remaining - 1];
		struct pool_chunk *chunk =
			container_of(pool_lookup_slot_range(obj), struct pool_chunk, range);

		if (!pool_range_has_slot(&chunk->range, obj) || chunk->node != node ||
		    (unsigned long)objs[remaining - 2] - chunk->range.base < chunk->bytes ||
		    !pool_slots_try_push(chunk, obj))
			break;
		rest -= POOL_PUSH_COST;
		if (update_after_put(chunk, chunk->nr_in_use + 1))
			rest -= POOL_RELINK_COST;
	}
	*budget = rest;
	return remaining;
}

/*
 * Return @objs to their chunks, from the last down to one that belongs to another node or that
 * exceeds *@budget. Returns the number consumed, which includes those added to node->nr_refused.
 */
unsigned int pool_node_put_many(struct pool_layout *layout, struct pool_node *node,
				void *const *objs, unsigned int count, int *budget)
{
	unsigned int remaining = count;

	lockdep_assert_held(&node->lock);
	while (remaining && *budget > 0) {
		/* After two frees that raced, the object's chunk may have been released. */
		struct pool_chunk *chunk = pool_find_chunk(layout, objs[remaining - 1]);
		unsigned int put_count = 0;

		if (chunk && chunk->node != node)
			break;
		if (chunk && chunk->kind == POOL_CHUNK_PROXY) {
			pool_proxy_put(chunk, objs[--remaining]);
			*budget -= POOL_CHUNK_COST;
			continue;
		}
		if (likely(chunk))
			put_count = pool_slots_put_many(chunk, objs + remaining,
							min_t(unsigned int, remaining, *budget));
		*budget -= put_count + POOL_CHUNK_COST;
		remaining -= put_count;
		if (likely(put_count)) {
			update_after_put(chunk, chunk->nr_in_use + put_count);
			if (put_count == 1 && chunk->kind == POOL_CHUNK_LINKED)
				remaining = put_scattered(node, objs, remaining, budget);
		} else {
			pool_report_misuse(layout->base, POOL_MISUSE_DOUBLE_FREE, objs[--remaining],
					   _RET_IP_);
			node->nr_refused++;
		}
	}
	return count - remaining;
}

/* Remove the oldest chunk of a list, if it has been unused for @min_ticks. */
struct pool_chunk *pool_node_pop_chunk(struct pool_node *node, unsigned int list_index,
				       unsigned int min_ticks)
{
	struct pool_chunk *chunk;

	guard(raw_spinlock_irqsave)(&node->lock);
	if (!node->nr_chunks[list_index])
		return NULL;
	chunk = list_last_entry(get_chunk_list(node, list_index), struct pool_chunk, list_link);
	if (get_idle_ticks(chunk) < min_ticks)
		return NULL;
	pool_node_remove_chunk(chunk);
	return chunk;
}

/* The emptiest partly used chunk in which no slot has changed since @before_tick. */
static struct pool_chunk *find_chunk_to_trim(struct pool_node *node, unsigned int before_tick)
{
	for (unsigned int i = POOL_LIST_EMPTY + 1; i < POOL_LIST_FULL; i++) {
		struct list_head *list = &node->chunk_lists[i];
		struct pool_chunk *chunk = list_last_entry(list, struct pool_chunk, list_link);

		if (!list_empty(list) && !chunk->isolated &&
		    get_idle_ticks(chunk) > (int)(node->tick - before_tick))
			return chunk;
	}
	return NULL;
}

static void mark_scanned(struct pool_chunk *chunk)
{
	list_move(&chunk->list_link, &chunk->node->scanned_lists[chunk->list_index]);
	chunk->scanned = true;
	chunk->node->nr_scanned_free += pool_chunk_count_slots(chunk) - chunk->nr_in_use;
}

static void isolate_free_slots(struct pool_chunk *chunk, struct pool_isolated_slots *slots)
{
	pool_slots_isolate(chunk, slots);
	update_chunk(chunk, chunk->nr_in_use - slots->count);
	chunk->node->nr_isolated += slots->count;
}

static void restore_free_slots(struct pool_chunk *chunk, const struct pool_isolated_slots *slots)
{
	const unsigned int old_slots = pool_chunk_count_slots(chunk);
	const unsigned int nr_free = pool_chunk_count_slots(&slots->copy) - slots->copy.nr_in_use;
	const unsigned int nr_released = old_slots - pool_chunk_count_slots(&slots->copy);
	struct pool_node *node = chunk->node;
	bool unchanged;

	guard(raw_spinlock_irqsave)(&node->lock);
	unchanged = chunk->nr_in_use == old_slots;
	unlink_chunk(chunk, chunk->nr_in_use);
	pool_slots_restore(chunk, slots);
	link_chunk(chunk, pool_chunk_get_list_index(chunk));
	if (unchanged)
		mark_scanned(chunk);
	node->nr_isolated -= slots->count;
	node->nr_free += nr_free;
	node->nr_slots -= nr_released;
	node->nr_corrupted += slots->count - nr_free - nr_released;
	node->sequence++;
}

/*
 * Scan the emptiest partly used chunk in which no slot has changed since node->tick reached
 * @before_tick. Returns false if there is none. Otherwise the caller passes *@trimmed to
 * pool_release_trimmed_pages().
 */
bool pool_node_trim_chunk(struct pool_node *node, unsigned int before_tick,
			  struct pool_trimmed_pages *trimmed)
{
	struct pool_isolated_slots slots;
	struct pool_chunk *chunk;

	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		chunk = find_chunk_to_trim(node, before_tick);
		if (!chunk)
			return false;
		*trimmed = (struct pool_trimmed_pages){
			.memory = pool_chunk_get_memory(chunk),
			.nr_slots = chunk->range.nr_slots,
			.nid = pool_chunk_get_nid(chunk),
			.earlier_pages = pool_chunk_get_released_pages(chunk),
		};
		if (chunk->bytes == chunk->layout->min_chunk_bytes) {
			mark_scanned(chunk);
			return true;
		}
		isolate_free_slots(chunk, &slots);
	}
	/* The isolated slots count as in use, so the chunk cannot be released. */
	if (chunk->layout->base->flags & POOL_DEBUG)
		pool_debug_check_chunk(chunk);
	trimmed->pages = pool_slots_trim(&slots);
	if (pool_slots_have_lost_tag(&slots.copy))
		pool_chunk_enable_marks(chunk);
	pool_map_remove_pages(trimmed->memory, trimmed->pages);
	restore_free_slots(chunk, &slots);
	return true;
}

/* Move @cursor past the next chunk and visit that. A cursor is a descriptor with no layout. */
static struct pool_chunk *visit_next_chunk(struct pool_node *node, struct pool_chunk *cursor,
					   const struct pool_chunk_visitor *visitor)
{
	struct pool_chunk *chunk = cursor;

	guard(raw_spinlock_irqsave)(&node->lock);
	list_for_each_entry_continue(chunk, &node->all_chunks, all_link) {
		if (!chunk->layout)
			continue;
		list_move(&cursor->all_link, &chunk->all_link);
		visitor->locked(chunk, visitor->arg);
		return chunk;
	}
	list_del(&cursor->all_link);
	return NULL;
}

static bool resume_visit(struct pool_chunk *chunk, const struct pool_chunk_visitor *visitor)
{
	guard(raw_spinlock_irqsave)(&chunk->node->lock);
	return visitor->resume(chunk, visitor->arg);
}

/* Visit each chunk that stays on @node, and drop the lock between chunks. May sleep. */
void pool_node_visit_chunks(struct pool_node *node, const struct pool_chunk_visitor *visitor)
{
	struct pool_chunk cursor = {}, *chunk;

	scoped_guard(raw_spinlock_irqsave, &node->lock)
		list_add(&cursor.all_link, &node->all_chunks);
	for (;;) {
		/* The descriptor of a chunk that is released meanwhile stays readable. */
		scoped_guard(rcu) {
			chunk = visit_next_chunk(node, &cursor, visitor);
			while (chunk && visitor->resume && resume_visit(chunk, visitor))
				cpu_relax();
		}
		if (!chunk)
			return;
		if (visitor->unlocked)
			visitor->unlocked(chunk, visitor->arg);
		cond_resched();
	}
}
