// SPDX-License-Identifier: GPL-2.0
/* Pools of coherent objects. */
#include <linux/dma-map-ops.h>
#include <linux/iommu.h>
#include <linux/vmalloc.h>

#include "../support/dma_fixture.h"

#define MAX_OBJECTS 600

/* A pool and its live objects, which are checked and released when the case ends. */
struct dma_fixture {
	struct kunit *test;
	struct device *dev;
	struct pool_dma *pool;
	struct pool *base;
	size_t count;
	struct dma_object objects[MAX_OBJECTS];
};

/* Allocate until @count objects are live or the pool refuses. Returns how many are. */
static size_t alloc_objects(struct dma_fixture *fixture, size_t count, gfp_t gfp)
{
	for (; fixture->count < count; fixture->count++) {
		struct dma_object *object = &fixture->objects[fixture->count];

		object->address = pool_dma_alloc(fixture->pool, gfp, &object->handle);
		if (!object->address)
			break;
	}
	return fixture->count;
}

static void alloc_atomic_objects(void *fixture)
{
	alloc_objects(fixture, 100, GFP_ATOMIC | __GFP_NOWARN);
}

static void free_object(struct dma_fixture *fixture, size_t index)
{
	pool_dma_free(fixture->pool, fixture->objects[index].address,
		      fixture->objects[index].handle);
}

static void free_objects(void *arg)
{
	struct dma_fixture *fixture = arg;

	while (fixture->count)
		free_object(fixture, --fixture->count);
}

static void check_and_destroy(void *arg)
{
	struct dma_fixture *fixture = arg;

	if (!fixture->pool)
		return;
	free_objects(fixture);
	KUNIT_EXPECT_EQ(fixture->test, pool_validate(fixture->base), 0);
	KUNIT_EXPECT_EQ(fixture->test, pool_dma_destroy(fixture->pool), 0);
	fixture->pool = NULL;
}

static struct dma_fixture *create_fixture(struct kunit *test, size_t size, size_t boundary,
					  struct pool_opts opts)
{
	struct dma_fixture *fixture = alloc_test_memory(test, sizeof(*fixture));

	opts.flags |= POOL_NATIVE;
	fixture->test = test;
	fixture->dev = get_dma_device(test);
	fixture->pool = pool_dma_create("kunit", fixture->dev, size, boundary, &opts);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, fixture->pool);
	fixture->base = pool_dma_get_base(fixture->pool);
	add_cleanup(test, check_and_destroy, fixture);
	return fixture;
}

#define make_fixture(test, size, ...) \
	create_fixture(test, size, 0, (struct pool_opts){ __VA_ARGS__ })

struct geometry {
	size_t size, align, boundary;
};

static void expect_geometry(struct dma_fixture *fixture, const struct geometry *geometry)
{
	const size_t size = geometry->size, align = geometry->align ?: sizeof(void *);
	struct kunit *test = fixture->test;

	for (size_t i = 0; i < fixture->count; i++) {
		const struct dma_object *object = &fixture->objects[i];
		const dma_addr_t differing_bits = object->handle ^ (object->handle + size - 1);

		KUNIT_ASSERT_TRUE(test, is_mapped_for_device(fixture->dev, object, size));
		KUNIT_ASSERT_TRUE(test, IS_ALIGNED(object->handle, align));
		KUNIT_ASSERT_TRUE(test, IS_ALIGNED((unsigned long)object->address,
						   min_t(size_t, align, PAGE_SIZE)));
		KUNIT_ASSERT_TRUE_MSG(test,
				      !geometry->boundary || differing_bits < geometry->boundary,
				      "size %zu at %pad crosses boundary %zu", size,
				      &object->handle, geometry->boundary);
		memset(object->address, i, size);
	}
	for (size_t i = 0; i < fixture->count; i++)
		KUNIT_ASSERT_NULL(test, memchr_inv(fixture->objects[i].address, (u8)i, size));
}

static void objects_honor_alignment_boundary_and_mask(struct kunit *test)
{
	static const struct geometry geometries[] = {
		{ 1, 1, 0 },	    { 3, 1, 4 },
		{ 24, 0, 0 },	    { 40, 8, 1024 },
		{ 68, 32, 4096 },   { 96, 32, 256 },
		{ 16, 256, 64 },    { 2112, 64, 4096 },
		{ 4096, 4096, 0 },  { 4096, 8, 4096 },
		{ 5000, 8, SZ_8K }, { 9000, 0, SZ_64K },
		{ 100, SZ_16K, 0 }, { 70000, 64, SZ_128K },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(geometries); i++) {
		const struct geometry *geometry = &geometries[i / 2];
		const struct pool_opts opts = { geometry->align, i % 2 ? POOL_DEBUG : 0 };
		struct dma_fixture *fixture =
			create_fixture(test, geometry->size, geometry->boundary, opts);
		const size_t count =
			clamp_t(size_t, SZ_64K / (u32)STAT(fixture->base, stride), 3, MAX_OBJECTS);

		/* The second round is served from the CPU cache. */
		for (int round = 0; round < 2; round++) {
			KUNIT_ASSERT_EQ(test, alloc_objects(fixture, count, GFP_KERNEL), count);
			expect_geometry(fixture, geometry);
			free_objects(fixture);
		}
		KUNIT_EXPECT_EQ(test, STAT(fixture->base, misuses), 0);
		check_and_destroy(fixture);
	}
}

static void expect_invalid(struct kunit *test, struct device *dev, size_t size, size_t boundary,
			   struct pool_opts opts, const char *message)
{
	const struct kmsg_dump_iter mark = mark_log();

	KUNIT_EXPECT_EQ(test, PTR_ERR(pool_dma_create("refused", dev, size, boundary, &opts)),
			-EINVAL);
	KUNIT_EXPECT_EQ_MSG(test, count_log_lines(mark, message), 1, "%s", message);
}

static void invalid_arguments_are_named_in_the_log(struct kunit *test)
{
	struct device *dev = get_dma_device(test);
	const struct pool_opts none = {};

	expect_invalid(test, NULL, 64, 0, none, "dev is NULL");
	expect_invalid(test, dev, 0, 0, none, "size 0 is not between");
	expect_invalid(test, dev, 64, 96, none, "boundary 96 is not a power of two");
	expect_invalid(test, dev, 65, 64, none, "size 65 exceeds boundary 64");
	expect_invalid(test, dev, 64, 0, (struct pool_opts){ .flags = POOL_KMALLOC },
		       "bits 0x1 conflict with DMA");
	expect_invalid(test, dev, 64, 0, (struct pool_opts){ .region = test, .region_size = 64 },
		       "conflicts with DMA");
	KUNIT_EXPECT_EQ(test, pool_dma_destroy(NULL), 0);
	KUNIT_EXPECT_EQ(test, pool_dma_destroy(ERR_PTR(-EINVAL)), 0);
}

static void a_kernel_without_dma_refuses_creation(struct kunit *test)
{
	if (IS_ENABLED(CONFIG_HAS_DMA))
		kunit_skip(test, "needs a kernel without DMA");
	KUNIT_EXPECT_EQ(test,
			PTR_ERR(pool_dma_create("refused",
						alloc_test_memory(test, sizeof(struct device)), 64,
						0, NULL)),
			-EOPNOTSUPP);
}

/* A device may go on writing to a buffer that its driver has freed too early. */
static void overwritten_free_objects_do_not_corrupt_the_pool(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, PAGE_SIZE / 32);
	void *chunk;

	move_to_cpu(get_nth_cpu(0));
	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 32, GFP_KERNEL), 32);
	chunk = PTR_ALIGN_DOWN(fixture->objects[0].address, PAGE_SIZE);
	/* One object keeps the chunk. The others are in a magazine, and then in the chunk. */
	for (int round = 0; round < 2; round++) {
		while (fixture->count > 1)
			free_object(fixture, --fixture->count);
		if (round)
			pool_shrink(fixture->base);
		memset(chunk, 0x5a, PAGE_SIZE);
		KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 32, GFP_KERNEL | __GFP_ZERO), 32);
		for (size_t i = 1; i < 32; i++)
			KUNIT_EXPECT_NULL(test, memchr_inv(fixture->objects[i].address, 0,
							   PAGE_SIZE / 32));
		expect_geometry(fixture, &(struct geometry){ PAGE_SIZE / 32 });
	}
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, chunks), 1);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, misuses), 0);
}

static void a_free_writes_less_than_dma_pool_does(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, 64);
	const size_t offset = dev_is_dma_coherent(fixture->dev) ? 16 : 0;
	void *address;

	if (want_init_on_free())
		kunit_skip(test, "objects are zeroed on this kernel");
	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 2, GFP_KERNEL), 2);
	address = memset(fixture->objects[1].address, 0x5a, 64);
	free_object(fixture, --fixture->count);
	pool_shrink(fixture->base);
	KUNIT_EXPECT_NULL(test, memchr_inv(address + offset, 0x5a, 64 - offset));
}

static void placement_flags_are_ignored(struct kunit *test)
{
	static const gfp_t flags[] = { GFP_DMA, GFP_DMA32, __GFP_ACCOUNT, __GFP_THISNODE };
	struct dma_fixture *fixture = make_fixture(test, PAGE_SIZE);

	for (size_t i = 0; i < 2 * ARRAY_SIZE(flags); i++) {
		move_to_cpu(get_nth_cpu(i % 2 ? num_online_cpus() - 1 : 0));
		KUNIT_ASSERT_EQ(test, alloc_objects(fixture, i + 1, GFP_KERNEL | flags[i / 2]),
				i + 1);
	}
	expect_geometry(fixture, &(struct geometry){ PAGE_SIZE });
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, misuses), 0);
}

static void a_wrong_handle_is_refused(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, 64);
	const struct dma_object *objects = fixture->objects;

	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 3, GFP_KERNEL), 3);
	expect_misuse("wrong DMA handle");
	pool_dma_free(fixture->pool, objects[0].address, objects[1].handle);
	pool_dma_free(fixture->pool, objects[0].address, objects[0].handle + 1);
	pool_dma_free(fixture->pool, objects[0].address, 0);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, live), 3);

	free_objects(fixture);
	pool_dma_free(fixture->pool, NULL, 0);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, live), 0);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, misuses), 3);
}

static void invalid_pointers_are_refused(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, 64), *other = make_fixture(test, 64);
	const struct dma_object *object = fixture->objects;

	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 1, GFP_KERNEL), 1);
	KUNIT_ASSERT_EQ(test, alloc_objects(other, 1, GFP_KERNEL), 1);
	expect_misuse("interior pointer");
	pool_dma_free(fixture->pool, object->address + 8, object->handle + 8);
	expect_misuse("foreign pointer");
	pool_dma_free(fixture->pool, other->objects->address, other->objects->handle);
	pool_dma_free(fixture->pool, fixture, object->handle);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, misuses), 3);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, live), 1);
	KUNIT_EXPECT_EQ(test, STAT(other->base, live), 1);
}

static void every_double_free_is_refused(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, 64);

	move_to_cpu(get_nth_cpu(0));
	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 3, GFP_KERNEL), 3);
	free_object(fixture, 1);
	free_object(fixture, 2);
	expect_misuse("double free");
	free_object(fixture, 1);
	move_to_cpu(get_nth_cpu(1));
	free_object(fixture, 2);
	pool_shrink(fixture->base);
	free_object(fixture, 1);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, live), 1);

	/* Also after the chunk is released. */
	fixture->count = 1;
	free_objects(fixture);
	pool_shrink(fixture->base);
	free_object(fixture, 0);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, misuses), 4);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, frees), 3);
}

static void the_limit_is_exact_on_every_cpu(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, 200, .limit = 50);

	for (unsigned int i = 0; i <= num_online_cpus(); i++) {
		move_to_cpu(get_nth_cpu(i));
		KUNIT_EXPECT_EQ(test, alloc_objects(fixture, MAX_OBJECTS, GFP_KERNEL), 50);
		free_objects(fixture);
	}
	KUNIT_ASSERT_EQ(test, pool_set_limit(fixture->base, 70), 0);
	KUNIT_EXPECT_EQ(test, alloc_objects(fixture, MAX_OBJECTS, GFP_KERNEL), 70);
}

static void the_reserve_serves_every_context_without_memory(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, 512, .reserve = 100);

	fail_backing(test, fixture->base);
	for (enum context context = 0; context < NR_CONTEXTS; context++) {
		run_in(context, alloc_atomic_objects, fixture);
		KUNIT_EXPECT_EQ_MSG(test, fixture->count, 100, "%s", context_names[context]);
		expect_geometry(fixture, &(struct geometry){ 512 });
		run_in(context, free_objects, fixture);
		KUNIT_EXPECT_EQ(test, STAT(fixture->base, reserved), 100);
	}
}

static void a_pool_grows_in_atomic_context(struct kunit *test)
{
	/* PREEMPT_RT allows no system allocator in the later contexts. */
	const enum context end = IS_ENABLED(CONFIG_PREEMPT_RT) ? IN_PREEMPT_OFF : NR_CONTEXTS;
	struct dma_fixture *fixture = make_fixture(test, 256);

	for (enum context context = 0; context < end; context++) {
		run_in(context, alloc_atomic_objects, fixture);
		KUNIT_EXPECT_EQ_MSG(test, fixture->count, 100, "%s", context_names[context]);
		expect_geometry(fixture, &(struct geometry){ 256 });
		run_in(context, free_objects, fixture);
		pool_shrink(fixture->base);
		KUNIT_EXPECT_EQ(test, STAT(fixture->base, chunks), 0);
	}
}

/* dma_free_coherent() would warn with interrupts off. */
static void an_unusable_chunk_is_released_by_the_worker(struct kunit *test)
{
	struct callback_counters *counters = create_counters(test);
	struct dma_fixture *fixture = make_fixture(test, 256, COUNTED_BY(counters));
	const u64 held = STAT(fixture->base, bytes_held);

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		kunit_skip(test, "needs growth with interrupts off");
	counters->fail_from = 1;
	run_in(IN_IRQS_OFF, alloc_atomic_objects, fixture);
	KUNIT_EXPECT_EQ(test, fixture->count, 0);
	KUNIT_EXPECT_GT(test, atomic_read(&counters->attempts), 0);
	EXPECT_BEFORE_TIMEOUT(test, STAT(fixture->base, bytes_held) == held);
}

static void unused_chunks_are_released(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, PAGE_SIZE / 4);

	move_to_cpu(get_nth_cpu(0));
	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 400, GFP_KERNEL), 400);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, chunks), 100);
	KUNIT_EXPECT_GE(test, STAT(fixture->base, bytes_held), 100 * PAGE_SIZE);
	free_objects(fixture);
	EXPECT_BEFORE_TIMEOUT(test, STAT(fixture->base, chunks) == 0);
}

/* Only a blocking call is remapped by an IOMMU. Another would use the kernel's atomic pool. */
static struct dma_fixture *create_remapped_fixture(struct kunit *test, size_t size)
{
	struct dma_fixture *fixture = make_fixture(test, size);

	if (!iommu_get_domain_for_dev(fixture->dev))
		kunit_skip(test, "needs an IOMMU");
	return fixture;
}

static void growth_blocks_if_the_caller_can(struct kunit *test)
{
	struct dma_fixture *fixture = create_remapped_fixture(test, 64);

	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 1, GFP_NOIO), 1);
	KUNIT_EXPECT_TRUE(test, is_vmalloc_addr(fixture->objects[0].address));
}

static bool is_found_by_fastpath(const void *obj)
{
	guard(rcu)();
	return pool_range_has_slot(pool_lookup_slot_range(obj), obj);
}

/* The second pool fills the memory, so that both share entries of the page map's root. */
static void remapped_chunks_leave_other_pools_their_fastpath(struct kunit *test)
{
	struct dma_fixture *fixture = create_remapped_fixture(test, SZ_1M);
	struct pool *pool = make_pool(test, SZ_1M, .flags = POOL_NATIVE);
	struct object_set *set = create_object_set(test, pool, 1024);
	size_t displaced_count = 0;

	/* The vmalloc area is used from its start, so keep the first pages for the second pool. */
	fill_set(set, GFP_NOWAIT_NOWARN);
	sort_objects(set);
	free_last_objects(set, 160);
	pool_shrink(pool);
	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 128, GFP_KERNEL), 128);
	free_all_objects(set);
	pool_shrink(pool);
	fill_set(set, GFP_NOWAIT_NOWARN);
	free_last_objects(set, 16);
	pool_shrink(pool);
	for (size_t i = 0; i < set->count; i++)
		KUNIT_ASSERT_TRUE(test, is_found_by_fastpath(set->objs[i]));
	for (size_t i = 0; i < fixture->count; i++) {
		struct dma_object *object = &fixture->objects[i];

		free_object(fixture, i);
		object->address = pool_dma_alloc(fixture->pool, GFP_KERNEL, &object->handle);
		KUNIT_ASSERT_NOT_NULL(test, object->address);
		KUNIT_EXPECT_TRUE(test, is_mapped_for_device(fixture->dev, object, SZ_1M));
		displaced_count += !is_found_by_fastpath(object->address);
	}
	if (!displaced_count)
		mark_partly_skipped(test, "the pools share no entry of the page map");
}

static void no_cpu_locks_in_the_steady_state(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, 128);

	for (unsigned int i = 0; i < num_online_cpus(); i++) {
		u64 locks = 0;

		move_to_cpu(get_nth_cpu(i));
		for (int round = 0; round < 1010; round++) {
			if (round == 10)
				locks = STAT(fixture->base, locks);
			KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 8, GFP_KERNEL), 8);
			free_objects(fixture);
		}
		/* An aging tick may drain the cache once. */
		KUNIT_EXPECT_LE(test, STAT(fixture->base, locks) - locks, 8);
	}
}

#define NR_MAILBOXES 256

struct exchange {
	struct dma_fixture *fixture;
	dma_addr_t *mailboxes[NR_MAILBOXES];
	atomic_t errors;
};

/* An object holds its own handle, so two owners of one object cause a refused free. */
static int exchange_objects(void *arg)
{
	struct exchange *exchange = arg;
	struct dma_fixture *fixture = exchange->fixture;

	for (int i = 0; i < ROUNDS(20000); i++) {
		struct dma_object object;
		dma_addr_t *old;

		object.address = pool_dma_zalloc(fixture->pool, GFP_KERNEL, &object.handle);
		if (!object.address)
			return -ENOMEM;
		if (!is_mapped_for_device(fixture->dev, &object, 1))
			atomic_inc(&exchange->errors);
		*(dma_addr_t *)object.address = object.handle;
		old = xchg(&exchange->mailboxes[get_random_u8()], object.address);
		if (old)
			pool_dma_free(fixture->pool, old, *old);
		if (i % 1024 == 0)
			pool_shrink(fixture->base);
	}
	return 0;
}

static void cpus_exchange_objects_while_the_pool_shrinks(struct kunit *test)
{
	struct exchange *exchange = alloc_test_memory(test, sizeof(*exchange));
	struct dma_fixture *fixture = make_fixture(test, 512);
	struct test_thread *threads[3];

	exchange->fixture = fixture;
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = fork_thread(test, get_nth_cpu(i), exchange_objects, exchange);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		KUNIT_EXPECT_EQ(test, join_thread(threads[i]), 0);
	for (int i = 0; i < NR_MAILBOXES; i++)
		if (exchange->mailboxes[i])
			pool_dma_free(fixture->pool, exchange->mailboxes[i],
				      *exchange->mailboxes[i]);
	KUNIT_EXPECT_EQ(test, atomic_read(&exchange->errors), 0);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, misuses), 0);
	KUNIT_EXPECT_EQ(test, STAT(fixture->base, live), 0);
}

static void a_destroyed_pool_never_uses_its_device(struct kunit *test)
{
	struct dma_fixture *fixture = make_fixture(test, 64);
	const unsigned int references = kref_read(&fixture->dev->kobj.kref);
	struct dma_object *object = fixture->objects;
	struct pool_dma *pool = fixture->pool;

	KUNIT_ASSERT_EQ(test, alloc_objects(fixture, 1, GFP_KERNEL), 1);
	fixture->pool = NULL;
	KUNIT_EXPECT_EQ(test, pool_dma_destroy(pool), -EBUSY);
	KUNIT_EXPECT_EQ(test, kref_read(&fixture->dev->kobj.kref), references - 1);
	memset(object->address, 0x5a, 64);
	pool_dma_free(pool, object->address, object->handle);

	/* The chunk outlives the pool. CONFIG_DMA_API_DEBUG would report a second release. */
	msleep(200);
	KUNIT_EXPECT_TRUE(test, is_mapped_for_device(fixture->dev, object, 64));
	dma_free_coherent(fixture->dev, PAGE_SIZE, PTR_ALIGN_DOWN(object->address, PAGE_SIZE),
			  object->handle - offset_in_page(object->address));
}

static struct kunit_case dma_cases[] = {
	KUNIT_CASE(objects_honor_alignment_boundary_and_mask),
	KUNIT_CASE(invalid_arguments_are_named_in_the_log),
	KUNIT_CASE(a_kernel_without_dma_refuses_creation),
	KUNIT_CASE(overwritten_free_objects_do_not_corrupt_the_pool),
	KUNIT_CASE(a_free_writes_less_than_dma_pool_does),
	KUNIT_CASE(placement_flags_are_ignored),
	KUNIT_CASE(a_wrong_handle_is_refused),
	KUNIT_CASE(invalid_pointers_are_refused),
	KUNIT_CASE(every_double_free_is_refused),
	KUNIT_CASE(the_limit_is_exact_on_every_cpu),
	KUNIT_CASE(the_reserve_serves_every_context_without_memory),
	KUNIT_CASE(a_pool_grows_in_atomic_context),
	KUNIT_CASE(an_unusable_chunk_is_released_by_the_worker),
	KUNIT_CASE(unused_chunks_are_released),
	KUNIT_CASE(growth_blocks_if_the_caller_can),
	KUNIT_CASE(remapped_chunks_leave_other_pools_their_fastpath),
	KUNIT_CASE(no_cpu_locks_in_the_steady_state),
	KUNIT_CASE(cpus_exchange_objects_while_the_pool_shrinks),
	KUNIT_CASE(a_destroyed_pool_never_uses_its_device),
	{},
};

static struct kunit_suite dma_suite = {
	.name = "pool_dma",
	.test_cases = dma_cases,
};

kunit_test_suite(dma_suite);
