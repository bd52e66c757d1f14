/* SPDX-License-Identifier: MIT */
/* Converts a stream: a value on each line, or one column of a CSV. */
#include "common/csv.h"
#include "common/output.h"
#include "libinfo/clock/clock.h"
#include "libinfo/lines.h"

/* A wrong column name must not hold back an endless stream for ever. */
#define MAX_LINES_ABOVE_HEADER 100
#define MAX_BROKEN_CELLS 64

struct stream {
	const struct pk_clock *clock;
	struct pk_info_lines lines;
	struct pk_output output;
	struct pk_buf pending;
	/* For a CSV. */
	struct pk_csv_row row;
	char separator;
	size_t column;
	size_t width;
};

static int flush(void *context, struct pk_error *err)
{
	struct stream *stream = context;
	size_t len = stream->pending.len;

	if (stream->pending.failed)
		return pk_fail_nomem(err);
	stream->pending.len = 0;
	return pk_output_write(&stream->output, stream->pending.data, len, err);
}

static int blame(const struct stream *stream, uint64_t line, int r, struct pk_error *err)
{
	return r < 0 && r != -ENOMEM ? pk_info_blame_line(stream->lines.name, line, r, err) : r;
}

/* Adds the result, and leaves room for one more byte. */
static inline int add_result(struct stream *stream, struct pk_span value, char point,
			     struct pk_error *err)
{
	struct pk_buf *pending = &stream->pending;
	char *to;
	int r;

	if (pending->capacity - pending->len <= PK_INFO_NUMBER_SIZE &&
	    !pk_buf_reserve(pending, PK_INFO_NUMBER_SIZE))
		return pk_fail_nomem(err);
	to = pending->data + pending->len;
	r = pk_clock_convert_span(stream->clock, value, point, &to, err);
	pending->len = (size_t)(to - pending->data);
	return r;
}

/* The fast way through the lines that have been read already. */
static int convert_batches(struct stream *stream, struct pk_error *err)
{
	size_t count;

	do {
		struct pk_span text = pk_info_lines_ahead(&stream->lines);
		char *to = pk_buf_reserve(&stream->pending, PK_CLOCK_BATCH * PK_INFO_NUMBER_SIZE);

		if (!to)
			return pk_fail_nomem(err);
		count = pk_clock_convert_batch(stream->clock, &text, &to);
		stream->pending.len = (size_t)(to - stream->pending.data);
		pk_info_lines_skip(&stream->lines, count, text.at);
	} while (count == PK_CLOCK_BATCH);
	return 0;
}

static int convert_lines(struct stream *stream, struct pk_error *err)
{
	struct pk_info_lines *lines = &stream->lines;
	int r;

	lines->before_read = flush;
	while ((r = pk_info_lines_next(lines, err)) > 0) {
		struct pk_span value = pk_span_trim(lines->line);

		if (!value.len)
			continue;
		r = add_result(stream, value, '.', err);
		if (r < 0)
			return blame(stream, lines->number, r, err);
		stream->pending.data[stream->pending.len++] = '\n';
		r = convert_batches(stream, err);
		if (r < 0)
			return r;
	}
	return r;
}

/* Copies the current line from `from` on, with its ending. */
static void copy_rest(struct stream *stream, const char *from)
{
	const struct pk_info_lines *lines = &stream->lines;

	pk_buf_add(&stream->pending, from,
		   (size_t)(pk_span_end(lines->line) - from) + lines->ending_len);
}

/* Counts the headings that match, and notes the last. */
static size_t match_heading(struct stream *stream, const char *name, bool any_case)
{
	size_t matches = 0;

	for (size_t i = 0; i < stream->row.count; i++) {
		struct pk_span heading = pk_span_trim(stream->row.cells[i].value);

		if (pk_span_is_like(heading, name) &&
		    (any_case || !memcmp(heading.at, name, heading.len))) {
			stream->column = i;
			matches++;
		}
	}
	return matches;
}

/* Returns 1 if the current line has the heading, else 0. */
static int read_header(struct stream *stream, const char *name, struct pk_error *err)
{
	for (const char *separator = PK_CSV_SEPARATORS; *separator; separator++) {
		int r = pk_csv_split(&stream->row, stream->lines.line, *separator, err);
		size_t matches;

		if (r < 0)
			return r;
		matches = match_heading(stream, name, false);
		if (!matches)
			matches = match_heading(stream, name, true);
		if (matches > 1)
			return pk_fail(err, -EBADMSG,
				       "%zu columns are named '%s'; rename all but one", matches,
				       name);
		if (matches) {
			stream->separator = *separator;
			stream->width = stream->row.count;
			return 1;
		}
	}
	return 0;
}

static int copy_through_header(struct stream *stream, const char *name, struct pk_error *err)
{
	struct pk_info_lines *lines = &stream->lines;
	int r = 0;

	while (r == 0 && lines->number < MAX_LINES_ABOVE_HEADER &&
	       stream->pending.len <= PK_INFO_MAX_LINE) {
		r = pk_info_lines_next(lines, err);
		if (r <= 0)
			break;
		if (lines->number == 1 && lines->had_bom)
			pk_buf_puts(&stream->pending, "\xef\xbb\xbf");
		copy_rest(stream, lines->line.at);
		r = blame(stream, lines->number, read_header(stream, name, err), err);
	}
	if (r == 0)
		return pk_fail(err, -EBADMSG, "%s: no column is named '%s' in the first %d lines",
			       lines->name, name, MAX_LINES_ABOVE_HEADER);
	return r;
}

/* Adds lines up to the one that closes an open quote. Returns 1, or 0 if none does. */
static int extend_through_quote(struct stream *stream, struct pk_error *err)
{
	struct pk_info_lines *lines = &stream->lines;

	for (;;) {
		size_t searched = lines->line.len;
		int r = pk_info_lines_extend(lines, err);

		if (r <= 0 || pk_csv_closing_quote(pk_span_from(lines->line, searched),
						   stream->separator, PK_CSV_LOOSE))
			return r;
	}
}

static int read_row(struct stream *stream, struct pk_error *err)
{
	uint64_t first = stream->lines.number;

	for (int broken_cells = 0;; broken_cells++) {
		int r = pk_csv_split(&stream->row, stream->lines.line, stream->separator, err);

		if (r < 0 || !stream->row.open_quote)
			return blame(stream, first, r, err);
		/* Each such cell has the row split anew, so their number needs a bound. */
		if (broken_cells == MAX_BROKEN_CELLS)
			return blame(stream, first,
				     pk_fail(err, -E2BIG, "more than %d cells hold a line break",
					     MAX_BROKEN_CELLS),
				     err);
		r = extend_through_quote(stream, err);
		if (r == 0 || r == -E2BIG)
			return blame(stream, first, pk_fail(err, -EBADMSG, "a quote is not closed"),
				     err);
		if (r < 0)
			return r;
	}
}

static int convert_row(struct stream *stream, struct pk_error *err)
{
	const struct pk_csv_row *row = &stream->row;
	const char *line = stream->lines.line.at;
	size_t filled = pk_csv_width(row);
	struct pk_span value = { line, 0 };
	int r = 0;

	/* A stray separator would move another column's number into ours. */
	if (filled && (row->count <= stream->column || filled > stream->width))
		return pk_fail(err, -EBADMSG, "the row has %zu columns, but the header has %zu",
			       row->count, stream->width);
	if (filled)
		value = pk_span_trim(row->cells[stream->column].value);
	if (value.len) {
		bool comma = stream->separator == ';' && memchr(value.at, ',', value.len);

		pk_buf_add(&stream->pending, line, (size_t)(value.at - line));
		r = add_result(stream, value, comma ? ',' : '.', err);
		line = pk_span_end(value);
	}
	copy_rest(stream, line);
	return r;
}

static int convert_column(struct stream *stream, const char *name, struct pk_error *err)
{
	struct pk_info_lines *lines = &stream->lines;
	int r = copy_through_header(stream, name, err);

	lines->before_read = flush;
	while (r >= 0 && (r = pk_info_lines_next(lines, err)) > 0) {
		uint64_t first = lines->number;

		r = read_row(stream, err);
		if (r == 0)
			r = blame(stream, first, convert_row(stream, err), err);
	}
	return r;
}

static int refuse_input(const struct pk_clock *clock, int fd, const char *output,
			struct pk_error *err)
{
	struct stat in;

	if ((fstat(fd, &in) == 0 && pk_output_replaces(output, &in, 1)) ||
	    pk_output_replaces(output, clock->sources, clock->source_count))
		return pk_fail(err, -EINVAL, "%s is also an input; write to another file",
			       strcmp(output, "-") == 0 ? "standard output" : output);
	return 0;
}

int pk_clock_convert_stream(const struct pk_clock *clock, int fd, const char *name,
			    const char *column, const char *output, struct pk_error *err)
{
	struct stream stream = { .clock = clock };
	int r = column && !*column ? pk_fail(err, -EINVAL, "the column's name is empty")
				   : refuse_input(clock, fd, output, err);

	if (r == 0)
		r = pk_output_open(&stream.output, output, err);
	if (r < 0)
		return r;
	pk_info_lines_init(&stream.lines, fd, name, &clock->hooks);
	stream.lines.context = &stream;
	r = column ? convert_column(&stream, column, err) : convert_lines(&stream, err);
	if (r == 0)
		r = flush(&stream, err);
	if (r == 0)
		r = pk_output_commit(&stream.output, err);
	pk_output_discard(&stream.output);
	pk_info_lines_free(&stream.lines);
	pk_csv_free(&stream.row);
	pk_buf_free(&stream.pending);
	return r;
}
