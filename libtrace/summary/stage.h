/* SPDX-License-Identifier: MIT */
/* What a merge finds out about the job, from what the survey wrote down. It reads no input. */
#pragma once

#include <profkit/summary.h>

#include "common/output.h"
#include "libtrace/plan/plan.h"

struct pk_given_inputs {
	const char *const *paths;
	size_t count;
};

/* each_kernel.c: calls opts.each_kernel, if that is set. */
int pk_list_kernels(const struct pk_plan *plan, struct pk_error *err);

/*
 * summary.c: after the blame. Free the summary whether or not this succeeds.
 */
int pk_sum_up(const struct pk_plan *plan, struct pk_given_inputs inputs, struct pk_summary **out,
	      struct pk_error *err);
void pk_summary_free(struct pk_summary *summary);

/* page.c */
int pk_write_page(const struct pk_summary *summary, struct pk_output *output, struct pk_error *err);
