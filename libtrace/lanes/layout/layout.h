/* SPDX-License-Identifier: MIT */
/*
 * What a viewer of JSON guesses, and a writer of protobuf must decide: the track of each slice, the
 * two slices of each arrow, and the order of what happens at one time.
 *
 * Most events need nothing: they go to their lane's track, in the source's order. Each of the
 * others gets notes, so that chunks can still be encoded side by side.
 */
#pragma once

#include "libtrace/plan/plan.h"

/*
 * Perfetto takes the events of one time in the order of the file, and an end closes the innermost
 * slice. So the file is written in waves, each in the source's order, and a begin or end that would
 * come too early is put off from wave 0 to a later one.
 */
enum pk_note_kind {
	PK_NOTE_TRACK,	   /* an end or an async event without one is not to be written */
	PK_NOTE_NEW_TRACK, /* an async track, which is named after this event */
	PK_NOTE_ARROW,	   /* an id that one other slice has too */
	PK_NOTE_BEGIN_WAVE,
	PK_NOTE_END_WAVE,
};

struct pk_note {
	uint64_t mark : 56;
	uint64_t kind : 8;
	uint64_t value;
};

/* Of one source. A zeroed one with the first two fields set is empty. */
struct pk_layout {
	uint64_t place;		 /* among the sources that are written */
	uint64_t first_lane;	 /* the number of lanes in earlier sources */
	uint32_t *row_counts;	 /* for each lane, the tracks that its slices need */
	struct pk_spooled notes; /* in the order of their marks */
	uint64_t drawn_ends;	 /* the flow events that are part of an arrow */
	uint64_t *first_notes;	 /* for each block, and then the number of all */
};

/* A track's number is unique in the merge, and short for most events. */
#define PK_HASHED_TRACK (UINT64_C(1) << 63)

static inline uint64_t pk_process_track(const struct pk_process_plan *process)
{
	return 2 * (uint64_t)process->pid + 1;
}

static inline uint64_t pk_row_track(const struct pk_layout *layout, uint32_t lane, uint32_t row)
{
	return (uint64_t)row << 40 | 2 * (layout->first_lane + lane + 1);
}

/* The cut and the origin must be set. Free the layout whether or not this succeeds. */
int pk_lay_out(const struct pk_env *env, const struct pk_source_plan *source,
	       struct pk_layout *layout, struct pk_error *err);
/* Appends the notes of one block. Any thread may call it. */
int pk_layout_load(const struct pk_env *env, const struct pk_layout *layout, size_t block,
		   struct pk_buf *notes, struct pk_error *err);
void pk_layout_free(struct pk_layout *layout);
