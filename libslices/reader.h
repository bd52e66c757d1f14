/* SPDX-License-Identifier: MIT */
/* Walking through a verified stream's bytes, with one file open at a time. */
#pragma once

#include "libslices/set.h"

struct pk_slices_reader {
	struct pk_slices *set;
	const struct stream *stream;
	size_t next;		   /* the piece to consider after the current one */
	const struct piece *piece; /* NULL between slices */
	/* Where the rest of the current slice is. */
	int fd;
	uint64_t offset;
	uint64_t left;
	uint64_t position; /* in the stream */
	int failure;
};

/* Moves on, if need be, to a slice with bytes left. Returns 1, or 0 at the stream's end. */
int pk_slices_reader_ready(struct pk_slices_reader *reader, struct pk_error *err);
/* Records that len bytes were taken from fd. */
void pk_slices_reader_advance(struct pk_slices_reader *reader, size_t len);
/* Takes up to len bytes of the current slice, and returns their number. */
ssize_t pk_slices_reader_take(struct pk_slices_reader *reader, void *bytes, size_t len,
			      struct pk_error *err);
/* Closes the current slice, after a failure. */
void pk_slices_reader_abandon(struct pk_slices_reader *reader);
