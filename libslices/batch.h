/* SPDX-License-Identifier: MIT */
/* Writing the results of one call, so that none appears before all are whole. */
#pragma once

#include "common/output.h"
#include "libslices/set.h"

struct target {
	char *path;    /* NULL leaves the stream out; on success it becomes the stream's result */
	bool is_slice; /* path is the stream's only slice, so nothing is written */
	struct pk_output out;
};

/* Writes verified streams, each to its target, and logs them. Releases the targets' contents. */
int pk_slices_write_batch(struct pk_slices *set, struct stream *streams, struct target *targets,
			  size_t count, struct pk_error *err);
