/* SPDX-License-Identifier: MIT */
/* Reads surveyed events back, a chunk's worth of blocks at a time, with their marks. */
#pragma once

#include "libtrace/job.h"

/* A zeroed pk_chunk is empty, and may be filled again and again. */
struct pk_chunk {
	struct pk_buf text, index; /* both with scan padding */
	struct pk_loaded_block {
		const struct pk_source *source;
		const struct pk_block *block;
		size_t text_at, index_at;
	} * blocks;
	size_t count, capacity;
};

/* Set the first four fields and zero the rest. */
struct pk_block_cursor {
	struct pk_merge *job;
	struct pk_source *const *sources;
	size_t source_count;
	enum {
		PK_EVENT_BLOCKS = 1,
		PK_SAMPLE_BLOCKS = 2
	} kinds;
	size_t source, block;
	struct pk_stream stream;
};

/* Returns 1, or 0 if no block is left. stage is for the progress callback. */
int pk_blocks_next(struct pk_block_cursor *cursor, struct pk_chunk *load, const char *stage,
		   struct pk_error *err);
void pk_block_cursor_close(struct pk_block_cursor *cursor);
void pk_chunk_free(struct pk_chunk *load);
/* Starts the job's progress anew, for one pass over the written sources. */
void pk_blocks_start_progress(struct pk_merge *job);

/* One loaded block. */
struct pk_marked_text {
	const struct pk_mark *marks;
	const char *text, *mended;
};

static inline struct pk_marked_text pk_chunk_get(const struct pk_chunk *load, size_t i)
{
	const struct pk_loaded_block *loaded = &load->blocks[i];
	const struct pk_mark *marks = (const struct pk_mark *)(load->index.data + loaded->index_at);

	return (struct pk_marked_text){ marks, load->text.data + loaded->text_at,
					(const char *)(marks + loaded->block->mark_count) };
}

static inline const char *pk_marked_event(struct pk_marked_text block, const struct pk_mark *mark)
{
	return (mark->flags & PK_MARK_MENDED ? block.mended : block.text) + mark->start;
}

/* Scans a marked event again. It fails only if the file has changed. */
int pk_rescan(const struct pk_merge *job, const struct pk_source *source, const char *text,
	      const struct pk_mark *mark, struct pk_json_event *event, struct pk_error *err);
