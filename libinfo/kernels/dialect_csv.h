/* SPDX-License-Identifier: MIT */
/* The CSV dialects, whose columns are found by name. Messages name no place. */
#pragma once

#include "libinfo/kernels/record.h"

struct pk_kernel_column {
	int role;
	struct pk_span heading;
};

/* A zeroed pk_kernel_csv has seen no header. */
struct pk_kernel_csv {
	char separator; /* 0 before the header */
	struct pk_buf header;
	struct pk_kernel_column *columns;
	size_t column_count;
	size_t columns_capacity;
	size_t column_of[ROLE_IGNORED]; /* a role's column plus one; 0 if it has none */
	struct pk_csv_row row;
	struct pk_buf mended;	/* the row, if its name needed that */
	struct pk_buf dispatch; /* what the rows of the current dispatch have in common */
};

/* Returns 1 and takes the columns from the line if it is a header, else 0. */
int pk_kernel_csv_read_header(struct pk_kernel_csv *csv, struct pk_span line, struct pk_error *err);
/* Returns 1 if the line is a dispatch, or 0 if it is blank, a note, a new header or another kind.
 */
int pk_kernel_csv_read(struct pk_kernel_csv *csv, struct pk_kernel_record *record,
		       struct pk_span line, struct pk_error *err);
/* Returns 1 if the line is blank, or one more counter of the dispatch, which it adds; else 0. */
int pk_kernel_csv_read_counter(struct pk_kernel_csv *csv, struct pk_kernel_record *record,
			       struct pk_span line, struct pk_error *err);
void pk_kernel_csv_free(struct pk_kernel_csv *csv);

static inline bool pk_kernel_csv_has_counter_rows(const struct pk_kernel_csv *csv)
{
	return csv->column_of[ROLE_COUNTER_NAME] && csv->column_of[ROLE_COUNTER_VALUE];
}

/* Only rocprof-compute writes counter rows with no pid, and it numbers each pass's dispatches
 * alike. */
static inline bool pk_kernel_csv_has_passes(const struct pk_kernel_csv *csv)
{
	return pk_kernel_csv_has_counter_rows(csv) && csv->column_of[PK_KERNEL_DISPATCH_ID] &&
	       !csv->column_of[PK_KERNEL_PID];
}
