// SPDX-License-Identifier: GPL-2.0
/* poolctl shrink, check and set. */
#include "poolctl.h"

typedef bool action_fn(const struct pool_ioc_info *pool, const struct options *options);

static const char *describe_error(int error)
{
	switch (error) {
	case EPERM:
		return "no permission: this needs CAP_SYS_ADMIN";
	case EACCES:
		return "its owner asked for a larger one";
	case ENOENT:
		return "no such pool any more";
	case EOPNOTSUPP:
		return "this kind of pool has no such setting";
	case ERANGE:
		return "it is too large for this kernel";
	case EDQUOT:
		return "scratch pools may take only a quarter of memory together";
	case ENOMEM:
		return "not enough memory; a reserve may take at most half of memory";
	case EINVAL:
		return "the pool does not take that value";
	case EUCLEAN:
		return "it is damaged; see dmesg";
	default:
		return strerror(error);
	}
}

/* @operation completes "cannot ..." in the warning. Sets errno. */
static bool call_or_warn(const struct pool_ioc_info *pool, const char *operation,
			 unsigned long command, void *request)
{
	int error = device_call(command, request);

	if (error)
		warnx("%s: cannot %s: %s", pool->name, operation, describe_error(error));
	errno = error;
	return !error;
}

/* With --all, a pool that is destroyed concurrently (ENOENT) is not an error. */
static int apply_to_pools(const struct options *options, action_fn *action)
{
	int status = EXIT_SUCCESS;
	struct rows rows;

	device_open(POOL_IOC_FEATURE_STATS | POOL_IOC_FEATURE_STEERING);
	rows = select_pools(options, true);
	for (size_t i = 0; i < rows.count; i++)
		if (!action(&rows.items[i].info, options) && !(options->all && errno == ENOENT))
			status = EXIT_FAILURE;
	free(rows.items);
	return status;
}

static bool shrink_pool(const struct pool_ioc_info *pool, const struct options *options)
{
	struct pool_ioc_value request = { .id = pool->id };

	if (!call_or_warn(pool, "shrink it", POOL_IOC_SHRINK, &request))
		return false;
	printf("%s: gave back %s\n", pool->name, format_bytes(request.value, options->bytes).chars);
	return true;
}

int run_shrink(const struct options *options)
{
	return apply_to_pools(options, shrink_pool);
}

static bool check_pool(const struct pool_ioc_info *pool, const struct options *)
{
	struct pool_ioc_value request = { .id = pool->id };

	if (!call_or_warn(pool, "pass the check", POOL_IOC_VALIDATE, &request))
		return false;
	printf("%s: ok\n", pool->name);
	return true;
}

int run_check(const struct options *options)
{
	return apply_to_pools(options, check_pool);
}

static bool set_bound(const struct pool_ioc_info *pool, const char *name, unsigned long command,
		      __u64 value)
{
	struct pool_ioc_value request = { .id = pool->id, .value = value };
	struct text operation;

	snprintf(operation.chars, sizeof(operation.chars), "set the %s to %llu", name, value);
	return value == UNSET || call_or_warn(pool, operation.chars, command, &request);
}

static bool set_limit(const struct pool_ioc_info *pool, __u64 limit)
{
	return set_bound(pool, "limit", POOL_IOC_SET_LIMIT, limit);
}

static bool set_reserve(const struct pool_ioc_info *pool, __u64 reserve)
{
	return set_bound(pool, "reserve", POOL_IOC_SET_RESERVE, reserve);
}

/* Order the two calls so that reserve <= limit holds after each. */
static bool set_bounds(const struct pool_ioc_info *pool, const struct options *options)
{
	__u64 reserve = options->reserve == UNSET ? pool->stats.reserve : options->reserve;
	__u64 limit = options->limit == UNSET ? pool->stats.limit : options->limit;

	if (options->limit == UNSET && options->reserve == UNSET)
		return true;
	if (limit && reserve > limit) {
		warnx("%s: reserve %llu exceeds limit %llu", pool->name, reserve, limit);
		return false;
	}
	if (!pool->stats.limit || reserve <= pool->stats.limit)
		return set_reserve(pool, options->reserve) && set_limit(pool, options->limit);

	if (!set_limit(pool, limit))
		return false;
	if (set_reserve(pool, reserve))
		return true;
	set_limit(pool, pool->stats.limit);
	return false;
}

static bool set_pool(const struct pool_ioc_info *pool, const struct options *options)
{
	struct pool_ioc_fault fault = {
		.id = pool->id,
		.site = options->fault_site,
		.nth = options->fault_nth,
		.per_million = options->fault_per_million,
		.seed = options->fault_seed,
	};

	return set_bounds(pool, options) &&
	       (options->fault_site == UNSET ||
		call_or_warn(pool, "inject faults", POOL_IOC_SET_FAULT, &fault));
}

int run_set(const struct options *options)
{
	bool has_site = options->fault_site != UNSET && options->fault_site != POOL_IOC_FAULT_NONE;
	bool has_trigger = options->fault_nth || options->fault_per_million;

	if (has_site && !has_trigger)
		errx(EXIT_USAGE, "--fault needs --nth or --percent");
	if (!has_site && (has_trigger || options->fault_seed))
		errx(EXIT_USAGE, "--nth, --percent and --seed need --fault calls or backing");
	if (options->limit == UNSET && options->reserve == UNSET && options->fault_site == UNSET)
		errx(EXIT_USAGE, "nothing to set: give --limit, --reserve or --fault");
	return apply_to_pools(options, set_pool);
}
