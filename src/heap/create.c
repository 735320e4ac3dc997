// SPDX-License-Identifier: GPL-2.0
/* Creating a heap. */
#include "heap/heap.h"

/* docs/heap.md has the reasons for these two. */
#define DEFAULT_SMALL_MAX  SZ_8K
#define DEFAULT_MIDDLE_MAX SZ_64K
/* The largest arena holds about this many of the largest blocks. */
#define ARENA_BLOCKS 4
#define REGION_MIN   128
#define HEAP_FLAGS   (POOL_KMALLOC | POOL_DEBUG | POOL_PASSTHROUGH | POOL_NATIVE)

static_assert(POOL_HEAP_MIDDLE_MAX * ARENA_BLOCKS <= BIT(POOL_ARENA_MAX_SHIFT));

static int check_opts(const char *name, const struct pool_heap_opts *opts)
{
	const struct pool_opts pool_opts = {
		.flags = opts->flags,
		.region = opts->region,
		.region_size = opts->region_size,
		.fault = opts->fault,
	};
	const bool has_region = opts->region && opts->region_size;

	if (opts->flags & ~HEAP_FLAGS)
		return pool_einval(name, "flags %#x has bits %#lx that a heap does not support",
				   opts->flags, opts->flags & ~HEAP_FLAGS);
	if (opts->small_max > POOL_HEAP_SMALL_MAX)
		return pool_einval(name, "small_max %zu exceeds %u", opts->small_max,
				   POOL_HEAP_SMALL_MAX);
	if (opts->middle_max > POOL_HEAP_MIDDLE_MAX)
		return pool_einval(name, "middle_max %zu exceeds %u", opts->middle_max,
				   POOL_HEAP_MIDDLE_MAX);
	if (opts->middle_max && opts->middle_max < opts->small_max)
		return pool_einval(name, "middle_max %zu is below small_max %zu", opts->middle_max,
				   opts->small_max);
	if (has_region && (opts->small_max || opts->middle_max))
		return pool_einval(name, "a region conflicts with small_max %zu and middle_max %zu",
				   opts->small_max, opts->middle_max);
	if (has_region &&
	    (opts->region_size < REGION_MIN || opts->region_size > POOL_HEAP_REGION_MAX))
		return pool_einval(name, "region_size %zu is not between %u and %u",
				   opts->region_size, REGION_MIN, POOL_HEAP_REGION_MAX);
	return pool_check_opts(name, 1, &pool_opts);
}

static struct pool_arena get_region_arena(const struct pool_heap_opts *opts)
{
	void *mem = PTR_ALIGN(opts->region, POOL_TAG_BYTES);

	return (struct pool_arena){ mem, ALIGN_DOWN(opts->region_size - (mem - opts->region),
						    POOL_TAG_BYTES) };
}

static struct pool_heap *alloc_heap(const struct pool_heap_opts *opts)
{
	size_t middle_max = opts->middle_max ?: DEFAULT_MIDDLE_MAX;
	size_t small_max = opts->small_max ?: min_t(size_t, DEFAULT_SMALL_MAX, middle_max);
	size_t arena_max = max_t(size_t, roundup_pow_of_two(middle_max) * ARENA_BLOCKS, PAGE_SIZE);
	struct pool_arena region = get_region_arena(opts);
	unsigned int nr_lists = pool_tlsf_count_lists(region.bytes ?: arena_max);
	struct pool_base base = { .backing_fault = &base.fault };
	struct pool_heap *heap;

	/* An injected fault applies to this allocation too. */
	pool_fault_configure(&base.fault, &opts->fault);
	heap = pool_alloc_metadata(&base, pool_heap_get_struct_size(nr_lists), GFP_KERNEL,
				   NUMA_NO_NODE);
	if (!heap)
		return NULL;
	heap->base = base;
	heap->small_max = pool_class_size(pool_class_of(small_max));
	heap->middle_max = middle_max;
	heap->arena_max = arena_max;
	heap->region = region;
	heap->on_low_memory = opts->on_low_memory;
	heap->arg = opts->arg;
	mutex_init(&heap->mutex);
	mutex_init(&heap->walk_mutex);
	pool_subpools_init(heap);
	pool_tlsf_init(&heap->tlsf, heap->lists, nr_lists, &heap->base, region.mem);
	if (region.mem)
		pool_tlsf_add_arena(&heap->tlsf, region);
	return heap;
}

/**
 * pool_heap_create() - create a heap
 * @name: shown to operators. It is copied and sanitized
 * @opts: the options, or NULL for the defaults
 *
 * Context: May sleep.
 * Return: The heap, or an ERR_PTR(): -EINVAL, with the reason in the log, or -ENOMEM.
 */
struct pool_heap *pool_heap_create(const char *name, const struct pool_heap_opts *opts)
{
	static const struct pool_heap_opts defaults;
	char sanitized[POOL_NAME_LEN];
	struct pool_heap *heap;
	unsigned int flags;
	int err;

	might_sleep();
	if (!name || !*name)
		return ERR_PTR(pool_einval("", "name is %s", name ? "empty" : "NULL"));
	opts = opts ?: &defaults;
	pool_sanitize_name(sanitized, name);
	err = check_opts(sanitized, opts);
	if (err)
		return ERR_PTR(err);

	heap = alloc_heap(opts);
	if (!heap)
		return ERR_PTR(-ENOMEM);
	flags = pool_resolve_flags(sanitized, opts->flags | (opts->region ? POOL_IS_REGION : 0));
	pool_base_init(&heap->base, heap->entry.name, flags & HEAP_FLAGS);
	err = pool_heap_register(heap, sanitized);
	if (err) {
		kfree(heap);
		return ERR_PTR(err);
	}
	pool_subpools_create_large(heap);
	pool_heaps_add(heap);
	return heap;
}
EXPORT_SYMBOL_GPL(pool_heap_create);

void __init pool_heaps_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(pool_class_table); i++)
		pool_class_table[i] = pool_class_of((i + 1) * POOL_CLASS_GRAIN);
}
