// SPDX-License-Identifier: GPL-2.0
/* What allocation flags reach, and what they must not. */
#include <linux/mutex.h>
#include <linux/sched/mm.h>

#include "../support/support.h"

/* The union of the flags in force in this task's callbacks. */
struct observed_flags {
	struct task_struct *task;
	gfp_t ctor, handler;
};

static int record_ctor_flags(void *obj, gfp_t gfp, void *arg)
{
	struct observed_flags *seen = arg;

	if (current == seen->task)
		seen->ctor |= current_gfp_context(gfp);
	return 0;
}

static bool record_handler_flags(struct pool *pool, gfp_t gfp, void *arg)
{
	((struct observed_flags *)arg)->handler |= current_gfp_context(gfp);
	return false;
}

/* Grow without blocking, by blocking, and from the waiters' queue. */
static void grow_on_every_path(struct kunit *test, gfp_t gfp, gfp_t forbidden)
{
	struct observed_flags *seen = alloc_test_memory(test, sizeof(*seen));
	struct pool_fault fault = { .site = POOL_FAULT_BACKING, .per_million = 300000, .seed = 1 };
	struct pool *pool = make_pool(test, PAGE_SIZE, .ctor = record_ctor_flags, .arg = seen,
				      .on_low_memory = record_handler_flags, .fault = fault);
	struct object_set *set = create_object_set(test, pool, 10);
	static DEFINE_MUTEX(taken_by_reclaim);

	fs_reclaim_acquire(GFP_KERNEL);
	mutex_lock(&taken_by_reclaim);
	mutex_unlock(&taken_by_reclaim);
	fs_reclaim_release(GFP_KERNEL);

	seen->task = current;
	mutex_lock(&taken_by_reclaim);
	fill_set(set, gfp | __GFP_NOFAIL);
	free_last_objects(set, 1);
	mutex_unlock(&taken_by_reclaim);

	KUNIT_EXPECT_EQ(test, STAT(pool, allocs), 10);
	KUNIT_EXPECT_TRUE(test, gfpflags_allow_blocking(seen->ctor));
	KUNIT_EXPECT_TRUE(test, gfpflags_allow_blocking(seen->handler));
	KUNIT_EXPECT_FALSE(test, (seen->ctor | seen->handler) & forbidden);
}

static void nofs_holds_on_every_slow_path(struct kunit *test)
{
	grow_on_every_path(test, GFP_NOFS, __GFP_FS);
}

static void noio_holds_on_every_slow_path(struct kunit *test)
{
	grow_on_every_path(test, GFP_NOIO, __GFP_FS | __GFP_IO);
}

static void a_nofs_scope_holds_on_every_slow_path(struct kunit *test)
{
	unsigned int scope = memalloc_nofs_save();

	grow_on_every_path(test, GFP_KERNEL, __GFP_FS);
	memalloc_nofs_restore(scope);
}

static int alloc_nofail(void *set)
{
	return fill_set(set, GFP_KERNEL | __GFP_NOFAIL);
}

static void nofail_waits_until_there_is_memory(struct kunit *test)
{
	struct pool *pool = create_test_pool(test, 8 * PAGE_SIZE, NULL);
	struct test_thread *thread;

	fail_backing(test, pool);
	KUNIT_EXPECT_NULL(test, pool_alloc(pool, GFP_KERNEL));
	thread = fork_thread(test, ANY_CPU, alloc_nofail, create_object_set(test, pool, 1));
	KUNIT_EXPECT_FALSE(test, wait_until(HZ / 4, READ_ONCE(thread->done)));
	restore_backing(test, pool);
	KUNIT_EXPECT_EQ(test, join_thread(thread), 1);
}

static int record_ctor_context(void *obj, gfp_t gfp, void *first_call_done)
{
	/* Otherwise the worker could be fast enough to serve the first call. */
	if (current_work())
		wait_for_completion(first_call_done);
	*(bool *)obj = current_work();
	return 0;
}

static void without_a_reclaim_bit_the_worker_grows_the_pool(struct kunit *test)
{
	struct completion *first_call_done = alloc_test_memory(test, sizeof(*first_call_done));
	struct pool *pool =
		make_pool(test, 64, .ctor = record_ctor_context, .arg = first_call_done);
	struct object_set *set = create_object_set(test, pool, 1);

	init_completion(first_call_done);
	move_to_cpu(get_nth_cpu(0));
	KUNIT_EXPECT_EQ(test, fill_set(set, __GFP_NOWARN), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, failures), 1);
	complete_all(first_call_done);
	EXPECT_BEFORE_TIMEOUT(test, fill_set(set, __GFP_NOWARN) == 1);
	KUNIT_ASSERT_NOT_NULL(test, set->objs[0]);
	KUNIT_EXPECT_TRUE(test, *(bool *)set->objs[0]);
}

static void an_accounted_object_comes_from_slab(struct kunit *test)
{
	struct pool *pool = make_pool(test, 64, .flags = POOL_NATIVE);
	struct object_set *accounted = create_object_set(test, pool, 1),
			  *plain = create_object_set(test, pool, 20);

	move_to_cpu(get_nth_cpu(0));
	free_all_objects(alloc_object_set(test, pool, 4));
	KUNIT_ASSERT_EQ(test, fill_set(accounted, GFP_KERNEL_ACCOUNT), 1);
	KUNIT_EXPECT_TRUE(test, PageSlab(virt_to_head_page(accounted->objs[0])));
	free_all_objects(accounted);

	/* Its charge would continue under the next owner. */
	KUNIT_ASSERT_EQ(test, fill_set(plain, GFP_KERNEL), 20);
	for (int i = 0; i < 20; i++)
		KUNIT_EXPECT_FALSE(test, PageSlab(virt_to_head_page(plain->objs[i])));
}

static struct kunit_case gfp_cases[] = {
	KUNIT_CASE(nofs_holds_on_every_slow_path),
	KUNIT_CASE(noio_holds_on_every_slow_path),
	KUNIT_CASE(a_nofs_scope_holds_on_every_slow_path),
	KUNIT_CASE(nofail_waits_until_there_is_memory),
	KUNIT_CASE(without_a_reclaim_bit_the_worker_grows_the_pool),
	KUNIT_CASE(an_accounted_object_comes_from_slab),
	{},
};

static struct kunit_suite gfp_suite = {
	.name = "pool_gfp",
	.test_cases = gfp_cases,
};

kunit_test_suite(gfp_suite);
