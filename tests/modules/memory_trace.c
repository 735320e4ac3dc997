// SPDX-License-Identifier: GPL-2.0
/* Runs the same allocation traces on a kmem_cache, a pool or a heap, each named "trace". */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/prandom.h>
#include <linux/vmalloc.h>

#include "pool.h"
#include "src/core/testing.h"
#include "verbs.h"

#ifndef SLAB_NO_MERGE
#define SLAB_NO_MERGE SLAB_NOLEAKTRACE
#endif

#define MAX_OBJECTS	      SZ_2M
#define MAX_THREADS	      256
#define FLOOD_THREADS_PER_CPU 4
#define TRICKLE_INTERVAL_MS   20

enum kind { SLAB, PLAIN, KMALLOC, TYPESAFE, DTOR, LIMITED, HEAP };
static const char *const kind_names[] = { "slab", "plain",   "kmalloc", "typesafe",
					  "dtor", "limited", "heap" };

static char kind_name[16];
module_param_string(kind, kind_name, sizeof(kind_name), 0644);
MODULE_PARM_DESC(kind, "The allocator that the verb create makes");

static bool account;
module_param(account, bool, 0644);
MODULE_PARM_DESC(account, "Allocate with __GFP_ACCOUNT");

struct object {
	struct rcu_head rcu;
};

static enum kind kind;
static size_t object_size;
static struct kmem_cache *cache;
static struct pool_heap *heap;
static struct pool *pool;
static atomic_long_t constructed_count;
static void **objs;
static size_t count;
static struct task_struct *threads[MAX_THREADS];
static unsigned int thread_count;

static void *alloc_object(void)
{
	const gfp_t gfp = account ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;

	if (kind == SLAB)
		return kmem_cache_alloc(cache, gfp);
	return kind == HEAP ? pool_heap_alloc(heap, object_size, gfp) : pool_alloc(pool, gfp);
}

static void free_object(void *obj)
{
	if (!obj)
		return;
	if (kind == SLAB)
		kmem_cache_free(cache, obj);
	else if (kind == HEAP)
		pool_heap_free(heap, obj);
	else
		pool_free(pool, obj);
}

static int construct_object(void *obj, gfp_t gfp, void *arg)
{
	atomic_long_inc(&constructed_count);
	return 0;
}

static void destruct_object(void *obj, void *arg)
{
	atomic_long_dec(&constructed_count);
}

static int run_create(unsigned long size)
{
	const int index = sysfs_match_string(kind_names, kind_name);
	struct pool_opts opts = { .flags = POOL_NATIVE };

	if (index < 0 || object_size || size < sizeof(void *))
		return -EINVAL;
	kind = index;
	object_size = size;
	if (kind == SLAB) {
		cache = kmem_cache_create("trace", size, 0, SLAB_NO_MERGE, NULL);
		return cache ? 0 : -ENOMEM;
	}
	if (kind == HEAP) {
		heap = pool_heap_create("trace", &(struct pool_heap_opts){ .flags = POOL_NATIVE });
		return PTR_ERR_OR_ZERO(heap);
	}
	opts.flags |= (kind == KMALLOC ? POOL_KMALLOC : 0) |
		      (kind == TYPESAFE ? POOL_TYPESAFE_BY_RCU : 0);
	opts.limit = kind == LIMITED ? 2 * MAX_OBJECTS : 0;
	opts.ctor = kind == DTOR ? construct_object : NULL;
	opts.dtor = kind == DTOR ? destruct_object : NULL;
	pool = pool_create("trace", size, &opts);
	return PTR_ERR_OR_ZERO(pool);
}

/* An object's first and last words hold its address, which shows if its pages were reused. */
static void **get_last_word(void *obj)
{
	return obj + ALIGN_DOWN(object_size, sizeof(void *)) - sizeof(void *);
}

static int run_alloc_kib(unsigned long kib)
{
	for (size_t remaining = kib * SZ_1K / object_size; remaining; remaining--) {
		void **obj = count < MAX_OBJECTS ? alloc_object() : NULL;

		if (!obj)
			return -ENOMEM;
		*obj = obj;
		*get_last_word(obj) = obj;
		objs[count++] = obj;
		cond_resched();
	}
	return 0;
}

/* Free objects in a fixed random order, until @per_million of them are left. */
static int run_free_all_but(unsigned long per_million)
{
	const size_t survivor_count = div_u64((u64)count * per_million, 1000000);
	struct rnd_state random;
	int err = 0;

	prandom_seed_state(&random, 1);
	for (; count > survivor_count; count--) {
		size_t index = prandom_u32_state(&random) % count;
		void **obj = objs[index];

		if (*obj != obj || *get_last_word(obj) != obj)
			err = -EUCLEAN;
		free_object(obj);
		objs[index] = objs[count - 1];
		cond_resched();
	}
	return err;
}

static int run_age(unsigned long ticks)
{
	while (ticks--)
		pool_advance_aging();
	return 0;
}

static int start_bound_thread(int (*fn)(void *arg), void *arg, int cpu)
{
	struct task_struct *task;

	if (thread_count == MAX_THREADS)
		return -ENOSPC;
	task = kthread_create(fn, arg, "memory_trace");
	if (IS_ERR(task))
		return PTR_ERR(task);
	kthread_bind(task, cpu);
	threads[thread_count++] = task;
	wake_up_process(task);
	return 0;
}

static int run_stop_threads(unsigned long unused)
{
	while (thread_count)
		kthread_stop(threads[--thread_count]);
	return 0;
}

static DECLARE_COMPLETION(burst_done);

/* One burst of @burst_kib, then a pair of calls at each interval. */
static int trickle_after_burst(void *burst_kib)
{
	run_alloc_kib((unsigned long)burst_kib);
	if (burst_kib)
		run_free_all_but(0);
	complete(&burst_done);
	while (!kthread_should_stop()) {
		free_object(alloc_object());
		schedule_timeout_interruptible(msecs_to_jiffies(TRICKLE_INTERVAL_MS));
	}
	return 0;
}

/* Keep every CPU busy. The CPUs run their bursts in turn. */
static int run_trickle(unsigned long burst_kib)
{
	int cpu, err;

	for_each_online_cpu(cpu) {
		err = start_bound_thread(trickle_after_burst, (void *)burst_kib, cpu);
		if (err)
			return err;
		wait_for_completion(&burst_done);
	}
	return 0;
}

static void free_to_cache(struct rcu_head *head)
{
	kmem_cache_free(cache, head);
}

static int flood_rcu(void *unused)
{
	while (!kthread_should_stop()) {
		struct object *obj = alloc_object();

		if (obj && kind == SLAB)
			call_rcu(&obj->rcu, free_to_cache);
		else
			pool_free_rcu(pool, obj, rcu);
		cond_resched();
	}
	return 0;
}

static int run_flood_rcu(unsigned long unused)
{
	int cpu, err = kind == HEAP || object_size < sizeof(struct object) ? -EINVAL : 0;

	for_each_online_cpu(cpu)
		for (int i = 0; i < FLOOD_THREADS_PER_CPU; i++)
			err = err ?: start_bound_thread(flood_rcu, NULL, cpu);
	return err;
}

/* Fails if an object was corrupted, the allocator is invalid, or a ctor lacks its dtor. */
static int run_destroy(unsigned long unused)
{
	int err;

	run_stop_threads(0);
	err = run_free_all_but(0);
	if (!IS_ERR_OR_NULL(pool))
		err = pool_validate(pool) ?: err;
	if (!IS_ERR_OR_NULL(heap))
		err = pool_heap_validate(heap) ?: err;
	if (cache)
		rcu_barrier();
	kmem_cache_destroy(cache);
	err = pool_destroy(pool) ?: pool_heap_destroy(heap) ?: err;
	cache = NULL;
	pool = NULL;
	heap = NULL;
	object_size = 0;
	return atomic_long_xchg(&constructed_count, 0) ? -EUCLEAN : err;
}

/* Log how long it takes to destroy @cache_count caches, each of which has been used. */
static int run_time_destroy(unsigned long cache_count)
{
	struct kmem_cache **caches __free(kfree) =
		kcalloc(cache_count, sizeof(*caches), GFP_KERNEL);
	unsigned long slow_count = 0;
	char name[32];
	ktime_t start;

	if (!caches)
		return -ENOMEM;
	for (unsigned long i = 0; i < cache_count; i++) {
		snprintf(name, sizeof(name), "trace%lu", i);
		caches[i] = kmem_cache_create(name, 64, 0, SLAB_NO_MERGE | SLAB_PANIC, NULL);
		kmem_cache_free(caches[i], kmem_cache_alloc(caches[i], GFP_KERNEL | __GFP_NOFAIL));
	}
	start = ktime_get();
	for (unsigned long i = 0; i < cache_count; i++) {
		const unsigned long cookie = get_state_synchronize_rcu();

		kmem_cache_destroy(caches[i]);
		slow_count += poll_state_synchronize_rcu(cookie);
	}
	pr_info("%s: destroyed %lu caches in %lld ms; %lu took a grace period\n", KBUILD_MODNAME,
		cache_count, ktime_ms_delta(ktime_get(), start), slow_count);
	return 0;
}

static const struct verb verbs[] = {
	{ "create", run_create },
	{ "destroy", run_destroy },
	{ "time_destroy", run_time_destroy },
	{ "alloc_kib", run_alloc_kib },
	{ "free_all_but", run_free_all_but },
	{ "age", run_age },
	{ "trickle", run_trickle },
	{ "flood_rcu", run_flood_rcu },
	{ "stop_threads", run_stop_threads },
	{},
};

DEFINE_RUN_PARAMETER(verbs);

static int __init memory_trace_init(void)
{
	objs = vmalloc(MAX_OBJECTS * sizeof(*objs));
	return objs ? 0 : -ENOMEM;
}
module_init(memory_trace_init);

static void __exit memory_trace_exit(void)
{
	WARN_ON(run_destroy(0));
	vfree(objs);
}
module_exit(memory_trace_exit);

MODULE_DESCRIPTION("Allocation traces for comparing memory use with slab");
MODULE_LICENSE("GPL");
