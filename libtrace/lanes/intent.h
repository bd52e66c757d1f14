/* SPDX-License-Identifier: MIT */
/* The cuts by intent: by side, by process and by duration. They thin out what other cuts keep. */
#pragma once

#include "libtrace/lanes/walk.h"

/* What is asked of all sources, and what came of it. */
struct pk_intent {
	enum pk_merge_side only; /* both, if no input has the side that was asked for */
	uint64_t least_weight;	 /* see weights.h */
	atomic_bool met_other_side, met_short_slice;
};

/* The same for one source. */
struct pk_thinning {
	const struct pk_intent *intent;
	struct pk_spooled *weights; /* if set, this is a trial that only lists them */
	bool met_other_side, met_short_slice, met_process;
};

struct pk_cut;

/* Sets up a zeroed intent, and marks the processes that are named. */
int pk_intent_prepare(struct pk_intent *intent, const struct pk_plan *plan, struct pk_error *err);
/* Drops a kept event if an intent says so. A pair comes as one slice, with its end; else NULL. */
int pk_intent_judge(struct pk_cut *cut, const struct pk_item *item, const struct pk_item *end,
		    struct pk_error *err);
void pk_intent_warn_of_misses(const struct pk_intent *intent, const struct pk_env *env);

static inline bool pk_has_thinned(const struct pk_thinning *thinning)
{
	return thinning->met_other_side || thinning->met_short_slice || thinning->met_process;
}

static inline bool pk_is_other_side(const struct pk_intent *intent, bool is_device)
{
	return intent->only == (is_device ? PK_MERGE_SIDE_HOST : PK_MERGE_SIDE_DEVICE);
}

/* empty_lanes.c: drops the lanes and processes that an intent has emptied, with their metadata. */
int pk_drop_empty_lanes(struct pk_cut *cut, struct pk_error *err);
/* Takes the dropped processes off the plan's list, once all sources are cut. */
void pk_unlist_dropped_processes(struct pk_plan *plan);
