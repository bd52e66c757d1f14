/* SPDX-License-Identifier: MIT */
/* A join's way from verified streams to its results. */
#pragma once

#include "common/buf.h"
#include "common/output_set.h"
#include "libslices/set.h"

/* commit.c: writing the results of one call, so that none appears before all are whole. */

struct target {
	char *path;    /* NULL leaves the stream out; on success it becomes the stream's result */
	bool is_slice; /* path is the stream's only slice, so nothing is written */
};

struct batch {
	struct pk_slices *set;
	struct stream *streams; /* verified */
	struct target *targets; /* one for each stream */
	size_t count;
	struct pk_output_set outputs;
};

/* Writes each stream to its target, and logs them. */
int pk_slices_write_batch(struct batch *batch, struct pk_error *err);
/* Frees the targets' paths, and removes the files and folders of a batch that failed. */
void pk_slices_end_batch(struct batch *batch);

/* guard.c: keeping a join's result and its log off the inputs, and off each other. */

/* Refuses to write path if that would change these inspected streams or their neighbours. */
int pk_slices_guard_inputs(const struct pk_slices *set, const struct stream *streams, size_t count,
			   const char *path, struct pk_error *err);
/* Refuses an output that is also the set's log. */
int pk_slices_guard_log(const struct pk_slices *set, const char *output, struct pk_error *err);

/* copy.c: moving a stream's bytes to an output, inside the kernel where it allows that. */

/* Serves all the streams of one call. Zero it and set total; free buffer afterwards. */
struct copier {
	uint64_t total;
	uint64_t done;
	char *buffer; /* set once the kernel has refused to copy */
};

int pk_slices_copy(struct copier *copier, struct pk_slices *set, const struct stream *stream,
		   const struct pk_output *out, struct pk_error *err);

/* log.c: text reports with titles, and the record of a join that is one. */

/* Adds the record of a stream that was joined to result. */
void pk_slices_add_record(struct pk_buf *report, const struct pk_slices *set,
			  const struct stream *stream, const char *result);
/* Appends the report to the file at path, all of it or nothing. */
int pk_slices_append_report(const char *path, const struct pk_buf *report, struct pk_error *err);
