// SPDX-License-Identifier: GPL-2.0
/* The run lasts from load to unload. tests/guest/torture.sh adds hotplug and leak checks. */
#include <linux/hash.h>
#include <linux/module.h>

#include "torture.h"

#define EVENT_NAME(name) #name,

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Selects each thread's sequence of choices");

bool failed;
module_param(failed, bool, 0444);
MODULE_PARM_DESC(failed, "Set once a check has failed");

static atomic_long_t events[NR_EVENTS];

void count_event(enum event event, unsigned long n)
{
	atomic_long_add(n, &events[event]);
}

void seed_rng(struct rnd_state *rng)
{
	static atomic_t stream_count;

	prandom_seed_state(rng, (u64)seed * GOLDEN_RATIO_32 + atomic_inc_return(&stream_count));
}

/* Prints only the first failure: later ones are usually its consequences. */
void report_failure(const struct allocator *allocator, const char *format, ...)
{
	struct va_format message = { .fmt = format };
	va_list args;

	va_start(args, format);
	message.va = &args;
	WARN_ONCE(1, "pool_torture: %s: %pV\n", allocator->config->name, &message);
	va_end(args);
	WRITE_ONCE(failed, true);
}

static void stop_torture(void)
{
	/* An allocation thread that waits for an object needs a control thread to free one. */
	stop_alloc_threads();
	stop_control_threads();
	destroy_allocators();
}

static int __init torture_init(void)
{
	int err = create_allocators() ?: start_control_threads() ?: start_alloc_threads();

	if (err)
		stop_torture();
	return err;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
	static const char *const names[] = { EVENTS(EVENT_NAME) };

	stop_torture();
	for (int i = 0; i < NR_EVENTS; i++)
		pr_info("pool_torture: count %s %ld\n", names[i], atomic_long_read(&events[i]));
	pr_info("pool_torture: seed %u %s\n", seed, failed ? "failed" : "passed");
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Concurrent stress test of every type of pool and heap");
MODULE_LICENSE("GPL");
