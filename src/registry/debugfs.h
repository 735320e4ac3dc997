/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POOL_DEBUGFS_H
#define _POOL_DEBUGFS_H

#include "registry/registry.h"

/* The only file next to the pools' directories. */
#define POOL_DEBUGFS_SUMMARY "summary"

/* These two fail only for lack of memory: a kernel without debugfs is not an error. */
int __must_check pool_debugfs_init(void);
int __must_check pool_debugfs_add(struct pool_entry *entry);

/* Waits for readers and writers. Also cleans up after a failed pool_debugfs_add(). */
void pool_debugfs_remove(struct pool_entry *entry);
void pool_debugfs_exit(void);

#endif /* _POOL_DEBUGFS_H */
