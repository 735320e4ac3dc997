// SPDX-License-Identifier: GPL-2.0
/*
 * A cache that never counts its entries. The pool's limit bounds it, and the
 * pool's low-memory handler evicts the least recently used entry, whether the
 * limit was reached or memory is low. An operator resizes it by changing the limit.
 *
 * Only the work item accesses the cache, and the handler runs inside its
 * allocations, so there is no lock.
 */

#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/workqueue.h>

#include "pool.h"

#define LOOKUPS_PER_TICK 500
#define HOT_KEYS	 64
#define ALL_KEYS	 BIT(20)

struct entry {
	struct hlist_node hash;
	struct list_head lru;
	u32 key;
	u32 value;
};

static unsigned long entries = 256;
module_param(entries, ulong, 0444);
MODULE_PARM_DESC(entries, "The pool's initial limit");

static unsigned long hits, evictions;
module_param(hits, ulong, 0444);
MODULE_PARM_DESC(hits, "Lookups that found their entry");
module_param(evictions, ulong, 0444);
MODULE_PARM_DESC(evictions, "Entries evicted by the low-memory handler");

static struct pool *entry_pool;
static DEFINE_HASHTABLE(entry_hash, 10);
static LIST_HEAD(entry_lru);
static struct delayed_work traffic_work;

static bool free_oldest_entry(struct pool *pool)
{
	struct entry *entry = list_first_entry_or_null(&entry_lru, struct entry, lru);

	if (!entry)
		return false;
	hash_del(&entry->hash);
	list_del(&entry->lru);
	pool_free(pool, entry);
	return true;
}

static bool evict_entry(struct pool *pool, gfp_t gfp, void *arg)
{
	if (!free_oldest_entry(pool))
		return false;
	evictions++;
	return true;
}

static struct entry *lookup_entry(u32 key)
{
	struct entry *entry;

	hash_for_each_possible(entry_hash, entry, hash, key) {
		if (entry->key == key) {
			hits++;
			list_move_tail(&entry->lru, &entry_lru);
			return entry;
		}
	}

	entry = pool_alloc(entry_pool, GFP_KERNEL);
	if (!entry)
		return NULL;
	entry->key = key;
	entry->value = int_sqrt(key);
	hash_add(entry_hash, &entry->hash, key);
	list_add_tail(&entry->lru, &entry_lru);
	return entry;
}

static void generate_traffic(struct work_struct *work)
{
	for (int i = 0; i < LOOKUPS_PER_TICK; i++) {
		lookup_entry(get_random_u32() % (i % 4 ? HOT_KEYS : ALL_KEYS));
		cond_resched();
	}
	schedule_delayed_work(&traffic_work, HZ / 20);
}

static int __init lru_cache_init(void)
{
	const struct pool_opts opts = { .limit = entries, .on_low_memory = evict_entry };

	entry_pool = pool_create("lru_cache", sizeof(struct entry), &opts);
	if (IS_ERR(entry_pool))
		return PTR_ERR(entry_pool);

	INIT_DELAYED_WORK(&traffic_work, generate_traffic);
	schedule_delayed_work(&traffic_work, 0);
	return 0;
}
module_init(lru_cache_init);

static void __exit lru_cache_exit(void)
{
	cancel_delayed_work_sync(&traffic_work);
	while (free_oldest_entry(entry_pool))
		cond_resched();
	pool_destroy(entry_pool);
}
module_exit(lru_cache_exit);

MODULE_DESCRIPTION("Sample pool client: an LRU cache that evicts through the low-memory handler");
MODULE_LICENSE("GPL");
