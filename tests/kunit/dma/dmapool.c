// SPDX-License-Identifier: GPL-2.0
/* Code that is written for dma_pool, behind the adapter. */
#include "include/pool_dmapool.h"

#include <linux/dmapool.h>

#include "../support/dma_fixture.h"

#define NR_OBJECTS 64

struct client {
	struct device *dev;
	struct dma_pool *pool;
	struct pool *base;
	gfp_t gfp;
	size_t count;
	struct dma_object objects[NR_OBJECTS];
};

static void alloc_objects(void *arg)
{
	struct client *client = arg;

	for (; client->count < NR_OBJECTS; client->count++) {
		struct dma_object *object = &client->objects[client->count];

		object->address = dma_pool_zalloc(client->pool, client->gfp, &object->handle);
		if (!object->address)
			break;
	}
}

static void free_objects(void *arg)
{
	struct client *client = arg;

	while (client->count--)
		dma_pool_free(client->pool, client->objects[client->count].address,
			      client->objects[client->count].handle);
	client->count = 0;
}

static void destroy_client(void *arg)
{
	struct client *client = arg;

	free_objects(client);
	dma_pool_destroy(client->pool);
}

/* The client holds NR_OBJECTS objects. */
static struct client *create_client(struct kunit *test, size_t size, size_t align)
{
	struct client *client = alloc_test_memory(test, sizeof(*client));

	client->dev = get_dma_device(test);
	client->pool = dma_pool_create("kunit", client->dev, size, align, 0);
	KUNIT_ASSERT_NOT_NULL(test, client->pool);
	add_cleanup(test, destroy_client, client);
	client->gfp = GFP_KERNEL;
	alloc_objects(client);
	KUNIT_ASSERT_EQ(test, client->count, NR_OBJECTS);
	/* The adapter sets the lowest bit of the handle. */
	client->base = (struct pool *)((unsigned long)client->pool & ~1UL);
	KUNIT_ASSERT_PTR_NE(test, (void *)client->base, (void *)client->pool);
	return client;
}

static void zalloc_clears_the_aligned_size(struct kunit *test)
{
	struct client *client = create_client(test, 68, 32);

	for (size_t i = 0; i < NR_OBJECTS; i++)
		memset(client->objects[i].address, 0x5a, 96);
	free_objects(client);
	alloc_objects(client);
	for (size_t i = 0; i < client->count; i++) {
		KUNIT_EXPECT_TRUE(test, is_mapped_for_device(client->dev, &client->objects[i], 96));
		KUNIT_EXPECT_NULL(test, memchr_inv(client->objects[i].address, 0, 96));
	}
	KUNIT_EXPECT_EQ(test, STAT(client->base, allocs), 2 * NR_OBJECTS);
}

static void invalid_arguments_return_null(struct kunit *test)
{
	struct device *dev = get_dma_device(test);

	KUNIT_EXPECT_NULL(test, dma_pool_create("refused", NULL, 64, 0, 0));
	KUNIT_EXPECT_NULL(test, dma_pool_create("refused", dev, 0, 0, 0));
	KUNIT_EXPECT_NULL(test, dma_pool_create("refused", dev, 64, 24, 0));
	KUNIT_EXPECT_NULL(test, dma_pool_create("refused", dev, 64, 0, 32));
	KUNIT_EXPECT_NULL(test, dma_pool_create("refused", dev, 64, 0, 96));
	dma_pool_destroy(NULL);
}

/* dma_pool has one free list, and never releases a page. */
static void freed_objects_serve_later_atomic_calls_on_any_cpu(struct kunit *test)
{
	struct client *client = create_client(test, PAGE_SIZE, 0);

	fail_backing(test, client->base);
	client->gfp = GFP_ATOMIC | __GFP_NOWARN;
	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		run_in(context, free_objects, client);
		move_to_cpu(get_nth_cpu(context));
		run_in(context, alloc_objects, client);
		KUNIT_EXPECT_EQ_MSG(test, client->count, NR_OBJECTS, "%s", context_names[context]);
	}

	free_objects(client);
	for (int tick = 0; tick < 6; tick++)
		pool_advance_aging();
	KUNIT_EXPECT_EQ(test, STAT(client->base, chunks), NR_OBJECTS);
	pool_shrink(client->base);
	KUNIT_EXPECT_EQ(test, STAT(client->base, chunks), 0);
}

static void a_call_with_no_reclaim_bit_grows_the_pool(struct kunit *test)
{
	struct client *client = create_client(test, 256, 0);

	free_objects(client);
	pool_shrink(client->base);
	client->gfp = GFP_DMA;
	alloc_objects(client);
	KUNIT_EXPECT_EQ(test, client->count, NR_OBJECTS);
}

/* Its second pool is a real dma_pool, so this also covers the forwarded calls. */
static void managed_pools_of_any_size_are_destroyed(struct kunit *test)
{
	static const size_t sizes[] = { 64, POOL_MAX_SIZE + 1 };
	struct device *dev = get_dma_device(test);
	const unsigned int references = kref_read(&dev->kobj.kref);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct dma_pool *pool = dmam_pool_create("kunit", dev, sizes[i], 0, 0);
		struct dma_object object;

		KUNIT_ASSERT_NOT_NULL(test, pool);
		KUNIT_EXPECT_EQ(test, list_empty(&dev->dma_pools), i == 0);
		object.address = dma_pool_alloc(pool, GFP_KERNEL, &object.handle);
		KUNIT_ASSERT_NOT_NULL(test, object.address);
		KUNIT_EXPECT_TRUE(test, is_mapped_for_device(dev, &object, sizes[i]));
		dma_pool_free(pool, object.address, object.handle);
		dmam_pool_destroy(pool);
		KUNIT_EXPECT_TRUE(test, list_empty(&dev->dma_pools));
		KUNIT_EXPECT_EQ(test, kref_read(&dev->kobj.kref), references);
	}
}

static struct kunit_case dmapool_cases[] = {
	KUNIT_CASE(zalloc_clears_the_aligned_size),
	KUNIT_CASE(invalid_arguments_return_null),
	KUNIT_CASE(freed_objects_serve_later_atomic_calls_on_any_cpu),
	KUNIT_CASE(a_call_with_no_reclaim_bit_grows_the_pool),
	KUNIT_CASE(managed_pools_of_any_size_are_destroyed),
	{},
};

static struct kunit_suite dmapool_suite = {
	.name = "pool_dmapool",
	.test_cases = dmapool_cases,
};

kunit_test_suite(dmapool_suite);
