/* SPDX-License-Identifier: MIT */
/* Finds each track's windows, and cuts the sources side by side. */
#include "libtrace/cut/cut.h"

#include <stdlib.h>

#include "common/duration.h"
#include "common/parallel.h"
#include "libtrace/cut/source_cut.h"
#include "libtrace/cut/step_choice.h"
#include "libtrace/cut/weights.h"
#include "libtrace/survey/categories.h"

struct cuts {
	const struct pk_plan *plan;
	struct pk_step_choice steps;
	struct pk_slice_filter filter;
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

static int find_windows(const struct cuts *cuts, const struct pk_trace_plan *trace,
			struct pk_trace_cut *cut)
{
	const struct pk_trace *found = trace->found;

	if (!pk_cuts_steps(cuts->plan->env))
		return pk_windows_add(&cut->host, time_window(cuts->plan, trace));
	cut->has_step = !pk_borrows_time(&cuts->steps, trace);
	if (!cut->has_step)
		return pk_borrowed_windows(&cuts->steps, trace, &cut->host);
	if (pk_step_windows(&cuts->steps, trace, found->steps, found->step_count, PK_STEP_MARKERS,
			    &cut->host) < 0)
		return -ENOMEM;
	return pk_step_windows(&cuts->steps, trace, found->steps, found->step_count, PK_STEP_SPANS,
			       &cut->device);
}

/* Neighbours may overlap by a rounding error, so a borrowed step is told by its middle. */
static int note_kept_steps(const struct cuts *cuts, struct pk_trace_plan *trace,
			   const struct pk_trace_cut *cut)
{
	free(trace->kept_steps);
	trace->kept_steps = calloc(trace->found->step_count + 1, sizeof(bool));
	if (!trace->kept_steps)
		return -ENOMEM;
	for (size_t i = 0; i < trace->found->step_count; i++) {
		const struct pk_step *step = &trace->found->steps[i];
		struct pk_interval time = step->span;

		if (pk_cuts_steps(cuts->plan->env))
			time.start = time.end = time.start / 2 + time.end / 2;
		trace->kept_steps[i] = cut->has_step ? pk_is_chosen(&cuts->steps, trace, step)
						     : pk_windows_overlap(&cut->host, time);
	}
	return 0;
}

static const struct pk_windows *windows_of(const struct pk_source_cut *cut, size_t number)
{
	const struct pk_track *track = &cut->source->found->tracks[number];
	const struct pk_trace_cut *trace =
		&cut->traces[cut->source->found->processes[track->process].trace_number];

	if (cut->processes[track->process].count)
		return &cut->processes[track->process];
	return track->is_device && trace->has_step ? &trace->device : &trace->host;
}

static int prepare(const struct cuts *cuts, struct pk_source_cut *cut)
{
	const struct pk_source *source = cut->source->found;

	free(cut->source->kept);
	cut->source->kept = calloc(pk_kept_size(cut->source), 1);
	cut->traces = calloc(source->trace_count, sizeof(*cut->traces));
	cut->processes = calloc(source->process_keys.count + 1, sizeof(*cut->processes));
	cut->tracks = calloc(source->track_keys.count + 1, sizeof(*cut->tracks));
	if (!cut->source->kept || !cut->traces || !cut->processes || !cut->tracks)
		return -ENOMEM;
	for (size_t i = 0; i < source->trace_count; i++) {
		struct pk_trace_plan *trace = &cut->source->traces[i];

		if (trace->info.included && (find_windows(cuts, trace, &cut->traces[i]) < 0 ||
					     note_kept_steps(cuts, trace, &cut->traces[i]) < 0))
			return -ENOMEM;
	}
	for (size_t i = 0; cut->by_step && i < source->process_keys.count; i++) {
		const struct pk_process *process = &source->processes[i];

		if (pk_step_windows(&cuts->steps, &cut->source->traces[process->trace_number],
				    process->steps, process->step_count, PK_STEP_MARKERS,
				    &cut->processes[i]) < 0)
			return -ENOMEM;
	}
	for (size_t i = 0; i < source->track_keys.count; i++)
		cut->tracks[i].windows = windows_of(cut, i);
	return 0;
}

static void free_cut(struct pk_source_cut *cut)
{
	const struct pk_source *source = cut->source->found;

	for (size_t i = 0; cut->traces && i < source->trace_count; i++) {
		free(cut->traces[i].host.list);
		free(cut->traces[i].device.list);
	}
	for (size_t i = 0; cut->processes && i < source->process_keys.count; i++)
		free(cut->processes[i].list);
	free(cut->traces);
	free(cut->processes);
	free(cut->tracks);
	pk_timeline_close(cut->timeline);
}

static void keep_all(struct pk_source_plan *source)
{
	free(source->kept);
	source->kept = NULL;
	source->kept_slices = 0;
	for (size_t i = 0; i < source->found->trace_count; i++)
		if (source->traces[i].info.included)
			source->traces[i].kept = source->found->traces[i].seen;
	for (size_t i = 0; i < source->found->track_keys.count; i++)
		if (pk_track_trace(source, i)->info.included)
			source->kept_slices += source->found->tracks[i].slices;
}

static int finish(struct cuts *cuts, struct pk_source_cut *cut, struct pk_error *err)
{
	if (cut->met_other_side)
		cuts->filter.met_other_side = true;
	if (cut->met_short_slice)
		cuts->filter.met_short_slice = true;
	/* Where a filter has matched nothing, even the stray ends stay. */
	if (!pk_cuts_time_or_category(cut->env) && !cut->met_other_side && !cut->met_short_slice &&
	    !cut->met_process)
		keep_all(cut->source);
	return cut->filter ? pk_drop_empty_tracks(cut, err) : 0;
}

static int cut_source(void *context, size_t item, unsigned worker, struct pk_error *err)
{
	struct cuts *cuts = context;
	const struct pk_env *env = cuts->plan->env;
	const struct pk_source *source = cuts->plan->written[item];
	struct pk_source_cut cut = {
		.env = env,
		.source = pk_plan_of(cuts->plan, source),
		.by_step = pk_cuts_steps(env),
		.filter = pk_filters_slices(env) ? &cuts->filter : NULL,
		.weights = cuts->weights ? &cuts->weights[item] : NULL,
	};
	int r = prepare(cuts, &cut) < 0 ? pk_fail_nomem(err)
					: pk_timeline_open(env, source, &cut.timeline, err);

	(void)worker;
	if (r == 0)
		r = pk_sift(&cut, err);
	if (r == 0 && !cut.weights)
		r = finish(cuts, &cut, err);
	free_cut(&cut);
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
	cuts->filter.least_weight = PK_MAX(cuts->filter.least_weight, least);
	plan->min_duration_ns = (int64_t)(least % PK_LANDMARK_WEIGHT);
	plan->cut_landmarks = least > PK_LANDMARK_WEIGHT;
	return r;
}

int pk_cut(struct pk_plan *plan, struct pk_error *err)
{
	struct cuts cuts = { .plan = plan };
	int r;

	for (size_t i = 0; i < plan->written_count; i++)
		keep_all(pk_plan_of(plan, plan->written[i]));
	if (!pk_cuts(plan->env))
		return 0;
	r = pk_filter_prepare(&cuts.filter, plan, err);
	if (r == 0 && pk_cuts_steps(plan->env))
		r = pk_choose_steps(plan, &cuts.steps, err);
	if (r == 0 && plan->env->opts.max_slices)
		r = fit_slices(plan, &cuts, err);
	if (r == 0)
		r = cut_sources(&cuts, err);
	if (r == 0) {
		pk_unlist_dropped_processes(plan);
		pk_filter_warn_of_misses(&cuts.filter, plan->env);
		warn_of_misses(plan);
	}
	pk_step_choice_free(&cuts.steps);
	return r;
}
