/* SPDX-License-Identifier: MIT */
/* Sends the events through a format's encoder in parallel, and to the sink in order. */
#include "libtrace/output/write.h"

#include <stdlib.h>

#include "libtrace/io/pipeline.h"
#include "libtrace/output/format.h"
#include "libtrace/plan/kept.h"

struct slot {
	struct pk_chunk chunk;
	struct pk_sink_piece piece;
};

struct run {
	const struct pk_output_format *format;
	struct pk_writer *writer;
	struct pk_block_cursor cursor;
	struct slot *slots;
	struct pk_stream streams[PK_MAX_THREADS];
};

static int take(void *context, size_t slot, struct pk_error *err)
{
	struct run *run = context;

	return pk_blocks_take(&run->cursor, &run->slots[slot].chunk, "writing", err);
}

static int process(void *context, size_t slot, unsigned worker, struct pk_error *err)
{
	struct run *run = context;
	struct pk_sink_piece *piece = &run->slots[slot].piece;
	struct pk_chunk *chunk = &run->slots[slot].chunk;
	int r = pk_chunk_load(run->cursor.env, chunk, &run->streams[worker], err);

	if (r < 0)
		return r;
	for (size_t i = 0; i < chunk->count; i++)
		pk_discard_block_text(run->cursor.env, chunk->blocks[i].block);
	r = run->format->encode(run->writer, slot, chunk, &piece->text, err);
	return r < 0 ? r : pk_sink_pack(&run->writer->sink, piece, worker, err);
}

static int commit(void *context, size_t slot, struct pk_error *err)
{
	struct run *run = context;
	int r = pk_sink_write(&run->writer->sink, &run->slots[slot].piece, err);

	return r < 0 || !run->format->commit ? r : run->format->commit(run->writer, slot, err);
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

struct pk_block_cursor pk_kept_blocks(const struct pk_plan *plan, unsigned kinds)
{
	return (struct pk_block_cursor){ plan->env,	 plan->written,	       plan->written_count,
					 .kinds = kinds, .skips = is_cut_away, .context = plan };
}

static int write_events(const struct pk_output_format *format, struct pk_writer *writer,
			struct pk_error *err)
{
	static const struct pk_pipeline stages = { take, process, commit };
	struct pk_env env = *writer->plan->env;
	size_t slots = pk_pipeline_slots(env.opts.threads);
	struct run run = { format, writer, pk_kept_blocks(writer->plan, PK_EVENT_BLOCKS),
			   .slots = calloc(slots, sizeof(*run.slots)) };
	int r;

	if (!run.slots)
		return pk_fail_nomem(err);
	env.tuning.chunk_size *= format->chunks_at_once;
	run.cursor.env = &env;
	pk_plan_restart_progress(writer->plan);
	r = pk_sink_flush(&writer->sink, err);
	if (r == 0)
		r = pk_pipeline_run(&stages, &run, env.opts.threads, err);
	for (size_t i = 0; i < slots; i++) {
		pk_chunk_free(&run.slots[i].chunk);
		pk_sink_piece_free(&run.slots[i].piece);
	}
	for (size_t i = 0; i < PK_COUNT(run.streams); i++)
		pk_stream_close(&run.streams[i]);
	free(run.slots);
	pk_block_cursor_close(&run.cursor);
	return r;
}

int pk_write(const struct pk_plan *plan, struct pk_output *output, struct pk_written *written,
	     struct pk_error *err)
{
	const struct pk_output_format *format =
		pk_writes_protobuf(plan->env) ? &pk_pftrace_output : &pk_json_output;
	struct pk_writer writer = { .plan = plan };
	int r = pk_sink_open(&writer.sink, plan->env, output, format->pack, err);

	pk_plan_restart_progress(plan);
	if (r == 0)
		r = format->begin(&writer, err);
	if (r == 0)
		r = write_events(format, &writer, err);
	if (r == 0)
		r = format->end(&writer, err);
	if (r == 0)
		r = pk_sink_finish(&writer.sink, err);
	*written = (struct pk_written){ writer.sink.text_bytes, writer.sink.file_bytes };
	format->free(&writer);
	pk_sink_free(&writer.sink);
	return r;
}
