// SPDX-License-Identifier: GPL-2.0
/* Reading the kernel log. */
#include "support.h"

struct kmsg_dump_iter mark_log(void)
{
	struct kmsg_dump_iter mark;

	kmsg_dump_rewind(&mark);
	mark.cur_seq = mark.next_seq;
	return mark;
}

unsigned int count_log_lines(struct kmsg_dump_iter mark, const char *text)
{
	unsigned int count = 0;
	char line[256];
	size_t length;

	while (kmsg_dump_get_line(&mark, false, line, sizeof(line), &length))
		count += !!strnstr(line, text, length);
	return count;
}
