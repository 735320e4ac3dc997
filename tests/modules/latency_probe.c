// SPDX-License-Identifier: GPL-2.0
/*
 * Measures the longest section with interrupts off, as the delay of a hard timer on CPU 0. Under
 * "qemu -icount" a nanosecond is an instruction. A figure is low by at most PROBE_INTERVAL_NS.
 */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kallsyms.h>
#include <linux/prandom.h>
#include <linux/sort.h>
#include <linux/stacktrace.h>
#include <linux/vmalloc.h>
#include <asm/irq_regs.h>

#include "allocator.h"
#include "src/core/testing.h"

#define MAX_OBJECTS	    SZ_128K
#define PROBE_INTERVAL_NS   1200
#define CALIBRATION_SAMPLES 31
/* A scheduler tick takes less than this, and would be charged to the code that it interrupts. */
#define MAX_TICK_NS 50000
/* Only a pool_free_rcu() that also frees expired objects takes this long. */
#define MIN_ASSIST_NS 1000

static void **objs;
static size_t count;
static struct rnd_state random_state;

static char location[KSYM_SYMBOL_LEN];
module_param_string(location, location, sizeof(location), 0444);
MODULE_PARM_DESC(location, "The function that ended the longest section of pool.ko");

static char any_location[KSYM_SYMBOL_LEN];
module_param_string(any_location, any_location, sizeof(any_location), 0444);
MODULE_PARM_DESC(any_location, "The function that ended the longest section of any code");

static struct {
	struct hrtimer timer;
	u64 max_delay, max_pool_delay;
	u64 base_delay; /* with interrupts on: the cost of entering the handler */
	unsigned int sample_count;
} probe;

static u64 calibration[CALIBRATION_SAMPLES];

/* A delayed interrupt arrives in the function that enables interrupts, or in its unlock call. */
static const char *find_function(char *symbol)
{
	const unsigned long interrupted = instruction_pointer(get_irq_regs());
	unsigned long frames[16];
	unsigned int frame_count;

	sprint_symbol_no_offset(symbol, interrupted);
	if (str_has_prefix(symbol, "_raw_spin_unlock")) {
		frame_count = stack_trace_save(frames, ARRAY_SIZE(frames), 0);
		for (unsigned int i = 0; i + 1 < frame_count; i++)
			if (frames[i] == interrupted)
				sprint_symbol_no_offset(symbol, frames[i + 1]);
	}
	return symbol;
}

/* The fastpath is inlined into this module. */
static bool is_in_pool(const char *symbol)
{
	return strstr(symbol, "[pool]") || strstr(symbol, "[" KBUILD_MODNAME "]");
}

static bool may_be_delayed_by_tick(u64 now, u64 delay)
{
	u32 since_tick;

	div_u64_rem(now, TICK_NSEC, &since_tick);
	return since_tick < MAX_TICK_NS && delay < MAX_TICK_NS;
}

static enum hrtimer_restart record_delay(struct hrtimer *timer)
{
	static char symbol[KSYM_SYMBOL_LEN];
	const u64 now = ktime_get_ns(), delay = now - hrtimer_get_expires(timer);

	if (probe.sample_count < CALIBRATION_SAMPLES) {
		calibration[probe.sample_count++] = delay;
	} else if (!may_be_delayed_by_tick(now, delay) && !is_idle_task(current)) {
		if (delay > probe.max_delay) {
			probe.max_delay = delay;
			find_function(any_location);
		}
		if (delay > max(probe.max_pool_delay, probe.base_delay) &&
		    is_in_pool(find_function(symbol))) {
			probe.max_pool_delay = delay;
			strscpy(location, symbol, sizeof(location));
		}
	}
	hrtimer_set_expires(timer, ktime_get_ns() + PROBE_INTERVAL_NS);
	return HRTIMER_RESTART;
}

static int compare_delays(const void *a, const void *b)
{
	const u64 left = *(const u64 *)a, right = *(const u64 *)b;

	return (left > right) - (left < right);
}

static int run_start_probe(unsigned long unused)
{
	probe = (typeof(probe)){};
	strscpy(location, "none", sizeof(location));
	/* hrtimer_setup() replaced hrtimer_init() shortly before timer_container_of() appeared. */
#ifdef timer_container_of
	hrtimer_setup(&probe.timer, record_delay, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#else
	hrtimer_init(&probe.timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	probe.timer.function = record_delay;
#endif
	hrtimer_start(&probe.timer, PROBE_INTERVAL_NS, HRTIMER_MODE_REL_PINNED_HARD);
	while (READ_ONCE(probe.sample_count) < CALIBRATION_SAMPLES)
		barrier();
	sort(calibration, CALIBRATION_SAMPLES, sizeof(*calibration), compare_delays, NULL);
	probe.base_delay = calibration[CALIBRATION_SAMPLES / 2];
	return 0;
}

/* Results: the longest section of pool.ko, and that of any code, the page allocator included. */
static int run_stop_probe(unsigned long unused)
{
	hrtimer_cancel(&probe.timer);
	results[0] = max(probe.max_pool_delay, probe.base_delay) - probe.base_delay;
	results[1] = max(probe.max_delay, probe.base_delay) - probe.base_delay;
	return 0;
}

/* Sections of a known length, to test the probe. */
static int run_disable_irqs(unsigned long ns)
{
	static DEFINE_RAW_SPINLOCK(lock);

	for (int i = 0; i < 100; i++) {
		unsigned long flags;
		u64 end;

		raw_spin_lock_irqsave(&lock, flags);
		for (end = ktime_get_ns() + ns; ktime_get_ns() < end;)
			;
		raw_spin_unlock_irqrestore(&lock, flags);
		ndelay(10 * i);
	}
	return 0;
}

/* Third result: the live objects, after @max_count allocations or the first failure. */
static int run_alloc(unsigned long max_count)
{
	for (; max_count && count < MAX_OBJECTS; max_count--, count++) {
		objs[count] = alloc_object(GFP_NOWAIT | __GFP_NOWARN);
		if (!objs[count])
			break;
	}
	results[2] = count;
	return 0;
}

static void *remove_random_object(void)
{
	const size_t index = prandom_u32_state(&random_state) % count;
	void *obj = objs[index];

	objs[index] = objs[--count];
	return obj;
}

/* Free objects in a random order, until @survivor_count are left. */
static int run_free_all_but(unsigned long survivor_count)
{
	while (count > survivor_count)
		free_object(remove_random_object());
	return 0;
}

/*
 * Free all objects of a pool through RCU, each with interrupts off. Third result: the calls that
 * also freed expired objects.
 */
static int run_defer_all(unsigned long unused)
{
	unsigned long assist_count = 0;

	while (count) {
		struct {
			struct rcu_head rcu;
		} *item = remove_random_object();
		u64 start;

		local_irq_disable();
		start = ktime_get_ns();
		pool_free_rcu(pool, item, rcu);
		assist_count += ktime_get_ns() - start > MIN_ASSIST_NS;
		local_irq_enable();
		/* A grace period needs this, but the worker would free every expired object. */
		if (count % 4096 == 0)
			cond_resched();
	}
	results[2] = assist_count;
	return 0;
}

/* Bursts make the magazines grow, and leave them full of objects from many chunks. */
static long run_bursts(void *length)
{
	const size_t old_count = count;

	for (int i = 0; i < 16; i++) {
		run_alloc((unsigned long)length);
		run_free_all_but(old_count);
	}
	return 0;
}

static int run_bursts_on_each_cpu(unsigned long length)
{
	int cpu;

	for_each_online_cpu(cpu)
		work_on_cpu(cpu, run_bursts, (void *)length);
	return 0;
}

static int run_set_limit(unsigned long limit)
{
	return pool ? pool_set_limit(pool, limit) : 0;
}

static int run_set_reserve(unsigned long reserve)
{
	return pool ? pool_set_reserve(pool, reserve) : 0;
}

static int run_fail_backing(unsigned long unused)
{
	const struct pool_fault always = { POOL_FAULT_BACKING, .per_million = POOL_FAULT_ALWAYS };

	return pool ? pool_set_fault(pool, &always) : 0;
}

static int run_age(unsigned long ticks)
{
	while (ticks--)
		pool_advance_aging();
	return 0;
}

static int run_destroy(unsigned long unused)
{
	run_free_all_but(0);
	prandom_seed_state(&random_state, 1);
	return destroy_allocator();
}

static const struct verb verbs[] = {
	{ "create", run_create },
	{ "destroy", run_destroy },
	{ "validate", run_validate },
	{ "shrink", run_shrink },
	{ "start_probe", run_start_probe },
	{ "stop_probe", run_stop_probe },
	{ "disable_irqs", run_disable_irqs },
	{ "alloc", run_alloc },
	{ "free_all_but", run_free_all_but },
	{ "defer_all", run_defer_all },
	{ "bursts_on_each_cpu", run_bursts_on_each_cpu },
	{ "set_limit", run_set_limit },
	{ "set_reserve", run_set_reserve },
	{ "fail_backing", run_fail_backing },
	{ "age", run_age },
	{},
};

DEFINE_RUN_PARAMETER(verbs);

static int __init latency_probe_init(void)
{
	objs = vmalloc(MAX_OBJECTS * sizeof(*objs));
	return objs ? 0 : -ENOMEM;
}
module_init(latency_probe_init);

static void __exit latency_probe_exit(void)
{
	if (probe.timer.base)
		hrtimer_cancel(&probe.timer);
	WARN_ON(run_destroy(0));
	vfree(objs);
}
module_exit(latency_probe_exit);

MODULE_DESCRIPTION("Measures how long an allocator disables interrupts");
MODULE_LICENSE("GPL");
