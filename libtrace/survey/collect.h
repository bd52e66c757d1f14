/* SPDX-License-Identifier: MIT */
/* Metadata events, which name and order processes and threads. */
#pragma once

#include "libtrace/model/marks.h"

/*
 * Whether a metadata event is not copied: it names or orders a process, or it is a thread's and
 * says nothing, which Perfetto counts as an error.
 */
bool pk_is_absorbed(const struct pk_json_event *event);
/* They must come in the source's order. Returns 0 or -ENOMEM. */
int pk_note_metadata(struct pk_source *source, size_t track, const struct pk_json_event *event);
