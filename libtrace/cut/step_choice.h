/* SPDX-License-Identifier: MIT */
/* Which steps the user asked for, and when they ran. */
#pragma once

#include "libtrace/cut/windows.h"
#include "libtrace/plan/plan.h"

/* A zeroed choice is empty. */
struct pk_step_choice {
	struct pk_windows numbers;
	struct pk_windows times; /* of those steps in all traces, counted from origin */
	pk_wide origin;		 /* on the shared clock */
	struct pk_names ranks;	 /* those that have one of the steps */
};

/* Whether the text is a list such as "3,5-7,slowest". */
bool pk_is_step_list(const char *text);
/* Fails if an item of the list matches no step. Free the choice either way. */
int pk_choose_steps(struct pk_plan *plan, struct pk_step_choice *choice, struct pk_error *err);
void pk_step_choice_free(struct pk_step_choice *choice);

bool pk_is_chosen(const struct pk_step_choice *choice, const struct pk_trace_plan *trace,
		  const struct pk_step *step);
/* An input without the steps, such as a log of kernels, is cut to the time of the others'. */
bool pk_borrows_time(const struct pk_step_choice *choice, const struct pk_trace_plan *trace);

enum pk_step_part {
	PK_STEP_MARKERS,
	PK_STEP_SPANS
};

/*
 * These add to an empty list, on the trace's own clock, and return 0 or -ENOMEM. The first takes
 * the steps of the trace or of one of its processes. Neighbours make one window.
 */
int pk_step_windows(const struct pk_step_choice *choice, const struct pk_trace_plan *trace,
		    const struct pk_step *steps, size_t count, enum pk_step_part part,
		    struct pk_windows *windows);
int pk_borrowed_windows(const struct pk_step_choice *choice, const struct pk_trace_plan *trace,
			struct pk_windows *windows);
