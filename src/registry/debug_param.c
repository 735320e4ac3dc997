// SPDX-License-Identifier: GPL-2.0
/*
 * The module parameter "debug": a list of patterns for the names of new pools. A name in a
 * client's source may itself contain separators, so every run of adjacent words is a pattern.
 */
#include <linux/bitmap.h>
#include <linux/ctype.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/parser.h>
#include <linux/sched.h>
#include <linux/string_helpers.h>

#include "include/pool_name.h"
#include "registry/debug_param.h"
#include "registry/registry.h"

#define LIST_SIZE  256
#define SEPARATORS ",; \t\r\n\"'"

/* Not kernel_param_lock(), whose class a client holds if its own setter creates a pool. */
static DEFINE_MUTEX(debug_list_mutex);
static char debug_list[LIST_SIZE];
static struct kparam_string debug_string = { sizeof(debug_list), debug_list };

static const char *find_word_start(const char *text)
{
	return text + strspn(text, SEPARATORS);
}

static const char *find_word_end(const char *text)
{
	text = find_word_start(text);
	return text + strcspn(text, SEPARATORS);
}

static const char *find_next_word(const char *word)
{
	return find_word_start(find_word_end(word));
}

/* The length of the shortest run of words at @start that matches @lowercase_name, or 0. */
static size_t match_words(const char *start, const char *lowercase_name)
{
	char pattern[POOL_NAME_LEN];
	const char *end = start;

	while (*find_word_start(end) && end - start < POOL_NAME_LEN) {
		end = find_word_end(end);
		pool_sanitize_pattern(pattern, start, end - start);
		string_lower(pattern, pattern);
		if (match_wildcard(pattern, lowercase_name))
			return end - start;
	}
	return 0;
}

/* Set a bit in @matched for each byte of @list that is in a pattern that matches @name. */
static void mark_matches(const char *list, const char *name, unsigned long *matched)
{
	char lowercase_name[POOL_NAME_LEN];
	const char *word;

	string_lower(lowercase_name, name);
	for (word = find_word_start(list); *word; word = find_next_word(word))
		bitmap_set(matched, word - list, match_words(word, lowercase_name));
}

bool pool_debug_param_matches(const char *name)
{
	DECLARE_BITMAP(matched, LIST_SIZE) = {};

	guard(mutex)(&debug_list_mutex);
	mark_matches(debug_list, name, matched);
	return !bitmap_empty(matched, LIST_SIZE);
}

/* Log the words of @list that match no registered pool, since they may be typing errors. */
static void log_unmatched_words(const char *list)
{
	DECLARE_BITMAP(matched, LIST_SIZE) = {};
	char name[POOL_NAME_LEN];
	struct pool_entry *entry;
	const char *word;

	for (u64 id = 0; (entry = pool_entry_get_next(id)); cond_resched()) {
		id = entry->id;
		pool_entry_get_requested_name(entry, name);
		pool_entry_put(entry);
		mark_matches(list, name, matched);
	}
	for (word = find_word_start(list); *word; word = find_next_word(word))
		if (!test_bit(word - list, matched))
			pr_notice("pool: debug=: \"%*pE\" matches no pool so far\n",
				  (int)(find_word_end(word) - word), word);
}

static int set_debug_list(const char *value, const struct kernel_param *param)
{
	int err;

	scoped_guard(mutex, &debug_list_mutex)
		err = param_set_copystring(value, param);
	if (!err)
		log_unmatched_words(value);
	return err;
}

module_param_call(debug, set_debug_list, param_get_string, &debug_string, 0644);
MODULE_PARM_DESC(debug, "New pools with these names get POOL_DEBUG (a list; * and ? match)");
