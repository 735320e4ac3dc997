// SPDX-License-Identifier: GPL-2.0
/* The depot of a node: CPUs exchange whole magazines here. */
#include "base/gfp.h"
#include "cache/depot.h"
#include "chunk/slab_buckets.h"

#define LOW_RATE_LOCKS	  512
#define SMALL_NODE_BYTES  SZ_256K
#define MIN_SURPLUS_BYTES SZ_16K

void pool_depot_init(struct pool_depot *depot, int nid)
{
	pool_node_init(&depot->node, nid);
	depot->node.emergency = nid == nr_node_ids;
	pool_magazines_init(&depot->magazines);
	INIT_LIST_HEAD(&depot->undersized_magazines);
}

static void lock_depot(struct pool_depot *depot) __acquires(&depot->node.lock)
{
	lockdep_assert_irqs_disabled();
	raw_spin_lock(&depot->node.lock);
	depot->lock_count++;
}

static void unlock_depot(struct pool_depot *depot) __releases(&depot->node.lock)
{
	depot->peak_checked_out = max(depot->peak_checked_out, depot->nr_checked_out);
	depot->min_full = min(depot->min_full, depot->magazines.nr_full);
	depot->min_empty = min(depot->min_empty, depot->magazines.nr_empty);
	raw_spin_unlock(&depot->node.lock);
}

DEFINE_GUARD(depot, struct pool_depot *, lock_depot(_T), unlock_depot(_T))

/* Add a new chunk, and take one object from it unless @first_obj is NULL. */
void pool_depot_add_chunk(struct pool_chunk *chunk, void **first_obj)
{
	struct pool_depot *depot = pool_chunk_get_depot(chunk);

	guard(depot)(depot);
	pool_node_add_chunk(chunk);
	if (first_obj)
		depot->nr_checked_out += pool_node_take_from(chunk, first_obj, 1);
}

static unsigned int check_out(struct pool_depot *depot, void **objs, unsigned int max_count)
{
	unsigned int taken;

	max_count = min(max_count, POOL_BATCH);
	taken = pool_magazines_pop(&depot->magazines, objs, max_count);

	taken += pool_node_take(&depot->node, objs + taken, max_count - taken);
	depot->nr_checked_out += taken;
	return taken;
}

/* As pool_node_put_many(), for the checked-out objects of @magazine. */
static unsigned int check_in(struct pool_cache *cache, struct pool_depot *depot,
			     struct pool_magazine *magazine, int *budget)
{
	const unsigned long old_refused = depot->node.nr_refused;
	const unsigned int count = pool_node_put_many(cache->layout, &depot->node, magazine->objs,
						      magazine->count, budget);

	magazine->count -= count;
	depot->nr_checked_out -= count - (depot->node.nr_refused - old_refused);
	return count;
}

unsigned int pool_depot_take(struct pool_depot *depot, void **objs, unsigned int max_count)
{
	guard(depot)(depot);
	return check_out(depot, objs, max_count);
}

/* For the emergency depot, which has no magazines. */
unsigned int pool_depot_take_on_nid(struct pool_depot *depot, int nid, void **objs,
				    unsigned int max_count)
{
	unsigned int taken;

	guard(depot)(depot);
	taken = pool_node_take_on_nid(&depot->node, nid, objs, max_count);
	depot->nr_checked_out += taken;
	return taken;
}

/* Returns false for a double free. A single chunk is removed, and the caller releases it. */
bool pool_depot_put(struct pool_chunk *chunk, void *obj)
{
	struct pool_depot *depot = pool_chunk_get_depot(chunk);
	bool accepted;

	guard(depot)(depot);
	accepted = pool_node_put(chunk, obj);
	depot->nr_checked_out -= accepted;
	if (accepted && chunk->kind == POOL_CHUNK_SINGLE)
		pool_node_remove_chunk(chunk);
	return accepted;
}

/* Remove a chunk together with its checked-out objects. */
void pool_depot_remove_chunk(struct pool_chunk *chunk)
{
	struct pool_depot *depot = pool_chunk_get_depot(chunk);

	guard(depot)(depot);
	depot->nr_checked_out -= chunk->nr_in_use;
	pool_node_remove_chunk(chunk);
}

/*
 * Return a batch from the top of a CPU's @magazine to their chunks, on any node. Returns false if
 * it is empty or NULL.
 */
bool pool_flush_batch(struct pool_cache *cache, struct pool_magazine *magazine)
{
	struct pool_depot *depot = cache->depots;
	int budget = POOL_BATCH;

	if (!pool_magazine_get_count(magazine))
		return false;
	for (; magazine->count && budget > 0; budget -= POOL_CHUNK_COST) {
		const struct pool_chunk *chunk =
			pool_find_chunk(cache->layout, magazine->objs[magazine->count - 1]);

		if (chunk)
			depot = pool_chunk_get_depot(chunk);
		guard(depot)(depot);
		check_in(cache, depot, magazine, &budget);
	}
	return true;
}

static void put_magazine(const struct pool_cache *cache, struct pool_depot *depot,
			 struct pool_magazine *magazine)
{
	if (magazine->count || magazine->capacity >= READ_ONCE(cache->capacity)) {
		depot->nr_checked_out -= magazine->count;
		pool_magazines_add(&depot->magazines, magazine);
	} else {
		list_add(&magazine->link, &depot->undersized_magazines);
		depot->magazine_demand++;
	}
}

static struct pool_magazine *take_empty_magazine(struct pool_depot *depot)
{
	struct pool_magazine *magazine = pool_magazines_take_empty(&depot->magazines);

	if (!magazine && !depot->magazine_demand)
		depot->magazine_demand = 1;
	return magazine;
}

struct pool_magazine *pool_depot_get_empty_magazine(struct pool_depot *depot)
{
	guard(depot)(depot);
	return take_empty_magazine(depot);
}

void pool_depot_put_magazine(const struct pool_cache *cache, struct pool_depot *depot,
			     struct pool_magazine *magazine)
{
	guard(depot)(depot);
	put_magazine(cache, depot, magazine);
}

/* For a @magazine with objects, which the next tick flushes unless they are needed. */
void pool_depot_put_aged_magazine(struct pool_depot *depot, struct pool_magazine *magazine)
{
	guard(depot)(depot);
	depot->nr_checked_out -= magazine->count;
	pool_magazines_add(&depot->magazines, magazine);
	list_move_tail(&magazine->link, &depot->magazines.full_magazines);
	depot->min_full++;
}

/* @next becomes *@loaded, that becomes *@previous, and that goes to the depot. */
static void rotate_magazines(const struct pool_cache *cache, struct pool_depot *depot,
			     struct pool_magazine **loaded, struct pool_magazine **previous,
			     struct pool_magazine *next)
{
	if (*loaded) {
		if (*previous)
			put_magazine(cache, depot, *previous);
		*previous = *loaded;
	}
	*loaded = next;
}

/* Both magazines are empty or NULL. Load one with at most @budget objects. */
void pool_depot_load_full(const struct pool_cache *cache, struct pool_depot *depot,
			  struct pool_magazine **loaded, struct pool_magazine **previous,
			  unsigned long budget)
{
	struct pool_magazine *magazine;

	guard(depot)(depot);
	magazine = pool_magazines_peek(&depot->magazines);
	if (magazine && magazine->count <= budget) {
		pool_magazines_remove(&depot->magazines, magazine);
		depot->nr_checked_out += magazine->count;
		rotate_magazines(cache, depot, loaded, previous, magazine);
	} else {
		if (!*loaded)
			*loaded = take_empty_magazine(depot);
		magazine = *loaded;
		if (magazine)
			magazine->count = check_out(depot, magazine->objs,
						    min_t(ulong, budget, magazine->capacity));
		/* These objects may all be freed in a row, and a free cannot create a magazine. */
		if (!*previous && pool_magazine_get_count(magazine) &&
		    magazine->capacity >= cache->max_capacity)
			*previous = take_empty_magazine(depot);
	}
}

/*
 * A small depot that is seldom used gains little from keeping memory until it has aged. A scratch
 * pool keeps it, so that its owner reads repeatable figures.
 */
static bool has_surplus(const struct pool_cache *cache, const struct pool_depot *depot)
{
	const unsigned long spare_count = depot->node.nr_empty_slots + depot->magazines.nr_objects;

	return depot->lock_count - depot->lock_count_at_tick[1] < LOW_RATE_LOCKS &&
	       max(depot->node.nr_slots, spare_count) * cache->layout->stride <= SMALL_NODE_BYTES &&
	       spare_count * cache->layout->stride >= MIN_SURPLUS_BYTES &&
	       !(cache->layout->base->flags &
		 (POOL_IS_REGION | POOL_IS_SCRATCH | POOL_RETAINS_OBJECTS));
}

/* A free cannot allocate, so it flushes instead, and later allocations create the magazine. */
static void flush_overflow(struct pool_cache *cache, struct pool_depot *depot,
			   struct pool_magazine *magazine)
{
	int budget = POOL_BATCH;

	/* The adapter releases a batch to slab after it has dropped the lock. */
	if (pool_layout_is_adapted(cache->layout))
		depot->nr_overflowed += min(magazine->count, POOL_ADAPTED_BATCH);
	else
		depot->nr_overflowed += check_in(cache, depot, magazine, &budget);
	if (depot->nr_overflowed >= magazine->capacity) {
		depot->nr_overflowed -= magazine->capacity;
		depot->magazine_demand++;
	}
}

/* Both magazines are full or NULL. Make space in *@loaded, unless neither CPU nor depot has any. */
void pool_depot_load_empty(struct pool_cache *cache, struct pool_depot *depot,
			   struct pool_magazine **loaded, struct pool_magazine **previous)
{
	struct pool_magazine *magazine;

	guard(depot)(depot);
	if (*loaded && pool_layout_is_adapted(cache->layout) &&
	    pool_depot_count_available(depot) * cache->layout->stride >= POOL_MAX_ADAPTED_BYTES)
		return;
	magazine = take_empty_magazine(depot);
	if (magazine)
		rotate_magazines(cache, depot, loaded, previous, magazine);
	else if (*loaded)
		flush_overflow(cache, depot, *loaded);
	if (has_surplus(cache, depot))
		WRITE_ONCE(depot->has_surplus, true);
}

static struct pool_magazine *remove_oldest_magazine(struct pool_depot *depot)
{
	struct pool_magazine *magazine;

	if (!depot->magazines.nr_full)
		return NULL;
	magazine = list_last_entry(&depot->magazines.full_magazines, struct pool_magazine, link);
	pool_magazines_remove(&depot->magazines, magazine);
	return magazine;
}

/* @removed_count objects have left @magazine since remove_oldest_magazine(). */
static void restore_oldest_magazine(struct pool_depot *depot, struct pool_magazine *magazine,
				    unsigned int removed_count, unsigned int *nr_emptied)
{
	depot->nr_checked_out += removed_count;
	pool_magazines_add(&depot->magazines, magazine);
	if (magazine->count)
		list_move_tail(&magazine->link, &depot->magazines.full_magazines);
	else
		++*nr_emptied;
}

/*
 * Return a batch from the least recently used magazine to their chunks. Returns the number of
 * objects, and increments *@nr_emptied if they were its last.
 */
unsigned int pool_depot_flush_oldest(struct pool_cache *cache, struct pool_depot *depot,
				     unsigned int *nr_emptied)
{
	struct pool_magazine *magazine;
	int budget = POOL_BATCH;
	unsigned int count;

	guard(raw_spinlock)(&depot->node.lock);
	magazine = remove_oldest_magazine(depot);
	if (!magazine)
		return 0;
	count = check_in(cache, depot, magazine, &budget);
	restore_oldest_magazine(depot, magazine, count, nr_emptied);
	return count;
}

/* As pool_depot_flush_oldest(), but the caller receives the objects. */
unsigned int pool_depot_take_oldest(struct pool_depot *depot, void **objs, unsigned int max_count,
				    unsigned int *nr_emptied)
{
	struct pool_magazine *magazine;
	unsigned int count;

	guard(raw_spinlock)(&depot->node.lock);
	magazine = remove_oldest_magazine(depot);
	if (!magazine)
		return 0;
	count = pool_magazine_pop(magazine, objs, max_count);
	restore_oldest_magazine(depot, magazine, count, nr_emptied);
	depot->node.sequence++;
	return count;
}

/* Free every undersized magazine, and up to @max_count other empty ones. */
void pool_depot_destroy_magazines(struct pool_cache *cache, struct pool_depot *depot,
				  unsigned int max_count)
{
	struct pool_magazine *magazine;

	for (;;) {
		scoped_guard(raw_spinlock_irqsave, &depot->node.lock) {
			magazine = list_first_entry_or_null(&depot->undersized_magazines,
							    struct pool_magazine, link);
			if (magazine)
				list_del(&magazine->link);
			else if (max_count--)
				magazine = pool_magazines_take_empty(&depot->magazines);
		}
		if (!magazine)
			return;
		pool_magazine_destroy(cache->layout->base, magazine);
	}
}

static bool has_magazine_demand(const struct pool_depot *depot)
{
	return data_race(depot->magazine_demand); /* the next refill corrects a stale value */
}

/*
 * Create up to @max_count of the magazines that frees have lacked. The context must pass
 * pool_may_grow(). Returns whether there was any demand.
 */
bool pool_depot_create_magazines(struct pool_cache *cache, struct pool_depot *depot, gfp_t gfp,
				 size_t max_count)
{
	if (!has_magazine_demand(depot) || cache->layout->region)
		return false;

	pool_enter_allocator();
	if (!list_empty(&depot->undersized_magazines))
		pool_depot_destroy_magazines(cache, depot, 0);
	while (max_count-- && has_magazine_demand(depot)) {
		struct pool_magazine *magazine;

		magazine = pool_magazine_create(cache->layout->base, READ_ONCE(cache->capacity),
						pool_gfp_for_magazine(gfp), depot->node.nid);
		if (!magazine)
			break;
		guard(raw_spinlock_irqsave)(&depot->node.lock);
		pool_magazines_add(&depot->magazines, magazine);
		depot->magazine_demand -= !!depot->magazine_demand;
	}
	pool_exit_allocator();
	return true;
}
