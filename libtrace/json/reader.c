/* SPDX-License-Identifier: MIT */
#include "libtrace/json/reader.h"

#include "libtrace/io/bounds.h"
#include "libtrace/json/landmarks.h"

/* Small, because what the window holds is scanned by one thread alone. */
#define FILL_SIZE ((size_t)32 * 1024)

int pk_reader_open(struct pk_reader *reader, const struct pk_env *env, const struct pk_store *store,
		   struct pk_error *err)
{
	int r;

	*reader = (struct pk_reader){ .tuning = &env->tuning };
	r = pk_stream_open(&reader->stream, store, env->spool, err);
	if (r == 0)
		r = pk_stream_read(&reader->stream, &reader->window, PK_HEAD_SIZE, err);
	if (r == 0 && pk_scan_pad(&reader->window) < 0)
		r = pk_fail_nomem(err);
	return r;
}

void pk_reader_close(struct pk_reader *reader)
{
	pk_stream_close(&reader->stream);
	pk_buf_free(&reader->window);
	pk_buf_free(&reader->key);
	pk_buf_free(&reader->repair.text);
}

static void drop_what_was_read(struct pk_reader *reader)
{
	struct pk_span rest = pk_reader_rest(reader);

	if (reader->at)
		memmove(reader->window.data, rest.at, rest.len);
	reader->window.len = rest.len;
	reader->window_offset += reader->at;
	reader->at = 0;
}

int pk_reader_fill(struct pk_reader *reader, struct pk_error *err)
{
	size_t held = pk_reader_rest(reader).len, most = PK_MAX_VALUE_MIB * PK_MIB;
	/* Doubling keeps the repeated attempts at one large value linear. */
	size_t more = PK_MIN(held, most - PK_MIN(held, most)) +
		      PK_MIN(FILL_SIZE, reader->tuning->chunk_size);
	int r;

	drop_what_was_read(reader);
	r = pk_stream_read(&reader->stream, &reader->window, more, err);
	return r == 0 && pk_scan_pad(&reader->window) < 0 ? pk_fail_nomem(err) : r;
}

int pk_reader_append(struct pk_reader *reader, struct pk_span text, struct pk_error *err)
{
	drop_what_was_read(reader);
	pk_buf_add(&reader->window, text.at, text.len);
	return pk_scan_pad(&reader->window) < 0 ? pk_fail_nomem(err) : 0;
}

int pk_reader_refusal(struct pk_reader *reader, enum pk_verdict verdict, const char *cause,
		      size_t place)
{
	reader->fault = (struct pk_fault){ .cause = cause,
					   .code = verdict == PK_PAST_LIMIT ? -E2BIG : -EBADMSG,
					   .start = pk_reader_offset(reader),
					   .place = pk_reader_offset(reader) + place,
					   .is_truncated = verdict == PK_INCOMPLETE };
	return verdict == PK_PAST_LIMIT ? -E2BIG : -EBADMSG;
}

int pk_reader_fault(struct pk_reader *reader, const char *cause)
{
	if (!pk_reader_rest(reader).len)
		return pk_reader_refusal(reader, PK_INCOMPLETE, PK_TRUNCATED, 0);
	return pk_reader_refusal(reader, PK_BROKEN,
				 *pk_reader_rest(reader).at ? cause : PK_NUL_BYTE, 0);
}

int pk_reader_peek(struct pk_reader *reader, struct pk_error *err)
{
	for (;;) {
		int r;

		while (pk_is_space(reader->window.data[reader->at]))
			reader->at++;
		if (pk_reader_rest(reader).len)
			return (unsigned char)reader->window.data[reader->at];
		if (reader->stream.ended)
			return PK_END_OF_TEXT;
		r = pk_reader_fill(reader, err);
		if (r < 0)
			return r;
	}
}

/* A number may be only the start of a bare word, or of itself, and a string may go on. */
static bool ends_a_value(const char *start, const char *end)
{
	if (*start == '"')
		return pk_may_follow_string(*pk_past_spaces(end));
	return strchr("{[", *start) || (*end && strchr(",}]\n", *end));
}

/* Returns a verdict on what the window holds, and leaves repair.at at the end of the value. */
static int try_value(struct pk_reader *reader, unsigned depth, struct pk_span *value)
{
	struct pk_repair *repair = &reader->repair;
	struct pk_span rest = pk_reader_rest(reader);
	const char *end = reader->tuning->scanner->value(rest.at, depth);
	int verdict;

	if (end && ends_a_value(rest.at, end) &&
	    (size_t)(end - rest.at) <= PK_MAX_VALUE_MIB * PK_MIB) {
		*value = (struct pk_span){ rest.at, end - rest.at };
		*repair = (struct pk_repair){ .text = repair->text, .at = end };
		return PK_WHOLE;
	}
	verdict = pk_repair_value(repair, rest.at, rest.at + rest.len, depth);
	*value = (struct pk_span){ repair->text.data, repair->text.len };
	return verdict;
}

/* Only the next byte tells a string's closing quote from an unescaped one. */
static bool may_go_on(const struct pk_reader *reader, struct pk_span value)
{
	return *value.at == '"' && !reader->stream.ended &&
	       pk_reader_rest(reader).len <= PK_MAX_VALUE_MIB * PK_MIB &&
	       pk_past_spaces(reader->repair.at) == reader->window.data + reader->window.len;
}

int pk_reader_preview(struct pk_reader *reader, unsigned depth, struct pk_span *value,
		      struct pk_error *err)
{
	int r = pk_reader_peek(reader, err);

	while (r >= 0) {
		int verdict = try_value(reader, depth, value);

		if (verdict < 0)
			return pk_fail_nomem(err);
		if (verdict == PK_WHOLE && may_go_on(reader, *value))
			verdict = PK_INCOMPLETE;
		if (verdict == PK_WHOLE)
			return 0;
		if (verdict != PK_INCOMPLETE || reader->stream.ended)
			return pk_reader_refusal(reader, verdict, reader->repair.cause,
						 reader->repair.at - pk_reader_rest(reader).at);
		r = pk_reader_fill(reader, err);
	}
	return r;
}

int pk_reader_value(struct pk_reader *reader, unsigned depth, struct pk_span *value,
		    struct pk_error *err)
{
	int r = pk_reader_preview(reader, depth, value, err);

	if (r < 0)
		return r;
	reader->at = reader->repair.at - reader->window.data;
	pk_repair_counts_add(&reader->repairs, &reader->repair.counts);
	return 0;
}

int pk_reader_skip(struct pk_reader *reader, unsigned levels, struct pk_error *err)
{
	int opener = pk_reader_peek(reader, err), r;
	struct pk_span value;

	if (opener < 0)
		return opener;
	if (!levels || (opener != '{' && opener != '['))
		return pk_reader_value(reader, 0, &value, err);
	r = pk_reader_enter(reader, (char)opener, err);
	while (r == 0 && (r = pk_reader_next(reader, opener == '{' ? '}' : ']', err)) > 0)
		r = pk_reader_skip(reader, levels - 1, err);
	return r;
}

static int take_byte(struct pk_reader *reader, char wanted, const char *cause, struct pk_error *err)
{
	int next = pk_reader_peek(reader, err);

	if (next < 0)
		return next;
	if (next != wanted)
		return pk_reader_fault(reader, cause);
	reader->at++;
	return 0;
}

int pk_reader_enter(struct pk_reader *reader, char opener, struct pk_error *err)
{
	reader->before_first = true;
	return take_byte(reader, opener,
			 opener == '{' ? "an object was expected" : "an array was expected", err);
}

static int read_key(struct pk_reader *reader, struct pk_error *err)
{
	struct pk_span key;
	int r;

	if (*pk_reader_rest(reader).at != '"')
		return pk_reader_fault(reader, "a quoted key was expected");
	r = pk_reader_value(reader, 0, &key, err);
	if (r < 0)
		return r;
	reader->key.len = 0;
	pk_buf_add(&reader->key, key.at, key.len);
	if (pk_scan_pad(&reader->key) < 0)
		return pk_fail_nomem(err);
	return take_byte(reader, ':', "a colon was expected after the key", err);
}

int pk_reader_next(struct pk_reader *reader, char closer, struct pk_error *err)
{
	uint64_t commas = 0;
	bool wanted;
	int next, r;

	for (; (next = pk_reader_peek(reader, err)) == ','; commas++)
		reader->at++;
	if (next < 0)
		return next;
	wanted = !reader->before_first && next != closer;
	if (next == PK_END_OF_TEXT || (wanted && !commas))
		return pk_reader_fault(reader, "a comma or a closing bracket was expected");
	reader->repairs.of[PK_MERGE_REPAIR_COMMA] += commas - wanted;
	reader->before_first = false;
	if (next == closer) {
		reader->at++;
		return 0;
	}
	r = closer == '}' ? read_key(reader, err) : 0;
	return r < 0 ? r : 1;
}
