/* SPDX-License-Identifier: GPL-2.0 */
/* Entry points for the heap's tests. They exist only in a build with POOL_TESTS=y. */
#ifndef _POOL_HEAP_TESTING_H
#define _POOL_HEAP_TESTING_H

struct pool_heap;

void pool_heap_force_block_caches(struct pool_heap *heap);

#endif /* _POOL_HEAP_TESTING_H */
