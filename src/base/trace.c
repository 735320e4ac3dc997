// SPDX-License-Identifier: GPL-2.0
/* Tracepoints. The fastpath has none, so it is disabled while objects are traced. */
#include <linux/random.h>
#include <linux/siphash.h>

#define CREATE_TRACE_POINTS
#include "base/trace.h"

unsigned int pool_nr_object_tracers __read_mostly;

static void (*disable_fastpaths)(void);
static siphash_key_t id_key;

/* @disable runs when object tracing starts. Before this call there is no pool to disable. */
void __init pool_trace_init(void (*disable)(void))
{
	WRITE_ONCE(disable_fastpaths, disable);
}

/* The tracepoint mutex serializes this function and the next. */
int pool_start_object_tracing(void)
{
	typeof(disable_fastpaths) disable = READ_ONCE(disable_fastpaths);

	if (siphash_key_is_zero(&id_key))
		get_random_bytes(&id_key, sizeof(id_key));
	WRITE_ONCE(pool_nr_object_tracers, pool_nr_object_tracers + 1);
	if (disable)
		disable();
	return 0;
}

void pool_stop_object_tracing(void)
{
	WRITE_ONCE(pool_nr_object_tracers, pool_nr_object_tracers - 1);
}

/* Matches an allocation with its free without disclosing the address. */
u32 pool_get_trace_id(const void *obj)
{
	return siphash_1u64((unsigned long)obj, &id_key);
}
