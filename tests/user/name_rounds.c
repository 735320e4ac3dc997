// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: name_rounds ROUNDS
 *
 * Create and destroy a pool of one name, repeatedly, with its debugfs file
 * held open from the first round and from the last.
 */
#include "device.h"

int main(int argc, char **argv)
{
	int fd = open_device(), first = -1, previous = -1;
	char text[4096], expected[32];

	for (int round = 1; argc > 1 && round <= atoi(argv[1]); round++) {
		__u64 id = create_pool(fd, "again", round);
		int file = open("/sys/kernel/debug/pool/again/stats", O_RDONLY);
		ssize_t length = read(file, text, sizeof(text) - 1);

		if (length < 0)
			err(1, "round %d: the new pool's file", round);
		text[length] = '\0';
		sprintf(expected, "\nobject_size %d\n", round);
		if (!strstr(text, expected))
			errx(1, "round %d: the statistics lack object_size %d", round, round);
		if (pread(first, text, 1, 0) >= 0 || pread(previous, text, 1, 0) >= 0)
			errx(1, "round %d: read a destroyed pool's statistics", round);

		if (destroy_pool(fd, id))
			err(1, "round %d: destroy", round);
		if (round == 1)
			first = dup(file);
		close(previous);
		previous = file;
	}
	return first < 0;
}
