/* SPDX-License-Identifier: MIT */
/* Gives each slice of a track its row, and puts off the begins and ends that would come too early.
 */
#pragma once

#include "libtrace/output/layout/pftrace_layout.h"

/* Its times are the output's, since a drift can make two equal. */
struct pk_stacked_slice {
	struct pk_interval time;
	uint64_t mark, end_mark;
	uint32_t name; /* of an async span: a number for its process and name */
	bool is_pair, is_leaf;
};

/* The keys of async tracks have this bit. Any other key is a track's number. */
#define PK_ASYNC_KEY (UINT64_C(1) << 63)

/* Set the first three fields and zero the rest. */
struct pk_stacker {
	const struct pk_source *source;
	struct pk_pftrace_layout *layout;
	struct pk_sorter *notes;
	uint64_t key;
	struct pk_rows placed;
	struct pk_stack *rows;
	size_t row_count, row_capacity;
	size_t further_rows; /* of all tracks so far */
};

/* Takes the slices of each key by start, the longer first. */
int pk_stack_slice(struct pk_stacker *stacker, uint64_t key, const struct pk_stacked_slice *slice,
		   struct pk_error *err);
/* Call this after the last. */
int pk_stack_leave_track(struct pk_stacker *stacker, struct pk_error *err);
void pk_stacker_free(struct pk_stacker *stacker);
