// SPDX-License-Identifier: GPL-2.0
/* Pools in the caller's memory. All their metadata is allocated at creation. */
#include "base/gfp.h"
#include "core/maintenance.h"

/* Small chunks bound a bitmap search and the size of a descriptor. */
#define CHUNK_SHIFT	  9
#define DEBUG_CHUNK_SHIFT 7
/* The depot's magazines are never reclaimed, so limit their share of the region and their total. */
#define MAGAZINE_BYTES_DIVISOR 16
#define MAGAZINE_MAX_BYTES     SZ_1M

static size_t get_states_offset(unsigned long nr_slots, unsigned int chunk_shift)
{
	return sizeof(struct pool_region) +
	       DIV_ROUND_UP(nr_slots, BIT(chunk_shift)) * sizeof(struct pool_chunk *);
}

static size_t get_descriptor_size(unsigned long nr_slots, unsigned int chunk_shift)
{
	return get_states_offset(nr_slots, chunk_shift) + nr_slots;
}

static unsigned long count_slots(const struct pool_core *pool, const struct pool_opts *opts)
{
	size_t skipped = PTR_ALIGN(opts->region, pool->layout.align) - opts->region;

	return skipped < opts->region_size ? (opts->region_size - skipped) / pool->layout.stride :
					     0;
}

static int create_cpu_magazines(struct pool_core *pool, unsigned long nr_slots)
{
	unsigned long share = nr_slots / (2 * num_possible_cpus());
	int cpu_id;

	pool->cache.capacity =
		min_t(unsigned long, pool->cache.max_capacity,
		      pool_get_next_capacity(min_t(unsigned long, share, POOL_MAX_CAPACITY - 1)));
	pool->cache.max_capacity = pool->cache.capacity;
	for_each_possible_cpu(cpu_id) {
		struct pool_cpu_cache *cpu = per_cpu_ptr(pool->cache.cpus, cpu_id);

		cpu->loaded = pool_magazine_create(&pool->base, pool->cache.capacity, GFP_KERNEL,
						   NUMA_NO_NODE);
		cpu->previous = pool_magazine_create(&pool->base, pool->cache.capacity, GFP_KERNEL,
						     NUMA_NO_NODE);
		if (!cpu->loaded || !cpu->previous)
			return -ENOMEM;
	}
	return 0;
}

static int create_depot_magazines(struct pool_core *pool, unsigned long nr_slots)
{
	size_t bytes = min_t(size_t, nr_slots * pool->layout.stride / MAGAZINE_BYTES_DIVISOR,
			     MAGAZINE_MAX_BYTES);
	unsigned long max_count =
		bytes / kmalloc_size_roundup(pool_magazine_get_bytes(pool->cache.capacity));

	if (pool->base.flags & POOL_DEBUG)
		return 0;
	for (unsigned long count = min(max_count, nr_slots / pool->cache.capacity); count;
	     count--) {
		struct pool_magazine *magazine;

		magazine = pool_magazine_create(&pool->base, pool->cache.capacity, GFP_KERNEL,
						NUMA_NO_NODE);
		if (!magazine)
			return -ENOMEM;
		scoped_guard(irqsave)
			pool_depot_put_magazine(&pool->cache, pool->depots, magazine);
		cond_resched();
	}
	return 0;
}

/* After a failure, pool_discard() undoes what was done. */
int pool_region_init(struct pool_core *pool, const struct pool_opts *opts)
{
	struct pool_layout *layout = &pool->layout;
	const char *name = pool->base.name;
	unsigned int shift = pool->base.flags & POOL_DEBUG ? DEBUG_CHUNK_SHIFT : CHUNK_SHIFT;
	unsigned long nr_slots = count_slots(pool, opts), first;
	void *base = PTR_ALIGN(opts->region, layout->align);
	struct pool_region *region;

	if (!nr_slots)
		return pool_einval(name, "region_size %zu holds no object (stride %u, align %u)",
				   opts->region_size, layout->stride, layout->align);
	if (nr_slots > INT_MAX)
		return pool_einval(name, "region_size %zu holds %lu objects, more than %d",
				   opts->region_size, nr_slots, INT_MAX);
	if (opts->reserve > nr_slots)
		return pool_einval(name, "reserve %lu exceeds the region's %lu objects",
				   opts->reserve, nr_slots);

	region = kvzalloc(get_descriptor_size(nr_slots, shift), POOL_GFP_KERNEL_NOWARN);
	layout->region = region;
	if (!region)
		return -ENOMEM;
	atomic_long_add(get_descriptor_size(nr_slots, shift), &pool->base.bytes_held);
	pool_init_slot_range(&region->range, layout, base, nr_slots);
	region->range.depot_tag = pool_make_depot_tag(layout, &pool->depots->node);
	region->chunk_shift = shift;
	region->states = (u8 *)region + get_states_offset(nr_slots, shift);
	pool->limit = min_not_zero(pool->limit, nr_slots);

	for (first = 0; first < nr_slots; first += BIT(shift)) {
		unsigned int count = min(nr_slots - first, BIT(shift));
		struct pool_chunk *chunk =
			pool_chunk_create_in_region(layout, &pool->depots->node,
						    base + first * layout->stride,
						    region->states + first, count);

		if (!chunk)
			return -ENOMEM;
		region->chunks[first >> shift] = chunk;
		if (!chunk->range.nr_slots) {
			pool_chunk_release(chunk);
			return -ENOMEM;
		}
		scoped_guard(irqsave)
			pool_depot_add_chunk(chunk, NULL);
		if (chunk->range.nr_slots < count)
			return -ENOMEM;
		cond_resched();
	}
	return create_cpu_magazines(pool, nr_slots) ?: create_depot_magazines(pool, nr_slots);
}
