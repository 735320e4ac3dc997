// SPDX-License-Identifier: GPL-2.0
/* A heap: strings of any length, a growing array of them, and one call to free it all. */

#include <linux/module.h>
#include <linux/string.h>

#include "pool.h"

static char *text = "a heap holds blocks of any size for one client";
module_param(text, charp, 0444);
MODULE_PARM_DESC(text, "The text to split into words");

static struct pool_heap *heap;
static char **words;
static size_t nr_words;

static int add_word(const char *start, size_t len)
{
	char **resized = pool_heap_realloc(heap, words, array_size(nr_words + 1, sizeof(*words)),
					   GFP_KERNEL);
	char *word = pool_heap_zalloc(heap, len + 1, GFP_KERNEL);

	/* No unwinding: free_words() releases every block of the heap. */
	if (!resized || !word)
		return -ENOMEM;
	words = resized;
	words[nr_words++] = memcpy(word, start, len);
	return 0;
}

static void free_words(void)
{
	pool_heap_free_all(heap);
	pool_heap_destroy(heap);
}

static int __init heap_words_init(void)
{
	heap = pool_heap_create("words", NULL);
	if (IS_ERR(heap))
		return PTR_ERR(heap);

	for (const char *cursor = text + strspn(text, " "); *cursor;
	     cursor += strspn(cursor, " ")) {
		size_t len = strcspn(cursor, " ");

		if (add_word(cursor, len)) {
			free_words();
			return -ENOMEM;
		}
		cursor += len;
	}
	pr_info("heap_words: %zu words, the last \"%s\"\n", nr_words,
		nr_words ? words[nr_words - 1] : "");
	return 0;
}
module_init(heap_words_init);

static void __exit heap_words_exit(void)
{
	free_words();
}
module_exit(heap_words_exit);

MODULE_DESCRIPTION("Sample pool client: a heap of strings");
MODULE_LICENSE("GPL");
