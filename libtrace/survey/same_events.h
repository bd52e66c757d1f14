/* SPDX-License-Identifier: MIT */
/* Reads sources back through their marks, and finds the events of one that others have too. */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/model/marks.h"

/* Times that differ by this much or more are never the same. Some formats round to it. */
#define PK_COARSEST_NS 1000

/* Set own, the flags and sorter.env, and zero the rest. Free the sorter when done. */
struct pk_comparison {
	struct pk_source *own;
	bool by_name, by_track; /* what must agree, apart from the kind, start and duration */
	struct pk_sorter sorter;
	uint64_t events[2], args[2]; /* of own, and of the others together */
	uint64_t shared;
	uint64_t unshared; /* of own, not counting flows, which only join slices */
};

/* Adds own, or one of the others. shift turns its ts into one of own. */
int pk_comparison_add(struct pk_comparison *comparison, const struct pk_source *source,
		      pk_wide shift, struct pk_error *err);
/* Once all are added, counts what they share. */
int pk_count_shared_events(struct pk_comparison *comparison, struct pk_error *err);
/* After that, takes the shared events out of own. */
int pk_hide_shared_events(struct pk_comparison *comparison, struct pk_error *err);

static inline bool pk_mark_is_compared(const struct pk_mark *mark)
{
	return (mark->flags & (PK_MARK_TIMED | PK_MARK_METADATA)) == PK_MARK_TIMED;
}

/* How far off a time may be. In JSON it may have been cut to microseconds, or held in a double. */
static inline uint64_t pk_slack_of(const struct pk_source *source, int64_t ts, int64_t duration)
{
	if (source->format)
		return 1;
	if (ts % PK_COARSEST_NS == 0 && duration % PK_COARSEST_NS == 0)
		return PK_COARSEST_NS - 1;
	return 1 + PK_MIN((uint64_t)PK_MAX(ts, 0) >> 52, PK_COARSEST_NS - 2);
}

static inline uint64_t pk_distance(int64_t a, int64_t b)
{
	return (uint64_t)PK_MAX(a, b) - (uint64_t)PK_MIN(a, b);
}
