// SPDX-License-Identifier: GPL-2.0
/* Validating a pool's options, and the module parameters that add flags to them. */

#include <linux/moduleparam.h>

#include "base/instrumentation.h"
#include "core/core.h"
#include "registry/debug_param.h"
#include "registry/input.h"

static bool passthrough, passthrough_is_set;

static int set_passthrough(const char *value, const struct kernel_param *param)
{
	passthrough_is_set = true;
	return pool_param_set_bool(value, param);
}

static const struct kernel_param_ops passthrough_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_passthrough,
	.get = param_get_bool,
};
module_param_cb(passthrough, &passthrough_ops, &passthrough, 0644);
MODULE_PARM_DESC(passthrough,
		 "New pools take each object from slab (default: on in debugging kernels)");

void __init pool_options_init(void)
{
	if (!passthrough_is_set)
		passthrough = pool_kernel_checks_slab_objects();
}

static bool is_selected_for_debug(const char *name)
{
	if (!pool_debug_param_matches(name))
		return false;
	pr_info_ratelimited("pool \"%s\": debug= enables POOL_DEBUG\n", name);
	return true;
}

/* Slab checks its own objects, if no magazine hides the calls from it. */
static unsigned int resolve_slab_flags(const char *name, unsigned int flags)
{
	if (READ_ONCE(passthrough) && !(flags & POOL_NATIVE))
		flags |= POOL_SLAB_UNCACHED;
	if ((flags & POOL_DEBUG) || is_selected_for_debug(name))
		flags |= POOL_SLAB_UNCACHED | POOL_SLAB_CHECKED;
	return flags & ~POOL_DEBUG;
}

/*
 * Add the flags that the module parameters select. @name is sanitized, and @flags includes
 * POOL_IS_REGION. May sleep.
 */
unsigned int pool_resolve_flags(const char *name, unsigned int flags)
{
	/* Both modes take locks in every call. */
	if (flags & POOL_NMI_SAFE) {
		if (pool_debug_param_matches(name))
			pool_err(name, "debug= does not apply to a pool with POOL_NMI_SAFE");
		return flags;
	}
	if (flags & POOL_SLAB)
		return resolve_slab_flags(name, flags);
	if (READ_ONCE(passthrough) && !(flags & POOL_NATIVE)) {
		if (!(flags & (POOL_TYPESAFE_BY_RCU | POOL_IS_REGION | POOL_IS_DMA)))
			flags |= POOL_PASSTHROUGH;
		else if (pool_has_sanitizer())
			flags |= POOL_DEBUG;
	}
	if (is_selected_for_debug(name))
		flags |= POOL_DEBUG;
	if (flags & POOL_DEBUG)
		pool_init_stack_depot();
	return flags;
}

static int check_flags(const char *name, unsigned int flags)
{
	const unsigned int known = POOL_KMALLOC | POOL_HWCACHE_ALIGN | POOL_TYPESAFE_BY_RCU |
				   POOL_DEBUG | POOL_PASSTHROUGH | POOL_NATIVE | POOL_SLAB |
				   POOL_NMI_SAFE;

	if (flags & ~known)
		return pool_einval(name, "flags %#x has unknown bits %#x", flags, flags & ~known);
	if ((flags & POOL_PASSTHROUGH) && (flags & (POOL_NATIVE | POOL_TYPESAFE_BY_RCU)))
		return pool_einval(name, "flags %#x: POOL_PASSTHROUGH conflicts with %s", flags,
				   flags & POOL_NATIVE ? "POOL_NATIVE" : "POOL_TYPESAFE_BY_RCU");
	return 0;
}

static int check_region(const char *name, const struct pool_opts *opts)
{
	if (!opts->region != !opts->region_size)
		return pool_einval(name, "region %p and region_size %zu must be given together",
				   opts->region, opts->region_size);
	if (opts->region && (opts->flags & (POOL_KMALLOC | POOL_PASSTHROUGH)))
		return pool_einval(name, "flags %#x: a region conflicts with %s", opts->flags,
				   opts->flags & POOL_KMALLOC ? "POOL_KMALLOC" :
								"POOL_PASSTHROUGH");
	if ((unsigned long)opts->region + opts->region_size < opts->region_size)
		return pool_einval(name,
				   "region %p with region_size %zu wraps around the address space",
				   opts->region, opts->region_size);
	return 0;
}

static int check_slab(const char *name, size_t size, const struct pool_opts *opts)
{
	if (!(opts->flags & POOL_SLAB)) {
		if (opts->useroffset || opts->usersize)
			return pool_einval(name, "useroffset %u and usersize %u need POOL_SLAB",
					   opts->useroffset, opts->usersize);
		return 0;
	}
	if (opts->region || (opts->flags & (POOL_KMALLOC | POOL_PASSTHROUGH)))
		return pool_einval(name, "flags %#x: POOL_SLAB conflicts with %s", opts->flags,
				   opts->region ? "a region" : "another backing");
	/* They would run on an object that slab has reused under a reader. */
	if ((opts->flags & POOL_TYPESAFE_BY_RCU) && (opts->ctor || opts->dtor))
		return pool_einval(name, "flags %#x: a type-safe POOL_SLAB takes no ctor or dtor",
				   opts->flags);
	if (opts->usersize ? (u64)opts->useroffset + opts->usersize > size : opts->useroffset)
		return pool_einval(name, "useroffset %u and usersize %u are no part of size %zu",
				   opts->useroffset, opts->usersize, size);
	return 0;
}

static int check_nmi_safe(const char *name, size_t size, const struct pool_opts *opts)
{
	const unsigned int compatible = POOL_NMI_SAFE | POOL_KMALLOC | POOL_HWCACHE_ALIGN |
					POOL_TYPESAFE_BY_RCU | POOL_NATIVE;

	if (!(opts->flags & POOL_NMI_SAFE))
		return 0;
	if (IS_ENABLED(CONFIG_HAVE_NMI) &&
	    (!IS_ENABLED(CONFIG_ARCH_HAVE_NMI_SAFE_CMPXCHG) || IS_ENABLED(CONFIG_GENERIC_ATOMIC64)))
		return pool_einval(name, "POOL_NMI_SAFE needs atomic operations that take no lock");
	if (opts->flags & ~compatible)
		return pool_einval(name, "flags %#x: POOL_NMI_SAFE conflicts with bits %#x",
				   opts->flags, opts->flags & ~compatible);
	if (opts->region)
		return pool_einval(name, "flags %#x: a region conflicts with POOL_NMI_SAFE",
				   opts->flags);
	if (size > POOL_NMI_MAX_SIZE)
		return pool_einval(name, "size %zu exceeds %zu, the maximum with POOL_NMI_SAFE",
				   size, POOL_NMI_MAX_SIZE);
	return 0;
}

/* Check a client's options. Returns 0, or -EINVAL with the cause in the log. */
int pool_check_opts(const char *name, size_t size, const struct pool_opts *opts)
{
	if (!size || size > POOL_MAX_SIZE)
		return pool_einval(name, "size %zu is not between 1 and %u", size, POOL_MAX_SIZE);
	if (opts->align && !is_power_of_2(opts->align))
		return pool_einval(name, "align %zu is not a power of two", opts->align);
	if (opts->align > POOL_MAX_SIZE)
		return pool_einval(name, "align %zu exceeds %u", opts->align, POOL_MAX_SIZE);
	if (opts->limit && opts->reserve > opts->limit)
		return pool_einval(name, "reserve %lu exceeds limit %lu", opts->reserve,
				   opts->limit);
	return check_flags(name, opts->flags)		    ?:
		       check_nmi_safe(name, size, opts)	    ?:
		       pool_check_fault(name, &opts->fault) ?:
		       check_region(name, opts)		    ?:
							      check_slab(name, size, opts);
}
