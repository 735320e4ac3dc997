// SPDX-License-Identifier: GPL-2.0
/* The control operations, which debugfs and the ioctl share. */
#include "registry/control.h"

int pool_control_shrink(struct pool_entry *entry, u64 *value)
{
	*value = entry->ops->shrink(entry);
	return 0;
}

int pool_control_validate(struct pool_entry *entry, u64 *value)
{
	return entry->ops->validate(entry);
}

int pool_control_set_limit(struct pool_entry *entry, u64 *value)
{
	if (!entry->ops->set_limit)
		return -EOPNOTSUPP;
	if (*value > LONG_MAX)
		return -ERANGE;
	return entry->ops->set_limit(entry, *value);
}

int pool_control_set_reserve(struct pool_entry *entry, u64 *value)
{
	int err;

	if (!entry->ops->set_reserve)
		return -EOPNOTSUPP;
	if (*value > LONG_MAX)
		return -ERANGE;
	err = (entry->set_reserve_hook ?: entry->ops->set_reserve)(entry, *value);
	/* No capability permits a reserve below the owner's, so this is not -EPERM. */
	return err == -EPERM ? -EACCES : err;
}
