// SPDX-License-Identifier: GPL-2.0
/* A debug pool with an object that has been written past its end. */
#include <linux/module.h>

#include "pool.h"

#define SIZE 64

static struct pool *pool;
static char *obj;

static int __init corrupted_init(void)
{
	const struct pool_opts opts = { .flags = POOL_NATIVE | POOL_DEBUG };

	pool = pool_create("corrupted", SIZE, &opts);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	obj = pool_alloc(pool, GFP_KERNEL | __GFP_NOFAIL);
	obj[SIZE] ^= 1;
	return 0;
}
module_init(corrupted_init);

static void __exit corrupted_exit(void)
{
	obj[SIZE] ^= 1;
	pool_free(pool, obj);
	pool_destroy(pool);
}
module_exit(corrupted_exit);

MODULE_DESCRIPTION("A corrupted pool for the tests of the operator's interfaces");
MODULE_LICENSE("GPL");
