// SPDX-License-Identifier: GPL-2.0
/*
 * Load pool.ko repeatedly, while failing_init.ko fails its first allocation,
 * then its second, and so on. Each load must create every sysfs and debugfs entry, or none.
 */
#include "device.h"

#include <sys/syscall.h>

static int count_entries(void)
{
	return !access("/sys/module/pool", F_OK) + !access("/sys/class/misc/pool-control", F_OK) +
	       !access("/sys/kernel/debug/pool", F_OK) +
	       !access("/sys/kernel/debug/pool/summary", F_OK);
}

int main(void)
{
	int nth_fd = open("/sys/module/failing_init/parameters/nth", O_WRONLY);
	int injected_fd = open("/sys/module/failing_init/parameters/injected", O_RDONLY);
	int module_fd = open("pool.ko", O_RDONLY), nth, failure_count = 0;
	char injected = 'Y';

	for (nth = 1; injected == 'Y'; nth++) {
		bool loaded;

		if (dprintf(nth_fd, "%d", nth) < 0)
			err(1, "cannot set nth to %d", nth);
		loaded = !syscall(SYS_finit_module, module_fd, "", 0);
		if (pread(injected_fd, &injected, 1, 0) < 0)
			err(1, "fault %d: cannot read whether it was injected", nth);

		if (loaded && count_entries() != 4)
			errx(1, "fault %d: loaded with %d entries, expected 4", nth,
			     count_entries());
		if (loaded && syscall(SYS_delete_module, "pool", O_NONBLOCK))
			err(1, "fault %d: rmmod", nth);
		if (count_entries())
			errx(1, "fault %d: %d entries remain, expected 0", nth, count_entries());
		if (!loaded && injected != 'Y')
			errx(1, "fault %d: the load failed, but no fault was injected", nth);
		failure_count += !loaded;
	}
	printf("%d faults, %d loads refused\n", nth - 2, failure_count);
	return !failure_count;
}
