/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* How a pool's name is sanitized, shared by the module and poolctl. */
#ifndef _POOL_NAME_H
#define _POOL_NAME_H

#include "pool_stats.h"

/* A name is one visible file name, one shell word, and never an option. */
static inline char pool_sanitize_char(char c, __kernel_size_t index)
{
	switch (c) {
	case '0' ... '9':
	case 'A' ... 'Z':
	case 'a' ... 'z':
		return c;
	default:
		return index && c && __builtin_strchr("-.:+@#,=", c) ? c : '_';
	}
}

/* Sanitize @length bytes of @input as a name, but keep the wildcards '*' and '?'. */
static inline void pool_sanitize_pattern(char pattern[POOL_NAME_LEN], const char *input,
					 __kernel_size_t length)
{
	__kernel_size_t i;

	for (i = 0; i < length && i < POOL_NAME_LEN - 1; i++) {
		char c = input[i];

		pattern[i] = c == '*' || c == '?' ? c : pool_sanitize_char(c, i);
	}
	pattern[i] = '\0';
}

#endif /* _POOL_NAME_H */
