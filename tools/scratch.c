// SPDX-License-Identifier: GPL-2.0
/* poolctl try: fill a scratch pool and report its memory use. The pool is destroyed at exit. */
#include <stdint.h>

#include "poolctl.h"

[[noreturn]] static void exit_with_error(const char *operation, int error,
					 const struct pool_ioc_version *version)
{
	if (error == EDQUOT)
		errx(EXIT_FAILURE, "cannot %s: scratch pools may take only %s together", operation,
		     format_bytes(version->scratch_bytes, false).chars);
	if (error == ENOSPC)
		errx(EXIT_FAILURE, "cannot %s: there are too many scratch pools", operation);
	errx(EXIT_FAILURE, "cannot %s: %s", operation, strerror(error));
}

static int fill_pool(__u64 id, __u64 count)
{
	static __u64 handles[POOL_IOC_MAX_BATCH];
	struct pool_ioc_batch batch = { .id = id, .handles = (uintptr_t)handles };
	int error = 0;

	for (; count && !error; count -= batch.count) {
		batch.count = count < COUNT_OF(handles) ? count : COUNT_OF(handles);
		error = device_call(POOL_IOC_ALLOC, &batch);
	}
	return error;
}

static void print_comparison(const struct row *row, bool exact)
{
	const struct pool_stats *stats = &row->info.stats;
	bool smaller = stats->bytes_held <= row->kmalloc_bytes;
	__u64 difference = smaller ? row->kmalloc_bytes - stats->bytes_held :
				     stats->bytes_held - row->kmalloc_bytes;

	printf("%llu object%s of %llu bytes\n\n", stats->live, stats->live == 1 ? "" : "s",
	       stats->object_size);
	printf("  %-9s %10s %12s %12s\n", "", "STRIDE", "MEMORY", "PER OBJECT");
	printf("  %-9s %10llu %12s %12.1f\n", "pool", stats->stride,
	       format_bytes(stats->bytes_held, exact).chars,
	       (double)stats->bytes_held / stats->live);
	printf("  %-9s %10llu %12s %12.1f  before its own metadata\n", "kmalloc",
	       row->kmalloc_bytes / stats->live, format_bytes(row->kmalloc_bytes, exact).chars,
	       (double)row->kmalloc_bytes / stats->live);
	printf("\nThe pool takes %s (%llu%%) %s than kmalloc would.\n",
	       format_bytes(difference, exact).chars,
	       compute_percent(difference, row->kmalloc_bytes), smaller ? "less" : "more");
	show_memory(&row->info, exact);
}

int run_try(const struct options *options)
{
	struct pool_ioc_create create = {
		.name = "poolctl-try",
		.size = options->size,
		.align = options->align,
		.flags = options->pool_flags,
		.reserve = options->reserve == UNSET ? 0 : options->reserve,
		.limit = options->limit == UNSET ? 0 : options->limit,
	};
	const struct pool_ioc_version *version;
	struct row row = {};
	__u64 total_bytes;
	int error;

	if (!options->size || !options->count)
		errx(EXIT_USAGE,
		     "try needs a --size and a --count of at least 1, not %llu and %llu",
		     options->size, options->count);
	if (options->align & (options->align - 1))
		errx(EXIT_USAGE, "--align: %llu is not a power of two", options->align);
	if (create.limit && (options->count > create.limit || create.reserve > create.limit))
		errx(EXIT_USAGE, "--count %llu and --reserve %llu must not exceed --limit %llu",
		     options->count, create.reserve, create.limit);

	version = device_open(POOL_IOC_FEATURE_STATS | POOL_IOC_FEATURE_SCRATCH);
	if (ckd_mul(&total_bytes, options->count, options->size) ||
	    total_bytes > version->scratch_bytes)
		exit_with_error("allocate", EDQUOT, version);
	error = device_call(POOL_IOC_CREATE, &create);
	if (error)
		exit_with_error("create the pool", error, version);
	error = fill_pool(create.id, options->count) ?: device_read(create.id, &row.info);
	if (error)
		exit_with_error("allocate", error, version);

	if (ckd_mul(&row.kmalloc_bytes, create.kmalloc_size, options->count))
		errx(EXIT_FAILURE, "kmalloc size %llu times --count %llu overflows",
		     (__u64)create.kmalloc_size, options->count);
	if (options->json)
		table_print((struct rows){ &row, 1 }, options, "all,fill,kmalloc_bytes");
	else
		print_comparison(&row, options->bytes);
	return EXIT_SUCCESS;
}
