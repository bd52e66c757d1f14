/* SPDX-License-Identifier: MIT */
/*
 * Finds what a viewer of JSON would draw wrongly: the tracks whose complete events do not nest, and
 * a flow id that starts twice. It is exact for any order of events, and cheap for the nearly sorted
 * ones that profilers write, so only a source that has such events needs a timeline.
 */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/model/source.h"

/* A slice's time. A flow's start is a leaf of length 1 at its id, so a second one lies inside it.
 */
struct pk_range {
	int64_t start;
	int64_t size; /* twice the length, and one more if other slices may lie inside */
};

/* A zeroed list is empty. Free list when done. */
struct pk_ranges {
	struct pk_range *list;
	size_t count, capacity;
};

/* Returns 0 or -ENOMEM. */
static inline int pk_ranges_add(struct pk_ranges *ranges, int64_t start, int64_t length,
				bool is_leaf)
{
	if (ranges->count == ranges->capacity &&
	    PK_GROW(ranges->list, ranges->capacity, ranges->count + 1) < 0)
		return -ENOMEM;
	ranges->list[ranges->count++] =
		(struct pk_range){ start, 2 * PK_MIN(length, INT64_MAX / 2) + !is_leaf };
	return 0;
}

#define PK_FLOW_STARTS UINT32_MAX
#define PK_OVERLAP_SORTER(environment) \
	((struct pk_sorter){ .env = (environment), .longest_first = true })

/* Takes, and reorders, one batch's ranges of a track or of PK_FLOW_STARTS. */
int pk_overlaps_add(struct pk_sorter *runs, uint32_t track, struct pk_ranges *ranges,
		    struct pk_error *err);
/* Sets has_overlaps of the source's tracks, and its is_tangled. */
int pk_overlaps_find(struct pk_sorter *runs, struct pk_source *source, struct pk_error *err);
