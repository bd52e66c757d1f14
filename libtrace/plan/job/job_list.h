/* SPDX-License-Identifier: MIT */
#pragma once

#include "libtrace/plan/job/separate.h"

/* Sets job->jobs and why_several_jobs, from each member's job. Returns 0 or -ENOMEM. */
int pk_list_jobs(struct pk_job *job, const struct pk_separation *why);
