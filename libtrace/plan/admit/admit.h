/* SPDX-License-Identifier: MIT */
/* The parts of the decision which sources are inputs. */
#pragma once

#include "libtrace/plan/plan.h"

/*
 * earlier_merges.c: skips merges of the other inputs, and inputs that a merge stands in for. Then
 * it checks the outputs, and tells of any recording that two inputs still hold.
 */
int pk_skip_earlier_merges(struct pk_plan *plan, struct pk_error *err);
/* outputs.c: fails if an output would replace what cannot be made again. */
int pk_check_outputs(struct pk_plan *plan, struct pk_error *err);
/* other_files.c: skips what is no trace. */
int pk_skip_other_files(struct pk_plan *plan, struct pk_error *err);
/* notices.c: warns of what was skipped, mended, left out and lost. */
int pk_tell_of_inputs(struct pk_plan *plan, struct pk_error *err);

/* outputs.c: whether the path leads through the folder that the user named to find the source. */
bool pk_lies_in_folder_of(const char *path, const struct pk_source *source);
/* record_alone.c: leaves a merge with its record and no events, if that is quick to find. */
int pk_keep_record_alone(const struct pk_env *env, struct pk_source *merge, struct pk_error *err);

/* A trace that is still taken for an input. */
static inline bool pk_is_candidate(const struct pk_plan *plan, const struct pk_source *source)
{
	return source->content == PK_CONTENT_TRACE && !pk_plan_of(plan, source)->is_skipped;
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
