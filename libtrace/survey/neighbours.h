/* SPDX-License-Identifier: MIT */
/* What the survey learns of a source from the other sources. */
#pragma once

#include "libtrace/model/source.h"

/* neighbours.c: the unfinished output of a merge, killed or still running, is no input. */
void pk_pass_over_leftovers(const struct pk_sources *sources);
/* What is no trace and no JSON, but is named as the traces beside it are, is a lost trace. */
int pk_find_lost_ranks(const struct pk_env *env, const struct pk_sources *sources,
		       struct pk_error *err);

/* The first source that came from each place, such as an inode. A zeroed one is empty. */
struct pk_places {
	struct pk_names keys;
	struct pk_buf key;
	struct pk_source **first;
	size_t capacity;
	bool failed; /* for lack of memory */
};

/* This comes before the next two. */
void pk_find_workloads(struct pk_places *places, const struct pk_sources *sources);
/* Makes it a repeat if a link, a gzip or another of rocprof-compute's passes came before it. */
void pk_find_same_file(const struct pk_env *env, struct pk_places *places,
		       struct pk_source *source);
/* Chains to each dispatch log that stays the other logs of its recording. */
void pk_join_logs(struct pk_places *places, const struct pk_sources *sources);
void pk_places_free(struct pk_places *places);

/* recordings.c: does those, and finds the sources that repeat the events of others. */
int pk_find_repeats(const struct pk_env *env, const struct pk_sources *sources,
		    struct pk_error *err);
/* merged_traces.c: sets each trace's recording and is_distinctive. Returns 0 or -ENOMEM. */
int pk_number_recordings(const struct pk_sources *sources);

/* Two recordings do not agree on so many readings of a clock that had run for an hour before. */
static inline bool pk_is_long(struct pk_activity seen, pk_wide zero)
{
	return seen.events >= 100 && pk_interval_exists(seen.time) &&
	       zero + seen.time.start > (int64_t)3600 * 1000 * 1000 * 1000;
}

/* A label of its own says that the user wants this input, whatever it repeats. */
static inline bool pk_is_insisted_on(const struct pk_env *env, const struct pk_source *source)
{
	return source->named && (env->opts.label_count || pk_env_has(env, PK_MERGE_ROCM_SCRIPT));
}
