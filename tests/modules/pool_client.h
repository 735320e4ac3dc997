/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POOL_TEST_CLIENT_H
#define POOL_TEST_CLIENT_H

#include "pool.h"

/* Transfer @obj, of @size bytes, to pool_client.ko, which frees it to @owner. */
void pool_client_adopt(struct pool *owner, void *obj, size_t size);

#endif
