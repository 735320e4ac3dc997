/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moves an unmodified source file from dma_pool to the pool, when the compiler is given this
 * header with -include. docs/dma.md has the lines for Kbuild.
 *
 * A pool that the file creates is not a struct dma_pool, so every file that is handed it needs
 * this header too. A real dma_pool from any other file still works here.
 *
 * This header precedes the file's pr_fmt and DEBUG, so it includes nothing. <linux/dmapool.h>
 * then declares these names, and its inline functions call them.
 */
#ifndef _POOL_DMAPOOL_H
#define _POOL_DMAPOOL_H

#ifdef LINUX_DMAPOOL_H
#error "the dma_pool adapter must be included before <linux/dmapool.h>"
#endif

#define dma_pool_create	     pool_dmapool_create
#define dma_pool_create_node pool_dmapool_create_node
#define dma_pool_destroy     pool_dmapool_destroy
#define dma_pool_alloc	     pool_dmapool_alloc
#define dma_pool_free	     pool_dmapool_free
#define dmam_pool_create     pool_dmapool_create_managed
#define dmam_pool_destroy    pool_dmapool_destroy_managed

#endif /* _POOL_DMAPOOL_H */
