/* SPDX-License-Identifier: MIT */
/* Reads what one trace's device and threads did, in the order of time. */
#pragma once

#include <profkit/summary.h>

#include "libtrace/plan/job/job.h"
#include "libtrace/timeline/timeline.h"

/* One trace at a time. Set env and zero the rest. Traces of one source share its timeline. */
struct pk_trace_view {
	const struct pk_env *env;
	const struct pk_source *source;
	struct pk_timeline *timeline;
	struct pk_trace_part {
		uint32_t trace, number;
		bool is_device; /* else a track of the host */
	} * parts;
	size_t part_count, part_capacity;

	const struct pk_trace_part *tracks, *devices; /* of the trace at hand */
	size_t track_count, device_count;
	pk_wide shift; /* from its source's times to its member's */
};

int pk_view_trace(struct pk_trace_view *view, const struct pk_member *member, size_t trace,
		  struct pk_error *err);
void pk_view_free(struct pk_trace_view *view);
/* The device of the trace that has most work, or -1. */
int32_t pk_busiest_device(const struct pk_trace_view *view);

/* All times here are the member's. */
static inline struct pk_interval pk_view_time(const struct pk_trace_view *view,
					      struct pk_interval time)
{
	return (struct pk_interval){ pk_job_clamp(view->shift + time.start),
				     pk_job_clamp(view->shift + time.end) };
}

int pk_view_work(const struct pk_trace_view *view, int32_t device, uint64_t place,
		 struct pk_work *work, struct pk_error *err);
/* The place of the device's first work that starts at or after that time. */
int pk_view_seek_work(const struct pk_trace_view *view, int32_t device, int64_t time,
		      uint64_t *place, struct pk_error *err);

/* A slice that is open at the walk's time. */
struct pk_open_slice {
	struct pk_slice slice;
	pk_slice_id id;
	/*
	 * What the thread does while this is its innermost slice: PK_FINDING_COMPUTE in an
	 * operator, PK_FINDING_TRANSFER in a collective, and PK_FINDING_HOST if nothing more is
	 * known.
	 */
	enum pk_finding_kind activity;
	size_t note; /* for the caller; 0 at first */
};

/* Cuts a track into pieces in which no slice starts or ends. A zeroed one may be started. */
struct pk_track_walk {
	const struct pk_trace_view *view;
	struct pk_interval piece;
	struct pk_open_slice *open; /* the outermost first */
	size_t depth, capacity;

	int64_t until;
	pk_slice_id next, end;
	struct pk_slice ahead; /* the next, unless that is the end */
};

int pk_track_walk_start(struct pk_track_walk *walk, const struct pk_trace_view *view,
			uint32_t track, struct pk_interval time, struct pk_error *err);
/* Returns 1 with the next piece, 0 at the end, or an error. */
int pk_track_walk_next(struct pk_track_walk *walk, struct pk_error *err);
void pk_track_walk_free(struct pk_track_walk *walk);

static inline enum pk_finding_kind pk_track_walk_activity(const struct pk_track_walk *walk)
{
	return walk->depth ? walk->open[walk->depth - 1].activity : PK_FINDING_HOST;
}

/* The names of the slices that last ended before that time, and first start after it; or 0. */
int pk_view_neighbours(const struct pk_trace_view *view, uint32_t track, int64_t time,
		       uint32_t names[2], struct pk_error *err);
