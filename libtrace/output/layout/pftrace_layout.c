/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "libtrace/model/pftrace.h"
#include "libtrace/output/layout/stacking.h"

/* An async span while it is sorted. The item has its key, its time and its mark. */
struct span {
	struct pk_item item;
	struct pk_stacked_slice slice;
};

#define SPAN_SORTER(environment)                                       \
	((struct pk_sorter){ .env = (environment),                     \
			     .extra = sizeof(struct pk_stacked_slice), \
			     .longest_first = true })
#define KEY_OF_ID (PK_ASYNC_KEY | UINT64_C(1) << 62)

struct builder {
	const struct pk_source_plan *source;
	struct pk_pftrace_layout *layout;
	struct pk_timeline *timeline;
	struct pk_sorter notes, spans_by_id, spans_by_track;
	struct pk_stacker stacker;
	struct pk_names span_names;
	struct span outermost; /* of the spans of one id; its key is 0 before the first */
	bool has_inner_span;
	uint64_t flow_count;
};

static bool is_written(const struct builder *builder, uint32_t track, uint64_t mark)
{
	return pk_is_kept(builder->source, mark) &&
	       pk_track_trace(builder->source, track)->info.included;
}

static inline struct pk_stacked_slice as_stacked(const struct builder *builder,
						 const struct pk_slice *slice)
{
	const struct pk_trace_plan *trace = pk_track_trace(builder->source, slice->track);

	return (struct pk_stacked_slice){
		{ pk_output_time(trace, slice->time.start),
		  pk_never_ends(slice) ? INT64_MAX : pk_output_time(trace, slice->time.end) },
		slice->mark,
		slice->end_mark,
		.is_pair = slice->flags & PK_SLICE_PAIRED,
		.is_leaf = pk_is_leaf(builder->source->found, slice),
	};
}

static int stack_slices(struct builder *builder, struct pk_error *err)
{
	int r = 0;

	for (pk_slice_id id = 0; r == 0 && id < builder->source->found->timeline.slices.count;
	     id++) {
		struct pk_stacked_slice stacked;
		struct pk_slice slice;

		r = pk_timeline_slice(builder->timeline, id, &slice, err);
		if (r < 0 || !is_written(builder, slice.track, slice.mark))
			continue;
		stacked = as_stacked(builder, &slice);
		r = pk_stack_slice(&builder->stacker, slice.track, &stacked, err);
	}
	return r;
}

static int add_span(struct builder *builder, const struct pk_async_span *found,
		    struct pk_error *err)
{
	const uint64_t key[] = { builder->source->found->tracks[found->slice.track].process,
				 found->name_hash };
	ssize_t name = pk_names_add(&builder->span_names, key, sizeof(key));
	struct span span = { .slice = as_stacked(builder, &found->slice) };

	if (name < 0)
		return pk_fail_nomem(err);
	span.slice.name = (uint32_t)name;
	span.slice.is_leaf = false;
	span.item = (struct pk_item){ KEY_OF_ID | found->id, span.slice.time.start, span.slice.mark,
				      .end = span.slice.time.end };
	return pk_sorter_add(&builder->spans_by_id, &span.item, err);
}

/*
 * Spans of one id that nest get a track to themselves. All others share one with their namesakes in
 * the process, because a track for each would slow the viewer down.
 */
static int finish_outermost(struct builder *builder, struct pk_error *err)
{
	struct span *span = &builder->outermost;

	if (!span->item.key)
		return 0;
	if (!builder->has_inner_span) {
		span->item.key = PK_ASYNC_KEY | span->slice.name;
		span->slice.is_leaf = true;
	}
	return pk_sorter_add(&builder->spans_by_track, &span->item, err);
}

static int group_span(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct builder *builder = context;
	int r;

	if (item->key == builder->outermost.item.key && item->time < builder->outermost.item.end) {
		builder->has_inner_span = true;
		return pk_sorter_add(&builder->spans_by_track, item, err);
	}
	r = finish_outermost(builder, err);
	builder->outermost = *(const struct span *)item;
	builder->has_inner_span = false;
	return r;
}

static int stack_span(void *stacker, const struct pk_item *item, struct pk_error *err)
{
	return pk_stack_slice(stacker, item->key, &((const struct span *)item)->slice, err);
}

static int stack_async_spans(struct builder *builder, struct pk_error *err)
{
	struct pk_async_span span;
	int r = 0;

	for (uint64_t i = 0; r == 0 && i < builder->source->found->timeline.async_spans.count;
	     i++) {
		r = pk_timeline_async_span(builder->timeline, i, &span, err);
		if (r == 0 && is_written(builder, span.slice.track, span.slice.mark))
			r = add_span(builder, &span, err);
	}
	if (r == 0)
		r = pk_sorter_sweep(&builder->spans_by_id, group_span, builder, err);
	if (r == 0)
		r = finish_outermost(builder, err);
	pk_sorter_free(&builder->spans_by_id);
	return r < 0 ? r
		     : pk_sorter_sweep(&builder->spans_by_track, stack_span, &builder->stacker,
				       err);
}

static int draw_flow(struct builder *builder, const struct pk_flow_end *from,
		     const struct pk_flow_end *to, struct pk_error *err)
{
	int64_t start =
		pk_output_time(pk_track_trace(builder->source, from->track), from->slice_start);
	int64_t end = pk_output_time(pk_track_trace(builder->source, to->track), to->slice_start);
	bool points_back = end < start || (end == start && to->slice_mark < from->slice_mark);
	uint64_t id = builder->layout->place << 40 | ++builder->flow_count << 1 |
		      (points_back ? PF_FLOW_POINTS_BACK : 0);
	int r = pk_note_add(&builder->notes, from->slice_mark, PK_NOTE_FLOW, id, err);

	return r < 0 ? r : pk_note_add(&builder->notes, to->slice_mark, PK_NOTE_FLOW, id, err);
}

static int draw_flows(struct builder *builder, struct pk_error *err)
{
	uint64_t last_start = PK_NO_MARK, last_end = PK_NO_MARK;
	struct pk_flow flow;
	int r = 0;

	for (uint64_t i = 0; r == 0 && i < builder->source->found->timeline.flows.count; i++) {
		r = pk_timeline_flow(builder->timeline, i, &flow, err);
		if (r < 0 || !pk_joins_kept_slices(builder->source, &flow) ||
		    flow.from.slice == flow.to.slice ||
		    !is_written(builder, flow.from.track, flow.from.mark) ||
		    !is_written(builder, flow.to.track, flow.to.mark))
			continue;
		if (!(flow.flags & PK_FLOW_BY_BIND_ID))
			builder->layout->drawn_ends +=
				flow.from.mark == last_start || flow.from.mark == last_end ? 1 : 2;
		last_start = flow.from.mark;
		last_end = flow.to.mark;
		r = draw_flow(builder, &flow.from, &flow.to, err);
	}
	return r;
}

static int draw_launch(struct builder *builder, const struct pk_work *work, struct pk_error *err)
{
	struct pk_slice launch;
	int r = pk_timeline_slice(builder->timeline, work->launch, &launch, err);

	if (r < 0 || !is_written(builder, launch.track, launch.mark))
		return r;
	return draw_flow(builder,
			 &(struct pk_flow_end){ .slice_mark = launch.mark,
						launch.time.start,
						.track = launch.track },
			 &(struct pk_flow_end){ .slice_mark = work->slice.mark,
						work->slice.time.start,
						.track = work->slice.track },
			 err);
}

/* Some launches have no flow events, such as those of a graph's kernels. */
static int draw_launches(struct builder *builder, struct pk_error *err)
{
	struct pk_work work;
	int r = 0;

	for (uint64_t i = 0; r == 0 && i < builder->source->found->timeline.work.count; i++) {
		r = pk_timeline_work(builder->timeline, i, &work, err);
		if (r == 0 && work.launch != PK_NO_SLICE && !work.has_flow &&
		    is_written(builder, work.slice.track, work.slice.mark))
			r = draw_launch(builder, &work, err);
	}
	return r;
}

static int build(struct builder *builder, struct pk_error *err)
{
	int r = stack_slices(builder, err);

	if (r == 0)
		r = stack_async_spans(builder, err);
	if (r == 0)
		r = pk_stack_leave_track(&builder->stacker, err);
	if (r == 0)
		r = draw_flows(builder, err);
	if (r == 0)
		r = draw_launches(builder, err);
	return r < 0 ? r
		     : pk_notes_file(&builder->layout->notes, &builder->notes,
				     builder->source->found, err);
}

int pk_pftrace_lay_out(const struct pk_env *env, const struct pk_source_plan *source,
		       struct pk_pftrace_layout *layout, struct pk_error *err)
{
	struct builder builder = {
		source,
		layout,
		.notes.env = env,
		.spans_by_id = SPAN_SORTER(env),
		.spans_by_track = SPAN_SORTER(env),
		.stacker = { source->found, layout, .notes = &builder.notes },
	};
	int r;

	layout->row_counts =
		calloc(source->found->track_keys.count + 1, sizeof(*layout->row_counts));
	r = layout->row_counts ? pk_timeline_open(env, source->found, &builder.timeline, err)
			       : pk_fail_nomem(err);
	if (r == 0)
		r = build(&builder, err);
	pk_timeline_close(builder.timeline);
	pk_sorter_free(&builder.notes);
	pk_sorter_free(&builder.spans_by_id);
	pk_sorter_free(&builder.spans_by_track);
	pk_stacker_free(&builder.stacker);
	pk_names_free(&builder.span_names);
	return r;
}

void pk_pftrace_layout_free(struct pk_pftrace_layout *layout)
{
	free(layout->row_counts);
	pk_notes_free(&layout->notes);
}
