/* SPDX-License-Identifier: GPL-2.0 */
/* Zeroing, which is most of the cost of an allocation with init_on_alloc. */
#ifndef _POOL_ZERO_H
#define _POOL_ZERO_H

#include "include/pool_fastpath.h"

/* Above this size, the architecture's memset() amortizes its start-up cost. */
#define POOL_ZERO_BY_STORES_MAX 512

static __always_inline void *pool_zero_inline(void *obj, size_t size)
{
	void *cursor = obj;

	if (size > POOL_ZERO_BY_STORES_MAX)
		return memset(obj, 0, size);
	for (; size > POOL_INLINE_ZERO_MAX; size -= 96, cursor += 96)
		pool_zero_small(cursor, 96);
	pool_zero_small(cursor, size);
	return obj;
}

void *pool_zero_object(void *obj, size_t size);

#endif /* _POOL_ZERO_H */
