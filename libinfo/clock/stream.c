/* SPDX-License-Identifier: MIT */
/* Converts a stream: a value on each line, or some columns of a CSV. */
#include <stdlib.h>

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
	const char *const *names;
	size_t *columns; /* one for each name; in the row's order once the header is read */
	size_t count;
	size_t width;
	size_t most_matched;   /* by any line that was tried as the header */
	const char *unmatched; /* a name that this line lacks */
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

static int keep_waiting(const void *hooks, struct pk_error *err)
{
	return pk_progress(hooks, "writing", 0, 0, err);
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
static size_t match_heading(const struct stream *stream, const char *name, bool any_case,
			    size_t *column)
{
	size_t matches = 0;

	for (size_t i = 0; i < stream->row.count; i++) {
		struct pk_span heading = pk_span_trim(stream->row.cells[i].value);

		if (pk_span_is_like(heading, name) &&
		    (any_case || !memcmp(heading.at, name, heading.len))) {
			*column = i;
			matches++;
		}
	}
	return matches;
}

/* Returns 1 if the split row has every heading, else 0. */
static int match_headings(struct stream *stream, struct pk_error *err)
{
	const char *unmatched = NULL;
	size_t matched = 0;

	for (size_t i = 0; i < stream->count; i++) {
		const char *name = stream->names[i];
		size_t matches = match_heading(stream, name, false, &stream->columns[i]);

		if (!matches)
			matches = match_heading(stream, name, true, &stream->columns[i]);
		if (matches > 1)
			return pk_fail(err, -EBADMSG,
				       "%zu columns are named '%s'; rename all but one", matches,
				       name);
		matched += matches;
		if (!matches && !unmatched)
			unmatched = name;
	}
	if (matched > stream->most_matched) {
		stream->most_matched = matched;
		stream->unmatched = unmatched;
	}
	return !unmatched;
}

static int compare_columns(const void *left, const void *right)
{
	return PK_COMPARE(*(const size_t *)left, *(const size_t *)right);
}

/* Returns 1 if the current line is the header, else 0. */
static int read_header(struct stream *stream, struct pk_error *err)
{
	int r = 0;

	for (const char *separator = PK_CSV_SEPARATORS; r == 0 && *separator; separator++) {
		stream->separator = *separator;
		r = pk_csv_split(&stream->row, stream->lines.line, *separator, err);
		if (r == 0)
			r = match_headings(stream, err);
	}
	if (r > 0) {
		stream->width = stream->row.count;
		qsort(stream->columns, stream->count, sizeof(*stream->columns), compare_columns);
	}
	return r;
}

static int copy_through_header(struct stream *stream, struct pk_error *err)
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
		r = blame(stream, lines->number, read_header(stream, err), err);
	}
	if (r == 0)
		return pk_fail(err, -EBADMSG, "%s: no column is named '%s' in the first %d lines",
			       lines->name, stream->unmatched, MAX_LINES_ABOVE_HEADER);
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

/* What msprof, pandas, R and spreadsheets write where there is no value. */
static bool is_missing(struct pk_span value)
{
	static const char marks[][8] = { "N/A", "NA", "#N/A", "<NA>", "NaN", "null", "None" };

	for (size_t i = 0; value.len && !pk_is_digit(*value.at) && i < PK_COUNT(marks); i++)
		if (pk_span_is_like(value, marks[i]))
			return true;
	return !value.len;
}

static int convert_row(struct stream *stream, struct pk_error *err)
{
	const struct pk_csv_row *row = &stream->row;
	const char *line = stream->lines.line.at;
	size_t filled = pk_csv_width(row);
	int r = 0;

	/* A stray separator would move another column's number into ours. */
	if (filled && (row->count <= stream->columns[stream->count - 1] || filled > stream->width))
		return pk_fail(err, -EBADMSG, "the row has %zu columns, but the header has %zu",
			       row->count, stream->width);
	for (size_t i = 0; r == 0 && filled && i < stream->count; i++) {
		struct pk_span value = pk_span_trim(row->cells[stream->columns[i]].value);
		bool is_repeat = i && stream->columns[i] == stream->columns[i - 1], comma;

		if (is_repeat || is_missing(value))
			continue;
		comma = stream->separator == ';' && memchr(value.at, ',', value.len);
		pk_buf_add(&stream->pending, line, (size_t)(value.at - line));
		r = add_result(stream, value, comma ? ',' : '.', err);
		line = pk_span_end(value);
	}
	copy_rest(stream, line);
	return r;
}

static int convert_columns(struct stream *stream, struct pk_error *err)
{
	struct pk_info_lines *lines = &stream->lines;
	int r;

	stream->unmatched = stream->names[0];
	stream->columns = calloc(stream->count, sizeof(*stream->columns));
	r = stream->columns ? copy_through_header(stream, err) : pk_fail_nomem(err);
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

int pk_clock_convert_columns(const struct pk_clock *clock, int fd, const char *name,
			     const char *const *columns, size_t count, const char *output,
			     struct pk_error *err)
{
	struct stream stream = { .clock = clock, .names = columns, .count = count };
	int r;

	for (size_t i = 0; i < count; i++)
		if (!columns[i] || !*columns[i])
			return pk_fail(err, -EINVAL, "the column's name is empty");
	r = refuse_input(clock, fd, output, err);
	if (r == 0)
		r = pk_output_open(&stream.output, output, err);
	if (r < 0)
		return r;
	pk_output_watch(&stream.output, keep_waiting, &clock->hooks);
	pk_info_lines_init(&stream.lines, fd, name, &clock->hooks);
	stream.lines.context = &stream;
	r = count ? convert_columns(&stream, err) : convert_lines(&stream, err);
	if (r == 0)
		r = flush(&stream, err);
	if (r == 0)
		r = pk_output_commit(&stream.output, err);
	pk_output_discard(&stream.output);
	pk_info_lines_free(&stream.lines);
	pk_csv_free(&stream.row);
	pk_buf_free(&stream.pending);
	free(stream.columns);
	return r;
}

int pk_clock_convert_stream(const struct pk_clock *clock, int fd, const char *name,
			    const char *column, const char *output, struct pk_error *err)
{
	return pk_clock_convert_columns(clock, fd, name, &column, column != NULL, output, err);
}
