/* SPDX-License-Identifier: MIT */
/* Seeded traces in awkward layouts, with a list of what they hold. */
#pragma once

#include <stdint.h>

#include "common/buf.h"

#define MOST_EVENTS 400

struct generated {
	struct pk_buf text;
	size_t count;
	struct generated_event {
		size_t start, end; /* in the text */
		int64_t ts_ns;
		unsigned pid, tid;
	} events[MOST_EVENTS];
};

/* Adds any JSON value. Its keys and strings look like events and their fields. */
void generate_value(struct pk_buf *text, uint64_t *seed, unsigned depth);
/* Event i has the member "n": i. The caller frees text. */
void generate_trace(struct generated *trace, uint64_t seed, size_t count, bool as_array);
