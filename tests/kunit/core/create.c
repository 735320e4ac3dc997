// SPDX-License-Identifier: GPL-2.0
/* What pool_create() refuses, and the messages that it logs. */
#include "../support/support.h"

static char region[64] __aligned(64);

static const struct {
	size_t size;
	struct pool_opts opts;
	const char *cause;
} refusals[] = {
	{ 0, {}, "size 0 is not between 1 and 1048576" },
	{ POOL_MAX_SIZE + 1, {}, "size 1048577 is not between" },
	{ SIZE_MAX, {}, "is not between 1 and 1048576" },
	{ 8, { .align = 24 }, "align 24 is not a power of two" },
	{ 8, { .align = 2 * POOL_MAX_SIZE }, "align 2097152 exceeds 1048576" },
	{ 8, { .flags = POOL_PASSTHROUGH | POOL_NATIVE }, "conflicts with POOL_NATIVE" },
	{ 8, { .flags = POOL_PASSTHROUGH | POOL_TYPESAFE_BY_RCU }, "with POOL_TYPESAFE_BY_RCU" },
	{ 8, { .reserve = 3, .limit = 2 }, "reserve 3 exceeds limit 2" },
	{ 8, { .fault.per_million = POOL_FAULT_ALWAYS + 1 }, "per_million 1000001 exceeds" },
	{ 8, { .region = region }, "must be given together" },
	{ 8, { .region_size = 64 }, "must be given together" },
	{ 8, { .region = region, .region_size = SIZE_MAX }, "wraps around" },
	{ 65, { .region = region, .region_size = 64 }, "holds no object" },
	{ 8, { .region = region + 1, .region_size = 8, .align = 16 }, "holds no object" },
	{ 8,
	  { .region = region, .region_size = 64, .reserve = 9 },
	  "reserve 9 exceeds the region" },
	{ 8, { .region = region, .region_size = 64, .flags = POOL_KMALLOC }, "with POOL_KMALLOC" },
	{ 8,
	  { .region = region, .region_size = 64, .flags = POOL_PASSTHROUGH },
	  "with POOL_PASSTHROUGH" },
};

static void expect_refusal(struct kunit *test, const char *name, size_t size,
			   const struct pool_opts *opts, const char *cause)
{
	struct kmsg_dump_iter mark = mark_log();
	struct pool *pool = pool_create(name, size, opts);

	KUNIT_EXPECT_EQ_MSG(test, count_log_lines(mark, "pool \"refused\": "), name && *name, "%s",
			    cause);
	KUNIT_EXPECT_EQ_MSG(test, count_log_lines(mark, cause), 1, "%s", cause);
	KUNIT_EXPECT_EQ_MSG(test, PTR_ERR_OR_ZERO(pool), -EINVAL, "%s", cause);
	if (!IS_ERR(pool))
		pool_destroy(pool);
}

static void invalid_options_are_refused_with_their_cause(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(refusals); i++)
		expect_refusal(test, "refused", refusals[i].size, &refusals[i].opts,
			       refusals[i].cause);
}

static void every_unknown_flag_is_refused(struct kunit *test)
{
	for (unsigned int flag = POOL_NMI_SAFE << 1; flag; flag <<= 1)
		expect_refusal(test, "refused", 8, &(struct pool_opts){ .flags = flag },
			       "has unknown bits");
}

static void a_pool_needs_a_name(struct kunit *test)
{
	expect_refusal(test, NULL, 8, NULL, "name is NULL");
	expect_refusal(test, "", 8, NULL, "name is empty");
}

static void a_new_pool_holds_no_objects(struct kunit *test)
{
	struct pool_stats stats;

	pool_get_stats(create_test_pool(test, 40, NULL), &stats);
	KUNIT_EXPECT_EQ(test, stats.object_size, 40);
	KUNIT_EXPECT_EQ(test, stats.allocs + stats.frees + stats.failures + stats.misuses, 0);
	KUNIT_EXPECT_EQ(test, stats.chunks + stats.limit + stats.reserve, 0);
	KUNIT_EXPECT_GT(test, stats.bytes_held, 0);
	KUNIT_EXPECT_EQ(test, stats.overhead, stats.bytes_held);
}

static void an_impossible_reserve_is_refused_at_once(struct kunit *test)
{
	struct pool_opts opts = { .reserve = ULONG_MAX };

	KUNIT_EXPECT_EQ(test, PTR_ERR_OR_ZERO(pool_create("refused", 64, &opts)), -ENOMEM);
}

/* Fail each of the first requests for memory in turn. Returns how many were fatal. */
static int fail_each_step(struct kunit *test, struct pool_opts *opts)
{
	struct callback_counters *counters = opts->arg;
	int failed = 0;

	opts->fault.site = POOL_FAULT_BACKING;
	for (opts->fault.nth = 1; opts->fault.nth <= 12; opts->fault.nth++) {
		struct pool *pool = pool_create("unwound", 1000, opts);

		if (IS_ERR(pool)) {
			KUNIT_EXPECT_EQ(test, PTR_ERR(pool), -ENOMEM);
			failed++;
		} else {
			KUNIT_EXPECT_EQ(test, STAT(pool, reserved), opts->reserve);
			KUNIT_EXPECT_EQ(test, pool_destroy(pool), 0);
		}
		KUNIT_EXPECT_EQ(test, atomic_read(&counters->dtors), atomic_read(&counters->ctors));
	}
	return failed;
}

static void a_failure_at_any_step_unwinds(struct kunit *test)
{
	struct pool_opts opts = { .reserve = 10, COUNTED_BY(create_counters(test)) };

	KUNIT_EXPECT_GE(test, fail_each_step(test, &opts), 3);
	opts.region_size = 20 * 1000;
	opts.region = alloc_test_memory(test, opts.region_size);
	KUNIT_EXPECT_GE(test, fail_each_step(test, &opts), 3);
}

static struct kunit_case create_cases[] = {
	KUNIT_CASE(invalid_options_are_refused_with_their_cause),
	KUNIT_CASE(every_unknown_flag_is_refused),
	KUNIT_CASE(a_pool_needs_a_name),
	KUNIT_CASE(a_new_pool_holds_no_objects),
	KUNIT_CASE(an_impossible_reserve_is_refused_at_once),
	KUNIT_CASE(a_failure_at_any_step_unwinds),
	{},
};

static struct kunit_suite create_suite = {
	.name = "pool_create",
	.test_cases = create_cases,
};

kunit_test_suite(create_suite);
