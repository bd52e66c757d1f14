/* SPDX-License-Identifier: MIT */
/* Records that are put by and fetched in any order. Only the newest few MiB stay in memory. */
#pragma once

#include "common/span.h"
#include "libtrace/io/env.h"

/* A zeroed stash with its env set is empty. */
struct pk_stash {
	const struct pk_env *env;
	struct pk_spooled records;
	struct pk_buf window; /* what was last read back */
	uint64_t window_place;
};

/* Places grow with each record, and none is 0. */
int pk_stash_put(struct pk_stash *stash, struct pk_span record, uint64_t *place,
		 struct pk_error *err);
/* The record is lent until the next call. */
int pk_stash_get(struct pk_stash *stash, uint64_t place, struct pk_span *record,
		 struct pk_error *err);
/* Leaves the stash empty. */
void pk_stash_free(struct pk_stash *stash);
