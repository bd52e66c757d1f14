/* SPDX-License-Identifier: MIT */
/* The sections of the JSON output, which json_file.c puts together. */
#pragma once

#include "libtrace/io/sink.h"
#include "libtrace/plan/plan.h"

/* json_lanes.c: the events that name and order processes and lanes, with commas between. */
int pk_write_lane_names(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err);
/* json_top_level.c: the inputs' metadata that viewers want at the top level, each member after a
 * comma. */
int pk_write_top_level(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err);
