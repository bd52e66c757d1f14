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
		mark->lane = source->lanes[mark->lane].timeless_lane & 0xffffff;
		mark->ts = source->lanes[mark->lane].seen.time.start;
		mark->flags |= PK_MARK_UNUSUAL;
	}
}

int pk_load_marks(const struct pk_env *env, const struct pk_source *source,
		  const struct pk_block *block, struct pk_mark *marks, size_t extra,
		  struct pk_error *err)
{
	int r = pk_spool_read(env->spool, marks, block->mark_count * sizeof(*marks) + extra,
			      block->index_offset, err);

	if (r == 0 && source->timeless_count)
		move_timeless(source, marks, block->mark_count);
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
	loaded->index_at = chunk->index.len + gap;
	chunk->index.len += gap + len;
	return pk_load_marks(env, loaded->source, block,
			     (struct pk_mark *)(chunk->index.data + loaded->index_at),
			     block->mended_len, err);
}

static int load_block(struct pk_block_cursor *cursor, struct pk_chunk *chunk,
		      const struct pk_block *block, struct pk_error *err)
{
	const struct pk_source *source = cursor->sources[cursor->source];
	struct pk_loaded_block *loaded;
	int r = 0;

	if (PK_GROW(chunk->blocks, chunk->capacity, chunk->count + 1) < 0)
		return pk_fail_nomem(err);
	loaded = &chunk->blocks[chunk->count++];
	*loaded = (struct pk_loaded_block){ source, block, chunk->text.len, 0 };
	if (block->text_len && !cursor->stream.store)
		r = pk_stream_open(&cursor->stream, &source->store, cursor->env->spool, err);
	if (r == 0 && block->text_len)
		r = pk_stream_reread(&cursor->stream, &chunk->text, block->text_offset,
				     block->text_len, err);
	return r < 0 ? r : load_index(cursor->env, chunk, loaded, err);
}

/* NULL at the end. */
static const struct pk_block *next_block(struct pk_block_cursor *cursor)
{
	while (cursor->source < cursor->source_count) {
		const struct pk_source *source = cursor->sources[cursor->source];

		while (cursor->block < source->block_count) {
			const struct pk_block *block = &source->blocks[cursor->block++];

			if (cursor->kinds &
			    (block->holds_samples ? PK_SAMPLE_BLOCKS : PK_EVENT_BLOCKS))
				return block;
		}
		pk_stream_close(&cursor->stream);
		cursor->source++;
		cursor->block = 0;
	}
	return NULL;
}

int pk_blocks_next(struct pk_block_cursor *cursor, struct pk_chunk *chunk, const char *stage,
		   struct pk_error *err)
{
	const struct pk_block *block;
	uint64_t marks = 0;
	int r = 0;

	chunk->count = chunk->text.len = chunk->index.len = 0;
	/* Small blocks go together, since small pieces compress badly. */
	while (r == 0 && chunk->text.len + chunk->index.len <= cursor->env->tuning.chunk_size / 2 &&
	       (block = next_block(cursor))) {
		if (!cursor->skips ||
		    !cursor->skips(cursor->context, cursor->sources[cursor->source], block))
			r = load_block(cursor, chunk, block, err);
		marks += block->mark_count;
	}
	if (r == 0 && (pk_scan_pad(&chunk->text) < 0 || pk_scan_pad(&chunk->index) < 0))
		r = pk_fail_nomem(err);
	if (r == 0)
		r = pk_env_advance(cursor->env, stage, marks, err);
	return r < 0 ? r : chunk->count > 0;
}

void pk_block_cursor_close(struct pk_block_cursor *cursor)
{
	pk_stream_close(&cursor->stream);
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
