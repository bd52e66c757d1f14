/* SPDX-License-Identifier: MIT */
/*
 * Finds what a viewer of JSON would draw wrongly: the tracks whose complete events do not nest, and
 * a flow id that starts twice. It is exact for any order of events, and cheap for the nearly sorted
 * ones that profilers write, so only a source that has such events needs a timeline.
 */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/model/marks.h"

/* A slice's time. A flow's start is a leaf of length 1 at its id, so a second one lies inside it.
 */
struct pk_range {
	int64_t start;
	int64_t size; /* twice the length, and one more if other slices may lie inside */
};

static inline int64_t pk_range_size(int64_t length, bool is_leaf)
{
	return 2 * PK_MIN(length, INT64_MAX / 2) + !is_leaf;
}

/* A zeroed list is empty. Free list when done. */
struct pk_ranges {
	struct pk_range *list;
	size_t count, capacity;
};

/* Returns 0 or -ENOMEM. */
static inline int pk_ranges_add(struct pk_ranges *ranges, struct pk_range range)
{
	if (ranges->count == ranges->capacity &&
	    PK_GROW(ranges->list, ranges->capacity, ranges->count + 4) < 0)
		return -ENOMEM;
	ranges->list[ranges->count++] = range;
	return 0;
}

/* Of one source. A zeroed one with the env of its runs set is empty. */
struct pk_overlap_search {
	struct pk_sorter runs;
	struct pk_ranges *tracks, flow_starts; /* what is not yet in the runs */
	size_t track_count, track_capacity, events_held;
};

/* The size of an event that is no complete one. */
#define PK_NO_RANGE (-1)

/* Takes a batch's marks, whose tracks are the source's, with the size of each. */
int pk_overlaps_add(struct pk_overlap_search *search, const struct pk_source *source,
		    const struct pk_mark *marks, const int64_t *sizes, size_t count,
		    const struct pk_ranges *flow_starts, struct pk_error *err);
/* Sets has_overlaps of the source's tracks, and its is_tangled. */
int pk_overlaps_find(struct pk_overlap_search *search, struct pk_source *source,
		     struct pk_error *err);
void pk_overlap_search_free(struct pk_overlap_search *search);
