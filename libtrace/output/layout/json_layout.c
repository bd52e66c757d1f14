/* SPDX-License-Identifier: MIT */
#include "libtrace/output/layout/json_layout.h"

#include <stdlib.h>

struct builder {
	const struct pk_source_plan *source;
	struct pk_json_layout *layout;
	struct pk_timeline *timeline;
	uint32_t *last_tids; /* for each process */
	uint8_t *is_moved;   /* a bit for each slice */
	struct pk_sorter notes;
	/* By slice. A moved one has its tid as tag, and is followed by its flow events. */
	struct pk_sorter moves;
	uint32_t tid;
};

enum {
	MOVED_SLICE,
	ITS_FLOW_EVENT
};

/* Perfetto shows tid 0, and no tid, on the track whose tid is the pid. */
static uint32_t take_free_tid(struct builder *builder, uint32_t track)
{
	uint32_t process = builder->source->found->tracks[track].process;
	uint32_t *tid = &builder->last_tids[process];

	do
		*tid = *tid == UINT32_MAX ? 1 : *tid + 1;
	while (*tid == builder->source->processes[process].pid ||
	       pk_has_tid(builder->source, process, *tid));
	return *tid;
}

static int add_further_track(struct builder *builder, uint32_t track, uint32_t row,
			     struct pk_error *err)
{
	struct pk_json_layout *layout = builder->layout;

	if (PK_GROW(layout->further, layout->further_capacity, layout->further_count + 1) < 0)
		return pk_fail_nomem(err);
	layout->further[layout->further_count++] =
		(struct pk_further_track){ track, row, take_free_tid(builder, track) };
	return pk_check_further_tracks(builder->source->found, layout->further_count, err);
}

static int move_slice(struct builder *builder, pk_slice_id id, const struct pk_slice *slice,
		      uint32_t tid, struct pk_error *err)
{
	const struct pk_item move = { id, .tag = tid, .precedence = MOVED_SLICE };
	int r = pk_note_add(&builder->notes, slice->mark, PK_NOTE_TRACK, tid, err);

	builder->is_moved[id / 8] |= (uint8_t)(1 << id % 8);
	if (r == 0 && slice->end_mark != PK_NO_MARK)
		r = pk_note_add(&builder->notes, slice->end_mark, PK_NOTE_TRACK, tid, err);
	return r < 0 ? r : pk_sorter_add(&builder->moves, &move, err);
}

/* first is the place of the track's first further track in the layout's list. */
static int place_slice(struct builder *builder, struct pk_rows *rows, size_t first, pk_slice_id id,
		       struct pk_error *err)
{
	const struct pk_json_layout *layout = builder->layout;
	struct pk_slice slice;
	int r = pk_timeline_slice(builder->timeline, id, &slice, err), row;

	if (r < 0 || !pk_is_kept(builder->source, slice.mark))
		return r;
	row = pk_place_in_row(rows, pk_shown_time(&slice),
			      pk_is_leaf(builder->source->found, &slice));
	if (row <= 0)
		return row < 0 ? pk_fail_nomem(err) : 0;
	if (first + (size_t)row > layout->further_count)
		r = add_further_track(builder, slice.track, (uint32_t)row, err);
	return r < 0 ? r
		     : move_slice(builder, id, &slice, layout->further[first + row - 1].tid, err);
}

static int place_track(struct builder *builder, const struct pk_track *track, struct pk_error *err)
{
	size_t first = builder->layout->further_count;
	struct pk_rows rows = { 0 };
	int r = 0;

	for (pk_slice_id i = 0; r == 0 && i < track->slice_count; i++)
		r = place_slice(builder, &rows, first, track->first_slice + i, err);
	pk_rows_free(&rows);
	return r;
}

static int place_flow_event(struct builder *builder, const struct pk_flow *flow,
			    const struct pk_flow_end *end, struct pk_error *err)
{
	const struct pk_item move = { end->slice, .mark = end->mark, .precedence = ITS_FLOW_EVENT };
	int r = 0;

	if (end->mark == PK_NO_MARK || (flow->flags & PK_FLOW_BY_BIND_ID))
		return 0;
	if (flow->reused_by != PK_NO_MARK)
		r = pk_note_add(&builder->notes, end->mark, PK_NOTE_FLOW,
				builder->layout->first_flow_id + flow->reused_by, err);
	if (r == 0 && end->slice != PK_NO_SLICE &&
	    builder->is_moved[end->slice / 8] >> end->slice % 8 & 1)
		r = pk_sorter_add(&builder->moves, &move, err);
	return r;
}

static int take_move(void *context, const struct pk_item *move, struct pk_error *err)
{
	struct builder *builder = context;

	if (move->precedence == ITS_FLOW_EVENT)
		return pk_note_add(&builder->notes, move->mark, PK_NOTE_TRACK, builder->tid, err);
	builder->tid = (uint32_t)move->tag;
	return 0;
}

static int build(struct builder *builder, struct pk_error *err)
{
	const struct pk_source *source = builder->source->found;
	struct pk_flow flow;
	int r = 0;

	for (size_t i = 0; i < source->track_keys.count; i++) {
		uint32_t *last = &builder->last_tids[source->tracks[i].process];

		*last = PK_MAX(*last, builder->source->tracks[i].tid);
	}
	for (size_t i = 0; r == 0 && i < source->track_keys.count; i++)
		if (source->tracks[i].has_overlaps &&
		    pk_track_trace(builder->source, i)->info.included)
			r = place_track(builder, &source->tracks[i], err);
	for (uint64_t i = 0; r == 0 && i < source->timeline.flows.count; i++) {
		r = pk_timeline_flow(builder->timeline, i, &flow, err);
		if (r == 0)
			r = place_flow_event(builder, &flow, &flow.from, err);
		if (r == 0)
			r = place_flow_event(builder, &flow, &flow.to, err);
	}
	if (r == 0)
		r = pk_sorter_sweep(&builder->moves, take_move, builder, err);
	return r < 0 ? r : pk_notes_file(&builder->layout->notes, &builder->notes, source, err);
}

int pk_json_lay_out(const struct pk_env *env, const struct pk_source_plan *source,
		    struct pk_json_layout *layout, struct pk_error *err)
{
	struct builder builder = {
		source,
		layout,
		.last_tids = calloc(source->found->process_keys.count + 1, sizeof(uint32_t)),
		.is_moved = calloc(source->found->timeline.slices.count / 8 + 1, 1),
		.notes.env = env,
		.moves.env = env,
	};
	int r = builder.last_tids && builder.is_moved
			? pk_timeline_open(env, source->found, &builder.timeline, err)
			: pk_fail_nomem(err);

	if (r == 0)
		r = build(&builder, err);
	pk_timeline_close(builder.timeline);
	pk_sorter_free(&builder.notes);
	pk_sorter_free(&builder.moves);
	free(builder.last_tids);
	free(builder.is_moved);
	return r;
}

void pk_json_layout_free(struct pk_json_layout *layout)
{
	pk_notes_free(&layout->notes);
	free(layout->further);
}
