/* SPDX-License-Identifier: MIT */
/* The output's text, plain or as one gzip member whose pieces threads compress side by side. */
#pragma once

#include "common/output.h"
#include "common/parallel.h"
#include "libtrace/io/deflate.h"
#include "libtrace/io/env.h"

/* A zeroed piece is empty. */
struct pk_sink_piece {
	struct pk_buf text, packed;
	uint32_t crc;
};

/* Fills packed, which is empty, for a format that has a compression of its own. 0 or -ENOMEM. */
typedef int (*pk_pack_fn)(struct pk_deflater *deflater, struct pk_span text, struct pk_buf *packed);

struct pk_sink {
	const struct pk_env *env;
	struct pk_output *output;
	bool is_gzip;
	pk_pack_fn pack; /* NULL if is_gzip */
	bool is_json;	 /* set by the caller; each DEL is then escaped */
	uint32_t crc;
	uint64_t text_bytes, file_bytes;
	struct pk_deflater *deflaters[PK_MAX_THREADS]; /* for each worker, once it needs one */
	struct pk_sink_piece own;		       /* for what one thread writes alone */
};

/* pack may be NULL. Free the sink whether or not this succeeds. */
int pk_sink_open(struct pk_sink *sink, const struct pk_env *env, struct pk_output *output,
		 pk_pack_fn pack, struct pk_error *err);
/* Any worker may pack a piece. Packed pieces are written one at a time, which empties them. */
int pk_sink_pack(struct pk_sink *sink, struct pk_sink_piece *piece, unsigned worker,
		 struct pk_error *err);
int pk_sink_write(struct pk_sink *sink, struct pk_sink_piece *piece, struct pk_error *err);
/* Write own.text: the first always, the second once it has grown large. */
int pk_sink_flush(struct pk_sink *sink, struct pk_error *err);
int pk_sink_spill(struct pk_sink *sink, struct pk_error *err);
int pk_sink_finish(struct pk_sink *sink, struct pk_error *err);
void pk_sink_piece_free(struct pk_sink_piece *piece);
void pk_sink_free(struct pk_sink *sink);
