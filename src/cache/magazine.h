/* SPDX-License-Identifier: GPL-2.0 */
/* Magazines, which are stacks of object pointers, and lists of them. The caller locks. */
#ifndef _POOL_MAGAZINE_H
#define _POOL_MAGAZINE_H

#include <linux/list.h>

#include "base/base.h"

struct pool_magazine {
	struct list_head link;
	unsigned int count, capacity;
	void *padding[POOL_PREFETCH_DISTANCE]; /* the fastpath reads this far below objs[0] */
	void *objs[];
};

/* Capacities are chosen so that a magazine fills a power of two of bytes. */
#define POOL_MAGAZINE_CAPACITY(bytes) \
	((unsigned int)(((bytes) - sizeof(struct pool_magazine)) / sizeof(void *)))
#define POOL_MIN_CAPACITY POOL_MAGAZINE_CAPACITY(32 * sizeof(void *))
#define POOL_MAX_CAPACITY POOL_MAGAZINE_CAPACITY(512 * sizeof(void *))

struct pool_magazine_list {
	struct list_head full_magazines; /* those with any objects, newest first */
	struct list_head empty_magazines;
	unsigned int nr_full, nr_empty;
	unsigned long nr_objects;
};

static inline size_t pool_magazine_get_bytes(unsigned int capacity)
{
	return sizeof(struct pool_magazine) + capacity * sizeof(void *);
}

/* These two accept a NULL @magazine. */
static inline unsigned int pool_magazine_get_count(const struct pool_magazine *magazine)
{
	return magazine ? magazine->count : 0;
}

static inline bool pool_magazine_has_space(const struct pool_magazine *magazine)
{
	return magazine && magazine->count < magazine->capacity;
}

static inline struct pool_magazine *pool_magazines_peek(struct pool_magazine_list *list)
{
	return list_first_entry_or_null(&list->full_magazines, struct pool_magazine, link);
}

unsigned int pool_get_next_capacity(unsigned int capacity);
struct pool_magazine *pool_magazine_create(struct pool_base *base, unsigned int capacity, gfp_t gfp,
					   int nid);
void pool_magazine_destroy(struct pool_base *base, struct pool_magazine *magazine);
unsigned int pool_magazine_pop(struct pool_magazine *magazine, void **objs, unsigned int max_count);

bool pool_magazine_has_object(const struct pool_magazine *magazine, unsigned int count,
			      const void *obj);

void pool_magazines_init(struct pool_magazine_list *list);
void pool_magazines_add(struct pool_magazine_list *list, struct pool_magazine *magazine);
void pool_magazines_remove(struct pool_magazine_list *list, struct pool_magazine *magazine);
struct pool_magazine *pool_magazines_take_empty(struct pool_magazine_list *list);
void pool_magazines_push(struct pool_magazine_list *list, void *obj);
unsigned int pool_magazines_pop(struct pool_magazine_list *list, void **objs,
				unsigned int max_count);

#endif /* _POOL_MAGAZINE_H */
