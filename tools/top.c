// SPDX-License-Identifier: GPL-2.0
/* poolctl top: a periodically refreshed table of the pools. */
#include <ctype.h>
#include <curses.h>
#include <time.h>
#include <unistd.h>

#include "poolctl.h"

#define TOP_COLUMNS "live,bytes_held,use,allocs/s,frees/s,failures,of_limit,name"

constexpr int HEADER_LINES = 3;
constexpr char KEY_SUMMARY[] =
	"q quit  sort: a live, c held, u use, r rate, f failures, m limit, s size, n name";

/* The first ten are slabtop's. */
static const char *const sort_keys[] = {
	['a'] = "live",	       ['b'] = "per_chunk", ['c'] = "bytes_held", ['l'] = "chunks",
	['v'] = "chunks",      ['n'] = "name",	    ['o'] = "objects",	  ['p'] = "chunk_size",
	['s'] = "object_size", ['u'] = "use",	    ['f'] = "failures",	  ['m'] = "of_limit",
	['r'] = "allocs/s",
};

struct view {
	struct options options;
	struct rows rows;
	double sample_time;
	long first_row;
};

static double get_monotonic_seconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static __u64 compute_rate(__u64 before, __u64 after, double seconds)
{
	return after > before ? (after - before) / seconds + 0.5 : 0;
}

static void sample_pools(struct view *view)
{
	/* After the first sample, a named pool may be destroyed and created again. */
	struct rows rows = select_pools(&view->options, !view->sample_time);
	const struct row *old = view->rows.items, *old_end = old + view->rows.count;
	double seconds = get_monotonic_seconds() - view->sample_time;

	/* Both samples are sorted by id. The counters of a new pool start at 0. */
	for (struct row *row = rows.items; old && row < rows.items + rows.count; row++) {
		struct pool_stats before = {};

		while (old < old_end && old->info.id < row->info.id)
			old++;
		if (old < old_end && old->info.id == row->info.id)
			before = old->info.stats;
		row->alloc_rate = compute_rate(before.allocs, row->info.stats.allocs, seconds);
		row->free_rate = compute_rate(before.frees, row->info.stats.frees, seconds);
	}
	free(view->rows.items);
	view->rows = rows;
	view->sample_time += seconds;
}

static void sort_by_key(struct view *view, int key)
{
	if (key >= 0 && key < (int)COUNT_OF(sort_keys) && sort_keys[key])
		view->options.sort = sort_keys[key];
}

/* The totals, an empty line and the table, which also shows the column that it is sorted by. */
static char *format_view(const struct view *view)
{
	const char *sort = view->options.sort;
	bool exact = view->options.bytes;
	__u64 live = 0, held = 0, used = 0;
	char defaults[2 * sizeof(TOP_COLUMNS)], *table, *text;
	int length;

	for (const struct row *row = view->rows.items; row < view->rows.items + view->rows.count;
	     row++) {
		live += row->info.stats.live;
		held += row->info.stats.bytes_held;
		used += row->info.stats.bytes_live;
	}
	snprintf(defaults, sizeof(defaults), ",%s,", sort);
	if (strstr("," TOP_COLUMNS ",", defaults))
		defaults[0] = '\0';
	table = table_format(view->rows, &view->options, strcat(defaults, TOP_COLUMNS));
	length = asprintf(&text,
			  "%zu pool%s, %llu live objects, %s held, %llu%% of it live; by %s\n\n%s",
			  view->rows.count, view->rows.count == 1 ? "" : "s", live,
			  format_bytes(held, exact).chars, compute_percent(used, held), sort,
			  table);
	if (length < 0)
		text = nullptr;
	free(table);
	return check_allocation(text);
}

static void draw_view(struct view *view)
{
	long last_first_row = (long)view->rows.count - (LINES - HEADER_LINES - 1);
	char *text = format_view(view), *rest = text;
	long y = 0;

	if (view->first_row > last_first_row)
		view->first_row = last_first_row;
	if (view->first_row < 0)
		view->first_row = 0;

	erase();
	for (long n = 0; rest && y < LINES - 1; n++) {
		const char *line = strsep(&rest, "\n");

		if (n < HEADER_LINES || n >= HEADER_LINES + view->first_row)
			mvaddnstr(y++, 0, line, COLS);
	}
	mvchgat(HEADER_LINES - 1, 0, -1, A_REVERSE, 0, nullptr);
	mvaddnstr(LINES - 1, 0, KEY_SUMMARY, COLS);
	refresh();
	free(text);
}

/* Returns false to quit. */
static bool handle_key(struct view *view, int key)
{
	int page = LINES - HEADER_LINES - 1;

	if (key == ' ')
		sample_pools(view);
	else if (key == KEY_UP || key == KEY_DOWN)
		view->first_row += key == KEY_UP ? -1 : 1;
	else if (key == KEY_PPAGE || key == KEY_NPAGE)
		view->first_row += key == KEY_PPAGE ? -page : page;
	else if (isascii(key))
		sort_by_key(view, tolower(key));
	return key != 'q' && key != 'Q';
}

static void restore_terminal(void)
{
	endwin();
}

static void run_interactive(struct view *view)
{
	initscr();
	atexit(restore_terminal);
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	curs_set(0);

	/* Once the terminal has hung up, getch() no longer waits. */
	while (isatty(STDIN_FILENO)) {
		double remaining_seconds;

		if (get_monotonic_seconds() >= view->sample_time + view->options.delay)
			sample_pools(view);
		draw_view(view);
		remaining_seconds =
			view->sample_time + view->options.delay - get_monotonic_seconds();
		timeout(remaining_seconds > 0 ? remaining_seconds * 1000 + 1 : 0);
		if (!handle_key(view, getch()))
			break;
	}
}

int run_top(const struct options *options)
{
	struct view view = { .options = *options };
	const char *sort = options->sort ?: "c";

	if (strlen(sort) == 1)
		sort_by_key(&view, tolower((unsigned char)*sort));
	table_check(&view.options, TOP_COLUMNS);
	view.options.sort = column_find(view.options.sort)->name;

	device_open(POOL_IOC_FEATURE_STATS);
	sample_pools(&view);
	if (!options->once && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) {
		run_interactive(&view);
	} else {
		char *text;

		usleep(options->delay * 1e6);
		sample_pools(&view);
		text = format_view(&view);
		puts(text);
		free(text);
	}
	free(view.rows.items);
	return EXIT_SUCCESS;
}
