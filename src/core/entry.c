// SPDX-License-Identifier: GPL-2.0
/* A pool's control operations, for clients and for the registry. */
#include "core/slowpath.h"

/**
 * pool_set_fault() - make a pool's allocations fail, to test error paths
 * @pool: the pool
 * @fault: what fails from now on, or NULL for nothing
 *
 * Context: Any but NMI.
 * Return: 0, or -EINVAL with the cause in the log.
 */
int pool_set_fault(struct pool *pool, const struct pool_fault *fault)
{
	struct pool_core *core = pool_core_from_handle(pool);
	int err = pool_check_fault(core->base.name, fault);

	if (err || pool_refuse_any_nmi(&core->base, NULL, _RET_IP_))
		return -EINVAL;
	guard(pool_state)(core);
	pool_fault_configure(&core->base.fault, fault);
	if (fault && fault->site == POOL_FAULT_CALLS)
		pool_disable_fastpath(core, POOL_DISABLE_FAULT);
	else
		pool_enable_fastpath(core, POOL_DISABLE_FAULT);
	return 0;
}
EXPORT_SYMBOL_GPL(pool_set_fault);

static struct pool_core *get_entry_pool(struct pool_entry *entry)
{
	return container_of(entry, struct pool_core, entry);
}

static void entry_get_stats(struct pool_entry *entry, struct pool_stats *stats)
{
	pool_get_stats(pool_get_handle(get_entry_pool(entry)), stats);
}

static void entry_get_fill(struct pool_entry *entry, struct pool_fill *fill)
{
	pool_get_fill(get_entry_pool(entry), fill);
}

static unsigned long entry_shrink(struct pool_entry *entry)
{
	return pool_shrink(pool_get_handle(get_entry_pool(entry)));
}

static int entry_validate(struct pool_entry *entry)
{
	return pool_validate(pool_get_handle(get_entry_pool(entry)));
}

static bool refuse_if_adapted(struct pool_entry *entry, const char *option)
{
	if (!(entry->flags & POOL_IS_ADAPTED))
		return false;
	pool_err_ratelimited(entry->name,
			     "an adapted cache can have no %s, because frees may bypass the pool",
			     option);
	return true;
}

static int entry_set_limit(struct pool_entry *entry, unsigned long limit)
{
	if (refuse_if_adapted(entry, "limit"))
		return -EOPNOTSUPP;
	return pool_set_limit(pool_get_handle(get_entry_pool(entry)), limit);
}

static int entry_set_reserve(struct pool_entry *entry, unsigned long reserve)
{
	if (refuse_if_adapted(entry, "reserve"))
		return -EOPNOTSUPP;
	return pool_reserve_resize(get_entry_pool(entry), reserve, false);
}

static int entry_set_fault(struct pool_entry *entry, const struct pool_fault *fault)
{
	struct pool_core *pool = get_entry_pool(entry);
	const int err = pool_set_fault(pool_get_handle(pool), fault);
	int cpu_id;

	/* An adapter tests for faults only on its slow path. */
	for_each_possible_cpu(cpu_id)
		WRITE_ONCE(per_cpu_ptr(pool->cpus, cpu_id)->bypass_until, 0);
	return err;
}

static int entry_show_objects(struct pool_entry *entry, struct seq_file *out)
{
	return pool_show_objects(get_entry_pool(entry), out);
}

static const struct pool_entry_ops entry_ops = {
	.get_stats = entry_get_stats,
	.get_fill = entry_get_fill,
	.shrink = entry_shrink,
	.validate = entry_validate,
	.set_limit = entry_set_limit,
	.set_reserve = entry_set_reserve,
	.set_fault = entry_set_fault,
	.show_objects = entry_show_objects,
};

/* Make the pool visible to operators. Returns 0 or -ENOMEM. May sleep. */
int pool_register(struct pool_core *pool, const char *name)
{
	pool->entry.ops = &entry_ops;
	pool->entry.flags = pool->base.flags | (pool->destroy_pending ? POOL_IS_LEAKED : 0);
	return pool_entry_add(&pool->entry, name);
}
