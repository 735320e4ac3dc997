// SPDX-License-Identifier: GPL-2.0
/* Typed pools: new and delete, placement, arrays, scopes and devices. */
#include <linux/device.h>

#include "../support/heap_fixture.h"

struct widget {
	int serial;
	const char *label;
	char padding[21];
};

/* Init logs a widget's serial as a capital, and fini as a small letter. */
static char events[32];
static int next_serial, failing_serial;

static void log_event(char letter)
{
	strlcat(events, (char[]){ letter, 0 }, sizeof(events));
}

static int widget_init(struct widget *widget, const char *label, int err)
{
	widget->serial = next_serial++;
	widget->label = label;
	if (widget->serial == failing_serial)
		return -EIO;
	if (!err)
		log_event('A' + widget->serial);
	return err;
}

static void widget_fini(struct widget *widget)
{
	log_event('a' + widget->serial);
}

DEFINE_TYPED_POOL(widget, struct widget, widget_init, widget_fini, const char *, int);

struct line {
	u8 bytes[200];
} __aligned(128);

DEFINE_TYPED_POOL(line, struct line, NULL, NULL);

static struct widget_pool *widgets;
static struct pool_heap *heap;

static struct pool_stats get_widget_stats(struct widget_pool *pool)
{
	struct pool_stats stats;

	pool_get_stats(widget_pool_base(pool), &stats);
	return stats;
}

static int typed_init(struct kunit *test)
{
	memset(events, 0, sizeof(events));
	next_serial = 0;
	failing_serial = -1;
	widgets = widget_pool_create("widget", NULL);
	heap = pool_heap_create("widgets", NULL);
	return PTR_ERR_OR_ZERO(widgets) ?: PTR_ERR_OR_ZERO(heap);
}

static void typed_exit(struct kunit *test)
{
	if (!IS_ERR(widgets))
		KUNIT_EXPECT_EQ(test, widget_pool_destroy(widgets), 0);
	if (!IS_ERR(heap))
		KUNIT_EXPECT_EQ(test, pool_heap_destroy(heap), 0);
}

static struct widget *new_widget(struct kunit *test, struct widget_pool *pool)
{
	struct widget *widget = widget_new(pool, GFP_KERNEL, "one", 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, widget);
	return widget;
}

static struct widget *new_widget_array(struct kunit *test, size_t n)
{
	struct widget *array = widget_new_array(heap, n, GFP_KERNEL, "many", 0);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, array);
	return array;
}

static void new_runs_init_and_delete_runs_fini(struct kunit *test)
{
	for (int i = 0; i < 3; i++) {
		struct widget *widget = new_widget(test, widgets);

		KUNIT_EXPECT_STREQ(test, widget->label, "one");
		KUNIT_EXPECT_EQ(test, get_widget_stats(widgets).live, 1);
		widget_delete(widgets, widget);
	}
	widget_delete(widgets, NULL);
	KUNIT_EXPECT_STREQ(test, events, "AaBbCc");
	KUNIT_EXPECT_EQ(test, get_widget_stats(widgets).misuses, 0);
}

static void a_failed_init_frees_the_memory(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, PTR_ERR(widget_new(widgets, GFP_KERNEL, "", -EPERM)), -EPERM);
	KUNIT_EXPECT_EQ(test, get_widget_stats(widgets).frees, 1);
	KUNIT_EXPECT_STREQ(test, events, "");
}

static void without_memory_init_does_not_run(struct kunit *test)
{
	struct pool_fault fault = { .site = POOL_FAULT_CALLS, .nth = 1 };

	KUNIT_ASSERT_EQ(test, pool_set_fault(widget_pool_base(widgets), &fault), 0);
	KUNIT_ASSERT_EQ(test, pool_heap_set_fault(heap, &fault), 0);
	KUNIT_EXPECT_EQ(test, PTR_ERR(widget_new(widgets, GFP_KERNEL, "", 0)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, PTR_ERR(widget_new_array(heap, 2, GFP_KERNEL, "", 0)), -ENOMEM);
	KUNIT_EXPECT_EQ(test, next_serial, 0);
}

static void placement_uses_the_callers_memory(struct kunit *test)
{
	struct widget widget;

	KUNIT_ASSERT_EQ(test, widget_construct(&widget, "here", 0), 0);
	KUNIT_EXPECT_STREQ(test, widget.label, "here");
	widget_destruct(&widget);
	KUNIT_EXPECT_STREQ(test, events, "Aa");
	KUNIT_EXPECT_EQ(test, get_widget_stats(widgets).allocs, 0);
}

static void zalloc_zeroes_the_whole_type(struct kunit *test)
{
	for (int i = 0; i < 100; i++) {
		struct widget *widget = widget_pool_zalloc(widgets, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, widget);
		KUNIT_ASSERT_NULL(test, memchr_inv(widget, 0, sizeof(*widget)));
		widget_pool_free(widgets, memset(widget, 0xff, sizeof(*widget)));
	}
}

static void objects_and_arrays_have_the_types_alignment(struct kunit *test)
{
	struct pool_opts opts = { .flags = POOL_DEBUG, .align = 8 };
	struct line_pool *lines __free(line_pool_destroy) = line_pool_create("line", &opts);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, lines);
	for (size_t n = 1; n < 1000; n *= 3) {
		struct line *many __free(line_delete_array) = line_new_array(heap, n, GFP_KERNEL);

		pool_scoped_new(line, one, lines, GFP_KERNEL);
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)one, 128));
		KUNIT_EXPECT_TRUE(test, IS_ALIGNED((unsigned long)many, 128));
		KUNIT_EXPECT_EQ(test, line_array_count(many), n);
	}
}

static void an_array_is_deleted_in_reverse(struct kunit *test)
{
	struct widget *array = new_widget_array(test, 4);

	KUNIT_EXPECT_EQ(test, widget_array_count(array), 4);
	KUNIT_EXPECT_STREQ(test, array[3].label, "many");
	widget_delete_array(array);
	KUNIT_EXPECT_STREQ(test, events, "ABCDdcba");
}

static void an_array_unwinds_when_an_element_fails(struct kunit *test)
{
	const char *const expected_events[] = { "", "Aa", "ABba", "ABCcba" };

	for (failing_serial = 0; failing_serial < 4; failing_serial++) {
		events[0] = 0;
		next_serial = 0;
		KUNIT_EXPECT_EQ(test, PTR_ERR(widget_new_array(heap, 4, GFP_KERNEL, "", 0)), -EIO);
		KUNIT_EXPECT_STREQ(test, events, expected_events[failing_serial]);
		KUNIT_EXPECT_EQ(test, get_heap_stats(heap).live, 0);
	}
}

static void array_counts_can_be_0_but_cannot_overflow(struct kunit *test)
{
	const size_t max_count = SIZE_MAX / sizeof(struct widget);

	KUNIT_EXPECT_EQ(test, widget_array_count(new_widget_array(test, 0)), 0);
	widget_delete_array(new_widget_array(test, 0));
	widget_delete_array(NULL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(widget_new_array(heap, max_count + 1, GFP_KERNEL, "", 0)),
			-EOVERFLOW);
	KUNIT_EXPECT_EQ(test, PTR_ERR(widget_new_array(heap, max_count / 2, GFP_KERNEL, "", 0)),
			-ENOMEM);
	KUNIT_EXPECT_EQ(test, next_serial, 0);
}

static void the_wrong_delete_is_refused_before_fini(struct kunit *test)
{
	struct widget *one = new_widget(test, widgets), *array = new_widget_array(test, 2);

	expect_splat(1, "pool \"widget\": array mismatch");
	widget_delete(widgets, array);
	widget_delete_array(one);
	KUNIT_EXPECT_EQ(test, get_widget_stats(widgets).misuses, 2);

	expect_splat(1, "pool \"widgets\": array mismatch");
	line_delete_array((struct line *)array);

	expect_splat(1, "pool \"widget\": foreign pointer");
	widget_delete(widgets, &(struct widget){});
	KUNIT_EXPECT_STREQ(test, events, "ABC");

	widget_delete(widgets, one);
	widget_delete_array(array);
	KUNIT_EXPECT_STREQ(test, events, "ABCacb");
}

static void an_invalid_array_is_refused(struct kunit *test)
{
	static char region[512];
	struct pool_heap_opts opts = { .region = region, .region_size = sizeof(region) };
	struct pool_heap *local __free(pool_heap_destroy) = pool_heap_create("local", &opts);
	struct widget *array;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, local);
	array = widget_new_array(local, 2, GFP_KERNEL, "", 0);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, array);
	expect_splat(1, "is not a live array");
	widget_delete_array(array + 1);
	((u8 *)array)[-20] ^= 1;
	widget_delete_array(array);
	((u8 *)array)[-20] ^= 1;
	KUNIT_EXPECT_STREQ(test, events, "AB");
	widget_delete_array(array);
	KUNIT_EXPECT_EQ(test, widget_array_count(array), -EINVAL);
	KUNIT_EXPECT_EQ(test, widget_array_count(ERR_PTR(-EIO)), -EINVAL);
	KUNIT_EXPECT_STREQ(test, events, "ABba");
}

static void debug_refuses_a_second_delete_before_fini(struct kunit *test)
{
	struct pool_opts opts = { .flags = POOL_DEBUG | POOL_NATIVE };
	struct widget_pool *pool __free(widget_pool_destroy) = widget_pool_create("twice", &opts);
	struct widget *widget;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	widget = new_widget(test, pool);
	widget_delete(pool, widget);
	expect_splat(1, "pool \"twice\": double free");
	widget_delete(pool, widget);
	KUNIT_EXPECT_STREQ(test, events, "Aa");
}

static struct widget *return_one_of_three_widgets(struct kunit *test, struct widget_pool *pool)
{
	struct widget *array __free(widget_delete_array) = new_widget_array(test, 1);

	pool_scoped_new(widget, dropped, pool, GFP_KERNEL, "", 0);
	pool_scoped_new(widget, kept, pool, GFP_KERNEL, "", 0);
	pool_scoped_new(widget, failed, pool, GFP_KERNEL, "", -EIO);
	KUNIT_EXPECT_TRUE(test, array && !IS_ERR(dropped) && !IS_ERR(kept) && IS_ERR(failed));
	return no_free_ptr(kept);
}

static void a_scope_deletes_what_it_does_not_return(struct kunit *test)
{
	widget_delete(widgets, return_one_of_three_widgets(test, widgets));
	KUNIT_EXPECT_STREQ(test, events, "ABCbac");
}

static void a_scope_works_in_a_region_too(struct kunit *test)
{
	static struct widget region[4];
	struct pool_opts opts = { .region = region, .region_size = sizeof(region) };
	struct widget_pool *pool __free(widget_pool_destroy) = widget_pool_create("fixed", &opts);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	widget_delete(pool, return_one_of_three_widgets(test, pool));
	KUNIT_EXPECT_STREQ(test, events, "ABCbac");
	KUNIT_EXPECT_EQ(test, get_widget_stats(pool).live, 0);
}

static void count_dtor(void *obj, void *count)
{
	++*(int *)count;
}

static void unbinding_a_device_destroys_its_pools_and_heaps(struct kunit *test)
{
	static char region[256];
	/* No owner: 6.1 runs a suite before its module is in sysfs. */
	struct device *dev = __root_device_register("pool-typed-test", NULL);
	int dtors = 0;
	struct pool_opts opts = { .reserve = 1, .dtor = count_dtor, .arg = &dtors };
	struct pool_heap_opts heap_opts = { .region = region, .region_size = sizeof(region) };
	struct widget_pool *pool;
	struct pool_heap *managed;
	void *leaked;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, dev);
	KUNIT_EXPECT_EQ(test, PTR_ERR(devm_pool_create(dev, "managed", 0, NULL)), -EINVAL);
	pool = devm_widget_pool_create(dev, "managed", &opts);
	managed = devm_pool_heap_create(dev, "managed-heap", &heap_opts);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, managed);
	leaked = alloc_block(test, managed, 8);
	KUNIT_EXPECT_EQ(test, dtors, 0);

	root_device_unregister(dev);
	KUNIT_EXPECT_GT(test, dtors, 0);
	expect_splat(1, "pool \"managed-heap.leaked\": use after destroy");
	KUNIT_EXPECT_NULL(test, pool_heap_alloc(managed, 8, GFP_KERNEL));
	pool_heap_free(managed, leaked);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(new_runs_init_and_delete_runs_fini),
	KUNIT_CASE(a_failed_init_frees_the_memory),
	KUNIT_CASE(without_memory_init_does_not_run),
	KUNIT_CASE(placement_uses_the_callers_memory),
	KUNIT_CASE(zalloc_zeroes_the_whole_type),
	KUNIT_CASE(objects_and_arrays_have_the_types_alignment),
	KUNIT_CASE(an_array_is_deleted_in_reverse),
	KUNIT_CASE(an_array_unwinds_when_an_element_fails),
	KUNIT_CASE(array_counts_can_be_0_but_cannot_overflow),
	KUNIT_CASE(the_wrong_delete_is_refused_before_fini),
	KUNIT_CASE(an_invalid_array_is_refused),
	KUNIT_CASE(debug_refuses_a_second_delete_before_fini),
	KUNIT_CASE(a_scope_deletes_what_it_does_not_return),
	KUNIT_CASE(a_scope_works_in_a_region_too),
	KUNIT_CASE(unbinding_a_device_destroys_its_pools_and_heaps),
	{},
};

static struct kunit_suite suite = {
	.name = "pool_typed",
	.init = typed_init,
	.exit = typed_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);
