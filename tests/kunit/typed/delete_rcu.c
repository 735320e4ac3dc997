// SPDX-License-Identifier: GPL-2.0
/* The deferred delete of typed pools. */
#include "../support/support.h"

struct entry {
	struct entry *child; /* fini deletes it */
	struct rcu_head rcu;
	u64 canary;
};

#define CANARY 0x0123456789abcdefULL

static struct entry_pool *entries;
static atomic_t fini_calls, invalid_fini_calls;
/* fini takes this, and the tests hold it across their deletes. */
static DEFINE_SPINLOCK(table_lock);

static int entry_init(struct entry *entry, struct entry *child)
{
	entry->child = child;
	entry->canary = CANARY;
	return 0;
}

static void entry_fini(struct entry *entry);

DEFINE_TYPED_POOL(entry, struct entry, entry_init, entry_fini, struct entry *);

static void delete_entry(struct entry *entry)
{
	entry_delete_rcu(entries, entry, &entry->rcu);
}

static void entry_fini(struct entry *entry)
{
	if (entry->canary != CANARY || !softirq_count() || in_hardirq())
		atomic_inc(&invalid_fini_calls);
	entry->canary = 0;
	scoped_guard(spinlock, &table_lock)
		atomic_inc(&fini_calls);
	delete_entry(entry->child);
}

static struct pool *create_entries_with_opts(struct kunit *test, const struct pool_opts *opts)
{
	atomic_set(&fini_calls, 0);
	atomic_set(&invalid_fini_calls, 0);
	entries = entry_pool_create("kunit", opts);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, entries);
	return entry_pool_base(entries);
}

#define create_entries(test, ...) create_entries_with_opts(test, &(struct pool_opts){ __VA_ARGS__ })

static void destroy_entries(struct kunit *test, int expected_fini_calls)
{
	KUNIT_EXPECT_EQ(test, entry_pool_destroy(entries), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&fini_calls), expected_fini_calls);
	KUNIT_EXPECT_EQ(test, atomic_read(&invalid_fini_calls), 0);
}

static struct entry *new_entry(struct kunit *test, struct entry *child)
{
	struct entry *entry = entry_new(entries, GFP_KERNEL, child);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, entry);
	return entry;
}

static void fini_runs_after_the_grace_period(struct kunit *test)
{
	struct pool *pool = create_entries(test);
	struct entry *entry = new_entry(test, NULL), *plain = new_entry(test, NULL);
	u64 canary;

	scoped_guard(rcu) {
		delete_entry(entry);
		pool_free_rcu(pool, plain, rcu);
		mdelay(50);
		canary = entry->canary;
	}
	KUNIT_EXPECT_EQ(test, canary, CANARY);
	EXPECT_BEFORE_TIMEOUT(test, !STAT(pool, live));
	destroy_entries(test, 1);
}

static void run_deletes_under_lock(struct kunit *test, unsigned long limit)
{
	const int count = ROUNDS(10000);

	create_entries(test, .limit = limit);
	for (int i = 0; i < count; i++) {
		struct entry *entry = new_entry(test, NULL);

		spin_lock_bh(&table_lock);
		delete_entry(entry);
		spin_unlock_bh(&table_lock);
		if (i % 250 == 249)
			synchronize_rcu();
	}
	destroy_entries(test, count);
}

static void a_delete_never_runs_another_objects_fini(struct kunit *test)
{
	run_deletes_under_lock(test, 0);
}

static void new_waits_for_deferred_deletes_at_the_limit(struct kunit *test)
{
	run_deletes_under_lock(test, 100);
}

static void destroy_waits_for_what_fini_deletes(struct kunit *test)
{
	struct entry *chain = NULL;

	create_entries(test);
	for (int i = 0; i < 5; i++)
		chain = new_entry(test, chain);
	delete_entry(chain);
	destroy_entries(test, 5);
}

static void an_invalid_delete_does_not_run_fini(struct kunit *test)
{
	struct pool *pool = create_entries(test);
	struct entry *entry = new_entry(test, NULL), foreign;

	expect_misuse("rcu_head outside the object");
	entry_delete_rcu(entries, entry, &foreign.rcu);
	entry_delete_rcu(entries, entry, (struct rcu_head *)entry - 1);
	entry_delete_rcu(entries, entry, (void *)(entry + 1) - sizeof(long));
	expect_misuse("foreign pointer");
	delete_entry(&foreign);
	expect_misuse("double free");
	scoped_guard(rcu) {
		delete_entry(entry);
		delete_entry(entry);
		entry_delete(entries, entry);
	}
	KUNIT_EXPECT_EQ(test, STAT(pool, misuses), 6);
	destroy_entries(test, 1);
}

static void fini_does_not_run_after_an_overflow_into_the_trailer(struct kunit *test)
{
	struct pool *pool = create_entries(test, .flags = POOL_SLAB | POOL_NATIVE);
	struct entry *entry = new_entry(test, NULL);
	u64 *trailer = (u64 *)(entry + 1), live_trailer = *trailer;

	expect_misuse("foreign pointer");
	scoped_guard(rcu) {
		delete_entry(entry);
		*trailer = ~*trailer;
	}
	EXPECT_BEFORE_TIMEOUT(test, STAT(pool, misuses) == 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&fini_calls), 0);
	KUNIT_EXPECT_EQ(test, STAT(pool, live), 1);

	/* Repaired, the object can be deleted, so the test leaks nothing. */
	synchronize_rcu();
	*trailer = live_trailer;
	delete_entry(entry);
	destroy_entries(test, 1);
}

static struct kunit_case delete_rcu_cases[] = {
	KUNIT_CASE(fini_runs_after_the_grace_period),
	KUNIT_CASE(a_delete_never_runs_another_objects_fini),
	KUNIT_CASE(new_waits_for_deferred_deletes_at_the_limit),
	KUNIT_CASE(destroy_waits_for_what_fini_deletes),
	KUNIT_CASE(an_invalid_delete_does_not_run_fini),
	KUNIT_CASE(fini_does_not_run_after_an_overflow_into_the_trailer),
	{},
};

static struct kunit_suite delete_rcu_suite = {
	.name = "pool_delete_rcu",
	.test_cases = delete_rcu_cases,
};

kunit_test_suite(delete_rcu_suite);
