/* SPDX-License-Identifier: GPL-2.0 */
/* Parsing what an operator writes to a file. White space, quotes and letter case are ignored. */
#ifndef _POOL_INPUT_H
#define _POOL_INPUT_H

#include <linux/moduleparam.h>

/* The longest input, its NUL included. */
#define POOL_INPUT_SIZE 32

/* Parse a decimal count with an optional K, M, G or T, or "none". Returns 0, -EINVAL or -ERANGE. */
int __must_check pool_parse_count(const char *input, u64 *value);

/* Unlike param_set_bool(), which reads "01" as false, this matches whole words. */
int pool_param_set_bool(const char *input, const struct kernel_param *param);

#endif /* _POOL_INPUT_H */
