// SPDX-License-Identifier: GPL-2.0
/* Our allocators: a pool of each kind. */
#include "pool.h"

#include "loops.h"
#include "allocators.h"

/* A variant is POOL_* flags and these. */
#define CTOR	    BIT(16)
#define RESERVE	    BIT(17)
#define LOOSE_LIMIT BIT(18)
#define EXACT_LIMIT BIT(19)
#define PACKED	    BIT(20)

static __always_inline void *plain_alloc(void *pool, const u32 *size)
{
	return pool_alloc(pool, GFP_KERNEL);
}

static __always_inline void *nmi_alloc(void *pool, const u32 *size)
{
	return pool_alloc(pool, GFP_NOWAIT);
}

static __always_inline void plain_free(void *pool, void *obj)
{
	pool_free(pool, obj);
}

static __always_inline bool plain_alloc_bulk(void *pool, size_t n, void **objs)
{
	return pool_alloc_bulk(pool, GFP_KERNEL, n, objs);
}

static __always_inline void plain_free_bulk(void *pool, size_t n, void **objs)
{
	pool_free_bulk(pool, n, objs);
}

static __always_inline void deferred_free(void *pool, void *obj)
{
	struct bench_rcu_object *object = obj;

	pool_free_rcu(pool, object, rcu);
}

static __always_inline void *charged_alloc(void *pool, const u32 *size)
{
	return pool_alloc(pool, GFP_KERNEL_ACCOUNT);
}

BENCH_LOOPS(pool_charged, charged_alloc, plain_free);
BENCH_LOOP(pool_bulk, bench_bulk(job, plain_alloc_bulk, plain_free_bulk))
BENCH_LOOP(pool_refused, bench_refused(job, plain_alloc))
BENCH_LOOPS(pool, plain_alloc,
	    plain_free, [BENCH_BULK] = pool_bulk, [BENCH_REFUSED] = pool_refused);
BENCH_LOOPS(pool_nmi, nmi_alloc, plain_free);
BENCH_LOOPS(pool_rcu, plain_alloc, deferred_free);

static int construct_object(void *obj, gfp_t gfp, void *arg)
{
	*(u8 *)obj = 0;
	return 0;
}

static void *open_pool(const struct bench_case *c, unsigned long variant)
{
	struct pool_opts opts = {
		.flags = variant & (CTOR - 1),
		.align = variant & PACKED ? 1 : 0,
		.ctor = variant & CTOR ? construct_object : NULL,
		.reserve = variant & RESERVE ? BENCH_RESERVE : 0,
		.limit = variant & EXACT_LIMIT ? c->count :
			 variant & LOOSE_LIMIT ? bench_get_loose_limit(c) :
						 0,
	};

	return pool_create("bench", c->size, &opts);
}

/* With EXACT_LIMIT every object is in the stock, and no call can use the fastpath. */
static void *open_nmi_pool(const struct bench_case *c, unsigned long variant)
{
	const struct pool_opts opts = {
		.flags = POOL_NMI_SAFE,
		.reserve = variant & EXACT_LIMIT ? c->count : bench_get_loose_limit(c),
		.limit = variant & EXACT_LIMIT ? c->count : 0,
	};

	return pool_create("bench", c->size, &opts);
}

static struct pool_stats read_stats(void *pool)
{
	struct pool_stats stats;

	pool_get_stats(pool, &stats);
	return stats;
}

/* Fail on misuse: refused frees would invalidate the timing. */
void bench_pool_close(void *pool)
{
	bench_fail(read_stats(pool).misuses ? -EUCLEAN : 0);
	bench_fail(pool_destroy(pool));
}

/* A comparison has one region pool at a time. */
static void *region;

static void *open_region(const struct bench_case *c, unsigned long variant)
{
	struct pool_opts opts = { .region_size = bench_get_loose_limit(c) * ALIGN(c->size, 8) };
	struct pool *pool;

	region = kvmalloc(opts.region_size, GFP_KERNEL);
	if (!region)
		return NULL;
	opts.region = region;
	pool = pool_create("bench", c->size, &opts);
	if (IS_ERR(pool))
		kvfree(region);
	return pool;
}

static void close_region(void *pool)
{
	bench_pool_close(pool);
	kvfree(region);
}

static void shrink_pool(void *pool)
{
	pool_shrink(pool);
}

static int validate_pool(void *pool)
{
	return pool_validate(pool);
}

static u64 get_pool_bytes(void *pool)
{
	return read_stats(pool).bytes_held;
}

static u64 get_lock_count(void *pool)
{
	return read_stats(pool).locks;
}

#define POOL_ALLOCATOR(table, kind)        \
	{                                  \
		.name = "pool",            \
		.loops = (table),          \
		.open = open_pool,         \
		.close = bench_pool_close, \
		.variant = (kind),         \
		.shrink = shrink_pool,     \
		.validate = validate_pool, \
		.bytes = get_pool_bytes,   \
		.locks = get_lock_count,   \
	}

const struct bench_allocator bench_pool = POOL_ALLOCATOR(pool_loops, 0);
const struct bench_allocator bench_pool_kmalloc = POOL_ALLOCATOR(pool_loops, POOL_KMALLOC);
const struct bench_allocator bench_pool_ctor = POOL_ALLOCATOR(pool_loops, CTOR);
const struct bench_allocator bench_pool_typesafe = POOL_ALLOCATOR(pool_loops, POOL_TYPESAFE_BY_RCU);
/* Beside slub_debug it would otherwise pass through, and pay for both. */
const struct bench_allocator bench_pool_debug =
	POOL_ALLOCATOR(pool_loops, POOL_DEBUG | POOL_NATIVE);
const struct bench_allocator bench_pool_reserve = POOL_ALLOCATOR(pool_loops, RESERVE);
const struct bench_allocator bench_pool_limit = POOL_ALLOCATOR(pool_loops, LOOSE_LIMIT);
const struct bench_allocator bench_pool_at_limit = POOL_ALLOCATOR(pool_loops, EXACT_LIMIT);
const struct bench_allocator bench_pool_packed = POOL_ALLOCATOR(pool_loops, PACKED);
const struct bench_allocator bench_pool_rcu = POOL_ALLOCATOR(pool_rcu_loops, 0);

#define NMI_ALLOCATOR(kind)                \
	{                                  \
		.name = "pool",            \
		.loops = pool_nmi_loops,   \
		.open = open_nmi_pool,     \
		.close = bench_pool_close, \
		.variant = (kind),         \
		.irqs_off = true,          \
	}

const struct bench_allocator bench_pool_nmi = NMI_ALLOCATOR(0);
const struct bench_allocator bench_pool_nmi_stock = NMI_ALLOCATOR(EXACT_LIMIT);

const struct bench_allocator bench_pool_region = {
	.name = "pool",
	.loops = pool_loops,
	.open = open_region,
	.close = close_region,
};

const struct bench_allocator bench_pool_slab = {
	.name = "pool-slab",
	.loops = pool_loops,
	.open = open_pool,
	.close = bench_pool_close,
	.variant = POOL_SLAB,
};

const struct bench_allocator bench_pool_charged = {
	.name = "pool",
	.loops = pool_charged_loops,
	.open = open_pool,
	.close = bench_pool_close,
};
