/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Leak detection for pages that does not rely on the pool's own counters. A test tags the page
 * of each object that it gets. The page allocator resets page->private when it reallocates a
 * page, so a page that is allocated and still tagged has not been freed since.
 */
#ifndef POOL_TEST_PAGE_TAG_H
#define POOL_TEST_PAGE_TAG_H

#include <linux/mm.h>

#define PAGE_TAG 0x706f6f6cUL

/* @obj is live and in the linear map. Slab uses page->private, and tracks its own objects. */
static inline void tag_object_page(const void *obj)
{
	struct page *page = virt_to_head_page(obj);

	if (!PageSlab(page))
		WRITE_ONCE(page->private, PAGE_TAG);
}

#endif
