/* SPDX-License-Identifier: MIT */
/* Gives each slice a row of its lane, and puts off the begins and ends that would come too early.
 */
#include <stdlib.h>

#include "libtrace/io/bounds.h"
#include "libtrace/lanes/layout/draft.h"

struct pk_stack {
	uint64_t track;
	struct pk_items open;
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
static int put_last(struct pk_draft *draft, struct moment *now, uint64_t mark,
		    enum pk_note_kind part, struct pk_error *err)
{
	now->wave += mark < now->mark;
	now->mark = mark;
	return now->wave ? pk_draft_note(draft, mark, part, now->wave, err) : 0;
}

/* Bare ends are all alike, so their order matters only beside an end event, which may have args. */
static int close_slice(struct pk_draft *draft, struct pk_stack *row, const struct pk_item *slice,
		       struct pk_error *err)
{
	bool is_pair = slice->flags & PK_ITEM_PAIR;

	if (is_pair && slice->tag == PK_NO_MARK)
		return 0;
	reach(row, slice->end);
	row->now.has_end_event |= is_pair;
	if (row->now.has_end_event)
		return put_last(draft, &row->now, is_pair ? slice->tag : slice->mark,
				PK_NOTE_END_WAVE, err);
	row->now.mark = PK_MAX(row->now.mark, slice->mark);
	return 0;
}

static int close_until(struct pk_draft *draft, struct pk_stack *row, int64_t time,
		       struct pk_error *err)
{
	struct pk_items *open = &row->open;
	int r = 0;

	while (r == 0 && open->count && open->list[open->count - 1].end <= time)
		r = close_slice(draft, row, &open->list[--open->count], err);
	return r;
}

int pk_stack_leave_lane(struct pk_draft *draft, struct pk_error *err)
{
	struct pk_stacker *stacker = &draft->stacker;
	int r = 0;

	if (stacker->row_count && !(stacker->lane & PK_ASYNC_LANE))
		draft->layout->row_counts[stacker->lane] = (uint32_t)stacker->row_count;
	for (size_t i = 0; i < stacker->row_count; i++) {
		if (r == 0)
			r = close_until(draft, &stacker->rows[i], INT64_MAX, err);
		free(stacker->rows[i].open.list);
	}
	stacker->row_count = 0;
	pk_rows_free(&stacker->placed);
	return r;
}

static int add_row(struct pk_draft *draft, struct pk_error *err)
{
	struct pk_stacker *stacker = &draft->stacker;
	size_t row = stacker->row_count;

	if (row && ++stacker->extra_rows > PK_MAX_LANES)
		return pk_fail(err, -E2BIG, "%s: its overlapping slices pass the limit of %d lanes",
			       draft->source->found->path, PK_MAX_LANES);
	if (PK_GROW(stacker->rows, stacker->row_capacity, row + 1) < 0)
		return pk_fail_nomem(err);
	stacker->rows[stacker->row_count++] =
		(struct pk_stack){ .track = pk_row_track(draft->layout, (uint32_t)stacker->lane,
							 (uint32_t)row) };
	return 0;
}

/* The outermost span names its track, so each name needs a track of its own. */
static int start_async_track(struct pk_draft *draft, size_t row, const struct pk_item *span,
			     struct pk_error *err)
{
	const uint64_t key[] = { draft->layout->place, span->key, span->lane, row };
	uint64_t track = PK_HASHED_TRACK |
			 pk_hash_bytes(0, (struct pk_span){ (const char *)key, sizeof(key) });

	draft->stacker.rows[row].track = track;
	return pk_draft_note(draft, span->mark, PK_NOTE_NEW_TRACK, track, err);
}

static int note_track(struct pk_draft *draft, size_t number, const struct pk_item *slice,
		      struct pk_error *err)
{
	const struct pk_stack *row = &draft->stacker.rows[number];
	bool is_async = slice->key & PK_ASYNC_LANE;
	int r = 0;

	if (is_async && !row->open.count)
		r = start_async_track(draft, number, slice, err);
	else if (is_async || number)
		r = pk_draft_note(draft, slice->mark, PK_NOTE_TRACK, row->track, err);
	if (r == 0 && (slice->flags & PK_ITEM_PAIR) && slice->tag != PK_NO_MARK)
		r = pk_draft_note(draft, slice->tag, PK_NOTE_TRACK, row->track, err);
	return r;
}

static int open_slice(struct pk_draft *draft, size_t number, const struct pk_item *slice,
		      struct pk_error *err)
{
	struct pk_stack *row = &draft->stacker.rows[number];
	bool is_point = slice->end == slice->time && !(slice->flags & PK_ITEM_PAIR);
	int r = close_until(draft, row, slice->time, err);

	if (r == 0)
		r = note_track(draft, number, slice, err);
	/* A point is written in one piece, which does no harm anywhere. */
	if (r < 0 || (is_point && !(slice->flags & PK_ITEM_LEAF)))
		return r;
	reach(row, slice->time);
	r = put_last(draft, &row->now, slice->mark, PK_NOTE_BEGIN_WAVE, err);
	return r < 0 || is_point ? r : pk_items_push(&row->open, slice, err);
}

int pk_stack_slice(struct pk_draft *draft, const struct pk_item *slice, struct pk_error *err)
{
	struct pk_stacker *stacker = &draft->stacker;
	int r = slice->key == stacker->lane ? 0 : pk_stack_leave_lane(draft, err), row = 0;

	if (r < 0)
		return r;
	stacker->lane = slice->key;
	if (slice->end > slice->time || (slice->flags & PK_ITEM_LEAF))
		row = pk_rows_place(&stacker->placed, slice->time, slice->end,
				    slice->flags & PK_ITEM_LEAF);
	if (row < 0)
		return pk_fail_nomem(err);
	if ((size_t)row == stacker->row_count)
		r = add_row(draft, err);
	return r < 0 ? r : open_slice(draft, (size_t)row, slice, err);
}

void pk_stacker_free(struct pk_stacker *stacker)
{
	for (size_t i = 0; i < stacker->row_count; i++)
		free(stacker->rows[i].open.list);
	free(stacker->rows);
	pk_rows_free(&stacker->placed);
}
