// SPDX-License-Identifier: GPL-2.0
/*
 * POOL_NMI_SAFE: the stock, which holds as many objects as the reserve does. It cannot be the
 * reserve itself, because a lockless pop cannot test the limit. So its objects count against the
 * limit in advance, as those in a CPU cache do, and other callers steal them at the limit.
 */
#include <linux/log2.h>

#include "base/gfp.h"
#include "core/maintenance.h"
#include "core/nmi.h"

/* The work of one batch, all of which an irq_work does with interrupts off. */
#define MAX_REFILLED 24 /* from the pool to the stock */
#define MAX_RECYCLED 32 /* from nmi->returned to the stock */
#define MAX_RELEASED 4	/* from either to the pool */
/* The entries that a resize copies in one critical section. */
#define MAX_COPIED 256

static void **get_entry(struct pool_stock_ring *ring, unsigned long index)
{
	return &ring->objs[index & (ring->capacity - 1)];
}

static struct pool_stock_ring *get_ring_locked(struct pool_core *pool)
{
	return rcu_dereference_protected(pool->nmi->ring, lockdep_is_held(&pool->lock));
}

/* Needs interrupts off. It never waits for another context, so NMIs may nest in it anywhere. */
void *pool_stock_pop(struct pool_nmi *nmi)
{
	unsigned long head = READ_ONCE(nmi->head);
	void *obj;

	do {
		/* Pairs with the cmpxchg of the pop that set head: tail is no older than head. */
		smp_rmb();
		/* Pairs with pool_stock_put(), for the entry and for the ring that it is in. */
		if (head == smp_load_acquire(&nmi->tail))
			return NULL;
		obj = READ_ONCE(*get_entry(rcu_dereference_sched(nmi->ring), head));
	} while (!try_cmpxchg(&nmi->head, &head, head + 1));
	return obj;
}

/* An upper bound while pops run. */
unsigned long pool_stock_count(const struct pool_nmi *nmi)
{
	/* Pairs with the cmpxchg of a pop, which has read its entry and an older tail. */
	const unsigned long head = smp_load_acquire(&nmi->head);

	return READ_ONCE(nmi->tail) - head;
}

/* Negative if the stock holds too many objects for the reserve, or for a lowered limit. */
static long get_deficit(struct pool_core *pool)
{
	const struct pool_stock_ring *ring = get_ring_locked(pool);
	const long count = pool_stock_count(pool->nmi), headroom = pool_get_limit_headroom(pool);
	long target = min(pool->reserve.target, ring ? ring->capacity : 0);

	if (pool->fastpath_disable_mask & POOL_DISABLE_DESTROYED)
		target = 0;
	return headroom < 0 ? min(target - count, max(headroom, -count)) : target - count;
}

/* Returns false if the stock does not need @obj, which is checked out and has its free tag. */
bool pool_stock_put(struct pool_core *pool, void *obj)
{
	struct pool_nmi *nmi = pool->nmi;
	long deficit = nmi ? get_deficit(pool) : 0;

	if (deficit <= 0)
		return false;
	WRITE_ONCE(*get_entry(get_ring_locked(pool), nmi->tail), obj);
	smp_store_release(&nmi->tail, nmi->tail + 1); /* see pool_stock_pop() */
	if (deficit == 1)
		pool_enable_fastpath(pool, POOL_DISABLE_STOCK_LOW);
	return true;
}

/* pool->lock makes this the only consumer, as llist_del_first() requires. */
static void *take_returned_object(struct pool_core *pool)
{
	struct llist_node *link = llist_del_first(&pool->nmi->returned);

	lockdep_assert_held(&pool->lock);
	return link ? pool_nmi_get_object(pool, link) : NULL;
}

/* Make headroom for a caller at the limit. Returns false if no object was left to steal. */
bool pool_stock_steal(struct pool_core *pool, struct pool_slowpath *path, size_t max_count)
{
	unsigned int count = 0;
	void *obj;

	if (!pool->nmi)
		return false;
	while (count < min_t(size_t, max_count, MAX_RELEASED) &&
	       (obj = take_returned_object(pool) ?: pool_stock_pop(pool->nmi))) {
		pool_return_to_chunk(pool, path, obj);
		count++;
	}
	if (count && get_deficit(pool) > 0) {
		pool_disable_fastpath(pool, POOL_DISABLE_STOCK_LOW);
		/* The request may still fail, and leave the headroom unused. */
		path->needs_worker = true;
	}
	return count;
}

/* Move a batch of the returned and surplus objects on. Returns whether any is left. */
static bool release_batch(struct pool_core *pool)
{
	void *objs[MAX_RELEASED], *obj;
	struct pool_request req = { .objs = objs, .caller = _THIS_IP_ };
	struct pool_slowpath path;
	bool has_more;

	pool_slowpath_lock(pool, &path, true);
	for (unsigned int i = 0; i < MAX_RECYCLED && req.filled_count < MAX_RELEASED; i++) {
		obj = take_returned_object(pool);
		if (!obj)
			break;
		if (pool->nr_waiters || !pool_stock_put(pool, obj))
			objs[req.filled_count++] = obj;
	}
	while (req.filled_count < MAX_RELEASED && get_deficit(pool) < 0 &&
	       (obj = pool_stock_pop(pool->nmi)))
		objs[req.filled_count++] = obj;
	has_more = !llist_empty(&pool->nmi->returned) || get_deficit(pool) < 0;
	pool_slowpath_unlock(pool, &path);

	pool_rollback_request(pool, &req);
	return has_more;
}

/* A request is all or none, so it asks for no more than the headroom. */
static size_t choose_refill_count(struct pool_core *pool, long min_count)
{
	long deficit;

	guard(pool_state)(pool);
	deficit = get_deficit(pool);
	if (deficit <= 0)
		pool_enable_fastpath(pool, POOL_DISABLE_STOCK_LOW);
	if (pool->fastpath_disable_mask & POOL_DISABLE_DESTROYED)
		return 0;
	if (deficit <= 0)
		return pool_get_limit_headroom(pool) > 0 ? min_count : 0;
	return clamp_t(long, min(deficit, pool_get_limit_headroom(pool)), 1, MAX_REFILLED);
}

/*
 * Move a batch from the pool to the stock. If that is full, @min_count objects are still taken and
 * put back. Returns POOL_COMPLETE if it is full, POOL_RETRY after progress, or else the cause.
 */
static enum pool_result refill_batch(struct pool_core *pool, gfp_t gfp, long min_count)
{
	void *objs[MAX_REFILLED];
	struct pool_request req = {
		.objs = objs,
		.requested_count = choose_refill_count(pool, min_count),
		.gfp = pool_gfp_no_emergency(gfp),
		.nid = NUMA_NO_NODE,
		.caller = _THIS_IP_,
		.for_stock = true,
	};
	const bool may_block = gfpflags_allow_blocking(gfp);
	struct pool_slowpath path;
	enum pool_result result;

	if (!req.requested_count)
		return POOL_COMPLETE;
	result = pool_fill_request(pool, &req, may_block ? req.gfp : 0);

	pool_slowpath_lock(pool, &path, true);
	while (req.filled_count && pool_stock_put(pool, objs[req.filled_count - 1]))
		req.filled_count--;
	if (get_deficit(pool) <= 0) {
		result = POOL_COMPLETE;
	} else if (result == POOL_COMPLETE) {
		result = POOL_RETRY;
	} else if ((may_block || result != POOL_NO_MEMORY) &&
		   !(pool->fastpath_disable_mask & POOL_DISABLE_STOCK_LOW)) {
		/* Only frees can refill it. The retry finds those that preceded this. */
		pool_disable_fastpath(pool, POOL_DISABLE_STOCK_LOW);
		result = POOL_RETRY;
	}
	pool_slowpath_unlock(pool, &path);

	pool_rollback_request(pool, &req);
	return result;
}

/*
 * For an irq_work. The object that passes through this CPU's cache loads and enables it, so that
 * later NMIs stay on the fastpath. Returns whether another batch would make progress.
 */
bool pool_stock_run_batch(struct pool_core *pool)
{
	const bool has_more = release_batch(pool);
	const enum pool_result result = refill_batch(pool, POOL_GFP_HELD_ONLY, 1);

	if (result == POOL_NO_MEMORY)
		pool_worker_request(pool, POOL_JOB_RUN);
	return has_more || result == POOL_RETRY;
}

/* Bring the stock to its target. Returns POOL_COMPLETE, or why it is still low. */
enum pool_result pool_stock_balance(struct pool_core *pool, gfp_t gfp)
{
	enum pool_result result = POOL_COMPLETE;

	while (pool->nmi) {
		const bool has_more = release_batch(pool);

		result = refill_batch(pool, gfp, 0);
		if (!has_more && result != POOL_RETRY)
			break;
		cond_resched();
	}
	return result;
}

static unsigned long choose_capacity(const struct pool_core *pool)
{
	return roundup_pow_of_two(READ_ONCE(pool->reserve.target) ?: 1);
}

/*
 * Copy a batch of entries from index *@next on, and after the last, exchange *@ring with the one in
 * use. Entries keep their indexes, so a concurrent pop may read either ring. Returns false when
 * done, which is at once if a concurrent change has made *@ring unsuitable.
 */
static bool copy_and_swap_ring(struct pool_core *pool, struct pool_stock_ring **ring,
			       unsigned long *next)
{
	struct pool_nmi *nmi = pool->nmi;
	struct pool_stock_ring *old;
	unsigned long count;

	guard(raw_spinlock_irqsave)(&pool->lock);
	old = get_ring_locked(pool);
	count = pool_stock_count(nmi);
	if ((*ring)->capacity != choose_capacity(pool) || count > (*ring)->capacity)
		return false;
	*next = nmi->tail - min(nmi->tail - *next, count);
	for (unsigned int i = 0; i < MAX_COPIED && *next != nmi->tail; i++, ++*next)
		*get_entry(*ring, *next) = *get_entry(old, *next);
	if (*next != nmi->tail)
		return true;
	rcu_assign_pointer(nmi->ring, *ring);
	*ring = old;
	return false;
}

static size_t get_ring_bytes(unsigned long capacity)
{
	return size_add(sizeof(struct pool_stock_ring), size_mul(capacity, sizeof(void *)));
}

static int replace_ring(struct pool_core *pool)
{
	const unsigned long capacity = choose_capacity(pool);
	unsigned long next = READ_ONCE(pool->nmi->head);
	struct pool_stock_ring *ring;

	scoped_guard(rcu) {
		ring = rcu_dereference(pool->nmi->ring);
		if (ring && ring->capacity == capacity)
			return 0;
	}
	ring = kvzalloc(get_ring_bytes(capacity), POOL_GFP_NO_OOM);
	if (!ring || !pool_charge(&pool->base, get_ring_bytes(capacity))) {
		kvfree(ring);
		return -ENOMEM;
	}
	ring->capacity = capacity;
	while (copy_and_swap_ring(pool, &ring, &next))
		cond_resched();
	if (ring) {
		pool_uncharge(&pool->base, get_ring_bytes(ring->capacity));
		kvfree_rcu(ring, rcu);
	}
	return 0;
}

/* Follow a change of the reserve. Returns 0 or -ENOMEM. At the limit, frees complete the stock. */
int pool_stock_resize(struct pool_core *pool)
{
	if (!pool->nmi)
		return 0;
	while (release_batch(pool))
		cond_resched();
	if (replace_ring(pool) || pool_stock_balance(pool, POOL_GFP_NO_OOM) == POOL_NO_MEMORY)
		return -ENOMEM;
	return 0;
}
