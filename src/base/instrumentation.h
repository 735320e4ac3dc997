/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's debugging facilities that see only slab objects. */
#ifndef _POOL_INSTRUMENTATION_H
#define _POOL_INSTRUMENTATION_H

#include <linux/kasan.h>

/* Hardware tag-based KASAN is often configured, and off at run time. */
static inline bool pool_has_sanitizer(void)
{
	return kasan_enabled() || IS_ENABLED(CONFIG_KMSAN);
}

bool pool_kernel_checks_slab_objects(void);

#endif /* _POOL_INSTRUMENTATION_H */
