/* SPDX-License-Identifier: MIT */
/*
 * Cutting one source. Most events stand or fall alone, but an E goes with its B, and an arrow with
 * the slices that it joins. Events come in any order, so these are sorted by lane and time, and
 * sweeps over them settle what is kept.
 */
#pragma once

#include "libtrace/io/sorter.h"
#include "libtrace/plan/kept.h"

/* Of the items sorted by lane. A pair's tag is a hash of its name, an arrow's one of its id. */
enum pk_cut_kind {
	PK_CUT_SLICE, /* or an instant */
	PK_CUT_BEGIN,
	PK_CUT_END,
	PK_CUT_ARROW,	      /* bound to the slice around it */
	PK_CUT_ARROW_TO_NEXT, /* bound to the slice after it */
	PK_CUT_BIND_ID,	      /* a second item for a slice that has one */
};

/* An item's flags. */
enum {
	PK_CUT_STARTS_ARROW = 1,
	PK_CUT_SAFE = 2, /* the slice that this end is bound to is kept */
};

struct pk_cut {
	const struct pk_env *env;
	struct pk_source_plan *source;
	struct pk_sorter by_lane;
	uint64_t categories_met;
};

/* A slice that only touches the window is outside, but an instant on its edge is inside. */
static inline bool pk_in_window(const struct pk_cut *cut, uint32_t lane, int64_t start, int64_t end)
{
	struct pk_interval window = pk_lane_trace(cut->source, lane)->window;

	return start == end ? start >= window.start && start <= window.end
			    : start < window.end && end > window.start;
}

/* by_lane.c: judges each event by itself, and fills by_lane. */
int pk_cut_sift(struct pk_cut *cut, struct pk_error *err);
/* Counts an event towards what its trace keeps, if it is kept. */
void pk_cut_count(const struct pk_cut *cut, const struct pk_item *item);
/* pairs.c: keeps or drops each begin together with its end. */
int pk_cut_pairs(struct pk_cut *cut, struct pk_error *err);
/* arrows.c: keeps the slices that arrows from inside the window lead to. */
int pk_cut_follow_arrows(struct pk_cut *cut, struct pk_error *err);
/* Keeps the arrows that will join the same slices as before. The slices must be settled. */
int pk_cut_judge_arrows(struct pk_cut *cut, struct pk_error *err);
