// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the allocated pages that carry PAGE_TAG. Load it before pool.ko: on a kernel with
 * tracepoints it tags every compound page that pool.ko allocates, including the chunks from
 * which no object is ever returned to a client.
 */
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <linux/tracepoint.h>

#include "page_tag.h"

/* Races with the owners of other pages. A leaked page does not change. */
static __no_kcsan bool is_tagged_allocation(struct page *page)
{
	if (PageTail(page) || PageSlab(page) || READ_ONCE(page->private) != PAGE_TAG)
		return false;
	/* Newer kernels give a large kmalloc block a page type and no reference count. */
	return page_ref_count(page) || page_has_type(page);
}

static int get_tagged_count(char *buffer, const struct kernel_param *param)
{
	unsigned long count = 0;
	int nid;

	for_each_online_node(nid)
		for (unsigned long pfn = node_start_pfn(nid); pfn < node_end_pfn(nid); pfn++)
			if (pfn_valid(pfn) && is_tagged_allocation(pfn_to_page(pfn)))
				count++;
	return sysfs_emit(buffer, "%lu\n", count);
}
module_param_call(tagged_count, NULL, get_tagged_count, NULL, 0400);
MODULE_PARM_DESC(tagged_count, "Number of tagged page allocations that have not been freed");

#if defined(CONFIG_TRACEPOINTS) && defined(CONFIG_STACKTRACE)
static struct tracepoint *page_alloc_tracepoint;
static bool is_probing;

static void tag_pool_page(void *pool_module, struct page *page, unsigned int order, gfp_t gfp,
			  int migratetype)
{
	unsigned long frames[10];
	unsigned int depth;

	if (!page || !(gfp & __GFP_COMP))
		return;
	/* A page table that vmalloc adds on behalf of pool.ko is never freed. */
	if (!order && (gfp & __GFP_ZERO))
		return;
	depth = stack_trace_save(frames, ARRAY_SIZE(frames), 0);
	while (depth--)
		if (within_module(frames[depth], pool_module))
			WRITE_ONCE(page->private, PAGE_TAG);
}

static void match_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "mm_page_alloc"))
		page_alloc_tracepoint = tracepoint;
}

static int handle_module_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;

	if (strcmp(module->name, "pool"))
		return NOTIFY_DONE;
	if (state == MODULE_STATE_COMING) {
		for_each_kernel_tracepoint(match_tracepoint, NULL);
		if (WARN_ON(!page_alloc_tracepoint) ||
		    WARN_ON(tracepoint_probe_register(page_alloc_tracepoint, tag_pool_page, data)))
			return NOTIFY_DONE;
		/* The probe is in this module's text. */
		__module_get(THIS_MODULE);
		is_probing = true;
	} else if (state == MODULE_STATE_GOING && is_probing) {
		tracepoint_probe_unregister(page_alloc_tracepoint, tag_pool_page, data);
		tracepoint_synchronize_unregister();
		is_probing = false;
		module_put(THIS_MODULE);
	}
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = handle_module_event };
module_driver(notifier, register_module_notifier, unregister_module_notifier);
#endif

MODULE_DESCRIPTION("Finds leaked pages for the torture test");
MODULE_LICENSE("GPL");
