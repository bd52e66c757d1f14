/* SPDX-License-Identifier: MIT */
/* Fits names to the patterns and the words of rules.h. */
#include "libtrace/classify/rules.h"

/* A function's own name comes this early, once its parameters are left out. */
#define LONGEST_STEM 128

static bool ends_alternative(char c)
{
	return c == '|' || !c;
}

/* Moves both past a part of the pattern that has no '*', if the text goes on so. */
static bool take_part(const char **text, const char *end, const char **pattern)
{
	const char *p = *text, *part = *pattern;

	for (; !ends_alternative(*part) && *part != '*'; part++) {
		size_t digits = *part == '#' ? pk_span_digits(pk_span_between(p, end)) : 0;

		if (!digits && (*part == '#' || p == end || *p != *(part += *part == '\\')))
			return false;
		p += digits ? digits : 1;
	}
	if (*part != '*' && p != end)
		return false;
	*text = p;
	*pattern = part;
	return true;
}

static bool fits_alternative(const char *text, const char *end, const char *pattern)
{
	if (!take_part(&text, end, &pattern))
		return false;
	while (*pattern == '*' && !ends_alternative(*++pattern))
		while (!(text = memchr(text, *pattern, (size_t)(end - text))) ||
		       !take_part(&text, end, &pattern))
			if (!text || ++text == end)
				return false;
	return true;
}

static const char *next_alternative(const char *pattern)
{
	const char *bar = strchr(pattern, '|');

	return bar ? bar + 1 : NULL;
}

bool pk_fits(struct pk_span text, const char *pattern)
{
	if (!pattern)
		return true;
	if (!text.at)
		text.at = "";
	for (; pattern; pattern = next_alternative(pattern))
		if (fits_alternative(text.at, pk_span_end(text), pattern))
			return true;
	return false;
}

/* A name's letters in lower case, and where its words start. */
struct stem {
	char letters[LONGEST_STEM + 1];
	uint8_t starts[LONGEST_STEM];
	size_t word_count;
	uint32_t initials; /* a bit for each letter that may start a word */
};

static bool starts_word(char before, char letter)
{
	return !pk_is_letter(before) ||
	       (before == pk_to_lower(before) && letter != pk_to_lower(letter));
}

/* The name's length if the bracket at that place is never closed. */
static size_t closing_bracket(struct pk_span name, size_t at)
{
	static const int8_t steps[UINT8_MAX + 1] = { ['<'] = 1, ['('] = 1, ['>'] = -1, [')'] = -1 };

	for (ptrdiff_t depth = 0; at < name.len; at++)
		if (!(depth += steps[(unsigned char)name.at[at]]))
			break;
	return at;
}

/* What stands in brackets, or before the last '/', is no part of the function's own name. */
static void find_stem(struct pk_span name, struct stem *stem)
{
	size_t len = 0;

	stem->word_count = stem->initials = 0;
	for (size_t i = 0; i < name.len; i++) {
		char c = name.at[i];

		if (c == '<' || c == '(')
			i = closing_bracket(name, i);
		else if (c == '/')
			len = stem->word_count = 0;
		if (!pk_is_letter(c) || len == LONGEST_STEM)
			continue;
		if (!len || starts_word(name.at[i - 1], c)) {
			stem->starts[stem->word_count++] = (uint8_t)len;
			stem->initials |= 1U << c % 32;
		}
		stem->letters[len++] = pk_to_lower(c);
	}
	stem->letters[len] = '\0';
}

static bool has_words(const struct stem *stem, const char *words)
{
	for (size_t i = 0; i < stem->word_count; i++) {
		const char *letter = stem->letters + stem->starts[i], *wanted = words;

		while (*wanted && *wanted == *letter++)
			wanted++;
		if (ends_alternative(*wanted))
			return true;
		if (*wanted == '*')
			words = wanted + 1;
	}
	return false;
}

const struct pk_word_rule *pk_find_words(struct pk_span name, const struct pk_word_rule *rules)
{
	struct stem stem;

	find_stem(name, &stem);
	for (; rules->words; rules++)
		for (const char *words = rules->words; words; words = next_alternative(words))
			if ((stem.initials >> *words % 32 & 1) && has_words(&stem, words))
				return rules;
	return rules;
}

enum pk_operation pk_operation_of(struct pk_span name, enum pk_operation otherwise)
{
	const struct pk_word_rule *rule = pk_find_words(name, pk_operations);

	return rule->words ? rule->operation : otherwise;
}
