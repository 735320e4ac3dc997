// SPDX-License-Identifier: GPL-2.0
/* Every way to allocate and to free, with the checks on each object. */
#include "tests/modules/page_tag.h"
#include "torture.h"

#define MAX_BLOCK_SIZE SZ_128K

static bool trylock_table(struct object_table *table)
{
	return !test_and_set_bit_lock(0, &table->locked);
}

static void unlock_table(struct object_table *table)
{
	clear_bit_unlock(0, &table->locked);
}

static void check_mark(struct allocator *allocator, const struct object *obj, const char *when)
{
	if (allocator->config->has_ctor && READ_ONCE(obj->mark) != CTOR_MARK)
		report_failure(allocator, "object %p is not constructed %s", obj, when);
}

/* Check the new object at index table->count, and write its canary. */
static void record_object(struct allocator *allocator, struct object_table *table,
			  struct rnd_state *rng, size_t size, size_t align, gfp_t gfp)
{
	unsigned int i = table->count++;
	void *obj = table->objs[i];

	if (!IS_ALIGNED((unsigned long)obj, align))
		report_failure(allocator, "object %p is not aligned to %zu", obj, align);
	if (allocator->region && (obj < allocator->region ||
				  obj + size > allocator->region + allocator->config->region_size))
		report_failure(allocator, "object %p is outside the region", obj);
	if ((gfp & __GFP_ZERO) && !has_canary(allocator, obj, size, 0))
		report_failure(allocator, "object %p of size %zu is not zeroed", obj, size);
	check_mark(allocator, obj, "after allocation");
	if (!allocator->region)
		tag_object_page(obj);

	table->sizes[i] = size;
	table->canaries[i] = prandom_u32_state(rng);
	write_canary(allocator, obj, size, table->canaries[i]);
}

static void check_canary(struct allocator *allocator, const struct object_table *table,
			 unsigned int i)
{
	if (!has_canary(allocator, table->objs[i], table->sizes[i], table->canaries[i]))
		report_failure(allocator, "canary of live object %p was overwritten",
			       table->objs[i]);
}

static gfp_t choose_gfp(const struct allocator *allocator, struct rnd_state *rng,
			enum blocking_mode blocking_mode)
{
	static const gfp_t atomic[] = { GFP_ATOMIC, GFP_ATOMIC, GFP_NOWAIT, 0 };
	static const gfp_t blocking[] = { GFP_KERNEL, GFP_KERNEL, GFP_NOFS, GFP_NOIO };
	gfp_t gfp = (blocking_mode == ATOMIC ? atomic : blocking)[pick_below(rng, 4)] |
		    __GFP_NOWARN;

	if (!allocator->config->has_ctor && pick_one_in(rng, 4))
		gfp |= __GFP_ZERO;
	if (pick_one_in(rng, 32))
		gfp |= __GFP_ACCOUNT;
	return gfp;
}

/* Any pool may have been given a reserve, and then a call that blocks also waits. */
static gfp_t clear_direct_reclaim(gfp_t gfp)
{
	return gfp & ~__GFP_DIRECT_RECLAIM;
}

static void *alloc_first_object(struct allocator *allocator, struct rnd_state *rng, gfp_t gfp)
{
	bool nofail = allocator->config->size <= PAGE_SIZE && pick_one_in(rng, 4);
	void *obj = pool_alloc(allocator->pool, nofail ? gfp | __GFP_NOFAIL : gfp);

	if (!obj && (nofail || allocator->config->reserve))
		report_failure(allocator, "a waiting allocation returned NULL (nofail %d)", nofail);
	return obj;
}

static void fill_from_pool(struct allocator *allocator, struct object_table *table,
			   struct rnd_state *rng, enum blocking_mode blocking_mode, unsigned int n)
{
	const size_t size = allocator->config->size,
		     align = allocator->config->align ?: sizeof(void *);
	const gfp_t gfp = choose_gfp(allocator, rng, blocking_mode),
		    nowait_gfp = clear_direct_reclaim(gfp);
	const unsigned int method = pick_below(rng, 8);
	struct pool *pool = allocator->pool;

	n = clamp_t(unsigned int, TABLE_MAX_BYTES / size, 1, n);
	if (method < 2) {
		if (pool_alloc_bulk(pool, blocking_mode == MAY_WAIT ? gfp : nowait_gfp, n,
				    table->objs))
			while (table->count < n)
				record_object(allocator, table, rng, size, align, gfp);
		return;
	}
	while (table->count < n) {
		void *obj;

		/* Progress is guaranteed only to a caller that holds nothing. */
		if (blocking_mode == MAY_WAIT && !table->count)
			obj = alloc_first_object(allocator, rng, gfp);
		else if (method == 2 && blocking_mode != ATOMIC)
			obj = pool_alloc_wait(pool, gfp, table->count < 2);
		else if (method == 3)
			obj = pool_alloc_node(pool, nowait_gfp, pick_below(rng, nr_node_ids));
		else
			obj = pool_alloc(pool, nowait_gfp);
		if (!obj)
			return;
		table->objs[table->count] = obj;
		record_object(allocator, table, rng, size, align, gfp);
	}
}

static size_t choose_size(struct rnd_state *rng)
{
	return pick_log_uniform(rng, pick_one_in(rng, 8) ? MAX_BLOCK_SIZE : SZ_1K);
}

static void resize_last_block(struct allocator *allocator, struct object_table *table,
			      struct rnd_state *rng, gfp_t gfp)
{
	const unsigned int i = table->count - 1;
	size_t size = choose_size(rng);
	void *moved = pool_heap_realloc(allocator->heap, table->objs[i], size, gfp);

	if (!moved)
		return;
	if (!has_canary_prefix(moved, min_t(size_t, size, table->sizes[i]), table->canaries[i]))
		report_failure(allocator, "realloc from %u to %zu bytes changed the contents",
			       table->sizes[i], size);
	table->objs[--table->count] = moved;
	record_object(allocator, table, rng, size, POOL_CLASS_GRAIN, 0);
}

static void fill_from_heap(struct allocator *allocator, struct object_table *table,
			   struct rnd_state *rng, enum blocking_mode blocking_mode, unsigned int n)
{
	const gfp_t gfp = choose_gfp(allocator, rng, blocking_mode);
	struct pool_heap *heap = allocator->heap;

	for (size_t bytes = 0; table->count < n && bytes < TABLE_MAX_BYTES;) {
		size_t size = choose_size(rng), align = POOL_CLASS_GRAIN;
		void *ptr;

		if (pick_one_in(rng, 8)) {
			align <<= pick_below(rng, 10);
			ptr = pool_heap_alloc_aligned(heap, size, align, gfp);
		} else {
			ptr = pool_heap_alloc(heap, size, gfp);
		}
		if (!ptr)
			return;
		if (pool_heap_usable_size(heap, ptr) < size)
			report_failure(allocator, "usable size is below the requested %zu bytes",
				       size);
		table->objs[table->count] = ptr;
		record_object(allocator, table, rng, size, align, gfp);
		if (pick_one_in(rng, 8))
			resize_last_block(allocator, table, rng, gfp & ~__GFP_ZERO);
		bytes += table->sizes[table->count - 1];
	}
}

/* Allocate up to @max_count objects if @table is empty and unlocked. Returns their count. */
unsigned int fill_table(struct allocator *allocator, struct object_table *table,
			struct rnd_state *rng, enum blocking_mode blocking_mode,
			unsigned int max_count)
{
	const unsigned long limit = allocator->config->limit;
	unsigned int count = 0, live_count;

	if (allocator->destroyed || !trylock_table(table))
		return 0;
	if (!table->count) {
		if (allocator->heap)
			fill_from_heap(allocator, table, rng, blocking_mode, max_count);
		else
			fill_from_pool(allocator, table, rng, blocking_mode, max_count);
		count = table->count;
		if (!count)
			count_event(EVENT_failed_allocs, 1);
		atomic_long_add(count, &allocator->allocs);
		live_count = atomic_add_return(count, &allocator->live_count);
		if (limit && live_count > limit)
			report_failure(allocator, "%u objects are live under a limit of %lu",
				       live_count, limit);
	}
	unlock_table(table);
	return count;
}

/* A reader that began before the free may go on using the object. */
static void free_through_rcu(struct allocator *allocator, struct object_table *table)
{
	const size_t last = allocator->config->size - 1;
	u8 tails[TABLE_CAPACITY];

	guard(rcu)();
	for (unsigned int i = 0; i < table->count; i++) {
		struct object *obj = table->objs[i];

		tails[i] = ((u8 *)obj)[last];
		pool_free_rcu(allocator->pool, obj, rcu);
	}
	for (unsigned int i = 0; i < table->count; i++)
		if (((u8 *)table->objs[i])[last] != tails[i])
			report_failure(allocator, "object %p changed before its grace period ended",
				       table->objs[i]);
}

static void free_to_pool(struct allocator *allocator, struct object_table *table,
			 struct rnd_state *rng)
{
	const struct allocator_config *config = allocator->config;
	unsigned int method = pick_below(rng, 16);

	if (!method && config->size > sizeof(struct object) && !config->align &&
	    !allocator->destroyed) {
		free_through_rcu(allocator, table);
		return;
	}
	guard(rcu)();
	if (method < 5)
		pool_free_bulk(allocator->pool, table->count, table->objs);
	else
		for (unsigned int i = 0; i < table->count; i++)
			pool_free(allocator->pool, table->objs[i]);
	if (config->flags & POOL_TYPESAFE_BY_RCU)
		for (unsigned int i = 0; i < table->count; i++)
			check_mark(allocator, table->objs[i], "during an RCU read side");
}

/* Free the objects in @table, unless it is locked. Returns their count. */
unsigned int empty_table(struct allocator *allocator, struct object_table *table,
			 struct rnd_state *rng)
{
	unsigned int count;

	if (!trylock_table(table))
		return 0;
	count = table->count;
	for (unsigned int i = 0; i < count; i++)
		check_canary(allocator, table, i);
	atomic_sub(count, &allocator->live_count);
	if (allocator->heap)
		for (unsigned int i = 0; i < count; i++)
			pool_heap_free(allocator->heap, table->objs[i]);
	else if (count)
		free_to_pool(allocator, table, rng);
	table->count = 0;
	unlock_table(table);
	return count;
}

void empty_all_tables(struct allocator *allocator, struct rnd_state *rng)
{
	for (unsigned int i = 0; i < NR_TABLES; i++) {
		empty_table(allocator, &allocator->tables[i], rng);
		cond_resched();
	}
}

/* A tight loop, so that interrupts often arrive during the fastpath. */
unsigned int run_alloc_free_pairs(struct allocator *allocator, struct rnd_state *rng,
				  unsigned int pairs)
{
	const size_t last = allocator->config->size - 1;
	const u8 canary = prandom_u32_state(rng);
	unsigned int done;

	if (!allocator->pool || allocator->destroyed)
		return 0;
	for (done = 0; done < pairs; done++) {
		u8 *obj = pool_alloc(allocator->pool, GFP_NOWAIT | __GFP_NOWARN);

		if (!obj)
			break;
		/* If the object was allocated twice, this corrupts the other owner's canary. */
		WRITE_ONCE(obj[last], canary);
		pool_free(allocator->pool, obj);
	}
	atomic_long_add(done, &allocator->allocs);
	return done;
}
