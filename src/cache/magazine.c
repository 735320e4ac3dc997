// SPDX-License-Identifier: GPL-2.0
/* Magazines, and lists of them. */
#include "cache/magazine.h"

static_assert(offsetof(struct pool_magazine, objs) == offsetofend(struct pool_magazine, padding));

/* The smallest valid capacity above @capacity. */
unsigned int pool_get_next_capacity(unsigned int capacity)
{
	return POOL_MAGAZINE_CAPACITY(roundup_pow_of_two(pool_magazine_get_bytes(capacity + 1)));
}

struct pool_magazine *pool_magazine_create(struct pool_base *base, unsigned int capacity, gfp_t gfp,
					   int nid)
{
	struct pool_magazine *magazine;

	magazine = pool_alloc_metadata(base, pool_magazine_get_bytes(capacity), gfp, nid);
	if (!magazine)
		return NULL;
	magazine->capacity = capacity;
	/* This value equals no object, and a prefetch of NULL would cost a page walk. */
	memset_p(magazine->padding, magazine, POOL_PREFETCH_DISTANCE);
	return magazine;
}

void pool_magazine_destroy(struct pool_base *base, struct pool_magazine *magazine)
{
	pool_free_metadata(base, magazine, pool_magazine_get_bytes(magazine->capacity));
}

/* For these lengths, word moves are faster than the string instruction of memcpy(). */
static void copy_entries(void **destination, void *const *source, size_t count)
{
	size_t i;

	for (i = 0; i + 4 <= count; i += 4)
		__builtin_memcpy(destination + i, source + i, 4 * sizeof(*source));
	for (; i < count; i++)
		destination[i] = READ_ONCE(source[i]);
}

unsigned int pool_magazine_pop(struct pool_magazine *magazine, void **objs, unsigned int max_count)
{
	unsigned int count = min(max_count, magazine->count);

	magazine->count -= count;
	copy_entries(objs, magazine->objs + magazine->count, count);
	return count;
}

/* Whether @obj is among the first @count entries, which their CPU may be changing. */
bool pool_magazine_has_object(const struct pool_magazine *magazine, unsigned int count,
			      const void *obj)
{
	while (count--)
		if (data_race(magazine->objs[count]) == obj) /* see above */
			return true;
	return false;
}

void pool_magazines_init(struct pool_magazine_list *list)
{
	INIT_LIST_HEAD(&list->full_magazines);
	INIT_LIST_HEAD(&list->empty_magazines);
}

void pool_magazines_add(struct pool_magazine_list *list, struct pool_magazine *magazine)
{
	if (magazine->count) {
		list_add(&magazine->link, &list->full_magazines);
		list->nr_full++;
		list->nr_objects += magazine->count;
	} else {
		list_add(&magazine->link, &list->empty_magazines);
		list->nr_empty++;
	}
}

void pool_magazines_remove(struct pool_magazine_list *list, struct pool_magazine *magazine)
{
	list_del(&magazine->link);
	if (magazine->count) {
		list->nr_full--;
		list->nr_objects -= magazine->count;
	} else {
		list->nr_empty--;
	}
}

struct pool_magazine *pool_magazines_take_empty(struct pool_magazine_list *list)
{
	struct pool_magazine *magazine;

	magazine = list_first_entry_or_null(&list->empty_magazines, struct pool_magazine, link);
	if (magazine)
		pool_magazines_remove(list, magazine);
	return magazine;
}

/* @list must have space for @obj. */
void pool_magazines_push(struct pool_magazine_list *list, void *obj)
{
	struct pool_magazine *magazine = pool_magazines_peek(list);

	if (pool_magazine_has_space(magazine))
		pool_magazines_remove(list, magazine);
	else
		magazine = pool_magazines_take_empty(list);
	magazine->objs[magazine->count++] = obj;
	pool_magazines_add(list, magazine);
}

unsigned int pool_magazines_pop(struct pool_magazine_list *list, void **objs,
				unsigned int max_count)
{
	unsigned int taken = 0;

	while (taken < max_count && list->nr_objects) {
		struct pool_magazine *magazine = pool_magazines_peek(list);

		pool_magazines_remove(list, magazine);
		taken += pool_magazine_pop(magazine, objs + taken, max_count - taken);
		pool_magazines_add(list, magazine);
	}
	return taken;
}
