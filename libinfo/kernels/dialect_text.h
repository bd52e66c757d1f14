/* SPDX-License-Identifier: MIT */
/* The text dialects: "dispatch[N], key(value), ..." and "Dispatch_ID(N), Key(value), ...". */
#pragma once

#include "libinfo/kernels/record.h"

/* Whether a record starts in the line, perhaps after the application's text or a rank's tag. */
bool pk_kernel_text_starts(struct pk_span line);
/* Whether a profiler prints this line when it starts. */
bool pk_kernel_text_is_banner(struct pk_span line);
/* Reads a line in which a record starts. Returns 1 if counter lines may follow, else 0. */
int pk_kernel_text_read(struct pk_kernel_record *record, struct pk_span line, struct pk_error *err);
/* Returns 1 and adds the counters if it is a counter line, else 0. */
int pk_kernel_text_read_counters(struct pk_kernel_record *record, struct pk_span line,
				 struct pk_error *err);
