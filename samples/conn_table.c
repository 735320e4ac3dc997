// SPDX-License-Identifier: GPL-2.0
/*
 * A connection table under churn. Synthetic packets arrive from random peers;
 * each refreshes its connection or opens one, and the least recently used
 * connections are closed to keep the table at its size.
 *
 * Only the work item accesses the table, so it needs no lock.
 */

#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/workqueue.h>

#include "pool.h"

#define PACKETS_PER_TICK 2000
#define PEERS		 BIT(20)

struct conn {
	struct hlist_node hash;
	struct list_head lru;
	u32 peer;
	unsigned long opened;
	u64 packets;
};

static unsigned int connections = 1000;
module_param(connections, uint, 0644);
MODULE_PARM_DESC(connections, "Size of the table; can be changed at any time");

static struct pool *conn_pool;
static DEFINE_HASHTABLE(conn_hash, 12);
static LIST_HEAD(conn_lru);
static unsigned int conn_count;
static struct delayed_work traffic_work;

static struct conn *conn_find_or_open(u32 peer)
{
	struct conn *conn;

	hash_for_each_possible(conn_hash, conn, hash, peer)
		if (conn->peer == peer)
			return conn;

	conn = pool_zalloc(conn_pool, GFP_KERNEL);
	if (!conn)
		return NULL;

	conn->peer = peer;
	conn->opened = jiffies;
	hash_add(conn_hash, &conn->hash, peer);
	list_add_tail(&conn->lru, &conn_lru);
	conn_count++;
	return conn;
}

static void conn_trim(unsigned int max_count)
{
	for (; conn_count > max_count; conn_count--) {
		struct conn *conn = list_first_entry(&conn_lru, struct conn, lru);

		hash_del(&conn->hash);
		list_del(&conn->lru);
		pool_free(conn_pool, conn);
		cond_resched();
	}
}

static void generate_traffic(struct work_struct *work)
{
	unsigned int size = READ_ONCE(connections);

	conn_trim(size);
	for (int i = 0; size && i < PACKETS_PER_TICK; i++) {
		struct conn *conn = conn_find_or_open(get_random_u32() % PEERS);

		/* Out of memory: drop the packet. */
		if (!conn)
			continue;
		conn->packets++;
		list_move_tail(&conn->lru, &conn_lru);
		conn_trim(size);
	}
	schedule_delayed_work(&traffic_work, HZ / 20);
}

static int __init conn_table_init(void)
{
	conn_pool = pool_create("conn_table", sizeof(struct conn), NULL);
	if (IS_ERR(conn_pool))
		return PTR_ERR(conn_pool);

	INIT_DELAYED_WORK(&traffic_work, generate_traffic);
	schedule_delayed_work(&traffic_work, 0);
	return 0;
}
module_init(conn_table_init);

static void __exit conn_table_exit(void)
{
	cancel_delayed_work_sync(&traffic_work);
	conn_trim(0);
	pool_destroy(conn_pool);
}
module_exit(conn_table_exit);

MODULE_DESCRIPTION("Sample pool client: a connection table under churn");
MODULE_LICENSE("GPL");
