// SPDX-License-Identifier: GPL-2.0
/* Removing what editors, configuration files and pasted text add to an argument. */
#include "poolctl.h"

/* The last two are a no-break space and a byte order mark, in UTF-8. */
static const char *const blanks[] = { " ", "\t", "\r", "\n", "\u00a0", "\ufeff" };
static const char *const typographic_dashes[] = { "\u2013", "\u2014", "\u2212" };

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static bool remove_suffix(char *text, const char *suffix)
{
	size_t text_length = strlen(text), suffix_length = strlen(suffix);

	if (text_length < suffix_length || strcmp(text + text_length - suffix_length, suffix))
		return false;
	text[text_length - suffix_length] = '\0';
	return true;
}

/* Remove one blank, or one pair of quotes, from the ends of *@text. */
static bool trim_once(char **text)
{
	const char quote[] = { **text, '\0' };

	for (size_t i = 0; i < COUNT_OF(blanks); i++) {
		if (remove_suffix(*text, blanks[i]))
			return true;
		if (starts_with(*text, blanks[i])) {
			*text += strlen(blanks[i]);
			return true;
		}
	}
	if ((**text != '"' && **text != '\'') || !remove_suffix(*text + 1, quote))
		return false;
	++*text;
	return true;
}

/* The part of @argument inside any blanks and quotes. Modifies @argument. */
char *trim_argument(char *argument)
{
	while (trim_once(&argument))
		;
	return argument;
}

/* Trim every argument, and return the new @argc. */
int trim_arguments(int argc, char **argv)
{
	/* A script with CRLF line ends passes this after a trailing space. */
	if (argc > 1 && !strcmp(argv[argc - 1], "\r"))
		argv[--argc] = nullptr;
	for (int i = 1; i < argc; i++) {
		argv[i] = trim_argument(argv[i]);
		for (size_t dash = 0; dash < COUNT_OF(typographic_dashes); dash++)
			if (starts_with(argv[i], typographic_dashes[dash]))
				errx(EXIT_USAGE,
				     "'%s' starts with a typographic dash; type - or --", argv[i]);
	}
	return argc;
}
