// SPDX-License-Identifier: GPL-2.0
/* Every promised context, with the slow paths forced. Lockdep makes most of the checks. */
#include <linux/smp.h>

#include "../support/support.h"

#define BURST 100

struct context_run {
	struct object_set *set;
	bool unbalanced; /* a call changed the state of interrupts or preemption */
	bool could_grow;
	size_t alloc_count;
};

static unsigned long get_atomic_state(void)
{
	return preempt_count() * 2UL + irqs_disabled();
}

static void alloc_burst(void *arg)
{
	struct context_run *context_run = arg;
	struct object_set *set = context_run->set;
	unsigned long before = get_atomic_state();

	context_run->could_grow = !IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible();
	if (pool_alloc_bulk(set->pool, GFP_ATOMIC | __GFP_NOWARN, BURST / 2, set->objs))
		set->count = BURST / 2;
	context_run->alloc_count = fill_set(set, GFP_ATOMIC | __GFP_NOWARN);
	context_run->unbalanced |= get_atomic_state() != before;
}

static void free_burst(void *arg)
{
	struct context_run *context_run = arg;
	struct object_set *set = context_run->set;
	unsigned long before = get_atomic_state();

	free_last_objects(set, set->count / 2);
	pool_free_bulk(set->pool, set->count, set->objs);
	set->count = 0;
	context_run->unbalanced |= get_atomic_state() != before;
}

static struct context_run *create_context_run(struct kunit *test, struct pool *pool, size_t count)
{
	struct context_run *context_run = alloc_test_memory(test, sizeof(*context_run));

	context_run->set = create_object_set(test, pool, count);
	return context_run;
}

/* @min_count is what an empty pool yields in a context where it cannot grow. */
static void visit_contexts(struct kunit *test, struct pool *pool, size_t min_count)
{
	struct context_run *context_run = create_context_run(test, pool, BURST);

	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		const char *name = context_names[context];

		move_to_cpu(get_nth_cpu(0));
		pool_shrink(pool);
		run_in(context, alloc_burst, context_run);
		KUNIT_EXPECT_GE_MSG(test, context_run->alloc_count,
				    context_run->could_grow ? BURST : min_count, "%s", name);
		EXPECT_BEFORE_TIMEOUT(test, fill_set(context_run->set, GFP_KERNEL) == BURST);

		/* With no cache on this CPU, and perhaps on another node. */
		move_to_cpu(get_nth_cpu(context));
		run_in(context, free_burst, context_run);
		KUNIT_EXPECT_EQ_MSG(test, STAT(pool, live), 0, "%s", name);
		KUNIT_EXPECT_FALSE_MSG(test, context_run->unbalanced, "%s", name);
	}
}

static void a_plain_pool_works_in_every_context(struct kunit *test)
{
	visit_contexts(test, create_test_pool(test, 256, NULL), 0);
}

static void a_kmalloc_pool_works_in_every_context(struct kunit *test)
{
	visit_contexts(test, make_pool(test, 256, .flags = POOL_KMALLOC | POOL_NATIVE), 0);
}

static void a_passthrough_pool_works_in_every_context(struct kunit *test)
{
	visit_contexts(test, make_pool(test, 256, .flags = POOL_PASSTHROUGH), 0);
}

static void a_bounded_pool_works_in_every_context(struct kunit *test)
{
	visit_contexts(test, make_pool(test, 256, .reserve = BURST, .limit = BURST), BURST);
}

static void a_region_works_in_every_context(struct kunit *test)
{
	visit_contexts(test,
		       make_pool(test, 8, .region = alloc_test_memory(test, 8 * BURST),
				 .region_size = 8 * BURST),
		       BURST);
}

static void a_constructed_pool_works_in_every_context(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);

	visit_contexts(test, make_pool(test, 256, COUNTED_BY(counters)), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&counters->dtors), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&counters->bad_dtors), 0);
}

static void a_reserve_meets_a_burst_with_interrupts_off(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .reserve = 1000);
	struct context_run *context_run = create_context_run(test, pool, 1000);

	fail_backing(test, pool);
	run_in(IN_IRQS_OFF, alloc_burst, context_run);
	KUNIT_EXPECT_EQ(test, context_run->alloc_count, 1000);
	KUNIT_EXPECT_EQ(test, STAT(pool, failures), 0);
}

static void a_hard_interrupt_is_served_after_a_retry(struct kunit *test)
{
	struct context_run *context_run =
		create_context_run(test, create_test_pool(test, 64, NULL), BURST);

	move_to_cpu(get_nth_cpu(0));
	EXPECT_BEFORE_TIMEOUT(test, (run_in(IN_HARDIRQ, free_burst, context_run),
				     run_in(IN_HARDIRQ, alloc_burst, context_run),
				     context_run->alloc_count == BURST));
}

struct contention {
	struct pool *pool;
	atomic_t conflicts, served;
};

/* An object that two callers hold at once holds the other caller's canary. */
static void alloc_and_free(void *arg)
{
	struct contention *contention = arg;
	void **objs[3];

	for (int i = 0; i < ARRAY_SIZE(objs); i++) {
		objs[i] = pool_alloc(contention->pool, GFP_NOWAIT_NOWARN);
		if (objs[i])
			WRITE_ONCE(*objs[i], &objs[i]);
	}
	for (int i = 0; i < ARRAY_SIZE(objs); i++) {
		if (objs[i] && READ_ONCE(*objs[i]) != &objs[i])
			atomic_inc(&contention->conflicts);
		pool_free(contention->pool, objs[i]);
	}
	if (objs[0] && in_hardirq())
		atomic_inc(&contention->served);
}

static int loop_alloc_and_free(void *contention)
{
	while (!kthread_should_stop()) {
		alloc_and_free(contention);
		cond_resched();
	}
	return 0;
}

static void an_interrupt_inside_the_fastpath_shares_no_object(struct kunit *test)
{
	struct contention *contention = alloc_test_memory(test, sizeof(*contention));
	struct test_thread *thread;

	require_cpus(test, 2);
	contention->pool = make_pool(test, 64, .flags = POOL_NATIVE);
	move_to_cpu(get_nth_cpu(0));
	thread = fork_thread(test, get_nth_cpu(1), loop_alloc_and_free, contention);
	for (unsigned long end = jiffies + HZ / 2;
	     time_before(jiffies, end + (atomic_read(&contention->served) ? 0 : TEST_TIMEOUT));) {
		smp_call_function_single(get_nth_cpu(1), alloc_and_free, contention, true);
		cond_resched();
	}
	join_thread(thread);
	KUNIT_EXPECT_GT(test, atomic_read(&contention->served), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&contention->conflicts), 0);
	KUNIT_EXPECT_EQ(test, STAT(contention->pool, misuses), 0);
}

static void a_blocking_call_in_atomic_context_is_caught_on_the_fastpath(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	void *obj;

	if (!IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP))
		kunit_skip(test, "needs CONFIG_DEBUG_ATOMIC_SLEEP");
	move_to_cpu(get_nth_cpu(0));
	free_all_objects(alloc_object_set(test, pool, 4));

	expect_splat(1, "sleeping function called from invalid context");
	preempt_disable();
	obj = pool_alloc(pool, GFP_NOIO);
	preempt_enable();
	KUNIT_EXPECT_NOT_NULL(test, obj);
	pool_free(pool, obj);
}

static struct kunit_case contexts_cases[] = {
	KUNIT_CASE(a_plain_pool_works_in_every_context),
	KUNIT_CASE(a_kmalloc_pool_works_in_every_context),
	KUNIT_CASE(a_passthrough_pool_works_in_every_context),
	KUNIT_CASE(a_bounded_pool_works_in_every_context),
	KUNIT_CASE(a_region_works_in_every_context),
	KUNIT_CASE(a_constructed_pool_works_in_every_context),
	KUNIT_CASE(a_reserve_meets_a_burst_with_interrupts_off),
	KUNIT_CASE(a_hard_interrupt_is_served_after_a_retry),
	KUNIT_CASE(an_interrupt_inside_the_fastpath_shares_no_object),
	KUNIT_CASE(a_blocking_call_in_atomic_context_is_caught_on_the_fastpath),
	{},
};

static struct kunit_suite contexts_suite = {
	.name = "pool_contexts",
	.test_cases = contexts_cases,
};

kunit_test_suite(contexts_suite);
