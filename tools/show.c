// SPDX-License-Identifier: GPL-2.0
/* poolctl show: a detailed report on one pool. */
#include "poolctl.h"

constexpr unsigned int HISTOGRAM_WIDTH = 40;

static void show_share(const char *label, __u64 bytes, __u64 held, bool exact,
		       const char *description)
{
	printf("  %-9s %10s %3llu%%  %s\n", label, format_bytes(bytes, exact).chars,
	       compute_percent(bytes, held), description);
}

static void show_fill(const struct pool_fill *fill)
{
	constexpr int last = POOL_FILL_BINS - 1;
	__u64 max_count = 0;

	for (int bin = 0; bin <= last; bin++)
		if (fill->chunks[bin] > max_count)
			max_count = fill->chunks[bin];
	if (!max_count)
		return;

	puts("\nChunks, by how full they are:");
	for (int bin = 0; bin <= last; bin++) {
		struct text bar = format_bar(fill->chunks[bin], max_count, HISTOGRAM_WIDTH);
		int length = strspn(bar.chars, "#");

		if (!bin || bin == last)
			printf("  %-9s", bin ? "full" : "empty");
		else
			printf("  under %d/%d", bin, last - 1);
		printf(" %10llu%s%.*s\n", fill->chunks[bin], length ? "  " : "", length, bar.chars);
	}
}

void show_memory(const struct pool_ioc_info *info, bool exact)
{
	const struct pool_stats *stats = &info->stats;
	__u64 held = stats->bytes_held;

	printf("\nIt holds %s%s in %llu chunk%s:\n", format_bytes(held, exact).chars,
	       exact ? " bytes" : "", stats->chunks, stats->chunks == 1 ? "" : "s");
	show_share("live", stats->bytes_live, held, exact, "in objects that are in use");
	show_share("cached", stats->bytes_cached, held, exact,
		   "kept for reuse; a shrink lets go of it");
	if (stats->reserve)
		show_share("reserved", stats->bytes_reserved, held, exact,
			   "set aside for when memory runs out");
	show_share("pinned", stats->bytes_pinned, held, exact, "free, but pinned by fragmentation");
	show_share("overhead", stats->overhead, held, exact, "metadata and padding");
	show_fill(&info->fill);
}

static void show_pool(const struct row *row, bool exact)
{
	const struct pool_stats *stats = &row->info.stats;

	printf("%s (id %llu%s%s)\n", row->info.name, row->info.id, row->info.flags ? "; " : "",
	       format_flags(row).chars);
	if (stats->object_size)
		printf("  layout    objects of %llu bytes, %llu apart\n", stats->object_size,
		       stats->stride);
	printf("  objects   %llu live, %llu cached, %llu free; the peak was %llu\n", stats->live,
	       stats->cached, stats->free, stats->peak);
	printf("  calls     %llu allocated, %llu freed, %llu failed\n", stats->allocs, stats->frees,
	       stats->failures);
	if (stats->limit)
		printf("  limit     %llu, %llu%% used\n", stats->limit,
		       compute_percent(stats->live, stats->limit));
	if (stats->reserve)
		printf("  reserve   %llu, of which it holds %llu\n", stats->reserve,
		       stats->reserved);
	if (stats->waiters)
		printf("  waiters   %llu\n", stats->waiters);
	if (stats->misuses || stats->retired)
		printf("  misuses   %llu, with %llu slots retired; see dmesg\n", stats->misuses,
		       stats->retired);
	if (row->info.flags & POOL_IOC_LEAKED)
		puts("  Its owner destroyed it with objects still live.");
	show_memory(&row->info, exact);
}

int run_show(const struct options *options)
{
	struct rows rows;

	device_open(POOL_IOC_FEATURE_STATS);
	rows = select_pools(options, true);
	for (size_t i = 0; i < rows.count; i++) {
		struct row *row = &rows.items[i];

		/* If the pool was destroyed after the listing, show the listed values. */
		if (device_read(row->info.id, &row->info) && errno != ENOENT)
			err(EXIT_FAILURE, "cannot read %s", row->info.name);
		if (options->json)
			continue;
		if (i)
			putchar('\n');
		show_pool(row, options->bytes);
	}
	if (options->json)
		table_print(rows, options, "all,fill");
	free(rows.items);
	return EXIT_SUCCESS;
}
