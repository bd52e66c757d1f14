/* SPDX-License-Identifier: MIT */
/* What write.c asks of an output format. */
#pragma once

#include "libtrace/io/sink.h"
#include "libtrace/model/marks.h"
#include "libtrace/plan/plan.h"

struct pk_writer {
	const struct pk_plan *plan;
	struct pk_sink sink;
	void *state; /* the format's own */
};

/* A slot is below pk_pipeline_slots(), and is one chunk's from its encoding to its commit. */
struct pk_output_format {
	unsigned chunks_at_once; /* how many of the survey's chunks make one of its own */
	pk_pack_fn pack;	 /* NULL unless it compresses in a way of its own */
	/* Writes what precedes the events. */
	int (*begin)(struct pk_writer *writer, struct pk_error *err);
	/* In parallel. */
	int (*encode)(const struct pk_writer *writer, size_t slot, const struct pk_chunk *chunk,
		      struct pk_buf *out, struct pk_error *err);
	/* One at a time and in order. May be NULL. */
	int (*commit)(struct pk_writer *writer, size_t slot, struct pk_error *err);
	int (*end)(struct pk_writer *writer, struct pk_error *err);
	/* Called whether or not the others succeeded. */
	void (*free)(struct pk_writer *writer);
};

extern const struct pk_output_format pk_json_output, pk_pftrace_output;

/* A cursor over the blocks of which a cut has left something. */
struct pk_block_cursor pk_kept_blocks(const struct pk_plan *plan, unsigned kinds);
/* write_record.c: adds the record as JSON. If text is a sink's own, that is given, to spill it. */
int pk_write_record(const struct pk_plan *plan, struct pk_span further_tracks, struct pk_buf *text,
		    struct pk_sink *sink, struct pk_error *err);
