// SPDX-License-Identifier: GPL-2.0
/* A client of one heap with default options, driven by commands written to its "run" parameter. */
#include <linux/module.h>

#include "pool.h"

static struct pool_heap *heap;
static u8 *blocks[1024];
static unsigned int count;

static noinline int heap_client_alloc(size_t size, gfp_t gfp)
{
	if (count == ARRAY_SIZE(blocks))
		return -ENOSPC;
	blocks[count] = pool_heap_alloc(heap, size, gfp);
	if (!blocks[count])
		return -ENOMEM;
	count++;
	return 0;
}

/*
 * KASAN has no quarantine for pages, so it detects a stale access to a large block only until
 * the pages are reallocated. With one CPU and interrupts off, nothing can reallocate them.
 */
static void read_after_free(u8 *block, size_t offset)
{
	guard(irqsave)();
	pool_heap_free(heap, block);
	READ_ONCE(block[offset]);
}

static void free_twice(u8 *block)
{
	guard(irqsave)();
	pool_heap_free(heap, block);
	pool_heap_free(heap, block);
}

/* "VERB NUMBER". write, read_after_free and double_free use the newest live block. */
static int run_command(const char *text, const struct kernel_param *param)
{
	char verb[16];
	size_t number;
	int err = 0;

	if (sscanf(text, "%15s %zu", verb, &number) != 2)
		return -EINVAL;
	if (!strcmp(verb, "alloc")) {
		err = heap_client_alloc(number, GFP_KERNEL);
	} else if (!strcmp(verb, "alloc_accounted")) {
		err = heap_client_alloc(number, GFP_KERNEL_ACCOUNT);
	} else if (!strcmp(verb, "free") && number <= count) {
		while (number--)
			pool_heap_free(heap, blocks[--count]);
	} else if (!strcmp(verb, "double_free") && count) {
		free_twice(blocks[--count]);
	} else if (!strcmp(verb, "read_after_free") && count) {
		read_after_free(blocks[--count], number);
	} else if (!strcmp(verb, "write") && count) {
		WRITE_ONCE(blocks[count - 1][number], 0x42);
	} else if (!strcmp(verb, "destroy")) {
		pool_heap_destroy(heap);
	} else {
		err = -EINVAL;
	}
	return err;
}

module_param_call(run, run_command, NULL, NULL, 0200);
MODULE_PARM_DESC(run, "A verb and a number");

static int __init heap_client_init(void)
{
	heap = pool_heap_create("client", NULL);
	return PTR_ERR_OR_ZERO(heap);
}
module_init(heap_client_init);

/* Only the destroy command destroys the heap, so that a scenario can leak it. */
static void __exit heap_client_exit(void)
{
}
module_exit(heap_client_exit);

MODULE_DESCRIPTION("A heap client for tests");
MODULE_LICENSE("GPL");
