/* SPDX-License-Identifier: MIT */
/* What each member did between its calls, which blame.c compares. */
#pragma once

#include "libtrace/plan/job/members.h"

/* What a member did in one step, or in part of a trace without steps. */
struct pk_stretch {
	uint64_t work;		 /* equal for the stretches that may be compared */
	int64_t own;		 /* becomes the excess over its peers */
	int64_t time, step_time; /* all of it, and that of its step */
	int64_t step;		 /* as the user knows it, or -1 */
	uint32_t member, series;
	bool has_peers;
};

/* Set job and zero the rest. */
struct pk_stretches {
	struct pk_job *job;
	struct pk_member_calls calls;
	struct pk_series_progress *progress; /* for each series */
	struct pk_stretch *list;
	size_t count, capacity;
	int64_t *values;
	size_t value_capacity;
};

/* Adds the member's stretches, and sets its waits and its lateness. */
int pk_measure_member(struct pk_stretches *all, struct pk_member *member, struct pk_error *err);
void pk_stretches_free(struct pk_stretches *all);
