/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POOL_TEST_SPLAT_H
#define POOL_TEST_SPLAT_H

#include <linux/printk.h>

/*
 * Declare that exactly @count kernel reports will come before the test case
 * ends. @pattern is an extended regular expression for the WARN message or the
 * report's headline. scripts/verdict.awk holds the log to this.
 */
static inline void expect_splat(unsigned int count, const char *pattern)
{
	pr_info("pool-test: expect %u %s\n", count, pattern);
}

#endif
