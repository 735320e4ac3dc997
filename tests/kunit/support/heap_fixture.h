/* SPDX-License-Identifier: GPL-2.0 */
/* A heap for one test case, checked and destroyed when the case ends. */
#ifndef POOL_TEST_HEAP_FIXTURE_H
#define POOL_TEST_HEAP_FIXTURE_H

#include "src/heap/testing.h"
#include "support.h"

/* One size of each kind, under the default thresholds. */
#define SMALL  100
#define MIDDLE 10000
#define LARGE  100000

/* A heap named "heap". It replaces the case's last one, which must be valid and empty. */
struct pool_heap *create_test_heap(struct kunit *test, struct pool_heap_opts opts);
struct pool_heap *create_region_heap(struct kunit *test, size_t size, struct pool_heap_opts opts);
int destroy_test_heap(struct kunit *test);

void *alloc_block(struct kunit *test, struct pool_heap *heap, size_t size);
struct pool_stats get_heap_stats(struct pool_heap *heap);
void set_heap_backing_failure(struct kunit *test, struct pool_heap *heap, bool fail);
void expect_refusal(struct kunit *test, struct pool_heap *heap, void *ptr);
void enable_block_caches(struct kunit *test, struct pool_heap *heap, size_t size);

#define NATIVE_HEAP  ((struct pool_heap_opts){ .flags = POOL_NATIVE })
#define DEFAULT_HEAP ((struct pool_heap_opts){})

#endif
