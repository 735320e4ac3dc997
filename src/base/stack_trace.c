// SPDX-License-Identifier: GPL-2.0
/* Saving and printing the stack trace of an allocation or a free. */
#include <linux/kallsyms.h>
#include <linux/stacktrace.h>

#include "base/compat.h"
#include "base/gfp.h"

/* Includes the frames of this module. */
#define MAX_FRAMES 16

void pool_init_stack_depot(void)
{
	int err = IS_ENABLED(CONFIG_STACKDEPOT) ? stack_depot_init() : 0;

	if (err)
		pr_warn_once("pool: stack_depot_init() returned %d; reports have no stacks\n", err);
}

/* Save the stack from @caller up. Allocates only if @gfp and the context allow it. */
noinline depot_stack_handle_t pool_save_stack(unsigned long caller, gfp_t gfp)
{
	depot_stack_handle_t stack = 0;
#ifdef CONFIG_STACKDEPOT
	unsigned long frames[MAX_FRAMES];
	unsigned int count = stack_trace_save(frames, ARRAY_SIZE(frames), 1), first = 0;

	/* Some unwinders find nothing without frame pointers. */
	if (!count)
		frames[count++] = caller;
	while (first < count && frames[first] != caller)
		first++;
	if (first == count)
		first = 0;

	pool_enter_allocator();
	stack = stack_depot_save_flags(frames + first, count - first, pool_gfp_for_stack_depot(gfp),
				       pool_may_grow(gfp) ? STACK_DEPOT_FLAG_CAN_ALLOC : 0);
	pool_exit_allocator();
#endif
	return stack;
}

void pool_print_line(struct seq_file *out, const char *format, ...)
{
	struct va_format line = { .fmt = format };
	va_list args;

	va_start(args, format);
	line.va = &args;
	if (out)
		seq_printf(out, "%pV\n", &line);
	else
		pr_err("%pV\n", &line);
	va_end(args);
}

void pool_print_stack(struct seq_file *out, depot_stack_handle_t stack)
{
	char symbol[KSYM_SYMBOL_LEN];
	unsigned long *frames;
	unsigned int count = 0;

	if (IS_ENABLED(CONFIG_STACKDEPOT) && stack)
		count = stack_depot_fetch(stack, &frames);
	if (!count)
		pool_print_line(out, "  (no stack)");
	for (unsigned int i = 0; i < count; i++) {
		/* %pS prints the raw address if there is no symbol. */
		snprintf(symbol, sizeof(symbol), "%pS", (void *)frames[i]);
		pool_print_line(out, "  %s",
				str_has_prefix(symbol, "0x") ? "(unloaded code)" : symbol);
	}
}
