/* SPDX-License-Identifier: GPL-2.0 */
/* Fixtures. Whatever they create is released, newest first, when the case ends. */
#ifndef POOL_TEST_SUPPORT_H
#define POOL_TEST_SUPPORT_H

#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/kmsg_dump.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/prandom.h>

#include "pool.h"
#include "src/core/testing.h"
#include "../splat.h"

/* Not GFP_NOWAIT, which warns on older kernels. */
#define GFP_NOWAIT_NOWARN (GFP_NOWAIT | __GFP_NOWARN)

/* An iteration count, reduced where every memory access is checked. */
#define ROUNDS(n) ((n) / (IS_ENABLED(CONFIG_KASAN) || IS_ENABLED(CONFIG_KCSAN) ? 10 : 1))

/* Sufficient for any expected event on the slowest guest. */
#define TEST_TIMEOUT (30 * HZ)

/* Whether @condition becomes true within @timeout jiffies. */
/* clang-format off */
#define wait_until(timeout, condition) ({				\
	unsigned long end__ = jiffies + (timeout);			\
	bool met__;							\
									\
	while (!(met__ = (condition)) && time_before(jiffies, end__))	\
		schedule_timeout_uninterruptible(1);			\
	met__;								\
})
/* clang-format on */

#define EXPECT_BEFORE_TIMEOUT(test, condition) \
	KUNIT_EXPECT_TRUE_MSG(test, wait_until(TEST_TIMEOUT, condition), #condition)

/* Report that some checks of the case cannot run on this kernel. The others still can fail it. */
void mark_partly_skipped(struct kunit *test, const char *reason);

void add_cleanup(struct kunit *test, void (*cleanup)(void *arg), void *arg);
void *alloc_test_memory(struct kunit *test, size_t bytes);
void *vmalloc_test_memory(struct kunit *test, size_t bytes);

/* A pool named "kunit". When the case ends it must be valid, and have nothing live. */
struct pool *create_test_pool(struct kunit *test, size_t size, const struct pool_opts *opts);
#define make_pool(test, size, ...) create_test_pool(test, size, &(struct pool_opts){ __VA_ARGS__ })
int destroy_test_pool(struct kunit *test, struct pool *pool);

u64 read_stat(struct pool *pool, size_t offset);
#define STAT(pool, key) read_stat(pool, offsetof(struct pool_stats, key))

/* Make every request for new memory fail, or work again. */
void fail_backing(struct kunit *test, struct pool *pool);
void restore_backing(struct kunit *test, struct pool *pool);

/* Objects that a case holds. */
struct object_set {
	struct pool *pool;
	size_t count, capacity;
	void *objs[];
};

struct object_set *create_object_set(struct kunit *test, struct pool *pool, size_t capacity);
struct object_set *alloc_object_set(struct kunit *test, struct pool *pool, size_t count);
size_t fill_set(struct object_set *set, gfp_t gfp);
void free_last_objects(struct object_set *set, size_t n);
void sort_objects(struct object_set *set);
bool are_objects_disjoint(struct object_set *set, size_t size);
/* These two suit run_in(). */
void fill_set_atomic(void *set);
void free_all_objects(void *set);

/* The argument of the counting callbacks. A constructed object starts with CTOR_MARK. */
struct callback_counters {
	atomic_t attempts, ctors, dtors;
	atomic_t bad_dtors; /* of an unmarked object, or in a context that cannot sleep */
	int fail_from;	    /* this attempt and all later ones fail; 0 for none */
};

#define CTOR_MARK	     0xc7
#define COUNTED_BY(counters) .ctor = count_ctor_call, .dtor = count_dtor_call, .arg = (counters)

struct callback_counters *create_counters(struct kunit *test);
int count_ctor_call(void *obj, gfp_t gfp, void *arg);
void count_dtor_call(void *obj, void *arg);

/* The nth online CPU, modulo their number. */
int get_nth_cpu(unsigned int n);
void move_to_cpu(int cpu);
void require_cpus(struct kunit *test, unsigned int n);

#define ANY_CPU (-1)

/* A thread that SIGKILL reaches. join_thread() makes kthread_should_stop() true in it. */
struct test_thread {
	struct task_struct *task;
	struct completion started;
	int (*run)(void *arg);
	void *arg;
	int result;
	bool done;
};

struct test_thread *fork_thread(struct kunit *test, int cpu, int (*run)(void *arg), void *arg);
int join_thread(struct test_thread *thread);

enum context {
	IN_PROCESS,
	IN_RCU_READER,
	IN_SPINLOCK,
	IN_BH_OFF,
	IN_PREEMPT_OFF,
	IN_IRQS_OFF,
	IN_RAW_SPINLOCK,
	IN_SOFTIRQ,
	IN_HARDIRQ,
	NR_CONTEXTS
};

extern const char *const context_names[NR_CONTEXTS];

void run_in(enum context context, void (*run)(void *arg), void *arg);

/* How many lines of the kernel's log since mark_log() hold @text. */
struct kmsg_dump_iter mark_log(void);
unsigned int count_log_lines(struct kmsg_dump_iter mark, const char *text);

/* One report of this kind of misuse will come from a pool of create_test_pool(). */
#define expect_misuse(kind) expect_splat(1, "pool \"kunit[^:]*\": " kind ": ")

#endif
