// SPDX-License-Identifier: GPL-2.0
/* A client that uses the pool "nmi" from real NMIs on CPU 0. Write to it from another CPU. */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "pool.h"

#include "nmi_source.h"
#include "verbs.h"

#define TEST_TIMEOUT (60 * HZ)
#define TARGET_CPU   0
#define MAX_OBJECTS  1024
#define BURST	     300
#define GFP_NMI	     __GFP_NOWARN

struct object {
	unsigned long owner; /* 0 unless the object is live */
	struct rcu_head rcu;
	u8 padding[200];
};

enum owner { OWNER_NONE, OWNER_NMI, OWNER_TASK };

static bool nmi_safe = true;
module_param(nmi_safe, bool, 0444);
MODULE_PARM_DESC(nmi_safe, "Whether the pool has POOL_NMI_SAFE");

static unsigned long reserve, limit;
module_param(reserve, ulong, 0444);
MODULE_PARM_DESC(reserve, "The pool's reserve");
module_param(limit, ulong, 0444);
MODULE_PARM_DESC(limit, "The pool's limit");

static unsigned long nr_held, fastpath_hits, locked_hits, nmi_allocs, owner_errors;
module_param(nr_held, ulong, 0444);
MODULE_PARM_DESC(nr_held, "Objects that NMIs hold");
module_param(fastpath_hits, ulong, 0444);
MODULE_PARM_DESC(fastpath_hits, "NMIs that interrupted a pop or a push");
module_param(locked_hits, ulong, 0444);
MODULE_PARM_DESC(locked_hits, "NMIs that interrupted a call that had disabled interrupts");
module_param(nmi_allocs, ulong, 0444);
MODULE_PARM_DESC(nmi_allocs, "Objects that NMIs have allocated");
module_param(owner_errors, ulong, 0444);
MODULE_PARM_DESC(owner_errors, "Objects that had two owners");

static struct pool *pool;
static struct pool_heap *heap;
static struct object *held[MAX_OBJECTS];
static struct task_struct *churn_task;

static int construct_object(void *obj, gfp_t gfp, void *arg)
{
	((struct object *)obj)->owner = OWNER_NONE;
	return 0;
}

static void change_owner(struct object *obj, enum owner from, enum owner to)
{
	if (xchg(&obj->owner, to) != from)
		WRITE_ONCE(owner_errors, owner_errors + 1);
}

static struct object *alloc_object(gfp_t gfp, enum owner owner)
{
	struct object *obj = pool_alloc(pool, gfp);

	if (obj)
		change_owner(obj, OWNER_NONE, owner);
	return obj;
}

static void free_object(struct object *obj, enum owner owner)
{
	if (obj)
		change_owner(obj, owner, OWNER_NONE);
	pool_free(pool, obj);
}

static void alloc_in_nmi(struct pt_regs *regs, void *count)
{
	for (unsigned long i = 0; i < (unsigned long)count && nr_held < MAX_OBJECTS; i++) {
		held[nr_held] = alloc_object(GFP_NMI, OWNER_NMI);
		if (!held[nr_held])
			return;
		nr_held++;
		nmi_allocs++;
	}
}

static void free_in_nmi(struct pt_regs *regs, void *count)
{
	for (unsigned long i = 0; i < (unsigned long)count && nr_held; i++)
		free_object(held[--nr_held], OWNER_NMI);
}

static void free_rcu_in_nmi(struct pt_regs *regs, void *count)
{
	for (unsigned long i = 0; i < (unsigned long)count && nr_held; i++) {
		change_owner(held[--nr_held], OWNER_NMI, OWNER_NONE);
		pool_free_rcu(pool, held[nr_held], rcu);
	}
}

/* Free the objects of the last "free" or "free_rcu" again, in both ways. */
static void repeat_frees_in_nmi(struct pt_regs *regs, void *count)
{
	for (unsigned long i = nr_held; i < nr_held + (unsigned long)count && i < MAX_OBJECTS;
	     i++) {
		pool_free(pool, held[i]);
		pool_free_rcu(pool, held[i], rcu);
	}
}

static void free_invalid_in_nmi(struct pt_regs *regs, void *unused)
{
	pool_free(pool, held);
	pool_free(pool, &held[0]->rcu);
}

static void run_pairs_in_nmi(struct pt_regs *regs, void *all_on_fastpath)
{
	const struct pool_fastpath *fastpath = this_cpu_ptr(pool_get_fastpath(pool));
	const unsigned long old_allocs = fastpath->allocs;

	for (int i = 0; i < BURST; i++)
		free_object(alloc_object(GFP_NMI, OWNER_NMI), OWNER_NMI);
	*(bool *)all_on_fastpath = fastpath->allocs - old_allocs == BURST;
}

static void control_in_nmi(struct pt_regs *regs, void *unused)
{
	struct pool_stats stats;

	pool_get_stats(pool, &stats);
	WARN_ON(stats.allocs || pool_set_fault(pool, NULL) != -EINVAL);
}

/* Every call has to be refused. @block is a live block that is too large for a size class. */
static void use_heap_in_nmi(struct pt_regs *regs, void *block)
{
	struct pool_stats stats;

	pool_heap_get_stats(heap, &stats);
	nmi_allocs += stats.live + pool_heap_largest_free(heap);
	nmi_allocs += !!pool_heap_alloc(heap, SZ_32K, GFP_NMI);
	nmi_allocs += !!pool_heap_realloc(heap, block, SZ_64K, GFP_NMI);
	nmi_allocs += !!pool_heap_usable_size(heap, block);
	pool_heap_free(heap, block);
}

static void churn_in_nmi(struct pt_regs *regs, void *round)
{
	const unsigned long count = 1 + (unsigned long)round * 7 % 24;

	fastpath_hits += pool_fastpath_is_busy(this_cpu_ptr(pool_get_fastpath(pool)));
#ifdef CONFIG_X86_LOCAL_APIC
	/* The churn task never disables interrupts itself. The NMI is one level of hardirq. */
	locked_hits += current == churn_task && regs_irqs_disabled(regs) &&
		       hardirq_count() == HARDIRQ_OFFSET;
#endif
	/* A refused free would leave no record of the object. */
	if (!nmi_safe) {
		pool_free(pool, pool_alloc(pool, GFP_NMI));
		return;
	}
	free_in_nmi(regs, (void *)count);
	alloc_in_nmi(regs, (void *)(nr_held < 24 ? 25 - count : 0));
}

/* Pairs stay on the fastpath, and bursts and statistics take every lock. */
static int run_churn_task(void *unused)
{
	static struct object *objs[BURST];
	struct pool_stats stats;

	while (!kthread_should_stop()) {
		for (int i = 0; i < 4 * BURST; i++)
			free_object(alloc_object(GFP_NOWAIT | __GFP_NOWARN, OWNER_TASK),
				    OWNER_TASK);
		for (int i = 0; i < BURST; i++)
			objs[i] = alloc_object(GFP_NOWAIT | __GFP_NOWARN, OWNER_TASK);
		for (int i = 0; i < BURST; i++)
			free_object(objs[i], OWNER_TASK);
		pool_get_stats(pool, &stats);
		cond_resched();
	}
	return 0;
}

/* Send NMIs into a task's calls until each path has been interrupted @min_hits times. */
static int run_stress(unsigned long min_hits)
{
	const unsigned long deadline = jiffies + TEST_TIMEOUT;
	struct task_struct *task = kthread_create(run_churn_task, NULL, "nmi_churn");
	bool done = false;

	if (IS_ERR(task))
		return PTR_ERR(task);
	churn_task = task;
	kthread_bind(task, TARGET_CPU);
	wake_up_process(task);
	for (unsigned long round = 0; !done && time_before(jiffies, deadline); round++) {
		run_in_nmi(TARGET_CPU, churn_in_nmi, (void *)round);
		/* At the limit, the fastpath is disabled. */
		done = locked_hits >= min_hits &&
		       (fastpath_hits >= min_hits || (limit && limit == reserve));
		done &= !nmi_safe || nmi_allocs > 100;
		udelay(round % 256);
		cond_resched();
	}
	kthread_stop(task);
	return done ? 0 : -ETIMEDOUT;
}

/* The shrink empties and disables every CPU's cache. */
static int wait_for_fastpath(unsigned long unused)
{
	const unsigned long deadline = jiffies + TEST_TIMEOUT;
	bool done = false;

	pool_shrink(pool);
	while (!done && time_before(jiffies, deadline)) {
		run_in_nmi(TARGET_CPU, run_pairs_in_nmi, &done);
		schedule_timeout_uninterruptible(1);
	}
	return done ? 0 : -ETIMEDOUT;
}

static int use_heap(unsigned long unused)
{
	void *block = pool_heap_alloc(heap, SZ_32K, GFP_KERNEL);

	if (!block)
		return -ENOMEM;
	run_in_nmi(TARGET_CPU, use_heap_in_nmi, block);
	pool_heap_free(heap, block);
	return 0;
}

static int alloc_in_task(unsigned long count)
{
	for (; count && nr_held < MAX_OBJECTS; count--, nr_held++) {
		held[nr_held] = alloc_object(GFP_KERNEL, OWNER_NMI);
		if (!held[nr_held])
			return -ENOMEM;
	}
	return 0;
}

/* Free the objects of the last "free" or "free_rcu", which were refused. */
static int repeat_frees_in_task(unsigned long count)
{
	pool_free_bulk(pool, min(count, MAX_OBJECTS - nr_held), (void **)held + nr_held);
	return 0;
}

#define DEFINE_NMI_VERB(callback)                                 \
	static int send_##callback(unsigned long number)          \
	{                                                         \
		run_in_nmi(TARGET_CPU, callback, (void *)number); \
		return 0;                                         \
	}

DEFINE_NMI_VERB(alloc_in_nmi)
DEFINE_NMI_VERB(free_in_nmi)
DEFINE_NMI_VERB(free_rcu_in_nmi)
DEFINE_NMI_VERB(repeat_frees_in_nmi)
DEFINE_NMI_VERB(free_invalid_in_nmi)
DEFINE_NMI_VERB(control_in_nmi)

static const struct verb verbs[] = {
	{ "alloc", send_alloc_in_nmi },
	{ "free", send_free_in_nmi },
	{ "free_rcu", send_free_rcu_in_nmi },
	{ "repeat_frees", send_repeat_frees_in_nmi },
	{ "free_invalid", send_free_invalid_in_nmi },
	{ "wait_for_fastpath", wait_for_fastpath },
	{ "control", send_control_in_nmi },
	{ "use_heap", use_heap },
	{ "task_alloc", alloc_in_task },
	{ "task_repeat_frees", repeat_frees_in_task },
	{ "stress", run_stress },
	{},
};

DEFINE_RUN_PARAMETER(verbs);

static void destroy_allocators(void)
{
	pool_heap_destroy(heap);
	pool_destroy(pool);
}

static int __init nmi_client_init(void)
{
	const struct pool_opts opts = {
		.flags = nmi_safe ? POOL_NMI_SAFE : POOL_NATIVE,
		.reserve = reserve,
		.limit = limit,
		.ctor = construct_object,
	};
	int err;

	pool = pool_create("nmi", sizeof(struct object), &opts);
	heap = pool_heap_create("nmi_heap", NULL);
	err = PTR_ERR_OR_ZERO(pool) ?: PTR_ERR_OR_ZERO(heap) ?: start_nmi_source();
	if (err)
		destroy_allocators();
	return err;
}
module_init(nmi_client_init);

static void __exit nmi_client_exit(void)
{
	run_in_nmi(TARGET_CPU, free_in_nmi, (void *)MAX_OBJECTS);
	stop_nmi_source();
	destroy_allocators();
}
module_exit(nmi_client_exit);

MODULE_DESCRIPTION("A client that allocates and frees in NMIs");
MODULE_LICENSE("GPL");
