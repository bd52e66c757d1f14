/* SPDX-License-Identifier: MIT */
/* Ascend's kernel tables, whose columns are found by name. Messages name no place. */
#pragma once

#include "libinfo/kernels/record.h"

enum pk_ascend_column {
	ASCEND_NAME,
	ASCEND_START,
	ASCEND_DURATION,
	ASCEND_CORE, /* the kind of task, which for a kernel is the unit that ran it */
	ASCEND_TYPE,
	ASCEND_DEVICE,
	ASCEND_STREAM,
	ASCEND_TASK,
	ASCEND_COLUMNS
};

/* A zeroed one has seen no header. */
struct pk_ascend_csv {
	char separator; /* 0 before the header */
	size_t column_count;
	size_t column_of[ASCEND_COLUMNS]; /* plus one; 0 if the table lacks it */
	struct pk_csv_row row;
	struct pk_buf type;
};

/* Returns 1 and takes the columns from the line if it is a header, else 0. */
int pk_ascend_csv_read_header(struct pk_ascend_csv *csv, struct pk_span line, struct pk_error *err);
/* Returns 1 and a finished record, or 0 if the line is blank, a header or a task but no kernel. */
int pk_ascend_csv_read(struct pk_ascend_csv *csv, struct pk_kernel_record *record,
		       struct pk_span line, struct pk_error *err);
void pk_ascend_csv_free(struct pk_ascend_csv *csv);
