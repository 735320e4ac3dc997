// SPDX-License-Identifier: GPL-2.0
/* Fill the caller's cgroup with objects, then create pools. Exits with 0 if that gives ENOMEM. */
#include "device.h"

#include <sys/mman.h>

/* The failed allocation returns some memory, which may suffice for many pools. */
constexpr int DESCRIPTOR_COUNT = 32;

int main(void)
{
	const int filler_fd = open_device();
	const __u64 id = create_pool(filler_fd, "filler", 4096);
	int fds[DESCRIPTOR_COUNT], error = 0;
	__u64 handle;

	for (int i = 0; i < DESCRIPTOR_COUNT; i++)
		fds[i] = open_device();
	/* A page fault in a full cgroup runs the OOM killer. */
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	while (!call_batch(filler_fd, POOL_IOC_ALLOC, id, &handle, 1))
		;
	for (int i = 0; !error && i < DESCRIPTOR_COUNT * POOL_IOC_MAX_POOLS_PER_FILE; i++) {
		struct pool_ioc_create request = { "full", .size = 8 };

		error = call_ioctl(fds[i % DESCRIPTOR_COUNT], POOL_IOC_CREATE, &request);
	}
	close(filler_fd);
	if (error != ENOMEM)
		errx(1, "create: \"%s\", expected ENOMEM", strerror(error));
	return 0;
}
