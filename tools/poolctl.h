/* SPDX-License-Identifier: GPL-2.0 */
/* Shared declarations of poolctl. A function that cannot return an error exits with a message. */
#ifndef POOLCTL_H
#define POOLCTL_H

#include <err.h>
#include <errno.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pool_ioctl.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

constexpr int EXIT_USAGE = 2;

/* The value of a numeric option that was not given. */
constexpr __u64 UNSET = ~0ULL;

struct options {
	char **names;
	int nr_names;
	char *columns;
	const char *sort;
	bool all, bytes, json, no_headings, once, raw, reverse;
	double delay;
	__u64 limit, reserve;
	__u64 fault_site, fault_nth, fault_per_million, fault_seed;
	__u64 size, count, align;
	__u32 pool_flags;
};

/* The statistics of a pool, and the values that poolctl derives from them. */
struct row {
	struct pool_ioc_info info;
	__u64 alloc_rate;
	__u64 free_rate;
	__u64 kmalloc_bytes;
};

struct rows {
	struct row *items;
	size_t count;
};

/* The commands. Each returns the exit status. */
int run_list(const struct options *options);
int run_show(const struct options *options);
int run_top(const struct options *options);
int run_shrink(const struct options *options);
int run_check(const struct options *options);
int run_set(const struct options *options);
int run_try(const struct options *options);
int run_metrics(const struct options *options);
int run_version(const struct options *options);

/* device.c */
const struct pool_ioc_version *device_open(__u64 features);
int device_call(unsigned long command, void *request); /* 0, or an errno */
int device_read(__u64 id, struct pool_ioc_info *info); /* likewise; includes info->fill */
struct rows device_list(void);

/* names.c */
struct rows select_pools(const struct options *options, bool must_exist);

/* arguments.c */
char *trim_argument(char *argument);
int trim_arguments(int argc, char **argv);

/* numbers.c */
struct text {
	char chars[POOL_NAME_LEN];
};

__u64 parse_number(const char *option_name, const char *input, __u64 max_value);
double parse_real(const char *option_name, const char *input, const char *unit, double min_value,
		  double max_value);
struct text format_bytes(__u64 bytes, bool exact);
struct text format_bar(__u64 part, __u64 whole, unsigned int width);
__u64 compute_percent(__u64 part, __u64 whole);

/* columns.c */
enum unit { UNIT_COUNT, UNIT_BYTES, UNIT_PERCENT, UNIT_BAR, UNIT_TEXT, UNIT_FILL };

struct column {
	const char *name;
	enum unit unit;
	const char *help;			    /* nullptr if specific to one command */
	size_t offset;				    /* of a stored value in struct row */
	__u64 (*derive)(const struct row *row);	    /* computes a derived value */
	struct text (*text)(const struct row *row); /* formats a text value */
};

extern const struct column all_columns[];
const char *column_get_heading(const struct column *column);
const struct column *column_find(const char *name);
__u64 column_get_value(const struct column *column, const struct row *row);
struct text format_flags(const struct row *row);
void columns_print_help(void);

/* table.c. @defaults lists the command's default columns, which are valid even without help. */
void table_check(const struct options *options, const char *defaults);
char *table_format(struct rows rows, const struct options *options, const char *defaults);
void table_print(struct rows rows, const struct options *options, const char *defaults);

/* show.c */
void show_memory(const struct pool_ioc_info *info, bool exact);

/* main.c */
void *check_allocation(void *allocated);

#endif /* POOLCTL_H */
