/* SPDX-License-Identifier: GPL-2.0 */
/* Typed pools: new, delete and arrays for one struct. Include pool.h, not this. */
#ifndef _POOL_TYPED_H
#define _POOL_TYPED_H

#include <linux/cleanup.h>
#include <linux/kernel.h>

struct pool *__must_check devm_pool_create(struct device *dev, const char *name, size_t size,
					   const struct pool_opts *opts);

DEFINE_FREE(pool_destroy, struct pool *, if (!IS_ERR(_T)) pool_destroy(_T));

/* Not API, down to DEFINE_TYPED_POOL(). */

bool __must_check pool_typed_owns(struct pool *pool, void *obj);
struct pool *pool_typed_set_fini(struct pool *pool, void (*fini)(void *obj));
void pool_typed_delete_rcu(struct pool *pool, void *obj, struct rcu_head *head, bool has_fini);
void *__must_check pool_typed_array_alloc(struct pool_heap *heap, size_t n, size_t size,
					  size_t align, gfp_t gfp);
ssize_t pool_typed_array_count(const void *elems, size_t size);
void pool_typed_array_free(void *elems, size_t align);

static inline struct pool_opts pool_typed_adjust_opts(const struct pool_opts *options, size_t align)
{
	struct pool_opts opts = {};

	if (options)
		opts = *options;
	if (align > (opts.align ?: sizeof(void *)))
		opts.align = align;
	return opts;
}

/* A destructor must see only the pool's own live objects, so the check comes first. */
static __always_inline const struct pool_slot_range *pool_typed_find_range(struct pool *pool,
									   const void *obj)
{
	const struct pool_slot_range *range;
	const struct pool_fastpath *fastpath;

	if (POOL_CALLS_ARE_OUT_OF_LINE)
		return NULL;
	preempt_disable();
	fastpath = this_cpu_ptr(pool_get_fastpath(pool));
	range = pool_lookup_slot_range(obj);
	if (unlikely(!pool_range_has_slot(range, obj) || !pool_range_is_local(range, fastpath) ||
		     pool_has_free_tag(&fastpath->config, obj))) {
		preempt_enable();
		return NULL;
	}
	preempt_enable();
	if (!range)
		__builtin_unreachable();
	return range;
}

/* @range stays valid because @obj is live. */
static __always_inline void pool_typed_free(struct pool *pool, const struct pool_slot_range *range,
					    void *obj)
{
	preempt_disable();
	if (likely(pool_fastpath_push_local(this_cpu_ptr(pool_get_fastpath(pool)), range, obj))) {
		preempt_enable();
		return;
	}
	preempt_enable();
	pool_free_slow(pool_get_fastpath(pool), obj);
}

/* clang-format off */
/* From a list of types to ", type name" or ", name" for each. */
#define POOL_PARAM(type, name)		, typeof(type) name
#define POOL_ARG(type, name)		, name
#define POOL_EACH0(f)
#define POOL_EACH1(f, type)		f(type, arg1)
#define POOL_EACH2(f, type, ...)	f(type, arg2) POOL_EACH1(f, __VA_ARGS__)
#define POOL_EACH3(f, type, ...)	f(type, arg3) POOL_EACH2(f, __VA_ARGS__)
#define POOL_EACH4(f, type, ...)	f(type, arg4) POOL_EACH3(f, __VA_ARGS__)
#define POOL_EACH5(f, type, ...)	f(type, arg5) POOL_EACH4(f, __VA_ARGS__)
#define POOL_EACH6(f, type, ...)	f(type, arg6) POOL_EACH5(f, __VA_ARGS__)
#define POOL_EACH(f, ...) \
	CONCATENATE(POOL_EACH, COUNT_ARGS(__VA_ARGS__))(f, ##__VA_ARGS__)

#define POOL_TYPED_FN	static __always_inline __maybe_unused

#define POOL_TYPED_POOL_CALLS(name, type)							\
struct name##_pool;										\
POOL_TYPED_FN void name##_destruct_untyped(void *obj);						\
POOL_TYPED_FN struct pool *name##_pool_base(struct name##_pool *pool)				\
{												\
	return (struct pool *)pool;								\
}												\
POOL_TYPED_FN __must_check struct name##_pool *							\
name##_pool_create(const char *label, const struct pool_opts *options)				\
{												\
	struct pool_opts opts = pool_typed_adjust_opts(options, __alignof__(type));		\
												\
	return (struct name##_pool *)pool_typed_set_fini(					\
		pool_create(label, sizeof(type), &opts), name##_destruct_untyped);		\
}												\
POOL_TYPED_FN __must_check struct name##_pool *							\
devm_##name##_pool_create(struct device *dev, const char *label,				\
			  const struct pool_opts *options)					\
{												\
	struct pool_opts opts = pool_typed_adjust_opts(options, __alignof__(type));		\
												\
	return (struct name##_pool *)pool_typed_set_fini(					\
		devm_pool_create(dev, label, sizeof(type), &opts), name##_destruct_untyped);	\
}												\
POOL_TYPED_FN int name##_pool_destroy(struct name##_pool *pool)					\
{												\
	return pool_destroy(name##_pool_base(pool));						\
}												\
POOL_TYPED_FN __must_check type *name##_pool_alloc(struct name##_pool *pool, gfp_t gfp)		\
{												\
	return pool_fastpath_alloc_sized(pool_get_fastpath(name##_pool_base(pool)), gfp,	\
					 sizeof(type));						\
}												\
POOL_TYPED_FN __must_check type *name##_pool_zalloc(struct name##_pool *pool, gfp_t gfp)	\
{												\
	return name##_pool_alloc(pool, gfp | __GFP_ZERO);					\
}												\
POOL_TYPED_FN void name##_pool_free(struct name##_pool *pool, type *obj)			\
{												\
	pool_free(name##_pool_base(pool), obj);							\
}												\
DEFINE_FREE(name##_pool_destroy, struct name##_pool *,						\
	    if (!IS_ERR(_T)) name##_pool_destroy(_T))

#define POOL_TYPED_OBJECT_CALLS(name, type, init, fini, ...)					\
POOL_TYPED_FN __must_check int name##_construct(type *obj POOL_EACH(POOL_PARAM, ##__VA_ARGS__))	\
{												\
	int (*call)(type *self, ##__VA_ARGS__) = init;						\
												\
	return call ? call(obj POOL_EACH(POOL_ARG, ##__VA_ARGS__)) : 0;				\
}												\
POOL_TYPED_FN void name##_destruct(type *obj)							\
{												\
	void (*call)(type *self) = fini;							\
												\
	if (call)										\
		call(obj);									\
}												\
POOL_TYPED_FN void name##_destruct_untyped(void *obj)						\
{												\
	name##_destruct(obj);									\
}												\
POOL_TYPED_FN __must_check type *								\
name##_new(struct name##_pool *pool, gfp_t gfp POOL_EACH(POOL_PARAM, ##__VA_ARGS__))		\
{												\
	type *obj = name##_pool_alloc(pool, gfp);						\
	int err;										\
												\
	if (unlikely(!obj))									\
		return ERR_PTR(-ENOMEM);							\
	err = name##_construct(obj POOL_EACH(POOL_ARG, ##__VA_ARGS__));				\
	if (likely(err >= 0))									\
		return obj;									\
	name##_pool_free(pool, obj);								\
	return ERR_PTR(err);									\
}												\
POOL_TYPED_FN void name##_delete(struct name##_pool *pool, type *obj)				\
{												\
	const struct pool_slot_range *range =							\
		pool_typed_find_range(name##_pool_base(pool), obj);				\
												\
	if (likely(range)) {									\
		name##_destruct(obj);								\
		pool_typed_free(name##_pool_base(pool), range, obj);				\
	} else if (pool_typed_owns(name##_pool_base(pool), obj)) {				\
		name##_destruct(obj);								\
		pool_free_slow(pool_get_fastpath(name##_pool_base(pool)), obj);			\
	}											\
}												\
POOL_TYPED_FN void										\
name##_delete_rcu(struct name##_pool *pool, type *obj, struct rcu_head *head)			\
{												\
	void (*call)(type *self) = fini;							\
												\
	pool_typed_delete_rcu(name##_pool_base(pool), obj, head, call);				\
}												\
struct name##_scope {										\
	struct name##_pool *owner;								\
	type **obj;										\
};												\
DEFINE_FREE(name##_scope, struct name##_scope,							\
	    if (!IS_ERR(*_T.obj)) name##_delete(_T.owner, *_T.obj))

#define POOL_TYPED_ARRAY_CALLS(name, type, ...)							\
POOL_TYPED_FN void name##_unwind_array(type *elems, size_t n)					\
{												\
	while (n--)										\
		name##_destruct(elems + n);							\
	pool_typed_array_free(elems, __alignof__(type));					\
}												\
POOL_TYPED_FN __must_check type *								\
name##_new_array(struct pool_heap *heap, size_t n, gfp_t gfp					\
		 POOL_EACH(POOL_PARAM, ##__VA_ARGS__))						\
{												\
	type *elems = pool_typed_array_alloc(heap, n, sizeof(type), __alignof__(type), gfp);	\
												\
	if (IS_ERR(elems))									\
		return elems;									\
	for (size_t i = 0; i < n; i++) {							\
		int err = name##_construct(elems + i POOL_EACH(POOL_ARG, ##__VA_ARGS__));	\
												\
		if (err < 0) {									\
			name##_unwind_array(elems, i);						\
			return ERR_PTR(err);							\
		}										\
	}											\
	return elems;										\
}												\
POOL_TYPED_FN ssize_t name##_array_count(const type *elems)					\
{												\
	return pool_typed_array_count(elems, sizeof(type));					\
}												\
POOL_TYPED_FN void name##_delete_array(type *elems)						\
{												\
	ssize_t n = name##_array_count(elems);							\
												\
	if (n > 0)										\
		name##_unwind_array(elems, n);							\
}												\
DEFINE_FREE(name##_delete_array, type *, if (!IS_ERR(_T)) name##_delete_array(_T))

/**
 * DEFINE_TYPED_POOL() - define a pool type for a struct, and its calls
 * @name: the prefix of the calls; the pool's type is struct name_pool
 * @type: the type of the objects
 * @init: int init(type *obj, ...), which returns 0 or a negative errno; or NULL
 * @fini: void fini(type *obj), or NULL
 * @...: the types of @init's further arguments, up to six
 *
 * docs/typed.md lists the calls: name_pool_create(), name_new(), name_delete(),
 * name_delete_rcu(), name_new_array() and the rest. All are static inline, so
 * this can stand in a header.
 */
#define DEFINE_TYPED_POOL(name, type, init, fini, ...)						\
	POOL_TYPED_POOL_CALLS(name, type)							\
	POOL_TYPED_OBJECT_CALLS(name, type, init, fini, ##__VA_ARGS__)				\
	POOL_TYPED_ARRAY_CALLS(name, type, ##__VA_ARGS__)					\
	static_assert(sizeof(type) <= POOL_MAX_SIZE)

/**
 * pool_scoped_new() - declare a pointer to a new object that is deleted with its scope
 * @name: as passed to DEFINE_TYPED_POOL()
 * @var: the variable; it holds what name_new() returned
 * @pool: a struct name_pool
 * @...: the gfp flags, and the arguments for init
 *
 * no_free_ptr(@var) or return_ptr(@var) keeps the object.
 */
#define pool_scoped_new(name, var, pool, ...)							\
	typeof(name##_new(pool, __VA_ARGS__)) var = NULL;					\
	struct name##_scope var##_scope __free(name##_scope) = { pool, &var };			\
	var = name##_new(var##_scope.owner, __VA_ARGS__)
/* clang-format on */

#endif /* _POOL_TYPED_H */
