// SPDX-License-Identifier: GPL-2.0
/* Statistics that are read while other CPUs allocate and free. */
#include "../support/heap_fixture.h"

#define LOAD_DURATION  HZ
#define BURST_LENGTH   100
#define DESTROY_ROUNDS 12

#define IS_COUNTER_TOTAL			    true
#define IS_COUNTER_GAUGE			    false
#define DESCRIBE_STAT(key, unit, kind, description) { #key, IS_COUNTER_##kind },

/* In the order of the fields of struct pool_stats. */
static const struct {
	const char *key;
	bool is_counter;
} stat_table[] = { POOL_STATS(DESCRIBE_STAT) };

/* Exactly one of @pool and @heap is set. */
struct load {
	struct pool *pool;
	struct pool_heap *heap;
	void *exchanged; /* passes objects from one thread to another */
};

static void free_to_load(struct load *load, void *obj)
{
	if (load->pool)
		pool_free(load->pool, obj);
	else
		pool_heap_free(load->heap, obj);
}

static void *alloc_from_load(struct load *load, unsigned int index)
{
	if (load->pool)
		return pool_alloc(load->pool, GFP_KERNEL);
	return pool_heap_alloc(load->heap, index % 50 == 49 ? MIDDLE : SMALL, GFP_KERNEL);
}

static int generate_load(void *arg)
{
	struct load *load = arg;
	void *burst[BURST_LENGTH];

	for (unsigned int round = 0; !kthread_should_stop(); round++) {
		const unsigned int length = round % BURST_LENGTH + 1;

		for (unsigned int i = 0; i < length; i++)
			burst[i] = alloc_from_load(load, i);
		burst[0] = xchg(&load->exchanged, burst[0]);
		for (unsigned int i = 0; i < length; i++)
			free_to_load(load, burst[i]);
		cond_resched();
	}
	return 0;
}

static bool expect_no_counter_fell(struct kunit *test, const struct pool_stats *before,
				   const struct pool_stats *after)
{
	const u64 *old_values = (const u64 *)before, *new_values = (const u64 *)after;

	for (int i = 0; i < ARRAY_SIZE(stat_table); i++) {
		if (stat_table[i].is_counter && new_values[i] < old_values[i]) {
			KUNIT_FAIL(test, "%s fell from %llu to %llu", stat_table[i].key,
				   old_values[i], new_values[i]);
			return false;
		}
	}
	return true;
}

static void read_load_stats(struct load *load, struct pool_stats *stats)
{
	if (load->pool)
		pool_get_stats(load->pool, stats);
	else
		pool_heap_get_stats(load->heap, stats);
}

static void check_counters_under_load(struct kunit *test, struct load *load)
{
	struct pool_stats before = {}, after;
	struct test_thread *threads[2];
	unsigned long deadline;

	require_cpus(test, 2);
	move_to_cpu(get_nth_cpu(0));
	threads[0] = fork_thread(test, get_nth_cpu(1), generate_load, load);
	threads[1] = fork_thread(test, get_nth_cpu(num_online_cpus() - 1), generate_load, load);
	deadline = jiffies + LOAD_DURATION;
	for (unsigned int reads = 1; reads < ROUNDS(1000) || time_before(jiffies, deadline);
	     reads++) {
		read_load_stats(load, &after);
		if (!expect_no_counter_fell(test, &before, &after))
			break;
		before = after;
		if (reads % 4096 == 512)
			load->pool ? pool_shrink(load->pool) : pool_heap_shrink(load->heap);
		cond_resched();
	}
	join_thread(threads[0]);
	join_thread(threads[1]);
	free_to_load(load, load->exchanged);

	/* A counter that had run ahead would now have to fall, or would stay too high. */
	read_load_stats(load, &after);
	expect_no_counter_fell(test, &before, &after);
	KUNIT_EXPECT_GT(test, after.frees, 0);
	KUNIT_EXPECT_EQ(test, after.frees, after.allocs);
}

static void the_counters_of_a_pool_only_rise(struct kunit *test)
{
	check_counters_under_load(test,
				  &(struct load){ make_pool(test, 64, .flags = POOL_NATIVE) });
}

static void the_counters_of_a_pool_with_a_limit_only_rise(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE, .limit = BURST_LENGTH);

	check_counters_under_load(test, &(struct load){ pool });
}

static void the_counters_of_a_heap_only_rise(struct kunit *test)
{
	check_counters_under_load(test,
				  &(struct load){ .heap = create_test_heap(test, NATIVE_HEAP) });
}

struct last_free {
	struct pool_heap *heap;
	void *block; /* NULL once it is freed */
};

static int free_last_block(void *arg)
{
	struct last_free *last = arg;

	pool_heap_free(last->heap, last->block);
	/* Pairs with the load in wait_for_last_free(). */
	smp_store_release(&last->block, NULL);
	return 0;
}

/* Return when the free has returned, or with @by_stats as soon as it is counted. */
static void wait_for_last_free(struct last_free *last, bool by_stats)
{
	/* Pairs with the store in free_last_block(). */
	while (smp_load_acquire(&last->block) && (!by_stats || get_heap_stats(last->heap).live))
		cond_resched();
}

static void a_heap_is_destroyed_right_after_its_last_free(struct kunit *test)
{
	static const size_t sizes[] = { SMALL, MIDDLE, LARGE };

	require_cpus(test, 2);
	move_to_cpu(get_nth_cpu(0));
	for (int round = 0; round < DESTROY_ROUNDS; round++) {
		struct last_free last = { create_test_heap(test, NATIVE_HEAP) };
		struct test_thread *thread;

		last.block = alloc_block(test, last.heap, sizes[round % ARRAY_SIZE(sizes)]);
		/* These calls cannot grow the heap, so its worker is busy during the destroy. */
		for (size_t size = 8; size <= POOL_HEAP_SMALL_MAX; size *= 2)
			pool_heap_free(last.heap, pool_heap_alloc(last.heap, size, __GFP_NOWARN));
		thread = fork_thread(test, get_nth_cpu(1), free_last_block, &last);
		wait_for_last_free(&last, round % 2);
		KUNIT_EXPECT_EQ_MSG(test, destroy_test_heap(test), 0, "round %d", round);
		join_thread(thread);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_counters_of_a_pool_only_rise),
	KUNIT_CASE(the_counters_of_a_pool_with_a_limit_only_rise),
	KUNIT_CASE(the_counters_of_a_heap_only_rise),
	KUNIT_CASE(a_heap_is_destroyed_right_after_its_last_free),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_counters",
	.test_cases = cases,
};

kunit_test_suite(suite);
