/* SPDX-License-Identifier: MIT */
/* An input's text, from the start, whether it is stored plain or compressed. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include "common/gzip.h"
#include "common/spool.h"
#include "libtrace/io/decompress.h"
#include "libtrace/io/fingerprint.h"

/* How much to move at a time where text is only copied. */
#define PK_COPY_SIZE ((size_t)256 * 1024)

/* Where the stored bytes are. They can be read any number of times. */
struct pk_store {
	const char *name;
	bool is_file; /* name is its path, and file how it was found; otherwise they are in copy */
	struct stat file;
	struct pk_spooled copy;
};

/* Places from which gzip text can be read again without all that precedes them. */
struct pk_checkpoints {
	bool is_gzip; /* or compressed in another way, which leaves no checkpoints */
	bool has_one_member;
	struct pk_spool *spool;
	uint64_t spacing;
	struct pk_checkpoint {
		uint64_t offset, stored_offset;
		uint64_t state_offset; /* in the spool */
	} * list;
	size_t count, capacity;
};

/*
 * A stream that cannot be read to its end simply ends early and says why in damage, because what
 * came before may still be worth keeping. Calls fail only for reasons outside the input.
 */
struct pk_stream {
	const struct pk_store *store;
	const struct pk_spool *spool;
	int fd;
	uint64_t stored_offset;
	uint64_t offset; /* in the text */
	bool ended;
	const char *damage;
	int damage_errno;
	struct pk_gzip *inflater;	      /* for gzip */
	struct pk_decompressor *decompressor; /* for zstd and xz */
	struct pk_checkpoints *checkpoints;   /* if the caller sets it, it gets some on the way */
	struct pk_fingerprint *fingerprint;   /* if the caller sets it, it gets all that is read */
};

static inline bool pk_stream_is_compressed(const struct pk_stream *stream)
{
	return stream->inflater || stream->decompressor;
}

uint64_t pk_store_size(const struct pk_store *store);

/* Close the stream whether or not this succeeds. A zeroed stream may be closed, and an open one
 * must not be moved. */
int pk_stream_open(struct pk_stream *stream, const struct pk_store *store,
		   const struct pk_spool *spool, struct pk_error *err);
/* Appends len bytes to buf, or fewer if the stream ends. */
int pk_stream_read(struct pk_stream *stream, struct pk_buf *buf, size_t len, struct pk_error *err);
/* In place of that, gives the bytes as they are stored. Its context is the stream. */
pk_read_fn pk_stream_read_stored;
/*
 * For plain text, any thread may look ahead: this sets buf to len bytes from offset, and returns 1,
 * or 0 if there are fewer. pk_stream_pass() then moves the stream over them, in order.
 */
int pk_stream_peek(const struct pk_stream *stream, struct pk_buf *buf, uint64_t offset, size_t len,
		   struct pk_error *err);
void pk_stream_pass(struct pk_stream *stream, const struct pk_buf *buf, uint64_t offset);
/* How many checkpoints are at or before the offset. */
size_t pk_checkpoints_before(const struct pk_checkpoints *checkpoints, uint64_t offset);
/* Appends text that an earlier stream saw there, which left the checkpoints. offset never goes
 * back. */
int pk_stream_reread(struct pk_stream *stream, const struct pk_checkpoints *checkpoints,
		     struct pk_buf *buf, uint64_t offset, size_t len, struct pk_error *err);
/* Whether fd is that file still, with the same size and time of change. */
bool pk_file_is_unchanged(int fd, const struct stat *found);
int pk_stream_changed(const struct pk_store *store, struct pk_error *err);
int pk_stream_check_unchanged(const struct pk_stream *stream, struct pk_error *err);
void pk_stream_close(struct pk_stream *stream);

/* Reads to the end of a stream that has a fingerprint, and finishes that. */
int pk_stream_fingerprint(struct pk_stream *stream, uint64_t *result, struct pk_error *err);
/* Fails if the file has changed since it was found. */
int pk_store_fingerprint(const struct pk_store *store, const struct pk_spool *spool,
			 uint64_t *result, struct pk_error *err);
