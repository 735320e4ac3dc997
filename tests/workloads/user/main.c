// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: workload NAME sequential|scattered COUNT ROUNDS SEED IDLE_SECONDS [SAMPLE_COMMAND]
 *
 * Print the busy nanoseconds of ROUNDS rounds on COUNT elements, and of the work that they defer:
 * that of the next IDLE_SECONDS or, if that is 0, of shrinking every pool. With SAMPLE_COMMAND,
 * print nothing, and run it after both steps of the last round.
 */
#include "workload.h"

#include <glob.h>
#include <string.h>

int open_file(const char *path, int flags)
{
	const int fd = open(path, flags, 0600);

	if (fd < 0)
		err(1, "cannot open %s", path);
	return fd;
}

/* The integers below @count, in the order that @input asks for. */
unsigned int *make_permutation(unsigned int count, const struct input *input)
{
	unsigned int *values = calloc(count, sizeof(*values));

	if (!values)
		err(1, "cannot allocate %u values", count);
	srandom(input->seed);
	for (unsigned int i = 0; i < count; i++) {
		const unsigned int index = input->scattered ? random() % (i + 1) : i;

		values[i] = values[index];
		values[index] = i;
	}
	return values;
}

static unsigned long long get_busy_nanoseconds(void)
{
	const int fd = open_file("/sys/module/busy_clock/parameters/microseconds", O_RDONLY);
	char text[32] = {};

	if (read(fd, text, sizeof(text) - 1) <= 0)
		err(1, "cannot read the busy clock");
	close(fd);
	return 1000 * strtoull(text, nullptr, 10);
}

static void run_rounds(const struct workload *workload, unsigned int count)
{
	if (workload->run_rounds) {
		workload->run_rounds(count);
		return;
	}
	while (count--) {
		workload->fill();
		workload->release();
	}
}

static void run_command(const char *command)
{
	if (system(command))
		errx(1, "%s failed", command);
}

static void print_cost(const struct workload *workload, unsigned int round_count, int idle_seconds)
{
	unsigned long long start;
	glob_t paths = {};
	int *shrink_fds;

	if (!idle_seconds)
		glob("/sys/kernel/debug/pool/*/shrink", 0, nullptr, &paths);
	shrink_fds = calloc(paths.gl_pathc + 1, sizeof(*shrink_fds));
	if (!shrink_fds)
		err(1, "cannot allocate %zu descriptors", paths.gl_pathc);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		shrink_fds[i] = open_file(paths.gl_pathv[i], O_WRONLY);

	start = get_busy_nanoseconds();
	run_rounds(workload, round_count);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		if (write(shrink_fds[i], "1", 1) < 0)
			err(1, "cannot write to %s", paths.gl_pathv[i]);
	if (idle_seconds)
		sleep(idle_seconds);
	printf("%llu\n", get_busy_nanoseconds() - start);
}

static const struct workload *find_workload(const char *name)
{
	if (!strcmp(name, "dm-snapshot"))
		return &dm_snapshot_workload;
	return strcmp(name, "ext4") ? &module_workload : &ext4_workload;
}

int main(int argc, char **argv)
{
	const struct workload *workload;
	struct input input;
	int round_count;

	if (argc < 7 || atoi(argv[3]) < 1 || atoi(argv[4]) < 1)
		errx(2,
		     "usage: workload NAME ORDER COUNT ROUNDS SEED IDLE_SECONDS [SAMPLE_COMMAND]");
	workload = find_workload(argv[1]);
	input = (struct input){ atoi(argv[3]), !strcmp(argv[2], "scattered"), atoi(argv[5]) };
	round_count = atoi(argv[4]);

	workload->prepare(&input);
	if (!argv[7]) {
		print_cost(workload, round_count, atoi(argv[6]));
		return 0;
	}
	run_rounds(workload, round_count - 1);
	workload->fill();
	run_command(argv[7]);
	workload->release();
	run_command(argv[7]);
}
