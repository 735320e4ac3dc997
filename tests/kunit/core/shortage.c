// SPDX-License-Identifier: GPL-2.0
/* The wait queue and __GFP_THISNODE while a pool is short of memory. */
#include "../support/heap_fixture.h"

#define WAITER_COUNT 4
#define GFP_THISNODE (GFP_KERNEL | __GFP_THISNODE)

static int fill_set_blocking(void *set)
{
	return fill_set(set, GFP_NOIO);
}

/* A pool that cannot grow, and whose reserve is in the returned set. */
static struct object_set *exhaust_reserve(struct kunit *test, size_t reserve)
{
	struct pool *pool = make_pool(test, 256, .flags = POOL_NATIVE, .reserve = reserve);
	struct object_set *set = create_object_set(test, pool, 1000);

	fail_backing(test, pool);
	fill_set(set, GFP_NOWAIT_NOWARN);
	KUNIT_ASSERT_EQ(test, STAT(pool, reserved), 0);
	return set;
}

/* Each waiter calls again as soon as it is served, so a strict queue would never be empty. */
static void atomic_callers_succeed_as_soon_as_memory_is_back(struct kunit *test)
{
	struct pool *pool = exhaust_reserve(test, 2)->pool;
	struct object_set *atomic_set = create_object_set(test, pool, 100);
	struct test_thread *waiters[WAITER_COUNT];

	for (int i = 0; i < WAITER_COUNT; i++)
		waiters[i] = fork_thread(test, get_nth_cpu(i), fill_set_blocking,
					 create_object_set(test, pool, 1000));
	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, waiters) == WAITER_COUNT);
	restore_backing(test, pool);
	fill_set_atomic(atomic_set);
	KUNIT_EXPECT_EQ(test, atomic_set->count, atomic_set->capacity);
	for (int i = 0; i < WAITER_COUNT; i++)
		KUNIT_EXPECT_EQ(test, join_thread(waiters[i]), 1000);
}

static void atomic_callers_do_not_overtake_a_waiter_at_the_limit(struct kunit *test)
{
	struct pool *pool = make_pool(test, 256, .flags = POOL_NATIVE, .reserve = 2, .limit = 8);
	struct object_set *set = alloc_object_set(test, pool, 8);
	struct test_thread *waiter =
		fork_thread(test, ANY_CPU, fill_set_blocking, create_object_set(test, pool, 1));

	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, waiters) == 1);
	free_last_objects(set, 1);
	fill_set_atomic(set);
	KUNIT_EXPECT_EQ(test, set->count, 7);
	free_all_objects(set);
	KUNIT_EXPECT_EQ(test, join_thread(waiter), 1);
}

/* Move to a CPU, and return one on another node. */
static int require_remote_cpu(struct kunit *test)
{
	const int last_cpu = get_nth_cpu(num_online_cpus() - 1);

	move_to_cpu(get_nth_cpu(0));
	if (cpu_to_mem(last_cpu) == numa_mem_id())
		kunit_skip(test, "needs two nodes");
	return last_cpu;
}

static size_t count_objects_on_node(const struct object_set *set, int nid)
{
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++)
		count += page_to_nid(virt_to_page(set->objs[i])) == nid;
	return count;
}

static void thisnode_refuses_a_reserve_on_another_node(struct kunit *test)
{
	const int remote_cpu = require_remote_cpu(test), reserve_node = numa_mem_id();
	struct object_set *set = exhaust_reserve(test, 4);
	void *obj;

	KUNIT_ASSERT_EQ(test, count_objects_on_node(set, reserve_node), set->count);
	free_all_objects(set);
	obj = pool_alloc_node(set->pool, GFP_NOWAIT_NOWARN | __GFP_THISNODE,
			      cpu_to_mem(remote_cpu));
	KUNIT_EXPECT_NULL(test, obj);
	pool_free(set->pool, obj);

	move_to_cpu(remote_cpu);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_NOWAIT_NOWARN | __GFP_THISNODE), 0);
	move_to_cpu(get_nth_cpu(0));
	KUNIT_EXPECT_GE(test, fill_set(set, GFP_NOWAIT_NOWARN | __GFP_THISNODE), 4);
}

static int wait_for_local_object(void *arg)
{
	struct object_set *set = arg;

	set->objs[0] = pool_alloc_wait(set->pool, GFP_THISNODE, TEST_TIMEOUT);
	set->count = !!set->objs[0];
	return 0;
}

/* One object of this node is freed while a caller on another node waits. */
static void check_remote_waiter(struct kunit *test, struct object_set *set, int remote_cpu)
{
	struct object_set *received = create_object_set(test, set->pool, 1);
	struct test_thread *waiter = fork_thread(test, remote_cpu, wait_for_local_object, received);

	/* A waiter that frees cannot serve may be outside the queue, so watch its task. */
	EXPECT_BEFORE_TIMEOUT(test, !task_is_running(waiter->task));
	free_last_objects(set, 1);
	restore_backing(test, set->pool);
	join_thread(waiter);
	KUNIT_EXPECT_EQ(test, count_objects_on_node(received, cpu_to_mem(remote_cpu)), 1);
}

static void a_thisnode_waiter_at_the_limit_gets_its_node(struct kunit *test)
{
	const int remote_cpu = require_remote_cpu(test);
	struct pool *pool = make_pool(test, 256, .flags = POOL_NATIVE, .limit = 4);

	check_remote_waiter(test, alloc_object_set(test, pool, 4), remote_cpu);
}

static void a_thisnode_waiter_in_a_shortage_gets_its_node(struct kunit *test)
{
	const int remote_cpu = require_remote_cpu(test);

	check_remote_waiter(test, exhaust_reserve(test, 4), remote_cpu);
}

/* The heap has free blocks of each size on one node, and the caller is on another. */
static void thisnode_refuses_free_blocks_on_another_node(struct kunit *test)
{
	static const size_t sizes[] = { SMALL, MIDDLE, LARGE };
	const int remote_cpu = require_remote_cpu(test);
	struct pool_heap *heap = create_test_heap(test, NATIVE_HEAP);

	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *pinned, *freed, *block;

		move_to_cpu(get_nth_cpu(0));
		pinned = alloc_block(test, heap, sizes[i]);
		freed = alloc_block(test, heap, sizes[i]);
		move_to_cpu(remote_cpu);
		pool_heap_free(heap, freed);

		set_heap_backing_failure(test, heap, true);
		block = pool_heap_alloc(heap, sizes[i], GFP_THISNODE | __GFP_NOWARN);
		KUNIT_EXPECT_NULL_MSG(test, block, "%zu bytes", sizes[i]);
		pool_heap_free(heap, block);
		set_heap_backing_failure(test, heap, false);

		block = pool_heap_alloc(heap, sizes[i], GFP_THISNODE);
		KUNIT_ASSERT_NOT_NULL(test, block);
		KUNIT_EXPECT_EQ_MSG(test, page_to_nid(virt_to_page(block)), cpu_to_mem(remote_cpu),
				    "%zu bytes", sizes[i]);
		pool_heap_free(heap, block);
		pool_heap_free(heap, pinned);
		pool_heap_free_all(heap);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(atomic_callers_succeed_as_soon_as_memory_is_back),
	KUNIT_CASE(atomic_callers_do_not_overtake_a_waiter_at_the_limit),
	KUNIT_CASE(thisnode_refuses_a_reserve_on_another_node),
	KUNIT_CASE(a_thisnode_waiter_at_the_limit_gets_its_node),
	KUNIT_CASE(a_thisnode_waiter_in_a_shortage_gets_its_node),
	KUNIT_CASE(thisnode_refuses_free_blocks_on_another_node),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_shortage",
	.test_cases = cases,
};

kunit_test_suite(suite);
