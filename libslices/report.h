/* SPDX-License-Identifier: MIT */
/* Text reports with titles, and the record of a join that is one. */
#pragma once

#include "common/buf.h"
#include "libslices/set.h"

/* Adds the record of a stream that was joined to result. */
void pk_slices_add_record(struct pk_buf *report, const struct pk_slices *set,
			  const struct stream *stream, const char *result);
/* Appends the report to the file at path, all of it or nothing. */
int pk_slices_append_report(const char *path, const struct pk_buf *report, struct pk_error *err);
