/* SPDX-License-Identifier: GPL-2.0 */
/* Heaps: blocks of any size for one client. Include pool.h, not this. */
#ifndef _POOL_HEAP_H
#define _POOL_HEAP_H

#include <linux/cleanup.h>
#include <linux/log2.h>
#include <linux/overflow.h>
#include <linux/slab.h>

struct device;
struct pool_heap;

/* The maximum thresholds, alignment and region size. */
#define POOL_HEAP_SMALL_MAX  SZ_8K
#define POOL_HEAP_MIDDLE_MAX SZ_256K
#define POOL_HEAP_ALIGN_MAX  SZ_1M
#define POOL_HEAP_REGION_MAX SZ_2G

/**
 * struct pool_heap_opts - options of a heap; all zero means the defaults
 * @flags: %POOL_KMALLOC, %POOL_DEBUG, %POOL_PASSTHROUGH and %POOL_NATIVE
 * @small_max: requests up to this size come from size classes. It is rounded
 *	up to a class, and is at most %POOL_HEAP_SMALL_MAX.
 * @middle_max: larger requests up to this size are coalescing blocks, and the
 *	rest go to kmalloc(). From @small_max to %POOL_HEAP_MIDDLE_MAX.
 * @on_low_memory: runs in the allocating context, with no lock of the heap
 *	held, when a request cannot be met without blocking. It may free blocks,
 *	and returns true to ask for another try (at most 8).
 * @arg: passed to @on_low_memory
 * @region: serve every size from this memory only, as coalescing blocks
 * @region_size: its size in bytes, at most %POOL_HEAP_REGION_MAX
 * @fault: failures to inject from the start, pool_heap_create() included
 */
struct pool_heap_opts {
	unsigned int flags;
	size_t small_max;
	size_t middle_max;
	bool (*on_low_memory)(struct pool_heap *heap, gfp_t gfp, void *arg);
	void *arg;
	void *region;
	size_t region_size;
	struct pool_fault fault;
};

struct pool_heap *__must_check pool_heap_create(const char *name,
						const struct pool_heap_opts *opts);
struct pool_heap *__must_check devm_pool_heap_create(struct device *dev, const char *name,
						     const struct pool_heap_opts *opts);
int pool_heap_destroy(struct pool_heap *heap);
void pool_heap_free_all(struct pool_heap *heap);

void *__must_check pool_heap_alloc_aligned(struct pool_heap *heap, size_t size, size_t align,
					   gfp_t gfp);
void *__must_check pool_heap_realloc(struct pool_heap *heap, void *ptr, size_t size, gfp_t gfp);
size_t pool_heap_usable_size(struct pool_heap *heap, const void *ptr);

int __must_check pool_heap_set_fault(struct pool_heap *heap, const struct pool_fault *fault);
unsigned long pool_heap_shrink(struct pool_heap *heap);
int __must_check pool_heap_validate(struct pool_heap *heap);
void pool_heap_get_stats(struct pool_heap *heap, struct pool_stats *stats);
size_t pool_heap_largest_free(struct pool_heap *heap);

DEFINE_FREE(pool_heap_destroy, struct pool_heap *, if (!IS_ERR(_T)) pool_heap_destroy(_T));

/* Not API, down to pool_heap_alloc(). POOL_LAYOUT_SYMBOL covers these layouts too. */

/* Classes are 8 bytes apart up to 128, and then there are 8 to each doubling. */
#define POOL_CLASS_GRAIN 8
#define POOL_CLASS_STEPS 8
#define POOL_NR_CLASSES	 64

/* The leading fields of a heap. */
struct pool_heap_head {
	struct pool_fastpath __percpu *classes[POOL_NR_CLASSES]; /* NULL selects the slow path */
};

/* pool_class_of() for each grain. */
extern u8 pool_class_table[POOL_HEAP_SMALL_MAX / POOL_CLASS_GRAIN];

void *pool_heap_alloc_out_of_line(struct pool_heap *heap, size_t size, gfp_t gfp);
void pool_heap_free_out_of_line(struct pool_heap *heap, void *ptr);
void *pool_heap_alloc_slow(struct pool_heap *heap, size_t size, gfp_t gfp);
void pool_heap_free_slow(struct pool_heap *heap, void *ptr);

static __always_inline unsigned int pool_class_of(size_t size)
{
	size_t grains = (size - 1) / POOL_CLASS_GRAIN;
	unsigned int doublings = ilog2(grains / POOL_CLASS_STEPS | 1);

	return doublings * POOL_CLASS_STEPS + (grains >> doublings);
}

static __always_inline size_t pool_class_size(unsigned int class)
{
	unsigned int doublings = class < POOL_CLASS_STEPS ? 0 : class / POOL_CLASS_STEPS - 1;

	return (size_t)(class - doublings * POOL_CLASS_STEPS + 1) * POOL_CLASS_GRAIN << doublings;
}

static __always_inline bool pool_heap_try_alloc(struct pool_heap *heap, size_t size, gfp_t gfp,
						void **ptr)
{
	const struct pool_heap_head *head = (const struct pool_heap_head *)heap;
	bool fixed = __builtin_constant_p(size);
	struct pool_fastpath __percpu *fastpath;
	unsigned int class;

	pool_might_alloc(gfp);
	if (unlikely(size - 1 >= POOL_HEAP_SMALL_MAX))
		return false;

	class = fixed ? pool_class_of(size) : pool_class_table[(size - 1) / POOL_CLASS_GRAIN];
	fastpath = READ_ONCE(head->classes[class]);
	return likely(fastpath && pool_fastpath_try_alloc(fastpath, gfp,
							  fixed ? pool_class_size(class) : 0, ptr));
}

static __always_inline bool pool_heap_try_free(struct pool_heap *heap, void *ptr)
{
	const struct pool_slot_range *range;

	/* The address of the free tag follows from the lookup, but its cache line need not wait. */
	prefetchw(ptr + sizeof(u64));
	preempt_disable();
	range = pool_lookup_slot_range(ptr);
	if (likely(pool_range_has_slot(range, ptr))) {
		struct pool_fastpath *fastpath = this_cpu_ptr(range->fastpath);

		/* A change of parent is followed by a grace period. */
		if (likely(data_race(fastpath->config.parent == heap) &&
			   pool_fastpath_push_local(fastpath, range, ptr))) {
			preempt_enable();
			return true;
		}
	}
	preempt_enable();
	return false;
}

/**
 * pool_heap_alloc() - allocate a block
 * @heap: the heap
 * @size: in bytes. A constant picks its size class at compile time.
 * @gfp: as for kmalloc(), but zone bits are a misuse
 *
 * The block is aligned to 8 bytes; pool_heap_alloc_aligned() gives more.
 *
 * Context: Any but NMI. Sleeps only if @gfp allows it.
 * Return: The block, %ZERO_SIZE_PTR if @size is 0, or NULL.
 */
static __always_inline __must_check void *pool_heap_alloc(struct pool_heap *heap, size_t size,
							  gfp_t gfp)
{
	void *ptr;

	if (POOL_CALLS_ARE_OUT_OF_LINE)
		return pool_heap_alloc_out_of_line(heap, size, gfp);
	if (unlikely(!pool_heap_try_alloc(heap, size, gfp, &ptr)))
		return pool_heap_alloc_slow(heap, size, gfp);
	return ptr;
}

/**
 * pool_heap_zalloc() - allocate a zeroed block
 * @heap: the heap
 * @size: in bytes
 * @gfp: as for pool_heap_alloc()
 *
 * Context: As pool_heap_alloc().
 * Return: As pool_heap_alloc().
 */
static __always_inline __must_check void *pool_heap_zalloc(struct pool_heap *heap, size_t size,
							   gfp_t gfp)
{
	return pool_heap_alloc(heap, size, gfp | __GFP_ZERO);
}

/**
 * pool_heap_alloc_array() - allocate a block for an array
 * @heap: the heap
 * @n: the number of elements
 * @size: of one element
 * @gfp: as for pool_heap_alloc()
 *
 * Context: As pool_heap_alloc().
 * Return: As pool_heap_alloc(); NULL if @n * @size overflows.
 */
static __always_inline __must_check void *pool_heap_alloc_array(struct pool_heap *heap, size_t n,
								size_t size, gfp_t gfp)
{
	return pool_heap_alloc(heap, size_mul(n, size), gfp);
}

/**
 * pool_heap_free() - free a block
 * @heap: the heap that it came from
 * @ptr: the block, %ZERO_SIZE_PTR or NULL
 *
 * Anything that is not a block of @heap is reported and not freed.
 *
 * Context: Any but NMI. Never sleeps, allocates or runs a callback.
 */
static __always_inline void pool_heap_free(struct pool_heap *heap, void *ptr)
{
	if (POOL_CALLS_ARE_OUT_OF_LINE)
		pool_heap_free_out_of_line(heap, ptr);
	else if (unlikely(!pool_heap_try_free(heap, ptr)))
		pool_heap_free_slow(heap, ptr);
}

#endif /* _POOL_HEAP_H */
