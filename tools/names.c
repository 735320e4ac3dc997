// SPDX-License-Identifier: GPL-2.0
/* Selecting pools by the names and patterns on the command line. */
#include <fnmatch.h>

#include "pool_name.h"
#include "poolctl.h"

/* The ways to compare a NAME with a pool's name. The strictest that matches a pool applies. */
enum match_mode { MATCH_EXACT, MATCH_SANITIZED, MATCH_ANY_CASE, MATCH_SUBSTRING };

static bool matches_name(const char *input, enum match_mode mode, const struct row *row)
{
	struct text pattern;

	if (mode == MATCH_EXACT)
		return !fnmatch(input, row->info.name, 0);
	pool_sanitize_pattern(pattern.chars, input, strlen(input));
	if (mode == MATCH_SUBSTRING)
		return *input && (strcasestr(row->info.name, pattern.chars) ||
				  strcasestr(pattern.chars, row->info.name));
	return !fnmatch(pattern.chars, row->info.name, mode == MATCH_ANY_CASE ? FNM_CASEFOLD : 0);
}

/* The index of the first matching row from @start on, or rows.count. */
static size_t find_match(struct rows rows, size_t start, const char *input, enum match_mode mode)
{
	while (start < rows.count && !matches_name(input, mode, &rows.items[start]))
		start++;
	return start;
}

static enum match_mode find_match_mode(struct rows rows, const char *input)
{
	enum match_mode mode = MATCH_EXACT;

	while (mode < MATCH_SUBSTRING && find_match(rows, 0, input, mode) == rows.count)
		mode++;
	return mode;
}

/* Exit unless @input is a pattern that matches a pool, or a name that matches exactly one. */
static void check_name(struct rows rows, const char *input)
{
	enum match_mode mode = find_match_mode(rows, input);
	size_t first = find_match(rows, 0, input, mode), second;

	if (first == rows.count)
		errx(EXIT_FAILURE, "no such pool: '%s'; see poolctl list", input);
	if (mode == MATCH_SUBSTRING)
		errx(EXIT_FAILURE, "no such pool: '%s'; did you mean '%s'?", input,
		     rows.items[first].info.name);
	if (mode != MATCH_ANY_CASE || strpbrk(input, "*?"))
		return;
	second = find_match(rows, first + 1, input, mode);
	if (second < rows.count)
		errx(EXIT_FAILURE, "'%s' is ambiguous: it matches '%s' and '%s'", input,
		     rows.items[first].info.name, rows.items[second].info.name);
}

static struct rows filter_rows(struct rows rows, const struct options *options)
{
	struct rows selected = { rows.items, 0 };
	bool *is_selected;

	if (!options->nr_names || !rows.count)
		return rows;
	is_selected = check_allocation(calloc(rows.count, sizeof(*is_selected)));
	for (int n = 0; n < options->nr_names; n++) {
		enum match_mode mode = find_match_mode(rows, options->names[n]);

		for (size_t i = 0; mode != MATCH_SUBSTRING && i < rows.count; i++)
			is_selected[i] |= matches_name(options->names[n], mode, &rows.items[i]);
	}
	for (size_t i = 0; i < rows.count; i++)
		if (is_selected[i])
			selected.items[selected.count++] = rows.items[i];
	free(is_selected);
	return selected;
}

/* The pools that the command line names, or all if it names none, in the order of their ids. */
struct rows select_pools(const struct options *options, bool must_exist)
{
	struct rows rows = device_list();

	for (int n = 0; must_exist && n < options->nr_names; n++)
		check_name(rows, options->names[n]);
	return filter_rows(rows, options);
}
