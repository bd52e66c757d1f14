/* SPDX-License-Identifier: MIT */
/* What a file's name says about it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SLICE_MARK ".slice_"
#define DONE_SUFFIX ".done"
#define ZIP_SUFFIX ".zip"
#define JOIN_SUFFIX ".join"
#define DATA_FOLDER "data"

enum piece_kind {
	PIECE_SLICE,
	PIECE_ZIP,
	PIECE_DONE,
	PIECE_STRAY, /* X.slice_N with an unknown ending */
};

struct piece_name {
	enum piece_kind kind;
	size_t stream_len; /* of all that precedes the last SLICE_MARK */
	uint64_t number;
	size_t digits;
};

/* Returns 1 if the path belongs to a slice, 0 if not, or -ERANGE if its number is too large. */
int pk_slices_parse_name(const char *path, struct piece_name *name);
/* True of the ._X files in which macOS keeps the attributes of X. */
bool pk_slices_is_apple_double(const char *path);
/* True unless the collector keeps every slice of such a stream when space runs short. */
bool pk_slices_may_age(const char *stream);
