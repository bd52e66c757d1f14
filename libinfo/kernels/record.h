/* SPDX-License-Identifier: MIT */
/* Builds one dispatch from the values that a dialect's parser finds. Messages name no place. */
#pragma once

#include "common/csv.h"
#include "libinfo/kernels/fields.h"

#define PK_KERNEL_MAX_COUNTER_BYTES (4 << 20)

/* A zeroed record is ready for pk_kernel_record_begin(). It keeps its memory for the next one. */
struct pk_kernel_record {
	struct pk_kernel kernel;
	struct pk_buf name;
	struct pk_buf gpu, guid;
	struct pk_buf counter_text; /* names and values, each followed by a NUL */
	const char **counters;
	size_t counters_capacity;
	bool decimal_comma;
	char rounded_example[32];
	/* The log's first counter that was left out as no number, and its line; or 0. */
	char odd_counter[160];
	uint64_t odd_counter_line;
};

void pk_kernel_record_begin(struct pk_kernel_record *record, const char *log, uint64_t line);
/* role is a field, ROLE_NAME or ROLE_GUID. An empty value, or "None", leaves a field out. */
int pk_kernel_record_set(struct pk_kernel_record *record, int role, const struct pk_csv_cell *cell,
			 struct pk_error *err);
/* Returns 1, or 0 if the value is no number, which makes it no counter. */
int pk_kernel_record_add_counter(struct pk_kernel_record *record, struct pk_span name,
				 struct pk_span value, struct pk_error *err);
/* Fails unless that many more bytes of counters are within the limit. */
int pk_kernel_record_admit_counters(const struct pk_kernel_record *record, size_t bytes,
				    struct pk_error *err);
/* Completes record->kernel. Returns 1. */
int pk_kernel_record_finish(struct pk_kernel_record *record, struct pk_error *err);
void pk_kernel_record_free(struct pk_kernel_record *record);
