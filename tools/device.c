// SPDX-License-Identifier: GPL-2.0
/* The ioctl calls on /dev/pool-control. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "poolctl.h"

constexpr __u32 LIST_BATCH = 256;

static int device_fd = -1;

int device_call(unsigned long command, void *request)
{
	return ioctl(device_fd, command, request) ? errno : 0;
}

[[noreturn]] static void exit_with_open_error(int error, bool for_writing)
{
	if (error == EACCES || error == EPERM)
		errx(EXIT_FAILURE, "no permission to open " POOL_IOC_DEVICE "%s; try sudo",
		     for_writing ? " for writing" : "");
	if (error != ENOENT && error != ENODEV && error != ENXIO)
		errx(EXIT_FAILURE, "cannot open " POOL_IOC_DEVICE ": %s", strerror(error));
	if (!access("/sys/class/misc/pool-control", F_OK))
		errx(EXIT_FAILURE, "the pool module is loaded, but this /dev lacks its device");
	if (!access("/sys/class/misc/pool", F_OK))
		errx(EXIT_FAILURE, "the loaded pool module is 0.1.0, which has no " POOL_IOC_DEVICE
				   "; reload it");
	errx(EXIT_FAILURE, "the pool module is not loaded; try: modprobe pool");
}

const struct pool_ioc_version *device_open(__u64 features)
{
	bool for_writing = features & (POOL_IOC_FEATURE_STEERING | POOL_IOC_FEATURE_SCRATCH);
	static struct pool_ioc_version version;
	int error;

	device_fd = open(POOL_IOC_DEVICE, (for_writing ? O_RDWR : O_RDONLY) | O_CLOEXEC);
	if (device_fd < 0)
		exit_with_open_error(errno, for_writing);

	error = device_call(POOL_IOC_VERSION, &version);
	if (error && error != ENOTTY)
		errx(EXIT_FAILURE, "cannot read the module's version: %s", strerror(error));
	if (version.abi > POOL_IOC_ABI)
		errx(EXIT_FAILURE, "poolctl " POOL_VERSION " is too old for the pool module %s",
		     version.release);
	if (version.abi < POOL_IOC_ABI || (features & ~version.features))
		errx(EXIT_FAILURE,
		     "the pool module is too old for poolctl %s: ABI %u, features %#llx; expected ABI %u, features %#llx",
		     POOL_VERSION, version.abi, version.features, POOL_IOC_ABI, features);
	return &version;
}

int device_read(__u64 id, struct pool_ioc_info *info)
{
	struct pool_ioc_stats request = {
		.id = id,
		.info = (uintptr_t)info,
		.info_size = sizeof(*info),
		.flags = POOL_IOC_WITH_FILL,
	};

	return device_call(POOL_IOC_STATS, &request);
}

/* All pools, in the order of their ids. */
struct rows device_list(void)
{
	static struct pool_ioc_info infos[LIST_BATCH];
	struct pool_ioc_list request = {
		.infos = (uintptr_t)infos,
		.info_size = sizeof(*infos),
		.count = LIST_BATCH,
	};
	struct rows rows = {};
	size_t capacity = 0;

	while (request.count == LIST_BATCH) {
		if (device_call(POOL_IOC_LIST, &request))
			err(EXIT_FAILURE, "cannot list the pools");
		if (rows.count + LIST_BATCH > capacity) {
			if (ckd_mul(&capacity, rows.count, 2) ||
			    ckd_add(&capacity, capacity, LIST_BATCH))
				errx(EXIT_FAILURE, "pool count %zu overflows size_t", rows.count);
			rows.items = check_allocation(reallocarray(rows.items, capacity,
								   sizeof(*rows.items)));
		}
		for (__u32 i = 0; i < request.count; i++)
			rows.items[rows.count++] = (struct row){ .info = infos[i] };
	}
	return rows;
}

int run_version(const struct options *options)
{
	const struct pool_ioc_version *version;

	puts("poolctl " POOL_VERSION);
	fflush(stdout);
	version = device_open(0);
	printf("module %s, ioctl ABI %u, features:%s%s%s\n", version->release, version->abi,
	       version->features & POOL_IOC_FEATURE_STATS ? " stats" : "",
	       version->features & POOL_IOC_FEATURE_STEERING ? " steering" : "",
	       version->features & POOL_IOC_FEATURE_SCRATCH ? " scratch" : "");
	printf("scratch pools may take %s\n",
	       format_bytes(version->scratch_bytes, options->bytes).chars);
	return EXIT_SUCCESS;
}
