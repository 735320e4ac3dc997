/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The statistics of a pool or heap, shared by the kernel API, the ioctl and poolctl. */
#ifndef _POOL_STATS_H
#define _POOL_STATS_H

#include <linux/types.h>

/* Size of a name, its NUL included. */
#define POOL_NAME_LEN 64

/*
 * X(key, unit, kind, description). The order is ABI: only append.
 * A TOTAL only rises; a GAUGE is the present level.
 */
#define POOL_STATS(X)                                                                    \
	X(live, COUNT, GAUGE, "Objects allocated and not yet freed")                     \
	X(cached, COUNT, GAUGE, "Free objects in CPU caches, depots and quarantine")     \
	X(free, COUNT, GAUGE, "Free slots in chunks")                                    \
	X(peak, COUNT, GAUGE, "Most objects ever live or in CPU caches at once")         \
	X(allocs, COUNT, TOTAL, "Objects handed out")                                    \
	X(frees, COUNT, TOTAL, "Objects taken back")                                     \
	X(failures, COUNT, TOTAL, "Allocation calls that failed")                        \
	X(misuses, COUNT, TOTAL, "Calls refused and damage found")                       \
	X(chunks, COUNT, GAUGE, "Chunks held")                                           \
	X(bytes_held, BYTES, GAUGE, "All memory held, metadata included")                \
	X(bytes_live, BYTES, GAUGE, "Memory in live objects")                            \
	X(bytes_cached, BYTES, GAUGE, "Memory in cached objects and empty chunks")       \
	X(bytes_reserved, BYTES, GAUGE, "Memory set aside for the reserve")              \
	X(bytes_pinned, BYTES, GAUGE, "Free memory in chunks that are partly in use")    \
	X(overhead, BYTES, GAUGE, "Metadata and padding")                                \
	X(object_size, BYTES, GAUGE, "Size of an object; 0 for a heap")                  \
	X(stride, BYTES, GAUGE, "Distance between objects; 0 for a heap")                \
	X(limit, COUNT, GAUGE, "Ceiling on live objects; 0 for none")                    \
	X(reserve, COUNT, GAUGE, "Objects that the reserve should hold")                 \
	X(reserved, COUNT, GAUGE, "Objects that the reserve holds")                      \
	X(waiters, COUNT, GAUGE, "Callers waiting for objects")                          \
	X(retired, COUNT, GAUGE, "Damaged slots taken out of use")                       \
	X(grows, COUNT, TOTAL, "Chunks taken from the backing")                          \
	X(releases, COUNT, TOTAL, "Chunks given back")                                   \
	X(locks, COUNT, TOTAL, "Acquisitions of locks that CPUs share, to move objects") \
	X(bypassed, COUNT, TOTAL, "Allocations passed straight to slab")

#define POOL_STAT_FIELD(key, unit, kind, description) __u64 key;

struct pool_stats {
	POOL_STATS(POOL_STAT_FIELD)
};

/*
 * Chunks by how many of their slots are in use. Bin 0 is empty and the last
 * bin is full; bin i of the eight between is below i/8 full.
 */
#define POOL_FILL_BINS 10

struct pool_fill {
	__u64 chunks[POOL_FILL_BINS];
};

#endif /* _POOL_STATS_H */
