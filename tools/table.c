// SPDX-License-Identifier: GPL-2.0
/* Rows and columns, laid out and sorted by libsmartcols. */
#include <ctype.h>
#include <libsmartcols.h>
#include <strings.h>

#include "poolctl.h"

#define LIST_COLUMNS "name,object_size,live,cached,free,limit,allocs,failures,bytes_held,flags"

constexpr int MAX_COLUMNS = 128;
constexpr unsigned int BAR_WIDTH = 10;

struct layout {
	const struct column *columns[MAX_COLUMNS];
	size_t count;
	const struct column *sort;
	bool reverse;
};

static const struct column *find_valid_column(const char *name, const char *defaults)
{
	const struct column *column = column_find(name);

	if (!column || (!column->help && !strstr(defaults, column->name)))
		errx(EXIT_USAGE, "no such column: '%s'; see poolctl list --help", name);
	return column;
}

static void add_column(struct layout *layout, const struct column *column)
{
	if (layout->count == MAX_COLUMNS)
		errx(EXIT_USAGE, "more than %d columns", MAX_COLUMNS);
	layout->columns[layout->count++] = column;
}

static void add_columns(struct layout *layout, const char *list, const char *defaults)
{
	constexpr char separators[] = "+,; \t\r\n";
	char *names = check_allocation(strdup(list));

	for (char *name = strtok(names, separators); name; name = strtok(nullptr, separators)) {
		if (strcasecmp(name, "all"))
			add_column(layout, find_valid_column(name, defaults));
		else
			for (const struct column *column = all_columns; column->help; column++)
				add_column(layout, column);
	}
	free(names);
}

static struct layout build_layout(const struct options *options, const char *defaults)
{
	struct layout layout = { .reverse = options->reverse };

	if (!options->columns || options->columns[0] == '+')
		add_columns(&layout, defaults, defaults);
	if (options->columns)
		add_columns(&layout, options->columns, defaults);
	if (!layout.count)
		errx(EXIT_USAGE, "--output: '%s' names no column", options->columns);
	layout.sort = find_valid_column(options->sort ?: "name", defaults);
	return layout;
}

void table_check(const struct options *options, const char *defaults)
{
	build_layout(options, defaults);
}

/* Text sorts ascending and numbers descending, so that the largest values come first. */
static int compare_cells(struct libscols_cell *left, struct libscols_cell *right, void *data)
{
	const struct layout *layout = data;
	const struct column *column = layout->sort;
	const struct row *a = scols_cell_get_userdata(layout->reverse ? right : left);
	const struct row *b = scols_cell_get_userdata(layout->reverse ? left : right);

	if (column->text)
		return strverscmp(column->text(a).chars, column->text(b).chars);
	return (column_get_value(column, a) < column_get_value(column, b)) -
	       (column_get_value(column, a) > column_get_value(column, b));
}

static char *format_cell(const struct column *column, const struct row *row,
			 const struct options *options)
{
	char text[POOL_FILL_BINS * sizeof("18446744073709551615\n")] = "", *end = text;
	const struct pool_stats *stats = &row->info.stats;
	bool human_readable = !options->json && !options->raw;

	if (column->text)
		sprintf(text, "%s", column->text(row).chars);
	else if (column->unit == UNIT_FILL)
		for (int bin = 0; bin < POOL_FILL_BINS; bin++)
			end += sprintf(end, "%s%llu", bin ? "\n" : "", row->info.fill.chunks[bin]);
	else if (column->unit == UNIT_BYTES && human_readable)
		sprintf(text, "%s",
			format_bytes(column_get_value(column, row), options->bytes).chars);
	else if (column->unit == UNIT_PERCENT && human_readable)
		sprintf(text, "%llu%%", column_get_value(column, row));
	else if (column->unit != UNIT_BAR || !human_readable)
		sprintf(text, "%llu", column_get_value(column, row));
	else if (stats->limit)
		sprintf(text, "%s %3llu%%", format_bar(stats->live, stats->limit, BAR_WIDTH).chars,
			column_get_value(column, row));
	return check_allocation(strdup(text));
}

static struct libscols_column *create_output_column(struct libscols_table *table,
						    const struct column *column, int flags)
{
	bool human_readable = !scols_table_is_json(table) && !scols_table_is_raw(table);
	const char *name = human_readable ? column_get_heading(column) : column->name;
	struct libscols_column *output_column;
	struct text heading = {};

	for (size_t i = 0; name[i]; i++)
		heading.chars[i] = toupper(name[i]);
	output_column = check_allocation(scols_table_new_column(table, heading.chars, 0, flags));

	if (column->unit == UNIT_FILL) {
		scols_column_set_flags(output_column, flags | SCOLS_FL_WRAP);
		scols_column_set_wrapfunc(output_column, scols_wrapnl_chunksize,
					  scols_wrapnl_nextchunk, nullptr);
		scols_column_set_safechars(output_column, "\n");
		scols_column_set_json_type(output_column, SCOLS_JSON_ARRAY_NUMBER);
	} else if (!column->text) {
		scols_column_set_flags(output_column, flags | SCOLS_FL_RIGHT);
		scols_column_set_json_type(output_column, SCOLS_JSON_NUMBER);
	}
	return output_column;
}

/* The whole table, with no final newline. The caller frees it. */
char *table_format(struct rows rows, const struct options *options, const char *defaults)
{
	struct libscols_table *table = check_allocation(scols_new_table());
	struct layout layout = build_layout(options, defaults);
	struct libscols_column *sort;
	char *text = nullptr;

	scols_table_set_name(table, "pools");
	scols_table_enable_json(table, options->json);
	scols_table_enable_raw(table, options->raw);
	scols_table_enable_noheadings(table, options->no_headings);
	/* Never truncate a cell to fit the terminal. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);

	for (size_t i = 0; i < layout.count; i++)
		create_output_column(table, layout.columns[i], 0);
	sort = create_output_column(table, layout.sort, SCOLS_FL_HIDDEN);
	scols_column_set_cmpfunc(sort, compare_cells, &layout);

	for (struct row *row = rows.items; row < rows.items + rows.count; row++) {
		struct libscols_line *line = check_allocation(scols_table_new_line(table, nullptr));

		for (size_t i = 0; i < layout.count; i++)
			scols_line_refer_data(line, i,
					      format_cell(layout.columns[i], row, options));
		scols_cell_set_userdata(scols_line_get_cell(line, layout.count), row);
	}

	if (scols_sort_table(table, sort) || scols_print_table_to_string(table, &text))
		errx(EXIT_FAILURE, "cannot lay out the table");
	scols_unref_table(table);
	return check_allocation(text);
}

void table_print(struct rows rows, const struct options *options, const char *defaults)
{
	char *text = table_format(rows, options, defaults);
	size_t length = strlen(text);

	printf("%s%s", text, length && text[length - 1] != '\n' ? "\n" : "");
	free(text);
}

int run_list(const struct options *options)
{
	struct rows rows;

	table_check(options, LIST_COLUMNS);
	device_open(POOL_IOC_FEATURE_STATS);
	rows = select_pools(options, true);
	if (!rows.count && !options->json && !options->raw && !options->no_headings)
		warnx("there are no pools");
	table_print(rows, options, LIST_COLUMNS);
	free(rows.items);
	return EXIT_SUCCESS;
}
