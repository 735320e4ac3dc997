// SPDX-License-Identifier: GPL-2.0
/* The ioctls, case by case. Needs static_pool.ko, and no other pool. */
#include "device.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define EXPECT(expected, actual) expect_equal(expected, actual, #actual, __LINE__)
#define STAT(id, key)		 (get_info(fd, id).stats.key)
#define BAD_POINTER		 ((void *)8)

constexpr int MODULE_RESERVE = 8;
constexpr int MODULE_LIVE = 100;

static __u64 handles[POOL_IOC_MAX_BATCH];
static __u64 module_pool, pool;
static bool failed;
static int fd;

static void expect_equal(long long expected, long long actual, const char *text, int line)
{
	if (expected != actual)
		printf("line %d: %s is %lld, expected %lld\n", line, text, actual, expected);
	failed |= expected != actual;
}

static int alloc_handles(__u64 *batch_handles, __u32 count)
{
	return call_batch(fd, POOL_IOC_ALLOC, pool, batch_handles, count);
}

static int free_handles(__u64 *batch_handles, __u32 count)
{
	return call_batch(fd, POOL_IOC_FREE, pool, batch_handles, count);
}

static int try_create(struct pool_ioc_create request)
{
	return call_ioctl(fd, POOL_IOC_CREATE, &request);
}

static int count_pools(void)
{
	struct pool_ioc_info info;
	struct pool_ioc_list list = { 0, (uintptr_t)&info, sizeof(info), 0, 1, 0 };
	int count = 0;

	while (!call_ioctl(fd, POOL_IOC_LIST, &list) && list.count)
		count++;
	return count;
}

static void version_describes_the_module(void)
{
	struct pool_ioc_version version;

	memset(&version, 0xff, sizeof(version));
	EXPECT(0, call_ioctl(fd, POOL_IOC_VERSION, &version));
	EXPECT(POOL_IOC_ABI, version.abi);
	EXPECT(sizeof(struct pool_ioc_info), version.info_size);
	EXPECT(7, version.features);
	for (size_t i = strlen(version.release); i < sizeof(version.release); i++)
		EXPECT(0, version.release[i]);
}

static void cursor_outlives_the_pool_that_it_names(void)
{
	__u64 second = create_pool(fd, "b", 8), third = create_pool(fd, "c", 8);
	struct pool_ioc_info infos[2];
	struct pool_ioc_list list = { module_pool, (uintptr_t)infos, sizeof(*infos), 0, 2, 0 };

	EXPECT(0, call_ioctl(fd, POOL_IOC_LIST, &list));
	EXPECT(pool, infos[0].id);
	EXPECT(second, list.cursor);
	EXPECT(0, destroy_pool(fd, second));
	EXPECT(0, call_ioctl(fd, POOL_IOC_LIST, &list));
	EXPECT(1, list.count);
	EXPECT(third, infos[0].id);
	EXPECT(POOL_IOC_SCRATCH, infos[0].flags);
}

static void records_fit_older_and_newer_callers(void)
{
	const size_t shorter = offsetof(struct pool_ioc_info, stats.cached);
	__u64 words[128];

	memset(words, 0xff, sizeof(words));
	EXPECT(0, read_info(fd, module_pool, words, shorter));
	EXPECT(MODULE_LIVE, words[shorter / 8 - 1]);
	EXPECT(-1, words[shorter / 8]);
	EXPECT(0, read_info(fd, module_pool, words, sizeof(words)));
	for (size_t i = sizeof(struct pool_ioc_info) / 8; i < COUNT_OF(words); i++)
		EXPECT(0, words[i]);
	EXPECT(EINVAL, read_info(fd, pool, words, 8));
	EXPECT(EINVAL, read_info(fd, pool, words, UINT32_MAX - 7));
}

static void statistics_follow_the_handles(void)
{
	struct pool_ioc_value shrink = { .id = pool };
	struct pool_ioc_info info;
	__u64 chunks = 0;

	EXPECT(0, alloc_handles(handles, 1000));
	EXPECT(0, free_handles(handles, 1));
	info = get_info(fd, pool);
	EXPECT(999, info.stats.live);
	EXPECT(1000, info.stats.allocs);
	for (int bin = 0; bin < POOL_FILL_BINS; bin++)
		chunks += info.fill.chunks[bin];
	EXPECT(info.stats.chunks, chunks);

	EXPECT(0, free_handles(handles + 1, 999));
	EXPECT(0, call_ioctl(fd, POOL_IOC_SHRINK, &shrink));
	EXPECT(true, shrink.value >= 1000 * 200);
	EXPECT(0, STAT(pool, chunks));
	EXPECT(0, call_value(fd, POOL_IOC_VALIDATE, pool, 0));
}

static void unaligned_objects_have_handles_too(void)
{
	struct pool_ioc_create request = { "bytes", .size = 1, .align = 1 };

	EXPECT(0, call_ioctl(fd, POOL_IOC_CREATE, &request));
	pool = request.id;
	EXPECT(0, alloc_handles(handles, 100));
	EXPECT(0, free_handles(handles, 100));
	EXPECT(0, STAT(pool, live) + STAT(pool, misuses));
}

static void stale_and_repeated_handles_free_nothing(void)
{
	__u64 stale, other = create_pool(fd, "other", 200), foreign;

	EXPECT(0, call_batch(fd, POOL_IOC_ALLOC, other, &foreign, 1));
	EXPECT(0, alloc_handles(&stale, 1));
	EXPECT(0, free_handles(&stale, 1));
	EXPECT(ENOENT, free_handles(&stale, 1));
	EXPECT(0, alloc_handles(handles, 3));

	EXPECT(ENOENT, free_handles((__u64[]){ handles[0], stale }, 2));
	EXPECT(ENOENT, free_handles((__u64[]){ handles[0], handles[1], handles[0] }, 3));
	EXPECT(ENOENT, free_handles((__u64[]){ handles[2], foreign }, 2));
	EXPECT(ENOENT, free_handles((__u64[]){ 0 }, 1));
	EXPECT(ENOENT, free_handles((__u64[]){ -1ULL }, 1));
	EXPECT(3, STAT(pool, live));
	EXPECT(0, free_handles(handles, 3));
}

static void ids_are_not_reused(void)
{
	struct pool_ioc_info info;

	EXPECT(0, destroy_pool(fd, pool));
	EXPECT(true, create_pool(fd, "case", 200) > pool);
	EXPECT(ENOENT, destroy_pool(fd, pool));
	EXPECT(ENOENT, alloc_handles(handles, 1));
	EXPECT(ENOENT, call_value(fd, POOL_IOC_SHRINK, pool, 0));
	EXPECT(ENOENT, read_info(fd, pool, &info, sizeof(info)));
	EXPECT(ENOENT, read_info(fd, 0, &info, sizeof(info)));
	EXPECT(ENOENT, read_info(fd, module_pool + (1ULL << 32), &info, sizeof(info)));
}

static void only_the_owner_allocates_frees_and_destroys(void)
{
	int other = open_device();

	EXPECT(0, alloc_handles(handles, 1));
	EXPECT(EPERM, call_batch(other, POOL_IOC_FREE, pool, handles, 1));
	EXPECT(EPERM, destroy_pool(other, pool));
	EXPECT(EPERM, call_batch(fd, POOL_IOC_FREE, module_pool, handles, 1));
	EXPECT(EPERM, call_batch(fd, POOL_IOC_ALLOC, module_pool, handles, 1));
	EXPECT(EPERM, destroy_pool(fd, module_pool));
	EXPECT(MODULE_LIVE, STAT(module_pool, live));
	close(other);
}

static void a_batch_past_the_limit_takes_nothing_and_does_not_wait(void)
{
	EXPECT(0, call_value(fd, POOL_IOC_SET_LIMIT, pool, 10));
	EXPECT(0, call_value(fd, POOL_IOC_SET_RESERVE, pool, 4));
	EXPECT(ENOMEM, alloc_handles(handles, 11));
	EXPECT(0, STAT(pool, live));
	EXPECT(0, alloc_handles(handles, 10));
	EXPECT(ENOMEM, alloc_handles(handles, 1));
	EXPECT(EINVAL, call_value(fd, POOL_IOC_SET_RESERVE, pool, 11));
}

static void a_call_that_runs_out_of_memory_keeps_none(void)
{
	struct pool_ioc_fault fault = { .site = POOL_IOC_FAULT_BACKING, .per_million = 200000 };

	pool = create_pool(fd, "pages", 4096);
	fault.id = pool;
	EXPECT(0, call_value(fd, POOL_IOC_SET_LIMIT, pool, 100));
	EXPECT(ENOMEM, alloc_handles(handles, 101));
	EXPECT(0, STAT(pool, chunks));

	EXPECT(0, call_ioctl(fd, POOL_IOC_SET_FAULT, &fault));
	EXPECT(ENOMEM, call_value(fd, POOL_IOC_SET_RESERVE, pool, 100));
	EXPECT(0, STAT(pool, chunks));
}

static void the_owners_reserve_is_a_minimum(void)
{
	EXPECT(EACCES, call_value(fd, POOL_IOC_SET_RESERVE, module_pool, MODULE_RESERVE - 1));
	EXPECT(0, call_value(fd, POOL_IOC_SET_RESERVE, module_pool, 50));
	EXPECT(50, STAT(module_pool, reserved));
	EXPECT(0, call_value(fd, POOL_IOC_SET_RESERVE, module_pool, MODULE_RESERVE));
}

static void an_injected_fault_fails_one_call(void)
{
	struct pool_ioc_fault fault = { pool, POOL_IOC_FAULT_CALLS, .nth = 2 };

	EXPECT(0, call_ioctl(fd, POOL_IOC_SET_FAULT, &fault));
	EXPECT(0, alloc_handles(handles, 1));
	EXPECT(ENOMEM, alloc_handles(handles, 1));
	EXPECT(0, alloc_handles(handles, 1));
}

static void unknown_commands_flags_and_fields_are_refused(void)
{
	struct pool_ioc_info info;
	__u64 address = (uintptr_t)&info;

	EXPECT(ENOTTY, call_ioctl(fd, _IO(POOL_IOC_MAGIC, 99), &info));
	EXPECT(ENOTTY, call_ioctl(fd, _IOR(POOL_IOC_MAGIC, 0, int), &info));
	EXPECT(EINVAL,
	       call_ioctl(fd, POOL_IOC_LIST, &(struct pool_ioc_list){ 0, address, 256, 2, 1, 0 }));
	EXPECT(EINVAL,
	       call_ioctl(fd, POOL_IOC_LIST, &(struct pool_ioc_list){ 0, address, 256, 0, 1, 1 }));
	EXPECT(EINVAL,
	       call_ioctl(fd, POOL_IOC_STATS, &(struct pool_ioc_stats){ pool, address, 256, 2 }));
	EXPECT(EINVAL, call_ioctl(fd, POOL_IOC_SET_LIMIT, &(struct pool_ioc_value){ pool, 5, 1 }));
	EXPECT(EINVAL,
	       call_ioctl(fd, POOL_IOC_ALLOC, &(struct pool_ioc_batch){ pool, address, 1, 1 }));
	EXPECT(EINVAL,
	       call_ioctl(fd, POOL_IOC_SET_FAULT, &(struct pool_ioc_fault){ pool, .site = 3 }));
	EXPECT(EINVAL,
	       call_ioctl(fd, POOL_IOC_SET_FAULT, &(struct pool_ioc_fault){ pool, .zero = 1 }));
	EXPECT(EINVAL, call_value(fd, POOL_IOC_SHRINK, pool, 1));
	EXPECT(EINVAL, call_value(fd, POOL_IOC_DESTROY, pool, 1));
	EXPECT(0, STAT(pool, limit) + STAT(pool, allocs));
}

static void invalid_create_requests_are_refused(void)
{
	struct pool_ioc_create unterminated = { .size = 8 };

	memset(unterminated.name, 'x', sizeof(unterminated.name));
	EXPECT(EINVAL, try_create(unterminated));
	EXPECT(EINVAL, try_create((struct pool_ioc_create){ "", .size = 8 }));
	EXPECT(EINVAL, try_create((struct pool_ioc_create){ "x", .size = 0 }));
	EXPECT(EINVAL, try_create((struct pool_ioc_create){ "x", .size = (1 << 20) + 1 }));
	EXPECT(EINVAL, try_create((struct pool_ioc_create){ "x", 8, .align = 24 }));
	EXPECT(EINVAL, try_create((struct pool_ioc_create){ "x", 8, .flags = POOL_IOC_HEAP }));
	EXPECT(EINVAL, try_create((struct pool_ioc_create){ "x", 8, .zero = 1 }));
	EXPECT(EINVAL, try_create((struct pool_ioc_create){ "x", 8, .reserve = 2, .limit = 1 }));
	EXPECT(2, count_pools());
}

static void bad_pointers_change_nothing(void)
{
	struct pool_ioc_create *request =
		mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	*request = (struct pool_ioc_create){ "read-only", .size = 8 };
	EXPECT(0, mprotect(request, 1, PROT_READ));
	EXPECT(EFAULT, call_ioctl(fd, POOL_IOC_CREATE, request));
	EXPECT(EFAULT, call_ioctl(fd, POOL_IOC_VERSION, nullptr));
	EXPECT(EFAULT, call_ioctl(fd, POOL_IOC_SET_LIMIT, BAD_POINTER));
	EXPECT(EFAULT, read_info(fd, pool, BAD_POINTER, 256));
	EXPECT(EFAULT,
	       call_ioctl(fd, POOL_IOC_LIST, &(struct pool_ioc_list){ 0, 8, 256, 0, 1, 0 }));
	EXPECT(EFAULT, alloc_handles((__u64 *)request, 1));
	EXPECT(EFAULT, free_handles(BAD_POINTER, 1));
	EXPECT(0, STAT(pool, allocs));
	EXPECT(2, count_pools());
}

static void huge_counts_are_refused_at_once(void)
{
	EXPECT(E2BIG, alloc_handles(handles, POOL_IOC_MAX_BATCH + 1));
	EXPECT(E2BIG, free_handles(handles, UINT32_MAX));
	EXPECT(E2BIG,
	       call_ioctl(fd, POOL_IOC_LIST, &(struct pool_ioc_list){ 0, 8, 256, 0, -1U, 0 }));
	EXPECT(ERANGE, call_value(fd, POOL_IOC_SET_LIMIT, pool, -1ULL));
	EXPECT(EDQUOT, call_value(fd, POOL_IOC_SET_RESERVE, pool, 1 << 30));
	EXPECT(EDQUOT, try_create((struct pool_ioc_create){ "x", 1 << 20, .reserve = 1 << 30 }));
	pool = create_pool(fd, "large", 1 << 20);
	EXPECT(EDQUOT, alloc_handles(handles, POOL_IOC_MAX_BATCH));
	EXPECT(0, STAT(pool, chunks));
}

static void reserves_share_one_quota(void)
{
	const __u64 second = create_pool(fd, "second", 4096),
		    first = create_pool(fd, "first", 4096);
	const __u64 sixth = sysconf(_SC_PHYS_PAGES) / 6;

	EXPECT(0, call_value(fd, POOL_IOC_SET_RESERVE, first, sixth));
	EXPECT(EDQUOT, call_value(fd, POOL_IOC_SET_RESERVE, second, sixth));
	EXPECT(0, STAT(second, reserve));
	EXPECT(0, destroy_pool(fd, first));
	EXPECT(0, call_value(fd, POOL_IOC_SET_RESERVE, second, sixth));
}

static void the_quota_counts_metadata(void)
{
	struct pool_ioc_version version;
	__u64 bytes_held = 0, reserve = 1 << 20;

	EXPECT(0, call_ioctl(fd, POOL_IOC_VERSION, &version));
	/* A debug record is many times larger than one of these objects. */
	while (reserve >= 1 << 12) {
		struct pool_ioc_create request = { "tiny", 1, .flags = POOL_IOC_DEBUG,
						   .reserve = reserve };
		int error = call_ioctl(fd, POOL_IOC_CREATE, &request);

		if (error) {
			EXPECT(EDQUOT, error);
			reserve /= 4;
		} else {
			bytes_held += STAT(request.id, bytes_held);
		}
	}
	EXPECT(true, bytes_held <= version.scratch_bytes);
	EXPECT(true, bytes_held >= version.scratch_bytes / 2);
}

/* Start a large batch in a child, and call @interrupt once it has taken an object. */
static void check_interrupted_batch(void (*interrupt)(pid_t child, int buffer_fd))
{
	const int observer_fd = open_device(), buffer_fd = memfd_create("handles", 0);
	void *buffer = mmap(nullptr, sizeof(handles), PROT_WRITE, MAP_SHARED, buffer_fd, 0);
	int status = 0;

	/* A status of 0 means that the batch completed first. */
	for (int attempt = 0; attempt < 50 && (!status || STAT(pool, live)); attempt++) {
		pid_t child;

		EXPECT(0, destroy_pool(fd, pool));
		EXPECT(0, ftruncate(buffer_fd, sizeof(handles)));
		pool = create_pool(fd, "interrupted", 8192);
		child = fork();
		if (!child)
			_exit(alloc_handles(buffer, POOL_IOC_MAX_BATCH));
		while (!get_info(observer_fd, pool).stats.allocs)
			;
		interrupt(child, buffer_fd);
		waitpid(child, &status, 0);
	}
	EXPECT(true, WIFSIGNALED(status) || WEXITSTATUS(status) == EFAULT);
	EXPECT(0, STAT(pool, live) + STAT(pool, chunks));
	close(buffer_fd);
	close(observer_fd);
}

static void kill_child(pid_t child, int)
{
	kill(child, SIGKILL);
}

static void truncate_buffer(pid_t, int buffer_fd)
{
	EXPECT(0, ftruncate(buffer_fd, 0));
}

static void an_interrupted_batch_keeps_no_memory(void)
{
	check_interrupted_batch(kill_child);
	check_interrupted_batch(truncate_buffer);
}

static void pools_per_descriptor_are_limited(void)
{
	for (int i = 1; i < POOL_IOC_MAX_POOLS_PER_FILE; i++)
		create_pool(fd, "many", 8);
	EXPECT(ENOSPC, try_create((struct pool_ioc_create){ "x", .size = 8 }));
	EXPECT(0, destroy_pool(fd, pool));
	EXPECT(0, try_create((struct pool_ioc_create){ "x", .size = 8 }));
}

static void control_needs_the_capability(void)
{
	EXPECT(0, seteuid(1));
	EXPECT(EPERM, call_value(fd, POOL_IOC_SHRINK, pool, 0));
	EXPECT(EPERM, call_value(fd, POOL_IOC_VALIDATE, pool, 0));
	EXPECT(EPERM, call_value(fd, POOL_IOC_SET_LIMIT, pool, 1));
	EXPECT(EPERM, call_value(fd, POOL_IOC_SET_RESERVE, pool, 1));
	EXPECT(EPERM, call_ioctl(fd, POOL_IOC_SET_FAULT, &(struct pool_ioc_fault){ .id = pool }));
	EXPECT(0, alloc_handles(handles, 1));
	EXPECT(1, STAT(pool, live));
	EXPECT(0, seteuid(0));
}

static void a_read_only_descriptor_changes_nothing(void)
{
	static const unsigned long value_commands[] = {
		POOL_IOC_SHRINK,      POOL_IOC_VALIDATE, POOL_IOC_SET_LIMIT,
		POOL_IOC_SET_RESERVE, POOL_IOC_DESTROY,
	};
	struct pool_ioc_create create = { "refused", .size = 8 };
	struct pool_ioc_list list = { .infos = (uintptr_t)handles, .count = 1 };
	int reader = open(POOL_IOC_DEVICE, O_RDONLY);

	for (size_t i = 0; i < COUNT_OF(value_commands); i++)
		EXPECT(EBADF, call_value(reader, value_commands[i], pool, 1));
	EXPECT(EBADF,
	       call_ioctl(reader, POOL_IOC_SET_FAULT, &(struct pool_ioc_fault){ .id = pool }));
	EXPECT(EBADF, call_ioctl(reader, POOL_IOC_CREATE, &create));
	EXPECT(EBADF, call_batch(reader, POOL_IOC_ALLOC, pool, handles, 1));
	EXPECT(EBADF, call_batch(reader, POOL_IOC_FREE, pool, handles, 1));
	EXPECT(0, STAT(pool, limit) + STAT(pool, reserve) + STAT(pool, live));
	EXPECT(2, count_pools());

	list.info_size = sizeof(struct pool_ioc_info);
	EXPECT(0, call_ioctl(reader, POOL_IOC_LIST, &list));
	EXPECT(0, call_ioctl(reader, POOL_IOC_VERSION, &(struct pool_ioc_version){}));
	EXPECT(MODULE_LIVE, get_info(reader, module_pool).stats.live);
	close(reader);
}

static void a_killed_owner_leaves_nothing(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		fd = open_device();
		pool = create_pool(fd, "killed", 64);
		raise(alloc_handles(handles, 1000) ? SIGTERM : SIGKILL);
	}
	waitpid(child, &status, 0);
	EXPECT(SIGKILL, WTERMSIG(status));
	EXPECT(2, count_pools());
}

static void run_case(void (*test)(void), const char *name)
{
	failed = false;
	fd = open_device();
	EXPECT(1, count_pools());
	pool = create_pool(fd, "case", 200);
	test();
	close(fd);
	printf("pool-test: %s %zu-bit %s\n", failed ? "fail" : "pass", 8 * sizeof(long), name);
}

#define RUN(test) run_case(test, #test)

int main(void)
{
	struct pool_ioc_info info;
	struct pool_ioc_list list = { 0, (uintptr_t)&info, sizeof(info), 0, 1, 0 };

	setlinebuf(stdout);
	if (call_ioctl(open_device(), POOL_IOC_LIST, &list) || !list.count)
		errx(1, "static_pool.ko is not loaded");
	module_pool = info.id;

	RUN(version_describes_the_module);
	RUN(cursor_outlives_the_pool_that_it_names);
	RUN(records_fit_older_and_newer_callers);
	RUN(statistics_follow_the_handles);
	RUN(unaligned_objects_have_handles_too);
	RUN(stale_and_repeated_handles_free_nothing);
	RUN(ids_are_not_reused);
	RUN(only_the_owner_allocates_frees_and_destroys);
	RUN(a_batch_past_the_limit_takes_nothing_and_does_not_wait);
	RUN(a_call_that_runs_out_of_memory_keeps_none);
	RUN(the_owners_reserve_is_a_minimum);
	RUN(an_injected_fault_fails_one_call);
	RUN(unknown_commands_flags_and_fields_are_refused);
	RUN(invalid_create_requests_are_refused);
	RUN(bad_pointers_change_nothing);
	RUN(huge_counts_are_refused_at_once);
	RUN(reserves_share_one_quota);
	RUN(the_quota_counts_metadata);
	RUN(an_interrupted_batch_keeps_no_memory);
	RUN(pools_per_descriptor_are_limited);
	RUN(control_needs_the_capability);
	RUN(a_read_only_descriptor_changes_nothing);
	RUN(a_killed_owner_leaves_nothing);
	return 0;
}
