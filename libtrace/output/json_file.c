/* SPDX-License-Identifier: MIT */
/* The merged trace as JSON: what stands before and after the events. */
#include <inttypes.h>

#include "libtrace/model/record.h"
#include "libtrace/output/format.h"
#include "libtrace/output/json_copy.h"
#include "libtrace/output/json_trace.h"

static int begin(struct pk_writer *writer, struct pk_error *err)
{
	writer->sink.is_json = true;
	pk_buf_printf(&writer->sink.own.text, PK_OUTPUT_HEAD "%" PRId64 ",\"traceEvents\":[",
		      writer->plan->base_ns);
	return pk_write_lane_names(writer->plan, &writer->sink, err);
}

/* Each event brings a comma. Its process's name has always gone before it. */
static int encode(const struct pk_writer *writer, size_t slot, const struct pk_chunk *chunk,
		  struct pk_buf *out, struct pk_error *err)
{
	(void)slot;
	return pk_copy_chunk(writer->plan, chunk, out, err);
}

static int write_samples(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err)
{
	struct pk_block_cursor cursor = pk_kept_blocks(plan, PK_SAMPLE_BLOCKS);
	struct pk_buf *text = &sink->own.text, samples = { 0 };
	struct pk_chunk chunk = { 0 };
	bool started = false;
	int r = 0;

	while (r == 0 && (r = pk_blocks_next(&cursor, &chunk, "writing", err)) > 0) {
		samples.len = 0;
		r = pk_copy_chunk(plan, &chunk, &samples, err);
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
	struct pk_sink *sink = &writer->sink;
	int r;

	pk_buf_puts(&sink->own.text, "\n]");
	r = write_samples(writer->plan, sink, err);
	if (r == 0)
		r = write_frames(writer->plan, sink, err);
	if (r == 0)
		r = pk_write_top_level(writer->plan, sink, err);
	pk_buf_puts(&sink->own.text, ",\n\"profkit\":");
	if (r == 0)
		r = pk_write_record(writer->plan, &sink->own.text, sink, err);
	pk_buf_puts(&sink->own.text, "}\n");
	return r;
}

const struct pk_output_format pk_json_output = { 1, .begin = begin, .encode = encode, .end = end };
