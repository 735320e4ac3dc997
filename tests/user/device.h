/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for the programs that use /dev/pool-control. Include it first. */
#ifndef DEVICE_H
#define DEVICE_H

#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "pool_ioctl.h"

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

static inline int open_device(void)
{
	int fd = open(POOL_IOC_DEVICE, O_RDWR);

	if (fd < 0)
		err(1, POOL_IOC_DEVICE);
	return fd;
}

/* This and the next four return 0 or an errno. */
static inline int call_ioctl(int fd, unsigned long command, void *request)
{
	return ioctl(fd, command, request) ? errno : 0;
}

static inline int call_value(int fd, unsigned long command, __u64 id, __u64 value)
{
	return call_ioctl(fd, command, &(struct pool_ioc_value){ .id = id, .value = value });
}

static inline int call_batch(int fd, unsigned long command, __u64 id, void *handles, __u32 count)
{
	return call_ioctl(fd, command,
			  &(struct pool_ioc_batch){ id, (uintptr_t)handles, count, 0 });
}

static inline int read_info(int fd, __u64 id, void *info, __u32 size)
{
	return call_ioctl(fd, POOL_IOC_STATS,
			  &(struct pool_ioc_stats){ id, (uintptr_t)info, size,
						    POOL_IOC_WITH_FILL });
}

static inline int destroy_pool(int fd, __u64 id)
{
	return call_value(fd, POOL_IOC_DESTROY, id, 0);
}

static inline __u64 create_pool(int fd, const char *name, __u32 size)
{
	struct pool_ioc_create request = { .size = size };

	snprintf(request.name, sizeof(request.name), "%s", name);
	if (call_ioctl(fd, POOL_IOC_CREATE, &request))
		err(1, "create: name \"%s\", size %u", name, size);
	return request.id;
}

static inline struct pool_ioc_info get_info(int fd, __u64 id)
{
	struct pool_ioc_info info;

	if (read_info(fd, id, &info, sizeof(info)))
		err(1, "stats: id %llu", id);
	return info;
}

#endif /* DEVICE_H */
