// SPDX-License-Identifier: GPL-2.0
/* Memory exhaustion beside a busy pool, and floods of pool_free_rcu(). Each has its own pool. */
#include <linux/oom.h>

#include "torture.h"

#define PRESSURE_ORDER	  3
#define SPIKE_COUNT	  4096
#define SURVIVOR_INTERVAL 50
#define MAX_BACKLOG_BYTES SZ_64M
#define GFP_OPTIONAL	  (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)

static LLIST_HEAD(pressure_pages);
static DEFINE_MUTEX(release_lock);
static atomic_long_t released_pages;

static void release_pressure_pages(void)
{
	struct llist_node *node, *next;

	guard(mutex)(&release_lock);
	llist_for_each_safe(node, next, llist_del_all(&pressure_pages)) {
		free_pages((unsigned long)node, PRESSURE_ORDER);
		atomic_long_add(BIT(PRESSURE_ORDER), &released_pages);
	}
}

/*
 * Release the pages before the OOM killer selects the scenario's shell. Pages released
 * earlier count too: they may have been freed after the caller's last allocation attempt.
 */
static int handle_oom(struct notifier_block *block, unsigned long unused, void *freed)
{
	release_pressure_pages();
	*(unsigned long *)freed += atomic_long_xchg(&released_pages, 0);
	return NOTIFY_OK;
}

struct notifier_block oom_notifier = { .notifier_call = handle_oom };

static int construct_object(void *obj, gfp_t gfp, void *arg)
{
	((struct object *)obj)->mark = CTOR_MARK;
	return 0;
}

static void destruct_object(void *obj, void *allocator)
{
	if (((struct object *)obj)->mark != CTOR_MARK)
		report_failure(allocator, "the dtor received %p, which is not constructed", obj);
	((struct object *)obj)->mark = 0;
}

static bool create_random_pool(struct allocator *allocator, struct allocator_config *config,
			       struct rnd_state *rng)
{
	struct pool_opts opts = { .flags = POOL_NATIVE, .arg = allocator };

	config->size = sizeof(struct object) + 8 * pick_log_uniform(rng, SZ_4K / 8);
	config->has_ctor = pick_one_in(rng, 3);
	if (config->has_ctor) {
		opts.ctor = construct_object;
		opts.dtor = destruct_object;
	}
	if (pick_one_in(rng, 3))
		opts.flags |= POOL_TYPESAFE_BY_RCU;
	allocator->config = config;
	allocator->pool = pool_create(config->name, config->size, &opts);
	return !IS_ERR(allocator->pool);
}

static void destroy_random_pool(struct allocator *allocator)
{
	int err;

	validate_allocator(allocator);
	err = pool_destroy(allocator->pool);
	if (err)
		report_failure(allocator, "pool_destroy() returned %d", err);
}

static u64 get_bytes_held(struct pool *pool)
{
	struct pool_stats stats;

	pool_get_stats(pool, &stats);
	return stats.bytes_held;
}

/* Take all free memory, while keeping @pool busy. */
static void exhaust_memory(struct pool *pool, struct rnd_state *rng)
{
	unsigned long remaining = totalram_pages() >> PRESSURE_ORDER, memory;

	while (remaining-- && (memory = __get_free_pages(GFP_OPTIONAL, PRESSURE_ORDER))) {
		llist_add((struct llist_node *)memory, &pressure_pages);
		pool_free(pool, pool_alloc(pool, GFP_OPTIONAL));
		cond_resched();
	}
	schedule_timeout_interruptible(pick_below(rng, HZ));
	release_pressure_pages();
	count_event(EVENT_memory_exhaustions, 1);
}

void exhaust_memory_after_spike(struct allocator *unused, struct rnd_state *rng)
{
	static struct allocator_config config = { .name = "spike" };
	static struct allocator allocator;
	static void *objs[SPIKE_COUNT];
	u64 spike_bytes;

	if (!create_random_pool(&allocator, &config, rng))
		return;
	for (unsigned int i = 0; i < SPIKE_COUNT; i++) {
		objs[i] = pool_alloc(allocator.pool, GFP_OPTIONAL);
		if (objs[i])
			write_canary(&allocator, objs[i], config.size, ~i);
		cond_resched();
	}
	spike_bytes = get_bytes_held(allocator.pool);
	for (unsigned int i = 0; i < SPIKE_COUNT; i++)
		if (!pick_one_in(rng, SURVIVOR_INTERVAL))
			pool_free(allocator.pool, xchg(&objs[i], NULL));

	exhaust_memory(allocator.pool, rng);
	count_event(EVENT_spikes_reclaimed, get_bytes_held(allocator.pool) < spike_bytes);
	for (unsigned int i = 0; i < SPIKE_COUNT; i++) {
		if (objs[i] && !has_canary(&allocator, objs[i], config.size, ~i))
			report_failure(&allocator, "reclaim changed the live object %p", objs[i]);
		pool_free(allocator.pool, objs[i]);
	}
	destroy_random_pool(&allocator);
}

void flood_with_rcu_frees(struct allocator *unused, struct rnd_state *rng)
{
	static struct allocator_config config = { .name = "rcu_flood" };
	static struct allocator allocator;
	const unsigned long deadline = jiffies + pick_below(rng, 2 * HZ);

	if (!create_random_pool(&allocator, &config, rng))
		return;
	while (time_before(jiffies, deadline)) {
		u64 bytes_held = get_bytes_held(allocator.pool);

		if (bytes_held > MAX_BACKLOG_BYTES) {
			report_failure(&allocator, "bytes_held is %llu", bytes_held);
			break;
		}
		for (unsigned int i = 0; i < 1000; i++) {
			struct object *obj = pool_alloc(allocator.pool, GFP_OPTIONAL);

			pool_free_rcu(allocator.pool, obj, rcu);
			count_event(EVENT_flood_frees, !!obj);
		}
		cond_resched();
	}
	destroy_random_pool(&allocator);
}
