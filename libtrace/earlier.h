/* SPDX-License-Identifier: MIT */
/* A folder may hold earlier results of its own traces, and also merges that are real inputs. */
#pragma once

#include "libtrace/job.h"

/* Whether source is a merge whose every input is also in another source of the job. */
bool pk_repeats_other_inputs(const struct pk_merge *job, const struct pk_source *source);
