/* SPDX-License-Identifier: GPL-2.0 */
/* The control operations, which debugfs and the ioctl share. */
#ifndef _POOL_CONTROL_H
#define _POOL_CONTROL_H

#include "registry/registry.h"

/* The caller references @entry and has checked for CAP_SYS_ADMIN. All may sleep. */
typedef int pool_control_fn(struct pool_entry *entry, u64 *value);

/* Sets *@value to the bytes released. */
pool_control_fn pool_control_shrink;
pool_control_fn pool_control_validate;
pool_control_fn pool_control_set_limit;
pool_control_fn pool_control_set_reserve;

#endif /* _POOL_CONTROL_H */
