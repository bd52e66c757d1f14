/* SPDX-License-Identifier: MIT */
/*
 * The "profkit" member of a merged trace, which says where its events came from. It is a stored
 * format: whatever a release wrote, every later one must read. docs/merged-trace.md describes it.
 */
#pragma once

#include "libtrace/json/reader.h"
#include "libtrace/model/source.h"

/* How every merged trace begins. */
#define PK_OUTPUT_HEAD "{\"displayTimeUnit\":\"ns\",\"baseTimeNanoseconds\":"

/* The same in protobuf: a packet with a bundle whose one entry has this name and text. */
#define PK_PFTRACE_MARK "profkit-output"
#define PK_PFTRACE_HEAD "\n\x1d\x2a\x1b\x12\x19\n\x0e" PK_PFTRACE_MARK "\x12\x07pftrace"

static inline bool pk_starts_like_merge(struct pk_span head)
{
	return pk_span_has_prefix(head, PK_OUTPUT_HEAD) ||
	       pk_span_has_prefix(head, PK_PFTRACE_HEAD);
}

/* What a merge did to one trace. */
struct pk_record_entry {
	const struct pk_trace *trace;
	const struct pk_merge_input *info;
	bool label_given, rank_is_from_path;
	struct pk_drift drift;
	bool is_cut, is_thinned; /* by this merge */
	struct pk_span pids;	 /* with commas between */
};

/* The value is written in parts: its start, each entry, and its end. */
void pk_record_start(struct pk_buf *text, bool has_drift);
int pk_record_add(const struct pk_env *env, struct pk_buf *text,
		  const struct pk_record_entry *entry, bool is_first, struct pk_error *err);
void pk_record_end(struct pk_buf *text, const struct pk_source *const *sources, size_t count,
		   struct pk_span further_tracks);
/* Adds to that list a track that holds another's overlapping slices. That may lack a tid. */
void pk_record_add_further_track(struct pk_buf *further_tracks, uint32_t pid, uint32_t tid,
				 const uint32_t *first_tid);
/* Reads the member's value, and gives the source the traces that it lists. */
int pk_record_read(const struct pk_env *env, struct pk_source *source, struct pk_reader *reader,
		   struct pk_error *err);
