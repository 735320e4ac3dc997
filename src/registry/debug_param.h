/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _POOL_DEBUG_PARAM_H
#define _POOL_DEBUG_PARAM_H

#include <linux/types.h>

/* Whether the module parameter "debug" matches the sanitized @name. Sleeps. */
bool pool_debug_param_matches(const char *name);

#endif /* _POOL_DEBUG_PARAM_H */
