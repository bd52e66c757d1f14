/* SPDX-License-Identifier: MIT */
/* The cut of one source, which this folder's files share. */
#pragma once

#include "libtrace/cut/windows.h"
#include "libtrace/plan/kept.h"
#include "libtrace/timeline/timeline.h"

/* What --only, --min-dur and --max-slices ask of all sources, and whether they matched anything. */
struct pk_slice_filter {
	enum pk_merge_side only; /* both, if no input has the side that was asked for */
	uint64_t least_weight;	 /* see weights.h */
	atomic_bool met_other_side, met_short_slice;
};

struct pk_source_cut {
	const struct pk_env *env;
	struct pk_source_plan *source;
	struct pk_timeline *timeline;
	bool by_step;
	struct pk_trace_cut {
		struct pk_windows host, device; /* in a cut by step, its markers and its spans */
		bool has_step;			/* and does not take its time from the others */
	} * traces;
	struct pk_windows *processes; /* each one's own markers, in a cut by step */
	struct pk_track_cut {
		const struct pk_windows *windows;
		bool keeps_events;
	} * tracks;

	const struct pk_slice_filter *filter; /* NULL if there is none */
	struct pk_spooled *weights;	      /* if set, this is a trial that only lists them */
	bool met_other_side, met_short_slice, met_process;
};

/* sift.c: decides on every event, and counts those that are kept. */
int pk_sift(struct pk_source_cut *cut, struct pk_error *err);

/* filter.c: sets up a zeroed filter, and marks the processes that --drop-process names. */
int pk_filter_prepare(struct pk_slice_filter *filter, const struct pk_plan *plan,
		      struct pk_error *err);
/* Whether it passes an event that is no slice, or one of a slice's two events. */
bool pk_filter_passes_event(struct pk_source_cut *cut, uint32_t track, struct pk_class is);
/* Returns 1 if it passes the slice, 0 if not, or an error. */
int pk_filter_slice(struct pk_source_cut *cut, const struct pk_slice *slice, struct pk_error *err);
void pk_filter_warn_of_misses(const struct pk_slice_filter *filter, const struct pk_env *env);

/* empty_tracks.c: drops the tracks and processes that the filter has emptied. */
int pk_drop_empty_tracks(struct pk_source_cut *cut, struct pk_error *err);
/* Takes the dropped processes off the plan's list, once all sources are cut. */
void pk_unlist_dropped_processes(struct pk_plan *plan);

static inline bool pk_is_other_side(const struct pk_source_cut *cut, uint32_t track)
{
	return cut->filter->only == (cut->source->found->tracks[track].is_device
					     ? PK_MERGE_SIDE_HOST
					     : PK_MERGE_SIDE_DEVICE);
}
