/* SPDX-License-Identifier: MIT */
#include "libinfo/lines.h"

#include <inttypes.h>

#include "common/text.h"

#define READ_SIZE 65536

void pk_info_lines_init(struct pk_info_lines *lines, int fd, const char *name,
			const struct pk_hooks *hooks)
{
	*lines = (struct pk_info_lines){ .name = name };
	pk_info_input_init(&lines->input, fd, name, hooks);
}

void pk_info_lines_free(struct pk_info_lines *lines)
{
	pk_info_input_free(&lines->input);
	pk_buf_free(&lines->buf);
}

int pk_info_blame_line(const char *name, uint64_t line, int code, struct pk_error *err)
{
	/* A kernel of a trace has no line. */
	if (line)
		pk_error_prefix(err, "%s: line %" PRIu64 ": ", name, line);
	else
		pk_error_prefix(err, "%s: ", name);
	if (err)
		err->line = line;
	return code;
}

static void drop_finished_lines(struct pk_info_lines *lines)
{
	size_t gone = lines->start;

	if (!gone)
		return;
	memmove(lines->buf.data, lines->buf.data + gone, lines->buf.len - gone);
	lines->buf.len -= gone;
	lines->start = 0;
	lines->next -= gone;
	lines->lf -= gone;
	lines->cr -= gone;
}

/* A caller may go on after damage, and must not then take half a line for a whole one. */
static void end_before_unfinished_line(struct pk_info_lines *lines, struct pk_error *err)
{
	if (err)
		err->line = lines->number + 1;
	lines->buf.len = lines->lf = lines->cr = lines->next;
	lines->at_end = true;
}

static int refill(struct pk_info_lines *lines, struct pk_error *err)
{
	ssize_t n = lines->before_read ? lines->before_read(lines->context, err) : 0;
	char *to;

	if (n < 0)
		return (int)n;
	drop_finished_lines(lines);
	to = pk_buf_reserve(&lines->buf, READ_SIZE);
	if (!to)
		return pk_fail_nomem(err);
	n = pk_info_input_read(&lines->input, to, READ_SIZE, err);
	if (n == -EBADMSG)
		end_before_unfinished_line(lines, err);
	if (n < 0)
		return (int)n;
	lines->buf.len += n;
	lines->at_end = n == 0;
	return 0;
}

/* Remembers how far it looked, so that a byte which the file never uses costs one scan in all. */
static inline size_t find_byte(const struct pk_info_lines *lines, size_t *known, char byte)
{
	const struct pk_buf *buf = &lines->buf;
	size_t at = PK_MAX(*known, lines->next);

	if (at < buf->len && buf->data[at] != byte) {
		const char *found = memchr(buf->data + at, byte, buf->len - at);

		at = found ? (size_t)(found - buf->data) : buf->len;
	}
	return *known = at;
}

static int check_first_line(struct pk_info_lines *lines, struct pk_error *err)
{
	size_t bom = pk_bom_length(lines->line.at, lines->line.len);

	if (pk_span_starts_like(lines->line, "\xff\xfe") ||
	    pk_span_starts_like(lines->line, "\xfe\xff"))
		return pk_fail(err, -EILSEQ, "%s: it is UTF-16; save it as UTF-8", lines->name);
	if (pk_span_starts_like(lines->line, "\x1f\x8b"))
		return pk_fail(err, -EILSEQ, "%s: it is packed twice; unpack it first",
			       lines->name);
	lines->had_bom = bom;
	lines->start += bom;
	lines->line = pk_span_from(lines->line, bom);
	return 1;
}

static int take_line(struct pk_info_lines *lines, size_t end, struct pk_error *err)
{
	size_t left = lines->buf.len - end;

	lines->line = (struct pk_span){ lines->buf.data + lines->start, end - lines->start };
	if (!left && end == lines->next)
		return 0;
	lines->ending_len = left > 1 && end == lines->cr && end + 1 == lines->lf ? 2 : left > 0;
	lines->next = end + lines->ending_len;
	return ++lines->number == 1 ? check_first_line(lines, err) : 1;
}

int pk_info_lines_extend(struct pk_info_lines *lines, struct pk_error *err)
{
	for (;;) {
		size_t lf = find_byte(lines, &lines->lf, '\n');
		size_t cr = find_byte(lines, &lines->cr, '\r');
		size_t end = PK_MIN(lf, cr);
		int r;

		if (end - lines->start > PK_INFO_MAX_LINE)
			return pk_info_blame_line(
				lines->name, lines->number + 1,
				pk_fail(err, -E2BIG, "longer than the limit of %d bytes for a line",
					PK_INFO_MAX_LINE),
				err);
		/* A CR that ends the buffer may be half of a CRLF. */
		if (lf < lines->buf.len || cr + 1 < lines->buf.len || lines->at_end)
			return take_line(lines, end, err);
		r = refill(lines, err);
		if (r < 0)
			return r;
	}
}

int pk_info_lines_next(struct pk_info_lines *lines, struct pk_error *err)
{
	if (lines->repeat) {
		lines->repeat = false;
		return 1;
	}
	lines->start = lines->next;
	return pk_info_lines_extend(lines, err);
}
