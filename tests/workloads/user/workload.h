/* SPDX-License-Identifier: GPL-2.0 */
/* A workload builds a structure in the kernel and releases it. Any error ends the program. */
#ifndef POOL_WORKLOAD_H
#define POOL_WORKLOAD_H

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct input {
	unsigned int count; /* of elements */
	bool scattered;
	unsigned int seed;
};

struct workload {
	void (*prepare)(const struct input *input); /* not measured */
	void (*fill)(void);
	void (*release)(void);
	void (*run_rounds)(unsigned int count); /* optional: the two above, in one system call */
};

extern const struct workload dm_snapshot_workload, ext4_workload, module_workload;

int open_file(const char *path, int flags);
unsigned int *make_permutation(unsigned int count, const struct input *input);

#endif
