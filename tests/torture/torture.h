/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An allocator is a pool or a heap, with tables of its live objects. Allocation
 * threads fill and empty the tables from every CPU and context, while control
 * threads reconfigure, inspect, audit and recreate the allocators.
 */
#ifndef POOL_TORTURE_H
#define POOL_TORTURE_H

#include <linux/kthread.h>
#include <linux/prandom.h>

#include "pool.h"

/* Upper bound on any wait, sized for the slowest guest. */
#define TEST_TIMEOUT (100 * HZ)

#define NR_TABLES	64
#define TABLE_CAPACITY	64
#define TABLE_MAX_BYTES SZ_32K

struct allocator_config {
	const char *name;
	size_t size; /* 0 for a heap */
	size_t align;
	unsigned int flags;
	unsigned long reserve; /* if nonzero, never changed to 0 */
	unsigned long limit;   /* if nonzero, never raised above this */
	size_t region_size;
	size_t small_max;
	bool has_ctor, has_handler;
};

/* The start of every object that is large enough. The canary excludes the ctor's mark. */
struct object {
	u64 mark;
	struct rcu_head rcu;
};

#define CTOR_MARK 0xc0c1c2c3c4c5c6c7ULL

struct object_table {
	unsigned long locked;
	unsigned int count;
	void *objs[TABLE_CAPACITY];
	u32 sizes[TABLE_CAPACITY], canaries[TABLE_CAPACITY];
};

struct allocator {
	const struct allocator_config *config;
	atomic_t refcount; /* biased by 1 while enabled; negative while quiesced */
	struct pool *pool;
	struct pool_heap *heap;
	void *region;
	bool destroyed; /* only frees are allowed */
	bool ctor_faults_disabled;
	u64 empty_bytes_held; /* bytes_held of a pool with no chunk, or 0 if unknown */
	atomic_long_t allocs;
	atomic_t live_count; /* a lower bound on the live objects */
	atomic_t ctor_calls, constructed, handler_calls;
	struct object_table tables[NR_TABLES];
};

/* Events that must each occur at least once in a run. */
/* clang-format off */
#define EVENTS(X) \
	X(task_allocs) X(softirq_allocs) X(hardirq_allocs) X(failed_allocs) X(waiters) \
	X(handler_calls) X(setting_changes) X(stats_reads) X(recreations) X(memory_exhaustions) \
	X(spikes_reclaimed) X(flood_frees) X(nmi_allocs)
/* clang-format on */
#define EVENT_ID(name) EVENT_##name,

enum event { EVENTS(EVENT_ID) NR_EVENTS };

/* main.c */
extern bool failed;
void count_event(enum event event, unsigned long n);
void seed_rng(struct rnd_state *rng);
__printf(2, 3) void report_failure(const struct allocator *allocator, const char *format, ...);

static inline u32 pick_below(struct rnd_state *rng, u32 bound)
{
	return reciprocal_scale(prandom_u32_state(rng), bound);
}

static inline bool pick_one_in(struct rnd_state *rng, u32 n)
{
	return !pick_below(rng, n);
}

/* A value from 1 to @max_count, with every power of two equally likely as its bound. */
static inline u32 pick_log_uniform(struct rnd_state *rng, u32 max_count)
{
	return 1 + pick_below(rng, max(max_count >> pick_below(rng, ilog2(max_count) + 1), 1U));
}

/*
 * Has no effect if the selected CPU is offline. The task does not stay bound, because on
 * PREEMPT_RT the scheduler can warn in migrate_enable() when a task's only CPU goes offline.
 */
static inline void migrate_to_random_cpu(struct rnd_state *rng)
{
	set_cpus_allowed_ptr(current, cpumask_of(pick_below(rng, nr_cpu_ids)));
	set_cpus_allowed_ptr(current, cpu_possible_mask);
}

/* allocators.c */
int create_allocators(void);
void destroy_allocators(void);
struct allocator *pick_allocator(struct rnd_state *rng);
bool try_get_allocator(struct allocator *allocator);
void put_allocator(struct allocator *allocator);
void recreate_allocator(struct allocator *allocator, struct rnd_state *rng);

/* audit.c */
void get_allocator_stats(struct allocator *allocator, struct pool_stats *stats);
void validate_allocator(struct allocator *allocator);
void shrink_allocator(struct allocator *allocator);
void set_allocator_fault(struct allocator *allocator, const struct pool_fault *fault);
void audit_counters(struct allocator *allocator);
void audit_empty(struct allocator *allocator, struct rnd_state *rng);

/* canary.c */
void write_canary(const struct allocator *allocator, void *obj, size_t size, u32 canary);
bool has_canary(const struct allocator *allocator, const void *obj, size_t size, u32 canary);
bool has_canary_prefix(const void *obj, size_t size, u32 canary);

/* object_tables.c */
enum blocking_mode {
	ATOMIC,
	MAY_SLEEP, /* may block in reclaim, but not wait for a free */
	MAY_WAIT,
};

unsigned int fill_table(struct allocator *allocator, struct object_table *table,
			struct rnd_state *rng, enum blocking_mode blocking_mode,
			unsigned int max_count);
unsigned int empty_table(struct allocator *allocator, struct object_table *table,
			 struct rnd_state *rng);
void empty_all_tables(struct allocator *allocator, struct rnd_state *rng);
unsigned int run_alloc_free_pairs(struct allocator *allocator, struct rnd_state *rng,
				  unsigned int pairs);

/* floods.c: each is run by one thread */
extern struct notifier_block oom_notifier;
void exhaust_memory_after_spike(struct allocator *unused, struct rnd_state *rng);
void flood_with_rcu_frees(struct allocator *unused, struct rnd_state *rng);

/* nmi.c */
void select_nmi_target(struct allocator *allocator);
void send_nmis(struct allocator *unused, struct rnd_state *rng);
void start_nmis(void);
void stop_nmis(void);

/* alloc_threads.c, control_threads.c */
unsigned int run_interrupt_step(struct allocator *allocator, struct rnd_state *rng);
int start_alloc_threads(void);
void stop_alloc_threads(void);
int start_control_threads(void);
void stop_control_threads(void);

#endif
