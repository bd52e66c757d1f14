/* SPDX-License-Identifier: MIT */
#include "libtrace/analysis/phrases.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/span.h"
#include "common/text.h"
#include "libtrace/model/times.h"

#define LONGEST_NAME 72
#define LONGEST_WORD 12
#define MOST_DECIMALS 6
#define MOST_RUNS 4
/* Of a longer name, only the start is read. */
#define MOST_NAME_BYTES 2048

struct unit {
	const char *name;
	double size;
};

PK_PRINTF(2) static void append(struct pk_phrase *phrase, const char *format, ...)
{
	size_t len = strlen(phrase->text);
	va_list args;

	va_start(args, format);
	vsnprintf(phrase->text + len, sizeof(phrase->text) - len, format, args);
	va_end(args);
}

struct pk_phrase pk_say_number(double value)
{
	double size = PK_MIN(value < 0 ? -value : value, 1e18);
	int decimals = size < 9.995 ? 2 : size < 99.95;
	uint64_t scale = decimals == 2 ? 100 : decimals ? 10 : 1, scaled;
	struct pk_phrase phrase = { "" };

	for (; size > 0 && size * (double)scale < 9.5 && decimals < MOST_DECIMALS; decimals++)
		scale *= 10;
	scaled = (uint64_t)(size * (double)scale + 0.5);
	append(&phrase, "%s%" PRIu64, value < 0 ? "-" : "", scaled / scale);
	if (decimals)
		append(&phrase, ".%0*" PRIu64, decimals, scaled % scale);
	return phrase;
}

struct pk_phrase pk_say_count(double value)
{
	struct pk_phrase phrase = pk_say_number(value);
	char *point = strchr(phrase.text, '.');

	if (point && !point[1 + strspn(point + 1, "0")])
		*point = '\0';
	return phrase;
}

/* The units rise, and the first is not divided. */
static struct pk_phrase say_in_units(int64_t amount, const struct unit *units, size_t count)
{
	double size = amount < 0 ? -(double)amount : (double)amount;
	struct pk_phrase phrase;
	size_t unit = 0;

	while (unit + 1 < count && size >= units[unit + 1].size * 0.9995)
		unit++;
	phrase = unit ? pk_say_number((double)amount / units[unit].size)
		      : pk_say_count((double)amount);
	append(&phrase, " %s", units[unit].name);
	return phrase;
}

struct pk_phrase pk_say_time(int64_t ns)
{
	static const struct unit units[] = {
		{ "ns", 1 }, { "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "h", 3.6e12 }
	};

	return say_in_units(ns, units, PK_COUNT(units));
}

struct pk_phrase pk_say_bytes(int64_t bytes)
{
	static const struct unit units[] = {
		{ "B", 1 }, { "kB", 1e3 }, { "MB", 1e6 }, { "GB", 1e9 }, { "TB", 1e12 }
	};

	return say_in_units(bytes, units, PK_COUNT(units));
}

struct pk_phrase pk_say_share(int64_t part, int64_t whole)
{
	int64_t percent = whole > 0 ? pk_narrow(((pk_wide)part * 200 / whole + 1) / 2) : 0;
	struct pk_phrase phrase = { "" };

	if (!percent && part > 0 && whole > 0)
		append(&phrase, "<1%%");
	else
		append(&phrase, "%" PRId64 "%%", percent == 100 && part < whole ? 99 : percent);
	return phrase;
}

struct pk_phrase pk_say_gain(int64_t gain_ns, int64_t mean_step_ns, bool has_steps)
{
	struct pk_phrase phrase = { "" };

	append(&phrase, "up to %s %s (%s)", pk_say_time(gain_ns).text, pk_per_step(has_steps),
	       pk_say_share(gain_ns, mean_step_ns).text);
	return phrase;
}

/* How many ranks to name together: three or more that follow each other, or else one. */
static size_t run_length(const int64_t *ranks, size_t count)
{
	size_t len = 1;

	while (len < count && ranks[len] - 1 == ranks[len - 1])
		len++;
	return len < 3 ? 1 : len;
}

struct pk_phrase pk_say_ranks(const int64_t *ranks, size_t count)
{
	struct pk_phrase phrase = { "" };
	size_t at = 0;

	append(&phrase, "%srank%s", count ? "" : "no ", pk_plural(count));
	for (size_t runs = 0, len; at < count; runs++, at += len) {
		len = run_length(ranks + at, count - at);
		if (runs == MOST_RUNS && at + len < count)
			break;
		append(&phrase, "%s%" PRId64,
		       !at		  ? " "
		       : at + len < count ? ", "
					  : " and ",
		       ranks[at]);
		if (len > 1)
			append(&phrase, "-%" PRId64, ranks[at + len - 1]);
	}
	if (at < count)
		append(&phrase, " and %zu more", count - at);
	return phrase;
}

static void erase(char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
}

static void erase_each(char *name, const char *part)
{
	while ((name = strstr(name, part)))
		erase(name, name + strlen(part));
}

/* The parameters follow from the template's arguments, which stay. A remark follows a blank. */
static void drop_signature(char *name)
{
	size_t len, depth = 0;

	if (pk_starts_with(name, "void "))
		erase(name, name + strlen("void "));
	erase_each(name, "(anonymous namespace)::");
	len = strlen(name);
	if (!pk_ends_with(name, ")"))
		return;
	while (len--) {
		depth += name[len] == ')';
		if (name[len] == '(' && !--depth && len) {
			if (name[len - 1] != ' ')
				name[len] = '\0';
			return;
		}
	}
}

static bool is_word(char c)
{
	return pk_is_letter(c) || pk_is_digit(c) || c == '_';
}

static void drop_namespaces(char *name)
{
	for (char *at = name; (at = strstr(at, "::"));) {
		char *start = at;

		while (start > name && is_word(start[-1]))
			start--;
		if (start < at)
			erase(start, at + 2);
		at = start < at ? start : at + 2;
	}
}

/* Numbers and flags, such as "128, " and "true, ", say less than the functor that follows them. */
static void drop_leading_constants(char *name)
{
	for (char *at = name; (at = strchr(at, '<'));) {
		const char *end = ++at;

		while (pk_is_digit(*end) || pk_starts_with(end, "true, ") ||
		       pk_starts_with(end, "false, ")) {
			size_t len = strcspn(end, ",<>");

			if (!pk_starts_with(end + len, ", "))
				break;
			end += len + 2;
		}
		if (pk_is_letter(*end))
			erase(at, end);
	}
}

static bool continues_character(char c)
{
	return (c & 0xc0) == 0x80;
}

/* A template's last arguments are mostly defaults, but other names often differ at their ends. */
static void drop_middle(char *name, size_t longest, bool drops_end)
{
	size_t room = PK_MAX(longest, 3) - 3, tail = drops_end ? 0 : room / 3;
	const char *end = name + strlen(name) - tail;
	char *cut = name + room - tail;

	while (cut > name && continues_character(*cut))
		cut--;
	while (continues_character(*end))
		end++;
	erase(cut + 3, end);
	memset(cut, '.', 3);
}

static void drop_details(char text[MOST_NAME_BYTES], const char *name, size_t longest)
{
	static void (*const cuts[])(char *name) = { drop_signature, drop_namespaces,
						    drop_leading_constants };

	snprintf(text, MOST_NAME_BYTES, "%s", *name ? name : "(no name)");
	for (size_t i = 0; i < PK_COUNT(cuts) && strlen(text) > longest; i++)
		cuts[i](text);
}

/* Where the word starts in which the texts first differ; 0 if they do not. */
static size_t first_difference(const char *a, const char *b)
{
	size_t at = 0;

	while (a[at] && a[at] == b[at])
		at++;
	if (a[at] == b[at])
		return 0;
	for (size_t back = 0; at && back < LONGEST_WORD && !strchr("_<, ", a[at - 1]); back++)
		at--;
	while (at && continues_character(a[at]))
		at--;
	return at;
}

struct pk_phrase pk_say_name_among(const char *name, const char *const *others, size_t count,
				   size_t longest)
{
	char text[MOST_NAME_BYTES], other[MOST_NAME_BYTES];
	struct pk_phrase phrase = { "" };
	size_t shared = 0, head;

	longest = PK_MAX(PK_MIN(longest, sizeof(phrase.text) - 1), 3);
	drop_details(text, name, longest);
	for (size_t i = 0; i < count && strlen(text) > longest; i++) {
		size_t at;

		drop_details(other, others[i], longest);
		at = first_difference(text, other);
		shared = PK_MAX(shared, at);
	}
	for (head = longest / 3; head && continues_character(text[PK_MIN(head, shared)]);)
		head--;
	if (shared > head + 3) {
		erase(text + head + 3, text + shared);
		memset(text + head, '.', 3);
	}
	if (strlen(text) > longest)
		drop_middle(text, longest, shared > head + 3 || strchr(text, '<'));
	append(&phrase, "%s", text);
	return phrase;
}

struct pk_phrase pk_say_name_within(const char *name, size_t longest)
{
	return pk_say_name_among(name, NULL, 0, longest);
}

struct pk_phrase pk_say_name(const char *name)
{
	struct pk_phrase phrase = pk_say_name_within(name, LONGEST_NAME);
	char *method = strstr(phrase.text, ")#_");

	/* PyTorch puts the private method that does the work after the call that users know. */
	if (method)
		method[1] = '\0';
	return phrase;
}
