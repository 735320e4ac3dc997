// SPDX-License-Identifier: GPL-2.0
/* Activate a persistent snapshot, which loads its exceptions, and remove it. */
#include "workload.h"

#include <endian.h>
#include <linux/dm-ioctl.h>
#include <stdint.h>
#include <string.h>

#define ORIGIN_DEVICE "/dev/ram0"
#define STORE_DEVICE  "/dev/ram1"

constexpr size_t CHUNK_BYTES = 4096;
constexpr unsigned int CHUNK_SECTORS = CHUNK_BYTES / 512;
/* Scattered writes change one chunk in this many. */
constexpr unsigned int SCATTER_FACTOR = 128;
constexpr __u32 STORE_MAGIC = 0x70416e53;

/* A store is a header, and then areas: a chunk of these, and the chunks that they point to. */
struct exception {
	__u64 old_chunk, new_chunk;
};

constexpr unsigned int AREA_EXCEPTIONS = CHUNK_BYTES / sizeof(struct exception);

static int control_fd;
static __u64 exception_count, origin_chunks;

static void write_chunk(int fd, const void *data, off_t chunk)
{
	if (pwrite(fd, data, CHUNK_BYTES, chunk * CHUNK_BYTES) != CHUNK_BYTES)
		err(1, "cannot write chunk %jd of " STORE_DEVICE, (intmax_t)chunk);
}

/* What the kernel stores after such writes to the origin, less the data. */
static void write_store(const struct input *input)
{
	const __u32 header[CHUNK_BYTES / 4] = { htole32(STORE_MAGIC), htole32(true), htole32(1),
						htole32(CHUNK_SECTORS) };
	unsigned int *old_chunks = make_permutation(input->count, input);
	const int fd = open_file(STORE_DEVICE, O_WRONLY);
	const __u64 spacing = input->scattered ? SCATTER_FACTOR : 1;
	off_t chunk = 1;

	write_chunk(fd, header, 0);
	/* An area that is not full ends the store. */
	for (unsigned int first = 0; first <= input->count; first += AREA_EXCEPTIONS) {
		struct exception area[AREA_EXCEPTIONS] = {};

		for (unsigned int i = 0; i < AREA_EXCEPTIONS && first + i < input->count; i++)
			area[i] = (struct exception){ htole64(old_chunks[first + i] * spacing),
						      htole64(chunk + 1 + i) };
		write_chunk(fd, area, chunk);
		chunk += 1 + AREA_EXCEPTIONS;
	}
	if (fsync(fd) || close(fd))
		err(1, "cannot flush " STORE_DEVICE);
	free(old_chunks);
	exception_count = input->count;
	origin_chunks = input->count * spacing;
	control_fd = open_file("/dev/mapper/control", O_RDWR);
}

/* Returns the target's status, if @command asks for it. */
static const char *send_command(unsigned long command)
{
	static struct {
		struct dm_ioctl header;
		struct dm_target_spec target;
		char text[128];
	} request;

	request = (typeof(request)){
		.header = { .version = { DM_VERSION_MAJOR },
			    .data_size = sizeof(request),
			    .data_start = sizeof(request.header),
			    .target_count = command == DM_TABLE_LOAD,
			    .name = "snapshot" },
		.target = { .length = origin_chunks * CHUNK_SECTORS, .target_type = "snapshot" },
	};
	snprintf(request.text, sizeof(request.text), ORIGIN_DEVICE " " STORE_DEVICE " P %u",
		 CHUNK_SECTORS);
	if (ioctl(control_fd, command, &request))
		err(1, "device-mapper command %lu", _IOC_NR(command));
	return request.text;
}

static void activate_snapshot(void)
{
	const char *status;

	send_command(DM_DEV_CREATE);
	send_command(DM_TABLE_LOAD);
	send_command(DM_DEV_SUSPEND); /* without DM_SUSPEND_FLAG, this resumes */
	status = send_command(DM_TABLE_STATUS);
	if (strtoul(status, nullptr, 10) < exception_count * CHUNK_SECTORS)
		errx(1, "the status is '%s'; expected %ju chunks in use", status,
		     (uintmax_t)exception_count);
}

static void remove_snapshot(void)
{
	send_command(DM_DEV_REMOVE);
}

const struct workload dm_snapshot_workload = { write_store, activate_snapshot, remove_snapshot,
					       nullptr };
