/* SPDX-License-Identifier: MIT */
/* Text that goes to the caller's function in pieces, since rows may be millions; and JSON in it. */
#pragma once

#include "libtrace/analysis/table.h"

/* Set the first two fields and zero the rest. After a failure, nothing more is written. */
struct pk_printer {
	pk_summary_write_fn write;
	void *user;
	struct pk_buf text;
	int result;
	bool is_first; /* nothing has followed the last opening bracket */
};

/* Passes the text on if there is enough of it. Returns 0, or the first failure. */
int pk_printer_spill(struct pk_printer *out, struct pk_error *err);
/* Passes the rest on, and releases the printer. */
int pk_printer_finish(struct pk_printer *out, struct pk_error *err);

/* Starts an element, or a member if it has a key. gap is the white space before it. */
void pk_print_key(struct pk_printer *out, const char *gap, const char *key);
/* The same, and opens its value with the bracket. With a gap of NULL, it only opens. */
void pk_print_open(struct pk_printer *out, const char *gap, const char *key, const char *bracket);
void pk_print_close(struct pk_printer *out, const char *bracket);
/* A member, or an element if key is NULL. */
void pk_print_cell(struct pk_printer *out, const char *key, enum pk_column_type type,
		   struct pk_cell cell);
/* A count or a duration. A negative one means that there is none, and is null. */
void pk_print_number(struct pk_printer *out, const char *key, int64_t value);
void pk_print_string(struct pk_printer *out, const char *key, const char *value);
/* The rows of a table as a list of objects, one on each line. */
int pk_print_rows(struct pk_printer *out, const struct pk_table *table, const struct pk_plan *plan,
		  const struct pk_summary *summary, struct pk_error *err);

/* With up to six decimals, alike in every locale. */
void pk_add_real(struct pk_buf *text, double value);
