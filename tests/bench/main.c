// SPDX-License-Identifier: GPL-2.0
/* Reading pool_bench/<group> in debugfs runs that group and gives its results as CSV. */
#include <linux/debugfs.h>
#include <linux/math64.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>

#include "bench.h"

/* Larger than any group's output: on overflow, seq_file would run the group again. */
#define OUTPUT_SIZE SZ_256K

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Selects the sizes, burst lengths and orders");

unsigned int bench_rounds = 7;
module_param_named(rounds, bench_rounds, uint, 0444);
MODULE_PARM_DESC(rounds, "Timed passes of each allocator, of which the median counts");

unsigned int bench_pass_us = 500;
module_param_named(pass_us, bench_pass_us, uint, 0444);
MODULE_PARM_DESC(pass_us, "Shortest timed pass of a warm workload, in microseconds");

struct group {
	const char *name;
	void (*run)(void);
};

#define GROUP(name) { #name, bench_group_##name },
static const struct group groups[] = { BENCH_GROUPS(GROUP) };

static struct dentry *directory;

/* One group runs at a time, and owns the two variables below. */
static DEFINE_MUTEX(run_mutex);
static struct seq_file *output;
static int first_error;

void bench_fail(int err)
{
	cmpxchg(&first_error, 0, err);
}

/* After a failure every step does nothing, and the read returns the error. */
bool bench_is_stopped(void)
{
	if (fatal_signal_pending(current))
		bench_fail(-EINTR);
	return READ_ONCE(first_error);
}

void bench_print_row(const char *comparison, const char *workload, const struct bench_case *c,
		     const char *allocator, const char *role, const char *metric, u64 thousandths)
{
	u32 fraction;
	u64 integer_part = div_u64_rem(thousandths, 1000, &fraction);

	seq_printf(output, "%s%s,%s,", comparison, want_init_on_alloc(GFP_KERNEL) ? "+zeroing" : "",
		   workload);
	if (c->min_size)
		seq_printf(output, "%u-", c->min_size);
	seq_printf(output, "%u,%u,%s,%s,%s,%llu.%03u\n", c->size, c->count, allocator, role, metric,
		   integer_part, fraction);
}

void bench_print_result(const struct bench_comparison *comparison, unsigned int index,
			const char *workload, const struct bench_case *c, const char *metric,
			u64 thousandths)
{
	const struct bench_allocator *entry = comparison->allocators[index];
	const char *role = entry->is_baseline ? "baseline" : index ? "peer" : "ours";

	bench_print_row(comparison->name, workload, c, entry->name, role, metric, thousandths);
}

static int run_pinned(const struct group *group)
{
	cpumask_var_t allowed;

	if (!alloc_cpumask_var(&allowed, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(allowed, current->cpus_ptr);
	first_error = set_cpus_allowed_ptr(current, cpumask_of(raw_smp_processor_id()));
	bench_seed(seed);
	group->run();
	set_cpus_allowed_ptr(current, allowed);
	free_cpumask_var(allowed);
	return first_error;
}

static int group_show(struct seq_file *file, void *unused)
{
	int err = mutex_lock_killable(&run_mutex);

	if (err)
		return err;
	output = file;
	err = run_pinned(file->private);
	mutex_unlock(&run_mutex);
	return err;
}

static int group_open(struct inode *inode, struct file *file)
{
	return single_open_size(file, group_show, inode->i_private, OUTPUT_SIZE);
}

static const struct file_operations group_fops = {
	.owner = THIS_MODULE,
	.open = group_open,
	.read = seq_read,
	.release = single_release,
};

static int __init bench_init(void)
{
	if (!bench_rounds || bench_rounds > BENCH_MAX_ROUNDS) {
		pr_err("pool_bench: rounds %u is outside 1 to %d\n", bench_rounds,
		       BENCH_MAX_ROUNDS);
		return -EINVAL;
	}
	directory = debugfs_create_dir("pool_bench", NULL);
	if (IS_ERR(directory))
		return PTR_ERR(directory);
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		debugfs_create_file(groups[i].name, 0400, directory, (void *)&groups[i],
				    &group_fops);
	return 0;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(directory);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmarks of pool against the kernel's own allocators");
MODULE_LICENSE("GPL");
