// SPDX-License-Identifier: GPL-2.0
/* The workloads that run in workload.ko. */
#include "workload.h"

static int command_fd;

static void send_command(const char *verb, unsigned int number)
{
	if (dprintf(command_fd, "%s %u", verb, number) < 0)
		err(1, "%s %u", verb, number);
}

static void set_keys(const struct input *input)
{
	command_fd = open_file("/sys/module/workload/parameters/run", O_WRONLY);
	send_command("count", input->count);
	if (input->scattered)
		send_command("shuffle", input->seed);
}

static void fill_structure(void)
{
	send_command("fill", 0);
}

static void release_structure(void)
{
	send_command("release", 0);
}

static void run_rounds(unsigned int count)
{
	send_command("rounds", count);
}

const struct workload module_workload = { set_keys, fill_structure, release_structure, run_rounds };
