/* SPDX-License-Identifier: MIT */
#include "libtrace/model/marks.h"

#include <stdalign.h>
#include <stdlib.h>

#include "libtrace/json/number.h"

/* These were spooled before the survey could know that they have no time. */
static void move_timeless(const struct pk_source *source, struct pk_mark *marks, size_t count)
{
	for (struct pk_mark *mark = marks; mark < marks + count; mark++) {
		if (!pk_mark_is_at_zero(mark))
			continue;
		mark->track = source->tracks[mark->track].timeless_track & 0xffffff;
		mark->ts = source->tracks[mark->track].seen.time.start;
		mark->flags |= PK_MARK_UNUSUAL;
	}
}

/* Every later stage passes over such marks, so it need not know of repeated events. */
static void hide_repeats(const struct pk_source *source, const struct pk_block *block,
			 struct pk_mark *marks)
{
	for (uint64_t i = 0, bit = block->first_mark; i < block->mark_count; i++, bit++)
		if (source->hidden[bit / 8] >> bit % 8 & 1)
			marks[i].flags = (marks[i].flags & ~PK_MARK_TIMED) | PK_MARK_METADATA |
					 PK_MARK_ABSORBED | PK_MARK_UNUSUAL;
}

int pk_load_marks(const struct pk_env *env, const struct pk_source *source,
		  const struct pk_block *block, struct pk_mark *marks, size_t extra,
		  struct pk_error *err)
{
	int r = pk_load_block_part(env,
				   (struct pk_block_part){ block, marks, sizeof(*marks), extra },
				   block->index_offset, err);

	for (size_t i = 0; r == 0 && block->is_emitted && i < block->mark_count; i++)
		marks[i].track = source->emitted_tracks[marks[i].track] & 0xffffff;
	if (r == 0 && source->timeless_count)
		move_timeless(source, marks, block->mark_count);
	if (r == 0 && source->hidden)
		hide_repeats(source, block, marks);
	return r;
}

static int load_index(const struct pk_env *env, struct pk_chunk *chunk,
		      struct pk_loaded_block *loaded, struct pk_error *err)
{
	const struct pk_block *block = loaded->block;
	size_t len = block->mark_count * sizeof(struct pk_mark) + block->mended_len;
	size_t gap = -chunk->index.len % alignof(struct pk_mark);

	if (!pk_buf_reserve(&chunk->index, gap + len))
		return pk_fail_nomem(err);
	memset(chunk->index.data + chunk->index.len, 0, gap);
	loaded->index_at = chunk->index.len + gap;
	chunk->index.len += gap + len;
	return pk_load_marks(env, loaded->source, block,
			     (struct pk_mark *)(chunk->index.data + loaded->index_at),
			     block->mended_len, err);
}

static int load_text(const struct pk_env *env, struct pk_stream *stream, struct pk_chunk *chunk,
		     struct pk_loaded_block *loaded, struct pk_error *err)
{
	const struct pk_source *source = loaded->source;
	int r = 0;

	loaded->text_at = chunk->text.len;
	loaded->has_text = true;
	if (!loaded->block->text_len)
		return 0;
	if (stream->store != &source->store) {
		pk_stream_close(stream);
		r = pk_stream_open(stream, &source->store, env->spool, err);
	}
	return r < 0 ? r
		     : pk_stream_reread(stream, &source->checkpoints, &chunk->text,
					loaded->block->text_offset, loaded->block->text_len, err);
}

int pk_chunk_load(const struct pk_env *env, struct pk_chunk *chunk, struct pk_stream *stream,
		  struct pk_error *err)
{
	int r = 0;

	chunk->index.len = 0;
	for (struct pk_loaded_block *loaded = chunk->blocks;
	     r == 0 && loaded < chunk->blocks + chunk->count; loaded++) {
		if (!loaded->has_text)
			r = load_text(env, stream, chunk, loaded, err);
		if (r == 0)
			r = load_index(env, chunk, loaded, err);
	}
	if (r == 0 && (pk_scan_pad(&chunk->text) < 0 || pk_scan_pad(&chunk->index) < 0))
		r = pk_fail_nomem(err);
	return r;
}

/* Whether the block is gzip text so far from a checkpoint that one stream should read it in turn.
 */
static bool is_far_in(const struct pk_source *source, const struct pk_block *block)
{
	const struct pk_checkpoints *all = &source->checkpoints;
	size_t before = all->is_gzip ? pk_checkpoints_before(all, block->text_offset) : 0;

	return all->is_gzip &&
	       block->text_offset - (before ? all->list[before - 1].offset : 0) > 2 * all->spacing;
}

/* Whether a thread that has read the first block has come nearer to the second than any checkpoint.
 */
static bool leads_to(const struct pk_loaded_block *first, const struct pk_source *source,
		     const struct pk_block *second)
{
	const struct pk_checkpoints *all = &source->checkpoints;

	return first->source == source && all->is_gzip && second->text_len &&
	       !is_far_in(source, second) &&
	       pk_checkpoints_before(all, first->block->text_offset) ==
		       pk_checkpoints_before(all, second->text_offset);
}

static int add_block(struct pk_block_cursor *cursor, struct pk_chunk *chunk,
		     const struct pk_block *block, struct pk_error *err)
{
	const struct pk_source *source = cursor->sources[cursor->source];

	if (PK_GROW(chunk->blocks, chunk->capacity, chunk->count + 1) < 0)
		return pk_fail_nomem(err);
	chunk->blocks[chunk->count++] =
		(struct pk_loaded_block){ .source = source, .block = block };
	return is_far_in(source, block) ? load_text(cursor->env, &cursor->stream, chunk,
						    &chunk->blocks[chunk->count - 1], err)
					: 0;
}

/* The next block, which stays the next; NULL at the end. */
static const struct pk_block *peek(struct pk_block_cursor *cursor)
{
	for (; cursor->source < cursor->source_count; cursor->source++, cursor->block = 0) {
		const struct pk_source *source = cursor->sources[cursor->source];

		for (; cursor->block < source->block_count; cursor->block++)
			if (cursor->kinds &
			    (source->blocks[cursor->block].holds_samples ? PK_SAMPLE_BLOCKS
									 : PK_EVENT_BLOCKS))
				return &source->blocks[cursor->block];
	}
	return NULL;
}

int pk_blocks_take(struct pk_block_cursor *cursor, struct pk_chunk *chunk, const char *stage,
		   struct pk_error *err)
{
	const struct pk_block *block;
	uint64_t marks = 0, size = 0;
	int r = 0;

	chunk->count = chunk->text.len = 0;
	for (; r == 0 && (block = peek(cursor)); cursor->block++) {
		const struct pk_source *source = cursor->sources[cursor->source];

		/* Small blocks go together, since small pieces compress badly. */
		if (size > cursor->env->tuning.chunk_size / 2 &&
		    !leads_to(&chunk->blocks[chunk->count - 1], source, block))
			break;
		marks += block->mark_count;
		if (cursor->skips && cursor->skips(cursor->context, source, block))
			continue;
		size += block->text_len + block->mark_count * sizeof(struct pk_mark) +
			block->mended_len;
		r = add_block(cursor, chunk, block, err);
	}
	if (r == 0)
		r = pk_env_advance(cursor->env, stage, marks, err);
	return r < 0 ? r : chunk->count > 0;
}

int pk_blocks_next(struct pk_block_cursor *cursor, struct pk_chunk *chunk, const char *stage,
		   struct pk_error *err)
{
	int taken = pk_blocks_take(cursor, chunk, stage, err);
	int r = taken > 0 ? pk_chunk_load(cursor->env, chunk, &cursor->own_stream, err) : 0;

	return r < 0 ? r : taken;
}

void pk_block_cursor_close(struct pk_block_cursor *cursor)
{
	pk_stream_close(&cursor->stream);
	pk_stream_close(&cursor->own_stream);
}

void pk_chunk_free(struct pk_chunk *chunk)
{
	pk_buf_free(&chunk->text);
	pk_buf_free(&chunk->index);
	free(chunk->blocks);
}

int pk_rescan_cached(const struct pk_env *env, const struct pk_source *source, const char *text,
		     const struct pk_mark *mark, struct pk_key_cache *cache,
		     struct pk_json_event *event, struct pk_error *err)
{
	if (*text == '{' && env->tuning.scanner->event(text, cache, event) &&
	    event->len == mark->len)
		return 0;
	return pk_stream_changed(&source->store, err);
}

int pk_rescan(const struct pk_env *env, const struct pk_source *source, const char *text,
	      const struct pk_mark *mark, struct pk_json_event *event, struct pk_error *err)
{
	return pk_rescan_cached(env, source, text, mark, NULL, event, err);
}

int64_t pk_event_end(const struct pk_json_event *event, int64_t ts)
{
	int64_t duration = 0;

	if (pk_event_has(event, PK_DUR))
		pk_parse_microseconds(event->fields[PK_DUR], &duration);
	return pk_end_after(ts, duration);
}
