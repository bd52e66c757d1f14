/* SPDX-License-Identifier: MIT */
/* The sections of the JSON output, which json_file.c puts together. */
#pragma once

#include "libtrace/io/sink.h"
#include "libtrace/output/layout/json_layout.h"

/*
 * json_tracks.c: the events that name and order processes and tracks, with commas between. It also
 * lists the further tracks, for the record.
 */
int pk_write_track_names(const struct pk_plan *plan, const struct pk_json_layout *layouts,
			 struct pk_sink *sink, struct pk_buf *further_tracks, struct pk_error *err);
/* json_top_level.c: the inputs' metadata that viewers want at the top level, each member after a
 * comma. */
int pk_write_top_level(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err);
