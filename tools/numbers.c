// SPDX-License-Identifier: GPL-2.0
/* Parsing and formatting of numbers with unit suffixes. */
#include <ctype.h>
#include <strings.h>

#include "poolctl.h"

static const char suffixes[] = "KMGTPE";
static const char digits[] = "0123456789";

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Whether @input could be an integer with one thousands separator, as 1.000 could. */
static bool has_ambiguous_point(const char *input)
{
	size_t length = strspn(input, digits);

	return length >= 1 && length <= 3 && *input != '0' && input[length] == '.' &&
	       strspn(input + length + 1, digits) == 3;
}

/*
 * Return the text after the number at @input, or nullptr. Rejects a sign, "inf" and "nan".
 * Exits on a separator whose meaning depends on the locale.
 */
static const char *scan_number(const char *option_name, const char *input, long double max_value,
			       long double *value)
{
	char *end;

	if (!isdigit((unsigned char)input[*input == '.']))
		return nullptr;
	*value = strtold(input, &end);
	if (*end && strchr(",.'_ ", *end) && isdigit((unsigned char)end[1]))
		errx(EXIT_USAGE,
		     "%s: '%s' has the separator '%c'; write 1000 for a thousand and 1.5 for a fraction",
		     option_name, input, *end);
	if (has_ambiguous_point(input) && *value * 1000 <= max_value)
		errx(EXIT_USAGE,
		     "%s: '%s' is ambiguous; remove a thousands separator, or add a fourth decimal",
		     option_name, input);
	return skip_spaces(end);
}

__u64 parse_number(const char *option_name, const char *input, __u64 max_value)
{
	long double value = 0;
	const char *rest = scan_number(option_name, input, max_value, &value);
	const char *suffix = nullptr;

	if (rest && *rest)
		suffix = strchr(suffixes, toupper((unsigned char)*rest));
	if (suffix) {
		value *= 1ULL << (10 * (suffix - suffixes + 1));
		rest += strncasecmp(rest + 1, "i", 1) ? 1 : 2;
	}
	if (rest && toupper((unsigned char)*rest) == 'B')
		rest++;

	if (!rest || *skip_spaces(rest))
		errx(EXIT_USAGE, "%s: '%s' is not a number such as 200, 64K or 1.5M", option_name,
		     input);
	if (value > max_value)
		errx(EXIT_USAGE, "%s: '%s' is more than %llu", option_name, input, max_value);
	if (value != (__u64)value && (!suffix || value < 1))
		errx(EXIT_USAGE, "%s: '%s' is not a whole number", option_name, input);
	return value;
}

/* @unit may follow the number. */
double parse_real(const char *option_name, const char *input, const char *unit, double min_value,
		  double max_value)
{
	long double value = 0;
	const char *rest = scan_number(option_name, input, max_value, &value);

	if (!rest || (*rest && strcasecmp(rest, unit)) || (double)value < min_value ||
	    (double)value > max_value)
		errx(EXIT_USAGE, "%s: '%s' is not a number from %g%s to %g%s", option_name, input,
		     min_value, unit, max_value, unit);
	return value;
}

struct text format_bytes(__u64 bytes, bool exact)
{
	double scaled = bytes / 1024.0;
	const char *suffix = suffixes;
	struct text text;

	if (exact || bytes < 1024) {
		snprintf(text.chars, sizeof(text.chars), "%llu%s", bytes, exact ? "" : "B");
		return text;
	}
	for (; scaled >= 1023.95; suffix++)
		scaled /= 1024;
	snprintf(text.chars, sizeof(text.chars), "%.*f%c", scaled != (int)scaled, scaled, *suffix);
	return text;
}

/* The bar is empty only if @part is 0, and full only if @part reaches @whole. */
struct text format_bar(__u64 part, __u64 whole, unsigned int width)
{
	unsigned int filled = width;
	struct text text = {};

	if (part < whole || !part)
		filled = part ? 1 + (double)part / whole * (width - 1) : 0;
	memset(text.chars, '.', width);
	memset(text.chars, '#', filled);
	return text;
}

__u64 compute_percent(__u64 part, __u64 whole)
{
	return whole ? 100.0 * part / whole + 0.5 : 0;
}
