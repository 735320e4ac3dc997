// SPDX-License-Identifier: GPL-2.0
/* Nodes are a preference, and freed objects return to their node. */
#include "../support/support.h"

static int get_object_node(const void *obj)
{
	return page_to_nid(virt_to_page(obj));
}

/* Move to a CPU, and return one on another node. */
static int find_remote_cpu(struct kunit *test)
{
	int cpu;

	move_to_cpu(get_nth_cpu(0));
	for_each_online_cpu(cpu)
		if (cpu_to_mem(cpu) != numa_mem_id())
			return cpu;
	kunit_skip(test, "needs two nodes");
	return 0;
}

static void expect_all_on(struct kunit *test, const struct object_set *set, int nid)
{
	for (size_t i = 0; i < set->count; i++)
		KUNIT_ASSERT_EQ(test, get_object_node(set->objs[i]), nid);
}

static void an_object_comes_from_the_requested_node(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 128, NULL);
	struct object_set *set = create_object_set(test, pool, 100);
	int nid;

	if (num_node_state(N_NORMAL_MEMORY) < 2)
		mark_partly_skipped(test, "needs two nodes");
	move_to_cpu(get_nth_cpu(0));
	for (int round = 0; round < 2; round++) {
		for_each_node_state(nid, N_NORMAL_MEMORY) {
			for (; set->count < set->capacity; set->count++) {
				set->objs[set->count] = pool_alloc_node(pool, GFP_KERNEL, nid);
				KUNIT_ASSERT_NOT_NULL(test, set->objs[set->count]);
			}
			expect_all_on(test, set, nid);
			free_all_objects(set);
		}
	}
}

static void a_node_that_does_not_exist_is_no_preference(struct kunit *test)
{
	const int nodes[] = { NUMA_NO_NODE, -2, nr_node_ids, MAX_NUMNODES, INT_MAX };
	struct pool *pool = create_test_pool(test, 128, NULL);

	for (int i = 0; i < ARRAY_SIZE(nodes); i++) {
		void *obj = pool_alloc_node(pool, GFP_KERNEL, nodes[i]);

		KUNIT_EXPECT_NOT_NULL(test, obj);
		pool_free(pool, obj);
	}
}

static void remote_frees_return_to_their_node(struct kunit *test)
{
	struct pool *pool = make_pool(test, 128, .flags = POOL_NATIVE);
	const int remote_cpu = find_remote_cpu(test), local_node = numa_mem_id();
	struct object_set *set = alloc_object_set(test, pool, 500);

	expect_all_on(test, set, local_node);
	move_to_cpu(remote_cpu);
	free_all_objects(set);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), 500);
	expect_all_on(test, set, cpu_to_mem(remote_cpu));
}

static void another_node_serves_when_this_one_cannot(struct kunit *test)
{
	struct pool *pool = make_pool(test, 128, .flags = POOL_NATIVE);
	const int remote_cpu = find_remote_cpu(test), local_node = numa_mem_id();
	struct object_set *set = create_object_set(test, pool, 1);

	alloc_object_set(test, pool, 1);
	pool_shrink(pool);
	fail_backing(test, pool);
	move_to_cpu(remote_cpu);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL | __GFP_THISNODE), 0);
	KUNIT_EXPECT_EQ(test, fill_set(set, GFP_KERNEL), 1);
	expect_all_on(test, set, local_node);
}

static struct kunit_case numa_cases[] = {
	KUNIT_CASE(an_object_comes_from_the_requested_node),
	KUNIT_CASE(a_node_that_does_not_exist_is_no_preference),
	KUNIT_CASE(remote_frees_return_to_their_node),
	KUNIT_CASE(another_node_serves_when_this_one_cannot),
	{},
};

static struct kunit_suite numa_suite = {
	.name = "pool_numa",
	.test_cases = numa_cases,
};

kunit_test_suite(numa_suite);
