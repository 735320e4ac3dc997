/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ioctls of /dev/pool-control; pool(4) describes them. Every structure has one
 * layout for 32-bit and 64-bit callers. Fields named "flags" take only the
 * flags listed for them, and fields named "zero" only 0. Every command but VERSION,
 * LIST and STATS needs a descriptor that is open for writing.
 */
#ifndef _POOL_IOCTL_H
#define _POOL_IOCTL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "pool_stats.h"

#define POOL_IOC_DEVICE "/dev/pool-control"

/* Changes only if an existing command does. Additions get a feature bit. */
#define POOL_IOC_ABI 1

#define POOL_IOC_FEATURE_STATS	  0x00001 /* LIST, STATS */
#define POOL_IOC_FEATURE_STEERING 0x00002 /* SHRINK, VALIDATE, SET_* */
#define POOL_IOC_FEATURE_SCRATCH  0x00004 /* CREATE, DESTROY, ALLOC, FREE */

#define POOL_IOC_MAX_BATCH	    4096 /* records or handles in one call */
#define POOL_IOC_MAX_INFO_SIZE	    4096
#define POOL_IOC_MAX_POOLS_PER_FILE 64
#define POOL_IOC_MAX_POOLS	    16384    /* of all descriptors together */
#define POOL_IOC_MAX_OBJECTS	    16777216 /* live in one scratch pool */

/* What kind of pool it is. POOL_IOC_CREATE takes the first four. */
#define POOL_IOC_KMALLOC	 0x00001
#define POOL_IOC_HWCACHE_ALIGN	 0x00002
#define POOL_IOC_TYPESAFE_BY_RCU 0x00004
#define POOL_IOC_DEBUG		 0x00008
#define POOL_IOC_PASSTHROUGH	 0x00010
#define POOL_IOC_SLAB		 0x00040
#define POOL_IOC_NMI_SAFE	 0x00080
#define POOL_IOC_REGION		 0x10000
#define POOL_IOC_HEAP		 0x20000
#define POOL_IOC_SCRATCH	 0x40000
#define POOL_IOC_LEAKED		 0x80000
#define POOL_IOC_DMA		 0x100000
#define POOL_IOC_ADAPTED	 0x400000

/**
 * struct pool_ioc_version - what the module is and can do; all output
 * @abi: %POOL_IOC_ABI
 * @info_size: the size of the module's &struct pool_ioc_info
 * @features: POOL_IOC_FEATURE_* bits
 * @scratch_bytes: what all scratch pools together may take
 * @release: the module's version, as text
 */
struct pool_ioc_version {
	__u32 abi;
	__u32 info_size;
	__u64 features;
	__u64 scratch_bytes;
	char release[32];
};

/**
 * struct pool_ioc_info - one pool or heap
 * @id: never 0, and never reused while the module stays loaded
 * @flags: what kind of pool it is
 * @zero: padding
 * @name: unique among the present pools
 * @fill: all 0 unless asked for with %POOL_IOC_WITH_FILL
 * @stats: last, because it grows. The module cuts the record, or pads it with
 *	zeros, to the size that the caller gives.
 */
struct pool_ioc_info {
	__u64 id;
	__u32 flags;
	__u32 zero;
	char name[POOL_NAME_LEN];
	struct pool_fill fill;
	struct pool_stats stats;
};

#define POOL_IOC_WITH_FILL 0x00001

/**
 * struct pool_ioc_list - read the pools in the order of their ids
 * @cursor: in: 0, or the id to continue after; out: the last id read
 * @infos: address of @count records
 * @info_size: the size of one record
 * @flags: %POOL_IOC_WITH_FILL
 * @count: in: capacity, at least 1; out: records read, below the capacity at the end
 * @zero: reserved
 */
struct pool_ioc_list {
	__u64 cursor;
	__u64 infos;
	__u32 info_size;
	__u32 flags;
	__u32 count;
	__u32 zero;
};

/**
 * struct pool_ioc_stats - read one pool
 * @id: the pool
 * @info: address of a record
 * @info_size: its size
 * @flags: %POOL_IOC_WITH_FILL
 */
struct pool_ioc_stats {
	__u64 id;
	__u64 info;
	__u32 info_size;
	__u32 flags;
};

/**
 * struct pool_ioc_value - a pool and a number
 * @id: the pool
 * @value: objects, for SET_LIMIT and SET_RESERVE; otherwise 0. SHRINK returns
 *	the bytes released in it.
 * @zero: reserved
 */
struct pool_ioc_value {
	__u64 id;
	__u64 value;
	__u64 zero;
};

#define POOL_IOC_FAULT_NONE    0
#define POOL_IOC_FAULT_CALLS   1
#define POOL_IOC_FAULT_BACKING 2
#define POOL_IOC_FAULT_ALWAYS  1000000

/**
 * struct pool_ioc_fault - failures to inject
 * @id: the pool
 * @site: a POOL_IOC_FAULT_* site
 * @nth: fail the nth attempt from now, once; 0 for none
 * @per_million: fail this share of all attempts, up to %POOL_IOC_FAULT_ALWAYS
 * @seed: selects which attempts make up that share
 * @zero: reserved
 */
struct pool_ioc_fault {
	__u64 id;
	__u32 site;
	__u32 nth;
	__u32 per_million;
	__u32 seed;
	__u64 zero;
};

/**
 * struct pool_ioc_create - make a scratch pool, which belongs to the descriptor
 * @name: not empty, and ended by a NUL
 * @size: of an object
 * @align: a power of two, or 0 for the default
 * @flags: what kind of pool to make
 * @zero: reserved
 * @reserve: objects to set aside
 * @limit: maximum of live objects; 0 for none
 * @id: out: the pool
 * @kmalloc_size: out: what kmalloc() would take for one such object
 */
struct pool_ioc_create {
	char name[POOL_NAME_LEN];
	__u32 size;
	__u32 align;
	__u32 flags;
	__u32 zero;
	__u64 reserve;
	__u64 limit;
	__u64 id;
	__u64 kmalloc_size;
};

/**
 * struct pool_ioc_batch - objects to allocate or free, all or none
 * @id: a scratch pool of this descriptor
 * @handles: address of @count __u64 handles. None is ever 0.
 * @count: up to %POOL_IOC_MAX_BATCH
 * @zero: reserved
 */
struct pool_ioc_batch {
	__u64 id;
	__u64 handles;
	__u32 count;
	__u32 zero;
};

#define POOL_IOC_MAGIC 0xBD

#define POOL_IOC_VERSION     _IOR(POOL_IOC_MAGIC, 0, struct pool_ioc_version)
#define POOL_IOC_LIST	     _IOWR(POOL_IOC_MAGIC, 1, struct pool_ioc_list)
#define POOL_IOC_STATS	     _IOW(POOL_IOC_MAGIC, 2, struct pool_ioc_stats)
#define POOL_IOC_SHRINK	     _IOWR(POOL_IOC_MAGIC, 3, struct pool_ioc_value)
#define POOL_IOC_VALIDATE    _IOW(POOL_IOC_MAGIC, 4, struct pool_ioc_value)
#define POOL_IOC_SET_LIMIT   _IOW(POOL_IOC_MAGIC, 5, struct pool_ioc_value)
#define POOL_IOC_SET_RESERVE _IOW(POOL_IOC_MAGIC, 6, struct pool_ioc_value)
#define POOL_IOC_SET_FAULT   _IOW(POOL_IOC_MAGIC, 7, struct pool_ioc_fault)
#define POOL_IOC_CREATE	     _IOWR(POOL_IOC_MAGIC, 8, struct pool_ioc_create)
#define POOL_IOC_DESTROY     _IOW(POOL_IOC_MAGIC, 9, struct pool_ioc_value)
#define POOL_IOC_ALLOC	     _IOW(POOL_IOC_MAGIC, 10, struct pool_ioc_batch)
#define POOL_IOC_FREE	     _IOW(POOL_IOC_MAGIC, 11, struct pool_ioc_batch)

#endif /* _POOL_IOCTL_H */
