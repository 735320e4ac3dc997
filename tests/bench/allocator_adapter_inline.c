// SPDX-License-Identifier: GPL-2.0
/* The adapter after <linux/slab.h>, which inlines the fastpath. */
#include <linux/slab.h>

/* The peers in the other files must reach SLUB directly. */
#define POOL_SLAB_THIS_FILE_ONLY
#include "include/pool_slab.h"

#include "adapter_client.h"

const struct bench_allocator bench_adapter_inline = ADAPTER_ALLOCATOR(adapter_loops, 0);
