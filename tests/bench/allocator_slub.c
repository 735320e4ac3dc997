// SPDX-License-Identifier: GPL-2.0
/* Peers: kmem_cache, with default and with large sheaves. */
#include <linux/mm.h>
#include <linux/version.h>
#include <linux/vmstat.h>

#include "loops.h"
#include "allocators.h"

#define SHEAVES	     BIT(0)
#define CTOR	     BIT(1)
#define TYPESAFE     BIT(2)
#define DEBUG_CHECKS BIT(3)
#define ACCOUNT	     BIT(4)

/* The sheaf that fills a 2 KiB allocation. */
#define LARGE_SHEAF 252

#define HAS_SHEAVES (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 18, 0))
/* Before this, kmem_cache_destroy() did not wait for kfree_rcu(). */
#define HAS_KFREE_RCU (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0))

#ifndef SLAB_NO_MERGE
#define SLAB_NO_MERGE 0 /* boot with slab_nomerge */
#endif

static __always_inline void *cache_alloc(void *cache, const u32 *size)
{
	return kmem_cache_alloc(cache, GFP_KERNEL);
}

static __always_inline void cache_free(void *cache, void *obj)
{
	kmem_cache_free(cache, obj);
}

static __always_inline bool cache_alloc_bulk(void *cache, size_t n, void **objs)
{
	return kmem_cache_alloc_bulk(cache, GFP_KERNEL, n, objs);
}

static __always_inline void cache_free_bulk(void *cache, size_t n, void **objs)
{
	kmem_cache_free_bulk(cache, n, objs);
}

/* Only one cache at a time frees through call_rcu(). */
static struct kmem_cache *callback_cache;

static void free_in_callback(struct rcu_head *rcu)
{
	kmem_cache_free(callback_cache, container_of(rcu, struct bench_rcu_object, rcu));
}

static __always_inline void free_by_call_rcu(void *cache, void *obj)
{
	struct bench_rcu_object *object = obj;

	call_rcu(&object->rcu, free_in_callback);
}

static __always_inline void free_by_kfree_rcu(void *cache, void *obj)
{
	struct bench_rcu_object *object = obj;

	kfree_rcu(object, rcu);
}

static __always_inline void *charged_alloc(void *cache, const u32 *size)
{
	return kmem_cache_alloc(cache, GFP_KERNEL_ACCOUNT);
}

/* For a file whose own kmem_cache_free() is the adapter's. */
noinline void bench_free_to_slab(void *cache, void *obj)
{
	kmem_cache_free(cache, obj);
}

BENCH_LOOPS(charged, charged_alloc, cache_free);
BENCH_LOOPS(indirect, cache_alloc, bench_free_to_slab);
BENCH_LOOP(slub_bulk, bench_bulk(job, cache_alloc_bulk, cache_free_bulk))
BENCH_LOOPS(slub, cache_alloc, cache_free, [BENCH_BULK] = slub_bulk);
BENCH_LOOPS(call_rcu, cache_alloc, free_by_call_rcu);
BENCH_LOOPS(kfree_rcu, cache_alloc, free_by_kfree_rcu);

static void construct_object(void *obj)
{
	*(u8 *)obj = 0;
}

struct kmem_cache *bench_cache_create(u32 size, unsigned long variant)
{
	void (*ctor)(void *obj) = variant & CTOR ? construct_object : NULL;
	slab_flags_t flags = SLAB_NO_MERGE;
	static unsigned int serial;
	char name[32];

	snprintf(name, sizeof(name), "pool_bench_%u", serial++);
	if (variant & TYPESAFE)
		flags |= SLAB_TYPESAFE_BY_RCU;
	if (variant & ACCOUNT)
		flags |= SLAB_ACCOUNT;
	if (variant & DEBUG_CHECKS)
		flags |= SLAB_CONSISTENCY_CHECKS | SLAB_RED_ZONE | SLAB_POISON | SLAB_STORE_USER;
	if (variant & SHEAVES) {
#if HAS_SHEAVES
		struct kmem_cache_args args = { .ctor = ctor, .sheaf_capacity = LARGE_SHEAF };

		return kmem_cache_create(name, size, &args, flags);
#else
		return ERR_PTR(-EOPNOTSUPP);
#endif
	}
	return kmem_cache_create(name, size, 0, flags, ctor);
}

/* SLUB exports no per-cache byte count, so callers use the increase of this total. */
u64 bench_get_slab_bytes(void)
{
	return (u64)global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B) << PAGE_SHIFT;
}

static u64 bytes_at_open;

static void *open_cache(const struct bench_case *c, unsigned long variant)
{
	bytes_at_open = bench_get_slab_bytes();
	return bench_cache_create(c->size, variant);
}

static void close_cache(void *cache)
{
	kmem_cache_destroy(cache);
}

static void *open_call_rcu(const struct bench_case *c, unsigned long variant)
{
	callback_cache = open_cache(c, variant);
	return callback_cache;
}

static void close_call_rcu(void *cache)
{
	rcu_barrier();
	close_cache(cache);
}

static void *open_kfree_rcu(const struct bench_case *c, unsigned long variant)
{
	return HAS_KFREE_RCU ? open_cache(c, variant) : ERR_PTR(-EOPNOTSUPP);
}

static void shrink_cache(void *cache)
{
	kmem_cache_shrink(cache);
}

static u64 get_cache_bytes(void *cache)
{
	return max_t(s64, bench_get_slab_bytes() - bytes_at_open, 0);
}

#define SLUB_ALLOCATOR(label, kind)       \
	{                                 \
		.name = (label),          \
		.loops = slub_loops,      \
		.open = open_cache,       \
		.close = close_cache,     \
		.variant = (kind),        \
		.shrink = shrink_cache,   \
		.bytes = get_cache_bytes, \
	}

const struct bench_allocator bench_slub = SLUB_ALLOCATOR("slub", 0);
const struct bench_allocator bench_sheaves = SLUB_ALLOCATOR("slub-252", SHEAVES);
const struct bench_allocator bench_slub_ctor = SLUB_ALLOCATOR("slub", CTOR);
const struct bench_allocator bench_sheaves_ctor = SLUB_ALLOCATOR("slub-252", SHEAVES | CTOR);
const struct bench_allocator bench_slub_typesafe = SLUB_ALLOCATOR("slub", TYPESAFE);
const struct bench_allocator bench_sheaves_typesafe =
	SLUB_ALLOCATOR("slub-252", SHEAVES | TYPESAFE);
const struct bench_allocator bench_slub_debug = SLUB_ALLOCATOR("slub-FZPU", DEBUG_CHECKS);

const struct bench_allocator bench_slub_account = SLUB_ALLOCATOR("slub", ACCOUNT);

const struct bench_allocator bench_slub_charged = {
	.name = "slub",
	.loops = charged_loops,
	.open = open_cache,
	.close = close_cache,
};

const struct bench_allocator bench_slub_indirect = {
	.name = "slub",
	.loops = indirect_loops,
	.open = open_cache,
	.close = close_cache,
};

const struct bench_allocator bench_call_rcu = {
	.name = "call_rcu",
	.loops = call_rcu_loops,
	.open = open_call_rcu,
	.close = close_call_rcu,
};

const struct bench_allocator bench_sheaves_call_rcu = {
	.name = "call_rcu-252",
	.loops = call_rcu_loops,
	.open = open_call_rcu,
	.close = close_call_rcu,
	.variant = SHEAVES,
};

const struct bench_allocator bench_kfree_rcu = {
	.name = "kfree_rcu",
	.loops = kfree_rcu_loops,
	.open = open_kfree_rcu,
	.close = close_cache,
};

const struct bench_allocator bench_sheaves_kfree_rcu = {
	.name = "kfree_rcu-252",
	.loops = kfree_rcu_loops,
	.open = open_kfree_rcu,
	.close = close_cache,
	.variant = SHEAVES,
};
