// SPDX-License-Identifier: GPL-2.0
/* Memory and pools that are released when a case ends. */
#include <linux/vmalloc.h>

#include "support.h"

/* kunit_add_action() is missing from Linux 6.1. */
struct cleanup {
	void (*run)(void *arg);
	void *arg;
};

static int init_cleanup(struct kunit_resource *resource, void *cleanup)
{
	resource->data = cleanup;
	return 0;
}

static void run_cleanup(struct kunit_resource *resource)
{
	struct cleanup *cleanup = resource->data;

	cleanup->run(cleanup->arg);
}

void add_cleanup(struct kunit *test, void (*run)(void *arg), void *arg)
{
	struct cleanup *cleanup = kunit_kzalloc(test, sizeof(*cleanup), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, cleanup);
	cleanup->run = run;
	cleanup->arg = arg;
	KUNIT_ASSERT_NOT_NULL(test, kunit_alloc_resource(test, init_cleanup, run_cleanup,
							 GFP_KERNEL, cleanup));
}

void mark_partly_skipped(struct kunit *test, const char *reason)
{
	if (test->status != KUNIT_FAILURE)
		kunit_mark_skipped(test, "%s", reason);
}

static void free_memory(void *memory)
{
	kvfree(memory);
}

void *alloc_test_memory(struct kunit *test, size_t bytes)
{
	void *memory = kvzalloc(bytes, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	add_cleanup(test, free_memory, memory);
	return memory;
}

static void free_vmalloc(void *memory)
{
	vfree(memory);
}

void *vmalloc_test_memory(struct kunit *test, size_t bytes)
{
	void *memory = vzalloc(bytes);

	KUNIT_ASSERT_NOT_NULL(test, memory);
	add_cleanup(test, free_vmalloc, memory);
	return memory;
}

struct owned_pool {
	struct kunit *test;
	struct pool *pool;
};

static void check_and_destroy(void *arg)
{
	struct owned_pool *owned = arg;

	if (!owned->pool)
		return;
	KUNIT_EXPECT_EQ(owned->test, pool_validate(owned->pool), 0);
	KUNIT_EXPECT_EQ(owned->test, STAT(owned->pool, live), 0);
	KUNIT_EXPECT_EQ(owned->test, pool_destroy(owned->pool), 0);
}

struct pool *create_test_pool(struct kunit *test, size_t size, const struct pool_opts *opts)
{
	struct owned_pool *owned = alloc_test_memory(test, sizeof(*owned));

	owned->test = test;
	owned->pool = pool_create("kunit", size, opts);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, owned->pool);
	add_cleanup(test, check_and_destroy, owned);
	return owned->pool;
}

static bool detach_owned_pool(struct kunit *test, struct kunit_resource *resource, void *pool)
{
	struct cleanup *cleanup = resource->data;
	struct owned_pool *owned;

	if (resource->free != run_cleanup || cleanup->run != check_and_destroy)
		return false;
	owned = cleanup->arg;
	if (owned->pool != pool)
		return false;
	owned->pool = NULL;
	return true;
}

int destroy_test_pool(struct kunit *test, struct pool *pool)
{
	struct kunit_resource *resource = kunit_find_resource(test, detach_owned_pool, pool);

	KUNIT_ASSERT_NOT_NULL(test, resource);
	kunit_put_resource(resource);
	return pool_destroy(pool);
}

u64 read_stat(struct pool *pool, size_t offset)
{
	struct pool_stats stats;

	pool_get_stats(pool, &stats);
	return *(u64 *)((void *)&stats + offset);
}

void fail_backing(struct kunit *test, struct pool *pool)
{
	static const struct pool_fault always = {
		.site = POOL_FAULT_BACKING,
		.per_million = POOL_FAULT_ALWAYS,
	};

	KUNIT_ASSERT_EQ(test, pool_set_fault(pool, &always), 0);
}

void restore_backing(struct kunit *test, struct pool *pool)
{
	KUNIT_ASSERT_EQ(test, pool_set_fault(pool, NULL), 0);
}
