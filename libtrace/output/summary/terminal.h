/* SPDX-License-Identifier: MIT */
/* Paragraphs and aligned columns for a terminal. Whatever they are given stays text. */
#pragma once

#include "common/printable.h"
#include "libtrace/analysis/phrases.h"

/* Wraps the text. lead starts the first line, and the others are indented as far. */
void pk_add_paragraph(struct pk_buf *out, const char *lead, const char *text, size_t len);
/* The same for what was put together in text, which it releases. */
void pk_move_paragraph(struct pk_buf *out, const char *lead, struct pk_buf *text);

/* Set layout, with an 'l' or 'r' for each column, and zero the rest. Add cells row by row. */
struct pk_grid {
	const char *layout;
	struct pk_buf cells;
	size_t widths[PK_MOST_COLUMNS];
};

void pk_grid_add(struct pk_grid *grid, const char *cell);
/* Several cells, separated by tabs. */
void pk_grid_add_headings(struct pk_grid *grid, const char *headings);
/* "-" stands for no time. */
void pk_grid_add_time(struct pk_grid *grid, int64_t ns);
/* Moves the rows to out. More may follow, in columns that are at least as wide. */
void pk_grid_flush(struct pk_grid *grid, struct pk_buf *out);
