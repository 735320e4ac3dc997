// SPDX-License-Identifier: GPL-2.0
/* Allocators of any size: our heap, and kmalloc. */
#include <linux/moduleparam.h>

#include "pool.h"

#include "loops.h"
#include "allocators.h"

/* The variant that serves all but the smallest sizes as coalescing blocks. */
#define BLOCKS 1

static unsigned int small_max, middle_max;
module_param(small_max, uint, 0444);
MODULE_PARM_DESC(small_max, "The heap's first threshold, or 0 for its default");
module_param(middle_max, uint, 0444);
MODULE_PARM_DESC(middle_max, "The heap's second threshold, or 0 for its default");

static __always_inline void heap_free(void *heap, void *obj)
{
	pool_heap_free(heap, obj);
}

static __always_inline void kmalloc_free(void *unused, void *obj)
{
	kfree(obj);
}

void *bench_heap_open(const struct bench_case *c, unsigned long variant)
{
	const struct pool_heap_opts opts = {
		.small_max = variant == BLOCKS ? 512 : small_max,
		.middle_max = middle_max,
	};

	return pool_heap_create("bench", &opts);
}

static struct pool_stats read_stats(void *heap)
{
	struct pool_stats stats;

	pool_heap_get_stats(heap, &stats);
	return stats;
}

void bench_heap_close(void *heap)
{
	bench_fail(read_stats(heap).misuses ? -EUCLEAN : 0);
	bench_fail(pool_heap_destroy(heap));
}

static u64 get_heap_bytes(void *heap)
{
	return read_stats(heap).bytes_held;
}

/* A comparison has one region heap at a time. */
static void *region;

static void *open_region(const struct bench_case *c, unsigned long variant)
{
	struct pool_heap_opts opts = { .region_size = bench_get_region_size(c) };
	struct pool_heap *heap;

	region = kvmalloc(opts.region_size, GFP_KERNEL);
	if (!region)
		return NULL;
	opts.region = region;
	heap = pool_heap_create("bench", &opts);
	if (IS_ERR(heap))
		kvfree(region);
	return heap;
}

static void close_region(void *heap)
{
	bench_heap_close(heap);
	kvfree(region);
}

void *bench_kmalloc_open(const struct bench_case *c, unsigned long variant)
{
	static u64 bytes_at_open;

	bytes_at_open = bench_get_slab_bytes();
	return &bytes_at_open;
}

void bench_kmalloc_close(void *unused)
{
}

static u64 get_kmalloc_bytes(void *bytes_at_open)
{
	return max_t(s64, bench_get_slab_bytes() - *(u64 *)bytes_at_open, 0);
}

/* Both allocators, for requests of @request bytes. */
#define DEFINE_ALLOCATORS(suffix, request)                                                  \
	static __always_inline void *heap##suffix##_alloc(void *heap, const u32 *size)      \
	{                                                                                   \
		return pool_heap_alloc(heap, request, GFP_KERNEL);                          \
	}                                                                                   \
	static __always_inline void *kmalloc##suffix##_alloc(void *unused, const u32 *size) \
	{                                                                                   \
		return kmalloc(request, GFP_KERNEL);                                        \
	}                                                                                   \
	BENCH_LOOPS(heap##suffix, heap##suffix##_alloc, heap_free);                         \
	BENCH_LOOPS(kmalloc##suffix, kmalloc##suffix##_alloc, kmalloc_free);                \
	const struct bench_allocator bench_heap##suffix = {                                 \
		.name = "heap",                                                             \
		.loops = heap##suffix##_loops,                                              \
		.open = bench_heap_open,                                                    \
		.close = bench_heap_close,                                                  \
		.bytes = get_heap_bytes,                                                    \
	};                                                                                  \
	const struct bench_allocator bench_kmalloc##suffix = {                              \
		.name = "kmalloc",                                                          \
		.loops = kmalloc##suffix##_loops,                                           \
		.open = bench_kmalloc_open,                                                 \
		.close = bench_kmalloc_close,                                               \
		.bytes = get_kmalloc_bytes,                                                 \
	}

DEFINE_ALLOCATORS(_any, *size);
DEFINE_ALLOCATORS(_short, BENCH_SHORT);
DEFINE_ALLOCATORS(_long, BENCH_LONG);

const struct bench_allocator bench_heap_blocks = {
	.name = "heap",
	.loops = heap_any_loops,
	.open = bench_heap_open,
	.close = bench_heap_close,
	.variant = BLOCKS,
};

const struct bench_allocator bench_heap_region = {
	.name = "heap",
	.loops = heap_any_loops,
	.open = open_region,
	.close = close_region,
};
