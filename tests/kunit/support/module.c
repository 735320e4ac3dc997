// SPDX-License-Identifier: GPL-2.0
/* Every file in this folder links into pool_test.ko, and registers its own suites. */

#include <linux/module.h>

MODULE_DESCRIPTION("KUnit suites for pool");
MODULE_LICENSE("GPL");
