// SPDX-License-Identifier: GPL-2.0
/* Seeded random sequences of calls, checked against a model that only counts. */
#include <linux/hash.h>
#include <linux/module.h>

#include "../support/support.h"

#define MAX_LIVE 400
#define MAX_BULK 40
#define STEPS	 (IS_ENABLED(CONFIG_LOCKDEP) ? 500 : 3000)

static unsigned int model_seed = 1;
module_param(model_seed, uint, 0444);
MODULE_PARM_DESC(model_seed, "The first seed of the model test");

static unsigned int model_runs = 12;
module_param(model_runs, uint, 0444);
MODULE_PARM_DESC(model_runs, "How many seeds the model test tries");

struct model {
	struct kunit *test;
	struct rnd_state random;
	unsigned int seed, step;
	struct pool *pool;
	struct object_set *live;
	size_t size;
	bool constructed, backing_fails;
	unsigned long capacity; /* of the region, if there is one */
	unsigned long limit, reserve;
	u64 allocs, failures;
};

static void assert_model(struct model *model, bool holds, const char *what)
{
	KUNIT_ASSERT_TRUE_MSG(model->test, holds, "seed %u, step %u: %s", model->seed, model->step,
			      what);
}

#define MODEL_ASSERT(model, condition) assert_model(model, condition, #condition)

static u32 get_random_below(struct model *model, u32 below)
{
	return prandom_u32_state(&model->random) % below;
}

/* Never 0, and different for neighbours. */
static u8 get_canary(const void *obj)
{
	return hash_ptr(obj, 7) | 0x80;
}

static void record_object(struct model *model, void *obj, gfp_t gfp)
{
	struct object_set *live = model->live;

	for (size_t i = 0; i < live->count; i++)
		if (abs(obj - live->objs[i]) < model->size)
			assert_model(model, false, "the object overlaps a live one");
	live->objs[live->count++] = obj;
	if (gfp & __GFP_ZERO)
		MODEL_ASSERT(model, !memchr_inv(obj, 0, model->size));
	if (model->constructed)
		MODEL_ASSERT(model, *(u8 *)obj == CTOR_MARK);
	memset(obj, get_canary(obj), model->size);
}

static void alloc_objects(struct model *model)
{
	const size_t n = get_random_below(model, 4) ? 1 : 1 + get_random_below(model, MAX_BULK);
	const bool fits = !model->limit || model->live->count + n <= model->limit;
	const bool promised = !model->backing_fails || model->capacity ||
			      n <= STAT(model->pool, reserved);
	/* With a reserve, a blocking call would wait for ever instead of failing. */
	gfp_t gfp = model->reserve || get_random_below(model, 2) ? GFP_NOWAIT_NOWARN : GFP_KERNEL;
	void *objs[MAX_BULK];
	bool served;

	if (model->live->count + n > MAX_LIVE)
		return;
	if (!model->constructed && !get_random_below(model, 4))
		gfp |= __GFP_ZERO;
	if (!model->backing_fails && !get_random_below(model, 32))
		gfp |= __GFP_ACCOUNT;

	if (n > 1) {
		served = pool_alloc_bulk(model->pool, gfp, n, objs);
	} else {
		if (get_random_below(model, 4))
			objs[0] = pool_alloc(model->pool, gfp);
		else if (get_random_below(model, 2))
			objs[0] = pool_alloc_node(model->pool, gfp, get_random_below(model, 2));
		else
			objs[0] = pool_alloc_wait(model->pool, gfp, 0);
		served = objs[0];
	}

	model->failures += !served;
	for (size_t i = 0; served && i < n; i++, model->allocs++)
		record_object(model, objs[i], gfp);
	MODEL_ASSERT(model, served ? fits : !(fits && promised));
}

static void free_objects(struct model *model)
{
	struct object_set *live = model->live;
	const size_t n = min_t(size_t,
			       get_random_below(model, 4) ? 1 : get_random_below(model, MAX_BULK),
			       live->count);
	void *objs[MAX_BULK];

	for (size_t i = 0; i < n; i++) {
		void **chosen = &live->objs[get_random_below(model, live->count)];

		objs[i] = *chosen;
		MODEL_ASSERT(model, !memchr_inv(objs[i], get_canary(objs[i]), model->size));
		*(u8 *)objs[i] = CTOR_MARK;
		*chosen = live->objs[--live->count];
	}
	if (n == 1)
		pool_free(model->pool, objs[0]);
	else
		pool_free_bulk(model->pool, n, objs);
}

static void change_limit(struct model *model)
{
	const unsigned long asked =
		get_random_below(model, 3) ? 1 + get_random_below(model, MAX_LIVE) : 0;
	const unsigned long limit = min_not_zero(asked, model->capacity);

	if (limit && limit < model->reserve)
		return;
	MODEL_ASSERT(model, !pool_set_limit(model->pool, asked));
	model->limit = limit;
}

static void change_reserve(struct model *model)
{
	const unsigned long reserve = get_random_below(model, 2) * get_random_below(model, 60);

	if (model->backing_fails || (model->limit && reserve > model->limit))
		return;
	MODEL_ASSERT(model, !pool_set_reserve(model->pool, reserve));
	model->reserve = reserve;
}

static void check_statistics(struct model *model)
{
	struct pool_stats stats;

	pool_get_stats(model->pool, &stats);
	MODEL_ASSERT(model, stats.live == model->live->count);
	MODEL_ASSERT(model, stats.allocs == model->allocs);
	MODEL_ASSERT(model, stats.failures == model->failures);
	MODEL_ASSERT(model, stats.limit == model->limit);
	MODEL_ASSERT(model, stats.reserve == model->reserve);
	MODEL_ASSERT(model, stats.reserved <= stats.reserve);
	MODEL_ASSERT(model, !stats.misuses);
	MODEL_ASSERT(model, !pool_validate(model->pool));
}

static void run_random_step(struct model *model)
{
	const u32 choice = get_random_below(model, 1000);
	/* Alternating phases, so that the pool is both filled and emptied. */
	const u32 allocations = model->step / 250 % 2 ? 380 : 600;

	if (choice < allocations) {
		alloc_objects(model);
	} else if (choice < 965) {
		free_objects(model);
	} else if (choice < 980) {
		move_to_cpu(get_nth_cpu(get_random_below(model, 8)));
	} else if (choice < 988) {
		check_statistics(model);
	} else if (choice < 992) {
		model->backing_fails = !get_random_below(model, 3);
		(model->backing_fails ? fail_backing : restore_backing)(model->test, model->pool);
	} else if (choice < 995) {
		change_limit(model);
	} else if (choice < 998) {
		change_reserve(model);
	} else {
		pool_shrink(model->pool);
	}
}

static void choose_pool(struct model *model, struct callback_counters *counters)
{
	static const unsigned int flags[] = {
		0,
		POOL_NATIVE,
		POOL_NATIVE | POOL_KMALLOC,
		POOL_PASSTHROUGH,
		POOL_NATIVE | POOL_TYPESAFE_BY_RCU,
		POOL_NATIVE | POOL_HWCACHE_ALIGN,
	};
	struct pool_opts opts = { .flags = flags[model->seed % ARRAY_SIZE(flags)] };

	model->size = 1 + get_random_below(model, 4 << get_random_below(model, 10));
	opts.align = get_random_below(model, 2) << get_random_below(model, 7);
	model->constructed = !get_random_below(model, 3);
	if (model->constructed) {
		opts.ctor = count_ctor_call;
		opts.dtor = count_dtor_call;
		opts.arg = counters;
	}
	if (model->seed % 12 == 1) {
		opts.region_size = 200 * ALIGN(model->size, 64);
		opts.region = alloc_test_memory(model->test, opts.region_size);
	}
	model->pool = create_test_pool(model->test, model->size, &opts);
	model->capacity = STAT(model->pool, limit);
	model->limit = model->capacity;
}

static void random_calls_agree_with_the_model(struct kunit *test)
{
	for (unsigned int seed = model_seed; seed - model_seed < model_runs; seed++) {
		struct model model = { .test = test, .seed = seed };
		struct callback_counters *counters = create_counters(test);

		prandom_seed_state(&model.random, seed);
		choose_pool(&model, counters);
		model.live = create_object_set(test, model.pool, MAX_LIVE);
		for (; model.step < STEPS; model.step++)
			run_random_step(&model);
		while (model.live->count)
			free_objects(&model);
		check_statistics(&model);

		MODEL_ASSERT(&model, !destroy_test_pool(test, model.pool));
		MODEL_ASSERT(&model,
			     atomic_read(&counters->dtors) == atomic_read(&counters->ctors));
		MODEL_ASSERT(&model, !atomic_read(&counters->bad_dtors));
	}
}

static struct kunit_case model_cases[] = {
	KUNIT_CASE(random_calls_agree_with_the_model),
	{},
};

static struct kunit_suite model_suite = {
	.name = "pool_model",
	.test_cases = model_cases,
};

kunit_test_suite(model_suite);
