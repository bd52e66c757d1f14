/* SPDX-License-Identifier: MIT */
/* What a merge finds out about the job, from its timelines. It reads no input. */
#pragma once

#include "libtrace/analysis/blame/blame.h"
#include "libtrace/analysis/command.h"
#include "libtrace/analysis/summary.h"

/* Free the summary whether or not this succeeds. */
int pk_sum_up(const struct pk_plan *plan, struct pk_blame *blame, struct pk_given_inputs inputs,
	      struct pk_summary **out, struct pk_error *err);
