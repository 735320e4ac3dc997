// SPDX-License-Identifier: GPL-2.0
/* The table columns: each statistic of a pool, and values derived from them. */
#include <strings.h>

#include "poolctl.h"

static struct text format_name(const struct row *row)
{
	struct text text;

	memcpy(text.chars, row->info.name, sizeof(text.chars));
	return text;
}

struct text format_flags(const struct row *row)
{
	static const struct {
		__u32 flag;
		const char *name;
	} flags[] = {
		{ POOL_IOC_LEAKED, "leaked" },	     { POOL_IOC_HEAP, "heap" },
		{ POOL_IOC_REGION, "region" },	     { POOL_IOC_SCRATCH, "scratch" },
		{ POOL_IOC_DEBUG, "debug" },	     { POOL_IOC_PASSTHROUGH, "passthrough" },
		{ POOL_IOC_KMALLOC, "kmalloc" },     { POOL_IOC_HWCACHE_ALIGN, "hwcache" },
		{ POOL_IOC_TYPESAFE_BY_RCU, "rcu" }, { POOL_IOC_ADAPTED, "adapted" },
		{ POOL_IOC_SLAB, "slab" },	     { POOL_IOC_NMI_SAFE, "nmi" },
		{ POOL_IOC_DMA, "dma" },
	};
	struct text text = {};

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		size_t length = strlen(text.chars);

		if (row->info.flags & flags[i].flag)
			snprintf(text.chars + length, sizeof(text.chars) - length, "%s%s",
				 length ? "," : "", flags[i].name);
	}
	return text;
}

static __u64 count_objects(const struct row *row)
{
	const struct pool_stats *stats = &row->info.stats;

	return stats->live + stats->cached + stats->free + stats->reserved;
}

static __u64 get_objects_per_chunk(const struct row *row)
{
	return row->info.stats.chunks ? count_objects(row) / row->info.stats.chunks : 0;
}

static __u64 get_chunk_size(const struct row *row)
{
	return row->info.stats.chunks ? row->info.stats.bytes_held / row->info.stats.chunks : 0;
}

static __u64 get_use_percent(const struct row *row)
{
	return compute_percent(row->info.stats.bytes_live, row->info.stats.bytes_held);
}

static __u64 get_limit_percent(const struct row *row)
{
	return compute_percent(row->info.stats.live, row->info.stats.limit);
}

#define STAT_COLUMN(key, unit, kind, description) \
	{ #key, UNIT_##unit, description, .offset = offsetof(struct row, info.stats.key) },

const struct column all_columns[] = {
	{ "name", UNIT_TEXT, "Name", .text = format_name },
	{ "id", UNIT_COUNT, "Never reused", .offset = offsetof(struct row, info.id) },
	{ "flags", UNIT_TEXT, "Kind of pool", .text = format_flags },
	/* clang-format off */
	POOL_STATS(STAT_COLUMN)
	{ "objects", UNIT_COUNT, "Live, cached, free and reserved together",
	  .derive = count_objects },
	/* clang-format on */
	{ "per_chunk", UNIT_COUNT, "Objects in an average chunk", .derive = get_objects_per_chunk },
	{ "chunk_size", UNIT_BYTES, "Memory held for an average chunk", .derive = get_chunk_size },
	{ "use", UNIT_PERCENT, "Share of the memory held that is live", .derive = get_use_percent },
	{ "of_limit", UNIT_BAR, "Live objects against the limit", .derive = get_limit_percent },
	{ "allocs/s", UNIT_COUNT, .offset = offsetof(struct row, alloc_rate) },
	{ "frees/s", UNIT_COUNT, .offset = offsetof(struct row, free_rate) },
	{ "kmalloc_bytes", UNIT_BYTES, .offset = offsetof(struct row, kmalloc_bytes) },
	{ "fill", UNIT_FILL, .help = nullptr },
	{}
};

/* Short enough for the usual tables to fit 80 columns. JSON and --raw have the full names. */
const char *column_get_heading(const struct column *column)
{
	if (!strcmp(column->name, "object_size"))
		return "size";
	return strcmp(column->name, "bytes_held") ? column->name : "held";
}

const struct column *column_find(const char *name)
{
	for (const struct column *column = all_columns; column->name; column++)
		if (!strcasecmp(name, column->name) ||
		    !strcasecmp(name, column_get_heading(column)))
			return column;
	return nullptr;
}

__u64 column_get_value(const struct column *column, const struct row *row)
{
	if (column->derive)
		return column->derive(row);
	return *(const __u64 *)((const char *)row + column->offset);
}

void columns_print_help(void)
{
	puts("\nColumns:");
	for (const struct column *column = all_columns; column->help; column++)
		printf("  %-16s%s\n", column->name, column->help);
	puts("\nsize and held are short for object_size and bytes_held.");
}
