// SPDX-License-Identifier: GPL-2.0
/* A client of the pool "widgets" that misuses it on commands written to the parameter "run". */
#include <linux/module.h>
#include <linux/sched.h>

#include "pool.h"

#define WIDGET_SIZE 100

static char *kind = "default";
module_param(kind, charp, 0444);
MODULE_PARM_DESC(kind, "default, native, typesafe, region, reserve or ctor");

static struct pool *widgets;
static u64 region[1024];
static u8 *live_widgets[4096], *last;
static unsigned int nr_live;

static noinline int alloc_widget(gfp_t gfp)
{
	last = nr_live < ARRAY_SIZE(live_widgets) ? pool_alloc(widgets, gfp) : NULL;
	if (!last)
		return -ENOMEM;
	live_widgets[nr_live++] = last;
	return 0;
}

static noinline void free_widget(u8 *widget)
{
	pool_free(widgets, widget);
	last = widget;
}

static noinline void write_widget(size_t offset)
{
	WRITE_ONCE(last[offset], 0x42);
}

static noinline void read_widget(size_t offset)
{
	READ_ONCE(last[offset]);
}

static int alloc_widgets(size_t n, gfp_t gfp)
{
	int err = 0;

	while (n-- && !err)
		err = alloc_widget(gfp);
	return err;
}

static void free_widgets(size_t n)
{
	while (n-- && nr_live)
		free_widget(live_widgets[--nr_live]);
}

/* A widget that owns memory, which is leaked if a dtor is missed. */
static int construct_widget(void *widget, gfp_t gfp, void *unused)
{
	*(void **)widget = kmalloc(8, gfp);
	return *(void **)widget ? 0 : -ENOMEM;
}

static void destruct_widget(void *widget, void *unused)
{
	kfree(*(void **)widget);
}

static int create_pool(void)
{
	struct pool_opts opts = {};

	if (!strcmp(kind, "typesafe")) {
		opts.flags = POOL_TYPESAFE_BY_RCU;
	} else if (!strcmp(kind, "region")) {
		opts.region = region;
		opts.region_size = sizeof(region);
	} else if (!strcmp(kind, "reserve")) {
		opts.reserve = 3;
	} else if (!strcmp(kind, "ctor")) {
		opts = (struct pool_opts){ .reserve = 3,
					   .ctor = construct_widget,
					   .dtor = destruct_widget };
	} else if (!strcmp(kind, "native")) {
		opts.flags = POOL_NATIVE;
	}
	widgets = pool_create("widgets", WIDGET_SIZE, &opts);
	return PTR_ERR_OR_ZERO(widgets);
}

#ifdef CONFIG_FAULT_INJECTION
/* Recreate and use the pool repeatedly; iteration n fails this task's nth allocation. */
static int fail_each_allocation(void)
{
	unsigned int nth = 0, error_count = 0, fault_pending;

	do {
		int err;

		if (!IS_ERR(widgets) && pool_destroy(widgets))
			return -EBUSY;
		WRITE_ONCE(current->fail_nth, ++nth);
		err = create_pool()			   ?:
			      alloc_widgets(2, GFP_KERNEL) ?:
							     alloc_widgets(1, GFP_KERNEL_ACCOUNT);
		fault_pending = xchg(&current->fail_nth, 0);
		free_widgets(nr_live);
		if (err && (err != -ENOMEM || fault_pending))
			return err;
		if (!IS_ERR(widgets) && pool_validate(widgets))
			return -EUCLEAN;
		error_count += !!err;
	} while (!fault_pending);
	pr_info("buggy: %u faults injected, %u returned to the client\n", nth - 1, error_count);
	return 0;
}
#else
static int fail_each_allocation(void)
{
	return -EOPNOTSUPP;
}
#endif

/* "VERB NUMBER". read, write and double_free use the last widget allocated or freed. */
static int run_command(const char *text, const struct kernel_param *param)
{
	char verb[16];
	size_t number;

	if (sscanf(text, "%15s %zu", verb, &number) != 2)
		return -EINVAL;
	if (!strcmp(verb, "alloc"))
		return alloc_widgets(number, GFP_KERNEL);
	if (!strcmp(verb, "alloc_accounted"))
		return alloc_widgets(number, GFP_KERNEL_ACCOUNT | __GFP_NORETRY); /* no OOM kill */
	if (!strcmp(verb, "fail_each"))
		return fail_each_allocation();

	if (!strcmp(verb, "free"))
		free_widgets(number);
	else if (!strcmp(verb, "double_free"))
		free_widget(last);
	else if (!strcmp(verb, "read"))
		read_widget(number);
	else if (!strcmp(verb, "write"))
		write_widget(number);
	else
		return -EINVAL;
	return 0;
}

module_param_call(run, run_command, NULL, NULL, 0200);
MODULE_PARM_DESC(run, "A verb and a number");

static int __init buggy_init(void)
{
	return create_pool();
}
module_init(buggy_init);

/* Live widgets make pool_destroy() report a leak. Freeing them afterwards releases the pool. */
static void __exit buggy_exit(void)
{
	if (!IS_ERR(widgets))
		pool_destroy(widgets);
	free_widgets(nr_live);
}
module_exit(buggy_exit);

MODULE_DESCRIPTION("A pool client with bugs");
MODULE_LICENSE("GPL");
