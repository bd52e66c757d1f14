/* SPDX-License-Identifier: MIT */
#include "libtrace/json/repair.h"

#include <errno.h>

#include "common/text.h"
#include "libtrace/io/bounds.h"
#include "libtrace/json/landmarks.h"
#include "libtrace/json/quotes.h"

#define REPLACEMENT_CHARACTER 0xfffd

static enum pk_verdict mend_value(struct pk_repair *repair, unsigned depth);

static enum pk_verdict broken(struct pk_repair *repair, const char *cause)
{
	repair->cause = *repair->at ? cause : PK_NUL_BYTE;
	return repair->at >= repair->end ? PK_INCOMPLETE : PK_BROKEN;
}

static void copy(struct pk_repair *repair, size_t len)
{
	pk_buf_add(&repair->text, repair->at, len);
	repair->at += len;
}

static void replace(struct pk_repair *repair, size_t len, const char *text,
		    enum pk_merge_repair kind)
{
	pk_buf_puts(&repair->text, text);
	repair->at += len;
	repair->counts.of[kind]++;
}

static void skip_spaces(struct pk_repair *repair)
{
	repair->at = pk_past_spaces(repair->at);
}

/* A lost page reads as zeros, and may end in another event's string. One NUL can hide nothing. */
static bool is_hole(const char *p, const char *end)
{
	return !p[0] && !p[1] && p + 1 < end;
}

static bool is_escape(const char *p)
{
	return (p[1] && strchr("\"\\/bfnrt", p[1])) || pk_escaped_unit(p) >= 0;
}

/*
 * Finds a string's closing quote or a hole in it, or NULL. One backslash that escapes nothing shows
 * that the writer escaped nothing, so that C:\Users\tom holds no tab and "C:\Users\" ends at its
 * last quote.
 */
static const char *find_string_end(const char *p, const char *end, bool *verbatim)
{
	for (p++; p < end; p++) {
		if (*p == '"' || is_hole(p, end))
			return p;
		if (*p != '\\')
			continue;
		if (!is_escape(p)) {
			*verbatim = true;
			continue;
		}
		if (*++p == '"' && *verbatim && strchr(",}", *pk_past_spaces(p + 1)))
			return p;
	}
	return NULL;
}

/* Surrogates become raw UTF-8. A pair is no defect, so it is not counted. */
static void mend_unicode_escape(struct pk_repair *repair)
{
	long high = pk_escaped_unit(repair->at), low = pk_escaped_unit(repair->at + 6);
	bool paired = high < 0xdc00 && low >= 0xdc00 && low <= 0xdfff;
	long character = 0x10000 + (high - 0xd800) * 0x400 + (low - 0xdc00);
	char bytes[4];

	if (high < 0xd800 || high > 0xdfff) {
		copy(repair, 6);
		return;
	}
	pk_buf_add(&repair->text, bytes,
		   pk_encode_utf8(bytes, paired ? character : REPLACEMENT_CHARACTER));
	repair->at += paired ? 12 : 6;
	repair->counts.of[PK_MERGE_REPAIR_INVALID_UTF8] += !paired;
}

static void mend_backslash(struct pk_repair *repair, const char *stop, bool verbatim)
{
	char next = repair->at + 1 < stop ? repair->at[1] : '\0';

	if (verbatim && next != '"' && next != '\\')
		replace(repair, 1, "\\\\", PK_MERGE_REPAIR_LONE_BACKSLASH);
	else if (next == 'u')
		mend_unicode_escape(repair);
	else
		copy(repair, 2);
}

static void mend_characters(struct pk_repair *repair, const char *stop, bool verbatim)
{
	while (repair->at < stop && repair->text.len <= PK_MAX_VALUE_MIB * PK_MIB) {
		const unsigned char *p = (const unsigned char *)repair->at;
		size_t run = 0;

		while (repair->at + run < stop && p[run] >= ' ' && p[run] < 0x80 &&
		       p[run] != '\\' && p[run] != '"')
			run++;
		if (!run && *p >= 0x80)
			run = pk_utf8_length(repair->at, stop - repair->at);
		if (run) {
			copy(repair, run);
		} else if (*p == '\\') {
			mend_backslash(repair, stop, verbatim);
		} else if (*p == '"') {
			pk_buf_puts(&repair->text, "\\");
			copy(repair, 1);
		} else if (*p < ' ') {
			pk_buf_printf(&repair->text, "\\u%04x", *p);
			replace(repair, 1, "", PK_MERGE_REPAIR_CONTROL_BYTE);
		} else {
			replace(repair, 1, "\xef\xbf\xbd", PK_MERGE_REPAIR_INVALID_UTF8);
		}
	}
	repair->at = stop;
}

static bool has_lone_backslash(const char *p, const char *stop)
{
	for (; (p = memchr(p, '\\', stop - p)); p += 2)
		if (!is_escape(p) || p + 2 > stop)
			return true;
	return false;
}

static enum pk_verdict mend_string(struct pk_repair *repair)
{
	bool verbatim = false;
	const char *stop = find_string_end(repair->at, repair->end, &verbatim);

	if (repair->at == repair->quoted.at) {
		stop = repair->at + repair->quoted.len;
		verbatim = has_lone_backslash(repair->at, stop);
		repair->counts.of[PK_MERGE_REPAIR_QUOTE]++;
	}
	if (!stop)
		return PK_INCOMPLETE;
	if (!*stop) {
		repair->at = stop;
		return broken(repair, PK_NUL_BYTE);
	}
	copy(repair, 1);
	mend_characters(repair, stop, verbatim);
	copy(repair, 1);
	return PK_WHOLE;
}

static enum pk_verdict mend_line(struct pk_repair *repair)
{
	const char *closer = NULL;
	enum pk_verdict verdict = pk_find_end_of_line(repair->at, repair->end, &closer);
	bool verbatim = false;

	if (verdict == PK_INCOMPLETE)
		return verdict;
	if (verdict == PK_WHOLE && closer != find_string_end(repair->at, repair->end, &verbatim))
		repair->quoted = pk_span_between(repair->at, closer);
	return mend_string(repair);
}

static bool is_non_finite(const char *word, size_t len)
{
	static const char *const names[] = { "inf", "Inf", "INF", "nan", "NaN", "NAN" };
	size_t sign = *word == '-' || *word == '+';

	/* The tails are those of "Infinity" and of Microsoft's "-nan(ind)". */
	for (size_t i = 0; i < PK_COUNT(names); i++)
		if (len >= sign + 3 && memcmp(word + sign, names[i], 3) == 0)
			return len == sign + 3 || word[sign + 3] == '(' ||
			       pk_starts_with(word + sign + 3, "inity");
	return false;
}

/* A number or literal stays. Any other run of text becomes a string, which loses nothing. */
static enum pk_verdict mend_word(struct pk_repair *repair)
{
	const char *start = repair->at, *stop = start + strcspn(start, ",}]\n\"{[");

	if (!*stop || strchr("\"{[", *stop)) {
		repair->at = stop;
		return broken(repair, "a comma or a quote is missing");
	}
	while (stop > start && pk_is_space(stop[-1]))
		stop--;
	if (stop == start) {
		replace(repair, 0, "null", PK_MERGE_REPAIR_MISSING_VALUE);
	} else if (pk_scanner_portable()->value(start, 0) == stop) {
		copy(repair, stop - start);
	} else {
		replace(repair, 0, "\"",
			is_non_finite(start, stop - start) ? PK_MERGE_REPAIR_NON_FINITE
							   : PK_MERGE_REPAIR_BARE_WORD);
		mend_characters(repair, stop, true);
		pk_buf_puts(&repair->text, "\"");
	}
	return PK_WHOLE;
}

static enum pk_verdict mend_key(struct pk_repair *repair)
{
	enum pk_verdict verdict;

	if (*repair->at != '"')
		return broken(repair, "a quoted key was expected");
	verdict = mend_string(repair);
	if (verdict != PK_WHOLE)
		return verdict;
	skip_spaces(repair);
	if (*repair->at != ':')
		return broken(repair, "a colon was expected after the key");
	copy(repair, 1);
	return PK_WHOLE;
}

/* Takes the commas before the next item or the closer, and writes the one that belongs there. */
static enum pk_verdict mend_commas(struct pk_repair *repair, char closer, bool first)
{
	bool after_string = repair->at[-1] == '"';
	uint64_t commas = 0;
	bool wanted;

	/* In an array, a second comma marks a missing value. */
	for (skip_spaces(repair); *repair->at == ',' && (closer == '}' || (!first && !commas));
	     skip_spaces(repair)) {
		repair->at++;
		commas++;
	}
	wanted = !first && *repair->at != closer;
	if (wanted && !commas)
		return broken(repair, after_string
					      ? "text follows a string; is a quote in it unescaped?"
					      : "a comma or a closing bracket was expected");
	pk_buf_puts(&repair->text, wanted ? "," : "");
	repair->counts.of[PK_MERGE_REPAIR_COMMA] += commas - wanted;
	return PK_WHOLE;
}

static enum pk_verdict mend_container(struct pk_repair *repair, unsigned depth)
{
	char closer = *repair->at == '{' ? '}' : ']';

	if (depth >= PK_MAX_DEPTH) {
		repair->cause = "nested deeper than the limit of " PK_TEXT(PK_MAX_DEPTH) " levels";
		return PK_PAST_LIMIT;
	}
	copy(repair, 1);
	for (bool first = true;; first = false) {
		enum pk_verdict verdict = mend_commas(repair, closer, first);

		if (verdict == PK_WHOLE && *repair->at == closer)
			break;
		if (verdict == PK_WHOLE && closer == '}')
			verdict = mend_key(repair);
		if (verdict == PK_WHOLE)
			verdict = mend_value(repair, depth + 1);
		if (verdict != PK_WHOLE)
			return verdict;
	}
	copy(repair, 1);
	return PK_WHOLE;
}

static enum pk_verdict mend_value(struct pk_repair *repair, unsigned depth)
{
	skip_spaces(repair);
	if (*repair->at == '"') {
		repair->last_string = repair->at;
		return depth && depth == repair->line_depth ? mend_line(repair)
							    : mend_string(repair);
	}
	if (*repair->at == '{' || *repair->at == '[')
		return mend_container(repair, depth);
	return mend_word(repair);
}

/* A value, and the string in it that is suspected of holding unescaped quotes. */
struct attempt {
	struct pk_repair *repair;
	const char *text, *end, *suspect;
	unsigned depth, line_depth;
};

/* The suspect ends at quote, or where JSON says if that is NULL. */
static enum pk_verdict read_with(void *context, const char *quote)
{
	const struct attempt *attempt = context;
	struct pk_repair *repair = attempt->repair;
	enum pk_verdict verdict;

	*repair = (struct pk_repair){ .text = repair->text,
				      .at = attempt->text,
				      .end = attempt->end,
				      .line_depth = attempt->line_depth };
	repair->text.len = 0;
	if (quote)
		repair->quoted = (struct pk_span){ attempt->suspect, quote - attempt->suspect };
	verdict = mend_value(repair, attempt->depth);
	/* A string by itself always parses, so what follows it must. */
	if (verdict == PK_WHOLE && quote && *attempt->text == '"')
		return pk_may_follow_member(repair->at, attempt->end);
	return verdict;
}

/*
 * A list by itself is metadata, such as Kineto's log. Whichever way its lines are parted, no text
 * is lost and nothing changes its meaning.
 */
static enum pk_verdict read_as_log(struct attempt *attempt)
{
	enum pk_verdict verdict;

	attempt->line_depth = attempt->depth + 1;
	verdict = read_with(attempt, NULL);
	attempt->line_depth = 0;
	return verdict == PK_BROKEN ? read_with(attempt, NULL) : verdict;
}

/* Only one string of a value may hold such quotes. With two, there is always another reading. */
static enum pk_verdict mend_any_reading(struct attempt *attempt)
{
	const struct pk_repair *repair = attempt->repair;
	enum pk_verdict verdict = read_with(attempt, NULL);
	bool stops_early = verdict == PK_WHOLE && *attempt->text == '"' &&
			   !pk_may_follow_string(*pk_past_spaces(repair->at));
	const char *closer = NULL;

	if (!stops_early && (verdict != PK_BROKEN || !repair->last_string || !*repair->at))
		return verdict;
	attempt->suspect = repair->last_string;
	verdict =
		pk_find_closing_quote(attempt->suspect, attempt->end, read_with, attempt, &closer);
	if (verdict == PK_BROKEN && *attempt->text == '[')
		return read_as_log(attempt);
	return verdict == PK_INCOMPLETE ? verdict : read_with(attempt, closer);
}

int pk_repair_value(struct pk_repair *repair, const char *text, const char *end, unsigned depth)
{
	struct attempt attempt = { repair, text, end, .depth = depth };
	enum pk_verdict verdict = mend_any_reading(&attempt);

	if (pk_scan_pad(&repair->text) < 0)
		return -ENOMEM;
	if (verdict != PK_PAST_LIMIT &&
	    PK_MAX(repair->text.len, (size_t)((verdict == PK_INCOMPLETE ? end : repair->at) -
					      text)) > PK_MAX_VALUE_MIB * PK_MIB) {
		repair->at = text;
		repair->cause =
			"a value is larger than the limit of " PK_TEXT(PK_MAX_VALUE_MIB) " MiB";
		return PK_PAST_LIMIT;
	}
	if (verdict == PK_INCOMPLETE) {
		repair->at = end;
		repair->cause = PK_TRUNCATED;
	}
	return (int)verdict;
}

void pk_repair_counts_add(struct pk_repair_counts *sum, const struct pk_repair_counts *more)
{
	for (size_t kind = 0; kind < PK_REPAIR_KINDS; kind++)
		sum->of[kind] += more->of[kind];
}

const char *pk_merge_repair_name(enum pk_merge_repair kind)
{
	static const char *const names[PK_REPAIR_KINDS] = {
		[PK_MERGE_REPAIR_NON_FINITE] = "non_finite",
		[PK_MERGE_REPAIR_BARE_WORD] = "bare_word",
		[PK_MERGE_REPAIR_MISSING_VALUE] = "missing_value",
		[PK_MERGE_REPAIR_CONTROL_BYTE] = "control_byte",
		[PK_MERGE_REPAIR_INVALID_UTF8] = "invalid_utf8",
		[PK_MERGE_REPAIR_LONE_BACKSLASH] = "lone_backslash",
		[PK_MERGE_REPAIR_COMMA] = "comma",
		[PK_MERGE_REPAIR_DURATION] = "duration",
		[PK_MERGE_REPAIR_QUOTE] = "quote",
	};

	return (unsigned)kind < PK_REPAIR_KINDS ? names[kind] : NULL;
}
