// SPDX-License-Identifier: GPL-2.0
/* The allocations and frees of coherent objects that the fastpath does not complete. */
#include <linux/export.h>

#include "base/gfp.h"
#include "dma/dma.h"

/* For a remapped chunk whose leaf of the page map is behind another. Needs preemption off. */
dma_addr_t pool_dma_find_handle_slow(const void *obj)
{
	return pool_dma_get_handle(&pool_map_find(obj)->range, obj);
}
EXPORT_SYMBOL_GPL(pool_dma_find_handle_slow);

void *pool_dma_alloc_slow(struct pool_fastpath __percpu *fastpath, gfp_t gfp, dma_addr_t *handle)
{
	void *obj = pool_alloc_slow(fastpath, pool_gfp_for_dma_request(gfp));

	if (likely(obj))
		*handle = pool_dma_find_handle(obj);
	return obj;
}
EXPORT_SYMBOL_GPL(pool_dma_alloc_slow);

static noinline void check_and_free(struct pool_core *pool, void *obj, dma_addr_t handle,
				    unsigned long caller)
{
	struct pool_chunk *chunk;

	guard(rcu)();
	chunk = pool_find_chunk(&pool->layout, obj);
	if (chunk && handle != pool_dma_get_handle(&chunk->range, obj))
		pool_report_misuse(&pool->base, POOL_MISUSE_HANDLE, obj, caller);
	/* The tag cannot be read: a chunk may be unmapped a grace period after it is empty. */
	else if (chunk && !data_race(chunk->nr_in_use))
		pool_report_misuse(&pool->base, POOL_MISUSE_DOUBLE_FREE, obj, caller);
	else if (chunk)
		pool_core_free(pool, obj, caller);
	else
		pool_report_invalid_free(pool, obj, caller);
}

static __always_inline bool try_free_stealable(struct pool_cpu_cache *cpu, void *obj,
					       dma_addr_t handle)
{
	if (!pool_dma_is_cacheable(&cpu->fastpath, obj, handle) ||
	    !pool_try_set_free_tag(&cpu->fastpath.config, obj))
		return false;
	if (likely(pool_stealable_push(cpu, obj)))
		return true;
	pool_clear_free_tag(&cpu->fastpath.config, obj);
	return false;
}

/* This is the common path of the adapter, and of a pool with a limit. */
void pool_dma_free_slow(struct pool_fastpath __percpu *fastpath, void *obj, dma_addr_t handle)
{
	bool freed;

	if (unlikely(!obj))
		return;
	preempt_disable();
	freed = try_free_stealable(pool_cpu_cache_from_fastpath(this_cpu_ptr(fastpath)), obj,
				   handle);
	preempt_enable();
	if (unlikely(!freed))
		check_and_free(pool_core_from_fastpath(fastpath), obj, handle, _RET_IP_);
}
EXPORT_SYMBOL_GPL(pool_dma_free_slow);
