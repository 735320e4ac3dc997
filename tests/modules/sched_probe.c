// SPDX-License-Identifier: GPL-2.0
/* Allocates and frees from tracepoints that run under the scheduler's locks. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/tracepoint.h>

#include "allocator.h"

#define BURST_LENGTH	1000
#define CALLS_PER_EVENT 20
#define PROBE_TIMEOUT	(10 * HZ)

static char event_name[32];
module_param_string(event, event_name, sizeof(event_name), 0644);
MODULE_PARM_DESC(event, "The tracepoint to probe");

struct object {
	void *link;
	struct rcu_head rcu;
};

/* Whoever sets bit 0 of @busy owns the rest. That also stops recursion. */
static struct {
	unsigned long busy;
	struct object_list objects;
	bool is_freeing;
	unsigned long alloc_count, free_count;
} probe;

static void alloc_in_probe(void)
{
	static const size_t heap_sizes[] = { 64, 64, 64, 200, 700, 64, 64, 10000 };
	const size_t size = heap_sizes[probe.alloc_count % ARRAY_SIZE(heap_sizes)];
	void *obj = heap ? pool_heap_alloc(heap, size, __GFP_NOWARN) : alloc_object(__GFP_NOWARN);

	if (obj) {
		push_object(&probe.objects, obj);
		WRITE_ONCE(probe.alloc_count, probe.alloc_count + 1);
	}
	/* After a failure, free half of the time, so that the pool has to grow too. */
	probe.is_freeing = probe.objects.count >= BURST_LENGTH ||
			   (!obj && probe.objects.count && (jiffies & 64));
}

static void free_in_probe(void)
{
	struct object *obj = pop_object(&probe.objects);

	if (pool && probe.free_count % 8 == 7)
		pool_free_rcu(pool, obj, rcu);
	else if (pool && probe.free_count % 8 == 3)
		pool_free_bulk(pool, 1, (void **)&obj);
	else
		free_object(obj);
	WRITE_ONCE(probe.free_count, probe.free_count + 1);
	probe.is_freeing = probe.objects.count;
}

static void handle_event(void *unused)
{
	if (test_and_set_bit_lock(0, &probe.busy))
		return;
	for (int i = 0; i < CALLS_PER_EVENT; i++)
		probe.is_freeing ? free_in_probe() : alloc_in_probe();
	clear_bit_unlock(0, &probe.busy);
}

static void match_tracepoint(struct tracepoint *tracepoint, void *found)
{
	if (sysfs_streq(tracepoint->name, event_name))
		*(struct tracepoint **)found = tracepoint;
}

/* Results: the allocations and the frees that the probe made, until both reached @count. */
static int run_probe(unsigned long count)
{
	const unsigned long deadline = jiffies + PROBE_TIMEOUT;
	struct tracepoint *tracepoint = NULL;
	int err;

	for_each_kernel_tracepoint(match_tracepoint, &tracepoint);
	if (!tracepoint)
		return -ENOENT;
	probe.alloc_count = 0;
	probe.free_count = 0;
	probe.is_freeing = probe.objects.count;
	err = tracepoint_probe_register(tracepoint, handle_event, NULL);
	if (err)
		return err;
	while (min(READ_ONCE(probe.alloc_count), READ_ONCE(probe.free_count)) < count &&
	       time_before(jiffies, deadline))
		usleep_range(100, 200);
	tracepoint_probe_unregister(tracepoint, handle_event, NULL);
	tracepoint_synchronize_unregister();
	results[0] = probe.alloc_count;
	results[1] = probe.free_count;
	return 0;
}

/* The next probe starts by freeing these. */
static int run_alloc(unsigned long count)
{
	return fill_list(&probe.objects, count, GFP_KERNEL) == count ? 0 : -ENOMEM;
}

static struct task_struct *waiter;

/* Only a wakeup ends this wait. */
static int wait_for_object(void *unused)
{
	void *obj = pool_alloc_wait(pool, GFP_KERNEL, MAX_SCHEDULE_TIMEOUT);

	WRITE_ONCE(results[2], !!obj);
	pool_free(pool, obj);
	while (!kthread_should_stop())
		schedule_timeout_interruptible(1);
	return 0;
}

/* Set the limit to the live objects, and queue a waiter. Its result: 1 once it has an object. */
static int run_start_waiter(unsigned long unused)
{
	const int err = pool && !waiter ? pool_set_limit(pool, probe.objects.count) : -EINVAL;
	struct pool_stats stats = {};
	struct task_struct *task;

	results[2] = 0;
	task = err ? ERR_PTR(err) : kthread_run(wait_for_object, NULL, "sched_probe");
	if (IS_ERR(task))
		return PTR_ERR(task);
	waiter = task;
	for (; !stats.waiters; pool_get_stats(pool, &stats))
		schedule_timeout_uninterruptible(1);
	return 0;
}

static int run_destroy(unsigned long unused)
{
	int err;

	free_list(&probe.objects, ULONG_MAX);
	if (waiter)
		kthread_stop(waiter);
	waiter = NULL;
	err = run_validate(0);
	return destroy_allocator() ?: err;
}

static const struct verb verbs[] = {
	{ "create", run_create }, { "destroy", run_destroy },
	{ "alloc", run_alloc },	  { "start_waiter", run_start_waiter },
	{ "probe", run_probe },	  {},
};

DEFINE_RUN_PARAMETER(verbs);

static void __exit sched_probe_exit(void)
{
	WARN_ON(run_destroy(0));
}
module_exit(sched_probe_exit);

MODULE_DESCRIPTION("Calls an allocator from the scheduler's tracepoints");
MODULE_LICENSE("GPL");
