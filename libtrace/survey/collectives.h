/* SPDX-License-Identifier: MIT */
/* Recognises the events in which ranks wait for each other. */
#pragma once

#include "libtrace/model/marks.h"

/* Any thread may ask. PK_NO_LIBRARY if the event is no such call. */
enum pk_library pk_collective_library(const struct pk_env *env, const struct pk_json_event *event);
/* Whether the host may launch a collective with this call. */
bool pk_may_launch_collective(const struct pk_json_event *event);
/* Stricter: it passes over calls such as MPI_Comm_rank, and MindSpore's other operators. */
bool pk_is_collective(const struct pk_env *env, const struct pk_json_event *event);
/* Adds the event, the source's mark of that number, to its calls if it is one or may launch one.
 * Returns 0 or -ENOMEM. */
int pk_note_collective(const struct pk_env *env, struct pk_source *source,
		       const struct pk_mark *mark, uint64_t number,
		       const struct pk_json_event *event);
