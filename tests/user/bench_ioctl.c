// SPDX-License-Identifier: GPL-2.0
/* Times the ioctls of /dev/pool-control, and prints rows as pool_bench.ko does. */
#include "device.h"

#include <time.h>

constexpr int SIZE = 200;
constexpr int ROUNDS = 7;
constexpr int CALLS = 32;
constexpr int BATCH = 256;

static int device_fd;
static __u64 pool_id;

static void call_or_exit(unsigned long command, void *arg)
{
	if (ioctl(device_fd, command, arg))
		err(1, "ioctl %#lx", command);
}

/* The VFS handles FIOCLEX without calling the module. */
static void call_bare_ioctl(void)
{
	call_or_exit(FIOCLEX, nullptr);
}

static void read_version(void)
{
	call_or_exit(POOL_IOC_VERSION, &(struct pool_ioc_version){});
}

static void read_stats(void)
{
	struct pool_ioc_info info;
	struct pool_ioc_stats request = { pool_id, (uintptr_t)&info, sizeof(info), 0 };

	call_or_exit(POOL_IOC_STATS, &request);
}

static void alloc_and_free(unsigned int count)
{
	__u64 handles[BATCH];
	struct pool_ioc_batch request = { pool_id, (uintptr_t)handles, count, 0 };

	call_or_exit(POOL_IOC_ALLOC, &request);
	call_or_exit(POOL_IOC_FREE, &request);
}

static void cycle_one_object(void)
{
	alloc_and_free(1);
}

static void cycle_batch(void)
{
	alloc_and_free(BATCH);
}

static void create_and_destroy(void)
{
	call_or_exit(POOL_IOC_DESTROY,
		     &(struct pool_ioc_value){ .id = create_pool(device_fd, "bench", SIZE) });
}

/* This thread's processor time, so that a sleep through a grace period does not count. */
static double get_thread_time_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static int compare_doubles(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static double measure_median(void (*workload)(void), unsigned int count)
{
	double times[ROUNDS];

	workload();
	for (int round = 0; round < ROUNDS; round++) {
		double start = get_thread_time_ns();

		for (int i = 0; i < CALLS; i++)
			workload();
		times[round] = (get_thread_time_ns() - start) / CALLS / count;
	}
	qsort(times, ROUNDS, sizeof(*times), compare_doubles);
	return times[ROUNDS / 2];
}

static void report_workload(const char *name, void (*workload)(void), unsigned int count)
{
	printf("ioctl,%s,%d,%u,pool,ours,ns,%.3f\n", name, SIZE, count,
	       measure_median(workload, count));
}

int main(void)
{
	device_fd = open_device();
	pool_id = create_pool(device_fd, "bench", SIZE);

	report_workload("version", read_version, 1);
	printf("ioctl,version,%d,1,bare-ioctl,baseline,ns,%.3f\n", SIZE,
	       measure_median(call_bare_ioctl, 1));
	report_workload("stats", read_stats, 1);
	report_workload("alloc+free", cycle_one_object, 1);
	report_workload("alloc+free", cycle_batch, BATCH);
	report_workload("create+destroy", create_and_destroy, 1);
	return 0;
}
