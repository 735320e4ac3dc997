// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a pool's kmem_cache. */
#include "chunk/slab_buckets.h"

#define CHECKING_FLAGS (SLAB_CONSISTENCY_CHECKS | SLAB_RED_ZONE | SLAB_POISON | SLAB_STORE_USER)

/* Slab takes slab_mutex and the hotplug lock, which a pool's callers and its worker must not. */
static struct workqueue_struct *slab_wq;

int __init pool_slab_backing_init(void)
{
	slab_wq = alloc_ordered_workqueue("pool_slab", 0);
	return slab_wq ? 0 : -ENOMEM;
}

void pool_slab_backing_exit(void)
{
	destroy_workqueue(slab_wq);
}

/* An unmerged cache needs a name that no other has. */
struct kmem_cache *pool_create_unmerged_cache(const char *name, unsigned int size,
					      struct kmem_cache_args *args, slab_flags_t flags)
{
	static atomic_t serial;
	char unique[POOL_NAME_LEN];

	scnprintf(unique, sizeof(unique), "pool%u-%s", atomic_inc_return(&serial), name);
	return __kmem_cache_create_args(unique, size, args, flags | POOL_SLAB_NO_MERGE);
}

static void create_cache(struct work_struct *work)
{
	struct pool_slab *slab = container_of(work, struct pool_slab, create_work);
	const unsigned int size = slab->trailer_offset + sizeof(union pool_slab_trailer);

	/* Pairs with pool_get_slab_cache(). */
	smp_store_release(&slab->cache,
			  pool_create_unmerged_cache(slab->name, size, &slab->args, slab->flags));
}

static void free_slab_backing(struct pool_slab *slab)
{
	kfree(slab->buckets);
	kfree(slab->proxies);
	kfree(slab);
}

static void destroy_cache(struct work_struct *work)
{
	struct pool_slab *slab = container_of(work, struct pool_slab, destroy_work);

	kmem_cache_destroy(slab->cache);
	free_slab_backing(slab);
}

/* The caller initializes each proxy, and then calls pool_slab_attach(). */
struct pool_slab *pool_slab_prepare(struct pool_layout *layout, gfp_t gfp)
{
	const unsigned int pool_flags = layout->base->flags;
	struct pool_slab *slab = kzalloc_obj(*slab, gfp);

	if (!slab)
		return NULL;
	slab->proxies = kcalloc(nr_node_ids + 1, sizeof(*slab->proxies), gfp);
	if (pool_layout_is_adapted(layout))
		slab->buckets = kcalloc(nr_node_ids + 1, sizeof(*slab->buckets), gfp);
	if (!slab->proxies || (pool_layout_is_adapted(layout) && !slab->buckets)) {
		free_slab_backing(slab);
		return NULL;
	}
	slab->slab_shift = ilog2(pool_estimate_slab_bytes(layout->stride));
	slab->key = get_random_long();
	slab->trailer_offset = pool_get_trailer_offset(layout);
	slab->args.align = max_t(unsigned int, layout->align, sizeof(long));
	slab->stride =
		ALIGN(slab->trailer_offset + sizeof(union pool_slab_trailer), slab->args.align);
	slab->args.useroffset = layout->useroffset;
	slab->args.usersize = layout->usersize;
	slab->flags = (pool_flags & POOL_SLAB ? 0 : SLAB_ACCOUNT) |
		      (pool_flags & POOL_TYPESAFE_BY_RCU ? SLAB_TYPESAFE_BY_RCU : 0) |
		      pool_get_slab_debug_flags(pool_flags);
	strscpy(slab->name, layout->base->name, sizeof(slab->name));
	INIT_WORK(&slab->create_work, create_cache);
	INIT_WORK(&slab->destroy_work, destroy_cache);
	return slab;
}

slab_flags_t pool_get_slab_debug_flags(unsigned int pool_flags)
{
	return pool_flags & POOL_SLAB_CHECKED ? CHECKING_FLAGS : 0;
}

/* @node is that of depot @index. The emergency depot's proxy is for direct objects. */
void pool_slab_init_proxy(struct pool_slab *slab, struct pool_layout *layout,
			  struct pool_node *node, unsigned int index)
{
	struct pool_chunk *proxy = &slab->proxies[index];

	proxy->layout = layout;
	proxy->node = node;
	proxy->kind = POOL_CHUNK_PROXY;
	proxy->object_size = layout->object_size;
	proxy->nr_in_use = 1;
	proxy->direct = node->emergency;
	proxy->range.depot_tag = pool_make_depot_tag(layout, proxy->direct ? NULL : node) |
				 (layout->uses_tags ? 0 : POOL_TAG_HAS_MARKS);
	if (pool_layout_is_slab(layout))
		node->proxy = proxy;
}

/* A cache for accounted objects appears later, and an adapted cache is the client's. */
int pool_slab_attach(struct pool_slab *slab, struct pool_layout *layout)
{
	/* Pairs with pool_get_slab_cache(). */
	smp_store_release(&layout->slab, slab);
	if (!pool_layout_is_slab(layout)) {
		queue_work(slab_wq, &slab->create_work);
	} else if (!pool_layout_is_adapted(layout)) {
		create_cache(&slab->create_work);
		return slab->cache ? 0 : -ENOMEM;
	}
	return 0;
}

/* Leak the cache for its live objects. */
void pool_slab_abandon(struct pool_layout *layout)
{
	if (!layout->slab)
		return;
	flush_work(&layout->slab->create_work);
	WRITE_ONCE(layout->slab->cache, NULL);
}

void pool_slab_detach(struct pool_layout *layout)
{
	if (layout->slab)
		queue_work(slab_wq, &layout->slab->destroy_work);
}
