/* SPDX-License-Identifier: MIT */
/* What the top of the library shares. No stage includes it. */
#pragma once

#include "common/output.h"
#include "libtrace/plan/plan.h"

/* merge.c: pk_merge_run() with a tuning. */
int pk_merge_tuned(const char *const *inputs, size_t input_count, const char *output,
		   const struct pk_merge_opts *opts, const struct pk_tuning *tuning,
		   struct pk_merge **out, struct pk_error *err);
/* merge_options.c: sets env->opts. */
int pk_take_options(struct pk_env *env, const struct pk_merge_opts *given, struct pk_error *err);
/* report.c */
int pk_report(const struct pk_plan *plan, const struct pk_merge_summary *summary,
	      struct pk_output *output, struct pk_error *err);
