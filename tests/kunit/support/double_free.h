/* SPDX-License-Identifier: GPL-2.0 */
/* What the double free suites of pools, heaps and typed pools share. */
#ifndef POOL_TEST_DOUBLE_FREE_H
#define POOL_TEST_DOUBLE_FREE_H

#include <linux/kasan.h>

#include "support.h"

/*
 * Run a statement that accesses a freed object on purpose. A KASAN report would turn lockdep off
 * for the rest of the boot; tests/guest/kasan.sh checks that report.
 */
#define run_without_kasan(statement)     \
	do {                             \
		kasan_disable_current(); \
		statement;               \
		kasan_enable_current();  \
	} while (0)

static inline void copy_freed_bytes(void *destination, const void *obj, size_t size)
{
	/* The allocator may write the object meanwhile. */
	run_without_kasan(data_race(memcpy(destination, obj, size)));
}

/* Contents that an allocator could mistake for its own record of a free object. */
enum content {
	CONTENT_ZEROS,
	CONTENT_ONES,
	CONTENT_OWN_ADDRESS,
	CONTENT_OTHER_FREED, /* the bytes of another object while that was free */
	CONTENT_OWN_FREED,   /* the bytes of this object while it was free */
	NR_CONTENTS
};

static inline void write_content(void *obj, size_t size, enum content content,
				 const void *own_freed, const void *other_freed)
{
	if (content == CONTENT_OWN_ADDRESS)
		for (size_t offset = 0; offset < size; offset += sizeof(obj))
			memcpy(obj + offset, &obj, min(sizeof(obj), size - offset));
	else if (content == CONTENT_OWN_FREED || content == CONTENT_OTHER_FREED)
		memcpy(obj, content == CONTENT_OWN_FREED ? own_freed : other_freed, size);
	else
		memset(obj, content == CONTENT_ONES ? 0xff : 0, size);
}

/* Defines PREFIX_gen_params() for an array of structures that have a member "name". */
#define DEFINE_NAMED_PARAMS(prefix, array)                                   \
	static void prefix##_describe(typeof(&(array)[0]) param, char *text) \
	{                                                                    \
		strscpy(text, param->name, KUNIT_PARAM_DESC_SIZE);           \
	}                                                                    \
	KUNIT_ARRAY_PARAM(prefix, array, prefix##_describe)

#endif
