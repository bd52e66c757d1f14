/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/plan/job/job.h"

/* Sets plan->job, for the included traces. It moves no clock. */
int pk_job_match(struct pk_plan *plan, struct pk_error *err);
