// SPDX-License-Identifier: GPL-2.0
/*
 * The page map: from an address to its chunk, without reading memory at that address.
 *
 * The root is indexed by the low bits of a leaf number and covers twice the RAM. If memory
 * is sparser, remapped or added later, leaves that share an index are chained: the fastpath
 * sees the first, and pool_map_find() all. Single chunks share their pages, so they are in trees.
 */
#include <linux/hash.h>
#include <linux/kasan.h>

#include "base/gfp.h"
#include "chunk/chunk.h"

#define TREE_BITS 7

struct leaf {
	struct pool_map_leaf table;
	struct pool_map_leaf __rcu *next;
	unsigned long number;
	unsigned int nr_used_pages;
	struct rcu_head rcu;
};

struct tree {
	raw_spinlock_t lock;
	struct rb_root root;
} ____cacheline_aligned_in_smp;

struct pool_map __rcu *pool_map_root __read_mostly;
EXPORT_SYMBOL_GPL(pool_map_root);

static struct pool_slot_range empty_range = { .inverse = 1 };
static struct pool_map_leaf empty_leaf; /* terminates every chain */
static struct kmem_cache *leaf_cache;
static DEFINE_RAW_SPINLOCK(leaf_lock);
static struct tree trees[BIT(TREE_BITS)];

static unsigned long get_page_number(const void *addr)
{
	return (unsigned long)kasan_reset_tag(addr) >> PAGE_SHIFT;
}

/* Returns the link to the leaf of @page, or else the link that ends its chain. */
static struct pool_map_leaf __rcu **find_link(unsigned long page, struct leaf **found)
{
	struct pool_map *map = rcu_dereference_raw(pool_map_root);
	unsigned long number = page >> POOL_LEAF_BITS;
	struct pool_map_leaf __rcu **link = &map->leaves[number & map->mask];
	struct pool_map_leaf *table;

	while ((table = rcu_dereference_raw(*link)) != &empty_leaf) {
		*found = container_of(table, struct leaf, table);
		if ((*found)->number == number)
			return link;
		link = &(*found)->next;
	}
	*found = NULL;
	return link;
}

/* A leaf of remapped DMA memory must not keep one of the linear map from the fastpath. */
static void link_leaf(struct leaf *leaf, struct pool_map_leaf __rcu **end_of_chain)
{
	struct pool_map *map = rcu_dereference_raw(pool_map_root);
	struct pool_map_leaf __rcu **link = &map->leaves[leaf->number & map->mask];
	struct leaf *first = container_of(rcu_dereference_raw(*link), struct leaf, table);

	lockdep_assert_held(&leaf_lock);
	if (link != end_of_chain &&
	    !is_vmalloc_addr((void *)(first->number << (POOL_LEAF_BITS + PAGE_SHIFT))))
		link = end_of_chain;
	RCU_INIT_POINTER(leaf->next, rcu_dereference_raw(*link));
	rcu_assign_pointer(*link, &leaf->table);
}

static void clear_table(struct pool_map_leaf *table)
{
	for (unsigned int i = 0; i < POOL_LEAF_PAGES; i++)
		RCU_INIT_POINTER(table->ranges[i], &empty_range);
}

static void free_leaf(struct rcu_head *rcu)
{
	kmem_cache_free(leaf_cache, container_of(rcu, struct leaf, rcu));
}

static void set_pages(struct leaf *leaf, unsigned long page, unsigned int count,
		      struct pool_slot_range *range)
{
	lockdep_assert_held(&leaf_lock);
	while (count--)
		rcu_assign_pointer(leaf->table.ranges[page++ % POOL_LEAF_PAGES], range);
}

static int insert_in_leaf(unsigned long page, unsigned int count, struct pool_slot_range *range,
			  gfp_t gfp)
{
	struct leaf *leaf, *new_leaf = NULL;
	struct pool_map_leaf __rcu **link;
	unsigned long flags;

	for (;;) {
		raw_spin_lock_irqsave(&leaf_lock, flags);
		link = find_link(page, &leaf);
		if (leaf || new_leaf)
			break;
		raw_spin_unlock_irqrestore(&leaf_lock, flags);

		new_leaf =
			kmem_cache_alloc(leaf_cache, pool_gfp_for_metadata(pool_gfp_uncharged(gfp),
									   0, sizeof(*leaf)));
		if (!new_leaf)
			return -ENOMEM;
		clear_table(&new_leaf->table);
		new_leaf->number = page >> POOL_LEAF_BITS;
		new_leaf->nr_used_pages = 0;
	}
	if (!leaf) {
		swap(leaf, new_leaf);
		link_leaf(leaf, link);
	}
	set_pages(leaf, page, count, range);
	leaf->nr_used_pages += count;
	raw_spin_unlock_irqrestore(&leaf_lock, flags);

	if (new_leaf)
		kmem_cache_free(leaf_cache, new_leaf);
	return 0;
}

static unsigned int count_pages_in_leaf(unsigned long page, unsigned long end)
{
	return min(end - page, POOL_LEAF_PAGES - page % POOL_LEAF_PAGES);
}

static void remove_pages(unsigned long page, unsigned long end)
{
	while (page < end) {
		unsigned int count = count_pages_in_leaf(page, end);
		struct pool_map_leaf __rcu **link;
		struct leaf *leaf;

		guard(raw_spinlock_irqsave)(&leaf_lock);
		link = find_link(page, &leaf);
		set_pages(leaf, page, count, &empty_range);
		leaf->nr_used_pages -= count;
		if (!leaf->nr_used_pages) {
			rcu_assign_pointer(*link, rcu_dereference_raw(leaf->next));
			call_rcu(&leaf->rcu, free_leaf);
		}
		page += count;
	}
}

static struct tree *get_tree(unsigned long addr)
{
	return &trees[hash_long(addr, TREE_BITS)];
}

static unsigned long get_object_address(const struct rb_node *node)
{
	return rb_entry(node, struct pool_chunk, tree_node)->range.base;
}

static bool is_lower_address(struct rb_node *a, const struct rb_node *b)
{
	return get_object_address(a) < get_object_address(b);
}

static int compare_address(const void *addr, const struct rb_node *node)
{
	return ((unsigned long)addr > get_object_address(node)) -
	       ((unsigned long)addr < get_object_address(node));
}

int pool_map_insert(struct pool_chunk *chunk, gfp_t gfp)
{
	unsigned long first = get_page_number(pool_chunk_get_memory(chunk));
	unsigned long page, end = first + (chunk->bytes >> PAGE_SHIFT);

	if (chunk->kind == POOL_CHUNK_SINGLE) {
		struct tree *tree = get_tree(chunk->range.base);

		guard(raw_spinlock_irqsave)(&tree->lock);
		rb_add(&chunk->tree_node, &tree->root, is_lower_address);
		return 0;
	}
	for (page = first; page < end; page += count_pages_in_leaf(page, end)) {
		if (insert_in_leaf(page, count_pages_in_leaf(page, end), &chunk->range, gfp)) {
			remove_pages(first, page);
			return -ENOMEM;
		}
	}
	return 0;
}

/* Readers may use the descriptor for one more grace period. */
void pool_map_remove(struct pool_chunk *chunk)
{
	unsigned long first = get_page_number(pool_chunk_get_memory(chunk));

	if (chunk->kind == POOL_CHUNK_SINGLE) {
		struct tree *tree = get_tree(chunk->range.base);

		guard(raw_spinlock_irqsave)(&tree->lock);
		rb_erase(&chunk->tree_node, &tree->root);
		return;
	}
	if (chunk->trimmed)
		pool_map_remove_pages(pool_chunk_get_memory(chunk),
				      pool_chunk_get_kept_pages(chunk));
	else
		remove_pages(first, first + (chunk->bytes >> PAGE_SHIFT));
}

/* Remove the pages of the chunk at @memory for which @pages has a bit. */
void pool_map_remove_pages(void *memory, unsigned long pages)
{
	unsigned long first = get_page_number(memory);
	unsigned int start, end;

	for_each_set_bitrange(start, end, &pages, BITS_PER_LONG)
		remove_pages(first + start, first + end);
}

/* The chunk that owns the page of @addr, or the single chunk at @addr. Needs RCU protection. */
struct pool_chunk *pool_map_find(const void *addr)
{
	struct tree *tree = get_tree((unsigned long)addr);
	unsigned long page = get_page_number(addr);
	struct rb_node *node;
	struct leaf *leaf;

	find_link(page, &leaf);
	if (leaf) {
		struct pool_slot_range *range;

		range = rcu_dereference_raw(leaf->table.ranges[page % POOL_LEAF_PAGES]);
		if (range != &empty_range)
			return container_of(range, struct pool_chunk, range);
	}
	/* No lock is needed: a valid object was inserted before the caller received it. */
	if (RB_EMPTY_ROOT(&tree->root))
		return NULL;
	/* A pool with POOL_NMI_SAFE has no single chunks, so @addr is not one of its objects. */
	if (unlikely(in_nmi()))
		return NULL;

	guard(raw_spinlock_irqsave)(&tree->lock);
	node = rb_find(addr, &tree->root, compare_address);
	return rb_entry_safe(node, struct pool_chunk, tree_node);
}

int __init pool_map_init(void)
{
	unsigned long i, count = roundup_pow_of_two(2 * (totalram_pages() >> POOL_LEAF_BITS) + 1);
	struct pool_map *map = kvmalloc(struct_size(map, leaves, count), GFP_KERNEL);

	if (!map)
		return -ENOMEM;
	leaf_cache = kmem_cache_create("pool_map_leaf", sizeof(struct leaf), 0, 0, NULL);
	if (!leaf_cache) {
		kvfree(map);
		return -ENOMEM;
	}

	clear_table(&empty_leaf);
	map->mask = count - 1;
	for (i = 0; i < count; i++)
		RCU_INIT_POINTER(map->leaves[i], &empty_leaf);
	for (i = 0; i < ARRAY_SIZE(trees); i++)
		raw_spin_lock_init(&trees[i].lock);
	rcu_assign_pointer(pool_map_root, map);
	return 0;
}

void pool_map_exit(void)
{
	rcu_barrier();
	kmem_cache_destroy(leaf_cache);
	kvfree(rcu_dereference_raw(pool_map_root));
}
