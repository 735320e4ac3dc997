// SPDX-License-Identifier: GPL-2.0
#include "base/zero.h"

/* The out-of-line form of pool_zero_inline(). */
void *pool_zero_object(void *obj, size_t size)
{
	return pool_zero_inline(obj, size);
}
