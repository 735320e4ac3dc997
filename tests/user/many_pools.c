// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: many_pools COUNT
 *
 * For scripts/bench-pools: the nanoseconds that each step takes for each of COUNT pools.
 */
#include "device.h"

#include <time.h>

constexpr int PER_FILE = POOL_IOC_MAX_POOLS_PER_FILE;

static int count;

static void report_step(const char *step)
{
	static double last;
	struct timespec time;
	double now;

	clock_gettime(CLOCK_MONOTONIC, &time);
	now = time.tv_sec * 1e9 + time.tv_nsec;
	if (step)
		printf("%s %d %.0f\n", step, count, (now - last) / count);
	last = now;
}

static void time_command(const char *step, const char *command)
{
	if (system(command))
		errx(1, "%s failed", command);
	report_step(step);
}

int main(int argc, char **argv)
{
	static int fds[POOL_IOC_MAX_POOLS / PER_FILE];
	static __u64 ids[POOL_IOC_MAX_POOLS];
	__u64 handle;

	count = argc == 2 ? atoi(argv[1]) : 0;
	if (count < 1 || count > POOL_IOC_MAX_POOLS)
		errx(2, "usage: many_pools COUNT");

	/* All pools have the same name, which is the worst case. */
	report_step(nullptr);
	for (int i = 0; i < count; i++) {
		if (i % PER_FILE == 0)
			fds[i / PER_FILE] = open_device();
		ids[i] = create_pool(fds[i / PER_FILE], "many", 64);
	}
	report_step("create");
	time_command("list", "poolctl list >/dev/null");
	time_command("summary", "cat /sys/kernel/debug/pool/summary >/dev/null");

	for (int i = 0; i < count; i++)
		if (call_batch(fds[i / PER_FILE], POOL_IOC_ALLOC, ids[i], &handle, 1) ||
		    call_batch(fds[i / PER_FILE], POOL_IOC_FREE, ids[i], &handle, 1))
			err(1, "first use of pool %d", i);
	report_step("first-use");
	time_command("shrinker", "echo 2 >/proc/sys/vm/drop_caches");

	for (int i = 0; i < count; i++)
		if (destroy_pool(fds[i / PER_FILE], ids[i]))
			err(1, "destroy pool %d", i);
	report_step("destroy");
	return 0;
}
