// SPDX-License-Identifier: GPL-2.0
/*
 * Scratch pools: those that belong to an open /dev/pool-control. They are looked up in
 * their descriptor's own list, so no id can reach a module's pool from here.
 */
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/compat.h"
#include "base/gfp.h"
#include "core/core.h"
#include "ioctl/handles.h"
#include "ioctl/scratch.h"

/* An upper bound on struct pool_scratch and the inodes and dentries of its debugfs directory. */
#define UNTRACKED_BYTES SZ_16K

#define CREATE_FLAGS (POOL_KMALLOC | POOL_HWCACHE_ALIGN | POOL_TYPESAFE_BY_RCU | POOL_DEBUG)

struct pool_scratch {
	struct list_head link;
	struct pool_core *pool;
	struct pool_handles handles;
};

static atomic_t total_pools;

/* Refuse at once a request for @count objects that exceeds the quota by their slots alone. */
static int check_quota(struct pool_core *pool, unsigned long count)
{
	struct pool_stats stats;

	if (pool_scratch_quota_allows(size_mul(count, pool->layout.stride)))
		return 0;
	pool_get_stats(pool_get_handle(pool), &stats);
	count -= min_t(u64, count, stats.cached + stats.free + stats.reserved);
	return !count || pool_scratch_quota_allows(size_mul(count, pool->layout.stride)) ? 0 :
											   -EDQUOT;
}

/*
 * The exit of every call that can grow a pool. A failed call keeps nothing: its free objects
 * would leave the cgroup full, and the next page fault there would run the OOM killer.
 */
static int finish_growth(struct pool_core *pool, int old_quota_failures, int err)
{
	if (!err)
		return 0;
	pool_shrink(pool_get_handle(pool));
	if (err == -ENOMEM && atomic_read(&pool->base.quota_failures) != old_quota_failures)
		return -EDQUOT;
	return err;
}

static int resize_reserve(struct pool_core *pool, unsigned long reserve, bool by_owner)
{
	const int quota_failures = atomic_read(&pool->base.quota_failures);

	return check_quota(pool, reserve) ?:
		       finish_growth(pool, quota_failures,
				     pool_reserve_resize(pool, reserve, by_owner));
}

static int set_operator_reserve(struct pool_entry *entry, unsigned long reserve)
{
	return resize_reserve(container_of(entry, struct pool_core, entry), reserve, false);
}

static struct pool_scratch *find_scratch(struct pool_scratch_set *set, u64 id)
{
	struct pool_scratch *scratch;
	struct pool_entry *entry;

	lockdep_assert_held(&set->lock);

	list_for_each_entry(scratch, &set->pools, link)
		if (scratch->pool->entry.id == id)
			return scratch;

	entry = pool_entry_get(id);
	if (!entry)
		return ERR_PTR(-ENOENT);
	pool_entry_put(entry);
	return ERR_PTR(-EPERM);
}

static void destroy_scratch(struct pool_scratch_set *set, struct pool_scratch *scratch)
{
	if (scratch->pool)
		pool_discard(scratch->pool);
	pool_handles_destroy(&scratch->handles);
	pool_uncharge_scratch_quota(UNTRACKED_BYTES);
	list_del(&scratch->link);
	kfree(scratch);
	set->nr_pools--;
	atomic_dec(&total_pools);
}

static int create_pool(struct pool_scratch *scratch, const struct pool_ioc_create *request)
{
	struct pool_opts opts = {
		.align = request->align,
		.limit = request->limit,
	};
	char name[POOL_NAME_LEN];
	struct pool_core *pool;
	int err;

	pool_sanitize_name(name, request->name);
	opts.flags = pool_resolve_flags(name, request->flags | POOL_NATIVE) | POOL_IS_SCRATCH;
	pool = pool_core_create(request->name, request->size, &opts, NULL, POOL_GFP_NO_OOM);
	if (IS_ERR(pool))
		return pool_scratch_quota_allows(UNTRACKED_BYTES) ? PTR_ERR(pool) : -EDQUOT;
	scratch->pool = pool;

	err = request->reserve ? resize_reserve(pool, request->reserve, true) : 0;
	if (err)
		return err;
	pool->entry.set_reserve_hook = set_operator_reserve;
	return pool_register(pool, request->name);
}

/* Unlike pool_check_opts(), this does not let user space write to the kernel log. */
static int check_request(const struct pool_ioc_create *request)
{
	if (request->zero || (request->flags & ~CREATE_FLAGS) || !request->name[0] ||
	    !memchr(request->name, 0, sizeof(request->name)) || !request->size ||
	    request->size > POOL_MAX_SIZE || (request->align && !is_power_of_2(request->align)) ||
	    request->align > POOL_MAX_SIZE)
		return -EINVAL;
	if (request->reserve > LONG_MAX || request->limit > LONG_MAX)
		return -ERANGE;
	return request->limit && request->reserve > request->limit ? -EINVAL : 0;
}

int pool_scratch_create(struct pool_scratch_set *set, struct pool_ioc_create *request)
{
	struct pool_scratch *scratch;
	int err;

	lockdep_assert_held(&set->lock);

	err = check_request(request);
	if (err)
		return err;
	if (set->nr_pools == POOL_IOC_MAX_POOLS_PER_FILE)
		return -ENOSPC;
	if (!atomic_add_unless(&total_pools, 1, POOL_IOC_MAX_POOLS))
		return -ENOSPC;
	scratch = kzalloc_obj(*scratch, POOL_GFP_NO_OOM_ACCOUNT);
	if (!scratch || !pool_charge_scratch_quota(UNTRACKED_BYTES)) {
		err = scratch ? -EDQUOT : -ENOMEM;
		kfree(scratch);
		atomic_dec(&total_pools);
		return err;
	}
	list_add(&scratch->link, &set->pools);
	set->nr_pools++;

	err = create_pool(scratch, request);
	if (err) {
		destroy_scratch(set, scratch);
		return err;
	}
	request->id = scratch->pool->entry.id;
	request->kmalloc_size = kmalloc_size_roundup(request->size);
	return 0;
}

int pool_scratch_destroy(struct pool_scratch_set *set, u64 id)
{
	struct pool_scratch *scratch = find_scratch(set, id);

	if (IS_ERR(scratch))
		return PTR_ERR(scratch);
	destroy_scratch(set, scratch);
	return 0;
}

/*
 * pool_alloc_bulk() could wait forever on a pool with a reserve. The handle table grows last,
 * because it never shrinks.
 */
static int alloc_objects(struct pool_scratch *scratch, u32 count, void **objs)
{
	int err = -ENOMEM;
	u32 i;

	for (i = 0; i < count && !fatal_signal_pending(current); i++) {
		objs[i] = pool_alloc_wait(pool_get_handle(scratch->pool), POOL_GFP_NO_OOM, 0);
		if (!objs[i])
			break;
		cond_resched();
	}
	if (i == count)
		err = pool_handles_reserve(&scratch->handles, count, POOL_GFP_NO_OOM_ACCOUNT);
	if (err)
		pool_free_bulk(pool_get_handle(scratch->pool), i, objs);
	return err;
}

static int free_batch(struct pool_scratch *scratch, u32 count, const u64 *handles, void **objs)
{
	int err = pool_handles_remove(&scratch->handles, count, handles, objs);

	if (!err)
		pool_free_bulk(pool_get_handle(scratch->pool), count, objs);
	return err;
}

static int alloc_to_user(struct pool_scratch *scratch, u32 count, u64 __user *user, u64 *handles,
			 void **objs)
{
	const int quota_failures = atomic_read(&scratch->pool->base.quota_failures);
	int err;

	/* Detect an invalid pointer before the pool is modified. */
	if (clear_user(user, count * sizeof(*user)))
		return -EFAULT;

	err = check_quota(scratch->pool, count);
	if (err)
		return err;

	err = alloc_objects(scratch, count, objs);
	if (!err) {
		pool_handles_add(&scratch->handles, count, objs, handles);
		if (copy_to_user(user, handles, count * sizeof(*user)))
			err = free_batch(scratch, count, handles, objs) ?: -EFAULT;
	}
	return finish_growth(scratch->pool, quota_failures, err);
}

static int free_from_user(struct pool_scratch *scratch, u32 count, u64 __user *user, u64 *handles,
			  void **objs)
{
	if (copy_from_user(handles, user, count * sizeof(*user)))
		return -EFAULT;
	return free_batch(scratch, count, handles, objs);
}

static int run_batch(struct pool_scratch_set *set, const struct pool_ioc_batch *request,
		     int (*run)(struct pool_scratch *, u32, u64 __user *, u64 *, void **))
{
	u32 count = request->count;
	struct pool_scratch *scratch;
	u64 *handles;
	int err;

	if (request->zero)
		return -EINVAL;
	if (count > POOL_IOC_MAX_BATCH)
		return -E2BIG;
	scratch = find_scratch(set, request->id);
	if (IS_ERR(scratch) || !count)
		return PTR_ERR_OR_ZERO(scratch);

	/* Not charged: it is temporary, and a cgroup at its limit must be able to free. */
	handles = kvmalloc_array(count, sizeof(*handles) + sizeof(void *), GFP_KERNEL);
	if (!handles)
		return -ENOMEM;
	err = run(scratch, count, u64_to_user_ptr(request->handles), handles,
		  (void **)(handles + count));
	kvfree(handles);
	return err;
}

int pool_scratch_alloc(struct pool_scratch_set *set, const struct pool_ioc_batch *request)
{
	return run_batch(set, request, alloc_to_user);
}

int pool_scratch_free(struct pool_scratch_set *set, const struct pool_ioc_batch *request)
{
	return run_batch(set, request, free_from_user);
}

void pool_scratch_set_init(struct pool_scratch_set *set)
{
	mutex_init(&set->lock);
	INIT_LIST_HEAD(&set->pools);
	set->nr_pools = 0;
}

void pool_scratch_set_destroy(struct pool_scratch_set *set)
{
	struct pool_scratch *scratch, *next;

	list_for_each_entry_safe(scratch, next, &set->pools, link)
		destroy_scratch(set, scratch);
	mutex_destroy(&set->lock);
}
