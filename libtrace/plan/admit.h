/* SPDX-License-Identifier: MIT */
/* A folder may hold earlier results of its own traces, and also merges that are real inputs. */
#pragma once

#include "libtrace/job.h"

/* Whether source is a merge whose every input is also in another source of the job. */
bool pk_repeats_other_inputs(const struct pk_merge *job, const struct pk_source *source);

/*
 * Names the first input that a merge shares with another source. It is only a warning, since two
 * nodes may give different traces the same path.
 */
int pk_warn_of_repeated_input(const struct pk_merge *job, struct pk_error *err);
