// SPDX-License-Identifier: GPL-2.0
/* NMIs, sent to the CPU that last began a burst on a pool with POOL_NMI_SAFE. */
#include <linux/delay.h>

#include "tests/modules/nmi_source.h"
#include "torture.h"

#define NMIS_PER_ROUND 8

static struct allocator *target_allocator;
static int target_cpu;
static bool has_nmi_source;

void select_nmi_target(struct allocator *allocator)
{
	if (!(allocator->config->flags & POOL_NMI_SAFE))
		return;
	WRITE_ONCE(target_allocator, allocator);
	WRITE_ONCE(target_cpu, raw_smp_processor_id());
}

static void use_allocator_in_nmi(struct pt_regs *regs, void *rng)
{
	count_event(EVENT_nmi_allocs, run_interrupt_step(READ_ONCE(target_allocator), rng));
}

void send_nmis(struct allocator *unused, struct rnd_state *rng)
{
	for (unsigned int i = 0; i < NMIS_PER_ROUND && READ_ONCE(target_allocator); i++) {
		run_in_nmi(READ_ONCE(target_cpu), use_allocator_in_nmi, rng);
		udelay(pick_below(rng, 100));
	}
}

void start_nmis(void)
{
	has_nmi_source = !start_nmi_source();
}

void stop_nmis(void)
{
	if (has_nmi_source)
		stop_nmi_source();
}
