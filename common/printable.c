/* SPDX-License-Identifier: MIT */
#include "common/printable.h"

#include "common/text.h"

#define GUTTER 2

PK_SHARED void pk_buf_add_printable(struct pk_buf *buf, const char *text, size_t len)
{
	for (const char *end = text + len; text < end;) {
		size_t run = 0, length;

		while (text + run < end && (length = pk_printable_length(text + run)))
			run += length;
		pk_buf_add(buf, text, run);
		text += run;
		if (text < end)
			pk_buf_printf(buf, "\\x%02x", (unsigned char)*text++);
	}
}

PK_SHARED size_t pk_printed_width(const char *text, size_t len)
{
	size_t width = 0;

	for (const char *end = text + len; text < end;) {
		size_t length = pk_printable_length(text);

		width += length ? 1 : strlen("\\x00");
		text += length ? length : 1;
	}
	return width;
}

PK_SHARED bool pk_looks_like_formula(const char *text)
{
	char first = text[strspn(text, "'")];

	return first && strchr("=+-@", first);
}

PK_SHARED void pk_measure_columns(const char *layout, const struct pk_buf *cells,
				  size_t widths[PK_MOST_COLUMNS])
{
	size_t columns = strnlen(layout, PK_MOST_COLUMNS);

	for (size_t at = 0, i = 0, len; columns && at < cells->len; at += len + 1, i++) {
		size_t width = pk_printed_width(cells->data + at, len = strlen(cells->data + at));

		widths[i % columns] = PK_MAX(widths[i % columns], width);
	}
}

PK_SHARED size_t pk_buf_add_row(struct pk_buf *buf, const char *layout, const struct pk_buf *cells,
				size_t start, const size_t widths[PK_MOST_COLUMNS])
{
	size_t columns = strnlen(layout, PK_MOST_COLUMNS), blanks = 0;

	for (size_t i = 0; i < columns && start < cells->len; i++) {
		const char *cell = cells->data + start;
		size_t len = strlen(cell), padding = widths[i] - pk_printed_width(cell, len);

		pk_buf_printf(buf, "%*s", (int)(blanks + (layout[i] == 'r' ? padding : 0)), "");
		pk_buf_add_printable(buf, cell, len);
		blanks = GUTTER + (layout[i] == 'r' ? 0 : padding);
		start += len + 1;
	}
	pk_buf_puts(buf, "\n");
	return columns ? start : cells->len;
}
