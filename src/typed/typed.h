/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POOL_TYPED_INTERNAL_H
#define _POOL_TYPED_INTERNAL_H

void pool_typed_init(void);

#endif /* _POOL_TYPED_INTERNAL_H */
