// SPDX-License-Identifier: GPL-2.0
/* One allocator for each configuration: creation, reference counting and destruction. */
#include <linux/vmalloc.h>

#include "torture.h"

#define CTOR_FAILURE_INTERVAL 499

static const struct allocator_config configs[] = {
	{ "plain", 64 },
	{ "odd", 200, .flags = POOL_HWCACHE_ALIGN },
	{ "tiny", 3, .align = 1 },
	{ "aligned", 700, .align = 512 },
	{ "large", 9000 },
	{ "kmalloc", 96, .flags = POOL_KMALLOC },
	{ "passthrough", 120, .flags = POOL_PASSTHROUGH },
	{ "debug", 72, .flags = POOL_DEBUG },
	{ "ctor", 128, .has_ctor = true },
	{ "typesafe", 80, .flags = POOL_TYPESAFE_BY_RCU, .has_ctor = true },
	{ "reserve", 256, .reserve = 64 },
	{ "limit", 48, .limit = 1000 },
	{ "tight", 64, .reserve = 8, .limit = 40 },
	{ "handler", 160, .limit = 300, .has_handler = true },
	{ "debug_bounded", 40, .flags = POOL_DEBUG, .reserve = 16, .limit = 200, .has_ctor = true },
	{ "region", 56, .region_size = SZ_64K },
	{ "region_ctor", 104, .reserve = 8, .region_size = SZ_16K, .has_ctor = true },
	{ "slab", 88, .flags = POOL_SLAB },
	{ "slab_bounded", 64, .flags = POOL_SLAB, .reserve = 8, .limit = 200, .has_ctor = true },
	{ "nmi", 88, .flags = POOL_NMI_SAFE, .reserve = 100 },
	{ "nmi_bounded", 40, .flags = POOL_NMI_SAFE, .reserve = 48, .limit = 200,
	  .has_ctor = true },
	{ "heap" },
	{ "heap_coalescing", .small_max = 64, .has_handler = true },
	{ "heap_debug", .flags = POOL_DEBUG },
	{ "heap_region", .region_size = SZ_512K, .has_handler = true },
};

static struct allocator *allocators;

struct allocator *pick_allocator(struct rnd_state *rng)
{
	unsigned int i = pick_below(rng, ARRAY_SIZE(configs));

	/* Skip each allocator in turn, for long enough that its caches age. */
	if ((i + jiffies / (4 * HZ)) % 8 == 0)
		i = (i + 1) % ARRAY_SIZE(configs);
	return &allocators[i];
}

bool try_get_allocator(struct allocator *allocator)
{
	int refcount = atomic_read(&allocator->refcount);

	do {
		if (refcount <= 0 || READ_ONCE(failed))
			return false;
	} while (!atomic_try_cmpxchg(&allocator->refcount, &refcount, refcount + 1));
	return true;
}

void put_allocator(struct allocator *allocator)
{
	atomic_dec_return(&allocator->refcount);
}

static void enable_allocator(struct allocator *allocator)
{
	atomic_set_release(&allocator->refcount, 1);
}

/* Block new references and wait for the existing ones, whose holders may be waiting for a free. */
static void quiesce_allocator(struct allocator *allocator, struct rnd_state *rng)
{
	const unsigned long start = jiffies;

	atomic_add(INT_MIN, &allocator->refcount);
	while (atomic_read_acquire(&allocator->refcount) > INT_MIN + 1) {
		if (time_after(jiffies, start + TEST_TIMEOUT))
			report_failure(allocator, "a call did not return within %d s",
				       TEST_TIMEOUT / HZ);
		schedule_timeout_uninterruptible(1);
		if (time_after(jiffies, start + HZ / 10))
			empty_all_tables(allocator, rng);
	}
}

static int construct_object(void *obj, gfp_t gfp, void *arg)
{
	struct allocator *allocator = arg;

	might_alloc(gfp);
	if (!READ_ONCE(allocator->ctor_faults_disabled) &&
	    atomic_inc_return(&allocator->ctor_calls) % CTOR_FAILURE_INTERVAL == 0)
		return -ENOMEM;
	((struct object *)obj)->mark = CTOR_MARK;
	atomic_inc(&allocator->constructed);
	return 0;
}

static void destruct_object(void *obj, void *arg)
{
	struct allocator *allocator = arg;

	might_sleep();
	if (((struct object *)obj)->mark != CTOR_MARK)
		report_failure(allocator, "dtor called on unconstructed object %p", obj);
	((struct object *)obj)->mark = 0;
	atomic_dec(&allocator->constructed);
}

static bool evict_table(struct allocator *allocator)
{
	unsigned int call = atomic_inc_return(&allocator->handler_calls);
	struct rnd_state rng;

	count_event(EVENT_handler_calls, 1);
	prandom_seed_state(&rng, call);
	return empty_table(allocator, &allocator->tables[call % NR_TABLES], &rng);
}

static bool handle_pool_low_memory(struct pool *pool, gfp_t gfp, void *allocator)
{
	return evict_table(allocator);
}

static bool handle_heap_low_memory(struct pool_heap *heap, gfp_t gfp, void *allocator)
{
	return evict_table(allocator);
}

static int create_pool(struct allocator *allocator, unsigned int flags)
{
	const struct allocator_config *config = allocator->config;
	const struct pool_opts opts = {
		.align = config->align,
		.flags = flags,
		.reserve = config->reserve,
		.limit = config->limit,
		.ctor = config->has_ctor ? construct_object : NULL,
		.dtor = config->has_ctor ? destruct_object : NULL,
		.on_low_memory = config->has_handler ? handle_pool_low_memory : NULL,
		.arg = allocator,
		.region = allocator->region,
		.region_size = config->region_size,
	};

	allocator->pool = pool_create(config->name, config->size, &opts);
	return PTR_ERR_OR_ZERO(allocator->pool);
}

static int create_heap(struct allocator *allocator, unsigned int flags)
{
	const struct allocator_config *config = allocator->config;
	const struct pool_heap_opts opts = {
		.flags = flags,
		.small_max = config->small_max,
		.on_low_memory = config->has_handler ? handle_heap_low_memory : NULL,
		.arg = allocator,
		.region = allocator->region,
		.region_size = config->region_size,
	};

	allocator->heap = pool_heap_create(config->name, &opts);
	return PTR_ERR_OR_ZERO(allocator->heap);
}

/* A reserve allocates chunks at creation, and a heap keeps the subpools that it creates later. */
static u64 get_empty_bytes_held(struct allocator *allocator)
{
	struct pool_stats stats;

	if (allocator->heap || allocator->config->reserve)
		return 0;
	get_allocator_stats(allocator, &stats);
	return stats.bytes_held;
}

/* Where pass-through is the default, both backings are tested. */
static void create_allocator(struct allocator *allocator, struct rnd_state *rng)
{
	unsigned int flags = allocator->config->flags;
	int err;

	if (!(flags & POOL_PASSTHROUGH) && !pick_one_in(rng, 3))
		flags |= POOL_NATIVE;
	allocator->ctor_faults_disabled = true;
	allocator->destroyed = false;
	atomic_long_set(&allocator->allocs, 0);
	atomic_set(&allocator->constructed, 0);
	/* Creation fails while exhaust_memory() holds all free pages. */
	while ((err = (allocator->config->size ? create_pool : create_heap)(allocator, flags)) ==
	       -ENOMEM)
		schedule_timeout_uninterruptible(HZ / 10);
	if (err) {
		report_failure(allocator, "creation failed with %d", err);
		allocator->destroyed = true;
	}
	allocator->empty_bytes_held = err ? 0 : get_empty_bytes_held(allocator);
	WRITE_ONCE(allocator->ctor_faults_disabled, false);
	enable_allocator(allocator);
}

/* The allocator is quiesced, and has @live objects. */
static void destroy_allocator(struct allocator *allocator, int live)
{
	int err = allocator->heap ? pool_heap_destroy(allocator->heap) :
				    pool_destroy(allocator->pool);

	allocator->destroyed = true;
	if (err != (live ? -EBUSY : 0))
		report_failure(allocator, "destroy returned %d with %d objects live", err, live);
	if (allocator->config->has_ctor && atomic_read(&allocator->constructed) != live)
		report_failure(allocator, "%d slots stay constructed for %d live objects",
			       atomic_read(&allocator->constructed), live);
}

/* The allocation threads race to free the last objects of a destroyed allocator. */
static void destroy_with_live_objects(struct allocator *allocator, struct rnd_state *rng)
{
	/* The listing of a debug pool's live objects is long. */
	for (unsigned int i = 4; i < NR_TABLES; i++)
		empty_table(allocator, &allocator->tables[i], rng);
	audit_counters(allocator);
	destroy_allocator(allocator, atomic_read(&allocator->live_count));
	enable_allocator(allocator);
	schedule_timeout_uninterruptible(HZ / 10);
	quiesce_allocator(allocator, rng);
	empty_all_tables(allocator, rng);
}

static void reset_tables(struct allocator *allocator)
{
	memset(allocator->tables, 0, sizeof(allocator->tables));
	atomic_set(&allocator->live_count, 0);
}

static void audit_and_destroy(struct allocator *allocator, struct rnd_state *rng)
{
	quiesce_allocator(allocator, rng);
	if (allocator->destroyed)
		return;
	audit_counters(allocator);
	if (pick_one_in(rng, 4)) {
		destroy_with_live_objects(allocator, rng);
		return;
	}
	if (allocator->heap && pick_one_in(rng, 2)) {
		pool_heap_free_all(allocator->heap);
		reset_tables(allocator);
	}
	empty_all_tables(allocator, rng);
	audit_empty(allocator, rng);
	destroy_allocator(allocator, 0);
}

/* Only one thread may call this. */
void recreate_allocator(struct allocator *allocator, struct rnd_state *rng)
{
	audit_and_destroy(allocator, rng);
	create_allocator(allocator, rng);
}

int create_allocators(void)
{
	struct rnd_state rng;

	allocators = vzalloc(array_size(ARRAY_SIZE(configs), sizeof(*allocators)));
	if (!allocators)
		return -ENOMEM;
	seed_rng(&rng);
	for (unsigned int i = 0; i < ARRAY_SIZE(configs); i++) {
		if (configs[i].region_size) {
			allocators[i].region = vmalloc(configs[i].region_size);
			if (!allocators[i].region)
				return -ENOMEM;
		}
		allocators[i].config = &configs[i];
		create_allocator(&allocators[i], &rng);
	}
	return 0;
}

void destroy_allocators(void)
{
	struct rnd_state rng;

	seed_rng(&rng);
	for (unsigned int i = 0; allocators && i < ARRAY_SIZE(configs) && allocators[i].config;
	     i++) {
		audit_and_destroy(&allocators[i], &rng);
		vfree(allocators[i].region);
	}
	vfree(allocators);
}
