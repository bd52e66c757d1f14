/* SPDX-License-Identifier: MIT */
/* The merged trace as JSON: what stands before and after the events. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/parallel.h"
#include "libtrace/model/record.h"
#include "libtrace/output/format.h"
#include "libtrace/output/json_copy.h"
#include "libtrace/output/json_trace.h"

struct state {
	struct pk_json_layout *layouts; /* by the sources' numbers */
	struct pk_buf further_tracks;
};

static int lay_out(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	const struct pk_writer *writer = context;
	const struct pk_source *source = writer->plan->written[item];
	const struct state *state = writer->state;

	(void)worker;
	if (!source->is_tangled)
		return 0;
	return pk_json_lay_out(writer->plan->env, pk_plan_of(writer->plan, source),
			       &state->layouts[source->number], err);
}

static int begin(struct pk_writer *writer, struct pk_error *err)
{
	const struct pk_plan *plan = writer->plan;
	struct state *state = writer->state = calloc(1, sizeof(*state));
	uint64_t next_id = PK_SPARE_ID_BASE;
	bool is_tangled = false;
	int r;

	if (!state || !(state->layouts = calloc(plan->source_count + 1, sizeof(*state->layouts))))
		return pk_fail_nomem(err);
	for (size_t i = 0; i < plan->written_count; i++) {
		state->layouts[plan->written[i]->number].first_flow_id = next_id;
		next_id += plan->written[i]->mark_count;
		is_tangled |= plan->written[i]->is_tangled;
	}
	r = is_tangled ? pk_parallel_for(plan->env->opts.threads, plan->written_count, lay_out,
					 writer, err)
		       : 0;
	writer->sink.is_json = true;
	pk_buf_printf(&writer->sink.own.text, PK_OUTPUT_HEAD "%" PRId64 ",\"traceEvents\":[",
		      plan->base_ns);
	return r < 0 ? r
		     : pk_write_track_names(plan, state->layouts, &writer->sink,
					    &state->further_tracks, err);
}

/* Each event brings a comma. Its process's name has always gone before it. */
static int encode(const struct pk_writer *writer, size_t slot, const struct pk_chunk *chunk,
		  struct pk_buf *out, struct pk_error *err)
{
	const struct state *state = writer->state;

	(void)slot;
	return pk_copy_chunk(writer->plan, state->layouts, chunk, out, err);
}

static int write_samples(const struct pk_plan *plan, const struct pk_json_layout *layouts,
			 struct pk_sink *sink, struct pk_error *err)
{
	struct pk_block_cursor cursor = pk_kept_blocks(plan, PK_SAMPLE_BLOCKS);
	struct pk_buf *text = &sink->own.text, samples = { 0 };
	struct pk_chunk chunk = { 0 };
	bool started = false;
	int r = 0;

	while (r == 0 && (r = pk_blocks_next(&cursor, &chunk, "writing", err)) > 0) {
		samples.len = 0;
		r = pk_copy_chunk(plan, layouts, &chunk, &samples, err);
		if (r < 0 || !samples.len)
			continue;
		pk_buf_puts(text, started ? "," : ",\n\"samples\":[");
		pk_buf_add(text, samples.data + 1, samples.len - 1);
		started = true;
		r = pk_sink_spill(sink, err);
	}
	pk_buf_puts(text, started ? "\n]" : "");
	pk_buf_free(&samples);
	pk_chunk_free(&chunk);
	pk_block_cursor_close(&cursor);
	return r;
}

static int write_frames_of(const struct pk_plan *plan, struct pk_sink *sink,
			   const struct pk_source *source, bool *started, struct pk_error *err)
{
	const struct pk_store store = { .name = source->path, .copy = source->frames };
	struct pk_reader reader;
	struct pk_span frame;
	int r = pk_reader_open(&reader, plan->env, &store, err);

	if (r == 0)
		r = pk_reader_enter(&reader, '{', err);
	while (r == 0 && (r = pk_reader_next(&reader, '}', err)) > 0 &&
	       (r = pk_reader_value(&reader, 0, &frame, err)) == 0) {
		pk_buf_puts(&sink->own.text, *started ? ",\n" : ",\n\"stackFrames\":{\n");
		pk_edit_frame(pk_plan_of(plan, source), pk_reader_key(&reader), frame,
			      &sink->own.text);
		*started = true;
		r = pk_sink_spill(sink, err);
	}
	if (reader.fault.cause)
		r = pk_stream_changed(&store, err);
	pk_reader_close(&reader);
	return r;
}

static int write_frames(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err)
{
	bool started = false;
	int r = 0;

	for (size_t i = 0; r == 0 && i < plan->written_count; i++)
		if (plan->written[i]->frames.size)
			r = write_frames_of(plan, sink, plan->written[i], &started, err);
	pk_buf_puts(&sink->own.text, started ? "\n}" : "");
	return r;
}

static int end(struct pk_writer *writer, struct pk_error *err)
{
	const struct state *state = writer->state;
	struct pk_sink *sink = &writer->sink;
	int r;

	pk_buf_puts(&sink->own.text, "\n]");
	r = write_samples(writer->plan, state->layouts, sink, err);
	if (r == 0)
		r = write_frames(writer->plan, sink, err);
	if (r == 0)
		r = pk_write_top_level(writer->plan, sink, err);
	pk_buf_puts(&sink->own.text, ",\n\"profkit\":");
	if (r == 0)
		r = pk_write_record(
			writer->plan,
			(struct pk_span){ state->further_tracks.data, state->further_tracks.len },
			&sink->own.text, sink, err);
	pk_buf_puts(&sink->own.text, "}\n");
	return r;
}

static void free_state(struct pk_writer *writer)
{
	struct state *state = writer->state;

	if (!state)
		return;
	for (size_t i = 0; state->layouts && i < writer->plan->source_count; i++)
		pk_json_layout_free(&state->layouts[i]);
	pk_buf_free(&state->further_tracks);
	free(state->layouts);
	free(state);
}

const struct pk_output_format pk_json_output = { 1, .begin = begin, .encode = encode, .end = end,
						 .free = free_state };
