// SPDX-License-Identifier: GPL-2.0
/* Seeded sizes, lengths and orders. All are generated outside the timed sections. */
#include <linux/hash.h>
#include <linux/prandom.h>

#include "bench.h"

static struct rnd_state state;

void bench_seed(u64 seed)
{
	/* The generator's first outputs are similar for small seeds. */
	prandom_seed_state(&state, hash_64(seed, 32));
	for (int i = 0; i < 16; i++)
		prandom_u32_state(&state);
}

u32 bench_pick_uniform(u32 min, u32 max)
{
	return min + reciprocal_scale(prandom_u32_state(&state), max - min + 1);
}

/* Rejection sampling: accept with probability min / value, so that octaves are equally likely. */
u32 bench_pick_log_uniform(u32 min, u32 max)
{
	u32 value;

	do {
		value = bench_pick_uniform(min, max);
	} while (bench_pick_uniform(1, value) > min);
	return value;
}

static u32 *alloc_u32_array(u32 count)
{
	u32 *array = kvmalloc_array(count, sizeof(*array), GFP_KERNEL);

	if (!array)
		bench_fail(-ENOMEM);
	return array;
}

/* Generate @steps indexes below @count, with no repeat inside each @run of them. */
u32 *bench_generate_order(u32 count, u32 run, u32 steps)
{
	u32 *indexes = alloc_u32_array(count);
	u32 *order = indexes ? alloc_u32_array(steps) : NULL;

	if (order) {
		for (u32 i = 0; i < count; i++)
			indexes[i] = i;
		for (u32 i = 0; i < steps; i++) {
			u32 position = i % run, chosen = bench_pick_uniform(position, count - 1);

			swap(indexes[position], indexes[chosen]);
			order[i] = indexes[position];
		}
	}
	kvfree(indexes);
	return order;
}

u32 *bench_generate_sizes(u32 (*pick_size)(u32 min, u32 max), u32 min, u32 max, u32 count)
{
	u32 *sizes = alloc_u32_array(count);

	for (u32 i = 0; sizes && i < count; i++)
		sizes[i] = pick_size(min, max);
	return sizes;
}
