/* SPDX-License-Identifier: MIT */
/* The mark that each surveyed event leaves, and reading events back with them, a chunk at a time.
 */
#pragma once

#include "libtrace/model/block_parts.h"

/* Where one event is and what a merge changes in it, so that it need not be scanned twice. */
#define PK_MARKED_FIELDS (PK_ID + 1)
struct pk_mark {
	int64_t ts;
	uint32_t start, len;
	uint32_t track : 24;
	uint32_t flags : 8;
	uint16_t field_at[PK_MARKED_FIELDS];
	uint8_t field_len[PK_MARKED_FIELDS]; /* 0 leaves the field alone */
};

enum {
	PK_MARK_MENDED = 1,    /* start is in the block's mended text */
	PK_MARK_UNUSUAL = 2,   /* the marked fields do not tell it all, so scan it again */
	PK_MARK_TIMED = 4,     /* ts is valid */
	PK_MARK_METADATA = 8,  /* not on the timeline */
	PK_MARK_ABSORBED = 16, /* the output's own process names and order replace it */
	PK_MARK_NOTABLE = 32,
	PK_MARK_KERNEL = 64, /* nothing is drawn inside it */
};

static inline bool pk_mark_is_at_zero(const struct pk_mark *mark)
{
	return !mark->ts && (mark->flags & (PK_MARK_TIMED | PK_MARK_METADATA)) == PK_MARK_TIMED;
}

/* Reads a block's marks, and extra bytes of the mended text that follows them. */
int pk_load_marks(const struct pk_env *env, const struct pk_source *source,
		  const struct pk_block *block, struct pk_mark *marks, size_t extra,
		  struct pk_error *err);

/* A zeroed pk_chunk is empty, and may be filled again and again. */
struct pk_chunk {
	struct pk_buf text, index; /* both with scan padding */
	struct pk_loaded_block {
		const struct pk_source *source;
		const struct pk_block *block;
		size_t text_at, index_at;
		bool has_text;
	} * blocks;
	size_t count, capacity;
};

/* Set the first four fields and zero the rest. */
struct pk_block_cursor {
	const struct pk_env *env;
	const struct pk_source *const *sources;
	size_t source_count;
	enum {
		PK_EVENT_BLOCKS = 1,
		PK_SAMPLE_BLOCKS = 2
	} kinds;
	/* If set, it names the blocks that need not be read. */
	bool (*skips)(const void *context, const struct pk_source *source,
		      const struct pk_block *block);
	const void *context;
	size_t source, block;
	struct pk_stream stream;     /* for gzip text that has no checkpoints */
	struct pk_stream own_stream; /* for pk_blocks_next() to load with */
};

/*
 * Chooses the next chunk's blocks, and returns 1, or 0 if none is left. stage is for the progress
 * callback. Threads may then load chunks side by side, each in order and with a stream of its own,
 * which starts zeroed.
 */
int pk_blocks_take(struct pk_block_cursor *cursor, struct pk_chunk *chunk, const char *stage,
		   struct pk_error *err);
int pk_chunk_load(const struct pk_env *env, struct pk_chunk *chunk, struct pk_stream *stream,
		  struct pk_error *err);
/* Both of those. */
int pk_blocks_next(struct pk_block_cursor *cursor, struct pk_chunk *chunk, const char *stage,
		   struct pk_error *err);
void pk_block_cursor_close(struct pk_block_cursor *cursor);
void pk_chunk_free(struct pk_chunk *chunk);

/* One loaded block. */
struct pk_marked_text {
	const struct pk_mark *marks;
	const char *text, *mended;
};

static inline struct pk_marked_text pk_chunk_get(const struct pk_chunk *chunk, size_t i)
{
	const struct pk_loaded_block *loaded = &chunk->blocks[i];
	const struct pk_mark *marks =
		(const struct pk_mark *)(chunk->index.data + loaded->index_at);

	return (struct pk_marked_text){ marks, chunk->text.data + loaded->text_at,
					(const char *)(marks + loaded->block->mark_count) };
}

static inline const char *pk_marked_event(struct pk_marked_text block, const struct pk_mark *mark)
{
	return (mark->flags & PK_MARK_MENDED ? block.mended : block.text) + mark->start;
}

/* Scans a marked event again. It fails only if the file has changed. */
int pk_rescan(const struct pk_env *env, const struct pk_source *source, const char *text,
	      const struct pk_mark *mark, struct pk_json_event *event, struct pk_error *err);
/* The same, and quicker for a run of events. */
int pk_rescan_cached(const struct pk_env *env, const struct pk_source *source, const char *text,
		     const struct pk_mark *mark, struct pk_key_cache *cache,
		     struct pk_json_event *event, struct pk_error *err);

/* Where an event that starts at ts ends. A dur that is absent or negative counts as 0. */
int64_t pk_event_end(const struct pk_json_event *event, int64_t ts);
