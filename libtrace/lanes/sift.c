/* SPDX-License-Identifier: MIT */
/* The passes of a cut over one source. */
#include "libtrace/lanes/binding.h"
#include "libtrace/lanes/device_times.h"
#include "libtrace/lanes/pairs.h"

static bool has_arrows(const struct pk_cut *cut, const struct pk_item *item)
{
	const struct pk_lane *lane = &cut->source->found->lanes[item->lane];

	/* A trial leaves the arrows alone, unless they tell what a step launched. */
	if (cut->thinning.weights && !cut->by_step)
		return false;
	return lane->has_arrows || lane->is_timeless;
}

static bool is_in_time(const struct pk_cut *cut, const struct pk_item *item)
{
	const struct pk_cut_lane *lane = &cut->lanes[item->lane];

	if (!cut->by_step)
		return pk_windows_overlap(lane->windows, pk_item_time(item));
	return pk_windows_frame(lane->follows_launches ? pk_device_windows(cut, item)
						       : lane->windows,
				pk_item_time(item));
}

/* Keeps an event that is whole in itself, if nothing has decided against it. */
static void keep_if_in_time(const struct pk_cut *cut, const struct pk_item *item)
{
	if ((item->kind == PK_ITEM_SLICE || item->kind == PK_ITEM_OTHER) &&
	    pk_is_undecided(cut, item) && is_in_time(cut, item))
		pk_set_keep_state(cut->source, item->mark, PK_KEPT);
}

/* An event without a time lies at its input's start. Following its launch would move the origin. */
static bool is_unwanted(const struct pk_cut *cut, const struct pk_item *item)
{
	return (item->flags & PK_FACT_UNWANTED) ||
	       (cut->source->found->lanes[item->lane].is_timeless && !is_in_time(cut, item));
}

/* Judges each event that can be judged alone, and sorts those that others depend on. */
static int sift(void *context, struct pk_item *item, const struct pk_facts *facts,
		struct pk_error *err)
{
	struct pk_cut *cut = context;

	if (item->kind != PK_ITEM_METADATA && is_unwanted(cut, item))
		pk_set_keep_state(cut->source, item->mark, PK_BANNED);
	else if (item->kind == PK_ITEM_METADATA || item->kind == PK_ITEM_UNTIMED)
		pk_set_keep_state(cut->source, item->mark, PK_KEPT);
	if (!cut->lanes[item->lane].follows_launches)
		keep_if_in_time(cut, item);
	else if (item->flags & PK_FACT_CORRELATED)
		cut->correlated_work++;
	if (item->kind == PK_ITEM_BEGIN || item->kind == PK_ITEM_END)
		return pk_pairs_add(&cut->pairs, item, facts, err);
	if ((item->kind == PK_ITEM_SLICE || item->kind == PK_ITEM_ARROW) && has_arrows(cut, item))
		return pk_lanes_add(&cut->by_lane, item, err);
	return 0;
}

static int add_pair_to_lane(void *context, const struct pk_item *begin, const struct pk_item *end,
			    struct pk_error *err)
{
	struct pk_cut *cut = context;
	struct pk_item slice = pk_pair_as_slice(begin, end);

	if ((begin->flags & PK_ITEM_ASYNC) || !has_arrows(cut, begin))
		return 0;
	return pk_lanes_add(&cut->by_lane, &slice, err);
}

static int settle_pair(void *context, const struct pk_item *begin, const struct pk_item *end,
		       struct pk_error *err)
{
	struct pk_cut *cut = context;
	struct pk_item slice = pk_pair_as_slice(begin, end);
	int r;

	keep_if_in_time(cut, &slice);
	r = pk_intent_judge(cut, &slice, end, err);
	if (end)
		pk_set_keep_state(cut->source, end->mark,
				  pk_is_kept(cut->source, begin->mark) ? PK_KEPT : PK_DROPPED);
	return r;
}

static int settle_unlaunched(void *context, struct pk_item *item, const struct pk_facts *facts,
			     struct pk_error *err)
{
	const struct pk_cut *cut = context;

	(void)facts;
	(void)err;
	if (cut->lanes[item->lane].follows_launches)
		keep_if_in_time(cut, item);
	return 0;
}

static int thin_out(void *context, struct pk_item *item, const struct pk_facts *facts,
		    struct pk_error *err)
{
	(void)facts;
	if (item->kind == PK_ITEM_SLICE || item->kind == PK_ITEM_OTHER ||
	    item->kind == PK_ITEM_UNTIMED)
		return pk_intent_judge(context, item, NULL, err);
	return 0;
}

static int count(void *context, struct pk_item *item, const struct pk_facts *facts,
		 struct pk_error *err)
{
	const struct pk_cut *cut = context;

	(void)facts;
	(void)err;
	if (item->kind == PK_ITEM_METADATA || !pk_is_kept(cut->source, item->mark))
		return 0;
	pk_activity_add(&pk_lane_trace(cut->source, item->lane)->kept,
			(struct pk_activity){ 1, pk_item_time(item) });
	cut->source->kept_slices += pk_shows_as_slice(item);
	cut->lanes[item->lane].keeps_events = true;
	return 0;
}

static int follow_steps(struct pk_cut *cut, struct pk_error *err)
{
	int r = pk_cut_follow_launches(cut, err);

	return r < 0 ? r : pk_walk_events(cut->env, cut->source, settle_unlaunched, cut, err);
}

/* Decides on all but the arrows. */
static int judge_events(struct pk_cut *cut, struct pk_error *err)
{
	int r = pk_walk_events(cut->env, cut->source, sift, cut, err);

	if (r == 0)
		r = pk_pairs_sweep(&cut->pairs, add_pair_to_lane, cut, err);
	if (r == 0 && cut->by_step)
		r = follow_steps(cut, err);
	if (r == 0)
		r = pk_pairs_sweep(&cut->pairs, settle_pair, cut, err);
	if (r == 0 && pk_cuts_by_intent(cut->env))
		r = pk_walk_events(cut->env, cut->source, thin_out, cut, err);
	return r;
}

static int keep_the_chosen(struct pk_cut *cut, struct pk_error *err)
{
	int r = pk_cut_judge_arrows(cut, err);

	cut->source->kept_slices = 0;
	for (size_t i = 0; i < cut->source->found->trace_count; i++)
		cut->source->traces[i].kept = PK_NO_ACTIVITY;
	return r < 0 ? r : pk_walk_events(cut->env, cut->source, count, cut, err);
}

int pk_cut_sift(struct pk_cut *cut, struct pk_error *err)
{
	int r;

	cut->pairs.env = cut->env;
	cut->by_lane = PK_LANE_SORTER(cut->env);
	r = judge_events(cut, err);
	pk_sorter_free(&cut->pairs);
	pk_device_times_close(cut);
	if (r == 0 && cut->thinning.weights)
		r = pk_spooled_finish(cut->thinning.weights, cut->env->spool, err);
	else if (r == 0 && (pk_cuts_time_or_category(cut->env) || pk_has_thinned(&cut->thinning)))
		r = keep_the_chosen(cut, err);
	else /* Even the stray ends stay where an intent has matched nothing. */
		pk_keep_all(cut->source);
	pk_sorter_free(&cut->by_lane);
	return r;
}
