// SPDX-License-Identifier: GPL-2.0
/* poolctl metrics: the statistics in Prometheus's text format. */
#include "poolctl.h"

#define TYPE_GAUGE   "gauge"
#define TYPE_TOTAL   "counter"
#define SUFFIX_GAUGE ""
#define SUFFIX_TOTAL "_total"
#define SUFFIX_COUNT ""
#define SUFFIX_BYTES "_bytes"

#define METRIC(key, unit, kind, description) \
	{ #key, SUFFIX_##unit SUFFIX_##kind, TYPE_##kind, description },

static const struct metric {
	const char *key;
	const char *suffix;
	const char *type;
	const char *help;
} metrics[] = { POOL_STATS(METRIC) };

static void print_metric(const struct metric *metric, struct rows rows)
{
	const struct column *column = column_find(metric->key);
	const char *base_name = metric->key;
	struct text name;

	/* Prometheus metric names end with the unit. */
	if (!strncmp(base_name, "bytes_", strlen("bytes_")))
		base_name += strlen("bytes_");
	snprintf(name.chars, sizeof(name.chars), "pool_%s%s", base_name, metric->suffix);

	printf("# HELP %s %s.\n# TYPE %s %s\n", name.chars, metric->help, name.chars, metric->type);
	/* No escaping: the module allows no quote, backslash or newline in a name. */
	for (const struct row *row = rows.items; row < rows.items + rows.count; row++)
		printf("%s{pool=\"%s\"} %llu\n", name.chars, row->info.name,
		       column_get_value(column, row));
}

int run_metrics(const struct options *options)
{
	struct rows rows;

	device_open(POOL_IOC_FEATURE_STATS);
	rows = select_pools(options, true);
	for (size_t i = 0; i < COUNT_OF(metrics); i++)
		print_metric(&metrics[i], rows);
	free(rows.items);
	return EXIT_SUCCESS;
}
