/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fastpath, and the leading fields of the structures that it reads. Nothing here is API.
 * It does not use the names of pool.h, which a file that includes pool_slab.h may define itself.
 */
#ifndef _POOL_FASTPATH_H
#define _POOL_FASTPATH_H

#include <linux/bitops.h>
#include <linux/debug_locks.h>
#include <linux/gfp.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/prefetch.h>
#include <linux/rcupdate.h>
#include <linux/sched/mm.h>
#include <linux/string.h>

/*
 * Clients compile in the layouts of this file, struct pool_opts and struct
 * pool_stats. Renumber this symbol when one changes: a client built before
 * the change then fails to load.
 */
#define POOL_LAYOUT_SYMBOL pool_layout_4
extern const char POOL_LAYOUT_SYMBOL;
static const char *const pool_layout_needed __used = &POOL_LAYOUT_SYMBOL;

/* A pop prefetches the object of the pop that comes this many calls later. */
#define POOL_PREFETCH_DISTANCE 16

/* Whether the fastpath, too, checks the context of its caller. */
#define POOL_CHECKS_CONTEXT (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) || IS_ENABLED(CONFIG_LOCKDEP))

#ifdef POOL_OUT_OF_LINE
#define POOL_CALLS_ARE_OUT_OF_LINE true
#else
#define POOL_CALLS_ARE_OUT_OF_LINE false
#endif

/* The properties of a pool that the fastpath reads. */
struct pool_fastpath_config {
	u64 tag_key; /* see pool_get_free_tag() */
	unsigned int size;
	u16 tag_offset;
	bool init_on_alloc;
	bool constructed;
	const void *parent; /* the heap that this pool is a subpool of, if any */
};

/*
 * The lockless view of a CPU's loaded magazine: a stack from stack_base up to top. Another CPU
 * disables it by moving stack_base above, and stack_limit below, every address. Frees need no
 * counter, because they follow from allocs and the stack depth.
 *
 * A client's pool handle is the per-CPU pointer to this structure, so a call needs no load to
 * find it, and reads no other cache line of the pool.
 */
struct pool_fastpath {
	void **top;
	void **plain_base; /* stack_base, or above every address if objects need zeroing */
	void **stack_limit;
	unsigned long depot_tag; /* a free must be from a slot range with this tag */
	unsigned long allocs;
	/*
	 * 1, less the calls of this CPU that are between pool_fastpath_begin() and their end. Only
	 * the outermost may use the magazine. A bool would slow each call by half on AMD Zen 3.
	 */
	int available;
	bool nmi_safe;			   /* read only with POOL_CHECKS_CONTEXT */
	bool uses_tags, has_deferred_bits; /* of the layout; read only out of line */
	struct pool_fastpath_config config;
	void **stack_base; /* POOL_PREFETCH_DISTANCE entries below it can be read */
};

/*
 * The slots of a chunk. The upper bits of depot_tag identify its depot, or are 0 to send its
 * frees to the slow path. The lower bits are the number of trailing zeros in the stride, which
 * saves each free a load.
 */
struct pool_slot_range {
	unsigned long base;
	unsigned long inverse; /* of the stride's odd factor, modulo the word size */
	unsigned long depot_tag;
	unsigned long nr_slots;
	struct pool_fastpath __percpu *fastpath;
};

#define POOL_TAG_SHIFT_MASK (BITS_PER_LONG - 1UL)
/* The descriptor records which objects are freed, so a free has to take the slow path. */
#define POOL_TAG_HAS_MARKS (POOL_TAG_SHIFT_MASK + 1)

#define POOL_LEAF_BITS	8
#define POOL_LEAF_PAGES BIT(POOL_LEAF_BITS)

/*
 * The page map has two levels. No entry is NULL, and any address selects some slot range, so
 * the result must be checked with pool_range_has_slot().
 */
struct pool_map_leaf {
	struct pool_slot_range __rcu *ranges[POOL_LEAF_PAGES];
};

struct pool_map {
	unsigned long mask;
	struct pool_map_leaf __rcu *leaves[];
};

extern struct pool_map __rcu *pool_map_root;

void *pool_alloc_slow(struct pool_fastpath __percpu *fastpath, gfp_t gfp);
void pool_free_slow(struct pool_fastpath __percpu *fastpath, void *obj);
void *pool_continue_alloc(struct pool_fastpath *fastpath, gfp_t gfp);
void pool_continue_free(struct pool_fastpath *fastpath, void *obj);
void pool_free_deferred(struct pool_fastpath __percpu *fastpath, void *obj, size_t rcu_offset);
void *pool_fastpath_zero(const struct pool_fastpath *fastpath, void *obj)
	__attribute__((returns_nonnull));

/* Needs preemption off or rcu_read_lock(). A loop keeps @mask, that of @map, in a register. */
static __always_inline struct pool_slot_range *pool_map_lookup(const struct pool_map *map,
							       unsigned long mask, const void *addr)
{
	unsigned long page = (unsigned long)addr >> PAGE_SHIFT;
	const struct pool_map_leaf *leaf;
	unsigned long in_leaf;

	/* Otherwise the compiler shifts a second copy of the address. */
	OPTIMIZER_HIDE_VAR(page);
	in_leaf = page % POOL_LEAF_PAGES;
	OPTIMIZER_HIDE_VAR(in_leaf);
	leaf = rcu_dereference_raw(map->leaves[(page >> POOL_LEAF_BITS) & mask]);
	return rcu_dereference_raw(leaf->ranges[in_leaf]);
}

static __always_inline struct pool_slot_range *pool_lookup_slot_range(const void *addr)
{
	const struct pool_map *map = rcu_dereference_raw(pool_map_root);

	return pool_map_lookup(map, map->mask, addr);
}

/*
 * Exact division by the stride. Multiplying by an odd number and rotating is
 * one-to-one on words and takes i * stride to i, so no other offset can come
 * out below nr_slots: one comparison tests both range and alignment.
 */
static __always_inline unsigned long pool_divide_by_stride(const struct pool_slot_range *range,
							   unsigned long depot_tag, const void *obj)
{
	unsigned long product = ((unsigned long)obj - range->base) * range->inverse;
	unsigned int shift = depot_tag & POOL_TAG_SHIFT_MASK;

	return BITS_PER_LONG == 64 ? ror64(product, shift) : ror32(product, shift);
}

static __always_inline unsigned long pool_get_slot_index(const struct pool_slot_range *range,
							 const void *obj)
{
	return pool_divide_by_stride(range, data_race(range->depot_tag), obj); /* constant bits */
}

static __always_inline bool pool_range_has_slot(const struct pool_slot_range *range,
						const void *obj)
{
	return pool_get_slot_index(range, obj) < range->nr_slots;
}

/* A slot may be less aligned than its tag. */
struct pool_free_tag {
	u64 value;
} __packed __attribute__((may_alias));

/*
 * A slot holds this value at config->tag_offset from its free until its next allocation. A free
 * that finds it there takes the slow path, which decides whether it is a double free.
 */
static __always_inline u64 pool_get_free_tag(const struct pool_fastpath_config *config,
					     const void *obj)
{
	return config->tag_key ^ (unsigned long)obj;
}

static __always_inline struct pool_free_tag *
pool_get_tag_address(const struct pool_fastpath_config *config, const void *obj)
{
	return (struct pool_free_tag *)(obj + config->tag_offset);
}

static __always_inline bool pool_has_free_tag(const struct pool_fastpath_config *config,
					      const void *obj)
{
	return unlikely(pool_get_tag_address(config, obj)->value == pool_get_free_tag(config, obj));
}

static __always_inline void pool_clear_free_tag(const struct pool_fastpath_config *config,
						void *obj)
{
	pool_get_tag_address(config, obj)->value = 0;
}

/* Returns false, and changes nothing, if @obj has its tag already. */
static __always_inline bool pool_try_set_free_tag(const struct pool_fastpath_config *config,
						  void *obj)
{
	if (pool_has_free_tag(config, obj))
		return false;
	debug_check_no_locks_freed(obj, config->size);
	pool_get_tag_address(config, obj)->value = pool_get_free_tag(config, obj);
	return true;
}

/* Other kernels do not pay for the test: an NMI that stays on the fastpath is harmless. */
static __always_inline bool pool_fastpath_allows_context(const struct pool_fastpath *fastpath)
{
	return !POOL_CHECKS_CONTEXT || !in_nmi() || fastpath->nmi_safe;
}

/*
 * Needs preemption off. Returns whether the caller may use the magazine. If so it ends with
 * pool_fastpath_exit(), and either way it may end with pool_fastpath_cancel().
 *
 * An interrupt restores the counter, so the decrement need not be atomic. Here and below,
 * data_race() stands where READ_ONCE() would cost a separate load instruction.
 */
static __always_inline bool pool_fastpath_begin(struct pool_fastpath *fastpath)
{
	if (unlikely(data_race(--fastpath->available != 0))) /* see above */
		return false;
	barrier();
	return pool_fastpath_allows_context(fastpath);
}

static __always_inline void pool_fastpath_cancel(struct pool_fastpath *fastpath)
{
	barrier();
	data_race(fastpath->available++); /* as in pool_fastpath_begin() */
}

static __always_inline void pool_fastpath_exit(struct pool_fastpath *fastpath)
{
	barrier();
	WRITE_ONCE(fastpath->available, 1);
}

/* After pool_fastpath_begin(): what it returned. */
static __always_inline bool pool_fastpath_has_entered(const struct pool_fastpath *fastpath)
{
	return likely(!data_race(fastpath->available)) && /* as in pool_fastpath_begin() */
	       pool_fastpath_allows_context(fastpath);
}

/* On the owning CPU: whether the caller has interrupted a call that may be using the magazine. */
static __always_inline bool pool_fastpath_is_busy(const struct pool_fastpath *fastpath)
{
	return unlikely(READ_ONCE(fastpath->available) <= 0);
}

/* As pool_fastpath_begin(), but a failure needs no further call. */
static __always_inline bool pool_fastpath_enter(struct pool_fastpath *fastpath)
{
	if (pool_fastpath_begin(fastpath))
		return true;
	pool_fastpath_cancel(fastpath);
	return false;
}

/* After the objects have left the stack, so that a reader computes too few frees, not too many. */
static __always_inline void pool_fastpath_count_allocs(struct pool_fastpath *fastpath, size_t count)
{
	barrier();
	data_race(fastpath->allocs += count); /* other CPUs read it for statistics */
}

/* Pop from @top, which has passed its bounds check, and exit. */
static __always_inline void *pool_fastpath_finish_pop(struct pool_fastpath *fastpath, void **top)
{
	void *obj = *--top;

	prefetchw(top[-POOL_PREFETCH_DISTANCE]);
	WRITE_ONCE(fastpath->top, top);
	pool_fastpath_count_allocs(fastpath, 1);
	pool_fastpath_exit(fastpath);
	/* Lets the compiler drop the caller's test for failure. */
	if (!obj)
		__builtin_unreachable();
	return obj;
}

static __always_inline void pool_fastpath_store(struct pool_fastpath *fastpath, void **top,
						void *obj)
{
	*top = obj;
	WRITE_ONCE(fastpath->top, top + 1);
}

static __always_inline void pool_fastpath_finish_push(struct pool_fastpath *fastpath, void **top,
						      void *obj)
{
	pool_fastpath_store(fastpath, top, obj);
	pool_fastpath_exit(fastpath);
}

/* A drain changes a bound at any time, and then waits for a grace period. */
static __always_inline bool pool_fastpath_can_pop(const struct pool_fastpath *fastpath)
{
	return likely(fastpath->top > data_race(fastpath->stack_base)); /* see above */
}

static __always_inline bool pool_fastpath_can_push(const struct pool_fastpath *fastpath)
{
	return likely(fastpath->top < data_race(fastpath->stack_limit)); /* as in the pop */
}

static __always_inline bool pool_fastpath_pop_untagged(struct pool_fastpath *fastpath, void **obj)
{
	if (!pool_fastpath_begin(fastpath) || !pool_fastpath_can_pop(fastpath)) {
		pool_fastpath_cancel(fastpath);
		return false;
	}
	*obj = pool_fastpath_finish_pop(fastpath, fastpath->top);
	return true;
}

static __always_inline bool pool_fastpath_pop(struct pool_fastpath *fastpath, void **obj)
{
	if (!pool_fastpath_pop_untagged(fastpath, obj))
		return false;
	pool_clear_free_tag(&fastpath->config, *obj);
	return true;
}

/* Unless the caller @has_set_tag, this sets it, and refuses an object that has it. */
static __always_inline bool pool_fastpath_push(struct pool_fastpath *fastpath, void *obj,
					       bool has_set_tag)
{
	if (pool_fastpath_begin(fastpath) && pool_fastpath_can_push(fastpath)) {
		void **top = fastpath->top;

		if (has_set_tag || pool_try_set_free_tag(&fastpath->config, obj)) {
			pool_fastpath_finish_push(fastpath, top, obj);
			return true;
		}
	}
	pool_fastpath_cancel(fastpath);
	return false;
}

/* In other kernels might_alloc() only reschedules, which the slow path does. */
static __always_inline void pool_might_alloc(gfp_t gfp)
{
	if (POOL_CHECKS_CONTEXT)
		might_alloc(gfp);
}

/* Whether a cached object can serve @gfp. With a constant @gfp this folds away. */
static __always_inline bool pool_gfp_is_cacheable(const struct pool_fastpath_config *config,
						  gfp_t gfp)
{
	return !(gfp & (GFP_ZONEMASK | __GFP_ACCOUNT)) &&
	       !((gfp & __GFP_ZERO) && config->constructed);
}

static __always_inline bool pool_needs_zeroing(const struct pool_fastpath_config *config, gfp_t gfp)
{
	return (gfp & __GFP_ZERO) || config->init_on_alloc;
}

/* Word stores, because for larger sizes the compiler emits a slow string instruction. */
static __always_inline void pool_zero_32(void *address)
{
	__builtin_memset(address, 0, 8);
	__builtin_memset(address + 8, 0, 8);
	__builtin_memset(address + 16, 0, 8);
	__builtin_memset(address + 24, 0, 8);
}

#define POOL_INLINE_ZERO_MAX 128

static __always_inline void *pool_zero_small(void *obj, size_t size)
{
	if (size >= 32) {
		if (size > 32)
			pool_zero_32(obj);
		if (size > 64)
			pool_zero_32(obj + 32);
		if (size > 96)
			pool_zero_32(obj + 64);
		pool_zero_32(obj + size - 32);
	} else if (size >= 16) {
		__builtin_memset(obj, 0, 16);
		__builtin_memset(obj + size - 16, 0, 16);
	} else if (size >= 8) {
		__builtin_memset(obj, 0, 8);
		__builtin_memset(obj + size - 8, 0, 8);
	} else {
		memset(obj, 0, size);
	}
	return obj;
}

/* @size is the pool's object size if the caller knows it at compile time, or else 0. */
static __always_inline void *pool_zero_if_needed(const struct pool_fastpath *fastpath, void *obj,
						 gfp_t gfp, size_t size)
{
	if (!pool_needs_zeroing(&fastpath->config, gfp))
		return obj;
	if (size && size <= POOL_INLINE_ZERO_MAX)
		return pool_zero_small(obj, size);
	return pool_fastpath_zero(fastpath, obj);
}

static __always_inline bool pool_fastpath_try_alloc(struct pool_fastpath __percpu *percpu_fastpath,
						    gfp_t gfp, size_t size, void **obj)
{
	struct pool_fastpath *fastpath;

	pool_might_alloc(gfp);
	preempt_disable();
	fastpath = this_cpu_ptr(percpu_fastpath);
	if (unlikely(!pool_gfp_is_cacheable(&fastpath->config, gfp) ||
		     !pool_fastpath_pop(fastpath, obj))) {
		preempt_enable();
		return false;
	}
	preempt_enable();
	/* A migration is harmless, because every CPU's fastpath has the same config. */
	*obj = pool_zero_if_needed(fastpath, *obj, gfp, size);
	return true;
}

/*
 * Every failure has the same exit, which keeps a call site small: pool_continue_alloc() ends what
 * pool_fastpath_begin() and preempt_disable() have begun. It also does all zeroing.
 */
static __always_inline void *pool_fastpath_alloc(struct pool_fastpath __percpu *percpu_fastpath,
						 gfp_t gfp)
{
	struct pool_fastpath *fastpath;
	void *obj;

	pool_might_alloc(gfp);
	if (POOL_CALLS_ARE_OUT_OF_LINE)
		return pool_alloc_slow(percpu_fastpath, gfp);
	preempt_disable();
	fastpath = this_cpu_ptr(percpu_fastpath);
	if (unlikely(!pool_fastpath_begin(fastpath) ||
		     (gfp & (GFP_ZONEMASK | __GFP_ACCOUNT | __GFP_ZERO)) ||
		     fastpath->top <= data_race(fastpath->plain_base))) /* as stack_base */
		return pool_continue_alloc(fastpath, gfp);
	obj = pool_fastpath_finish_pop(fastpath, fastpath->top);
	pool_clear_free_tag(&fastpath->config, obj);
	preempt_enable();
	return obj;
}

/* For a constant @size, which can be zeroed inline. */
static __always_inline void *pool_fastpath_alloc_sized(struct pool_fastpath __percpu *fastpath,
						       gfp_t gfp, size_t size)
{
	void *obj;

	if (size > POOL_INLINE_ZERO_MAX || POOL_CALLS_ARE_OUT_OF_LINE)
		return pool_fastpath_alloc(fastpath, gfp);
	return pool_fastpath_try_alloc(fastpath, gfp, size, &obj) ? obj :
								    pool_alloc_slow(fastpath, gfp);
}

/* One comparison covers the owner, the node and the chunk's state. */
static __always_inline bool pool_range_is_local(const struct pool_slot_range *range,
						const struct pool_fastpath *fastpath)
{
	/* A stale result affects only locality. */
	return likely(data_race(range->depot_tag == fastpath->depot_tag));
}

/* Needs preemption off, and an @obj that is a slot of @range. */
static __always_inline bool pool_fastpath_push_local(struct pool_fastpath *fastpath,
						     const struct pool_slot_range *range, void *obj)
{
	return pool_range_is_local(range, fastpath) && pool_fastpath_push(fastpath, obj, false);
}

/* After pool_fastpath_begin(). Exits only if it succeeds. */
static __always_inline bool pool_fastpath_try_push(struct pool_fastpath *fastpath, void *obj)
{
	const struct pool_slot_range *range;
	void **top = fastpath->top;

	if (!pool_fastpath_can_push(fastpath))
		return false;
	range = pool_lookup_slot_range(obj);
	if (unlikely(!pool_range_has_slot(range, obj)) || !pool_range_is_local(range, fastpath) ||
	    !pool_try_set_free_tag(&fastpath->config, obj))
		return false;
	pool_fastpath_finish_push(fastpath, top, obj);
	return true;
}

/* As in pool_fastpath_alloc(), every failure has the same exit. */
static __always_inline void pool_fastpath_free(struct pool_fastpath __percpu *percpu_fastpath,
					       void *obj)
{
	struct pool_fastpath *fastpath;

	/* An error path may have no pool either. */
	if (unlikely(!obj))
		return;
	preempt_disable();
	fastpath = this_cpu_ptr(percpu_fastpath);
	if (likely(pool_fastpath_begin(fastpath) && pool_fastpath_try_push(fastpath, obj)))
		preempt_enable();
	else
		pool_continue_free(fastpath, obj);
}

#endif /* _POOL_FASTPATH_H */
