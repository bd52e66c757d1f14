/* SPDX-License-Identifier: MIT */
#include "libtrace/model/marks.h"

#include <stdalign.h>
#include <stdlib.h>

static int load_index(const struct pk_merge *job, struct pk_chunk *load,
		      struct pk_loaded_block *loaded, struct pk_error *err)
{
	const struct pk_block *block = loaded->block;
	size_t len = block->mark_count * sizeof(struct pk_mark) + block->mended_len;
	size_t gap = -load->index.len % alignof(struct pk_mark);

	if (!pk_buf_reserve(&load->index, gap + len))
		return pk_fail_nomem(err);
	loaded->index_at = load->index.len + gap;
	load->index.len += gap + len;
	return pk_spool_read(&job->spool, load->index.data + loaded->index_at, len,
			     block->index_offset, err);
}

static int load_block(struct pk_block_cursor *cursor, struct pk_chunk *load,
		      const struct pk_block *block, struct pk_error *err)
{
	const struct pk_source *source = cursor->sources[cursor->source];
	struct pk_loaded_block *loaded;
	int r = 0;

	if (PK_GROW(load->blocks, load->capacity, load->count + 1) < 0)
		return pk_fail_nomem(err);
	loaded = &load->blocks[load->count++];
	*loaded = (struct pk_loaded_block){ source, block, load->text.len, 0 };
	if (block->text_len && !cursor->stream.store)
		r = pk_stream_open(&cursor->stream, &source->store, &cursor->job->spool, err);
	if (r == 0 && block->text_len)
		r = pk_stream_reread(&cursor->stream, &load->text, block->text_offset,
				     block->text_len, err);
	return r < 0 ? r : load_index(cursor->job, load, loaded, err);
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

int pk_blocks_next(struct pk_block_cursor *cursor, struct pk_chunk *load, const char *stage,
		   struct pk_error *err)
{
	const struct pk_block *block;
	uint64_t marks = 0;
	int r = 0;

	load->count = load->text.len = load->index.len = 0;
	/* Small blocks go together, since small pieces compress badly. */
	while (r == 0 && load->text.len + load->index.len <= cursor->job->tuning.chunk_size / 2 &&
	       (block = next_block(cursor))) {
		r = load_block(cursor, load, block, err);
		marks += block->mark_count;
	}
	if (r == 0 && (pk_scan_pad(&load->text) < 0 || pk_scan_pad(&load->index) < 0))
		r = pk_fail_nomem(err);
	if (r == 0)
		r = pk_job_advance(cursor->job, stage, marks, err);
	return r < 0 ? r : load->count > 0;
}

void pk_block_cursor_close(struct pk_block_cursor *cursor)
{
	pk_stream_close(&cursor->stream);
}

void pk_chunk_free(struct pk_chunk *load)
{
	pk_buf_free(&load->text);
	pk_buf_free(&load->index);
	free(load->blocks);
}

void pk_blocks_start_progress(struct pk_merge *job)
{
	job->progress_done = job->progress_total = 0;
	for (size_t i = 0; i < job->written_source_count; i++)
		job->progress_total += job->written_sources[i]->mark_count;
}

int pk_rescan(const struct pk_merge *job, const struct pk_source *source, const char *text,
	      const struct pk_mark *mark, struct pk_json_event *event, struct pk_error *err)
{
	if (*text == '{' && job->tuning.scanner->event(text, NULL, event) &&
	    event->len == mark->len)
		return 0;
	return pk_stream_changed(&source->store, err);
}
