/* SPDX-License-Identifier: MIT */
/* A folder may hold earlier results of its own traces, and also merges that are real inputs. */
#pragma once

#include "libtrace/job.h"

/* Whether source is a merge whose every input is also in a trace, or a smaller merge, of the job.
 */
bool pk_repeats_other_inputs(const struct pk_merge *job, const struct pk_source *source);
/* Whether any input of this merge is also in another source. */
bool pk_shares_an_input(const struct pk_merge *job, const struct pk_source *source);
