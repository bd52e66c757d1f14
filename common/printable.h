/* SPDX-License-Identifier: MIT */
/* Users' text as it may go to a terminal or a spreadsheet, alone or in aligned columns. */
#pragma once

#include "common/buf.h"

#define PK_MOST_COLUMNS 32

/* Adds the first len bytes of a string, with each that is not printable as \xNN. */
void pk_buf_add_printable(struct pk_buf *buf, const char *text, size_t len);
/* How many characters that makes. */
size_t pk_printed_width(const char *text, size_t len);
/* Whether a CSV cell needs a ' before it, lest a spreadsheet run it. */
bool pk_looks_like_formula(const char *text);

/*
 * Cells lie row by row, each followed by a NUL. layout has an 'l' or 'r' for each column.
 * The first widens the columns to fit. The second adds the row that starts there as one line, and
 * returns the start of the next.
 */
void pk_measure_columns(const char *layout, const struct pk_buf *cells,
			size_t widths[PK_MOST_COLUMNS]);
size_t pk_buf_add_row(struct pk_buf *buf, const char *layout, const struct pk_buf *cells,
		      size_t start, const size_t widths[PK_MOST_COLUMNS]);
