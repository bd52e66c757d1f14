/* SPDX-License-Identifier: MIT */
/* Copies events to the output, changing only what the plan says. */
#pragma once

#include "libtrace/model/marks.h"
#include "libtrace/output/layout/json_layout.h"

/*
 * json_copy.c: appends each kept event of the chunk, after a comma and a line break. The layouts
 * are by the sources' numbers.
 */
int pk_copy_chunk(const struct pk_plan *plan, const struct pk_json_layout *layouts,
		  const struct pk_chunk *chunk, struct pk_buf *out, struct pk_error *err);

/* What a cut or a layout changes in one event. Zero is no change. */
struct pk_event_changes {
	uint64_t flow_id;
	uint32_t tid;
	bool drops_bind_id;
};

/* json_edit.c: the general way, which scans the event again. */
int pk_edit_event(const struct pk_plan *plan, const struct pk_source_plan *source, const char *text,
		  const struct pk_mark *mark, struct pk_event_changes changes, struct pk_buf *out,
		  struct pk_error *err);
/* Appends one member of stackFrames, with new ids. */
void pk_edit_frame(const struct pk_source_plan *source, struct pk_span key, struct pk_span frame,
		   struct pk_buf *out);
