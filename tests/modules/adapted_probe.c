// SPDX-License-Identifier: GPL-2.0
/* latency_probe.c as "-include pool_slab.h" builds it. Its kind "slab" is an adapted cache. */
#include "include/pool_slab.h"

#include "latency_probe.c"
