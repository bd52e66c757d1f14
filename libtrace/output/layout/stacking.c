/* SPDX-License-Identifier: MIT */
#include "libtrace/output/layout/stacking.h"

#include <stdlib.h>

struct pk_stack {
	uint64_t track;
	struct pk_stacked_slice *open;
	size_t depth, capacity;
	/* The row's latest time, and the place in the file of the last that happens at it. */
	struct moment {
		int64_t time;
		uint64_t wave, mark;
		bool has_end_event;
	} now;
};

static void reach(struct pk_stack *row, int64_t time)
{
	if (row->now.time != time)
		row->now = (struct moment){ .time = time };
}

/* Sees to it that a part of the event follows all else that has happened at this time. */
static int put_last(struct pk_stacker *stacker, struct moment *now, uint64_t mark,
		    enum pk_note_kind part, struct pk_error *err)
{
	now->wave += mark < now->mark;
	now->mark = mark;
	return now->wave ? pk_note_add(stacker->notes, mark, part, now->wave, err) : 0;
}

/* Bare ends are all alike, so their order matters only beside an end event, which may have args. */
static int close_slice(struct pk_stacker *stacker, struct pk_stack *row,
		       const struct pk_stacked_slice *slice, struct pk_error *err)
{
	if (slice->is_pair && slice->end_mark == PK_NO_MARK)
		return 0;
	reach(row, slice->time.end);
	row->now.has_end_event |= slice->is_pair;
	if (row->now.has_end_event)
		return put_last(stacker, &row->now, slice->is_pair ? slice->end_mark : slice->mark,
				PK_NOTE_END_WAVE, err);
	row->now.mark = PK_MAX(row->now.mark, slice->mark);
	return 0;
}

static inline int close_until(struct pk_stacker *stacker, struct pk_stack *row, int64_t time,
			      struct pk_error *err)
{
	int r = 0;

	while (r == 0 && row->depth && row->open[row->depth - 1].time.end <= time)
		r = close_slice(stacker, row, &row->open[--row->depth], err);
	return r;
}

static void free_rows(struct pk_stacker *stacker)
{
	while (stacker->row_count)
		free(stacker->rows[--stacker->row_count].open);
	pk_rows_free(&stacker->placed);
}

int pk_stack_leave_track(struct pk_stacker *stacker, struct pk_error *err)
{
	int r = 0;

	if (stacker->row_count && !(stacker->key & PK_ASYNC_KEY))
		stacker->layout->row_counts[stacker->key] = (uint32_t)stacker->row_count;
	for (size_t i = 0; r == 0 && i < stacker->row_count; i++)
		r = close_until(stacker, &stacker->rows[i], INT64_MAX, err);
	free_rows(stacker);
	return r;
}

static int add_row(struct pk_stacker *stacker, struct pk_error *err)
{
	size_t row = stacker->row_count;

	if (PK_GROW(stacker->rows, stacker->row_capacity, row + 1) < 0)
		return pk_fail_nomem(err);
	stacker->rows[stacker->row_count++] =
		(struct pk_stack){ .track = pk_row_track(stacker->layout, (uint32_t)stacker->key,
							 (uint32_t)row) };
	stacker->further_rows += row > 0;
	return pk_check_further_tracks(stacker->source, stacker->further_rows, err);
}

/* The outermost span names its track, so each name needs a track of its own. */
static int start_async_track(struct pk_stacker *stacker, size_t row,
			     const struct pk_stacked_slice *span, struct pk_error *err)
{
	const uint64_t key[] = { stacker->layout->place, stacker->key, span->name, row };
	uint64_t track = PK_HASHED_TRACK |
			 pk_hash_bytes(0, (struct pk_span){ (const char *)key, sizeof(key) });

	stacker->rows[row].track = track;
	return pk_note_add(stacker->notes, span->mark, PK_NOTE_NEW_TRACK, track, err);
}

static int note_track(struct pk_stacker *stacker, size_t number,
		      const struct pk_stacked_slice *slice, struct pk_error *err)
{
	const struct pk_stack *row = &stacker->rows[number];
	bool is_async = stacker->key & PK_ASYNC_KEY;
	int r = 0;

	if (is_async && !row->depth)
		r = start_async_track(stacker, number, slice, err);
	else if (is_async || number)
		r = pk_note_add(stacker->notes, slice->mark, PK_NOTE_TRACK, row->track, err);
	if (r == 0 && slice->end_mark != PK_NO_MARK)
		r = pk_note_add(stacker->notes, slice->end_mark, PK_NOTE_TRACK, row->track, err);
	return r;
}

static int open_slice(struct pk_stacker *stacker, size_t number,
		      const struct pk_stacked_slice *slice, struct pk_error *err)
{
	struct pk_stack *row = &stacker->rows[number];
	bool is_point = slice->time.end == slice->time.start && !slice->is_pair;
	int r = close_until(stacker, row, slice->time.start, err);

	if (r == 0)
		r = note_track(stacker, number, slice, err);
	/* A point is written in one piece, which does no harm anywhere. */
	if (r < 0 || (is_point && !slice->is_leaf))
		return r;
	reach(row, slice->time.start);
	r = put_last(stacker, &row->now, slice->mark, PK_NOTE_BEGIN_WAVE, err);
	if (r < 0 || is_point)
		return r;
	if (row->depth == row->capacity && PK_GROW(row->open, row->capacity, row->depth + 1) < 0)
		return pk_fail_nomem(err);
	row->open[row->depth++] = *slice;
	return 0;
}

int pk_stack_slice(struct pk_stacker *stacker, uint64_t key, const struct pk_stacked_slice *slice,
		   struct pk_error *err)
{
	int r = key == stacker->key ? 0 : pk_stack_leave_track(stacker, err), row;

	if (r < 0)
		return r;
	stacker->key = key;
	row = pk_place_in_row(&stacker->placed, slice->time, slice->is_leaf);
	if (row < 0)
		return pk_fail_nomem(err);
	if ((size_t)row == stacker->row_count)
		r = add_row(stacker, err);
	return r < 0 ? r : open_slice(stacker, (size_t)row, slice, err);
}

void pk_stacker_free(struct pk_stacker *stacker)
{
	free_rows(stacker);
	free(stacker->rows);
}
