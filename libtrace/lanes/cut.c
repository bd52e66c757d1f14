/* SPDX-License-Identifier: MIT */
/* Finds each lane's windows, and cuts the sources side by side. */
#include "libtrace/lanes/cut.h"

#include <stdlib.h>

#include "common/duration.h"
#include "common/parallel.h"
#include "libtrace/classify/classify.h"
#include "libtrace/lanes/lanes.h"
#include "libtrace/lanes/step_choice.h"
#include "libtrace/lanes/weights.h"
#include "libtrace/survey/categories.h"

struct cuts {
	const struct pk_plan *plan;
	struct pk_step_choice steps;
	struct pk_intent intent;
	struct pk_spooled *weights; /* for each source, during a trial */
};

static struct pk_interval time_window(const struct pk_plan *plan, const struct pk_trace_plan *trace)
{
	struct pk_interval window = { INT64_MIN, INT64_MAX };

	if (pk_env_has(plan->env, PK_MERGE_FROM))
		window.start = pk_own_time(trace, plan->uncut.start + plan->env->opts.from_ns);
	if (pk_env_has(plan->env, PK_MERGE_TO))
		window.end = pk_own_time(trace, plan->uncut.start + plan->env->opts.to_ns);
	return window;
}

static int find_windows(const struct cuts *cuts, struct pk_cut *cut)
{
	const struct pk_source *source = cut->source->found;
	int r = 0;

	for (size_t i = 0; r == 0 && i < source->trace_count; i++) {
		const struct pk_trace_plan *trace = &cut->source->traces[i];

		if (trace->info.included)
			r = cut->by_step
				    ? pk_trace_windows(&cuts->steps, trace, &cut->trace_windows[i])
				    : pk_windows_add(&cut->trace_windows[i],
						     time_window(cuts->plan, trace));
	}
	for (size_t i = 0; r == 0 && cut->by_step && i < source->process_keys.count; i++) {
		const struct pk_process *process = &source->processes[i];

		r = pk_chosen_windows(&cuts->steps, &cut->source->traces[process->trace_number],
				      process->steps, process->step_count,
				      &cut->process_windows[i]);
	}
	return r;
}

/* Neighbours may overlap by a rounding error, so a chosen step is told by its middle. */
static int note_kept_steps(const struct pk_cut *cut)
{
	for (size_t i = 0; pk_sums_up(cut->env) && i < cut->source->found->trace_count; i++) {
		struct pk_trace_plan *trace = &cut->source->traces[i];

		free(trace->kept_steps);
		trace->kept_steps = calloc(trace->found->step_count + 1, sizeof(bool));
		if (!trace->kept_steps)
			return -ENOMEM;
		for (size_t k = 0; k < trace->found->step_count; k++) {
			struct pk_interval time = trace->found->steps[k].time;

			if (cut->by_step)
				time.start = time.end = time.start / 2 + time.end / 2;
			trace->kept_steps[k] = pk_windows_overlap(&cut->trace_windows[i], time);
		}
	}
	return 0;
}

static void describe_lanes(struct pk_cut *cut)
{
	const struct pk_source *source = cut->source->found;

	for (size_t i = 0; i < source->lane_keys.count; i++) {
		const struct pk_lane *lane = &source->lanes[i];
		const struct pk_process *process = &source->processes[lane->process];
		const struct pk_windows *own = &cut->process_windows[lane->process];

		cut->lanes[i].windows =
			own->count ? own : &cut->trace_windows[process->trace_number];
		cut->lanes[i].is_device = pk_is_device_lane(source, lane);
		cut->lanes[i].follows_launches =
			cut->by_step && !lane->is_timeless && cut->lanes[i].is_device;
	}
}

static void free_windows(struct pk_windows *windows, size_t count)
{
	for (size_t i = 0; windows && i < count; i++)
		free(windows[i].list);
	free(windows);
}

static int cut_source(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	struct cuts *cuts = context;
	const struct pk_env *env = cuts->plan->env;
	const struct pk_source *source = cuts->plan->written[item];
	struct pk_cut cut = {
		.env = env,
		.source = pk_plan_of(cuts->plan, source),
		.by_step = pk_cuts_steps(env),
		.trace_windows = calloc(source->trace_count, sizeof(*cut.trace_windows)),
		.process_windows =
			calloc(source->process_keys.count + 1, sizeof(*cut.process_windows)),
		.lanes = calloc(source->lane_keys.count + 1, sizeof(*cut.lanes)),
		.thinning = { &cuts->intent,
			      .weights = cuts->weights ? &cuts->weights[item] : NULL },
	};
	int r;

	(void)worker;
	free(cut.source->kept);
	cut.source->kept = calloc(pk_kept_size(cut.source), 1);
	if (cut.source->kept && cut.trace_windows && cut.process_windows && cut.lanes &&
	    find_windows(cuts, &cut) == 0 && note_kept_steps(&cut) == 0) {
		describe_lanes(&cut);
		r = pk_cut_sift(&cut, err);
	} else {
		r = pk_fail_nomem(err);
	}
	if (r == 0 && !cuts->weights)
		r = pk_drop_empty_lanes(&cut, err);
	if (cut.thinning.met_other_side)
		cuts->intent.met_other_side = true;
	if (cut.thinning.met_short_slice)
		cuts->intent.met_short_slice = true;
	free_windows(cut.trace_windows, source->trace_count);
	free_windows(cut.process_windows, source->process_keys.count);
	free(cut.lanes);
	return r < 0 ? r : pk_env_advance(env, "cutting", source->mark_count, err);
}

static void warn_of_misses(const struct pk_plan *plan)
{
	struct pk_extent whole = plan->uncut;
	uint64_t categories_met = 0;

	for (size_t i = 0; i < plan->written_count; i++)
		categories_met |= plan->written[i]->categories_met;
	pk_warn_of_unmet_categories(plan->env, categories_met);
	if (whole.exists && !pk_plan_extent(plan).exists)
		pk_warn(&plan->env->hooks,
			"the cut leaves no events; the whole timeline runs from 0 to %s",
			pk_duration(pk_narrow(whole.end - whole.start)).text);
}

static int cut_sources(struct cuts *cuts, struct pk_error *err)
{
	pk_plan_restart_progress(cuts->plan);
	return pk_parallel_for(cuts->plan->env->opts.threads, cuts->plan->written_count, cut_source,
			       cuts, err);
}

/* A trial of the other cuts tells which slices compete for the room. */
static int fit_slices(struct pk_plan *plan, struct cuts *cuts, struct pk_error *err)
{
	uint64_t least = 0;
	int r;

	cuts->weights = calloc(plan->written_count + 1, sizeof(*cuts->weights));
	if (!cuts->weights)
		return pk_fail_nomem(err);
	r = cut_sources(cuts, err);
	if (r == 0)
		r = pk_weights_find_least(plan->env, cuts->weights, plan->written_count,
					  plan->env->opts.max_slices, &least, err);
	for (size_t i = 0; i < plan->written_count; i++)
		pk_spooled_free(&cuts->weights[i]);
	free(cuts->weights);
	cuts->weights = NULL;
	cuts->intent.least_weight = PK_MAX(cuts->intent.least_weight, least);
	plan->min_duration_ns = (int64_t)(least % PK_LANDMARK_WEIGHT);
	plan->cut_landmarks = least > PK_LANDMARK_WEIGHT;
	return r;
}

static void count_uncut_slices(struct pk_source_plan *source)
{
	for (size_t i = 0; i < source->found->lane_keys.count; i++)
		if (pk_lane_trace(source, i)->info.included)
			source->kept_slices += source->found->lanes[i].slices;
}

int pk_cut(struct pk_plan *plan, struct pk_error *err)
{
	struct cuts cuts = { .plan = plan };
	int r;

	for (size_t i = 0; i < plan->written_count; i++)
		count_uncut_slices(pk_plan_of(plan, plan->written[i]));
	if (!pk_cuts(plan->env))
		return 0;
	r = pk_intent_prepare(&cuts.intent, plan, err);
	if (r == 0 && pk_cuts_steps(plan->env))
		r = pk_choose_steps(plan, &cuts.steps, err);
	if (r == 0 && plan->env->opts.max_slices)
		r = fit_slices(plan, &cuts, err);
	if (r == 0)
		r = cut_sources(&cuts, err);
	if (r == 0) {
		pk_unlist_dropped_processes(plan);
		pk_intent_warn_of_misses(&cuts.intent, plan->env);
		warn_of_misses(plan);
	}
	pk_step_choice_free(&cuts.steps);
	return r;
}
