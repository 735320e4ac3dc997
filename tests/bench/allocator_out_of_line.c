// SPDX-License-Identifier: GPL-2.0
/* A pool whose client has no inline fastpath. */
#define POOL_OUT_OF_LINE
#include "pool.h"

#include "loops.h"
#include "allocators.h"

static __always_inline void *called_alloc(void *pool, const u32 *size)
{
	return pool_alloc(pool, GFP_KERNEL);
}

static __always_inline void called_free(void *pool, void *obj)
{
	pool_free(pool, obj);
}

BENCH_LOOPS(called, called_alloc, called_free);

static void *open_pool(const struct bench_case *c, unsigned long variant)
{
	return pool_create("bench", c->size, NULL);
}

const struct bench_allocator bench_pool_out_of_line = {
	.name = "pool",
	.loops = called_loops,
	.open = open_pool,
	.close = bench_pool_close,
};
