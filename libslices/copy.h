/* SPDX-License-Identifier: MIT */
/* Moving a stream's bytes to an output, inside the kernel where it allows that. */
#pragma once

#include "common/output.h"
#include "libslices/set.h"

/* Serves all the streams of one call. Zero it and set total; free buffer afterwards. */
struct copier {
	uint64_t total;
	uint64_t done;
	char *buffer; /* set once the kernel has refused to copy */
};

int pk_slices_copy(struct copier *copier, struct pk_slices *set, const struct stream *stream,
		   const struct pk_output *out, struct pk_error *err);
