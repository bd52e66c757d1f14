/* SPDX-License-Identifier: MIT */
/* Recognises the events in which ranks wait for each other. */
#pragma once

#include "libtrace/model/marks.h"

struct pk_collective {
	uint64_t series; /* a hash of library, operation and group */
	int64_t seq;	 /* -1 if the trace does not number them */
	struct pk_interval time;
	uint32_t process;
	bool ends_together; /* false for a send, a broadcast and the like */
	bool is_hccl;
};

bool pk_is_collective(const struct pk_json_event *event);
/* Appends to the source's collectives. */
void pk_note_collective(struct pk_source *source, const struct pk_mark *mark,
			const struct pk_json_event *event);
/* Whether it can anchor a clock, which for HCCL is known only once its process has a name. */
bool pk_collective_counts(const struct pk_source *source, const struct pk_collective *collective);
