// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: ioctl_fuzz SEED CALLS
 *
 * Threads share descriptors, ids and handles, and send valid requests of which
 * some have a corrupted word. Fails on an errno that pool(4) does not list, on a
 * damaged pool, on anything like a kernel address in a reply, and if some
 * command never succeeded.
 */
#include "device.h"

#include <pthread.h>
#include <stdatomic.h>

constexpr unsigned int THREADS = 4;
constexpr unsigned int SLOTS = 8;
constexpr unsigned int BATCH = 32;

static const unsigned long commands[] = {
	POOL_IOC_VERSION,  POOL_IOC_LIST,      POOL_IOC_STATS,	     POOL_IOC_SHRINK,
	POOL_IOC_VALIDATE, POOL_IOC_SET_LIMIT, POOL_IOC_SET_RESERVE, POOL_IOC_SET_FAULT,
	POOL_IOC_CREATE,   POOL_IOC_DESTROY,   POOL_IOC_ALLOC,	     POOL_IOC_FREE,
};

static struct slot {
	atomic_ullong id;
	atomic_ullong handles[BATCH];
	atomic_uint nr_handles;
} slots[SLOTS];

static atomic_ulong successes[COUNT_OF(commands)];
static atomic_ullong listed_id;
static unsigned long call_count;
static int fds[2];

union request {
	struct pool_ioc_list list;
	struct pool_ioc_stats stats;
	struct pool_ioc_value value;
	struct pool_ioc_fault fault;
	struct pool_ioc_create create;
	struct pool_ioc_batch batch;
	__u32 words[sizeof(struct pool_ioc_create) / 4];
};

/* Large enough for the output that a corrupted count or size requests. */
static thread_local __u64 buffer[16 * POOL_IOC_MAX_BATCH];
static thread_local unsigned int seed;

static unsigned int get_random_below(unsigned int bound)
{
	return rand_r(&seed) % bound;
}

static void build_request(unsigned long command, struct slot *slot, union request *request)
{
	constexpr __u32 size = sizeof(struct pool_ioc_info);
	__u64 id = get_random_below(8) ? slot->id : listed_id, address = (uintptr_t)buffer;

	memset(request, 0, sizeof(*request));
	request->value.id = id;
	switch (command) {
	case POOL_IOC_LIST:
		request->list = (struct pool_ioc_list){ id * get_random_below(2), address, size,
							get_random_below(2),	  4,	   0 };
		break;
	case POOL_IOC_STATS:
		request->stats = (struct pool_ioc_stats){ id, address, size, get_random_below(2) };
		break;
	case POOL_IOC_SET_LIMIT:
	case POOL_IOC_SET_RESERVE:
		request->value.value = get_random_below(2) * get_random_below(100);
		break;
	case POOL_IOC_SET_FAULT:
		request->fault = (struct pool_ioc_fault){
			id,
			get_random_below(3),
			get_random_below(9),
			get_random_below(100000),
			.seed = 1,
		};
		break;
	case POOL_IOC_CREATE:
		request->create = (struct pool_ioc_create){
			"fuzz",
			1 + get_random_below(1 << get_random_below(15)),
			(1 << get_random_below(8)) / 2,
			get_random_below(16),
			.reserve = get_random_below(2) * get_random_below(9),
			.limit = get_random_below(2) * get_random_below(200),
		};
		break;
	case POOL_IOC_ALLOC:
		request->batch =
			(struct pool_ioc_batch){ id, address, get_random_below(BATCH + 1), 0 };
		break;
	case POOL_IOC_FREE:
		request->batch = (struct pool_ioc_batch){ id, address, slot->nr_handles, 0 };
		for (unsigned int i = 0; i < BATCH; i++)
			buffer[i] = slot->handles[i];
		break;
	}
}

static void corrupt_request(unsigned long command, union request *request)
{
	static const __u32 values[] = { 0, 1, 3, 255, 4096, 4097, 1 << 20, 1U << 31, -1U };
	unsigned int word = get_random_below(_IOC_SIZE(command) / 4);
	bool has_pointer = request->batch.handles == (uintptr_t)buffer;

	/* Half of a pointer could still point into this program. */
	if (has_pointer && word / 2 == 1)
		request->batch.handles = get_random_below(2) ? 8 : -4096ULL;
	else
		request->words[word] = values[get_random_below(COUNT_OF(values))];
}

static void check_no_address(const __u64 *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (words[i] >> 48 == 0xffff)
			errx(1, "reply word %zu is %#llx, a kernel address", i, words[i]);
}

static void record_success(unsigned long command, struct slot *slot, int fd, union request *request)
{
	struct pool_ioc_info *info = (struct pool_ioc_info *)buffer;

	if (command == POOL_IOC_CREATE) {
		destroy_pool(fd, atomic_exchange(&slot->id, request->create.id));
	} else if (command == POOL_IOC_ALLOC && request->batch.count <= BATCH) {
		check_no_address(buffer, request->batch.count);
		for (unsigned int i = 0; i < BATCH; i++)
			slot->handles[i] = buffer[i];
		slot->nr_handles = request->batch.count;
	} else if (command == POOL_IOC_STATS || (command == POOL_IOC_LIST && request->list.count)) {
		check_no_address(buffer, sizeof(*info) / 8);
		listed_id = info->id;
	}
}

static bool is_documented(int error)
{
	static const int errors[] = {
		0, E2BIG, EACCES, EDQUOT, EFAULT, EINVAL, ENOENT, ENOMEM, ENOSPC, EPERM, ERANGE,
	};

	for (size_t i = 0; i < COUNT_OF(errors); i++)
		if (error == errors[i])
			return true;
	return false;
}

static void *run_fuzzer(void *initial_seed)
{
	seed = (uintptr_t)initial_seed;
	for (unsigned long n = 0; n < call_count / THREADS; n++) {
		unsigned int command_index = get_random_below(2) ?
						     get_random_below(COUNT_OF(commands)) :
						     10 + get_random_below(2);
		unsigned int index = get_random_below(SLOTS);
		int error, fd = fds[(index + !get_random_below(16)) % 2];
		unsigned long command = commands[command_index];
		union request request;

		build_request(command, &slots[index], &request);
		if (!get_random_below(4))
			corrupt_request(command, &request);
		error = call_ioctl(fd, command, &request);
		if (!is_documented(error))
			errx(1, "command %u: %s", command_index, strerror(error));
		if (!error) {
			successes[command_index]++;
			record_success(command, &slots[index], fd, &request);
		}
	}
	return nullptr;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc != 3)
		errx(2, "usage: ioctl_fuzz SEED CALLS");
	call_count = atol(argv[2]);
	fds[0] = open_device();
	fds[1] = open_device();
	for (uintptr_t i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], nullptr, run_fuzzer,
				   (void *)(atol(argv[1]) * THREADS + i)))
			errx(1, "cannot create thread %zu", (size_t)i);
	for (unsigned int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);

	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (!successes[i])
			errx(1, "command %zu never succeeded", i);
	return 0;
}
