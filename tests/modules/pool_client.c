// SPDX-License-Identifier: GPL-2.0
/*
 * A client that a scenario drives by writing pairs of a verb and a number to the
 * parameter "run". They run in the writer's task, and the first error is its error.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "pool_client.h"
#include "src/core/testing.h"
#include "verbs.h"

#define MAX_OBJECTS SZ_256K
#define CANARY	    0x5a

static unsigned long limit;
module_param(limit, ulong, 0644);
MODULE_PARM_DESC(limit, "The limit of the next pool");

static struct pool *pool;
static bool destroyed;
static size_t object_size;
static void **objs;
static size_t count;
static LIST_HEAD(pressure_pages);
static struct task_struct *load_thread, *reader;

static void record_object(void *obj)
{
	memset(obj, CANARY, min_t(size_t, object_size, 64));
	objs[count++] = obj;
}

void pool_client_adopt(struct pool *owner, void *obj, size_t size)
{
	pool = owner;
	destroyed = true;
	object_size = size;
	record_object(obj);
}
EXPORT_SYMBOL_GPL(pool_client_adopt);

static int run_create(unsigned long size)
{
	const struct pool_opts opts = { .flags = POOL_NATIVE, .limit = limit };
	struct pool *new = pool_create("pool_client", size, &opts);

	if (IS_ERR(new))
		return PTR_ERR(new);
	pool = new;
	destroyed = false;
	object_size = size;
	return 0;
}

static int run_destroy(unsigned long unused)
{
	destroyed = true;
	return pool_destroy(pool);
}

static int run_alloc(unsigned long n)
{
	for (; n; n--) {
		void *obj = count < MAX_OBJECTS ? pool_alloc(pool, GFP_KERNEL) : NULL;

		if (!obj)
			return -ENOMEM;
		record_object(obj);
	}
	return 0;
}

static int run_free(unsigned long n)
{
	int err = 0;

	for (; n && count; n--) {
		void *obj = objs[--count];

		if (memchr_inv(obj, CANARY, min_t(size_t, object_size, 64)))
			err = -EUCLEAN;
		pool_free(pool, obj);
	}
	return err;
}

static int run_free_rcu(unsigned long n)
{
	for (; n && count; n--) {
		struct {
			struct rcu_head rcu;
		} *obj = objs[--count];

		pool_free_rcu(pool, obj, rcu);
	}
	return 0;
}

/* Drop the pointers to @n objects without freeing them. */
static int run_leak(unsigned long n)
{
	count -= min_t(size_t, n, count);
	return 0;
}

static int run_shrink(unsigned long unused)
{
	pool_shrink(pool);
	return pool_validate(pool);
}

/* Run @ticks aging ticks on every pool, without waiting for the timer. */
static int run_age(unsigned long ticks)
{
	while (ticks--)
		pool_advance_aging();
	return 0;
}

/* Succeeds if some object lies at or above this many MiB of physical memory. */
static int run_find_above_mib(unsigned long mib)
{
	for (size_t i = 0; i < count; i++)
		if (page_to_pfn(virt_to_page(objs[i])) >= mib * (SZ_1M / PAGE_SIZE))
			return 0;
	return -ERANGE;
}

/* Take this many more MiB from the page allocator. */
static int take_pages(unsigned long mib, gfp_t gfp)
{
	for (unsigned long n = mib * (SZ_1M / PAGE_SIZE); n; n--) {
		struct page *page = alloc_page(gfp);

		if (!page)
			return -ENOMEM;
		list_add(&page->lru, &pressure_pages);
	}
	return 0;
}

static int run_alloc_pages(unsigned long mib)
{
	return take_pages(mib, GFP_KERNEL);
}

/* These allocations fail instead of reaching the OOM notifiers. */
static int run_try_alloc_pages(unsigned long mib)
{
	return take_pages(mib, GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
}

static int run_free_pages(unsigned long unused)
{
	struct page *page, *next;

	list_for_each_entry_safe(page, next, &pressure_pages, lru)
		__free_page(page);
	INIT_LIST_HEAD(&pressure_pages);
	return 0;
}

static int start_kthread(struct task_struct **slot, int (*fn)(void *arg), unsigned long arg)
{
	struct task_struct *task = kthread_run(fn, (void *)arg, "pool_client");

	if (!IS_ERR(task))
		*slot = task;
	return PTR_ERR_OR_ZERO(task);
}

static void stop_kthread(struct task_struct **slot)
{
	if (*slot)
		kthread_stop(*slot);
	*slot = NULL;
}

/* Each burst is freed on the next CPU that is online. */
static int generate_load(void *unused)
{
	void *burst[50];

	for (unsigned int i = 0; !kthread_should_stop(); i++) {
		bool allocated = pool_alloc_bulk(pool, GFP_KERNEL, ARRAY_SIZE(burst), burst);

		set_cpus_allowed_ptr(current, cpumask_of(i % nr_cpu_ids));
		pool_free_bulk(pool, allocated ? ARRAY_SIZE(burst) : 0, burst);
		schedule_timeout_interruptible(1);
	}
	return 0;
}

static int run_background_load(unsigned long on)
{
	stop_kthread(&load_thread);
	return on ? start_kthread(&load_thread, generate_load, 0) : 0;
}

static DECLARE_COMPLETION(reader_started);

static int hold_rcu_read_lock(void *msecs)
{
	rcu_read_lock();
	complete(&reader_started);
	mdelay((unsigned long)msecs);
	pr_info("pool_client: reader unlocks\n");
	rcu_read_unlock();
	while (!kthread_should_stop())
		schedule_timeout_interruptible(HZ / 10);
	return 0;
}

/* Returns while another task is in an RCU read side of this many milliseconds. */
static int run_rcu_reader(unsigned long msecs)
{
	int err = start_kthread(&reader, hold_rcu_read_lock, msecs);

	if (!err)
		wait_for_completion(&reader_started);
	return err;
}

static int alloc_without_reclaim(struct kprobe *probe, struct pt_regs *regs)
{
	pool_free(pool, pool_alloc(pool, __GFP_NOWARN));
	return 0;
}

/* While this is on, a CPU that goes offline allocates after it has run its last irq_work. */
static int run_probe_dying_cpu(unsigned long on)
{
	static struct kprobe probe;

	if (!on) {
		unregister_kprobe(&probe);
		return 0;
	}
	probe = (struct kprobe){ .symbol_name = "rcutree_dying_cpu",
				 .pre_handler = alloc_without_reclaim };
	return register_kprobe(&probe);
}

static const struct verb verbs[] = {
	{ "probe_dying_cpu", run_probe_dying_cpu },
	{ "create", run_create },
	{ "destroy", run_destroy },
	{ "alloc", run_alloc },
	{ "free", run_free },
	{ "free_rcu", run_free_rcu },
	{ "leak", run_leak },
	{ "shrink", run_shrink },
	{ "age", run_age },
	{ "find_above_mib", run_find_above_mib },
	{ "alloc_pages_mib", run_alloc_pages },
	{ "try_pages_mib", run_try_alloc_pages },
	{ "free_pages", run_free_pages },
	{ "background_load", run_background_load },
	{ "rcu_reader", run_rcu_reader },
	{},
};

DEFINE_RUN_PARAMETER(verbs);

static int __init pool_client_init(void)
{
	objs = vmalloc(MAX_OBJECTS * sizeof(*objs));
	return objs ? 0 : -ENOMEM;
}
module_init(pool_client_init);

static void __exit pool_client_exit(void)
{
	stop_kthread(&load_thread);
	run_free_pages(0);
	run_free(count);
	if (pool && !destroyed)
		pr_info("pool_client: destroy returned %d\n", pool_destroy(pool));
	stop_kthread(&reader);
	vfree(objs);
}
module_exit(pool_client_exit);

MODULE_DESCRIPTION("A pool client that scenarios drive");
MODULE_LICENSE("GPL");
