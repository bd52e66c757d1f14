/* SPDX-License-Identifier: MIT */
/*
 * Records that are put by and fetched in any order, though mostly near the last one. They spell out
 * what their file interns, so they are compressed, a piece at a time.
 */
#pragma once

#include "common/span.h"
#include "libtrace/io/env.h"

#define PK_STASH_SLOTS 256

/* A zeroed stash with its env set is empty. */
struct pk_stash {
	const struct pk_env *env;
	struct pk_buf newest; /* the piece that is being filled */
	struct pk_spooled packed;
	struct pk_stash_piece {
		uint64_t end; /* in packed */
		size_t len;
	} * pieces;
	size_t piece_count, piece_capacity;
	struct pk_deflater *deflater;
	struct pk_buf scratch;
	struct pk_stash_slot {
		size_t piece_plus_one;
		struct pk_buf bytes;
	} slots[PK_STASH_SLOTS], long_slot;
};

/* Places grow with each record, and none is 0. */
int pk_stash_put(struct pk_stash *stash, struct pk_span record, uint64_t *place,
		 struct pk_error *err);
/* The record is lent until the next call. */
int pk_stash_get(struct pk_stash *stash, uint64_t place, struct pk_span *record,
		 struct pk_error *err);
/* Leaves the stash empty. */
void pk_stash_free(struct pk_stash *stash);
