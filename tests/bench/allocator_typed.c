// SPDX-License-Identifier: GPL-2.0
/* Typed new and delete, and the equivalent untyped calls. */
#include "pool.h"

#include "loops.h"
#include "allocators.h"

struct item {
	unsigned long written;
	struct list_head link;
	u32 id;
	u8 rest[BENCH_SHORT - 28];
};

static __always_inline int item_init(struct item *item, u32 id)
{
	INIT_LIST_HEAD(&item->link);
	item->id = id;
	return 0;
}

static __always_inline void item_fini(struct item *item)
{
	WRITE_ONCE(item->id, 0);
}

DEFINE_TYPED_POOL(item, struct item, item_init, item_fini, u32);

static __always_inline void *typed_new(void *pool, const u32 *size)
{
	struct item *item = item_new(pool, GFP_KERNEL, 1);

	return IS_ERR(item) ? NULL : item;
}

static __always_inline void typed_delete(void *pool, void *item)
{
	item_delete(pool, item);
}

static __always_inline void *plain_new(void *pool, const u32 *size)
{
	struct item *item = pool_alloc(pool, GFP_KERNEL);

	if (item)
		item_init(item, 1);
	return item;
}

static __always_inline void plain_delete(void *pool, void *item)
{
	item_fini(item);
	pool_free(pool, item);
}

static __always_inline void *array_new(void *heap, const u32 *size)
{
	struct item *items = item_new_array(heap, *size / sizeof(*items), GFP_KERNEL, 1);

	return IS_ERR(items) ? NULL : items;
}

static __always_inline void array_delete(void *heap, void *items)
{
	item_delete_array(items);
}

struct counted {
	unsigned long written;
	size_t n;
	struct item items[];
};

static __always_inline void *counted_new(void *unused, const u32 *size)
{
	size_t n = *size / sizeof(struct item);
	struct counted *array = kmalloc(struct_size(array, items, n), GFP_KERNEL);

	if (array) {
		array->n = n;
		for (size_t i = 0; i < n; i++)
			item_init(&array->items[i], 1);
	}
	return array;
}

static __always_inline void counted_delete(void *unused, void *obj)
{
	struct counted *array = obj;

	for (size_t n = array->n; n--;)
		item_fini(&array->items[n]);
	kfree(array);
}

BENCH_LOOPS(typed, typed_new, typed_delete);
BENCH_LOOPS(plain, plain_new, plain_delete);
BENCH_LOOPS(array, array_new, array_delete);
BENCH_LOOPS(counted, counted_new, counted_delete);

static void *open_items(const struct bench_case *c, unsigned long variant)
{
	return item_pool_create("bench", NULL);
}

const struct bench_allocator bench_typed = {
	.name = "typed",
	.loops = typed_loops,
	.open = open_items,
	.close = bench_pool_close,
};

const struct bench_allocator bench_untyped = {
	.name = "pool+init",
	.loops = plain_loops,
	.open = open_items,
	.close = bench_pool_close,
};

const struct bench_allocator bench_array = {
	.name = "typed",
	.loops = array_loops,
	.open = bench_heap_open,
	.close = bench_heap_close,
};

const struct bench_allocator bench_kmalloc_array = {
	.name = "kmalloc+init",
	.loops = counted_loops,
	.open = bench_kmalloc_open,
	.close = bench_kmalloc_close,
};
