/* SPDX-License-Identifier: MIT */
/*
 * Almost any text parses if a string may swallow its neighbours, so a reading is held to what a
 * writer would produce: the string lies on one line, its brackets balance, and it holds no member
 * of the object around it. A reading that would swallow a member of unknown name is never chosen.
 * But it may be the true one, so if it parses, nothing is repaired.
 */
#include "libtrace/json/quotes.h"

#include "common/text.h"
#include "libtrace/json/landmarks.h"

#define MOST_BYTES 65536
#define MOST_READINGS 16
#define MOST_KEY_BYTES 64

struct search {
	const char *closer; /* of the one reading so far */
	unsigned readings;
	int depth;
	char previous; /* the last byte that was no space */
	bool passed_member;
};

/* PK_INCOMPLETE if the text ends too soon to tell whether the quote at p opens a key. */
static enum pk_verdict opens_key(const char *p, const char *end)
{
	const char *q = p + 1;

	while (q - p <= MOST_KEY_BYTES && *q && !strchr("\"\n}", *q))
		q++;
	if (*q == '"' && *(q = pk_past_spaces(q + 1)) == ':')
		return PK_WHOLE;
	return q >= end ? PK_INCOMPLETE : PK_BROKEN;
}

enum pk_verdict pk_may_follow_member(const char *p, const char *end)
{
	bool has_comma = *(p = pk_past_spaces(p)) == ',';

	p = pk_past_spaces(p + has_comma);
	if (p >= end)
		return PK_INCOMPLETE;
	if (has_comma && *p == '"')
		return opens_key(p, end);
	return *p == '}' ? PK_WHOLE : PK_BROKEN;
}

/* Whether the key at p shows that the string has ended. At any depth, ph and ts are an event's. */
static bool ends_search(struct search *search, const char *p)
{
	if (pk_starts_with(p, "\"ph\"") || pk_starts_with(p, "\"ts\""))
		return true;
	if (search->depth)
		return false;
	if (pk_is_event_key(p) || pk_is_top_level_key(p))
		return true;
	search->passed_member |= search->previous == ',' || search->previous == '"';
	return search->passed_member && !search->closer;
}

/* Returns PK_WHOLE for the search to go on. */
static enum pk_verdict try_quote(struct search *search, const char *p, const char *end,
				 pk_reading_fn *parses, void *context)
{
	const char *next = pk_past_spaces(p + 1);
	enum pk_verdict verdict;

	if (next >= end)
		return PK_INCOMPLETE;
	if (search->depth || !*next || !strchr(",}]", *next))
		return PK_WHOLE;
	if (++search->readings > MOST_READINGS)
		return PK_BROKEN;
	verdict = parses(context, p);
	if (verdict != PK_WHOLE)
		return verdict == PK_INCOMPLETE ? verdict : PK_WHOLE;
	if (search->closer)
		return PK_BROKEN;
	search->closer = p;
	return PK_WHOLE;
}

enum pk_verdict pk_find_closing_quote(const char *start, const char *end, pk_reading_fn *parses,
				      void *context, const char **closer)
{
	struct search search = { 0 };
	const char *p = start + 1;

	for (; *p && *p != '\n' && search.depth >= 0; p++) {
		enum pk_verdict verdict = *p == '"' ? opens_key(p, end) : PK_BROKEN;

		if (p - start > MOST_BYTES)
			return PK_BROKEN;
		if (verdict == PK_INCOMPLETE)
			return verdict;
		if (verdict == PK_WHOLE && ends_search(&search, p))
			break;
		verdict = *p == '"' ? try_quote(&search, p, end, parses, context) : PK_WHOLE;
		if (verdict != PK_WHOLE)
			return verdict;
		search.depth += (*p == '{' || *p == '[') - (*p == '}' || *p == ']');
		if (!pk_is_space(*p))
			search.previous = *p;
		p += *p == '\\' && (p[1] == '"' || p[1] == '\\');
	}
	if (p >= end && search.depth >= 0)
		return PK_INCOMPLETE;
	*closer = search.closer;
	return search.closer ? PK_WHOLE : PK_BROKEN;
}

static enum pk_verdict may_follow_line(const char *p, const char *end)
{
	bool has_comma = *(p = pk_past_spaces(p)) == ',';
	enum pk_verdict key;

	p = pk_past_spaces(p + has_comma);
	if (p >= end)
		return PK_INCOMPLETE;
	if (*p == ']')
		return pk_may_follow_member(p + 1, end);
	if (!has_comma || *p != '"')
		return PK_BROKEN;
	key = opens_key(p, end);
	return key == PK_INCOMPLETE ? key : key == PK_WHOLE ? PK_BROKEN : PK_WHOLE;
}

enum pk_verdict pk_find_end_of_line(const char *start, const char *end, const char **closer)
{
	const char *p = start + 1;
	bool is_first = true;
	int depth = 0;

	for (; *p && *p != '\n' && p - start <= MOST_BYTES; p++) {
		/* Only a line with quotes in it needs brackets that balance. */
		bool may_close = *p == '"' && (is_first || !depth);
		enum pk_verdict verdict = may_close ? may_follow_line(p + 1, end) : PK_BROKEN;

		if (verdict != PK_BROKEN) {
			*closer = p;
			return verdict;
		}
		if (*p == '"' && (pk_starts_with(p, "\"ph\"") || pk_is_top_level_key(p)))
			return PK_BROKEN;
		is_first &= *p != '"';
		depth += (*p == '{' || *p == '[') - (*p == '}' || *p == ']');
		p += *p == '\\' && (p[1] == '"' || p[1] == '\\');
	}
	return p >= end ? PK_INCOMPLETE : PK_BROKEN;
}
