// SPDX-License-Identifier: GPL-2.0
/*
 * pool_free_rcu(). Each CPU chains objects through their rcu_heads, and one chain at a time
 * waits for a grace period. The callback frees the start of the chain. Later calls on that CPU
 * each free at least one more, and the worker frees what they leave.
 *
 * In a queued rcu_head, next is the encoded link, and func is a checksum of the link with the
 * head's offset in its object and RUN_FINI in the low bits, so that corruption is detected
 * before use.
 */
#include <linux/export.h>
#include <linux/hash.h>

#include "base/compat.h"
#include "chunk/marks.h"
#include "core/maintenance.h"
#include "core/nmi.h"

#define OFFSET_MASK (POOL_MAX_SIZE - 1UL)
#define RUN_FINI    (OFFSET_MASK + 1)
#define INFO_MASK   (OFFSET_MASK | RUN_FINI)

/*
 * The callback frees one batch, and after it so does each call to pool_free_rcu(). A push on the
 * fastpath costs 1. A free that takes a lock ends its batch, and may flush only if it is the first.
 */
#define BATCH_COST	  32
#define CHECKED_FREE_COST 3
/* Above this backlog, an allocation waits for a limited time before it grows the pool. */
#define THROTTLE_BYTES	 SZ_8M
#define THROTTLE_TIMEOUT DIV_ROUND_UP(HZ, 20)
/* The queues that share one expedited grace period. Their chains are on the stack. */
#define CPUS_PER_GRACE_PERIOD 16

enum pool_rcu_state {
	POOL_RCU_IDLE,
	POOL_RCU_BUSY,	  /* the context that set this owns the waiting chain */
	POOL_RCU_EXPIRED, /* the waiting chain can be freed */
};

static unsigned long compute_checksum(const struct pool_core *pool, unsigned long link,
				      unsigned long info)
{
	return (((link + pool->layout.secret + info) * GOLDEN_RATIO_PRIME) & ~INFO_MASK) | info;
}

/* Returns false if another pool_free_rcu() of @obj has raced with this one. */
static bool mark_deferred(struct pool_core *pool, struct pool_chunk *chunk, void *obj)
{
	/* Enabling the marks takes a lock, and this pool's tag is outside what readers use. */
	if (pool->nmi) {
		pool_get_tag_address(&pool->cache.config, obj)->value =
			pool_get_free_tag(&pool->cache.config, obj);
		return true;
	}
	if (!pool_chunk_uses_tags(chunk) || chunk->kind == POOL_CHUNK_PROXY) {
		WRITE_ONCE(*pool_get_state_byte(chunk, obj), POOL_SLOT_DEFERRED);
		return true;
	}
	if (unlikely(!(READ_ONCE(chunk->range.depot_tag) & POOL_TAG_HAS_MARKS)))
		pool_chunk_enable_marks(chunk);
	return !test_and_set_bit(pool_get_slot_index(&chunk->range, obj),
				 pool_chunk_get_marks(chunk));
}

static bool has_space_for_head(unsigned int object_size, size_t rcu_offset)
{
	return object_size >= sizeof(struct rcu_head) &&
	       rcu_offset <= object_size - sizeof(struct rcu_head);
}

/* Returns false after it has reported a misuse. */
static bool check_and_mark_deferred(struct pool_core *pool, void *obj, size_t rcu_offset,
				    unsigned long caller)
{
	struct pool_chunk *chunk = pool_find_chunk(&pool->layout, obj);

	if (unlikely(!chunk)) {
		pool_report_invalid_free(pool, obj, caller);
		return false;
	}
	if (!has_space_for_head(min_t(u32, chunk->object_size, POOL_MAX_SIZE), rcu_offset)) {
		pool_report_misuse(&pool->base, POOL_MISUSE_RCU_HEAD, obj, caller);
		return false;
	}
	if (unlikely(pool_get_slot_state(&pool->cache.config, chunk, obj) != POOL_SLOT_LIVE) &&
	    !pool_check_object_live(pool, chunk, obj, caller))
		return false;
	if (likely(mark_deferred(pool, chunk, obj)))
		return true;
	pool_report_misuse(&pool->base, POOL_MISUSE_DOUBLE_FREE, obj, caller);
	return false;
}

/* Some deferred bits of a chunk. */
struct deferred_bits {
	atomic_long_t *word;
	unsigned long mask;
};

/* The chunk of which @obj is a slot, if a free on @cpu needs only its deferred bit and its tag. */
static __always_inline const struct pool_chunk *find_plain_chunk(const struct pool_cpu_cache *cpu,
								 const void *obj)
{
	const struct pool_chunk *chunk =
		container_of(pool_lookup_slot_range(obj), struct pool_chunk, range);

	if (unlikely(!pool_range_has_slot(&chunk->range, obj) ||
		     !pool_cpu_cache_has_deferred_bits(cpu, chunk)))
		return NULL;
	return chunk;
}

static __always_inline struct deferred_bits get_deferred_bit(const struct pool_chunk *chunk,
							     const void *obj)
{
	const unsigned long index = pool_get_slot_index(&chunk->range, obj);
	atomic_long_t *words = pool_chunk_get_marks(chunk);

	return (struct deferred_bits){ words + BIT_WORD(index), BIT_MASK(index) };
}

/* Defer a slot that is plainly live. Returns false, and changes nothing, in any other case. */
static __always_inline bool try_mark_deferred(const struct pool_cpu_cache *cpu, const void *obj,
					      size_t rcu_offset)
{
	const struct pool_chunk *chunk = find_plain_chunk(cpu, obj);
	struct deferred_bits bit;
	long old_bits;

	if (!chunk || unlikely(!has_space_for_head(cpu->fastpath.config.size, rcu_offset)))
		return false;
	bit = get_deferred_bit(chunk, obj);
	old_bits = atomic_long_read_acquire(bit.word); /* as in pool_is_deferred() */
	return likely(!(old_bits & bit.mask) && !pool_has_free_tag(&cpu->fastpath.config, obj) &&
		      atomic_long_try_cmpxchg(bit.word, &old_bits, old_bits | bit.mask));
}

/*
 * Expired objects that are pushed without leaving the fastpath. Nothing can pop them before the
 * exit, so they keep their bits until then, and neighbours share one atomic instruction.
 */
struct push_run {
	struct pool_cpu_cache *cpu;	/* NULL between runs; otherwise preemption is off */
	const struct pool_chunk *chunk; /* of the last object, which saves a lookup */
	struct deferred_bits pushed;
};

static __always_inline void clear_pushed_bits(struct push_run *run)
{
	if (!run->pushed.mask)
		return;
	smp_mb__before_atomic(); /* the tags first; pairs with pool_is_deferred() */
	atomic_long_andnot(run->pushed.mask, run->pushed.word);
	run->pushed.mask = 0;
}

static __always_inline void end_push_run(struct push_run *run)
{
	if (!run->cpu)
		return;
	clear_pushed_bits(run);
	pool_fastpath_cancel(&run->cpu->fastpath);
	preempt_enable();
	*run = (struct push_run){};
}

/* After a failure, the caller must end @run. */
static __always_inline bool try_push_expired(struct pool_core *pool, struct push_run *run,
					     void *obj)
{
	struct pool_fastpath *fastpath;
	struct deferred_bits bit;

	if (!run->cpu) {
		preempt_disable();
		run->cpu = this_cpu_ptr(pool->cache.cpus);
		if (!pool_fastpath_begin(&run->cpu->fastpath))
			return false;
	}
	fastpath = &run->cpu->fastpath;
	if (!run->chunk || !pool_range_has_slot(&run->chunk->range, obj))
		run->chunk = find_plain_chunk(run->cpu, obj);
	if (!run->chunk || !pool_fastpath_can_push(fastpath))
		return false;
	bit = get_deferred_bit(run->chunk, obj);
	if (!pool_try_set_free_tag(&fastpath->config, obj))
		return false;
	pool_fastpath_store(fastpath, fastpath->top, obj);
	if (bit.word != run->pushed.word)
		clear_pushed_bits(run);
	run->pushed = (struct deferred_bits){ bit.word, run->pushed.mask | bit.mask };
	return true;
}

/* Returns whether it needed a lock. */
static noinline bool free_expired(struct pool_core *pool, void *obj, bool may_cache)
{
	atomic_long_t *in_transit = &raw_cpu_ptr(pool->cpus)->in_transit;
	struct pool_chunk *chunk = pool_find_chunk(&pool->layout, obj);
	bool needed_lock;

	if (unlikely(!chunk)) {
		pool_report_invalid_free(pool, obj, _THIS_IP_);
		return true;
	}
	/* pool_mark_free() orders this before the deferred mark ends. See search_transit(). */
	atomic_long_add(pool_get_transit_value(obj), in_transit);
	needed_lock = pool_free_checked(pool, chunk, obj, may_cache, _THIS_IP_);
	atomic_long_sub_return_release(pool_get_transit_value(obj), in_transit);
	return needed_lock;
}

/* Returns its cost. */
static __always_inline unsigned int free_deferred_object(struct pool_core *pool,
							 struct push_run *run, void *obj,
							 bool run_fini, bool is_first)
{
	void (*fini)(void *obj) = run_fini ? READ_ONCE(pool->rcu_fini) : NULL;

	/* It is still marked, so a free of it in fini is refused. Its trailer may be damaged. */
	if (fini && pool_find_chunk(&pool->layout, obj)) {
		end_push_run(run);
		fini(obj);
	}
	if (try_push_expired(pool, run, obj))
		return fini ? CHECKED_FREE_COST : 1;
	end_push_run(run);
	return free_expired(pool, obj, is_first) ? BATCH_COST : CHECKED_FREE_COST;
}

/* Free the start of a chain, and return the rest. */
static struct rcu_head *free_batch(struct pool_core *pool, struct rcu_head *head)
{
	struct push_run run = {};

	for (unsigned int cost = 0; head && cost < BATCH_COST;) {
		unsigned long link = (unsigned long)head->next;
		unsigned long checksum = (unsigned long)head->func;
		void *obj = (void *)head - (checksum & OFFSET_MASK);

		if (unlikely(checksum != compute_checksum(pool, link, checksum & INFO_MASK))) {
			end_push_run(&run);
			/* The rest of the chain is unreachable, and stays live. */
			pool_report_misuse(&pool->base, POOL_MISUSE_LINK, head, _THIS_IP_);
			return NULL;
		}
		head->next = NULL;
		head->func = NULL;
		head = (struct rcu_head *)(link ^ pool_get_link_key(pool->layout.secret, head));
		/* This free overlaps the cache miss on the next link. */
		cost += free_deferred_object(pool, &run, obj, checksum & RUN_FINI, !cost);
	}
	end_push_run(&run);
	return head;
}

static struct pool_core *get_queue_pool(const struct pool_rcu_queue *queue)
{
	return pool_core_from_cpu(&container_of(queue, struct pool_cpu, rcu_queue)->cache);
}

static void handle_grace_period_end(struct rcu_head *rcu);

/* Start a grace period for the queued objects, unless one is in progress. */
static void start_grace_period(struct pool_rcu_queue *queue)
{
	if (unlikely(!pool_may_wake())) {
		pool_worker_request(get_queue_pool(queue), POOL_JOB_RCU);
		return;
	}
	while (READ_ONCE(queue->queued) &&
	       atomic_cmpxchg(&queue->state, POOL_RCU_IDLE, POOL_RCU_BUSY) == POOL_RCU_IDLE) {
		struct rcu_head *chain = xchg(&queue->queued, NULL);

		if (chain) {
			WRITE_ONCE(queue->waiting, chain);
			queue->nr_taken = data_race(queue->nr_queued); /* only an estimate */
			call_rcu_hurry(&queue->rcu, handle_grace_period_end);
			return;
		}
		atomic_xchg(&queue->state, POOL_RCU_IDLE);
	}
}

/*
 * Free a batch of the expired chain, which the caller owns, and give it up.
 * The caller is in an RCU read-side section, so a destroyed pool outlives its last free.
 */
static void free_expired_objects(struct pool_rcu_queue *queue)
{
	struct pool_core *pool = get_queue_pool(queue);
	struct rcu_head *rest = free_batch(pool, xchg(&queue->waiting, NULL));

	if (rest) {
		WRITE_ONCE(queue->waiting, rest);
		atomic_set_release(&queue->state, POOL_RCU_EXPIRED);
		pool_worker_request(pool, POOL_JOB_RCU);
		return;
	}
	WRITE_ONCE(queue->nr_freed, queue->nr_taken);
	/* Pairs with the cmpxchg of a push: it sees this store, or this sees its object. */
	atomic_xchg(&queue->state, POOL_RCU_IDLE);
	start_grace_period(queue);
}

static void handle_grace_period_end(struct rcu_head *rcu)
{
	free_expired_objects(container_of(rcu, struct pool_rcu_queue, rcu));
}

/*
 * Returns false if no chain has expired, or another context is freeing it. Needs preemption or
 * softirqs off, because a descheduled owner would keep every other context from freeing.
 */
static bool try_free_expired_batch(struct pool_rcu_queue *queue)
{
	int state = POOL_RCU_EXPIRED;

	if (atomic_read(&queue->state) != state ||
	    !atomic_try_cmpxchg(&queue->state, &state, POOL_RCU_BUSY))
		return false;
	free_expired_objects(queue);
	return true;
}

/* The context of an RCU callback, which is the one that fini is promised. */
DEFINE_LOCK_GUARD_0(rcu_callback, local_bh_disable(); rcu_read_lock(), rcu_read_unlock();
		    local_bh_enable())

/* Finish the chains that were too long for a callback, and start those that wait. May sleep. */
void pool_rcu_free_remaining(struct pool_core *pool)
{
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		struct pool_rcu_queue *queue = &per_cpu_ptr(pool->cpus, cpu_id)->rcu_queue;
		bool has_more = true;

		while (has_more) {
			scoped_guard(rcu_callback)
				has_more = try_free_expired_batch(queue);
			cond_resched();
		}
		scoped_guard(preempt)
			start_grace_period(queue);
	}
}

static bool is_queue_idle(const struct pool_rcu_queue *queue)
{
	/* Pairs with start_grace_period(), which sets the state before it takes the queue. */
	return !smp_load_acquire(&queue->queued) &&
	       atomic_read_acquire(&queue->state) == POOL_RCU_IDLE;
}

static bool has_chain(const struct pool_rcu_queue *queue)
{
	return READ_ONCE(queue->queued) || READ_ONCE(queue->waiting);
}

static void free_chains_expedited(struct pool_core *pool, struct rcu_head **chains,
				  unsigned int count)
{
	if (count)
		synchronize_rcu_expedited();
	for (unsigned int i = 0; i < count; i++) {
		while (chains[i]) {
			scoped_guard(rcu_callback)
				chains[i] = free_batch(pool, chains[i]);
			cond_resched();
		}
	}
}

/*
 * An expedited grace period does not advance callbacks, so this takes the chains away from theirs.
 * The owner of the waiting chain takes it with xchg too, and then finds it empty.
 */
static void run_hurry_work(struct work_struct *work)
{
	struct pool_core *pool = container_of(work, struct pool_core, rcu_hurry_work);
	struct rcu_head *chains[2 * CPUS_PER_GRACE_PERIOD];
	unsigned int count = 0;
	int cpu_id;

	/* The exchanges below order this store for has_deferred_objects(). */
	WRITE_ONCE(pool->rcu_hurry_has_objects, true);
	for_each_possible_cpu(cpu_id) {
		struct pool_rcu_queue *queue = &per_cpu_ptr(pool->cpus, cpu_id)->rcu_queue;

		if (!has_chain(queue))
			continue;
		chains[count++] = xchg(&queue->waiting, NULL);
		chains[count++] = xchg(&queue->queued, NULL);
		if (count == ARRAY_SIZE(chains)) {
			free_chains_expedited(pool, chains, count);
			count = 0;
		}
	}
	free_chains_expedited(pool, chains, count);
	smp_store_release(&pool->rcu_hurry_has_objects, false); /* see has_deferred_objects() */
}

void pool_rcu_init(struct pool_core *pool)
{
	INIT_WORK(&pool->rcu_hurry_work, run_hurry_work);
}

/* False proves that every object that was in pool_free_rcu() before the call has been freed. */
static bool has_deferred_objects(const struct pool_core *pool)
{
	int cpu_id;

	for_each_possible_cpu(cpu_id)
		if (!is_queue_idle(&per_cpu_ptr(pool->cpus, cpu_id)->rcu_queue))
			return true;
	/* Pairs with run_hurry_work(), which sets it before it empties a queue. */
	return smp_load_acquire(&pool->rcu_hurry_has_objects);
}

/* Expedite the objects in pool_free_rcu(), without waiting. Returns whether any may be left. */
bool pool_hurry_rcu_frees(struct pool_core *pool)
{
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		if (has_chain(&per_cpu_ptr(pool->cpus, cpu_id)->rcu_queue)) {
			queue_work(pool_wq, &pool->rcu_hurry_work);
			return true;
		}
	}
	return has_deferred_objects(pool);
}

/* An estimate of the objects in pool_free_rcu(). */
unsigned long pool_count_rcu_backlog(const struct pool_core *pool)
{
	long count = 0;
	int cpu_id;

	if (!READ_ONCE(pool->uses_rcu_free))
		return 0;
	for_each_possible_cpu(cpu_id) {
		const struct pool_rcu_queue *queue = &per_cpu_ptr(pool->cpus, cpu_id)->rcu_queue;

		/* run_hurry_work() does not count what it frees. */
		if (!is_queue_idle(queue))
			count += (int)data_race(queue->nr_queued - queue->nr_freed); /* see above */
	}
	return max(count, 0L);
}

/*
 * For a caller that may sleep, and would otherwise grow the pool: a pool allocates faster than
 * slab, and would accumulate more in each grace period. Returns whether it waited.
 */
bool pool_throttle_rcu_backlog(const struct pool_core *pool)
{
	const unsigned long max_backlog = THROTTLE_BYTES / pool->layout.stride;
	const unsigned long deadline = jiffies + THROTTLE_TIMEOUT;
	bool waited = false;

	if (pool->layout.region || atomic_long_read(&pool->base.bytes_held) < THROTTLE_BYTES)
		return false;
	for (; pool_count_rcu_backlog(pool) > max_backlog && time_before(jiffies, deadline);
	     waited = true)
		schedule_timeout_uninterruptible(1);
	return waited;
}

/* Whether this caller may free other objects. A fini could need a lock that it holds. */
static bool may_assist(const struct pool_core *pool)
{
	return !READ_ONCE(pool->uses_rcu_fini) && !pool_must_be_lockless(pool);
}

/* Entered with preemption off. */
static noinline void maintain_queue(struct pool_core *pool, struct pool_rcu_queue *queue,
				    bool was_empty)
{
	if (was_empty)
		start_grace_period(queue);
	if (may_assist(pool))
		try_free_expired_batch(queue);
	preempt_enable();
}

/* Entered with preemption off, for a marked @obj. The common case makes no call. */
static __always_inline void queue_object(struct pool_core *pool, void *obj, unsigned long info)
{
	struct pool_rcu_queue *queue = &this_cpu_ptr(pool->cpus)->rcu_queue;
	struct rcu_head *head = obj + (info & OFFSET_MASK), *first = READ_ONCE(queue->queued);

	if (unlikely(!READ_ONCE(pool->uses_rcu_free)))
		WRITE_ONCE(pool->uses_rcu_free, true);
	/* A caller that misses this in may_assist() is a reader, so @obj cannot expire under it. */
	if ((info & RUN_FINI) && unlikely(!READ_ONCE(pool->uses_rcu_fini)))
		WRITE_ONCE(pool->uses_rcu_fini, true);
	do {
		unsigned long link = (unsigned long)first ^
				     pool_get_link_key(pool->layout.secret, head);

		head->next = (struct rcu_head *)link;
		head->func = (rcu_callback_t)compute_checksum(pool, link, info);
	} while (!try_cmpxchg(&queue->queued, &first, head));
	/* After the push, for pool_rcu_barrier(). An interrupt may lose an increment. */
	data_race(queue->nr_queued++);

	if (!first || atomic_read(&queue->state) == POOL_RCU_EXPIRED)
		return maintain_queue(pool, queue, !first);
	preempt_enable();
}

/* Entered with preemption off. */
static noinline void check_and_queue(struct pool_core *pool, void *obj, size_t rcu_offset,
				     unsigned long fini_flag, unsigned long caller)
{
	if (!pool_refuse_nmi(&pool->base, obj, caller) &&
	    check_and_mark_deferred(pool, obj, rcu_offset, caller))
		return queue_object(pool, obj, rcu_offset | fini_flag);
	preempt_enable();
}

/* Free @obj, which is not NULL, after a grace period and after pool->rcu_fini if @run_fini. */
void pool_core_free_rcu(struct pool_core *pool, void *obj, size_t rcu_offset, bool run_fini,
			unsigned long caller)
{
	const unsigned long fini_flag = run_fini ? RUN_FINI : 0;

	preempt_disable();
	if (unlikely(in_nmi()) ||
	    !try_mark_deferred(this_cpu_ptr(pool->cache.cpus), obj, rcu_offset))
		return check_and_queue(pool, obj, rcu_offset, fini_flag, caller);
	queue_object(pool, obj, rcu_offset | fini_flag);
}

void pool_free_deferred(struct pool_fastpath __percpu *fastpath, void *obj, size_t rcu_offset)
{
	if (likely(obj))
		pool_core_free_rcu(pool_core_from_fastpath(fastpath), obj, rcu_offset, false,
				   _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_free_deferred);

static unsigned long count_rcu_calls(const struct pool_core *pool)
{
	unsigned long count = 0;
	int cpu_id;

	for_each_possible_cpu(cpu_id) {
		/* Only a change matters, which a lost increment does not hide. */
		count += data_race(per_cpu_ptr(pool->cpus, cpu_id)->rcu_queue.nr_queued);
	}
	return count;
}

/* Wait until everything that was queued has been freed, including what a fini queues. */
void pool_rcu_barrier(struct pool_core *pool)
{
	unsigned long nr_calls;

	do {
		nr_calls = count_rcu_calls(pool);
		while (has_deferred_objects(pool)) {
			rcu_barrier();
			pool_rcu_free_remaining(pool);
			flush_work(&pool->rcu_hurry_work);
		}
	} while (nr_calls != count_rcu_calls(pool));
}
