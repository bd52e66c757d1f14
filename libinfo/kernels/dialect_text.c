/* SPDX-License-Identifier: MIT */
#include "libinfo/kernels/dialect_text.h"

struct opening {
	bool bracketed;
	struct pk_span id;
	struct pk_span rest; /* after the id's closing bracket; empty if there is none */
};

struct pair {
	struct pk_span key;
	struct pk_span value;
};

/* The length of the word that makes a bracket the start of a record, or 0. */
static size_t marker_before(struct pk_span line, size_t bracket)
{
	static const char markers[][16] = { "dispatch[", "dispatch_id(", "record_id(" };

	for (size_t i = 0; i < PK_COUNT(markers); i++) {
		size_t len = strlen(markers[i]) - 1;

		if (len <= bracket &&
		    pk_span_starts_like(pk_span_from(line, bracket - len), markers[i]))
			return len;
	}
	return 0;
}

/* PC samples and API calls open as dispatches do. */
static bool is_other_record(struct pk_span rest)
{
	rest = pk_span_trim(pk_span_from(rest, pk_span_starts_like(rest, ",")));
	return pk_span_starts_like(rest, "timestamp(") || pk_span_starts_like(rest, "domain(");
}

/* At the front of a line a damaged or cut opening counts too. Further in, only a perfect one. */
static bool read_opening(struct pk_span after, bool at_front, struct opening *opening)
{
	char closer = opening->bracketed ? ']' : ')';
	size_t len = pk_span_digits(after);
	bool closed;

	while (at_front && len < after.len && after.at[len] != closer)
		len++;
	closed = len < after.len && after.at[len] == closer;
	opening->id = (struct pk_span){ after.at, len };
	opening->rest = pk_span_from(after, closed ? len + 1 : after.len);
	if (pk_span_starts_like(opening->rest, ","))
		return (len || at_front) && !is_other_record(opening->rest);
	return at_front && !opening->rest.len;
}

static bool find_opening(struct pk_span line, bool whole_line, struct opening *opening)
{
	for (size_t at = 1; at < line.len; at++) {
		char last = pk_to_lower(line.at[at - 1]);
		size_t marker;

		opening->bracketed = line.at[at] == '[';
		if (opening->bracketed ? last != 'h' : line.at[at] != '(' || last != 'd')
			continue;
		marker = marker_before(line, at);
		if (marker &&
		    read_opening(pk_span_from(line, at + 1), whole_line && marker == at, opening))
			return true;
	}
	return false;
}

bool pk_kernel_text_starts(struct pk_span line)
{
	struct opening opening;

	return find_opening(line, true, &opening);
}

bool pk_kernel_text_is_banner(struct pk_span line)
{
	return pk_span_starts_like(line, "ROCProfilerV2: ") ||
	       pk_span_starts_like(line, "ROCMTools: ") ||
	       pk_span_starts_like(line, "ROCProfiler: ");
}

/* No writer escapes a name, so it runs to the last quote that a bracket follows. */
static const char *find_name_end(struct pk_span text)
{
	for (size_t at = text.len; at > 2; at--)
		if (text.at[at - 1] == ')' && text.at[at - 2] == '"')
			return text.at + at - 1;
	return NULL;
}

static bool is_key(struct pk_span key)
{
	for (size_t i = 0; i < key.len; i++) {
		char c = key.at[i];

		if (!pk_is_letter(c) && !pk_is_digit(c) && (!c || !strchr("_-[]:.", c)))
			return false;
	}
	return key.len;
}

/* Takes ", key(value)" from the front of rest. The comma is optional. */
static bool take_pair(struct pk_span *rest, struct pair *pair)
{
	struct pk_span text = pk_span_from(*rest, pk_span_starts_like(*rest, ","));
	const char *open = memchr(text.at, '(', text.len), *close;
	bool quoted;

	if (!open)
		return false;
	pair->key = pk_span_trim(pk_span_between(text.at, open));
	text = pk_span_between(open + 1, pk_span_end(text));
	quoted = pk_span_starts_like(text, "\"");
	close = quoted ? find_name_end(text) : memchr(text.at, ')', text.len);
	if (!close || !is_key(pair->key))
		return false;
	pair->value = pk_span_between(text.at + quoted, close - quoted);
	*rest = pk_span_trim(pk_span_between(close + 1, pk_span_end(text)));
	return true;
}

static int set_value(struct pk_kernel_record *record, int role, struct pk_span value,
		     struct pk_error *err)
{
	return pk_kernel_record_set(record, role, &(struct pk_csv_cell){ .value = value }, err);
}

static int set_times(struct pk_kernel_record *record, struct pk_span list, struct pk_error *err)
{
	struct pk_span times[5], rest = list;
	const char *comma = list.at;
	size_t count = 0;
	int r;

	while (comma && count < PK_COUNT(times)) {
		comma = memchr(rest.at, ',', rest.len);
		times[count++] = comma ? pk_span_between(rest.at, comma) : rest;
		if (comma)
			rest = pk_span_between(comma + 1, pk_span_end(rest));
	}
	if (count != 2 && count != 4)
		return pk_fail(err, -EBADMSG, "time(%.*s) should hold two or four times",
			       PK_QUOTED(list));
	/* Of four, the first is when it was queued and the last when the host saw it end. */
	r = set_value(record, PK_KERNEL_START, times[count / 2 - 1], err);
	return r < 0 ? r : set_value(record, PK_KERNEL_END, times[count / 2], err);
}

static int set_pair(struct pk_kernel_record *record, const struct pair *pair, struct pk_error *err)
{
	int role = pk_kernel_role(pair->key);

	if (role <= ROLE_NAME)
		return set_value(record, role, pair->value, err);
	if (role == ROLE_TIMES)
		return set_times(record, pair->value, err);
	if (role == ROLE_COUNTER)
		return pk_kernel_record_add_counter(record, pair->key, pair->value, err);
	return 0;
}

int pk_kernel_text_read(struct pk_kernel_record *record, struct pk_span line, struct pk_error *err)
{
	struct opening opening, second;
	struct pk_span rest;
	int r;

	if (!find_opening(line, true, &opening))
		return 0;
	rest = pk_span_trim(opening.rest);
	if (find_opening(rest, false, &second))
		return pk_fail(err, -EBADMSG,
			       "two records run into each other; give each process its own log");
	r = set_value(record, PK_KERNEL_DISPATCH_ID, opening.id, err);
	while (r >= 0 && rest.len && !pk_span_is_like(rest, ",")) {
		struct pair pair;

		if (!take_pair(&rest, &pair))
			return pk_fail(err, -EBADMSG, "the record is cut or damaged at '%.*s'",
				       PK_QUOTED(rest));
		r = set_pair(record, &pair, err);
	}
	if (r >= 0 && pk_kernel_has(&record->kernel, PK_KERNEL_START) &&
	    !((record->kernel.present | record->kernel.rounded) & FIELD_BIT(PK_KERNEL_END)))
		return pk_fail(err, -EBADMSG, "the record is cut: it has a start but no end");
	return r < 0 ? r : opening.bracketed;
}

int pk_kernel_text_read_counters(struct pk_kernel_record *record, struct pk_span line,
				 struct pk_error *err)
{
	struct pk_span rest = pk_span_trim(line);
	struct pair pair;
	int r = 0;

	if ((!pk_span_starts_like(line, "  ") && !pk_span_starts_like(line, ", ")) ||
	    pk_kernel_text_starts(line))
		return 0;
	/* A first pass, since the application's "  step (3) done" must leave nothing behind. */
	while (take_pair(&rest, &pair))
		r = 1;
	if (!r || rest.len)
		return 0;
	for (rest = pk_span_trim(line); r >= 0 && take_pair(&rest, &pair);)
		r = pk_kernel_record_add_counter(record, pair.key, pair.value, err);
	return r < 0 ? r : 1;
}
