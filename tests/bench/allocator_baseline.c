// SPDX-License-Identifier: GPL-2.0
/* The baselines: the harness alone, and a stack with no check and no synchronisation. */
#include "loops.h"
#include "pool.h"
#include "allocators.h"

static __always_inline void *alloc_same_object(void *obj, const u32 *size)
{
	return obj;
}

static __always_inline void free_nothing(void *handle, void *obj)
{
	OPTIMIZER_HIDE_VAR(obj);
	barrier();
}

BENCH_LOOPS(empty, alloc_same_object, free_nothing);

static void *open_empty(const struct bench_case *c, unsigned long variant)
{
	return kmalloc(c->size, GFP_KERNEL);
}

static void close_empty(void *obj)
{
	kfree(obj);
}

const struct bench_allocator bench_empty = {
	.name = "empty",
	.loops = empty_loops,
	.open = open_empty,
	.close = close_empty,
	.is_baseline = true,
};

struct stack {
	void **top;
	struct kmem_cache *cache;
	void *lookahead_padding[POOL_PREFETCH_DISTANCE];
	void *objs[];
};

static __always_inline void *pop_object(void *handle, const u32 *size)
{
	struct stack *stack = handle;
	void *obj = *--stack->top;

	prefetchw(obj);
	prefetchw(stack->top[-POOL_PREFETCH_DISTANCE]);
	return obj;
}

static __always_inline void push_object(void *handle, void *obj)
{
	struct stack *stack = handle;

	*stack->top++ = obj;
}

BENCH_LOOPS(stack, pop_object, push_object);

static void close_stack(void *handle)
{
	struct stack *stack = handle;

	while (stack->top != stack->objs)
		kmem_cache_free(stack->cache, pop_object(stack, NULL));
	kmem_cache_destroy(stack->cache);
	kvfree(stack);
}

static void *open_stack(const struct bench_case *c, unsigned long variant)
{
	const u32 count = bench_get_max_live(c);
	struct stack *stack = kvmalloc(struct_size(stack, objs, count), GFP_KERNEL);

	if (!stack)
		return NULL;
	memset_p(stack->lookahead_padding, stack, POOL_PREFETCH_DISTANCE);
	stack->top = stack->objs;
	stack->cache = bench_cache_create(c->size, 0);
	for (u32 i = 0; i < count; i++) {
		void *obj = stack->cache ? kmem_cache_alloc(stack->cache, GFP_KERNEL) : NULL;

		if (!obj) {
			close_stack(stack);
			return NULL;
		}
		push_object(stack, obj);
	}
	return stack;
}

const struct bench_allocator bench_stack = {
	.name = "stack",
	.loops = stack_loops,
	.open = open_stack,
	.close = close_stack,
	.is_baseline = true,
};
