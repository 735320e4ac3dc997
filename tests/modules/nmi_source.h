/* SPDX-License-Identifier: GPL-2.0 */
/* Real NMIs, sent through the local APIC of x86. One task at a time may send. */
#ifndef POOL_TEST_NMI_SOURCE_H
#define POOL_TEST_NMI_SOURCE_H

#include <linux/smp.h>

typedef void nmi_callback_t(struct pt_regs *regs, void *arg);

#ifdef CONFIG_X86_LOCAL_APIC
#include <linux/nmi.h>
#include <asm/apic.h>

static struct {
	nmi_callback_t *callback;
	void *arg;
	int cpu;
} nmi_call;

static int handle_nmi(unsigned int type, struct pt_regs *regs)
{
	nmi_callback_t *callback = smp_load_acquire(&nmi_call.callback); /* see run_in_nmi() */

	if (!callback || READ_ONCE(nmi_call.cpu) != smp_processor_id())
		return NMI_DONE;
	callback(regs, nmi_call.arg);
	smp_store_release(&nmi_call.callback, NULL); /* publishes the results */
	return NMI_HANDLED;
}

static inline int start_nmi_source(void)
{
	return register_nmi_handler(NMI_LOCAL, handle_nmi, 0, KBUILD_MODNAME);
}

static inline void stop_nmi_source(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

/* Run @callback in an NMI on @cpu, and wait for it. Does nothing if @cpu is offline. */
static inline void run_in_nmi(int cpu, nmi_callback_t *callback, void *arg)
{
	/* This also keeps @cpu online. */
	guard(preempt)();
	if (!cpu_online(cpu))
		return;
	nmi_call.arg = arg;
	WRITE_ONCE(nmi_call.cpu, cpu);
	smp_store_mb(nmi_call.callback, callback); /* x86 orders the stores above before it */
	apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
	smp_cond_load_acquire(&nmi_call.callback, !VAL);
}
#else
static inline int start_nmi_source(void)
{
	return -EOPNOTSUPP;
}

static inline void stop_nmi_source(void)
{
}

static inline void run_in_nmi(int cpu, nmi_callback_t *callback, void *arg)
{
}
#endif

#endif
