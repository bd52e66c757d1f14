/* SPDX-License-Identifier: MIT */
/* What a merge finds out about the job, from what the survey wrote down. It reads no input. */
#pragma once

#include <profkit/summary.h>

#include "libtrace/analysis/command.h"
#include "libtrace/analysis/summary.h"
#include "libtrace/plan/plan.h"

/*
 * summary.c: after the blame. Free the summary whether or not this succeeds.
 */
int pk_sum_up(const struct pk_plan *plan, struct pk_given_inputs inputs, struct pk_summary **out,
	      struct pk_error *err);
