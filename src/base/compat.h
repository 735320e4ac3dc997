/* SPDX-License-Identifier: GPL-2.0 */
/* Makes older kernels look like the newest. */
#ifndef _POOL_COMPAT_H
#define _POOL_COMPAT_H

#include <linux/memcontrol.h>
#include <linux/sched/task.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/stackdepot.h>
#include <linux/swap.h>
#include <linux/uaccess.h>

/* SHRINKER_ALLOCATED came with shrinker_alloc(). Linux 6.1 has nothing in this block. */
#ifndef SHRINKER_ALLOCATED
static inline struct shrinker *shrinker_alloc(unsigned int flags, const char *name)
{
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);

	if (shrinker) {
		shrinker->flags = flags;
		shrinker->seeks = DEFAULT_SEEKS;
	}
	return shrinker;
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}

#define pool_shrinker_register(shrinker) register_shrinker(shrinker, "pool")

static inline void pool_account_reclaimed_pages(unsigned long pages)
{
	if (current->reclaim_state)
		current->reclaim_state->reclaimed_slab += pages;
}

#define mm_account_reclaimed_pages pool_account_reclaimed_pages
#else
#define pool_shrinker_register(shrinker) (shrinker_register(shrinker), 0)
#endif

/* Linux 6.1 has no lazy callbacks, and so no call_rcu_hurry(). */
#ifndef CONFIG_RCU_LAZY
#define call_rcu_hurry call_rcu
#endif

#ifndef STACK_DEPOT_FLAG_CAN_ALLOC
#define STACK_DEPOT_FLAG_CAN_ALLOC		      1
#define stack_depot_save_flags(frames, n, gfp, flags) __stack_depot_save(frames, n, 0, gfp, flags)
#endif

/* Linux 6.1 and 6.12 do not export root_mem_cgroup. */
static inline struct mem_cgroup *pool_get_root_memcg(void)
{
#ifdef CONFIG_MEMCG
	guard(rcu)();
	return mem_cgroup_from_task(&init_task);
#else
	return NULL;
#endif
}

/* Slab keeps this flag of its pages in a bit that it has no other use for. */
static inline bool pool_is_emergency_memory(const void *memory)
{
	struct folio *folio = virt_to_folio(memory);

	return folio_test_slab(folio) ? folio_test_active(folio) : page_is_pfmemalloc(&folio->page);
}

/* It became a macro when it gained these arguments. */
#ifndef kmem_cache_create
struct kmem_cache_args {
	unsigned int align;
	unsigned int useroffset;
	unsigned int usersize;
	void (*ctor)(void *obj);
};

static inline struct kmem_cache *__kmem_cache_create_args(const char *name, unsigned int size,
							  struct kmem_cache_args *args,
							  slab_flags_t flags)
{
	return kmem_cache_create_usercopy(name, size, args->align, flags, args->useroffset,
					  args->usersize, args->ctor);
}
#endif

/* Linux 6.1 can prevent merging only by hiding a cache from kmemleak. */
#ifdef SLAB_NO_MERGE
#define POOL_SLAB_NO_MERGE SLAB_NO_MERGE
#elif defined(CONFIG_DEBUG_KMEMLEAK)
#define POOL_SLAB_NO_MERGE 0
#else
#define POOL_SLAB_NO_MERGE SLAB_NOLEAKTRACE
#endif

/* UML's inline form cannot be relocated in a module. */
static __always_inline bool pool_read_word_nofault(unsigned long *value,
						   const unsigned long *address)
{
#ifdef CONFIG_UML
	return !get_kernel_nofault(*value, address);
#else
	unsigned long word; /* GCC 12 crashes if the asm goto writes to a member of a union */

	pagefault_disable();
	__get_kernel_nofault(&word, address, unsigned long, fault);
	pagefault_enable();
	*value = word;
	return true;
fault:
	pagefault_enable();
	return false;
#endif
}

#ifndef __uninitialized
#define __uninitialized
#endif

#ifndef kzalloc_obj
#define kzalloc_obj(obj, gfp)  kzalloc(sizeof(obj), gfp)
#define kvzalloc_obj(obj, gfp) kvzalloc(sizeof(obj), gfp)
#endif

#endif /* _POOL_COMPAT_H */
