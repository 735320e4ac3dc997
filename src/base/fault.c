// SPDX-License-Identifier: GPL-2.0
/* Fault injection that does not depend on CONFIG_FAULT_INJECTION. */
#include <linux/jhash.h>

#include "base/base.h"

/* Returns 0, or -EINVAL with the cause in the log. A NULL @config is valid. */
int pool_check_fault(const char *name, const struct pool_fault *config)
{
	if (config && (unsigned int)config->site > POOL_FAULT_BACKING)
		return pool_einval(name, "fault.site %u is unknown", config->site);
	if (config && config->per_million > POOL_FAULT_ALWAYS)
		return pool_einval(name, "fault.per_million %u exceeds %u", config->per_million,
				   POOL_FAULT_ALWAYS);
	return 0;
}

/* A NULL @config turns injection off. The caller serializes calls. */
void pool_fault_configure(struct pool_fault_state *state, const struct pool_fault *config)
{
	static const struct pool_fault disabled;

	config = config ?: &disabled;
	atomic_set(&state->attempts, 0);
	WRITE_ONCE(state->config.nth, config->nth);
	WRITE_ONCE(state->config.per_million, config->per_million);
	WRITE_ONCE(state->config.seed, config->seed);
	WRITE_ONCE(state->config.site, config->site);
}

/* The result depends only on the seed and the attempt's number, so that runs are repeatable. */
bool pool_fault_next_attempt_fails(struct pool_fault_state *state)
{
	u32 attempt = atomic_inc_return(&state->attempts);

	return (attempt && attempt == READ_ONCE(state->config.nth)) ||
	       reciprocal_scale(jhash_1word(attempt, READ_ONCE(state->config.seed)),
				POOL_FAULT_ALWAYS) < READ_ONCE(state->config.per_million);
}
