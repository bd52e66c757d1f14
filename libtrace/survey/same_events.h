/* SPDX-License-Identifier: MIT */
/* Reads two traces back through their marks, and finds the events that both have. */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/model/source.h"

/* Times that differ by this much or more are never the same. Some formats round to it. */
#define PK_COARSEST_NS 1000

struct pk_compared {
	struct pk_source *source;
	size_t trace;		       /* its number in the source */
	size_t first_block, end_block; /* no other block has events of it */
	pk_wide zero;		       /* added to a ts, it gives a time that both sides share */
	uint64_t events, args;	       /* results: how many of each it has */
};

/* Set the sides, the flags and sorter.env, and zero the rest. Free the sorter when done. */
struct pk_comparison {
	struct pk_compared sides[2];
	bool by_name, by_track; /* what must agree, apart from the kind, start and duration */
	bool one_is_enough;
	struct pk_sorter sorter;
	uint64_t shared;
	uint64_t unshared; /* of the first side, not counting flows, which only join slices */
};

/* Returns 1 if half the events of the smaller side, or enough, are in the other; else 0. */
int pk_compare_events(struct pk_comparison *comparison, struct pk_error *err);
/* After that, takes the shared events out of the first side. */
int pk_hide_shared_events(struct pk_comparison *comparison, struct pk_error *err);
