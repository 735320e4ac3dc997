// SPDX-License-Identifier: GPL-2.0
/* Usage: bind_memory NODE COMMAND... Runs COMMAND with the policy MPOL_BIND for NODE. */
#define _GNU_SOURCE
#include <err.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	unsigned long node_mask;

	if (argc < 3)
		errx(2, "usage: bind_memory NODE COMMAND...");
	node_mask = 1UL << atoi(argv[1]);
	if (syscall(SYS_set_mempolicy, MPOL_BIND, &node_mask, ULONG_WIDTH))
		err(1, "set_mempolicy");
	execvp(argv[2], argv + 2);
	err(1, "%s", argv[2]);
}
