// SPDX-License-Identifier: GPL-2.0
/* The adapter after <linux/slab.h>, with its fast path inline. */
#include <linux/mempool.h>
#include <linux/slab.h>

#define POOL_SLAB_THIS_FILE_ONLY
#include "include/pool_slab.h"

#include "adapter_cases.h"

static struct kunit_suite adapter_inline_suite = {
	.name = "pool_adapter_inline",
	.exit = destroy_cache,
	.test_cases = adapter_cases,
};

kunit_test_suite(adapter_inline_suite);
