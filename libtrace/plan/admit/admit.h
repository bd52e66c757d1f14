/* SPDX-License-Identifier: MIT */
/* The parts of the decision which sources are inputs, in the order in which admit.c takes them. */
#pragma once

#include "libtrace/plan/plan.h"

/* other_files.c: skips what is no trace, in few words. */
int pk_skip_other_files(struct pk_plan *plan, struct pk_error *err);
/* copies.c: skips what has the same text as another source. */
int pk_skip_copies(struct pk_plan *plan, struct pk_error *err);
/* Whether equal text proves that two of this trace are one recording. */
bool pk_is_distinctive(const struct pk_trace *trace);
/* other_forms.c: skips what a profiler wrote of one recording a second time. */
int pk_skip_other_forms(struct pk_plan *plan, struct pk_error *err);
/* repeats.c: skips earlier merges of the other inputs, and judges what the output replaces. */
int pk_skip_repeats(struct pk_plan *plan, struct pk_error *err);
/* notices.c: warns of what was skipped, mended, left out and lost. */
int pk_tell_of_inputs(const struct pk_plan *plan, struct pk_error *err);

/* own_result.c: whether the merge was made from the input folder that it lies in. */
bool pk_is_own_result(const struct pk_plan *plan, const struct pk_source *merge);
/* Warns of the first such merge that remains an input beside traces. */
void pk_warn_of_stale_result(const struct pk_plan *plan);

/* A trace that is still taken for an input. */
static inline bool pk_is_candidate(const struct pk_plan *plan, const struct pk_source *source)
{
	return source->content == PK_CONTENT_TRACE && !source->is_output &&
	       !pk_plan_of(plan, source)->is_skipped;
}

/* A label of its own says that the user wants this input, whatever it repeats. */
static inline bool pk_is_insisted_on(const struct pk_plan *plan, const struct pk_source *source)
{
	return source->named &&
	       (plan->env->opts.label_count || pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT));
}

/* The reason says the same of every file, and the detail follows it. Both must outlast the plan. */
static inline void pk_skip(struct pk_plan *plan, const struct pk_source *source, const char *reason,
			   const char *detail)
{
	struct pk_source_plan *skipped = pk_plan_of(plan, source);

	skipped->is_skipped = true;
	skipped->skip_reason = reason;
	skipped->skip_detail = detail;
}
