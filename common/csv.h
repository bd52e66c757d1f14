/* SPDX-License-Identifier: MIT */
/* Splits a CSV row into cells, without copying or changing it. */
#pragma once

#include "common/buf.h"
#include "common/error.h"
#include "common/span.h"

#define PK_CSV_MAX_COLUMNS 16384
/* A header is tried with each of these in turn. */
#define PK_CSV_SEPARATORS ",;\t|"

enum pk_csv_style {
	/*
	 * Blanks around a cell are dropped. A quote closes a cell only before a separator or the
	 * end, because ROCm's writers do not double the quotes inside a name.
	 */
	PK_CSV_LOOSE,
	PK_CSV_EXACT,  /* blanks are text, and the first quote that is not doubled closes */
	PK_CSV_SPACED, /* the same, but blanks before a cell are layout */
};

struct pk_csv_cell {
	struct pk_span value; /* without the quotes around it */
	bool quoted;	      /* so "" in value stands for one quote */
	size_t tail_len;      /* of the text between the closing quote and the separator */
};

/* A zeroed row is empty, and loose. */
struct pk_csv_row {
	enum pk_csv_style style;
	struct pk_csv_cell *cells;
	size_t count;
	size_t capacity;
	bool open_quote; /* the last cell's quote was never closed */
};

/* Returns 0, -ENOMEM or -E2BIG; the message names no place. */
int pk_csv_split(struct pk_csv_row *row, struct pk_span line, char separator, struct pk_error *err);
/* The number of cells up to the last that holds something; 0 for a blank row. */
size_t pk_csv_width(const struct pk_csv_row *row);
void pk_csv_free(struct pk_csv_row *row);

/* The quote that ends text, read as the inside of a quoted cell; or NULL. */
const char *pk_csv_closing_quote(struct pk_span text, char separator, enum pk_csv_style style);
/* Adds the text that the cell stands for. */
void pk_csv_copy(const struct pk_csv_cell *cell, struct pk_buf *to);
