// SPDX-License-Identifier: GPL-2.0
/* Every second free of a slot is refused at the call, and no valid free is. */
#include "../support/double_free.h"

#define OBJECT_SIZE  64
#define MAX_OBJECTS  8192
#define MODEL_SLOTS  128
#define MODEL_SEED   20270107
#define READER_MAGIC 0x5a5a5a5aUL

struct rcu_object {
	struct rcu_head first;
	unsigned long payload;
	struct rcu_head second;
};

static_assert(sizeof(struct rcu_object) <= OBJECT_SIZE);

struct pool_kind {
	const char *name;
	struct pool_opts opts;
	bool has_ctor, has_dtor, has_region;
	size_t size; /* 0 selects OBJECT_SIZE */
	gfp_t gfp;   /* in addition to GFP_KERNEL */
};

static const struct pool_kind kinds[] = {
	{ "plain" },
	{ "kmalloc", { .flags = POOL_KMALLOC } },
	{ "ctor", .has_ctor = true },
	{ "dtor", .has_ctor = true, .has_dtor = true },
	{ "type-safe", { .flags = POOL_TYPESAFE_BY_RCU } },
	{ "region", .has_region = true },
	{ "limit", { .limit = MAX_OBJECTS } },
	{ "reserve", { .reserve = 16 } },
	{ "debug", { .flags = POOL_DEBUG } },
	{ "tiny", { .align = 1 }, .size = 3 },
	{ "unaligned", { .align = 1 }, .size = 13 },
	{ "across pages", .size = 56 },
	{ "accounted", .gfp = __GFP_ACCOUNT },
	{ "pass-through", { .flags = POOL_PASSTHROUGH } },
};

DEFINE_NAMED_PARAMS(kind, kinds);

enum free_call { CALL_FREE, CALL_BULK, CALL_RCU_FIRST, CALL_RCU_SECOND, NR_CALLS };

struct fixture {
	struct kunit *test;
	struct pool *pool;
	void *region;
	size_t size;
	gfp_t gfp;
	unsigned int call_count; /* the values of enum free_call that the object size allows */
	bool releases_at_free;	 /* each object is a kmalloc object */
	u64 misuse_count;	 /* expected */
	struct object_set *live;
};

static void *alloc_object(struct fixture *fixture)
{
	void *obj = pool_alloc(fixture->pool, fixture->gfp);

	KUNIT_ASSERT_NOT_NULL(fixture->test, obj);
	return obj;
}

/* The fixture frees this object. */
static void *alloc_live_object(struct fixture *fixture)
{
	struct object_set *live = fixture->live;

	KUNIT_ASSERT_LT(fixture->test, live->count, live->capacity);
	live->objs[live->count] = alloc_object(fixture);
	return live->objs[live->count++];
}

/* Allocate @count objects between live ones, which keep their pages in the pool. */
static void **alloc_pinned_objects(struct fixture *fixture, size_t count)
{
	void **objs = alloc_test_memory(fixture->test, count * sizeof(*objs));

	for (size_t i = 0; i < count; i++) {
		alloc_live_object(fixture);
		objs[i] = alloc_object(fixture);
	}
	alloc_live_object(fixture);
	return objs;
}

static void free_with(struct fixture *fixture, enum free_call call, void *obj)
{
	struct rcu_object *rcu_object = obj;

	if (call == CALL_FREE)
		pool_free(fixture->pool, obj);
	else if (call == CALL_BULK)
		pool_free_bulk(fixture->pool, 1, &obj);
	else if (call == CALL_RCU_FIRST)
		pool_free_rcu(fixture->pool, rcu_object, first);
	else
		pool_free_rcu(fixture->pool, rcu_object, second);
}

static void free_again(struct fixture *fixture, enum free_call call, void *obj)
{
	run_without_kasan(free_with(fixture, call, obj));
	fixture->misuse_count++;
}

static void assert_misuse_count(struct fixture *fixture)
{
	KUNIT_ASSERT_EQ(fixture->test, STAT(fixture->pool, misuses), fixture->misuse_count);
}

static void assert_refused(struct fixture *fixture, enum free_call call, void *obj)
{
	free_again(fixture, call, obj);
	assert_misuse_count(fixture);
}

/*
 * Memory that has left the pool may be reported under either name. A pool warns once for each
 * name, so after this any further warning is undeclared, and fails the case.
 */
static void provoke_both_reports(struct fixture *fixture)
{
	void *obj = alloc_object(fixture);

	expect_misuse("double free");
	pool_free(fixture->pool, obj);
	assert_refused(fixture, CALL_FREE, obj);
	expect_misuse("foreign pointer");
	assert_refused(fixture, CALL_FREE, fixture);
}

static void declare_double_free(struct fixture *fixture)
{
	if (fixture->releases_at_free)
		provoke_both_reports(fixture);
	else
		expect_misuse("double free");
}

static struct fixture *create_fixture(struct kunit *test, const struct pool_kind *kind)
{
	struct fixture *fixture = alloc_test_memory(test, sizeof(*fixture));
	struct pool_opts opts = kind->opts;

	fixture->test = test;
	fixture->size = kind->size ?: OBJECT_SIZE;
	fixture->gfp = GFP_KERNEL | kind->gfp;
	fixture->call_count = fixture->size < sizeof(struct rcu_object) ? CALL_RCU_FIRST : NR_CALLS;
	fixture->releases_at_free = (opts.flags & POOL_PASSTHROUGH) || (kind->gfp & __GFP_ACCOUNT);
	opts.flags |= opts.flags & POOL_PASSTHROUGH ? 0 : POOL_NATIVE;
	opts.ctor = kind->has_ctor ? count_ctor_call : NULL;
	opts.dtor = kind->has_dtor ? count_dtor_call : NULL;
	opts.arg = create_counters(test);
	if (kind->has_region) {
		opts.region_size = MAX_OBJECTS * OBJECT_SIZE;
		opts.region = vmalloc_test_memory(test, opts.region_size);
	}
	move_to_cpu(get_nth_cpu(0));
	fixture->region = opts.region;
	fixture->pool = create_test_pool(test, fixture->size, &opts);
	fixture->live = create_object_set(test, fixture->pool, MAX_OBJECTS + PAGE_SIZE);
	return fixture;
}

static void wait_for_deferred_frees(struct fixture *fixture, size_t live_count)
{
	KUNIT_ASSERT_TRUE(fixture->test,
			  wait_until(TEST_TIMEOUT, STAT(fixture->pool, live) == live_count));
}

/* A slot that was accepted twice would be among the next @count objects twice. */
static void expect_single_owners(struct fixture *fixture, size_t count)
{
	wait_for_deferred_frees(fixture, fixture->live->count);
	while (count--)
		alloc_live_object(fixture);
	KUNIT_EXPECT_TRUE(fixture->test, are_objects_disjoint(fixture->live, fixture->size));
	KUNIT_EXPECT_EQ(fixture->test, STAT(fixture->pool, retired), 0);
	assert_misuse_count(fixture);
}

/* Free a, b and a, with each pair of calls for a. The reader keeps a deferred free pending. */
static void check_every_pair_of_calls(struct fixture *fixture)
{
	declare_double_free(fixture);
	for (int first = 0; first < fixture->call_count; first++) {
		void **objs = alloc_pinned_objects(fixture, 2 * fixture->call_count);

		for (int second = 0; second < fixture->call_count; second++, objs += 2) {
			rcu_read_lock();
			free_with(fixture, first, objs[0]);
			free_with(fixture, first, objs[1]);
			free_again(fixture, second, objs[0]);
			rcu_read_unlock();
			KUNIT_ASSERT_EQ_MSG(fixture->test, STAT(fixture->pool, misuses),
					    fixture->misuse_count, "size %zu, calls %d and %d",
					    fixture->size, first, second);
		}
	}
	expect_single_owners(fixture, 100);
}

static void a_second_free_is_refused_for_every_pair_of_calls(struct kunit *test)
{
	check_every_pair_of_calls(create_fixture(test, test->param_value));
}

static void a_second_free_is_refused_for_every_tiny_size(struct kunit *test)
{
	for (size_t align = 1; align <= 2; align++) {
		for (size_t size = 1; size <= 15; size++) {
			const struct pool_kind kind = { .opts.align = align, .size = size };

			check_every_pair_of_calls(create_fixture(test, &kind));
		}
	}
}

static void a_second_free_is_refused_on_another_cpu(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, test->param_value);

	require_cpus(test, 2);
	declare_double_free(fixture);
	for (int call = 0; call < fixture->call_count; call++) {
		void *obj = alloc_pinned_objects(fixture, 1)[0];

		move_to_cpu(get_nth_cpu(0));
		free_with(fixture, call, obj);
		for (int i = 1; i < num_online_cpus(); i++) {
			move_to_cpu(get_nth_cpu(i));
			assert_refused(fixture, CALL_FREE, obj);
			assert_refused(fixture, call, obj);
		}
	}
	expect_single_owners(fixture, 100);
}

static void assert_all_refused(struct fixture *fixture, void **objs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free_again(fixture, i / NR_CALLS % fixture->call_count, objs[i]);
	assert_misuse_count(fixture);
}

/* So many objects fill the CPU cache and reach the depot. Aging and shrinking flush them. */
static void a_second_free_is_refused_after_any_delay(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, test->param_value);
	const size_t count = fixture->releases_at_free ? 50 : 600;
	void **objs;

	declare_double_free(fixture);
	objs = alloc_pinned_objects(fixture, count);
	for (size_t i = 0; i < count; i++)
		free_with(fixture, i % fixture->call_count, objs[i]);
	assert_all_refused(fixture, objs, count);
	wait_for_deferred_frees(fixture, fixture->live->count);
	assert_all_refused(fixture, objs, count);
	for (int tick = 0; tick < 3; tick++) {
		pool_advance_aging();
		assert_all_refused(fixture, objs, count);
	}
	pool_shrink(fixture->pool);
	assert_all_refused(fixture, objs, count);
	expect_single_owners(fixture, 2 * count);
}

/* With a few survivors the chunks are trimmed, and without them the chunks are released. */
static void a_second_free_is_refused_after_the_memory_is_released(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, test->param_value);
	const size_t count = fixture->releases_at_free ? 50 : 3000, survivor_count = 10;
	struct object_set *live = fixture->live;

	provoke_both_reports(fixture);
	while (live->count < count)
		alloc_live_object(fixture);
	for (size_t i = 0; i < survivor_count; i++)
		swap(live->objs[i], live->objs[(i + 1) * count / survivor_count - 1]);
	free_last_objects(live, count - survivor_count);
	pool_shrink(fixture->pool);
	assert_all_refused(fixture, live->objs + survivor_count, count - survivor_count);
	free_all_objects(live);
	pool_shrink(fixture->pool);
	assert_all_refused(fixture, live->objs, count);
	expect_single_owners(fixture, count);
}

static u64 count_slots(struct pool *pool)
{
	struct pool_stats stats;

	pool_get_stats(pool, &stats);
	return stats.live + stats.cached + stats.free + stats.reserved;
}

/* Grow the pool by one chunk, and free each of its slots but the one that was allocated. */
static void free_slots_of_new_chunk(struct fixture *fixture)
{
	const u64 grow_count = STAT(fixture->pool, grows), old_slots = count_slots(fixture->pool);
	const size_t stride = STAT(fixture->pool, stride);
	size_t slot_count, offset;
	void *obj;

	do {
		obj = alloc_live_object(fixture);
	} while (!fixture->region && STAT(fixture->pool, grows) == grow_count);

	if (fixture->region) {
		slot_count = old_slots;
		offset = obj - fixture->region;
	} else {
		/* A chunk's physical address is a multiple of its size, which is a power of two. */
		slot_count = count_slots(fixture->pool) - old_slots;
		offset = __pa(obj) & (roundup_pow_of_two(slot_count * stride) - 1);
	}
	KUNIT_ASSERT_GT(fixture->test, slot_count, 1);
	for (size_t i = 0; i < slot_count; i++)
		if (i != offset / stride)
			free_again(fixture, i % fixture->call_count,
				   obj + (i - offset / stride) * stride);
	assert_misuse_count(fixture);
}

static void a_slot_that_was_never_allocated_is_refused(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, test->param_value);

	if (fixture->releases_at_free)
		kunit_skip(test, "this kind of pool has no unallocated slots");
	expect_misuse("double free");
	free_slots_of_new_chunk(fixture);
	/* A larger pool has chunks of several pages. */
	if (!fixture->region && fixture->size == OBJECT_SIZE) {
		while (fixture->live->count < 2000)
			alloc_live_object(fixture);
		free_slots_of_new_chunk(fixture);
	}
	expect_single_owners(fixture, 1000);
}

static void duplicates_in_one_bulk_free_are_refused(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, test->param_value);
	const size_t count = 100;
	void **array = alloc_test_memory(test, 3 * count * sizeof(*array)), **objs;

	declare_double_free(fixture);
	objs = alloc_pinned_objects(fixture, count);
	/* The distance between an object and its duplicate varies from 1 to the whole array. */
	for (size_t i = 0; i < count; i++) {
		array[2 * i] = objs[i];
		array[2 * i + 1] = objs[i / 2];
		array[3 * count - 1 - i] = objs[i];
	}
	run_without_kasan(pool_free_bulk(fixture->pool, 3 * count, array));
	fixture->misuse_count += 2 * count;
	expect_single_owners(fixture, 3 * count);
}

static void a_second_free_into_the_reserve_is_refused(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, &(struct pool_kind){ .opts.reserve = 4 });
	struct object_set *live = fixture->live;
	void *first;

	fail_backing(test, fixture->pool);
	fill_set(live, GFP_NOWAIT_NOWARN);
	KUNIT_ASSERT_EQ(test, STAT(fixture->pool, reserved), 0);
	first = live->objs[live->count - 1];
	free_last_objects(live, 2);

	expect_misuse("double free");
	assert_refused(fixture, CALL_FREE, first);
	KUNIT_EXPECT_EQ(test, STAT(fixture->pool, reserved), 2);
	fill_set(live, GFP_NOWAIT_NOWARN);
	expect_single_owners(fixture, 0);
}

static int wait_for_object_set(void *arg)
{
	struct object_set *set = arg;

	if (pool_alloc_bulk(set->pool, GFP_KERNEL | __GFP_NOFAIL, set->capacity, set->objs))
		set->count = set->capacity;
	return 0;
}

/* No assertion may end this case early, because the waiter would never return. */
static void a_second_free_is_not_handed_to_a_waiter(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, test->param_value);
	struct object_set *received = create_object_set(test, fixture->pool, 3);
	struct test_thread *waiter;
	void **objs;

	declare_double_free(fixture);
	objs = alloc_pinned_objects(fixture, 3);
	KUNIT_ASSERT_EQ(test, pool_set_limit(fixture->pool, 16), 0);
	fill_set(fixture->live, GFP_NOWAIT_NOWARN);
	waiter = fork_thread(test, get_nth_cpu(1), wait_for_object_set, received);
	EXPECT_BEFORE_TIMEOUT(test, STAT(fixture->pool, waiters) == 1);

	pool_free(fixture->pool, objs[0]);
	pool_free(fixture->pool, objs[1]);
	free_again(fixture, CALL_FREE, objs[0]);
	KUNIT_EXPECT_EQ(test, STAT(fixture->pool, waiters), 1);
	pool_free(fixture->pool, objs[2]);
	join_thread(waiter);
	KUNIT_EXPECT_EQ(test, received->count, 3);
	KUNIT_EXPECT_TRUE(test, are_objects_disjoint(received, fixture->size));
	free_all_objects(received);
	expect_single_owners(fixture, 3);
}

/* Readers may use an object until its grace period ends, whatever a later call does. */
static void init_on_free_spares_an_object_in_a_refused_free(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, &kinds[0]);
	struct rcu_object *obj = alloc_pinned_objects(fixture, 1)[0];
	unsigned long payload;

	if (!want_init_on_free()) {
		pool_free(fixture->pool, obj);
		kunit_skip(test, "needs init_on_free=1");
	}
	obj->payload = READER_MAGIC;
	expect_misuse("double free");
	rcu_read_lock();
	free_with(fixture, CALL_RCU_FIRST, obj);
	for (int call = 0; call < NR_CALLS; call++)
		free_again(fixture, call, obj);
	payload = obj->payload;
	rcu_read_unlock();
	KUNIT_EXPECT_EQ(test, payload, READER_MAGIC);
	expect_single_owners(fixture, 100);
}

struct tracked_object {
	void *address;
	bool is_live;
	u8 freed_bytes[OBJECT_SIZE];
};

static void free_and_record(struct fixture *fixture, enum free_call call,
			    struct tracked_object *tracked)
{
	rcu_read_lock();
	free_with(fixture, call, tracked->address);
	copy_freed_bytes(tracked->freed_bytes, tracked->address, fixture->size);
	rcu_read_unlock();
	tracked->is_live = false;
}

static struct tracked_object *find_tracked(struct tracked_object *table, size_t count, void *obj)
{
	for (size_t i = 0; i < count; i++)
		if (table[i].address == obj)
			return &table[i];
	return NULL;
}

/* Allocate until the pool has returned every object of @table, or has no free slot left. */
static void reallocate_tracked(struct fixture *fixture, struct tracked_object *table, size_t count)
{
	const size_t slot_count = count_slots(fixture->pool);
	struct object_set *live = fixture->live;

	for (size_t missing = count; missing && live->count < slot_count;) {
		struct tracked_object *tracked =
			find_tracked(table, count, alloc_live_object(fixture));

		if (tracked) {
			tracked->is_live = true;
			live->count--;
			missing--;
		}
	}
}

/*
 * Each call frees objects with each content. The recorded bytes are those in a CPU cache, in an
 * RCU queue, or after a shrink in a chunk.
 */
static void a_valid_free_is_accepted_whatever_the_object_holds(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, test->param_value);
	const size_t call_count = fixture->call_count,
		     count = NR_CONTENTS * call_count * call_count;
	struct tracked_object *table = alloc_test_memory(test, count * sizeof(*table));
	size_t checked_count = 0;

	if (fixture->releases_at_free)
		kunit_skip(test, "this kind of pool does not reuse its objects");
	for (int shrink = 0; shrink < 2; shrink++) {
		void **objs = alloc_pinned_objects(fixture, count);

		for (size_t i = 0; i < count; i++) {
			table[i].address = objs[i];
			free_and_record(fixture, i % call_count, &table[i]);
		}
		wait_for_deferred_frees(fixture, fixture->live->count);
		/* This also ends the quarantine of POOL_DEBUG. */
		pool_shrink(fixture->pool);
		for (size_t i = 0; shrink && i < count; i++)
			copy_freed_bytes(table[i].freed_bytes, objs[i], fixture->size);
		reallocate_tracked(fixture, table, count);

		for (size_t i = 0; i < count; i++) {
			const enum content content = i / call_count / call_count;

			if (!table[i].is_live)
				continue;
			checked_count++;
			write_content(objs[i], fixture->size, content, table[i].freed_bytes,
				      table[(i + call_count) % count].freed_bytes);
			free_with(fixture, i / call_count % call_count, objs[i]);
			KUNIT_ASSERT_EQ_MSG(test, STAT(fixture->pool, misuses), 0,
					    "content %d, object %zu, shrink %d", content, i,
					    shrink);
		}
	}
	/* A few objects are in the reserve, or on a page that the shrink released. */
	KUNIT_EXPECT_GE(test, checked_count, 2 * count * 3 / 4);
	expect_single_owners(fixture, 2 * count);
}

static void run_model_alloc(struct fixture *fixture, struct tracked_object *table,
			    struct tracked_object *unused)
{
	void *obj = alloc_object(fixture);
	struct tracked_object *tracked = find_tracked(table, MODEL_SLOTS, obj) ?: unused;

	KUNIT_ASSERT_FALSE_MSG(fixture->test, tracked->is_live, "an object has two owners");
	tracked->address = obj;
	tracked->is_live = true;
}

/* The property: a free is refused if and only if the model says that the object is not live. */
static void random_frees_are_refused_exactly_when_invalid(struct kunit *test)
{
	struct fixture *fixture = create_fixture(test, test->param_value);
	struct tracked_object *table = alloc_test_memory(test, MODEL_SLOTS * sizeof(*table));
	struct rnd_state random;

	provoke_both_reports(fixture);
	/* A released address may end up inside a slot of a later chunk. */
	if (!fixture->releases_at_free) {
		expect_misuse("interior pointer");
		assert_refused(fixture, CALL_FREE, alloc_live_object(fixture) + 1);
	}
	prandom_seed_state(&random, MODEL_SEED);
	for (int step = 0; step < ROUNDS(20000); step++) {
		struct tracked_object *tracked = &table[prandom_u32_state(&random) % MODEL_SLOTS];
		struct tracked_object *other = &table[prandom_u32_state(&random) % MODEL_SLOTS];
		const enum free_call call = prandom_u32_state(&random) % fixture->call_count;
		const enum content content = prandom_u32_state(&random) % NR_CONTENTS;
		const u32 choice = prandom_u32_state(&random) % 1000;

		if (choice < 2) {
			pool_shrink(fixture->pool);
		} else if (choice < 20) {
			move_to_cpu(get_nth_cpu(choice));
		} else if (tracked->is_live) {
			write_content(tracked->address, fixture->size, content,
				      tracked->freed_bytes, other->freed_bytes);
			free_and_record(fixture, call, tracked);
		} else if (tracked->address && choice < 400) {
			free_again(fixture, call, tracked->address);
		} else {
			run_model_alloc(fixture, table, tracked);
		}
		KUNIT_ASSERT_EQ_MSG(test, STAT(fixture->pool, misuses), fixture->misuse_count,
				    "step %d, call %d, content %d", step, call, content);
	}
	for (int i = 0; i < MODEL_SLOTS; i++)
		if (table[i].is_live)
			pool_free(fixture->pool, table[i].address);
	expect_single_owners(fixture, 2 * MODEL_SLOTS);
}

/* In a long burst, the CPU cache also takes the objects of chunks that have become sparse. */
static void a_second_free_is_refused_in_a_scattered_burst(struct kunit *test)
{
	const size_t count = MAX_OBJECTS - 1, step = 2531; /* coprime */
	struct fixture *fixture = create_fixture(test, test->param_value);
	void **objs = alloc_test_memory(test, count * sizeof(*objs));

	provoke_both_reports(fixture);
	for (size_t i = 0; i < count; i++)
		objs[i] = alloc_object(fixture);
	for (size_t i = 0; i < count; i++) {
		/* Every seventh stays, so that no memory leaves the pool. */
		if (i % 7 == 0) {
			fixture->live->objs[fixture->live->count++] = objs[i * step % count];
			continue;
		}
		pool_free(fixture->pool, objs[i * step % count]);
		if (i % 100 == 1)
			assert_refused(fixture, CALL_FREE, objs[i * step % count]);
	}
	assert_misuse_count(fixture);
	expect_single_owners(fixture, 2 * MODEL_SLOTS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(a_second_free_is_refused_for_every_pair_of_calls, kind_gen_params),
	KUNIT_CASE(a_second_free_is_refused_for_every_tiny_size),
	KUNIT_CASE_PARAM(a_second_free_is_refused_on_another_cpu, kind_gen_params),
	KUNIT_CASE_PARAM(a_second_free_is_refused_after_any_delay, kind_gen_params),
	KUNIT_CASE_PARAM(a_second_free_is_refused_after_the_memory_is_released, kind_gen_params),
	KUNIT_CASE_PARAM(a_slot_that_was_never_allocated_is_refused, kind_gen_params),
	KUNIT_CASE_PARAM(duplicates_in_one_bulk_free_are_refused, kind_gen_params),
	KUNIT_CASE_PARAM(a_second_free_is_refused_in_a_scattered_burst, kind_gen_params),
	KUNIT_CASE(a_second_free_into_the_reserve_is_refused),
	KUNIT_CASE_PARAM(a_second_free_is_not_handed_to_a_waiter, kind_gen_params),
	KUNIT_CASE(init_on_free_spares_an_object_in_a_refused_free),
	KUNIT_CASE_PARAM(a_valid_free_is_accepted_whatever_the_object_holds, kind_gen_params),
	KUNIT_CASE_PARAM(random_frees_are_refused_exactly_when_invalid, kind_gen_params),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_double_free",
	.test_cases = cases,
};

kunit_test_suite(suite);
