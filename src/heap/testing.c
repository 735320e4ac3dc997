// SPDX-License-Identifier: GPL-2.0
/* Entry points for the heap's tests. */
#include "heap/block_cache.h"
#include "heap/testing.h"

/* An emulated guest may be too slow to reach the rate that creates them. Sleeps. */
void pool_heap_force_block_caches(struct pool_heap *heap)
{
	if (!heap->region.mem)
		pool_block_caches_enable(heap);
}
EXPORT_SYMBOL_GPL(pool_heap_force_block_caches);
