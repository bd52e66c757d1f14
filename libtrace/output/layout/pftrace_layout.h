/* SPDX-License-Identifier: MIT */
/*
 * What a viewer of JSON guesses, and a writer of protobuf must decide: the track of each slice, the
 * two slices of each flow, and the order of what happens at one time.
 *
 * Perfetto takes the events of one time in the order of the file, and an end closes the innermost
 * slice. So the file is written in waves, each in the source's order, and a begin or end that would
 * come too early is put off from wave 0 to a later one. An end or an async event that has no note
 * of its track is not written.
 */
#pragma once

#include "libtrace/output/layout/notes.h"

/* Of one source. A zeroed one with the first two fields set is empty. */
struct pk_pftrace_layout {
	uint64_t place;	      /* among the sources that are written */
	uint64_t first_track; /* the number of tracks in earlier sources */
	uint32_t *row_counts; /* for each track, the rows that its slices need */
	struct pk_notes notes;
	uint64_t drawn_ends; /* the flow events that join two slices */
};

/* A track's number is unique in the merge, and short for most events. */
#define PK_HASHED_TRACK (UINT64_C(1) << 63)

static inline uint64_t pk_process_track(const struct pk_process_plan *process)
{
	return 2 * (uint64_t)process->pid + 1;
}

static inline uint64_t pk_row_track(const struct pk_pftrace_layout *layout, uint32_t track,
				    uint32_t row)
{
	return (uint64_t)row << 40 | 2 * (layout->first_track + track + 1);
}

/* The cut and the origin must be set. Free the layout whether or not this succeeds. */
int pk_pftrace_lay_out(const struct pk_env *env, const struct pk_source_plan *source,
		       struct pk_pftrace_layout *layout, struct pk_error *err);
void pk_pftrace_layout_free(struct pk_pftrace_layout *layout);
