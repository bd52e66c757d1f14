/* SPDX-License-Identifier: MIT */
/* What the survey learns of a source from the other sources. */
#pragma once

#include "libtrace/model/source.h"

/* neighbours.c: the unfinished output of a merge, killed or still running, is no input. */
void pk_pass_over_leftovers(const struct pk_sources *sources);
/* What is no trace and no JSON, but is named as the traces beside it are, is a lost trace. */
int pk_find_lost_ranks(const struct pk_env *env, const struct pk_sources *sources,
		       struct pk_error *err);
/* Finds links, gzips beside their texts, and rocprof-compute's passes. Returns 0 or -ENOMEM. */
int pk_find_same_files(const struct pk_env *env, const struct pk_sources *sources);

/* recordings.c: does that, and then finds the traces that repeat the events of others. */
int pk_find_repeats(const struct pk_env *env, const struct pk_sources *sources,
		    struct pk_error *err);

/* A label of its own says that the user wants this input, whatever it repeats. */
static inline bool pk_is_insisted_on(const struct pk_env *env, const struct pk_source *source)
{
	return source->named && (env->opts.label_count || pk_env_has(env, PK_MERGE_ROCM_SCRIPT));
}
