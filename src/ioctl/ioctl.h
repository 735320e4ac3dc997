/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POOL_IOCTL_DEVICE_H
#define _POOL_IOCTL_DEVICE_H

#include <linux/compiler.h>

int __must_check pool_ioctl_init(void);
void pool_ioctl_exit(void);

#endif /* _POOL_IOCTL_DEVICE_H */
