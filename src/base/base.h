/* SPDX-License-Identifier: GPL-2.0 */
/* State that pools and heaps have in common: name, flags, misuse reports, faults, memory held. */
#ifndef _POOL_BASE_H
#define _POOL_BASE_H

#include <linux/atomic.h>
#include <linux/printk.h>
#include <linux/random.h>
#include <linux/seq_file.h>
#include <linux/stackdepot.h>

#include "base/defer.h"
#include "base/instrumentation.h"
#include "pool.h"

/* Internal flags, in the same word as the POOL_* flags of pool.h. */
#define POOL_IS_REGION	BIT(16)
#define POOL_IS_HEAP	BIT(17)
#define POOL_IS_SCRATCH BIT(18) /* created through the ioctl: all memory is charged */
#define POOL_IS_LEAKED	BIT(19) /* destroyed with live objects */
#define POOL_IS_DMA	BIT(20)

/* As in dma_pool, a freed object can serve any later call, unless the pool is shrunk on request. */
#define POOL_RETAINS_OBJECTS BIT(24)

/* With POOL_SLAB. */
#define POOL_IS_ADAPTED	   BIT(22) /* the cache is a client's, whose objects any code may free */
#define POOL_SLAB_UNCACHED BIT(26) /* every call goes to slab */
#define POOL_SLAB_CHECKED  BIT(27) /* slab's debugging, in place of POOL_DEBUG */

struct pool_fault_state {
	struct pool_fault config;
	atomic_t attempts;
};

struct pool_base {
	const char *name;
	unsigned int flags;
	unsigned int owner_id; /* a heap and its subpools share one */
	struct pool_fault_state fault;
	/* Decides POOL_FAULT_BACKING. Points to the heap's state in a subpool, else to @fault. */
	struct pool_fault_state *backing_fault;
	atomic_long_t bytes_held;
	atomic_t quota_failures; /* allocations that the scratch quota refused */
	atomic_long_t misuses;
	unsigned long reported_misuses; /* a bit for each enum pool_misuse */
};

/* @base must be zeroed, and @name must outlive it. */
static inline void pool_base_init(struct pool_base *base, const char *name, unsigned int flags)
{
	base->name = name;
	base->flags = flags;
	base->owner_id = get_random_u32();
	base->backing_fault = &base->fault;
}

#define pool_err(name, format, ...) pr_err("pool \"%s\": " format "\n", name, ##__VA_ARGS__)
#define pool_err_ratelimited(name, format, ...) \
	pr_err_ratelimited("pool \"%s\": " format "\n", name, ##__VA_ARGS__)

/* Log why an argument is invalid, and evaluate to -EINVAL. */
#define pool_einval(name, format, ...)                 \
	({                                             \
		pool_err(name, format, ##__VA_ARGS__); \
		-EINVAL;                               \
	})

/* misuse.c */
enum pool_misuse {
	POOL_MISUSE_FOREIGN,
	POOL_MISUSE_INTERIOR,
	POOL_MISUSE_DOUBLE_FREE,
	POOL_MISUSE_LINK,
	POOL_MISUSE_ZONE,
	POOL_MISUSE_ZEROING,
	POOL_MISUSE_DESTROYED,
	POOL_MISUSE_RED_ZONE,
	POOL_MISUSE_WRITE_AFTER_FREE,
	POOL_MISUSE_TAG,
	POOL_MISUSE_ARRAY,
	POOL_MISUSE_HANDLE,
	POOL_MISUSE_STRAY_KFREE,
	POOL_MISUSE_NMI,
	POOL_MISUSE_RCU_HEAD,
	POOL_NR_MISUSES
};

bool pool_report_misuse(struct pool_base *base, enum pool_misuse kind, const void *obj,
			unsigned long caller);
void pool_record_release(const struct pool_base *base, const void *obj);
void pool_record_page_release(const struct pool_base *base, const void *page);
bool pool_was_released(const struct pool_base *base, const void *address);

/* For a call that always takes a lock. Reports, and returns true, if the caller is an NMI. */
static inline bool pool_refuse_any_nmi(struct pool_base *base, const void *obj,
				       unsigned long caller)
{
	if (likely(!in_nmi()))
		return false;
	pool_report_misuse(base, POOL_MISUSE_NMI, obj, caller);
	return true;
}

/* The same for an allocation or a free, which POOL_NMI_SAFE permits. */
static inline bool pool_refuse_nmi(struct pool_base *base, const void *obj, unsigned long caller)
{
	return unlikely(in_nmi()) && !(base->flags & POOL_NMI_SAFE) &&
	       pool_refuse_any_nmi(base, obj, caller);
}

/* fault.c */
int __must_check pool_check_fault(const char *name, const struct pool_fault *config);
void pool_fault_configure(struct pool_fault_state *state, const struct pool_fault *config);
bool pool_fault_next_attempt_fails(struct pool_fault_state *state);

static inline bool pool_should_fail(struct pool_fault_state *state, enum pool_fault_site site)
{
	return unlikely(READ_ONCE(state->config.site) == site) &&
	       pool_fault_next_attempt_fails(state);
}

/* stack_trace.c. Without CONFIG_STACKDEPOT, every handle is 0. */
void pool_init_stack_depot(void);
depot_stack_handle_t pool_save_stack(unsigned long caller, gfp_t gfp);
/* These print to @out, or to the kernel log if it is NULL. */
__printf(2, 3) void pool_print_line(struct seq_file *out, const char *format, ...);
void pool_print_stack(struct seq_file *out, depot_stack_handle_t stack);

/* memory.c */
#ifdef CONFIG_LOCKDEP
void pool_enter_allocator(void);
void pool_exit_allocator(void);
#else
static inline void pool_enter_allocator(void)
{
}

static inline void pool_exit_allocator(void)
{
}
#endif

unsigned long pool_get_scratch_quota(void);
bool pool_scratch_quota_allows(size_t bytes);
bool __must_check pool_charge_scratch_quota(size_t bytes);
void pool_uncharge_scratch_quota(size_t bytes);
bool __must_check pool_charge(struct pool_base *base, size_t bytes);
void pool_uncharge(struct pool_base *base, size_t bytes);
void *pool_alloc_metadata(struct pool_base *base, size_t size, gfp_t gfp, int nid);
void pool_free_metadata(struct pool_base *base, void *metadata, size_t size);

/* On PREEMPT_RT the system allocator takes sleeping locks. */
static inline bool pool_may_call_allocator(void)
{
	return !IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible();
}

/*
 * Whether this context may call kfree() or free_pages(). A sanitizer has to see a free at once, and
 * that matters more there than a caller that holds the allocator's own locks.
 */
static inline bool pool_may_release(void)
{
	return pool_may_call_allocator() && (pool_may_wake() || pool_has_sanitizer());
}

/* Whether this context may call kmalloc() or alloc_pages() with @gfp. */
static inline bool pool_may_grow(gfp_t gfp)
{
	return (gfp & __GFP_RECLAIM) && pool_may_call_allocator();
}

#endif /* _POOL_BASE_H */
