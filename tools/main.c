// SPDX-License-Identifier: GPL-2.0
/* poolctl: the command line. */
#include <getopt.h>
#include <stdint.h>
#include <strings.h>

#include "poolctl.h"

constexpr __u64 MAX_SIZE = 1024 * 1024;
constexpr int MAX_OPTIONS = 16;

/* Options with no short form. */
enum {
	OPT_ALIGN = 256,
	OPT_COUNT,
	OPT_DEBUG,
	OPT_FAULT,
	OPT_HWCACHE,
	OPT_KMALLOC,
	OPT_LIMIT,
	OPT_NTH,
	OPT_PERCENT,
	OPT_RAW,
	OPT_RCU,
	OPT_RESERVE,
	OPT_SEED,
	OPT_SIZE,
};

struct option_spec {
	int key;
	const char *name;
	const char *argument;
	const char *help;
};

#define HELP	{ 'h', "help", nullptr, "show this help" }
#define ALL	{ 'a', "all", nullptr, "every pool" }
#define BYTES	{ 'b', "bytes", nullptr, "exact sizes" }
#define JSON	{ 'J', "json", nullptr, "JSON, with exact sizes" }
#define LIMIT	{ OPT_LIMIT, "limit", "N", "most live objects; 0 or 'none' for no limit" }
#define RESERVE { OPT_RESERVE, "reserve", "N", "objects to set aside" }

enum name_policy { NO_NAMES, ANY_NAMES, NEEDS_NAMES };

static const struct command {
	const char *name;
	int (*run)(const struct options *options);
	enum name_policy name_policy;
	const char *summary;
	const char *example;
	struct option_spec option_specs[MAX_OPTIONS];
} commands[] = {
	{ "list",
	  run_list,
	  ANY_NAMES,
	  "a table of the pools",
	  "--sort bytes_held -o +peak,use",
	  { { 'o', "output", "LIST", "columns to show; +LIST adds to the usual; or 'all'" },
	    { 's', "sort", "COLUMN", "text rising, numbers falling (name)" },
	    { 'r', "reverse", nullptr, "sort the other way" },
	    { 'n', "noheadings", nullptr, "no heading line" },
	    { OPT_RAW, "raw", nullptr, "one space between cells, with exact sizes" },
	    BYTES,
	    JSON,
	    HELP } },
	{ "show",
	  run_show,
	  NEEDS_NAMES,
	  "where a pool's memory is",
	  "conn",
	  { BYTES, JSON, HELP } },
	{ "top",
	  run_top,
	  ANY_NAMES,
	  "a live view, with rates",
	  "-d 0.5 -s r",
	  { { 'd', "delay", "SECONDS", "time between samples (1)" },
	    { 's', "sort", "KEY", "a column, or a letter as in slabtop (c)" },
	    { 'o', "once", nullptr, "print one view and exit" },
	    BYTES,
	    HELP } },
	{ "shrink",
	  run_shrink,
	  NEEDS_NAMES,
	  "give free memory back",
	  "--all",
	  { ALL, BYTES, HELP } },
	{ "check", run_check, NEEDS_NAMES, "look for damage", "'conn*'", { ALL, HELP } },
	{ "set",
	  run_set,
	  NEEDS_NAMES,
	  "change the limit, reserve or injected faults",
	  "conn --limit 64K --reserve 128",
	  { LIMIT,
	    RESERVE,
	    { OPT_FAULT, "fault", "SITE", "what fails: calls, backing or none" },
	    { OPT_NTH, "nth", "N", "fail the Nth attempt from now, once" },
	    { OPT_PERCENT, "percent", "P", "fail this share of all attempts" },
	    { OPT_SEED, "seed", "N", "choose which attempts make up that share" },
	    HELP } },
	{ "try",
	  run_try,
	  NO_NAMES,
	  "fill a scratch pool and compare it with kmalloc",
	  "--size 200 --count 100000",
	  { { OPT_SIZE, "size", "BYTES", "size of an object, up to 1M" },
	    { OPT_COUNT, "count", "N", "objects to allocate, up to 16M" },
	    { OPT_ALIGN, "align", "BYTES", "a power of two" },
	    LIMIT,
	    RESERVE,
	    { OPT_KMALLOC, "kmalloc", nullptr, "take chunks from kmalloc" },
	    { OPT_HWCACHE, "hwcache", nullptr, "align to cache lines" },
	    { OPT_RCU, "rcu", nullptr, "type-safe by RCU" },
	    { OPT_DEBUG, "debug", nullptr, "red zones and the other checks" },
	    BYTES,
	    JSON,
	    HELP } },
	{ "metrics",
	  run_metrics,
	  ANY_NAMES,
	  "the statistics, for Prometheus",
	  "> pool.prom",
	  { HELP } },
	{ "version",
	  run_version,
	  NO_NAMES,
	  "of poolctl and of the module",
	  "--bytes",
	  { BYTES, HELP } },
};

void *check_allocation(void *allocated)
{
	if (!allocated)
		errx(EXIT_FAILURE, "out of memory");
	return allocated;
}

static int print_help(void)
{
	puts("Usage: poolctl [COMMAND] [OPTION...] [NAME...]\n"
	     "Inspect and control the kernel's object pools.\n\nCommands (list is the default):");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		printf("  %-9s%s\n", commands[i].name, commands[i].summary);
	puts("\nExamples:");
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		printf("  poolctl %s %s\n", commands[i].name, commands[i].example);
	puts("\nA NAME may be a shell pattern. Numbers take K, M and G, as powers of 1024.\n"
	     "Exit status: 0 for success, 1 for failure, 2 for a wrong command line.\n"
	     "See poolctl COMMAND --help, and poolctl(8).");
	return EXIT_SUCCESS;
}

static int print_command_help(const struct command *command)
{
	static const char *const names[] = { "", " [NAME...]", " NAME..." };

	printf("Usage: poolctl %s [OPTION...]%s\n  %s\n\nOptions:\n", command->name,
	       names[command->name_policy], command->summary);
	for (const struct option_spec *spec = command->option_specs; spec->key; spec++) {
		int width = spec->key < OPT_ALIGN ? printf("  -%c, ", spec->key) : printf("      ");

		width += printf("--%s %s", spec->name, spec->argument ?: "");
		printf("%*s%s\n", 24 - width, "", spec->help);
	}
	if (command->run == run_list)
		columns_print_help();
	printf("\nExample:\n  poolctl %s %s\n", command->name, command->example);
	return EXIT_SUCCESS;
}

static __u64 parse_site(const char *input)
{
	static const char *const sites[] = {
		[POOL_IOC_FAULT_NONE] = "none",
		[POOL_IOC_FAULT_CALLS] = "calls",
		[POOL_IOC_FAULT_BACKING] = "backing",
	};

	for (size_t site = 0; site < COUNT_OF(sites); site++)
		if (!strcasecmp(input, sites[site]))
			return site;
	errx(EXIT_USAGE, "--fault: '%s' is not calls, backing or none", input);
}

static __u64 parse_bound(const char *option_name, const char *input)
{
	return strcasecmp(input, "none") ? parse_number(option_name, input, INT64_MAX) : 0;
}

static __u64 parse_percent(const char *input)
{
	constexpr double scale = POOL_IOC_FAULT_ALWAYS / 100;

	return parse_real("--percent", input, "%", 1 / scale, 100) * scale + 0.5;
}

static void append_columns(struct options *options, const char *list)
{
	char *previous = options->columns;

	if (asprintf(&options->columns, "%s%s%s", previous ?: "", previous ? "," : "", list) < 0)
		check_allocation(nullptr);
	free(previous);
}

static void parse_option(struct options *options, int key, const char *argument)
{
	switch (key) {
	case 'a':
		options->all = true;
		break;
	case 'b':
		options->bytes = true;
		break;
	case 'd':
		options->delay = parse_real("--delay", argument, "s", 0.05, 3600);
		break;
	case 'J':
		options->json = true;
		break;
	case 'n':
		options->no_headings = true;
		break;
	case 'o':
		/* As in lsblk for list, and as in slabtop for top. */
		if (argument)
			append_columns(options, argument);
		else
			options->once = true;
		break;
	case 'r':
		options->reverse = true;
		break;
	case 's':
		options->sort = argument;
		break;
	case OPT_RAW:
		options->raw = true;
		break;
	case OPT_LIMIT:
		options->limit = parse_bound("--limit", argument);
		break;
	case OPT_RESERVE:
		options->reserve = parse_bound("--reserve", argument);
		break;
	case OPT_FAULT:
		options->fault_site = parse_site(argument);
		break;
	case OPT_NTH:
		options->fault_nth = parse_number("--nth", argument, UINT32_MAX);
		break;
	case OPT_PERCENT:
		options->fault_per_million = parse_percent(argument);
		break;
	case OPT_SEED:
		options->fault_seed = parse_number("--seed", argument, UINT32_MAX);
		break;
	case OPT_SIZE:
		options->size = parse_number("--size", argument, MAX_SIZE);
		break;
	case OPT_COUNT:
		options->count = parse_number("--count", argument, POOL_IOC_MAX_OBJECTS);
		break;
	case OPT_ALIGN:
		options->align = parse_number("--align", argument, MAX_SIZE);
		break;
	case OPT_KMALLOC:
		options->pool_flags |= POOL_IOC_KMALLOC;
		break;
	case OPT_HWCACHE:
		options->pool_flags |= POOL_IOC_HWCACHE_ALIGN;
		break;
	case OPT_RCU:
		options->pool_flags |= POOL_IOC_TYPESAFE_BY_RCU;
		break;
	case OPT_DEBUG:
		options->pool_flags |= POOL_IOC_DEBUG;
		break;
	}
}

static void check_combination(const struct command *command, const struct options *options)
{
	if (options->nr_names && command->name_policy == NO_NAMES)
		errx(EXIT_USAGE, "%s takes only options, not '%s'", command->name,
		     options->names[0]);
	if (options->nr_names && options->all)
		errx(EXIT_USAGE, "give names or --all, not both");
	if (!options->nr_names && !options->all && command->name_policy == NEEDS_NAMES)
		errx(EXIT_USAGE, "which pool? For example: poolctl %s %s", command->name,
		     command->example);
	if (options->json && options->raw)
		errx(EXIT_USAGE, "give --json or --raw, not both");
}

struct getopt_tables {
	struct option long_options[MAX_OPTIONS];
	char short_options[2 * MAX_OPTIONS + 2];
};

/* @mode is the prefix of the short options that selects how getopt() treats operands. */
static struct getopt_tables build_getopt_tables(const struct command *command, const char *mode)
{
	struct getopt_tables tables = {};
	char *end = stpcpy(tables.short_options, mode);

	for (int i = 0; command->option_specs[i].key; i++) {
		const struct option_spec *spec = &command->option_specs[i];

		tables.long_options[i] = (struct option){
			.name = spec->name,
			.has_arg = !!spec->argument,
			.val = spec->key,
		};
		if (spec->key < OPT_ALIGN)
			end += sprintf(end, "%c%s", spec->key, spec->argument ? ":" : "");
	}
	return tables;
}

/* A second value would silently replace the first. @values has an entry for each option. */
static void check_repetition(const struct command *command, const char **values, int key,
			     const char *value)
{
	int i = 0;

	while (command->option_specs[i].key != key)
		i++;
	if (key != 'o' && values[i] && strcasecmp(values[i], value))
		errx(EXIT_USAGE, "--%s is given twice: '%s' and '%s'",
		     command->option_specs[i].name, values[i], value);
	values[i] = value;
}

static int run_command(const struct command *command, int argc, char **argv)
{
	struct options options = {
		.delay = 1,
		.limit = UNSET,
		.reserve = UNSET,
		.fault_site = UNSET,
	};
	struct getopt_tables tables = build_getopt_tables(command, "");
	const char *values[MAX_OPTIONS] = {};
	int key, status;

	argv[0] = program_invocation_short_name;
	optind = 0;
	while ((key = getopt_long(argc, argv, tables.short_options, tables.long_options,
				  nullptr)) != -1) {
		const char *value = optarg ? trim_argument(optarg) : nullptr;

		if (key == 'h')
			return print_command_help(command);
		if (key == '?')
			errx(EXIT_USAGE, "see poolctl %s --help", command->name);
		check_repetition(command, values, key, value);
		parse_option(&options, key, value);
	}
	options.names = argv + optind;
	options.nr_names = argc - optind;
	check_combination(command, &options);
	status = command->run(&options);
	free(options.columns);
	return status;
}

/* The index of the first operand if @argv has the options of @command, or @argc. */
static int find_first_operand(const struct command *command, int argc, char **argv)
{
	struct getopt_tables tables = build_getopt_tables(command, "+:");

	optind = 0;
	while (getopt_long(argc, argv, tables.short_options, tables.long_options, nullptr) != -1)
		;
	return optind;
}

/* Options may precede the command, and only the command says which of them take a value. */
static int dispatch_command(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "-";

	if (!strcasecmp(first, "help")) {
		argv[1] = "--help";
		first = argv[1];
	}
	if (!strcmp(first, "-V") || !strcmp(first, "--version"))
		return puts("poolctl " POOL_VERSION) < 0;
	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		int index = find_first_operand(&commands[i], argc, argv);

		if (index < argc && !strcasecmp(argv[index], commands[i].name)) {
			memmove(argv + 1, argv, index * sizeof(*argv));
			return run_command(&commands[i], argc - 1, argv + 1);
		}
	}
	if (!strcmp(first, "-h") || !strcmp(first, "--help"))
		return print_help();
	if (first[0] == '-')
		return run_command(&commands[0], argc, argv);
	errx(EXIT_USAGE, "no such command: '%s'; see poolctl --help", first);
}

int main(int argc, char **argv)
{
	int status = dispatch_command(trim_arguments(argc, argv), argv);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
