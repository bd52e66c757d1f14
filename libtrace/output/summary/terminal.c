/* SPDX-License-Identifier: MIT */
#include "libtrace/output/summary/terminal.h"

#define LINE_WIDTH 100

void pk_add_paragraph(struct pk_buf *out, const char *lead, const char *text, size_t len)
{
	size_t indent = strlen(lead), column = indent;

	pk_buf_puts(out, lead);
	for (const char *end = text + len; text < end;) {
		const char *blank = memchr(text, ' ', (size_t)(end - text));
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
