/* SPDX-License-Identifier: MIT */
/*
 * Cutting one source. Most events stand or fall alone, but an E goes with its B, an arrow with the
 * slices that it joins, and a step's device work with its launch. Events come in any order, so
 * those are sorted, and sweeps over them settle what is kept.
 */
#pragma once

#include "libtrace/lanes/intent.h"
#include "libtrace/lanes/windows.h"
#include "libtrace/plan/kept.h"

struct pk_cut_lane {
	const struct pk_windows *windows; /* its process's, or else its trace's */
	bool follows_launches;		  /* it is a device's, and steps are cut */
	bool is_device, keeps_events;
};

struct pk_cut {
	const struct pk_env *env;
	struct pk_source_plan *source;
	bool by_step;
	struct pk_windows *trace_windows, *process_windows;
	struct pk_cut_lane *lanes;
	struct pk_sorter pairs;
	struct pk_sorter by_lane; /* only the lanes that have arrows */
	uint64_t correlated_work; /* slices on devices that have a correlation and no launch yet */
	struct pk_device_times *times; /* see device_times.h; NULL unless by_step */
	struct pk_thinning thinning;
};

static inline struct pk_interval pk_item_time(const struct pk_item *item)
{
	return (struct pk_interval){ item->time, item->end };
}

/* An async instant is one too, and a pair counts at its begin. */
static inline bool pk_shows_as_slice(const struct pk_item *item)
{
	return item->kind == PK_ITEM_SLICE || item->kind == PK_ITEM_BEGIN ||
	       (item->kind == PK_ITEM_OTHER && (item->flags & PK_ITEM_ASYNC));
}

static inline bool pk_is_undecided(const struct pk_cut *cut, const struct pk_item *item)
{
	return pk_keep_state_of(cut->source, item->mark) == PK_DROPPED;
}

/* sift.c: decides on every event, and counts those that are kept. The lanes must be set. */
int pk_cut_sift(struct pk_cut *cut, struct pk_error *err);
/* launches.c: keeps what the steps launched, and bans the device work that was launched outside. */
int pk_cut_follow_launches(struct pk_cut *cut, struct pk_error *err);
/* arrows.c: keeps the arrows that will join the same slices as before. Those must be settled. */
int pk_cut_judge_arrows(struct pk_cut *cut, struct pk_error *err);
