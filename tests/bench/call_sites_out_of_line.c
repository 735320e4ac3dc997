// SPDX-License-Identifier: GPL-2.0
/* The same call sites with no inline fastpath. */
#define POOL_OUT_OF_LINE
#include "call_sites.c"
