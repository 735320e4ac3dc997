// SPDX-License-Identifier: GPL-2.0
/* The adapter as -include gives it: ahead of every header, with its calls out of line. */
#define POOL_SLAB_THIS_FILE_ONLY
#include "include/pool_slab.h"

#include "adapter_cases.h"

static struct kunit_suite adapter_suite = {
	.name = "pool_adapter",
	.exit = destroy_cache,
	.test_cases = adapter_cases,
};

kunit_test_suite(adapter_suite);
