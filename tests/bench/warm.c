// SPDX-License-Identifier: GPL-2.0
/* The groups that time one CPU in a steady state. */
#include "allocators.h"

/* Long bursts of large objects are truncated to this many bytes, to bound memory and time. */
#define MAX_FOOTPRINT SZ_64M

struct value_range {
	u32 min, max;
};

static const struct value_range size_ranges[] = {
	{ 8, 31 }, { 32, 95 }, { 96, 256 }, { 257, 1023 }, { 1024, 4096 },
};

static const struct value_range burst_ranges[] = {
	{ 16, 63 }, { 64, 511 }, { 512, 4095 }, { 4096, 32767 }, { 100000, 100000 },
};

static const struct value_range live_range = { 32768, 100000 };

static u32 pick_in_range(const struct value_range *range)
{
	return bench_pick_log_uniform(range->min, range->max);
}

static void run_case(const struct bench_comparison *comparison, struct bench_case c,
		     enum bench_workload workload, u32 count)
{
	c.workload = workload;
	c.count = min(count, MAX_FOOTPRINT / c.size);
	if (comparison->only_fresh)
		bench_run_warm(comparison, &c);
	else
		bench_run_fresh_and_aged(comparison, c);
}

/* Run each workload once, with at most @max_count objects live. */
static void sample_workloads(const struct bench_comparison *comparison, struct bench_case c,
			     u32 max_count)
{
	run_case(comparison, c, BENCH_PAIRS, 1);
	run_case(comparison, c, BENCH_LIFO, bench_pick_log_uniform(16, 127));
	run_case(comparison, c, BENCH_FIFO, bench_pick_log_uniform(128, max_count / 16));
	run_case(comparison, c, BENCH_RANDOM, bench_pick_log_uniform(max_count / 16, max_count));
	run_case(comparison, c, BENCH_CHURN_RUNS, bench_pick_uniform(max_count / 2, max_count));
}

static void sample_two_sizes(const struct bench_comparison *comparison, u32 max_count)
{
	sample_workloads(comparison, (struct bench_case){ .size = bench_pick_log_uniform(16, 127) },
			 max_count);
	sample_workloads(comparison,
			 (struct bench_case){ .size = bench_pick_log_uniform(128, 1024) },
			 max_count);
}

static struct bench_case make_variable_size_case(u32 min, u32 max)
{
	return (struct bench_case){ .min_size = min, .size = max };
}

void bench_group_core(void)
{
	static const struct bench_comparison core = {
		"core", { &bench_pool, &bench_slub, &bench_sheaves, &bench_stack }
	};

	for (size_t i = 0; i < ARRAY_SIZE(size_ranges); i++) {
		struct bench_case c = { .size = pick_in_range(&size_ranges[i]) };

		run_case(&core, c, BENCH_PAIRS, 1);
		for (size_t j = 0; j < ARRAY_SIZE(burst_ranges); j++) {
			run_case(&core, c, BENCH_LIFO, pick_in_range(&burst_ranges[j]));
			run_case(&core, c, BENCH_FIFO, pick_in_range(&burst_ranges[j]));
			run_case(&core, c, BENCH_RANDOM, pick_in_range(&burst_ranges[j]));
		}
		run_case(&core, c, BENCH_CHURN, pick_in_range(&live_range));
		run_case(&core, c, BENCH_CHURN_RUNS, pick_in_range(&live_range));
	}
}

/* The time that each allocator adds to a loop that also evicts the L1 cache. */
void bench_group_interleaved(void)
{
	static const struct bench_comparison interleaved = {
		"interleaved", { &bench_pool, &bench_slub, &bench_sheaves, &bench_empty }
	};
	const unsigned int empty_index = 3;
	u64 medians[BENCH_MAX_ALLOCATORS];

	for (size_t i = 0; i < ARRAY_SIZE(size_ranges); i++) {
		const struct bench_case c = { BENCH_INTERLEAVED, pick_in_range(&size_ranges[i]),
					      .count = pick_in_range(&burst_ranges[2]),
					      .aging_count = 4096 };

		bench_time_warm(&interleaved, &c, medians);
		for (unsigned int j = 0; j < empty_index; j++)
			medians[j] -= min(medians[j], medians[empty_index]);
		bench_report_times(&interleaved, "interleaved", &c, medians);
	}
}

/* Nothing here is random, so that instruction counts can be compared with a budget. */
void bench_group_pair(void)
{
	static const struct bench_comparison pair = { "pair",
						      { &bench_pool, &bench_slub, &bench_mempool,
							&bench_objpool, &bench_stack,
							&bench_empty },
						      .only_fresh = true };
	const struct bench_case c = { .size = 232 };

	run_case(&pair, c, BENCH_PAIRS, 1);
	run_case(&pair, c, BENCH_FIFO, 300);
	run_case(&pair, c, BENCH_FIFO, 5000);
}

void bench_group_peers(void)
{
	static const struct bench_comparison peers = {
		"peers", { &bench_pool, &bench_mempool, &bench_objpool }
	};

	sample_two_sizes(&peers, 32768);
}

void bench_group_bulk(void)
{
	static const struct bench_comparison bulk = {
		"bulk", { &bench_pool, &bench_slub, &bench_sheaves }
	};
	static const struct value_range lengths[] = { { 8, 31 }, { 32, 127 }, { 128, 1024 } };

	for (size_t i = 0; i < ARRAY_SIZE(size_ranges); i++) {
		struct bench_case c = { .size = pick_in_range(&size_ranges[i]) };

		for (size_t j = 0; j < ARRAY_SIZE(lengths); j++)
			run_case(&bulk, c, BENCH_BULK, pick_in_range(&lengths[j]));
	}
}

void bench_group_kinds(void)
{
	static const struct bench_comparison kinds[] = {
		{ "out-of-line", { &bench_pool_out_of_line, &bench_slub, &bench_sheaves } },
		{ "kmalloc-backed", { &bench_pool_kmalloc, &bench_slub, &bench_sheaves } },
		{ "ctor", { &bench_pool_ctor, &bench_slub_ctor, &bench_sheaves_ctor } },
		{ "type-safe",
		  { &bench_pool_typesafe, &bench_slub_typesafe, &bench_sheaves_typesafe } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		sample_two_sizes(&kinds[i], 65536);
}

void bench_group_reserve(void)
{
	static const struct bench_comparison reserve = { "reserve",
							 { &bench_pool_reserve, &bench_mempool } };

	sample_two_sizes(&reserve, 65536);
}

void bench_group_limit(void)
{
	static const struct bench_comparison below_limit = {
		"limit", { &bench_pool_limit, &bench_objpool, &bench_mempool }
	};
	static const struct bench_comparison at_limit = {
		"at-limit",
		{ &bench_pool_at_limit, &bench_objpool_at_limit, &bench_mempool_at_limit },
		.only_fresh = true
	};

	sample_two_sizes(&below_limit, 16384);
	for (size_t j = 1; j <= 3; j++) {
		struct bench_case c = { .size = bench_pick_log_uniform(16, 1024) };
		u32 limit = pick_in_range(&burst_ranges[j]);

		run_case(&at_limit, c, BENCH_FIFO, limit);
		run_case(&at_limit, c, BENCH_CHURN, limit);
		run_case(&at_limit, c, BENCH_REFUSED, limit);
	}
}

/* With interrupts off, a pool with POOL_NMI_SAFE runs the same code as in an NMI. */
void bench_group_nmi(void)
{
	static const struct bench_comparison unlimited = { "nmi",
							   { &bench_pool_nmi, &bench_objpool_nmi },
							   .only_fresh = true },
					     stock_only = { "nmi-stock",
							    { &bench_pool_nmi_stock,
							      &bench_objpool_nmi },
							    .only_fresh = true };
	const struct bench_case c = { .size = 232 };

	run_case(&unlimited, c, BENCH_PAIRS, 1);
	run_case(&unlimited, c, BENCH_LIFO, 16);
	run_case(&unlimited, c, BENCH_FIFO, 300);
	run_case(&unlimited, c, BENCH_CHURN, 1024);
	run_case(&stock_only, c, BENCH_PAIRS, 1);
	run_case(&stock_only, c, BENCH_FIFO, 16);
}

void bench_group_region(void)
{
	static const struct bench_comparison region = { "region",
							{ &bench_pool_region, &bench_gen_pool,
							  &bench_dma_pool, &bench_locked_list } };

	sample_two_sizes(&region, 4096);
}

void bench_group_dma(void)
{
	static const struct bench_comparison comparisons[] = {
		{ "dma", { &bench_pool_dma, &bench_dma_pool } },
		{ "dma-adapter", { &bench_dma_adapter, &bench_dma_pool } },
	};
	u32 case_seed = bench_pick_uniform(0, U32_MAX - 1);

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		bench_seed(case_seed);
		for (size_t j = 1; j < ARRAY_SIZE(size_ranges); j++) {
			struct bench_case c = { .size = pick_in_range(&size_ranges[j]) };

			sample_workloads(&comparisons[i], c, 4096);
			run_case(&comparisons[i], c, BENCH_CHURN, bench_pick_uniform(2048, 4096));
		}
	}
}

void bench_group_debug(void)
{
	static const struct bench_comparison debug = { "debug",
						       { &bench_pool_debug, &bench_slub_debug },
						       .only_fresh = true };

	sample_workloads(&debug,
			 (struct bench_case){ .size = pick_in_range(&size_ranges[1]),
					      .batch = 512 },
			 2048);
	sample_workloads(&debug,
			 (struct bench_case){ .size = pick_in_range(&size_ranges[3]),
					      .batch = 512 },
			 2048);
}

void bench_group_typed(void)
{
	static const struct bench_comparison typed = { "typed", { &bench_typed, &bench_untyped } };
	static const struct bench_comparison array = { "array",
						       { &bench_array, &bench_kmalloc_array } };

	sample_workloads(&typed, (struct bench_case){ .size = BENCH_SHORT }, 65536);
	sample_workloads(&array, make_variable_size_case(BENCH_SHORT, 16 * BENCH_SHORT), 16384);
}

void bench_group_adapter(void)
{
	static const struct bench_comparison comparisons[] = {
		{ "adapter", { &bench_adapter, &bench_slub, &bench_sheaves } },
		{ "adapter-inline", { &bench_adapter_inline, &bench_slub, &bench_sheaves } },
		{ "inline-native", { &bench_adapter_inline, &bench_pool } },
		{ "pool-slab", { &bench_pool_slab, &bench_slub, &bench_sheaves } },
	};
	u32 case_seed = bench_pick_uniform(0, U32_MAX - 1);

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++) {
		bench_seed(case_seed);
		sample_two_sizes(&comparisons[i], 65536);
	}
}

void bench_group_kmalloc(void)
{
	static const struct bench_comparison fixed = { "kmalloc-constant",
						       { &bench_kmalloc_adapter_short,
							 &bench_kmalloc_short } },
					     variable = { "kmalloc-variable",
							  { &bench_kmalloc_adapter_any,
							    &bench_kmalloc_any } };

	sample_workloads(&fixed, (struct bench_case){ .size = BENCH_SHORT }, 65536);
	sample_workloads(&variable, make_variable_size_case(1, bench_pick_uniform(64, 256)), 65536);
	sample_workloads(&variable, make_variable_size_case(1, SZ_1K), 65536);
}

/* Calls that reach slab. For instruction counts, in a memory cgroup. */
void bench_group_bypass(void)
{
	static const struct bench_comparison comparisons[] = {
		{ "accounted", { &bench_pool_charged, &bench_slub_charged } },
		{ "bypass-gfp", { &bench_adapter_charged, &bench_slub_charged } },
		{ "bypass-cache", { &bench_adapter_uncached, &bench_slub_account } },
		{ "bypass-miss", { &bench_adapter_missing, &bench_slub_indirect } },
	};
	static const struct bench_comparison large = {
		"bypass-kmalloc", { &bench_kmalloc_adapter_any, &bench_kmalloc_any }
	};
	const struct bench_case pairs = { BENCH_PAIRS, .size = 232, .count = 1 };
	const struct bench_case large_pairs = { BENCH_PAIRS, .size = SZ_2K, .min_size = SZ_1K + 1,
						.count = 1 };

	for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++)
		bench_run_warm(&comparisons[i], &pairs);
	bench_run_warm(&large, &large_pairs);
}

void bench_group_heap(void)
{
	static const struct bench_comparison
		fixed_short = { "heap-constant", { &bench_heap_short, &bench_kmalloc_short } },
		fixed_long = { "heap-constant", { &bench_heap_long, &bench_kmalloc_long } },
		small = { "heap-small", { &bench_heap_any, &bench_kmalloc_any } },
		middle = { "heap-middle", { &bench_heap_any, &bench_kmalloc_any } },
		blocks = { "heap-blocks", { &bench_heap_blocks, &bench_kmalloc_any } },
		region = { "heap-region",
			   { &bench_heap_region, &bench_gen_pool_sized },
			   .only_fresh = true };

	sample_workloads(&fixed_short, (struct bench_case){ .size = BENCH_SHORT }, 65536);
	sample_workloads(&fixed_long, (struct bench_case){ .size = BENCH_LONG }, 65536);
	sample_workloads(&small, make_variable_size_case(1, bench_pick_uniform(64, 256)), 65536);
	sample_workloads(&small, make_variable_size_case(1, bench_pick_uniform(512, 1024)), 65536);
	sample_workloads(&small, make_variable_size_case(1, bench_pick_uniform(2048, 4096)), 16384);
	sample_workloads(&middle, make_variable_size_case(SZ_1K + 1, SZ_8K), 4096);
	sample_workloads(&middle, make_variable_size_case(SZ_8K + 1, SZ_64K), 2048);
	/* What the sizes that classes serve by default would cost as coalescing blocks. */
	sample_workloads(&blocks, make_variable_size_case(SZ_1K + 1, SZ_8K), 4096);

	/* Churn with sizes that vary is what fragments a region. */
	for (u32 max_size = 256; max_size <= 4096; max_size *= 4) {
		struct bench_case c =
			make_variable_size_case(16, bench_pick_uniform(max_size / 2, max_size));

		c.batch = 2048;
		run_case(&region, c, BENCH_CHURN_RUNS, bench_pick_uniform(512, 2048));
	}
}

/* The pool at ten million live objects, with itself at one million as the peer. */
void bench_group_scale(void)
{
	static const struct bench_comparison scale = { "scale", { &bench_pool } };
	static const enum bench_workload workloads[] = { BENCH_FIFO, BENCH_CHURN_RUNS };
	struct bench_case c = { .size = bench_pick_uniform(8, 32) };

	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		const char *name = bench_workload_names[workloads[i]];
		u64 small, large;

		c.workload = workloads[i];
		c.count = 1000000;
		bench_time_warm(&scale, &c, &small);
		c.count = 10000000;
		bench_time_warm(&scale, &c, &large);
		bench_print_row("scale", name, &c, "pool", "ours", "ns", large);
		bench_print_row("scale", name, &c, "pool-at-1M", "peer", "ns", small);
	}
}
