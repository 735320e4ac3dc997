/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM pool

#if !defined(_POOL_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _POOL_TRACE_H

#include <linux/tracepoint.h>

#include "include/pool_stats.h"

/* While this is nonzero, the slow path does not enable the fastpath. */
extern unsigned int pool_nr_object_tracers;

void pool_trace_init(void (*disable)(void));
int pool_start_object_tracing(void);
void pool_stop_object_tracing(void);
u32 pool_get_trace_id(const void *obj);

/* clang-format off */
DECLARE_EVENT_CLASS(pool_object,
	TP_PROTO(const char *name, const void *obj),
	TP_ARGS(name, obj),
	TP_STRUCT__entry(
		__array(char, name, POOL_NAME_LEN)
		__field(u32, object)
	),
	TP_fast_assign(
		memcpy(__entry->name, name, POOL_NAME_LEN);
		__entry->object = pool_get_trace_id(obj);
	),
	TP_printk("name=%s object=%08x", __entry->name, __entry->object)
);

DEFINE_EVENT_FN(pool_object, pool_alloc,
	TP_PROTO(const char *name, const void *obj), TP_ARGS(name, obj),
	pool_start_object_tracing, pool_stop_object_tracing);

DEFINE_EVENT_FN(pool_object, pool_free,
	TP_PROTO(const char *name, const void *obj), TP_ARGS(name, obj),
	pool_start_object_tracing, pool_stop_object_tracing);

DECLARE_EVENT_CLASS(pool_chunk,
	TP_PROTO(const char *name, unsigned int bytes, unsigned int slots, int node),
	TP_ARGS(name, bytes, slots, node),
	TP_STRUCT__entry(
		__array(char, name, POOL_NAME_LEN)
		__field(unsigned int, bytes)
		__field(unsigned int, slots)
		__field(int, node)
	),
	TP_fast_assign(
		memcpy(__entry->name, name, POOL_NAME_LEN);
		__entry->bytes = bytes;
		__entry->slots = slots;
		__entry->node = node;
	),
	TP_printk("name=%s bytes=%u slots=%u node=%d",
		  __entry->name, __entry->bytes, __entry->slots, __entry->node)
);

DEFINE_EVENT(pool_chunk, pool_grow,
	TP_PROTO(const char *name, unsigned int bytes, unsigned int slots, int node),
	TP_ARGS(name, bytes, slots, node));

DEFINE_EVENT(pool_chunk, pool_release,
	TP_PROTO(const char *name, unsigned int bytes, unsigned int slots, int node),
	TP_ARGS(name, bytes, slots, node));

DECLARE_EVENT_CLASS(pool_request,
	TP_PROTO(const char *name, size_t count, gfp_t gfp),
	TP_ARGS(name, count, gfp),
	TP_STRUCT__entry(
		__array(char, name, POOL_NAME_LEN)
		__field(size_t, count)
		__field(unsigned int, gfp)
	),
	TP_fast_assign(
		memcpy(__entry->name, name, POOL_NAME_LEN);
		__entry->count = count;
		__entry->gfp = (__force unsigned int)gfp;
	),
	TP_printk("name=%s count=%zu gfp=%#x", __entry->name, __entry->count, __entry->gfp)
);

DEFINE_EVENT(pool_request, pool_failure,
	TP_PROTO(const char *name, size_t count, gfp_t gfp), TP_ARGS(name, count, gfp));

DEFINE_EVENT(pool_request, pool_wait,
	TP_PROTO(const char *name, size_t count, gfp_t gfp), TP_ARGS(name, count, gfp));
/* clang-format on */

#endif /* _POOL_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH base
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
