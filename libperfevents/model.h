/* SPDX-License-Identifier: MIT */
/* Converting one platform of a perfmon checkout into perf's folder for that model. */
#pragma once

#include "libperfevents/job.h"
#include "libperfevents/mapfile.h"

/* Threads may convert different platforms at once. */
int pk_ev_convert_platform(struct pk_ev_job *job, const char *perfmon,
			   const struct pk_ev_platform *platform, struct pk_error *err);
