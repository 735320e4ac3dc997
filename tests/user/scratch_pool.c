// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: scratch_pool NAME SIZE COUNT KEEP
 *
 * Create a pool, allocate COUNT objects and free all but each KEEPth. Then print
 * the id of a background process that holds the pool until it is killed.
 */
#include "device.h"

int main(int argc, char **argv)
{
	int fd = open_device();
	__u64 id, *handles;
	long count, batch;
	pid_t holder;

	if (argc != 5)
		errx(2, "usage: scratch_pool NAME SIZE COUNT KEEP");
	id = create_pool(fd, argv[1], atol(argv[2]));
	count = atol(argv[3]);
	handles = calloc(count, sizeof(*handles));
	if (!handles)
		err(1, "cannot allocate handles for COUNT %ld", count);
	for (long i = 0; i < count; i += batch) {
		batch = count - i < 256 ? count - i : 256;
		if (call_batch(fd, POOL_IOC_ALLOC, id, handles + i, batch))
			err(1, "object %ld: alloc", i);
	}
	for (long i = 0; i < count; i++)
		if (i % atol(argv[4]) && call_batch(fd, POOL_IOC_FREE, id, handles + i, 1))
			err(1, "object %ld: free", i);

	holder = fork();
	if (holder)
		return printf("%d\n", holder) < 0;
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	return pause();
}
