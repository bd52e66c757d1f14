/* SPDX-License-Identifier: MIT */
#include "libtrace/output/summary/terminal.h"

#include "common/span.h"
#include "common/text.h"

#define LINE_WIDTH 100

static bool starts_with_unit(const char *text)
{
	static const char *const units[] = {
		"ns", "us", "ms", "s", "h", "B", "kB", "MB", "GB", "TB"
	};

	for (size_t i = 0; i < PK_COUNT(units); i++)
		if (pk_starts_with(text, units[i]) && !pk_is_letter(text[strlen(units[i])]))
			return true;
	return false;
}

/* The next blank at which a line may break, or NULL. A number stays with its unit. */
static const char *next_break(const char *text, const char *end)
{
	const char *blank = memchr(text, ' ', (size_t)(end - text));

	if (blank && blank > text && pk_is_digit(blank[-1]) && starts_with_unit(blank + 1))
		return memchr(blank + 1, ' ', (size_t)(end - blank - 1));
	return blank;
}

void pk_add_paragraph(struct pk_buf *out, const char *lead, const char *text, size_t len)
{
	size_t indent = strlen(lead), column = indent;

	pk_buf_puts(out, lead);
	for (const char *end = text + len; text < end;) {
		const char *blank = next_break(text, end);
		size_t word = (size_t)((blank ? blank : end) - text);
		size_t width = pk_printed_width(text, word);

		if (column > indent && column + 1 + width > LINE_WIDTH) {
			pk_buf_printf(out, "\n%*s", (int)indent, "");
			column = indent;
		} else if (column > indent) {
			pk_buf_puts(out, " ");
			column++;
		}
		pk_buf_add_printable(out, text, word);
		column += width;
		text = blank ? blank + 1 : end;
	}
	pk_buf_puts(out, "\n");
}

void pk_move_paragraph(struct pk_buf *out, const char *lead, struct pk_buf *text)
{
	out->failed |= text->failed;
	if (text->len)
		pk_add_paragraph(out, lead, text->data, text->len);
	pk_buf_free(text);
}

void pk_grid_add(struct pk_grid *grid, const char *cell)
{
	pk_buf_add(&grid->cells, cell, strlen(cell) + 1);
}

void pk_grid_add_headings(struct pk_grid *grid, const char *headings)
{
	for (size_t len; *headings; headings += len + (headings[len] != '\0')) {
		len = strcspn(headings, "\t");
		pk_buf_add(&grid->cells, headings, len);
		pk_grid_add(grid, "");
	}
}

void pk_grid_add_time(struct pk_grid *grid, int64_t ns)
{
	pk_grid_add(grid, ns ? pk_say_time(ns).text : "-");
}

void pk_grid_flush(struct pk_grid *grid, struct pk_buf *out)
{
	out->failed |= grid->cells.failed;
	if (!out->failed)
		pk_measure_columns(grid->layout, &grid->cells, grid->widths);
	for (size_t at = 0; !out->failed && at < grid->cells.len;)
		at = pk_buf_add_row(out, grid->layout, &grid->cells, at, grid->widths);
	pk_buf_free(&grid->cells);
}
