// SPDX-License-Identifier: GPL-2.0
/*
 * The canary covers both ends of an object and its middle, where a free slot stores
 * its freelist pointer. It detects a double allocation and a write by the pool.
 */
#include "torture.h"

#define SEGMENT_BYTES 16

static u8 get_canary_byte(u32 canary, size_t offset)
{
	return canary >> offset % sizeof(canary) * BITS_PER_BYTE;
}

static size_t get_first_offset(const struct allocator *allocator)
{
	return allocator->config->has_ctor ? sizeof_field(struct object, mark) : 0;
}

static size_t get_next_offset(size_t offset, size_t size)
{
	if (size <= 4 * SEGMENT_BYTES)
		return offset + 1;
	if (offset + 1 == SEGMENT_BYTES)
		return size / 2 - SEGMENT_BYTES / 2;
	return offset + 1 == size / 2 + SEGMENT_BYTES / 2 ? size - SEGMENT_BYTES : offset + 1;
}

void write_canary(const struct allocator *allocator, void *obj, size_t size, u32 canary)
{
	for (size_t offset = get_first_offset(allocator); offset < size;
	     offset = get_next_offset(offset, size))
		((u8 *)obj)[offset] = get_canary_byte(canary, offset);
}

/* A canary of 0 tests for zeroed memory. */
bool has_canary(const struct allocator *allocator, const void *obj, size_t size, u32 canary)
{
	for (size_t offset = get_first_offset(allocator); offset < size;
	     offset = get_next_offset(offset, size))
		if (((u8 *)obj)[offset] != get_canary_byte(canary, offset))
			return false;
	return true;
}

/* Whether a block that kept @size bytes through realloc still starts with @canary. */
bool has_canary_prefix(const void *obj, size_t size, u32 canary)
{
	for (size_t offset = 0; offset < min_t(size_t, size, SEGMENT_BYTES); offset++)
		if (((u8 *)obj)[offset] != get_canary_byte(canary, offset))
			return false;
	return true;
}
