/* SPDX-License-Identifier: MIT */
/*
 * A layout is what a writer must know of an event beyond its text: on which track it goes, and what
 * flows it has. Most events need nothing. The others get notes, which are filed by block, so that
 * chunks can still be encoded side by side.
 */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/output/layout/rows.h"
#include "libtrace/plan/kept.h"

enum pk_note_kind {
	PK_NOTE_TRACK,	   /* a tid, or a track of protobuf */
	PK_NOTE_FLOW,	   /* a flow event's new id, or one that a slice shares with one other */
	PK_NOTE_NEW_TRACK, /* the rest are protobuf's: an async track, named after this event */
	PK_NOTE_BEGIN_WAVE,
	PK_NOTE_END_WAVE,
};

struct pk_note {
	uint64_t mark : 56;
	uint64_t kind : 8;
	uint64_t value;
};

/* Of one source. A zeroed list is empty. */
struct pk_notes {
	struct pk_spooled all; /* in the order of their marks */
	uint64_t *firsts;      /* for each block, and then the number of all */
};

static inline int pk_note_add(struct pk_sorter *notes, uint64_t mark, enum pk_note_kind kind,
			      uint64_t value, struct pk_error *err)
{
	const struct pk_item note = { .key = mark, .mark = value, .precedence = (uint8_t)kind };

	return pk_sorter_add(notes, &note, err);
}

/* Takes all that were added to the sorter. */
int pk_notes_file(struct pk_notes *notes, struct pk_sorter *added, const struct pk_source *source,
		  struct pk_error *err);
/* Appends those of one block. Any thread may call it. */
int pk_notes_load(const struct pk_notes *notes, const struct pk_env *env, size_t block,
		  struct pk_buf *out, struct pk_error *err);
void pk_notes_free(struct pk_notes *notes);

static inline size_t pk_notes_count(const struct pk_notes *notes, size_t block)
{
	return notes->firsts ? notes->firsts[block + 1] - notes->firsts[block] : 0;
}

/* Fails if a source's overlapping slices need that many further tracks. */
int pk_check_further_tracks(const struct pk_source *source, size_t count, struct pk_error *err);

/* Whether nothing is drawn inside the slice. */
static inline bool pk_is_leaf(const struct pk_source *source, const struct pk_slice *slice)
{
	return pk_holds_nothing(slice->is) || source->tracks[slice->track].is_flat;
}

/* pk_rows_place(), but an instant fits anywhere. */
static inline int pk_place_in_row(struct pk_rows *rows, struct pk_interval time, bool is_leaf)
{
	return time.end > time.start || is_leaf ? pk_rows_place(rows, time.start, time.end, is_leaf)
						: 0;
}
