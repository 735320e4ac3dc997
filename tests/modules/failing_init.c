// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the nth allocation of pool.ko's init function. /proc/self/fail-nth would
 * also count the module loader's, and the loader warns when some of those fail.
 */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/sched.h>

static unsigned int nth;
module_param(nth, uint, 0600);
MODULE_PARM_DESC(nth, "Which allocation fails");

static bool injected;
module_param(injected, bool, 0400);
MODULE_PARM_DESC(injected, "Whether the last load reached the nth allocation");

static int (*real_init)(void);

static int init_with_fault(void)
{
#ifdef CONFIG_FAULT_INJECTION
	int err;

	current->fail_nth = nth;
	err = real_init();
	injected = !current->fail_nth;
	current->fail_nth = 0;
	return err;
#else
	return -EOPNOTSUPP;
#endif
}

static int wrap_init(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;

	if (state == MODULE_STATE_COMING && !strcmp(module->name, "pool")) {
		real_init = module->init;
		module->init = init_with_fault;
	}
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = wrap_init };
module_driver(notifier, register_module_notifier, unregister_module_notifier);

MODULE_DESCRIPTION("Fails an allocation while pool.ko starts");
MODULE_LICENSE("GPL");
