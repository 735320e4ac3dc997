/* SPDX-License-Identifier: GPL-2.0 */
/*
 * POOL_NMI_SAFE. The fastpath is safe in NMI as it is. Where it fails and no lock may be taken,
 * an allocation uses the stock, a ring of free objects, and a free uses a per-CPU list. An
 * irq_work then does what the slow path would have done. Private to the core layer.
 */
#ifndef _POOL_NMI_H
#define _POOL_NMI_H

#include "core/slowpath.h"

struct pool_stock_ring {
	struct rcu_head rcu;
	unsigned long capacity; /* a power of two */
	void *objs[];
};

struct pool_nmi_cpu {
	/* Objects that this CPU has freed since its irq_work last ran. Protected by @busy. */
	struct llist_node *first_freed, *last_freed;
	unsigned int busy;
	bool running; /* the irq_work is; see request_batch() */
	local64_t frees;
	struct irq_work irq_work;
	struct pool_core *pool;
};

/* Its objects have their free tags, and count as checked out. */
struct pool_nmi {
	struct pool_nmi_cpu __percpu *cpus;
	struct pool_stock_ring __rcu *ring; /* replaced under pool->lock */
	unsigned long head;		    /* any context advances it, with cmpxchg */
	unsigned long tail;		    /* advanced under pool->lock */
	struct llist_head returned;	    /* any context adds; removed under pool->lock */
};

/*
 * Whether a call has to use nmi.c instead of the locks. Interrupts are off under each of those,
 * so this also covers a probe in a function that the pool itself calls.
 */
static inline bool pool_must_be_lockless(const struct pool_core *pool)
{
	return unlikely(pool->nmi) && (irqs_disabled() || in_nmi());
}

/* The link follows the free tag, outside the object. */
static inline struct llist_node *pool_nmi_get_link(const struct pool_core *pool, void *obj)
{
	return obj + pool->layout.tag_offset + sizeof(struct pool_free_tag);
}

static inline void *pool_nmi_get_object(const struct pool_core *pool, struct llist_node *link)
{
	return (void *)link - sizeof(struct pool_free_tag) - pool->layout.tag_offset;
}

/* nmi.c: called if pool_must_be_lockless() */
void *pool_nmi_alloc(struct pool_core *pool, gfp_t gfp, unsigned long caller);
bool __must_check pool_nmi_fill_request(struct pool_core *pool, struct pool_request *req);
void pool_nmi_free(struct pool_core *pool, void *obj);

/* nmi.c: these do nothing unless the pool has POOL_NMI_SAFE */
int __must_check pool_nmi_init(struct pool_core *pool);
void pool_nmi_sync(struct pool_core *pool);
void pool_nmi_destroy(struct pool_core *pool);
void pool_nmi_add_stats(struct pool_core *pool, struct pool_stats *stats);

/* stock.c: for a pool with POOL_NMI_SAFE */
void *pool_stock_pop(struct pool_nmi *nmi);
unsigned long pool_stock_count(const struct pool_nmi *nmi);
bool pool_stock_run_batch(struct pool_core *pool);

/* stock.c: for any pool. The first two are called under pool->lock, and the others may sleep. */
bool pool_stock_put(struct pool_core *pool, void *obj);
bool pool_stock_steal(struct pool_core *pool, struct pool_slowpath *path, size_t max_count);
int pool_stock_resize(struct pool_core *pool);
enum pool_result pool_stock_balance(struct pool_core *pool, gfp_t gfp);

#endif /* _POOL_NMI_H */
