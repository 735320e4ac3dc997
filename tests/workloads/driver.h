/* SPDX-License-Identifier: GPL-2.0 */
/* What driver.c calls, to run a file of the kernel that has no interface to user space. */
#ifndef POOL_WORKLOAD_DRIVER_H
#define POOL_WORKLOAD_DRIVER_H

#include <linux/sizes.h>
#include <linux/types.h>

#define WORKLOAD_MAX_COUNT SZ_1M

/* @keys is a permutation of the integers below @count. */
int workload_fill(const u32 *keys, u32 count);
int workload_release(const u32 *keys, u32 count);

#endif
