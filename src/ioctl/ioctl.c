// SPDX-License-Identifier: GPL-2.0
/* /dev/pool-control: checks and dispatches the commands of include/pool_ioctl.h. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/gfp.h"
#include "ioctl/ioctl.h"
#include "ioctl/scratch.h"
#include "registry/control.h"

static_assert(POOL_IOC_KMALLOC == POOL_KMALLOC);
static_assert(POOL_IOC_HWCACHE_ALIGN == POOL_HWCACHE_ALIGN);
static_assert(POOL_IOC_TYPESAFE_BY_RCU == POOL_TYPESAFE_BY_RCU);
static_assert(POOL_IOC_DEBUG == POOL_DEBUG);
static_assert(POOL_IOC_PASSTHROUGH == POOL_PASSTHROUGH);
static_assert(POOL_IOC_SLAB == POOL_SLAB);
static_assert(POOL_IOC_ADAPTED == POOL_IS_ADAPTED);
static_assert(POOL_IOC_NMI_SAFE == POOL_NMI_SAFE);
static_assert(POOL_IOC_REGION == POOL_IS_REGION);
static_assert(POOL_IOC_HEAP == POOL_IS_HEAP);
static_assert(POOL_IOC_SCRATCH == POOL_IS_SCRATCH);
static_assert(POOL_IOC_LEAKED == POOL_IS_LEAKED);
static_assert(POOL_IOC_DMA == POOL_IS_DMA);
static_assert(POOL_IOC_FAULT_NONE == POOL_FAULT_NONE);
static_assert(POOL_IOC_FAULT_CALLS == POOL_FAULT_CALLS);
static_assert(POOL_IOC_FAULT_BACKING == POOL_FAULT_BACKING);
static_assert(POOL_IOC_FAULT_ALWAYS == POOL_FAULT_ALWAYS);

#define VISIBLE_FLAGS                                                                     \
	(POOL_KMALLOC | POOL_HWCACHE_ALIGN | POOL_TYPESAFE_BY_RCU | POOL_DEBUG |          \
	 POOL_PASSTHROUGH | POOL_SLAB | POOL_IS_ADAPTED | POOL_IS_REGION | POOL_IS_HEAP | \
	 POOL_IS_SCRATCH | POOL_IS_LEAKED | POOL_IS_DMA | POOL_NMI_SAFE)

union request {
	struct pool_ioc_version version;
	struct pool_ioc_list list;
	struct pool_ioc_stats stats;
	struct pool_ioc_value value;
	struct pool_ioc_fault fault;
	struct pool_ioc_create create;
	struct pool_ioc_batch batch;
};

static int get_version(struct pool_ioc_version *version)
{
	version->abi = POOL_IOC_ABI;
	version->info_size = sizeof(struct pool_ioc_info);
	version->features = POOL_IOC_FEATURE_STATS | POOL_IOC_FEATURE_STEERING |
			    POOL_IOC_FEATURE_SCRATCH;
	version->scratch_bytes = pool_get_scratch_quota();
	strscpy(version->release, POOL_VERSION, sizeof(version->release));
	return 0;
}

static bool is_valid_info_request(u32 size, u32 flags)
{
	return size >= offsetof(struct pool_ioc_info, stats) && size <= POOL_IOC_MAX_INFO_SIZE &&
	       IS_ALIGNED(size, sizeof(u64)) && !(flags & ~POOL_IOC_WITH_FILL);
}

/* Drops the reference to @entry before the copy, which user space can stall. */
static int put_and_copy_info(struct pool_entry *entry, void __user *user, size_t size, u32 flags)
{
	struct pool_ioc_info info = { .id = entry->id, .flags = entry->flags & VISIBLE_FLAGS };
	size_t known = min(size, sizeof(info));

	strscpy(info.name, entry->name, sizeof(info.name));
	entry->ops->get_stats(entry, &info.stats);
	if (flags & POOL_IOC_WITH_FILL)
		entry->ops->get_fill(entry, &info.fill);
	pool_entry_put(entry);

	if (copy_to_user(user, &info, known) || clear_user(user + known, size - known))
		return -EFAULT;
	return 0;
}

static int list_pools(struct pool_ioc_list *list)
{
	void __user *user = u64_to_user_ptr(list->infos);
	u32 capacity = list->count;

	if (list->zero || !capacity || !is_valid_info_request(list->info_size, list->flags))
		return -EINVAL;
	if (capacity > POOL_IOC_MAX_BATCH)
		return -E2BIG;

	for (list->count = 0; list->count < capacity; list->count++, user += list->info_size) {
		struct pool_entry *entry = pool_entry_get_next(list->cursor);

		if (!entry)
			break;
		list->cursor = entry->id;
		if (put_and_copy_info(entry, user, list->info_size, list->flags))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

static int get_stats(const struct pool_ioc_stats *stats)
{
	struct pool_entry *entry;

	if (!is_valid_info_request(stats->info_size, stats->flags))
		return -EINVAL;
	entry = pool_entry_get(stats->id);
	if (!entry)
		return -ENOENT;
	return put_and_copy_info(entry, u64_to_user_ptr(stats->info), stats->info_size,
				 stats->flags);
}

static struct pool_entry *get_entry_for_control(u64 id)
{
	if (!capable(CAP_SYS_ADMIN))
		return ERR_PTR(-EPERM);
	return pool_entry_get(id) ?: ERR_PTR(-ENOENT);
}

static int run_control(struct pool_ioc_value *request, pool_control_fn *apply)
{
	struct pool_entry *entry;
	int err;

	if (request->zero)
		return -EINVAL;
	entry = get_entry_for_control(request->id);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	err = apply(entry, &request->value);
	pool_entry_put(entry);
	return err;
}

static int set_fault(const struct pool_ioc_fault *request)
{
	const struct pool_fault fault = {
		.site = request->site,
		.nth = request->nth,
		.per_million = request->per_million,
		.seed = request->seed,
	};
	struct pool_entry *entry;
	int err;

	if (request->zero || request->site > POOL_FAULT_BACKING ||
	    request->per_million > POOL_FAULT_ALWAYS)
		return -EINVAL;
	entry = get_entry_for_control(request->id);
	if (IS_ERR(entry))
		return PTR_ERR(entry);
	err = entry->ops->set_fault(entry, &fault);
	pool_entry_put(entry);
	return err;
}

static int run_scratch_command(struct pool_scratch_set *set, unsigned int cmd,
			       union request *request)
{
	int err = mutex_lock_killable(&set->lock);

	if (err)
		return err;
	if (cmd == POOL_IOC_CREATE)
		err = pool_scratch_create(set, &request->create);
	else if (cmd == POOL_IOC_ALLOC)
		err = pool_scratch_alloc(set, &request->batch);
	else if (cmd == POOL_IOC_FREE)
		err = pool_scratch_free(set, &request->batch);
	else if (request->value.value || request->value.zero)
		err = -EINVAL;
	else
		err = pool_scratch_destroy(set, request->value.id);
	mutex_unlock(&set->lock);
	return err;
}

static int run_command(struct pool_scratch_set *set, unsigned int cmd, union request *request)
{
	switch (cmd) {
	case POOL_IOC_VERSION:
		return get_version(&request->version);
	case POOL_IOC_LIST:
		return list_pools(&request->list);
	case POOL_IOC_STATS:
		return get_stats(&request->stats);
	case POOL_IOC_SHRINK:
		return request->value.value ? -EINVAL :
					      run_control(&request->value, pool_control_shrink);
	case POOL_IOC_VALIDATE:
		return request->value.value ? -EINVAL :
					      run_control(&request->value, pool_control_validate);
	case POOL_IOC_SET_LIMIT:
		return run_control(&request->value, pool_control_set_limit);
	case POOL_IOC_SET_RESERVE:
		return run_control(&request->value, pool_control_set_reserve);
	case POOL_IOC_SET_FAULT:
		return set_fault(&request->fault);
	default:
		return run_scratch_command(set, cmd, request);
	}
}

static bool is_known_command(unsigned int cmd)
{
	static const unsigned int known[] = {
		POOL_IOC_VERSION,  POOL_IOC_LIST,      POOL_IOC_STATS,	     POOL_IOC_SHRINK,
		POOL_IOC_VALIDATE, POOL_IOC_SET_LIMIT, POOL_IOC_SET_RESERVE, POOL_IOC_SET_FAULT,
		POOL_IOC_CREATE,   POOL_IOC_DESTROY,   POOL_IOC_ALLOC,	     POOL_IOC_FREE,
	};

	return _IOC_NR(cmd) < ARRAY_SIZE(known) && cmd == known[_IOC_NR(cmd)];
}

/* VALIDATE is not one of these, because it retires the corrupted slots that it finds. */
static bool is_read_only_command(unsigned int cmd)
{
	return cmd == POOL_IOC_VERSION || cmd == POOL_IOC_LIST || cmd == POOL_IOC_STATS;
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	bool has_reply = _IOC_DIR(cmd) & _IOC_READ;
	void __user *user = (void __user *)arg;
	size_t size = _IOC_SIZE(cmd);
	union request request;
	int err;

	if (size > sizeof(request) || !is_known_command(cmd))
		return -ENOTTY;
	if (!(file->f_mode & FMODE_WRITE) && !is_read_only_command(cmd))
		return -EBADF;
	memset(&request, 0, sizeof(request));
	if ((_IOC_DIR(cmd) & _IOC_WRITE) && copy_from_user(&request, user, size))
		return -EFAULT;
	/* Fail before the command has any effect if the reply cannot be written. */
	if (has_reply && copy_to_user(user, &request, size))
		return -EFAULT;

	err = run_command(file->private_data, cmd, &request);
	if (!err && has_reply && copy_to_user(user, &request, size))
		return -EFAULT;
	return err;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct pool_scratch_set *set = kmalloc(sizeof(*set), POOL_GFP_NO_OOM_ACCOUNT);

	if (!set)
		return -ENOMEM;
	pool_scratch_set_init(set);
	file->private_data = set;
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	pool_scratch_set_destroy(file->private_data);
	kfree(file->private_data);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	/* Not "pool": LVM creates /dev/NAME for a volume group, and that is a common name. */
	.name = "pool-control",
	.fops = &device_fops,
	.mode = 0600,
};

int pool_ioctl_init(void)
{
	return misc_register(&device);
}

void pool_ioctl_exit(void)
{
	misc_deregister(&device);
}
