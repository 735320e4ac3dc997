// SPDX-License-Identifier: GPL-2.0
/* memory_trace.c as "-include pool_slab.h" builds it. Its kind "slab" is an adapted cache. */
#include "include/pool_slab.h"

#include "memory_trace.c"
