/* SPDX-License-Identifier: GPL-2.0 */
/* The parameter "run", to which a scenario writes pairs of a verb and a number. */
#ifndef POOL_TEST_VERBS_H
#define POOL_TEST_VERBS_H

#include <linux/module.h>

struct verb {
	const char *name;
	int (*run)(unsigned long number);
};

/* @verbs ends with an empty entry. */
#define DEFINE_RUN_PARAMETER(verbs)                                     \
	module_param_call(run, run_verbs, NULL, (void *)(verbs), 0200); \
	MODULE_PARM_DESC(run, "Verbs, each with a number")

/* The verbs run in the writer's task, and the first error is the result of the write. */
static int run_verbs(const char *line, const struct kernel_param *param)
{
	unsigned long number;
	int length, err = 0;
	char name[32];

	for (; !err && sscanf(line, " %31s %lu%n", name, &number, &length) == 2; line += length) {
		err = -EINVAL;
		for (const struct verb *verb = param->arg; verb->name; verb++)
			if (!strcmp(name, verb->name))
				err = verb->run(number);
	}
	return err ?: *skip_spaces(line) ? -EINVAL : 0;
}

#endif
