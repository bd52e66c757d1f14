/* SPDX-License-Identifier: MIT */
/* Reads a source's events back from their marks and records, without their text. */
#pragma once

#include "libtrace/model/event_info.h"
#include "libtrace/model/marks.h"

/* One block at a time. A zeroed one is ready, and may be filled again and again. */
struct pk_event_reader {
	const struct pk_block *block;
	struct pk_mark *marks;
	struct pk_event_info *records;
	const struct pk_detail *details;
	struct pk_span *texts; /* escaped, and each followed by a NUL */
	size_t text_count;
	size_t mark_capacity, record_capacity, text_capacity;
};

int pk_event_reader_load(struct pk_event_reader *reader, const struct pk_env *env,
			 const struct pk_source *source, size_t block, struct pk_error *err);
void pk_event_reader_free(struct pk_event_reader *reader);
