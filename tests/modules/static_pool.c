// SPDX-License-Identifier: GPL-2.0
/* A module's pool for the control interfaces: 100 live objects of 200 bytes, and a reserve of 8. */
#include <linux/module.h>

#include "pool.h"

static char *name = "static_pool";
module_param(name, charp, 0);
MODULE_PARM_DESC(name, "The pool's name");

static struct pool *pool;
static void *objs[100];

/* Allocate one more object, with a timeout of one second, and free it. */
static int alloc_and_free(const char *unused, const struct kernel_param *param)
{
	void *obj = pool_alloc_wait(pool, GFP_KERNEL, HZ);

	pool_free(pool, obj);
	return obj ? 0 : -ENOMEM;
}
module_param_call(alloc_and_free, alloc_and_free, NULL, NULL, 0200);
MODULE_PARM_DESC(alloc_and_free, "Write to allocate and free an object");

static int __init static_pool_init(void)
{
	pool = pool_create(name, 200, &(struct pool_opts){ .flags = POOL_NATIVE, .reserve = 8 });
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	if (pool_alloc_bulk(pool, GFP_KERNEL, ARRAY_SIZE(objs), objs))
		return 0;
	pool_destroy(pool);
	return -ENOMEM;
}
module_init(static_pool_init);

static void __exit static_pool_exit(void)
{
	pool_free_bulk(pool, ARRAY_SIZE(objs), objs);
	pool_destroy(pool);
}
module_exit(static_pool_exit);

MODULE_DESCRIPTION("A pool for the tests of the operator's interfaces");
MODULE_LICENSE("GPL");
