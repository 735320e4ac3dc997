/* SPDX-License-Identifier: GPL-2.0 */
/* The pools and heaps that operators can see, by id and by name. */
#ifndef _POOL_REGISTRY_H
#define _POOL_REGISTRY_H

#include <linux/completion.h>
#include <linux/rbtree_types.h>
#include <linux/refcount.h>

#include "base/base.h"

struct dentry;
struct pool_entry;

/* All may sleep. Those after validate are optional. */
struct pool_entry_ops {
	void (*get_stats)(struct pool_entry *entry, struct pool_stats *stats);
	void (*get_fill)(struct pool_entry *entry, struct pool_fill *fill); /* adds to @fill */
	unsigned long (*shrink)(struct pool_entry *entry);
	int (*set_fault)(struct pool_entry *entry, const struct pool_fault *fault);
	int (*validate)(struct pool_entry *entry);
	int (*set_limit)(struct pool_entry *entry, unsigned long limit);
	/* Returns -EPERM for a value below the owner's. */
	int (*set_reserve)(struct pool_entry *entry, unsigned long reserve);
	/* debugfs "objects" (0400), only with POOL_DEBUG: live objects by allocation stack */
	int (*show_objects)(struct pool_entry *entry, struct seq_file *out);
	/* debugfs "classes": a heap's size classes and fragmentation */
	int (*show_classes)(struct pool_entry *entry, struct seq_file *out);
};

struct pool_entry {
	/* Set by the owner before pool_entry_add(). */
	const struct pool_entry_ops *ops;
	unsigned int flags;
	/* Optional. Takes the place of ops->set_reserve() for an operator. */
	int (*set_reserve_hook)(struct pool_entry *entry, unsigned long reserve);

	/* Set by pool_entry_add(). */
	char name[POOL_NAME_LEN];
	u64 id;
	bool registered;
	struct rb_node by_id;
	struct rb_node by_name;
	refcount_t users;
	struct completion unused;
	struct dentry *dir;
};

/* Copy @name, truncated, and replace unsafe characters. The two may be equal. Any context. */
void pool_sanitize_name(char sanitized[POOL_NAME_LEN], const char *name);

/* The name under which a destroyed pool with live objects is registered. */
void pool_format_leaked_name(char leaked[POOL_NAME_LEN], const char *name);

/*
 * Register @entry under a sanitized, unique form of @name, with a new id. The ops may be
 * called before this returns. An entry can be added again after its removal.
 * Sleeps. Returns 0 or -ENOMEM.
 */
int __must_check pool_entry_add(struct pool_entry *entry, const char *name);

/* The name of @entry without the id that made it unique. */
void pool_entry_get_requested_name(const struct pool_entry *entry, char name[POOL_NAME_LEN]);

/* Unregister @entry, if it is registered, and wait for its ops. entry->name stays valid. */
void pool_entry_remove(struct pool_entry *entry);

/*
 * Get a reference to the entry with @id, or to the first with a higher id; NULL if there is
 * none. Removal waits for pool_entry_put(), so do not access user memory meanwhile.
 */
struct pool_entry *__must_check pool_entry_get(u64 id);
struct pool_entry *__must_check pool_entry_get_next(u64 id);
void pool_entry_put(struct pool_entry *entry);

#endif /* _POOL_REGISTRY_H */
