// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/debug/pool. A pool's files hold no reference to it: debugfs waits
 * for running reads and writes when they are removed, and fails later ones.
 * Statistics are in read-only files of their own, which lockdown permits.
 */
#include <linux/capability.h>
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

#include "registry/debugfs.h"
#include "registry/control.h"
#include "registry/input.h"

/* clang-format off */
#define SUMMARY_COLUMNS(X) \
	X(object_size) X(live) X(cached) X(free) X(peak) X(limit) X(reserve) X(allocs) \
	X(frees) X(failures) X(misuses) X(chunks) X(bytes_held) X(overhead)
/* clang-format on */
#define SHOW_HEADING(key)   seq_printf(out, " %11s", #key);
#define SHOW_CELL(key)	    seq_printf(out, " %11llu", stats.key);
#define SHOW_LINE(key, ...) seq_printf(out, #key " %llu\n", stats.key);

static struct dentry *root;

/* The position is an id, so that each read resumes without walking the earlier rows. */
static void *summary_start(struct seq_file *out, loff_t *pos)
{
	struct pool_entry *entry;

	if (!*pos)
		return SEQ_START_TOKEN;
	entry = pool_entry_get_next(*pos - 1);
	if (entry)
		*pos = entry->id;
	return entry;
}

static void summary_stop(struct seq_file *out, void *row)
{
	if (row && row != SEQ_START_TOKEN)
		pool_entry_put(row);
}

static void *summary_next(struct seq_file *out, void *row, loff_t *pos)
{
	summary_stop(out, row);
	++*pos;
	return summary_start(out, pos);
}

static int summary_show(struct seq_file *out, void *row)
{
	struct pool_entry *entry = row;
	struct pool_stats stats;

	if (row == SEQ_START_TOKEN) {
		seq_printf(out, "%-24s", "name");
		SUMMARY_COLUMNS(SHOW_HEADING)
	} else {
		entry->ops->get_stats(entry, &stats);
		seq_printf(out, "%-24s", entry->name);
		SUMMARY_COLUMNS(SHOW_CELL)
	}
	seq_putc(out, '\n');
	return 0;
}

static const struct seq_operations summary_sops = {
	.start = summary_start,
	.next = summary_next,
	.stop = summary_stop,
	.show = summary_show,
};
DEFINE_SEQ_ATTRIBUTE(summary);

static int stats_show(struct seq_file *out, void *unused)
{
	struct pool_entry *entry = out->private;
	struct pool_stats stats;

	entry->ops->get_stats(entry, &stats);
	POOL_STATS(SHOW_LINE)
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static int fill_show(struct seq_file *out, void *unused)
{
	struct pool_entry *entry = out->private;
	struct pool_fill fill = {};
	int bin;

	entry->ops->get_fill(entry, &fill);
	seq_printf(out, "empty %llu\n", fill.chunks[0]);
	for (bin = 1; bin < POOL_FILL_BINS - 1; bin++)
		seq_printf(out, "<%d/%d %llu\n", bin, POOL_FILL_BINS - 2, fill.chunks[bin]);
	seq_printf(out, "full %llu\n", fill.chunks[bin]);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(fill);

static int objects_show(struct seq_file *out, void *unused)
{
	struct pool_entry *entry = out->private;

	return entry->ops->show_objects(entry, out);
}
DEFINE_SHOW_ATTRIBUTE(objects);

static int classes_show(struct seq_file *out, void *unused)
{
	struct pool_entry *entry = out->private;

	return entry->ops->show_classes(entry, out);
}
DEFINE_SHOW_ATTRIBUTE(classes);

static const char *describe_parse_error(int err)
{
	if (err == -ERANGE)
		return "too large";
	return "not a whole number without separators, such as 1000 or 64K";
}

static ssize_t write_control_file(struct file *file, const char __user *input, size_t len,
				  pool_control_fn *apply)
{
	struct pool_entry *entry = file_inode(file)->i_private;
	char text[POOL_INPUT_SIZE] = "";
	int copied = min(len, sizeof(text) - 1);
	u64 value;
	int err;

	if (!file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN))
		return -EPERM;
	if (copy_from_user(text, input, copied))
		return -EFAULT;

	err = strlen(text) == len ? pool_parse_count(text, &value) : -EINVAL;
	if (err)
		pool_err_ratelimited(entry->name, "%pD: \"%*pE\" is %s", file, copied, text,
				     describe_parse_error(err));
	else
		err = apply(entry, &value);
	return err ? err : (ssize_t)len;
}

#define DEFINE_WRITE(name, operation)                                                        \
	static ssize_t name##_write(struct file *file, const char __user *input, size_t len, \
				    loff_t *pos)                                             \
	{                                                                                    \
		return write_control_file(file, input, len, operation);                      \
	}

/* A file that acts when any number is written to it. */
#define DEFINE_TRIGGER(name)                                \
	DEFINE_WRITE(name, pool_control_##name)             \
	static const struct file_operations name##_fops = { \
		.owner = THIS_MODULE,                       \
		.write = name##_write,                      \
	}

/* A file that sets the statistic of the same name, and reads it back. */
#define DEFINE_SETTING(name)                                                                    \
	DEFINE_WRITE(name, pool_control_set_##name)                                             \
	static ssize_t name##_read(struct file *file, char __user *output, size_t len,          \
				   loff_t *pos)                                                 \
	{                                                                                       \
		return read_setting(file, output, len, pos, offsetof(struct pool_stats, name)); \
	}                                                                                       \
	static const struct file_operations name##_fops = {                                     \
		.owner = THIS_MODULE,                                                           \
		.read = name##_read,                                                            \
		.write = name##_write,                                                          \
		.llseek = default_llseek,                                                       \
	}

static ssize_t read_setting(struct file *file, char __user *output, size_t len, loff_t *pos,
			    size_t offset)
{
	struct pool_entry *entry = file_inode(file)->i_private;
	char text[sizeof("18446744073709551615\n")];
	struct pool_stats stats;
	int length;

	entry->ops->get_stats(entry, &stats);
	length = scnprintf(text, sizeof(text), "%llu\n", *(u64 *)((void *)&stats + offset));
	return simple_read_from_buffer(output, len, pos, text, length);
}

DEFINE_TRIGGER(shrink);
DEFINE_TRIGGER(validate);
DEFINE_SETTING(limit);
DEFINE_SETTING(reserve);

static bool is_enomem(const struct dentry *dentry)
{
	return dentry == ERR_PTR(-ENOMEM);
}

int pool_debugfs_add(struct pool_entry *entry)
{
	const struct pool_entry_ops *ops = entry->ops;
	bool debug = entry->flags & POOL_DEBUG;
	const struct {
		const char *name;
		umode_t mode;
		const struct file_operations *fops;
		bool present;
	} files[] = {
		{ "stats", 0444, &stats_fops, true },
		{ "fill", 0444, &fill_fops, true },
		{ "objects", 0400, &objects_fops, ops->show_objects && debug },
		{ "classes", 0444, &classes_fops, !!ops->show_classes },
		{ "shrink", 0200, &shrink_fops, true },
		{ "validate", 0200, &validate_fops, true },
		{ "limit", 0600, &limit_fops, !!ops->set_limit },
		{ "reserve", 0600, &reserve_fops, !!ops->set_reserve },
	};

	/* If the parent is an error pointer, debugfs returns that error. */
	entry->dir = debugfs_create_dir(entry->name, root);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (files[i].present &&
		    is_enomem(debugfs_create_file(files[i].name, files[i].mode, entry->dir, entry,
						  files[i].fops)))
			return -ENOMEM;
	return 0;
}

void pool_debugfs_remove(struct pool_entry *entry)
{
	debugfs_remove(entry->dir);
}

int pool_debugfs_init(void)
{
	root = debugfs_create_dir("pool", NULL);
	if (!is_enomem(debugfs_create_file(POOL_DEBUGFS_SUMMARY, 0444, root, NULL, &summary_fops)))
		return 0;
	pool_debugfs_exit();
	return -ENOMEM;
}

void pool_debugfs_exit(void)
{
	debugfs_remove(root);
}
