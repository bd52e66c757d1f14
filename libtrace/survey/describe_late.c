/* SPDX-License-Identifier: MIT */
/*
 * A plain merge learns only after its survey that a source needs a timeline. Its events then go
 * through the scanner once more, as the marks have them, so with all repairs made.
 */
#include "libtrace/survey/marking/mark_events.h"
#include "libtrace/survey/survey.h"

static int describe_block(struct pk_source *source, struct pk_block *block,
			  struct pk_marked_text marked, struct pk_batch *batch, struct pk_buf *text,
			  struct pk_error *err)
{
	text->len = 0;
	for (size_t i = 0; i < block->mark_count; i++) {
		pk_buf_add(text, pk_marked_event(marked, &marked.marks[i]), marked.marks[i].len);
		pk_buf_add(text, ",", 1);
	}
	if (pk_scan_pad(text) < 0 ||
	    pk_batch_scan(batch, (struct pk_span){ text->data, text->len }) < 0)
		return pk_fail_nomem(err);
	if (batch->mark_count != block->mark_count)
		return pk_stream_changed(&source->store, err);
	return pk_commit_records(batch->env, source, &batch->describer, block, err);
}

int pk_describe_late(const struct pk_env *env, struct pk_source *source, struct pk_error *err)
{
	const struct pk_source *only = source;
	struct pk_block_cursor cursor = { env, &only, 1,
					  .kinds = PK_EVENT_BLOCKS | PK_SAMPLE_BLOCKS };
	struct pk_batch batch = { env, .describes = true };
	struct pk_chunk chunk = { 0 };
	struct pk_buf text = { 0 };
	size_t block = 0;
	int r = 0;

	while (r == 0 && (r = pk_blocks_next(&cursor, &chunk, "sorting", err)) > 0) {
		r = 0;
		for (size_t i = 0; r == 0 && i < chunk.count; i++)
			r = describe_block(source, &source->blocks[block++],
					   pk_chunk_get(&chunk, i), &batch, &text, err);
	}
	pk_buf_free(&text);
	pk_batch_free(&batch);
	pk_chunk_free(&chunk);
	pk_block_cursor_close(&cursor);
	return r;
}
