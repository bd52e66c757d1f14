/* SPDX-License-Identifier: MIT */
/* Splits a CSV row into cells, without copying or changing it. */
#pragma once

#include "common/buf.h"
#include "common/error.h"
#include "libinfo/slice.h"

#define PK_INFO_MAX_COLUMNS 16384
/* A header is tried with each of these in turn. */
#define PK_INFO_SEPARATORS ",;\t|"

struct pk_info_cell {
	struct slice value; /* without the quotes and blanks around it */
	bool quoted;	    /* so "" in value stands for one quote */
};

/* A zeroed row is empty. */
struct pk_info_row {
	struct pk_info_cell *cells;
	size_t count;
	size_t capacity;
	bool open_quote; /* the last cell's quote was never closed */
};

/*
 * A quote closes a cell only before a separator or the end, because ROCm's writers do not double
 * the quotes inside a name. Returns 0, -ENOMEM or -E2BIG; the message names no place.
 */
int pk_info_row_split(struct pk_info_row *row, struct slice line, char separator,
		      struct pk_error *err);
/* The number of cells up to the last that holds something; 0 for a blank row. */
size_t pk_info_row_width(const struct pk_info_row *row);
void pk_info_row_free(struct pk_info_row *row);

/* Whether text, read as the inside of a quoted cell, closes that cell. */
bool pk_info_closes_quote(struct slice text, char separator);
/* Adds the text that the cell stands for. */
void pk_info_cell_copy(const struct pk_info_cell *cell, struct pk_buf *to);
