// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the LKDTM case whose name is written to /dev/lkdtm. Many kill the writer, which would
 * leave a reference on LKDTM's own debugfs file, and so prevent unloading.
 */
#include "lkdtm.h"

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "pool.h"

char *lkdtm_kernel_info = "kernel";

/* Copy from the region that a native pool allows, and then one byte more. */
static void lkdtm_USERCOPY_POOL_SLAB(void)
{
	const struct pool_opts opts = { .flags = POOL_SLAB, .useroffset = 16, .usersize = 32 };
	struct pool *pool = pool_create("usercopy", 64, &opts);
	char *obj = IS_ERR(pool) ? NULL : pool_alloc(pool, GFP_KERNEL);

	for (size_t size = opts.usersize; obj && size <= opts.usersize + 1; size++) {
		OPTIMIZER_HIDE_VAR(size);
		check_object_size(obj + opts.useroffset, size, true);
	}
	pr_err("FAIL: a copy beyond usersize %u was allowed\n", opts.usersize);
}

static struct crashtype pool_cases[] = { CRASHTYPE(USERCOPY_POOL_SLAB) };
static struct crashtype_category pool_crashtypes = { pool_cases, ARRAY_SIZE(pool_cases) };

static ssize_t run_case(struct file *file, const char __user *text, size_t length, loff_t *offset)
{
	const struct crashtype_category *categories[] = { &heap_crashtypes, &usercopy_crashtypes,
							  &pool_crashtypes };
	char name[64] = "";

	if (length >= sizeof(name) || copy_from_user(name, text, length))
		return -EINVAL;
	for (unsigned int i = 0; i < ARRAY_SIZE(categories); i++) {
		for (size_t j = 0; j < categories[i]->len; j++) {
			if (!sysfs_streq(name, categories[i]->crashtypes[j].name))
				continue;
			categories[i]->crashtypes[j].func();
			return length;
		}
	}
	return -ENOENT;
}

static const struct file_operations operations = { .owner = THIS_MODULE, .write = run_case };
static struct miscdevice device = { MISC_DYNAMIC_MINOR, "lkdtm", &operations };

static int __init load_driver(void)
{
	lkdtm_heap_init();
	lkdtm_usercopy_init();
	return misc_register(&device);
}
module_init(load_driver);

/* The caches stay, because the cases that were killed have leaked objects. */
static void __exit unload_driver(void)
{
	misc_deregister(&device);
}
module_exit(unload_driver);

MODULE_DESCRIPTION("LKDTM's slab cases");
MODULE_LICENSE("GPL");
