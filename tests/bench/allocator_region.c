// SPDX-License-Identifier: GPL-2.0
/* Peers for caller-provided memory: gen_pool, and a locked free list. */
#include <linux/genalloc.h>

#include "loops.h"
#include "allocators.h"

/* The variant of gen_pool that serves any size. */
#define SIZED	    1
#define SIZED_ORDER 4

/* gen_pool needs the size at a free, so the object stores it. */
struct object_header {
	unsigned long written;
	unsigned long value;
};

/* With a granule as large as the object, gen_pool searches for one bit: its best case. */
static __always_inline void *granule_alloc(void *pool, const u32 *size)
{
	return (void *)gen_pool_alloc(pool, 1);
}

static __always_inline void granule_free(void *pool, void *obj)
{
	gen_pool_free(pool, (unsigned long)obj, 1);
}

static __always_inline void *sized_alloc(void *pool, const u32 *size)
{
	struct object_header *obj = (void *)gen_pool_alloc(pool, *size);

	if (obj)
		obj->value = *size;
	return obj;
}

static __always_inline void sized_free(void *pool, void *obj)
{
	gen_pool_free(pool, (unsigned long)obj, ((struct object_header *)obj)->value);
}

BENCH_LOOPS(granule, granule_alloc, granule_free);
BENCH_LOOPS(sized, sized_alloc, sized_free);

static void get_chunk_address(struct gen_pool *pool, struct gen_pool_chunk *chunk, void *memory)
{
	*(void **)memory = (void *)chunk->start_addr;
}

static void close_gen_pool(void *pool)
{
	void *memory = NULL;

	gen_pool_for_each_chunk(pool, get_chunk_address, &memory);
	gen_pool_destroy(pool);
	kvfree(memory);
}

static void *open_gen_pool(const struct bench_case *c, unsigned long variant)
{
	int order = variant == SIZED ? SIZED_ORDER : order_base_2(c->size);
	size_t size = variant == SIZED ? round_up(bench_get_region_size(c), BIT(order)) :
					 (size_t)bench_get_loose_limit(c) << order;
	struct gen_pool *pool = gen_pool_create(order, NUMA_NO_NODE);
	void *memory;

	if (!pool)
		return NULL;
	memory = kvmalloc(size, GFP_KERNEL);
	if (memory && !gen_pool_add(pool, (unsigned long)memory, size, NUMA_NO_NODE))
		return pool;
	kvfree(memory);
	gen_pool_destroy(pool);
	return NULL;
}

const struct bench_allocator bench_gen_pool = {
	.name = "gen_pool",
	.loops = granule_loops,
	.open = open_gen_pool,
	.close = close_gen_pool,
};

const struct bench_allocator bench_gen_pool_sized = {
	.name = "gen_pool",
	.loops = sized_loops,
	.open = open_gen_pool,
	.close = close_gen_pool,
	.variant = SIZED,
};

struct locked_list {
	spinlock_t lock; /* protects first */
	void **first;
	unsigned long slots[];
};

static __always_inline void *list_alloc(void *handle, const u32 *size)
{
	struct locked_list *list = handle;
	unsigned long flags;
	void **obj;

	spin_lock_irqsave(&list->lock, flags);
	obj = list->first;
	if (obj)
		list->first = *obj;
	spin_unlock_irqrestore(&list->lock, flags);
	return obj;
}

static __always_inline void list_free(void *handle, void *obj)
{
	struct locked_list *list = handle;
	unsigned long flags;

	spin_lock_irqsave(&list->lock, flags);
	*(void **)obj = list->first;
	list->first = obj;
	spin_unlock_irqrestore(&list->lock, flags);
}

BENCH_LOOPS(locked, list_alloc, list_free);

static void *open_list(const struct bench_case *c, unsigned long variant)
{
	size_t words = DIV_ROUND_UP(c->size, sizeof(long)), n = bench_get_loose_limit(c);
	struct locked_list *list = kvzalloc(struct_size(list, slots, n * words), GFP_KERNEL);

	if (!list)
		return NULL;
	spin_lock_init(&list->lock);
	while (n--)
		list_free(list, &list->slots[n * words]);
	return list;
}

static void close_list(void *list)
{
	kvfree(list);
}

const struct bench_allocator bench_locked_list = {
	.name = "locked-list",
	.loops = locked_loops,
	.open = open_list,
	.close = close_list,
};
