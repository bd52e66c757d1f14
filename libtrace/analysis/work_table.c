/* SPDX-License-Identifier: MIT */
/* The table of every kernel, copy and fill. It streams from the timelines. */
#include <stdlib.h>

#include "libtrace/analysis/table.h"
#include "libtrace/plan/kept.h"
#include "libtrace/timeline/timeline.h"

enum {
	RANK,
	DEVICE,
	STREAM,
	STEP,
	START,
	DURATION,
	NAME,
	OPERATOR,
	SHAPES,
	FRAME,
	BYTES,
	COLUMN_COUNT
};

static const struct pk_column columns[COLUMN_COUNT] = {
	[RANK] = { "rank", PK_COLUMN_INTEGER },
	[DEVICE] = { "device", PK_COLUMN_TEXT },
	[STREAM] = { "stream", PK_COLUMN_TEXT },
	[STEP] = { "step", PK_COLUMN_INTEGER },
	[START] = { "start_ns", PK_COLUMN_INTEGER },
	[DURATION] = { "duration_ns", PK_COLUMN_DURATION },
	[NAME] = { "name", PK_COLUMN_TEXT },
	[OPERATOR] = { "operator", PK_COLUMN_TEXT },
	[SHAPES] = { "shapes", PK_COLUMN_TEXT },
	[FRAME] = { "frame", PK_COLUMN_TEXT },
	[BYTES] = { "bytes", PK_COLUMN_BYTES },
};

static struct pk_cell text_cell(const struct pk_timeline *timeline, uint32_t text)
{
	return pk_text_cell(text ? pk_timeline_text(timeline, text) : NULL);
}

/* Leaves the slice without a name or a detail if there is none of that id. */
static int find_slice(struct pk_timeline *timeline, pk_slice_id id, struct pk_slice *slice,
		      struct pk_error *err)
{
	*slice = (struct pk_slice){ .frame = PK_NO_SLICE };
	return id == PK_NO_SLICE ? 0 : pk_timeline_slice(timeline, id, slice, err);
}

static int add_origin(struct pk_timeline *timeline, const struct pk_work *work,
		      struct pk_cell *cells, struct pk_error *err)
{
	struct pk_slice launch, op, frame;
	struct pk_owner owner;
	struct pk_detail own, of_op;
	int r = find_slice(timeline, work->launch, &launch, err);

	if (r < 0 || (r = find_slice(timeline, work->op, &op, err)) < 0 ||
	    (r = pk_timeline_owner(timeline, work, &owner, err)) < 0 ||
	    (r = find_slice(timeline, launch.frame, &frame, err)) < 0 ||
	    (r = pk_timeline_detail(timeline, work->slice.detail, &own, err)) < 0 ||
	    (r = pk_timeline_detail(timeline, op.detail, &of_op, err)) < 0)
		return r;
	cells[OPERATOR] = text_cell(timeline, owner.name);
	cells[SHAPES] = text_cell(timeline, op.is.traits & PK_ENQUEUES ? 0 : of_op.text);
	cells[FRAME] = text_cell(timeline, frame.name);
	cells[BYTES] = pk_known_cell(own.bytes);
	return 0;
}

static int emit_work(const struct pk_source_plan *source, struct pk_timeline *timeline,
		     const struct pk_work *work, struct pk_row_sink *sink, struct pk_error *err)
{
	const struct pk_slice *slice = &work->slice;
	const struct pk_process_plan *process = source->tracks[slice->track].process;
	const struct pk_trace_plan *trace = process->trace;
	char *stream = pk_unescape(pk_span_of(pk_track_tid_key(source->found, slice->track)));
	struct pk_cell cells[COLUMN_COUNT] = {
		[RANK] = pk_known_cell(trace->info.rank),
		[DEVICE] = pk_text_cell(source->found->devices[process->found->device].name),
		[STREAM] =
			pk_text_cell(stream && strcmp(stream, PK_ABSENT_KEY) != 0 ? stream : NULL),
		[STEP] = pk_known_cell(
			work->step == PK_NO_STEP
				? -1
				: pk_step_number(trace, &trace->found->steps[work->step])),
		[START] = pk_integer_cell(pk_output_time(trace, slice->time.start)),
		[DURATION] = pk_known_cell(pk_lost_its_end(slice) ? -1 : pk_length(slice->time)),
		[NAME] = pk_text_cell(pk_timeline_text(timeline, slice->name)),
	};
	int r = stream ? add_origin(timeline, work, cells, err) : pk_fail_nomem(err);

	if (r == 0)
		r = pk_emit_row(sink, cells, err);
	free(stream);
	return r;
}

static int emit_source(const struct pk_plan *plan, const struct pk_source_plan *source,
		       struct pk_row_sink *sink, struct pk_error *err)
{
	struct pk_timeline *timeline;
	int r = pk_timeline_open(plan->env, source->found, &timeline, err);

	for (uint64_t row = 0; r == 0 && row < source->found->timeline.work.count; row++) {
		struct pk_work work;

		r = pk_timeline_work(timeline, row, &work, err);
		if (r == 0 && pk_is_work(work.slice.is) && pk_is_kept(source, work.slice.mark) &&
		    pk_track_trace(source, work.slice.track)->info.included)
			r = emit_work(source, timeline, &work, sink, err);
	}
	pk_timeline_close(timeline);
	return r;
}

static int emit_rows(const struct pk_plan *plan, const struct pk_summary *summary,
		     struct pk_row_sink *sink, struct pk_error *err)
{
	int r = 0;

	(void)summary;
	for (size_t i = 0; r == 0 && i < plan->written_count; i++)
		r = emit_source(plan, pk_plan_of(plan, plan->written[i]), sink, err);
	return r;
}

const struct pk_table pk_work_table = { "work", columns, COLUMN_COUNT, emit_rows };
