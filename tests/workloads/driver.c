// SPDX-License-Identifier: GPL-2.0
/* The commands that module.c sends. */
#include <linux/prandom.h>
#include <linux/sched.h>

#include "driver.h"
#include "tests/modules/verbs.h"

static u32 keys[WORKLOAD_MAX_COUNT], key_count;

static int set_count(unsigned long count)
{
	if (count > ARRAY_SIZE(keys))
		return -ERANGE;
	for (key_count = 0; key_count < count; key_count++)
		keys[key_count] = key_count;
	return 0;
}

static int shuffle_keys(unsigned long seed)
{
	struct rnd_state state;

	prandom_seed_state(&state, seed);
	for (u32 count = key_count; count > 1; count--) {
		const u32 index = prandom_u32_state(&state) % count;

		swap(keys[count - 1], keys[index]);
	}
	return 0;
}

static int fill_structure(unsigned long unused)
{
	return workload_fill(keys, key_count);
}

static int release_structure(unsigned long unused)
{
	return workload_release(keys, key_count);
}

static int run_rounds(unsigned long round_count)
{
	int err = 0;

	for (; !err && round_count; round_count--) {
		err = fill_structure(0) ?: release_structure(0);
		cond_resched();
	}
	return err;
}

static const struct verb verbs[] = {
	{ "count", set_count },		  { "shuffle", shuffle_keys }, { "fill", fill_structure },
	{ "release", release_structure }, { "rounds", run_rounds },    {},
};

DEFINE_RUN_PARAMETER(verbs);

MODULE_DESCRIPTION("Runs a file of the kernel's source as a benchmark");
MODULE_LICENSE("GPL");
