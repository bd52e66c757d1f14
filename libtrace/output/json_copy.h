/* SPDX-License-Identifier: MIT */
/* Copies events to the output, changing only what the plan says. */
#pragma once

#include "libtrace/model/marks.h"
#include "libtrace/plan/plan.h"

/* json_copy.c: appends each kept event of the chunk, after a comma and a line break. */
int pk_copy_chunk(const struct pk_plan *plan, const struct pk_chunk *chunk, struct pk_buf *out,
		  struct pk_error *err);

/* json_edit.c: the general way, which scans the event again. */
int pk_edit_event(const struct pk_plan *plan, const struct pk_source_plan *source, const char *text,
		  const struct pk_mark *mark, bool unbind, struct pk_buf *out,
		  struct pk_error *err);
/* Appends one member of stackFrames, with new ids. */
void pk_edit_frame(const struct pk_source_plan *source, struct pk_span key, struct pk_span frame,
		   struct pk_buf *out);
