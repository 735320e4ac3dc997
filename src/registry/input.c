// SPDX-License-Identifier: GPL-2.0
/* Parsing what an operator writes to a debugfs file or a module parameter. */
#include <linux/overflow.h>
#include <linux/printk.h>
#include <linux/string.h>
#include <linux/string_helpers.h>

#include "registry/input.h"

/* Copy @input to @buffer in lower case. Returns the part inside any white space and quotes. */
static char *normalize_input(char buffer[POOL_INPUT_SIZE], const char *input)
{
	size_t length;
	char *text;

	if (strscpy(buffer, input, POOL_INPUT_SIZE) < 0)
		buffer[0] = '\0';
	string_lower(buffer, buffer);
	text = strim(buffer);
	length = strlen(text);
	if (length < 2 || text[0] != text[length - 1] || !strchr("\"'", text[0]))
		return text;
	text[length - 1] = '\0';
	return strim(text + 1);
}

/* The shift for a unit such as "k", "kb" or "kib", or -EINVAL. */
static int parse_unit(const char *unit)
{
	static const char prefixes[] = "kmgt";
	static const char *const endings[] = { "", "b", "ib" };
	const char *prefix = strchr(prefixes, *unit);

	if (!*unit)
		return 0;
	if (!prefix || match_string(endings, ARRAY_SIZE(endings), unit + 1) < 0)
		return -EINVAL;
	return 10 * (prefix - prefixes + 1);
}

/* Unlike memparse(), this refuses what overflows, and reads 010 as ten. */
int pool_parse_count(const char *input, u64 *value)
{
	char buffer[POOL_INPUT_SIZE], *text = normalize_input(buffer, input);
	char *digits_end = text + strspn(text, "+0123456789");
	int shift = parse_unit(skip_spaces(digits_end));
	u64 number;
	int err;

	if (!strcmp(text, "none")) {
		*value = 0;
		return 0;
	}
	if (shift < 0)
		return shift;
	*digits_end = '\0';
	err = kstrtou64(text, 10, &number);
	if (err)
		return err;
	return check_shl_overflow(number, shift, value) ? -ERANGE : 0;
}

int pool_param_set_bool(const char *input, const struct kernel_param *param)
{
	/* Pairs of false and true. */
	static const char *const words[] = { "0",   "1",  "n", "y", "no",    "yes",
					     "off", "on", "f", "t", "false", "true" };
	char buffer[POOL_INPUT_SIZE];
	int index = match_string(words, ARRAY_SIZE(words), normalize_input(buffer, input ?: "1"));

	if (index < 0) {
		pr_err("pool: %s=: \"%*pE\" is not 0, 1, no, yes, off or on\n", param->name,
		       (int)strnlen(input, POOL_INPUT_SIZE), input);
		return index;
	}
	WRITE_ONCE(*(bool *)param->arg, index % 2);
	return 0;
}
