/* SPDX-License-Identifier: MIT */
/* What one of the host's threads is in, at times that do not go back. */
#include "libtrace/analysis/usage/budget.h"

/* How many slices out from one a name is sought. */
#define MOST_ANCESTORS 256

static enum pk_idle_reason reason_of(enum pk_kind kind)
{
	switch (kind) {
	case PK_GC:
		return PK_IDLE_GC;
	case PK_DATA_LOADER:
		return PK_IDLE_DATA_LOADER;
	case PK_COMPILE:
		return PK_IDLE_COMPILE;
	case PK_SYNC:
		return PK_IDLE_SYNC;
	case PK_ALLOCATION:
		return PK_IDLE_ALLOCATOR;
	case PK_OPERATOR:
	case PK_LAUNCH:
	case PK_GRAPH_LAUNCH:
	case PK_RUNTIME_CALL:
		return PK_IDLE_OPERATORS;
	default:
		return PK_IDLE_PYTHON;
	}
}

/* The outermost slice names a state, but an annotation says more than a frame. */
static void enter(struct pk_host_state *state, struct pk_interval time, uint32_t name,
		  pk_slice_id frame, bool is_frame)
{
	int64_t end = PK_MAX(state->time.end, time.end);

	if (time.start >= state->time.end || (state->is_frame && !is_frame))
		*state = (struct pk_host_state){ time, name, frame, is_frame };
	state->time.end = end;
}

static uint32_t name_of_sync(const struct pk_host_cursor *cursor, struct pk_interval call,
			     uint32_t own)
{
	const struct pk_host_state *outer = &cursor->outer_operator;

	return outer->time.start <= call.start && outer->time.end >= call.end ? outer->name : own;
}

static void take(struct pk_host_cursor *cursor, const struct pk_slice *slice)
{
	enum pk_idle_reason reason = reason_of(slice->is.kind);

	if (slice->is.kind == PK_OPERATOR && !(slice->is.traits & PK_WRAPS))
		enter(&cursor->outer_operator, slice->time, slice->name, slice->frame, false);
	if (reason != PK_IDLE_PYTHON)
		enter(&cursor->states[reason], slice->time,
		      reason == PK_IDLE_SYNC ? name_of_sync(cursor, slice->time, slice->name)
					     : slice->name,
		      slice->frame, slice->is.traits & PK_IS_FRAME);
}

static int look_ahead(struct pk_pass *pass, struct pk_host_cursor *cursor, struct pk_error *err)
{
	return cursor->next < cursor->end
		       ? pk_timeline_slice(pass->timeline, cursor->next, &cursor->ahead, err)
		       : 0;
}

static int rewind_cursor(struct pk_pass *pass, uint32_t track, struct pk_error *err)
{
	const struct pk_track *found = &pass->source->found->tracks[track];
	struct pk_host_cursor *cursor = &pass->cursors[track];

	*cursor = (struct pk_host_cursor){ pass->sweep_number, found->first_slice,
					   found->first_slice + found->slice_count,
					   .outer_operator.time = PK_NO_INTERVAL };
	for (size_t i = 0; i < PK_COUNT(cursor->states); i++)
		cursor->states[i].time = PK_NO_INTERVAL;
	return look_ahead(pass, cursor, err);
}

static int advance(struct pk_pass *pass, uint32_t track, int64_t time, struct pk_error *err)
{
	struct pk_host_cursor *cursor = &pass->cursors[track];
	int r = cursor->sweep_number == pass->sweep_number ? 0 : rewind_cursor(pass, track, err);

	while (r == 0 && cursor->next < cursor->end && cursor->ahead.time.start <= time) {
		if (cursor->ahead.time.end > time)
			take(cursor, &cursor->ahead);
		cursor->next++;
		r = look_ahead(pass, cursor, err);
	}
	return r;
}

int pk_host_reason(struct pk_pass *pass, uint32_t track, int64_t time, int64_t *until,
		   enum pk_idle_reason *reason, struct pk_error *err)
{
	const struct pk_host_cursor *cursor = &pass->cursors[track];
	int r = advance(pass, track, time, err);

	if (cursor->next < cursor->end)
		*until = PK_MIN(*until, cursor->ahead.time.start);
	for (*reason = 0; *reason < PK_IDLE_PYTHON && cursor->states[*reason].time.end <= time;)
		++*reason;
	if (*reason < PK_IDLE_PYTHON)
		*until = PK_MIN(*until, cursor->states[*reason].time.end);
	return r;
}

int pk_host_blocks(struct pk_pass *pass, uint32_t track, struct pk_interval call, uint32_t name,
		   struct pk_error *err)
{
	struct pk_host_cursor *cursor = &pass->cursors[track];
	int r = advance(pass, track, call.start, err);

	enter(&cursor->states[PK_IDLE_SYNC], call, name_of_sync(cursor, call, name),
	      cursor->outer_operator.frame, false);
	return r;
}

static bool says_what_it_does(const struct pk_slice *slice)
{
	return slice->is.kind != PK_STEP_MARKER && slice->is.kind != PK_PROFILER_SPAN &&
	       !(slice->is.traits & (PK_IS_FRAMEWORK | PK_WRAPS));
}

int pk_host_doing(struct pk_pass *pass, uint32_t track, struct pk_interval time,
		  struct pk_host_task *task, struct pk_error *err)
{
	pk_slice_id id, first = pass->source->found->tracks[track].first_slice;
	int r = pk_timeline_seek(pass->timeline, track, time.start + pk_length(time) / 2 + 1, &id,
				 err);

	id = r < 0 || id == first ? PK_NO_SLICE : id - 1;
	for (size_t i = 0; i < MOST_ANCESTORS && id != PK_NO_SLICE && !task->slice.name; i++) {
		struct pk_slice slice;

		r = pk_timeline_slice(pass->timeline, id, &slice, err);
		if (r < 0 || slice.is.kind == PK_STEP_MARKER)
			break;
		if (says_what_it_does(&slice) &&
		    pk_length(pk_interval_overlap(slice.time, time)) >= pk_length(time) / 2)
			*task = (struct pk_host_task){ id, slice };
		id = slice.parent;
	}
	return r;
}

int pk_host_communicating(struct pk_pass *pass, struct pk_interval time, struct pk_host_task *task,
			  struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && !task->slice.name && i < pass->collective_thread_count; i++) {
		struct pk_host_task found = { 0 };

		r = pk_host_doing(pass, pass->collective_threads[i], time, &found, err);
		if (found.slice.is.kind == PK_COLLECTIVE)
			*task = found;
	}
	return r;
}
