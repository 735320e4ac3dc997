// SPDX-License-Identifier: GPL-2.0
/*
 * Map fragmented files into the extent status cache, and evict them. An element is an extent or a
 * hole. A sequential input is one file, and a scattered one is several, evicted in random order.
 */
#define _GNU_SOURCE
#include "workload.h"

/* Debian 12 has no <linux/ext4.h>. */
#define EXT4_IOC_PRECACHE_EXTENTS _IO('f', 18)
#define EXT4_IOC_CLEAR_ES_CACHE	  _IO('f', 40)

constexpr off_t BLOCK_BYTES = 4096;
constexpr unsigned int SCATTERED_FILES = 16;

static int fds[SCATTERED_FILES];
static unsigned int file_count, *eviction_order;

static void run_ioctl(int fd, unsigned long command)
{
	if (ioctl(fd, command))
		err(1, "ext4 command %lu", _IOC_NR(command));
}

/* Every other block is a hole. A file that an earlier run has made is reused. */
static int open_fragmented_file(unsigned int index, unsigned int block_count)
{
	char path[64];
	off_t offset;
	int fd;

	snprintf(path, sizeof(path), "/mnt/%u-%u", block_count, index);
	fd = open_file(path, O_RDWR | O_CREAT);
	for (offset = lseek(fd, 0, SEEK_END); offset < block_count * BLOCK_BYTES;
	     offset += 2 * BLOCK_BYTES)
		if (fallocate(fd, 0, offset + BLOCK_BYTES, BLOCK_BYTES))
			err(1, "cannot extend %s", path);
	return fd;
}

static void open_files(const struct input *input)
{
	file_count = input->scattered ? SCATTERED_FILES : 1;
	eviction_order = make_permutation(file_count, input);
	for (unsigned int i = 0; i < file_count; i++)
		fds[i] = open_fragmented_file(i, input->count / file_count);
}

static void map_files(void)
{
	for (unsigned int i = 0; i < file_count; i++)
		run_ioctl(fds[i], EXT4_IOC_PRECACHE_EXTENTS);
}

static void evict_files(void)
{
	for (unsigned int i = 0; i < file_count; i++)
		run_ioctl(fds[eviction_order[i]], EXT4_IOC_CLEAR_ES_CACHE);
}

const struct workload ext4_workload = { open_files, map_files, evict_files, nullptr };
