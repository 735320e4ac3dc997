// SPDX-License-Identifier: GPL-2.0
/* The out-of-line part of typed pools: pointer validation and arrays. */
#include <linux/hash.h>
#include <linux/random.h>
#include <linux/uaccess.h>

#include "heap/heap.h"
#include "typed/typed.h"

/* Immediately precedes an array's first element. */
struct array_header {
	u8 padding[24 - 3 * sizeof(long)]; /* a free block's links end before the checksum */
	struct pool_heap *heap;
	size_t count, size;
	u64 checksum;
};

static u64 array_secret __ro_after_init;

void __init pool_typed_init(void)
{
	array_secret = get_random_u64();
}

static struct array_header *get_header(const void *elems)
{
	return (struct array_header *)elems - 1;
}

static size_t get_header_size(size_t align)
{
	return ALIGN(sizeof(struct array_header), align);
}

static u64 compute_checksum(const struct array_header *header, const void *elems)
{
	u64 checksum = (array_secret ^ (unsigned long)elems) * GOLDEN_RATIO_64;

	checksum = (checksum ^ (unsigned long)header->heap) * GOLDEN_RATIO_64;
	return (checksum ^ header->count) * GOLDEN_RATIO_64 ^ header->size;
}

/* @elems may be any address, including an unmapped one. */
static bool read_header(const void *elems, struct array_header *header)
{
	return !copy_from_kernel_nofault(header, get_header(elems), sizeof(*header)) &&
	       header->checksum == compute_checksum(header, elems);
}

/* Whether @obj is a live object of @pool. Any other pointer but NULL is reported. */
bool pool_typed_owns(struct pool *pool, void *obj)
{
	struct pool_core *core;
	struct array_header header;
	struct pool_chunk *chunk;

	if (!obj)
		return false;
	guard(rcu)();
	core = pool_core_from_handle(pool);
	if (pool_refuse_nmi(&core->base, obj, _RET_IP_))
		return false;
	chunk = pool_find_chunk(&core->layout, obj);
	if (chunk)
		return pool_check_object_live(core, chunk, obj, _RET_IP_);
	if (read_header(obj, &header))
		pool_report_misuse(&core->base, POOL_MISUSE_ARRAY, obj, _RET_IP_);
	else
		pool_report_invalid_free(core, obj, _RET_IP_);
	return false;
}
EXPORT_SYMBOL_GPL(pool_typed_owns);

/* Returns @pool, which is new or an ERR_PTR(). */
struct pool *pool_typed_set_fini(struct pool *pool, void (*fini)(void *obj))
{
	if (!IS_ERR(pool))
		pool_core_from_handle(pool)->rcu_fini = fini;
	return pool;
}
EXPORT_SYMBOL_GPL(pool_typed_set_fini);

void pool_typed_delete_rcu(struct pool *pool, void *obj, struct rcu_head *head, bool has_fini)
{
	if (likely(obj))
		pool_core_free_rcu(pool_core_from_handle(pool), obj, (void *)head - obj, has_fini,
				   _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_typed_delete_rcu);

/* Returns the first element, ZERO_SIZE_PTR if @count is 0, or -EOVERFLOW or -ENOMEM. */
void *pool_typed_array_alloc(struct pool_heap *heap, size_t count, size_t size, size_t align,
			     gfp_t gfp)
{
	size_t bytes = size_add(size_mul(count, size), get_header_size(align));
	struct array_header *header;
	void *block, *elems;

	if (!count)
		return ZERO_SIZE_PTR;
	if (bytes == SIZE_MAX)
		return ERR_PTR(-EOVERFLOW);
	block = align <= POOL_CLASS_GRAIN ? pool_heap_alloc(heap, bytes, gfp) :
					    pool_heap_alloc_aligned(heap, bytes, align, gfp);
	if (!block)
		return ERR_PTR(-ENOMEM);

	elems = block + get_header_size(align);
	header = get_header(elems);
	*header = (struct array_header){ .heap = heap, .count = count, .size = size };
	header->checksum = compute_checksum(header, elems);
	return elems;
}
EXPORT_SYMBOL_GPL(pool_typed_array_alloc);

/* Most arrays are in a size class, and then a slot lookup proves that the header is readable. */
static bool is_array_in_class(const void *elems, size_t size)
{
	const struct array_header *header = get_header(elems);
	const struct pool_slot_range *range;

	guard(preempt)();
	range = pool_lookup_slot_range(header);
	return pool_range_has_slot(range, header) &&
	       this_cpu_ptr(range->fastpath)->config.size > sizeof(*header) &&
	       header->size == size && header->checksum == compute_checksum(header, elems);
}

/* Deletion clears the header, after which the pool may write its own words there. */
static void report_missing_header(const void *elems, u64 checksum, unsigned long caller)
{
	const struct array_header *header = get_header(elems);
	struct pool_chunk *chunk = pool_map_find(header);
	struct pool_core *pool = chunk ? pool_core_from_chunk(chunk) : NULL;
	const unsigned long index =
		chunk ? ((unsigned long)header - chunk->range.base) / pool->layout.stride : 0;

	if (chunk && index < chunk->range.nr_slots && !pool_is_slot_released(chunk, index) &&
	    (!checksum || (!pool->layout.holds_arenas &&
			   !pool_is_object_live(pool, chunk, pool_chunk_get_slot(chunk, index)))))
		pool_report_misuse(&pool->base, POOL_MISUSE_DOUBLE_FREE, elems, caller);
	else
		WARN_ONCE(1, "pool: %p is not a live array: a double free, or a damaged header\n",
			  elems);
}

static noinline bool validate_array(const void *elems, size_t size, unsigned long caller)
{
	struct array_header header = {};
	struct pool_core *pool;

	guard(rcu)();
	/* No array begins where a slot does, so such a pointer is a single object. */
	pool = pool_find_owner(elems, NULL);
	if (pool)
		pool_report_misuse(&pool->base, POOL_MISUSE_ARRAY, elems, caller);
	else if (!read_header(elems, &header))
		report_missing_header(elems, header.checksum, caller);
	else if (header.size != size)
		pool_report_misuse(&header.heap->base, POOL_MISUSE_ARRAY, elems, caller);
	else
		return true;
	return false;
}

/* Returns the number of elements, or reports a pointer that is no array and returns -EINVAL. */
ssize_t pool_typed_array_count(const void *elems, size_t size)
{
	if (ZERO_OR_NULL_PTR(elems))
		return 0;
	if (likely(is_array_in_class(elems, size)) || validate_array(elems, size, _RET_IP_))
		return get_header(elems)->count;
	return -EINVAL;
}
EXPORT_SYMBOL_GPL(pool_typed_array_count);

/* @elems has passed pool_typed_array_count(). */
void pool_typed_array_free(void *elems, size_t align)
{
	struct array_header *header = get_header(elems);
	struct pool_heap *heap = header->heap;

	*header = (struct array_header){};
	pool_heap_free(heap, elems - get_header_size(align));
}
EXPORT_SYMBOL_GPL(pool_typed_array_free);
