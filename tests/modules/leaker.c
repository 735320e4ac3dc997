// SPDX-License-Identifier: GPL-2.0
/* Unloads with 3 of its 1,000 objects owned by pool_client.ko, and callbacks in its text. */
#include <linux/module.h>

#include "pool_client.h"

#define SIZE 64

static struct pool *pool;

static int construct_object(void *obj, gfp_t gfp, void *arg)
{
	return 0;
}

static void destruct_object(void *obj, void *arg)
{
}

static bool handle_low_memory(struct pool *pool, gfp_t gfp, void *arg)
{
	return false;
}

static int __init leaker_init(void)
{
	static const struct pool_opts opts = {
		.flags = POOL_NATIVE,
		.reserve = 10,
		.ctor = construct_object,
		.dtor = destruct_object,
		.on_low_memory = handle_low_memory,
	};
	static void *objs[1000];

	pool = pool_create("leaker", SIZE, &opts);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	if (!pool_alloc_bulk(pool, GFP_KERNEL, ARRAY_SIZE(objs), objs)) {
		pool_destroy(pool);
		return -ENOMEM;
	}
	for (int i = 0; i < ARRAY_SIZE(objs); i++) {
		if (i % 400)
			pool_free(pool, objs[i]);
		else
			pool_client_adopt(pool, objs[i], SIZE);
	}
	return 0;
}
module_init(leaker_init);

static void __exit leaker_exit(void)
{
	pr_info("leaker: destroy returned %d\n", pool_destroy(pool));
}
module_exit(leaker_exit);

MODULE_DESCRIPTION("A pool client that leaks");
MODULE_LICENSE("GPL");
