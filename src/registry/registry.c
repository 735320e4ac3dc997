// SPDX-License-Identifier: GPL-2.0
/* The pools and heaps that operators can see, by id and by name. */
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/string.h>

#include "base/compat.h"
#include "include/pool_name.h"
#include "registry/debugfs.h"

#define LEAKED_SUFFIX ".leaked"

/* Protects the three variables below. Nothing allocates, or calls an op, under it. */
static DEFINE_MUTEX(registry_lock);
static struct rb_root entries_by_id = RB_ROOT;
static struct rb_root entries_by_name = RB_ROOT;
static u64 last_id;

void pool_sanitize_name(char sanitized[POOL_NAME_LEN], const char *name)
{
	size_t i;

	for (i = 0; i < POOL_NAME_LEN - 1 && name[i]; i++)
		sanitized[i] = pool_sanitize_char(name[i], i);
	if (!i)
		sanitized[i++] = '_';
	memset(sanitized + i, 0, POOL_NAME_LEN - i);
}

void pool_format_leaked_name(char leaked[POOL_NAME_LEN], const char *name)
{
	strscpy(leaked, name, POOL_NAME_LEN - strlen(LEAKED_SUFFIX));
	strlcat(leaked, LEAKED_SUFFIX, POOL_NAME_LEN);
}

static int compare_name(struct rb_node *new, const struct rb_node *old)
{
	return strcmp(rb_entry(new, struct pool_entry, by_name)->name,
		      rb_entry(old, struct pool_entry, by_name)->name);
}

static bool has_lower_id(struct rb_node *new, const struct rb_node *old)
{
	return rb_entry(new, struct pool_entry, by_id)->id <
	       rb_entry(old, struct pool_entry, by_id)->id;
}

static int match_higher_id(const void *id, const struct rb_node *node)
{
	return rb_entry(node, struct pool_entry, by_id)->id > *(const u64 *)id ? 0 : 1;
}

static bool claim_name(struct pool_entry *entry)
{
	lockdep_assert_held(&registry_lock);

	return strcmp(entry->name, POOL_DEBUGFS_SUMMARY) &&
	       !rb_find_add(&entry->by_name, &entries_by_name, compare_name);
}

/* The suffix is the id, so that N pools with one name do not each try N suffixes. */
static void claim_id_and_name(struct pool_entry *entry)
{
	size_t name_length = strlen(entry->name);
	char suffix[sizeof("#18446744073709551615")];

	lockdep_assert_held(&registry_lock);

	entry->id = ++last_id;
	if (claim_name(entry))
		return;
	for (;;) {
		size_t size = scnprintf(suffix, sizeof(suffix), "#%llu", entry->id) + 1;

		memcpy(entry->name + min(name_length, POOL_NAME_LEN - size), suffix, size);
		if (claim_name(entry))
			return;
		entry->id = ++last_id;
	}
}

void pool_entry_get_requested_name(const struct pool_entry *entry, char name[POOL_NAME_LEN])
{
	char *suffix;
	u64 id;

	strscpy(name, entry->name, POOL_NAME_LEN);
	suffix = strrchr(name, '#');
	if (suffix && !kstrtou64(suffix + 1, 10, &id) && id == entry->id)
		*suffix = '\0';
}

int pool_entry_add(struct pool_entry *entry, const char *name)
{
	struct mem_cgroup *old_memcg;
	int err;

	pool_sanitize_name(entry->name, name);
	refcount_set(&entry->users, 1);
	init_completion(&entry->unused);

	mutex_lock(&registry_lock);
	claim_id_and_name(entry);
	rb_add(&entry->by_id, &entries_by_id, has_lower_id);
	mutex_unlock(&registry_lock);

	entry->registered = true;
	/* A charge for a debugfs inode cannot fail: in a full cgroup it runs the OOM killer. */
	old_memcg = set_active_memcg(pool_get_root_memcg());
	err = pool_debugfs_add(entry);
	set_active_memcg(old_memcg);
	if (err)
		pool_entry_remove(entry);
	return err;
}

void pool_entry_remove(struct pool_entry *entry)
{
	if (!entry->registered)
		return;
	entry->registered = false;
	/* The name must stay in use until its directory is gone. */
	pool_debugfs_remove(entry);

	mutex_lock(&registry_lock);
	rb_erase(&entry->by_id, &entries_by_id);
	rb_erase(&entry->by_name, &entries_by_name);
	mutex_unlock(&registry_lock);

	pool_entry_put(entry);
	wait_for_completion(&entry->unused);
}

struct pool_entry *pool_entry_get_next(u64 id)
{
	struct pool_entry *entry;

	mutex_lock(&registry_lock);
	entry = rb_entry_safe(rb_find_first(&id, &entries_by_id, match_higher_id),
			      struct pool_entry, by_id);
	if (entry)
		refcount_inc(&entry->users);
	mutex_unlock(&registry_lock);
	return entry;
}

struct pool_entry *pool_entry_get(u64 id)
{
	struct pool_entry *entry = pool_entry_get_next(id - 1);

	if (!entry || entry->id == id)
		return entry;
	pool_entry_put(entry);
	return NULL;
}

void pool_entry_put(struct pool_entry *entry)
{
	if (refcount_dec_and_test(&entry->users))
		complete(&entry->unused);
}
