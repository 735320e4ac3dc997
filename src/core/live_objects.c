// SPDX-License-Identifier: GPL-2.0
/* Listing a POOL_DEBUG pool's live objects by allocation stack. */
#include <linux/hash.h>
#include <linux/sort.h>

#include "base/compat.h"
#include "chunk/debug.h"
#include "core/core.h"

/* Objects from further stacks are counted together. */
#define MAX_SITES	 1024
#define MAX_LOGGED_SITES 16

struct site {
	depot_stack_handle_t stack;
	u32 min_age, max_age; /* ages, in jiffies */
	unsigned long count, bytes;
};

/* A hash table with linear probing, and one more entry for the overflow. */
struct site_table {
	unsigned int nr_sites;
	struct site sites[2 * MAX_SITES + 1];
};

static struct site *find_site(struct site_table *table, depot_stack_handle_t stack)
{
	const unsigned int overflow_index = ARRAY_SIZE(table->sites) - 1;
	unsigned int i = hash_32(stack, ilog2(2 * MAX_SITES));

	while (table->sites[i].count && table->sites[i].stack != stack)
		i = (i + 1) % overflow_index;
	if (!table->sites[i].count) {
		if (table->nr_sites == MAX_SITES)
			return &table->sites[overflow_index];
		table->nr_sites++;
		table->sites[i].stack = stack;
	}
	return &table->sites[i];
}

static void count_chunk(struct pool_chunk *chunk, void *table)
{
	for (unsigned int i = 0; i < chunk->range.nr_slots; i++) {
		const struct pool_track *track = pool_chunk_get_tracks(chunk) + i;
		struct pool_track snapshot;
		struct site *site;
		u32 age;

		if (pool_track_get_state(track) != POOL_TRACK_LIVE)
			continue;
		/* The slot may be reallocated meanwhile, and either record is acceptable. */
		snapshot = data_race(*track);
		site = find_site(table, snapshot.alloc_stack);
		age = pool_track_get_age(&snapshot);
		site->min_age = site->count ? min(site->min_age, age) : age;
		site->max_age = max(site->max_age, age);
		site->bytes += snapshot.size;
		site->count++;
	}
}

static int compare_by_count(const void *a, const void *b)
{
	const struct site *x = a, *y = b;

	return (x->count < y->count) - (x->count > y->count);
}

/* Prints to @out, or to the kernel log if it is NULL. May sleep. */
int pool_show_objects(struct pool_core *pool, struct seq_file *out)
{
	struct pool_chunk_visitor visitor = { .locked = count_chunk };
	struct site_table *table;

	if (!(pool->base.flags & POOL_DEBUG))
		return -EOPNOTSUPP;
	table = kvzalloc_obj(*table, GFP_KERNEL);
	if (!table)
		return -ENOMEM;
	visitor.arg = table;
	pool_visit_chunks(pool, &visitor);

	sort(table->sites, ARRAY_SIZE(table->sites), sizeof(struct site), compare_by_count, NULL);
	for (unsigned int i = 0; table->sites[i].count; i++) {
		const struct site *site = &table->sites[i];

		if (!out && i == MAX_LOGGED_SITES) {
			pool_print_line(out, "and more, from %u other stacks", table->nr_sites - i);
			break;
		}
		pool_print_line(out,
				"%lu %s, %lu bytes, age %u to %u ms, allocated by:", site->count,
				site->count == 1 ? "object" : "objects", site->bytes,
				jiffies_to_msecs(site->min_age), jiffies_to_msecs(site->max_age));
		pool_print_stack(out, site->stack);
	}
	kvfree(table);
	return 0;
}
