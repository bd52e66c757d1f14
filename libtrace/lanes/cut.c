/* SPDX-License-Identifier: MIT */
/* Finds each trace's window, and cuts the sources side by side. */
#include "libtrace/lanes/cut.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/duration.h"
#include "common/parallel.h"
#include "libtrace/lanes/categories.h"
#include "libtrace/lanes/lanes.h"
#include "libtrace/model/marks.h"

struct cuts {
	const struct pk_plan *plan;
	atomic_uint_least64_t categories_met; /* see categories.h */
};

static void set_time_windows(const struct pk_plan *plan)
{
	pk_wide origin = plan->uncut.start;

	for (size_t i = 0; i < plan->included_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];

		trace->window = (struct pk_interval){ INT64_MIN, INT64_MAX };
		if (pk_env_has(plan->env, PK_MERGE_FROM))
			trace->window.start = pk_own_time(trace, origin + plan->env->opts.from_ns);
		if (pk_env_has(plan->env, PK_MERGE_TO))
			trace->window.end = pk_own_time(trace, origin + plan->env->opts.to_ns);
	}
}

static struct pk_interval time_of_step(const struct pk_trace *trace, uint64_t number)
{
	for (size_t i = 0; i < trace->step_count; i++)
		if ((uint64_t)trace->steps[i].number == number)
			return trace->steps[i].time;
	return PK_NO_INTERVAL;
}

/* An input without steps, such as a log of kernels, is cut to the time of the others' step. */
static int set_step_windows(const struct pk_plan *plan, struct pk_error *err)
{
	struct pk_extent step = { 0 };

	for (size_t i = 0; i < plan->included_count; i++)
		pk_extent_add(&step, plan->traces[i],
			      time_of_step(plan->traces[i]->found, plan->env->opts.step));
	if (!step.exists)
		return pk_fail(err, -ENODATA, "no input has a slice named ProfilerStep#%" PRIu64,
			       plan->env->opts.step);
	for (size_t i = 0; i < plan->included_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];

		trace->window = time_of_step(trace->found, plan->env->opts.step);
		if (pk_interval_exists(trace->window))
			continue;
		trace->window = (struct pk_interval){ pk_own_time(trace, step.start),
						      pk_own_time(trace, step.end) };
		pk_warn(&plan->env->hooks,
			"%s: has no ProfilerStep#%" PRIu64 ", so it is cut to the others' time",
			trace->info.path, plan->env->opts.step);
	}
	return 0;
}

static int count(void *context, const struct pk_item *item, struct pk_error *err)
{
	(void)err;
	if (item->kind != PK_CUT_BIND_ID)
		pk_cut_count(context, item);
	return 0;
}

static int cut_source(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	struct cuts *cuts = context;
	const struct pk_plan *plan = cuts->plan;
	struct pk_cut cut = { plan->env, pk_plan_of(plan, plan->written[item]),
			      .by_lane.env = plan->env };
	int r;

	(void)worker;
	cut.source->kept = calloc(pk_kept_size(cut.source), 1);
	r = cut.source->kept ? pk_cut_sift(&cut, err) : pk_fail_nomem(err);
	if (r == 0 && pk_env_has(plan->env, PK_MERGE_STEP))
		r = pk_cut_follow_arrows(&cut, err);
	if (r == 0)
		r = pk_cut_pairs(&cut, err);
	if (r == 0)
		r = pk_cut_judge_arrows(&cut, err);
	if (r == 0)
		r = pk_sorter_sweep(&cut.by_lane, count, &cut, err);
	atomic_fetch_or(&cuts->categories_met, cut.categories_met);
	pk_sorter_free(&cut.by_lane);
	return r;
}

int pk_cut(struct pk_plan *plan, struct pk_error *err)
{
	struct pk_extent whole = plan->uncut;
	struct cuts cuts = { .plan = plan };
	int r = 0;

	if (!pk_env_has(plan->env, PK_MERGE_FROM | PK_MERGE_TO | PK_MERGE_STEP) &&
	    !plan->env->opts.drop_categories)
		return 0;
	if (pk_env_has(plan->env, PK_MERGE_STEP))
		r = set_step_windows(plan, err);
	else
		set_time_windows(plan);
	for (size_t i = 0; i < plan->included_count; i++)
		plan->traces[i]->kept = PK_NO_ACTIVITY;
	pk_plan_restart_progress(plan);
	if (r == 0)
		r = pk_parallel_for(plan->env->opts.threads, plan->written_count, cut_source, &cuts,
				    err);
	if (r == 0)
		pk_warn_of_unmet_categories(plan->env, cuts.categories_met);
	if (r == 0 && whole.exists && !pk_plan_extent(plan).exists)
		pk_warn(&plan->env->hooks,
			"the cut leaves no events; the whole timeline runs from 0 to %s",
			pk_duration(pk_narrow(whole.end - whole.start)).text);
	return r;
}
