/* SPDX-License-Identifier: MIT */
/*
 * Reads an array of events on several threads.
 *
 * The text is cut into chunks at places that look like the start of an event, and each chunk is
 * scanned as if it were. The guess may be wrong, so a chunk's result counts only if everything
 * before it ended exactly there. Otherwise the chunk joins the reader's window and is scanned
 * again.
 *
 * Each thread reads its own chunk of plain text. Gzip text, and the last chunk, are read in turn.
 */
#include <stdlib.h>

#include "libtrace/io/bounds.h"
#include "libtrace/io/pipeline.h"
#include "libtrace/survey/pass.h"

/* Most events are shorter, so this much before a place is enough to find one. */
#define FIRST_LOOK ((size_t)4 * 1024)

struct chunk {
	uint64_t offset; /* these two if the thread reads it */
	size_t len;
	struct pk_buf text;
	struct pk_batch batch;
};

struct run {
	struct pk_survey *survey;
	struct chunk *chunks;
	struct pk_buf carry;  /* read, but after the last chunk's end */
	uint64_t next_offset; /* of the chunk that a thread will read next */
	uint64_t next_end;    /* which is no sooner than this */
	size_t retry_size;    /* how much the window must hold before it is worth scanning again */
	atomic_bool stopped;
};

static bool needs_more_text(const struct pk_batch *batch)
{
	return batch->stop == PK_STOP_NONE ||
	       (batch->stop == PK_STOP_REFUSED && batch->verdict == PK_INCOMPLETE);
}

static int scan_window(struct pk_survey *survey, struct pk_error *err)
{
	struct pk_reader *reader = &survey->reader;
	uint64_t offset = pk_reader_offset(reader);

	if (pk_batch_scan(&survey->batch, pk_reader_rest(reader)) < 0)
		return pk_fail_nomem(err);
	reader->at += survey->batch.used;
	return pk_survey_commit(survey, &survey->batch, offset, false, err);
}

static bool follows_an_object(const char *start, const char *p)
{
	while (p > start && (p[-1] == ',' || pk_is_space(p[-1])))
		p--;
	return p > start && p[-1] == '}';
}

/* The offset of the last likely event from first on, or else the text's length. */
static size_t guess_boundary(const struct pk_buf *text, size_t first)
{
	const char *start = text->data + first, *p = text->data + text->len;

	while ((p = memrchr(start, '{', p - start)))
		if (follows_an_object(start, p) && pk_opens_like_event(p))
			return p - text->data;
	return text->len;
}

static int take_in_turn(void *context, size_t slot, struct pk_error *err)
{
	struct run *run = context;
	struct pk_stream *stream = &run->survey->reader.stream;
	struct pk_buf *text = &run->chunks[slot].text;
	size_t boundary;
	int r;

	if (run->stopped || stream->ended)
		return 0;
	text->len = 0;
	pk_buf_add(text, run->carry.data, run->carry.len);
	r = pk_stream_read(stream, text, run->survey->env->tuning.chunk_size, err);
	if (r < 0)
		return r;
	if (pk_scan_pad(text) < 0)
		return pk_fail_nomem(err);
	boundary = stream->ended ? text->len : guess_boundary(text, text->len / 2);
	run->carry.len = 0;
	pk_buf_add(&run->carry, text->data + boundary, text->len - boundary);
	text->len = boundary;
	if (run->carry.failed || pk_scan_pad(text) < 0)
		return pk_fail_nomem(err);
	r = pk_survey_progress(run->survey, err);
	return r < 0 ? r : 1;
}

static int scan_chunk(void *context, size_t slot, unsigned worker, struct pk_error *err)
{
	struct chunk *chunk = &((struct run *)context)->chunks[slot];

	(void)worker;
	if (pk_batch_scan(&chunk->batch, (struct pk_span){ chunk->text.data, chunk->text.len }) <
		    0 ||
	    pk_batch_pack(&chunk->batch) < 0)
		return pk_fail_nomem(err);
	return 0;
}

/* Finds where the next chunk ends, by reading only a little before that place. */
static int take_ahead(void *context, size_t slot, struct pk_error *err)
{
	struct run *run = context;
	const struct pk_stream *stream = &run->survey->reader.stream;
	size_t size = run->survey->env->tuning.chunk_size;
	uint64_t end = run->next_end + size;
	size_t look = PK_MIN(FIRST_LOOK, size / 2), boundary;

	if (run->stopped || end >= pk_store_size(stream->store))
		return 0;
	for (;; look = size / 2) {
		int r = pk_stream_peek(stream, &run->carry, end - look, look, err);

		if (r <= 0)
			return r;
		if (pk_scan_pad(&run->carry) < 0)
			return pk_fail_nomem(err);
		boundary = guess_boundary(&run->carry, 0);
		if (boundary < look || look == size / 2)
			break;
	}
	run->next_end = end - look + boundary;
	run->chunks[slot].offset = run->next_offset;
	run->chunks[slot].len = run->next_end - run->next_offset;
	run->next_offset = run->next_end;
	return 1;
}

static int read_and_scan(void *context, size_t slot, unsigned worker, struct pk_error *err)
{
	struct run *run = context;
	struct chunk *chunk = &run->chunks[slot];
	int r = pk_stream_peek(&run->survey->reader.stream, &chunk->text, chunk->offset, chunk->len,
			       err);

	if (r >= 0 && pk_scan_pad(&chunk->text) < 0)
		r = pk_fail_nomem(err);
	return r < 0 ? r : scan_chunk(context, slot, worker, err);
}

static void note_stop(struct run *run, const struct pk_batch *batch)
{
	size_t held = pk_reader_rest(&run->survey->reader).len;

	/* Doubling keeps the repeated attempts at one large event linear. */
	run->retry_size = PK_MIN(2 * held, PK_MAX_VALUE_MIB * PK_MIB + 1);
	run->stopped = !needs_more_text(batch);
}

static int commit(void *context, size_t slot, struct pk_error *err)
{
	struct run *run = context;
	struct chunk *chunk = &run->chunks[slot];
	struct pk_reader *reader = &run->survey->reader;
	bool guess_held = !run->stopped && !pk_reader_rest(reader).len;
	size_t used = guess_held ? chunk->batch.used : 0;
	int r = 0;

	if (guess_held)
		r = pk_survey_commit(run->survey, &chunk->batch, pk_reader_offset(reader), false,
				     err);
	reader->window_offset += used;
	if (r == 0)
		r = pk_reader_append(
			reader, (struct pk_span){ chunk->text.data + used, chunk->text.len - used },
			err);
	if (r == 0 && guess_held) {
		note_stop(run, &chunk->batch);
	} else if (r == 0 && !run->stopped && pk_reader_rest(reader).len >= run->retry_size) {
		r = scan_window(run->survey, err);
		note_stop(run, &run->survey->batch);
	}
	return r;
}

/* A chunk that could not be read whole is left for the stream, which will say why. */
static int pass_and_commit(void *context, size_t slot, struct pk_error *err)
{
	struct run *run = context;
	struct chunk *chunk = &run->chunks[slot];
	struct pk_reader *reader = &run->survey->reader;
	int r;

	if (run->stopped || chunk->text.len < chunk->len) {
		run->stopped = true;
		return 0;
	}
	/* The first chunk starts with what the window holds. */
	if (chunk->offset < reader->stream.offset)
		reader->window.len = reader->at;
	pk_stream_pass(&reader->stream, &chunk->text, chunk->offset);
	r = commit(context, slot, err);
	return r < 0 ? r : pk_survey_progress(run->survey, err);
}

static int scan_ahead(struct run *run, struct pk_error *err)
{
	static const struct pk_pipeline stages = { take_ahead, read_and_scan, pass_and_commit };
	struct pk_reader *reader = &run->survey->reader;

	run->next_offset = pk_reader_offset(reader);
	run->next_end = reader->stream.offset;
	return pk_pipeline_run(&stages, run, run->survey->threads, err);
}

static int scan_in_turn(struct run *run, struct pk_error *err)
{
	static const struct pk_pipeline stages = { take_in_turn, scan_chunk, commit };
	struct pk_reader *reader = &run->survey->reader;
	struct pk_span rest = pk_reader_rest(reader);
	int r;

	run->carry.len = 0;
	pk_buf_add(&run->carry, rest.at, rest.len);
	reader->window.len = reader->at;
	r = run->carry.failed ? pk_fail_nomem(err)
			      : pk_pipeline_run(&stages, run, run->survey->threads, err);
	return r < 0 ? r
		     : pk_reader_append(reader, (struct pk_span){ run->carry.data, run->carry.len },
					err);
}

/* Reads until something other than events comes. That is left in the window, with what followed. */
static int scan_chunks(struct pk_survey *survey, struct pk_error *err)
{
	size_t slots = pk_pipeline_slots(survey->threads);
	struct run run = { .survey = survey, .chunks = calloc(slots, sizeof(*run.chunks)) };
	const struct pk_stream *stream = &survey->reader.stream;
	uint64_t offset = stream->offset;
	int r;

	if (!run.chunks)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < slots; i++)
		run.chunks[i].batch.env = survey->env;
	r = pk_stream_is_compressed(stream) ? 0 : scan_ahead(&run, err);
	if (r == 0 && (!run.stopped || stream->offset == offset)) {
		run.stopped = false;
		r = scan_in_turn(&run, err);
	}
	for (size_t i = 0; i < slots; i++) {
		pk_buf_free(&run.chunks[i].text);
		pk_batch_free(&run.chunks[i].batch);
	}
	free(run.chunks);
	pk_buf_free(&run.carry);
	return r;
}

static int lose_unusable_event(struct pk_survey *survey, struct pk_error *err)
{
	pk_reader_refusal(&survey->reader, PK_BROKEN, survey->batch.cause, 0);
	survey->reader.at += survey->batch.place;
	survey->commas = 0;
	return pk_survey_lose(survey, 1, err);
}

int pk_survey_events(struct pk_survey *survey, struct pk_error *err)
{
	const struct pk_batch *batch = &survey->batch;
	struct pk_reader *reader = &survey->reader;
	int r;

	survey->after_event = false;
	while ((r = scan_window(survey, err)) == 0 && !pk_survey_gave_up(survey)) {
		if (batch->stop == PK_STOP_UNUSABLE)
			r = lose_unusable_event(survey, err);
		else if (!needs_more_text(batch) || reader->stream.ended)
			break;
		else
			r = survey->is_trace ? scan_chunks(survey, err)
					     : pk_reader_fill(reader, err);
		if (r < 0)
			return r;
	}
	if (r < 0 || batch->stop == PK_STOP_NONE || pk_survey_gave_up(survey))
		return r;
	if (batch->stop == PK_STOP_REFUSED || survey->form == PK_FORM_LINES)
		return pk_reader_refusal(reader, batch->verdict, batch->cause, batch->place);
	reader->at++;
	reader->before_first = false;
	return 1;
}
