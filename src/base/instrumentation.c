// SPDX-License-Identifier: GPL-2.0
/* Detecting the debugging facilities whose hooks a module cannot call for its own objects. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "base/instrumentation.h"

/* A multiple of slab's minimum alignment, and larger than the metadata that debugging adds. */
#define PROBE_SIZE  960
#define PROBE_COUNT 8

/* slab_debug is not exported, but its red zones, poison and tracks make the stride larger. */
static bool __init has_slab_debug(void)
{
	struct kmem_cache *cache = kmem_cache_create("slab_debug_probe", PROBE_SIZE, 0, 0, NULL);
	unsigned int nr_shifted = 0;
	void *objs[PROBE_COUNT];

	if (cache && kmem_cache_alloc_bulk(cache, GFP_KERNEL, PROBE_COUNT, objs)) {
		for (unsigned int i = 0; i < PROBE_COUNT; i++)
			nr_shifted +=
				!!((objs[i] - folio_address(virt_to_folio(objs[i]))) % PROBE_SIZE);
		kmem_cache_free_bulk(cache, PROBE_COUNT, objs);
	}
	kmem_cache_destroy(cache);
	/* Any one object may be KFENCE's, or the first of its slab. */
	return nr_shifted > PROBE_COUNT / 2;
}

/* Only the configuration shows whether kmemleak, failslab or debugobjects can be on. May sleep. */
bool __init pool_kernel_checks_slab_objects(void)
{
	return pool_has_sanitizer() || IS_ENABLED(CONFIG_DEBUG_KMEMLEAK) ||
	       IS_ENABLED(CONFIG_FAILSLAB) || IS_ENABLED(CONFIG_DEBUG_OBJECTS_FREE) ||
	       has_slab_debug();
}
