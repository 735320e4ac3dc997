// SPDX-License-Identifier: GPL-2.0
/* The trailers of slab objects, and a node's list of those that are free. */
#include "base/gfp.h"
#include "chunk/marks.h"
#include "chunk/slab_buckets.h"

static void *decode_link(const struct pool_slab *slab, const void *obj, unsigned long link)
{
	return (void *)(link ^ pool_get_trailer_link_key(slab, obj));
}

/* Returns NULL unless the pool has checked @obj out, or has it in a magazine. */
struct pool_chunk *pool_slab_find_proxy(const struct pool_slab *slab, const void *obj)
{
	union pool_slab_trailer trailer;

	return pool_read_valid_trailer(slab, obj, &trailer) ? &slab->proxies[trailer.proxy_index] :
							      NULL;
}

/* Whether @obj seems to be in a node's list, or back in slab. It selects the name of a misuse. */
bool pool_slab_is_released(const struct pool_slab *slab, const void *obj)
{
	union pool_slab_trailer trailer;

	/* With 32 bits, a random word is often a valid address, so one link proves little. */
	for (unsigned int i = 0; i < 3 && obj; i++) {
		if (!pool_read_trailer(slab, obj, &trailer))
			return false;
		obj = decode_link(slab, obj, trailer.link);
		if (obj && !virt_addr_valid(obj))
			return false;
	}
	return true;
}

/* Returns a constructed object with no proxy. The context must pass pool_may_grow(). */
void *pool_slab_take_object(struct pool_layout *layout, gfp_t gfp, gfp_t ctor_gfp, int nid)
{
	const struct pool_slab *slab = layout->slab;
	void *obj;

	if (pool_should_fail(layout->base->backing_fault, POOL_FAULT_BACKING))
		return NULL;
	pool_enter_allocator();
	obj = kmem_cache_alloc_node(slab->cache, pool_gfp_for_slab(gfp, slab->stride), nid);
	if (obj && layout->ctor && layout->ctor(obj, ctor_gfp, layout->callback_arg)) {
		kmem_cache_free(slab->cache, obj);
		obj = NULL;
	}
	pool_exit_allocator();
	return obj;
}

/* The context must pass pool_may_release(), and may sleep for a dtor. */
void pool_slab_release_object(struct pool_layout *layout, void *obj)
{
	void (*dtor)(void *obj, void *arg) = READ_ONCE(layout->dtor);

	pool_write_trailer_link(layout->slab, obj, NULL);
	if (dtor)
		dtor(obj, layout->callback_arg);
	pool_enter_allocator();
	kmem_cache_free(layout->slab->cache, obj);
	pool_exit_allocator();
}

void pool_proxy_put(struct pool_chunk *proxy, void *obj)
{
	struct pool_node *node = proxy->node;

	lockdep_assert_held(&node->lock);
	pool_write_trailer_link(proxy->layout->slab, obj, proxy->first_free);
	proxy->first_free = obj;
	/* Slab can take any of them back, as the backing can an empty chunk. */
	node->nr_empty_slots = ++node->nr_free;
	node->sequence++;
}

unsigned int pool_proxy_take(struct pool_chunk *proxy, void **objs, unsigned int max_count)
{
	const struct pool_layout *layout = proxy->layout;
	const struct pool_slab *slab = layout->slab;
	const u8 state = layout->uses_tags ? POOL_SLOT_LIVE : POOL_SLOT_FREE;
	struct pool_node *node = proxy->node;
	unsigned int taken = 0;

	lockdep_assert_held(&node->lock);
	if (pool_layout_is_adapted(layout))
		return pool_buckets_take(node, objs, max_count);
	max_count = min(max_count, POOL_SLAB_BATCH);
	while (taken < max_count && node->nr_free) {
		void *obj = proxy->first_free;
		void *next = decode_link(slab, obj, pool_get_trailer(slab, obj)->link);

		if (unlikely(node->nr_free > 1 ? !virt_addr_valid(next) : !!next)) {
			pool_report_misuse(layout->base, POOL_MISUSE_LINK, obj, _RET_IP_);
			node->nr_corrupted += node->nr_free;
			node->nr_free = 0;
			proxy->first_free = NULL;
			break;
		}
		pool_slab_assign_proxy(slab, obj, node->nid, state);
		objs[taken++] = obj;
		proxy->first_free = next;
		node->nr_free--;
	}
	node->nr_empty_slots = node->nr_free;
	node->min_free = min(node->min_free, node->nr_free);
	node->sequence++;
	return taken;
}
