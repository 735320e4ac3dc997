// SPDX-License-Identifier: GPL-2.0
/* The hash table of an adapted cache's free objects. Each keeps its free tag while it is here. */
#include "base/gfp.h"
#include "chunk/slab_buckets.h"

#define MIN_BUCKETS 16U
#define MAX_BUCKETS 8192U
/* This bounds the search for a double free. */
#define MAX_BUCKET_LENGTH   256U
#define MIN_PREFETCH_LENGTH 8
#define ACTIVE_TICKS	    2
#define GROUPING_SAMPLES    12U

struct pool_bucket {
	void *first;
	unsigned int count;
	u16 next_index; /* in the stack of used buckets */
	bool is_stacked;
};

struct pool_bucket_table {
	struct pool_bucket *buckets;
	unsigned int nr_buckets;
	unsigned int top_index; /* every bucket with an object is in this stack */
	long refill_budget;	/* after this many more objects, the table may be too small */
};

/* What a loop over links needs, copied so that it can stay in registers. */
struct link_context {
	struct pool_fastpath_config tags;
	unsigned long key;
	unsigned long map_start, map_bytes; /* the direct map */
};

/* Whether enough neighbours in a sample of @objs share a slab for a bulk free to pay. */
bool pool_are_grouped_by_slab(const struct pool_layout *layout, void *const *objs,
			      unsigned int count)
{
	const unsigned int shift = layout->slab->slab_shift;
	unsigned int change_count = 0;

	count = min(count, GROUPING_SAMPLES);
	for (unsigned int i = 1; i < count; i++)
		change_count += !!(((unsigned long)objs[i] ^ (unsigned long)objs[i - 1]) >> shift);
	return 4 * change_count < 3 * count;
}

/*
 * Objects within 2^shift bytes share a bucket. That is a slab, or a part of one that would
 * overflow its bucket, as a 64 KiB page of small objects does.
 */
static unsigned int get_span_shift(const struct pool_layout *layout)
{
	return min_t(unsigned int, layout->slab->slab_shift,
		     ilog2(layout->stride * MAX_BUCKET_LENGTH / 2));
}

static void destroy_table(const struct pool_node *node, struct pool_bucket_table *table)
{
	struct pool_base *base = node->proxy->layout->base;

	if (!table)
		return;
	if (table->buckets)
		pool_free_metadata(base, table->buckets,
				   table->nr_buckets * sizeof(*table->buckets));
	pool_free_metadata(base, table, sizeof(*table));
}

/* Try to give @node a bucket for each span that @object_count objects fill. It does no reclaim. */
void pool_buckets_create_table(struct pool_node *node, u64 object_count)
{
	const struct pool_layout *layout = node->proxy->layout;
	const unsigned int shift = get_span_shift(layout);
	const u64 span_count = (object_count * layout->stride) >> shift;
	const gfp_t gfp = pool_gfp_no_emergency(POOL_GFP_HELD_ONLY);
	struct pool_bucket_table *table;

	table = pool_alloc_metadata(layout->base, sizeof(*table), gfp, node->nid);
	if (!table)
		return;
	table->nr_buckets = roundup_pow_of_two(clamp_t(u64, span_count, MIN_BUCKETS, MAX_BUCKETS));
	table->refill_budget = ((long)table->nr_buckets << shift) / layout->stride;
	for (; table->nr_buckets >= MIN_BUCKETS; table->nr_buckets /= 2) {
		table->buckets = pool_alloc_metadata(layout->base,
						     table->nr_buckets * sizeof(*table->buckets),
						     gfp, node->nid);
		if (table->buckets)
			break;
	}
	scoped_guard(raw_spinlock_irqsave, &node->lock)
		if (table->buckets && !pool_get_buckets(node)->table)
			swap(pool_get_buckets(node)->table, table);
	destroy_table(node, table);
}

/* Slab has supplied @count objects, because the node had none. */
void pool_buckets_record_refill(struct pool_node *node, unsigned int count)
{
	struct pool_buckets *buckets = pool_get_buckets(node);
	struct pool_bucket_table *undersized = NULL;

	if (!data_race(buckets->active_ticks || buckets->table)) /* a later refill corrects it */
		return;
	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		if (buckets->active_ticks && pool_layout_prefers_buckets(node->proxy->layout))
			buckets->retains = true;
		if (!buckets->table || node->nr_free)
			return;
		buckets->table->refill_budget -= count;
		if (buckets->table->refill_budget < 0)
			swap(buckets->table, undersized);
	}
	destroy_table(node, undersized);
}

/* Free an empty table; if @only_idle, this is a tick, and it must have been unused. */
void pool_buckets_age(struct pool_node *node, bool only_idle)
{
	struct pool_buckets *buckets = pool_get_buckets(node);
	struct pool_bucket_table *unused = NULL;

	scoped_guard(raw_spinlock_irqsave, &node->lock) {
		buckets->active_ticks = only_idle ? max(buckets->active_ticks - 1, 0) : 0;
		if (buckets->active_ticks)
			return;
		buckets->retains = false;
		if (!node->nr_free)
			swap(buckets->table, unused);
	}
	destroy_table(node, unused);
}

/* The magazines have no space for @objs. Returns whether buckets are better for them than slab. */
bool pool_buckets_record_overflow(struct pool_node *node, void *const *objs, unsigned int count,
				  bool at_cap)
{
	const struct pool_layout *layout = node->proxy->layout;
	struct pool_buckets *buckets = pool_get_buckets(node);

	lockdep_assert_held(&node->lock);
	if (!pool_layout_has_buckets(layout))
		return false;
	buckets->active_ticks = ACTIVE_TICKS;
	return (buckets->retains && !at_cap) || !pool_are_grouped_by_slab(layout, objs, count);
}

static unsigned int get_bucket_index(const void *obj, unsigned int shift, unsigned int nr_buckets)
{
	return ((unsigned long)obj >> shift) & (nr_buckets - 1);
}

static struct link_context get_link_context(const struct pool_node *node)
{
	const struct pool_layout *layout = node->proxy->layout;

	return (struct link_context){
		.tags = { .tag_key = layout->tag_key, .tag_offset = layout->tag_offset },
		.key = layout->slab->key,
		.map_start = PAGE_OFFSET,
		.map_bytes = (unsigned long)high_memory - PAGE_OFFSET,
	};
}

/* Encodes or decodes the link in @obj. */
static unsigned long convert_link(const struct link_context *context, const void *obj,
				  unsigned long link)
{
	return link ^ pool_get_link_key(context->key, obj);
}

/*
 * Returns NULL after a write to a free object. An overwritten link decodes to a random address,
 * and a slightly changed one leads to memory that has no free tag.
 */
static __always_inline void *get_next_object(const struct link_context *context,
					     const unsigned long *obj)
{
	void *next = (void *)convert_link(context, obj, *obj);

	if (unlikely(pool_get_tag_address(&context->tags, obj)->value !=
		     pool_get_free_tag(&context->tags, obj)))
		return NULL;
	/* As in pool_read_trailer(), added memory may be above the range. */
	if (unlikely((unsigned long)kasan_reset_tag(next) - context->map_start >=
		     context->map_bytes) &&
	    !virt_addr_valid(next))
		return NULL;
	if (!next)
		__builtin_unreachable();
	return next;
}

/* After node->nr_free has changed. */
static void record_change(struct pool_node *node)
{
	/* Slab can take any of them back, as the backing can an empty chunk. */
	node->nr_empty_slots = node->nr_free;
	node->min_free = min(node->min_free, node->nr_free);
	node->sequence++;
}

/* Leak the objects of @bucket, whose first is not free or has a corrupted link. */
static noinline void abandon_bucket(struct pool_node *node, struct pool_bucket *bucket)
{
	pool_report_misuse(node->proxy->layout->base, POOL_MISUSE_LINK, bucket->first, _RET_IP_);
	node->nr_corrupted += bucket->count;
	node->nr_free -= bucket->count;
	bucket->count = 0;
	bucket->first = bucket;
}

/* Following links would take one cache miss after another. */
static __always_inline void prefetch_page(const void *obj)
{
	const void *cursor = (void *)ALIGN_DOWN((unsigned long)obj, SZ_4K), *end = cursor + SZ_4K;

	for (; cursor < end; cursor += 4 * L1_CACHE_BYTES) {
		prefetchw(cursor);
		prefetchw(cursor + L1_CACHE_BYTES);
		prefetchw(cursor + 2 * L1_CACHE_BYTES);
		prefetchw(cursor + 3 * L1_CACHE_BYTES);
	}
}

/* The link of a bucket's last object is plausible too, but is never followed. */
static __always_inline unsigned int take_from_bucket(struct pool_node *node,
						     const struct link_context *context,
						     struct pool_bucket *bucket, void **objs,
						     unsigned int max_count)
{
	const unsigned int count = min(max_count, bucket->count);
	unsigned long *obj = bucket->first;
	unsigned int taken;

	if (count >= MIN_PREFETCH_LENGTH)
		prefetch_page(obj);
	for (taken = 0; taken < count; taken++) {
		unsigned long *next = get_next_object(context, obj);

		if (unlikely(!next))
			break;
		*obj = 0;
		objs[taken] = obj;
		obj = next;
	}
	bucket->first = obj;
	bucket->count -= taken;
	node->nr_free -= taken;
	if (unlikely(taken < count))
		abandon_bucket(node, bucket);
	return taken;
}

/*
 * Add @objs to the node's table, and move objects from the buckets that grow too long to
 * @released; @at_cap makes that any length. Returns their number, which is at most @count plus
 * POOL_BUCKET_GROUP.
 */
unsigned int pool_buckets_put(struct pool_node *node, void *const *objs, unsigned int count,
			      bool at_cap, void **released)
{
	const struct link_context context = get_link_context(node);
	const struct pool_buckets *state = pool_get_buckets(node);
	struct pool_bucket_table *table = state->table;
	const unsigned int shift = get_span_shift(node->proxy->layout);
	const unsigned int nr_buckets = table->nr_buckets;
	struct pool_bucket *const buckets = table->buckets;
	unsigned int max_length = state->retains ? MAX_BUCKET_LENGTH : POOL_BUCKET_GROUP;
	unsigned int released_count = 0;

	lockdep_assert_held(&node->lock);
	if (at_cap)
		max_length = 1;
	node->nr_free += count;
	for (unsigned int i = 0; i < count; i++) {
		unsigned long *obj = objs[i];
		struct pool_bucket *bucket = &buckets[get_bucket_index(obj, shift, nr_buckets)];
		unsigned int space;

		if (unlikely(!bucket->is_stacked)) {
			bucket->is_stacked = true;
			bucket->next_index = table->top_index;
			table->top_index = bucket - buckets;
			bucket->first = bucket;
		}
		*obj = convert_link(&context, obj, (unsigned long)bucket->first);
		bucket->first = obj;
		if (likely(++bucket->count < max_length))
			continue;
		/* It is at least 1. Wait until it is enough for a group, if the bucket can. */
		space = POOL_BUCKET_GROUP + i + 1 - released_count;
		if (space >= POOL_BUCKET_GROUP || bucket->count >= MAX_BUCKET_LENGTH)
			released_count += take_from_bucket(node, &context, bucket,
							   released + released_count, space);
	}
	record_change(node);
	return released_count;
}

/* May return fewer than @max_count objects although there are more, and even none. */
unsigned int pool_buckets_take(struct pool_node *node, void **objs, unsigned int max_count)
{
	struct pool_bucket_table *table = pool_get_buckets(node)->table;
	const struct link_context context = get_link_context(node);
	unsigned int taken = 0;

	lockdep_assert_held(&node->lock);
	if (!node->nr_free)
		return 0;
	max_count = min(max_count, POOL_ADAPTED_BATCH);
	for (unsigned int i = 0; i < POOL_ADAPTED_BATCH && taken < max_count && node->nr_free;
	     i++) {
		struct pool_bucket *bucket = &table->buckets[table->top_index];

		taken += take_from_bucket(node, &context, bucket, objs + taken, max_count - taken);
		if (!bucket->count) {
			bucket->is_stacked = false;
			table->top_index = bucket->next_index;
		}
	}
	record_change(node);
	return taken;
}

/* As pool_slots_begin_walk(), for the bucket of walk->target. */
void pool_buckets_begin_walk(const struct pool_node *node, struct pool_slot_walk *walk)
{
	const struct pool_bucket_table *table = pool_get_buckets(node)->table;
	const unsigned int shift = get_span_shift(node->proxy->layout);
	const struct pool_bucket *bucket;

	lockdep_assert_held(&node->lock);
	if (!table)
		return;
	bucket = &table->buckets[get_bucket_index(walk->target, shift, table->nr_buckets)];
	walk->sequence = node->sequence;
	walk->next = bucket->first;
	walk->remaining = bucket->count;
}

/* As pool_slots_continue_walk(). */
bool pool_buckets_continue_walk(const struct pool_node *node, struct pool_slot_walk *walk)
{
	const struct link_context context = get_link_context(node);

	lockdep_assert_held(&node->lock);
	walk->interrupted = walk->remaining && walk->sequence != node->sequence;
	for (unsigned int i = 0; walk->remaining && !walk->corrupted && !walk->interrupted; i++) {
		if (i == POOL_BATCH)
			return true;
		walk->found |= walk->next == walk->target;
		walk->next = get_next_object(&context, walk->next);
		walk->corrupted = !walk->next;
		walk->remaining--;
	}
	return false;
}
