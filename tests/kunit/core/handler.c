// SPDX-License-Identifier: GPL-2.0
/* The low-memory handler, and its position in the order of the slow path. */
#include "../support/support.h"

struct handler_state {
	struct object_set *live_objects;
	int calls;
	int frees_from; /* the first call that frees a victim; 0 for none */
	bool retry;
	gfp_t gfp;
	struct task_struct *task;
	bool in_hardirq, irqs_off;
	struct pool_stats stats;
};

static bool run_handler(struct pool *pool, gfp_t gfp, void *arg)
{
	struct handler_state *handler_state = arg;

	handler_state->calls++;
	handler_state->gfp = gfp;
	handler_state->task = current;
	handler_state->in_hardirq = in_hardirq();
	handler_state->irqs_off = irqs_disabled();
	/* This takes every lock of the pool. */
	pool_get_stats(pool, &handler_state->stats);
	if (handler_state->frees_from && handler_state->calls >= handler_state->frees_from)
		free_last_objects(handler_state->live_objects, 1);
	return handler_state->retry;
}

static struct handler_state *create_handler_pool(struct kunit *test, size_t live,
						 struct pool_opts opts)
{
	struct handler_state *handler_state = alloc_test_memory(test, sizeof(*handler_state));

	opts.on_low_memory = run_handler;
	opts.arg = handler_state;
	move_to_cpu(get_nth_cpu(0));
	handler_state->live_objects =
		alloc_object_set(test, create_test_pool(test, PAGE_SIZE, &opts), live);
	handler_state->retry = true;
	KUNIT_EXPECT_EQ(test, handler_state->calls, 0);
	return handler_state;
}

static struct handler_state *create_exhausted_pool(struct kunit *test, size_t limit)
{
	return create_handler_pool(test, limit, (struct pool_opts){ .limit = limit });
}

static size_t try_alloc_objects(struct kunit *test, struct handler_state *handler_state, size_t n,
				gfp_t gfp)
{
	return fill_set(create_object_set(test, handler_state->live_objects->pool, n), gfp);
}

static void the_handler_creates_headroom_at_the_limit(struct kunit *test)
{
	struct handler_state *handler_state = create_exhausted_pool(test, 4);

	handler_state->frees_from = 1;
	KUNIT_EXPECT_EQ(test, try_alloc_objects(test, handler_state, 3, GFP_NOFS), 3);
	KUNIT_EXPECT_EQ(test, handler_state->calls, 3);
	KUNIT_EXPECT_TRUE(test, handler_state->gfp == GFP_NOFS);
	KUNIT_EXPECT_PTR_EQ(test, handler_state->task, current);
	KUNIT_EXPECT_FALSE(test, handler_state->irqs_off);
	KUNIT_EXPECT_EQ(test, STAT(handler_state->live_objects->pool, failures), 0);
}

static void the_handler_is_tried_at_most_8_times(struct kunit *test)
{
	struct handler_state *handler_state = create_exhausted_pool(test, 1);

	KUNIT_EXPECT_EQ(test, try_alloc_objects(test, handler_state, 1, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, handler_state->calls, 8);

	handler_state->frees_from = 8 + 8;
	KUNIT_EXPECT_EQ(test, try_alloc_objects(test, handler_state, 1, GFP_KERNEL), 1);
}

static void a_handler_that_returns_false_is_not_called_again(struct kunit *test)
{
	struct handler_state *handler_state = create_exhausted_pool(test, 1);

	handler_state->retry = false;
	KUNIT_EXPECT_EQ(test, try_alloc_objects(test, handler_state, 1, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, handler_state->calls, 1);
}

static void the_handler_creates_headroom_for_a_bulk_call(struct kunit *test)
{
	struct handler_state *handler_state = create_exhausted_pool(test, 4);
	struct object_set *set = create_object_set(test, handler_state->live_objects->pool, 3);

	handler_state->frees_from = 1;
	KUNIT_ASSERT_TRUE(test, pool_alloc_bulk(set->pool, GFP_KERNEL, 3, set->objs));
	set->count = 3;
	KUNIT_EXPECT_EQ(test, handler_state->calls, 3);
}

static void the_handler_comes_after_the_reserve(struct kunit *test)
{
	struct handler_state *handler_state =
		create_handler_pool(test, 1, (struct pool_opts){ .reserve = 2 });

	fail_backing(test, handler_state->live_objects->pool);
	KUNIT_EXPECT_EQ(test, try_alloc_objects(test, handler_state, 2, GFP_KERNEL), 2);
	KUNIT_EXPECT_EQ(test, handler_state->calls, 0);

	handler_state->frees_from = 1;
	KUNIT_EXPECT_EQ(test, try_alloc_objects(test, handler_state, 1, GFP_KERNEL), 1);
	KUNIT_EXPECT_EQ(test, handler_state->calls, 1);
	KUNIT_EXPECT_EQ(test, handler_state->stats.reserved + handler_state->stats.waiters, 0);
}

static void the_handler_comes_before_blocking_growth(struct kunit *test)
{
	const struct pool_fault once = { .site = POOL_FAULT_BACKING, .nth = 1 };
	struct handler_state *handler_state =
		create_handler_pool(test, 0, (struct pool_opts){ .fault = once });

	handler_state->retry = false;
	KUNIT_EXPECT_EQ(test, try_alloc_objects(test, handler_state, 1, GFP_KERNEL), 1);
	KUNIT_EXPECT_EQ(test, handler_state->calls, 1);
	KUNIT_EXPECT_EQ(test, handler_state->stats.chunks, 0);
}

static void the_handler_runs_in_the_interrupt_that_allocates(struct kunit *test)
{
	struct handler_state *handler_state =
		create_handler_pool(test, 1,
				    (struct pool_opts){ .limit = 1, .flags = POOL_NATIVE });
	struct object_set *set = create_object_set(test, handler_state->live_objects->pool, 1);

	handler_state->frees_from = 1;
	run_in(IN_HARDIRQ, fill_set_atomic, set);
	KUNIT_EXPECT_EQ(test, set->count, 1);
	KUNIT_EXPECT_TRUE(test, handler_state->in_hardirq);
}

static struct kunit_case handler_cases[] = {
	KUNIT_CASE(the_handler_creates_headroom_at_the_limit),
	KUNIT_CASE(the_handler_is_tried_at_most_8_times),
	KUNIT_CASE(a_handler_that_returns_false_is_not_called_again),
	KUNIT_CASE(the_handler_creates_headroom_for_a_bulk_call),
	KUNIT_CASE(the_handler_comes_after_the_reserve),
	KUNIT_CASE(the_handler_comes_before_blocking_growth),
	KUNIT_CASE(the_handler_runs_in_the_interrupt_that_allocates),
	{},
};

static struct kunit_suite handler_suite = {
	.name = "pool_handler",
	.test_cases = handler_cases,
};

kunit_test_suite(handler_suite);
