/* SPDX-License-Identifier: MIT */
/* Writes the merged trace, from its first byte to its last. */
#include "libtrace/output/write.h"

#include <inttypes.h>
#include <stdlib.h>

#include "libtrace/io/pipeline.h"
#include "libtrace/model/record.h"
#include "libtrace/output/json_copy.h"
#include "libtrace/output/json_trace.h"
#include "libtrace/plan/kept.h"

struct slot {
	struct pk_chunk chunk;
	struct pk_sink_piece piece;
};

struct run {
	const struct pk_plan *plan;
	struct pk_sink *sink;
	struct pk_block_cursor cursor;
	struct slot *slots;
};

static int take(void *context, size_t slot, struct pk_error *err)
{
	struct run *run = context;

	return pk_blocks_next(&run->cursor, &run->slots[slot].chunk, "writing", err);
}

static int process(void *context, size_t slot, unsigned worker, struct pk_error *err)
{
	struct run *run = context;
	struct pk_sink_piece *piece = &run->slots[slot].piece;
	int r = pk_copy_chunk(run->plan, &run->slots[slot].chunk, &piece->text, err);

	return r < 0 ? r : pk_sink_pack(run->sink, piece, worker, err);
}

static int commit(void *context, size_t slot, struct pk_error *err)
{
	struct run *run = context;

	return pk_sink_write(run->sink, &run->slots[slot].piece, err);
}

static bool is_cut_away(const void *plan, const struct pk_source *found,
			const struct pk_block *block)
{
	const struct pk_source_plan *source = pk_plan_of(plan, found);

	for (size_t i = 0; i < block->mark_count; i++)
		if (pk_is_kept(source, block->first_mark + i))
			return false;
	return true;
}

static struct pk_block_cursor cursor_over(const struct pk_plan *plan, unsigned kinds)
{
	return (struct pk_block_cursor){ plan->env,	 plan->written,	       plan->written_count,
					 .kinds = kinds, .skips = is_cut_away, .context = plan };
}

/* Each event brings a comma. Its process's name has always gone before it. */
static int write_events(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err)
{
	static const struct pk_pipeline stages = { take, process, commit };
	unsigned threads = plan->env->opts.threads;
	size_t slots = pk_pipeline_slots(threads);
	struct run run = { plan, sink, cursor_over(plan, PK_EVENT_BLOCKS),
			   calloc(slots, sizeof(*run.slots)) };
	int r;

	if (!run.slots)
		return pk_fail_nomem(err);
	r = pk_sink_flush(sink, err);
	if (r == 0)
		r = pk_pipeline_run(&stages, &run, threads, err);
	for (size_t i = 0; i < slots; i++) {
		pk_chunk_free(&run.slots[i].chunk);
		pk_sink_piece_free(&run.slots[i].piece);
	}
	free(run.slots);
	pk_block_cursor_close(&run.cursor);
	pk_buf_puts(&sink->own.text, "\n]");
	return r;
}

static int write_samples(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err)
{
	struct pk_block_cursor cursor = cursor_over(plan, PK_SAMPLE_BLOCKS);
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

static int write_record(const struct pk_plan *plan, struct pk_sink *sink, struct pk_error *err)
{
	struct pk_buf pids = { 0 };
	bool has_drift = false;
	int r = 0;

	for (size_t i = 0; i < plan->included_count; i++)
		has_drift |= plan->traces[i]->recorded_drift.ppb != 0;
	pk_record_start(&sink->own.text, has_drift);
	for (size_t i = 0; r == 0 && i < plan->included_count; i++) {
		const struct pk_trace_plan *trace = plan->traces[i];
		struct pk_record_entry entry = { trace->found, &trace->info,
						 .label_given = trace->label_given,
						 .rank_is_from_path = trace->rank_is_from_path,
						 .drift = trace->recorded_drift };

		entry.is_cut = trace->kept.events < trace->found->seen.events ||
			       pk_env_has(plan->env, PK_MERGE_STRIP_ARGS | PK_MERGE_STRIP_METADATA);
		pids.len = 0;
		for (size_t k = 0; k < trace->process_count; k++)
			pk_buf_printf(&pids, "%s%s", k ? "," : "",
				      plan->processes[trace->first_process + k]->pid_text);
		entry.pids = (struct pk_span){ pids.data, pids.len };
		r = pids.failed ? pk_fail_nomem(err)
				: pk_record_add(plan->env, &sink->own.text, &entry, i == 0, err);
		if (r == 0)
			r = pk_sink_spill(sink, err);
	}
	pk_record_end(&sink->own.text, plan->written, plan->written_count);
	pk_buf_free(&pids);
	return r;
}

int pk_write(const struct pk_plan *plan, struct pk_output *output, struct pk_written *written,
	     struct pk_error *err)
{
	static int (*const sections[])(const struct pk_plan *, struct pk_sink *,
				       struct pk_error *) = {
		pk_write_lane_names, write_events,	 write_samples,
		write_frames,	     pk_write_top_level, write_record,
	};
	struct pk_sink sink;
	int r = pk_sink_open(&sink, plan->env, output, err);

	pk_plan_restart_progress(plan);
	sink.is_json = true;
	pk_buf_printf(&sink.own.text, PK_OUTPUT_HEAD "%" PRId64 ",\"traceEvents\":[",
		      plan->base_ns);
	for (size_t i = 0; r == 0 && i < PK_COUNT(sections); i++)
		r = sections[i](plan, &sink, err);
	pk_buf_puts(&sink.own.text, "}\n");
	if (r == 0)
		r = pk_sink_finish(&sink, err);
	*written = (struct pk_written){ sink.text_bytes, sink.file_bytes };
	pk_sink_free(&sink);
	return r;
}
