/* SPDX-License-Identifier: MIT */
/* Sets up a plan for what the survey found, and takes the decisions in turn. */
#include <stdlib.h>

#include "libtrace/plan/decisions.h"
#include "libtrace/plan/job/job.h"

static int start_trace(struct pk_trace_plan *trace, const struct pk_trace *found)
{
	const char *old_label = found->old_label;

	*trace = (struct pk_trace_plan){ found, .label_given = found->label_given,
					 .kept = found->seen };
	trace->info = (struct pk_merge_input){
		.path = found->path,
		.label = old_label ? pk_unescape(pk_span_of(old_label)) : strdup(found->path),
		.rank = found->rank,
		.offset_ns = found->offset_ns,
		.spread_ns = -1,
		.uncertainty_ns = -1,
		.included = found->source->content == PK_CONTENT_TRACE,
	};
	return trace->info.label ? 0 : -ENOMEM;
}

static int start_tracks(struct pk_source_plan *source)
{
	const struct pk_source *found = source->found;

	source->processes = calloc(found->process_keys.count + 1, sizeof(*source->processes));
	source->tracks = calloc(found->track_keys.count + 1, sizeof(*source->tracks));
	if (!source->processes || !source->tracks)
		return -ENOMEM;
	for (size_t i = 0; i < found->process_keys.count; i++) {
		source->processes[i].found = &found->processes[i];
		source->processes[i].trace = &source->traces[found->processes[i].trace_number];
	}
	for (size_t i = 0; i < found->track_keys.count; i++)
		source->tracks[i].process = &source->processes[found->tracks[i].process];
	return 0;
}

static int add_traces(struct pk_plan *plan, struct pk_source_plan *source, size_t *capacity)
{
	const struct pk_source *found = source->found;

	source->traces = calloc(found->trace_count, sizeof(*source->traces));
	if (!source->traces ||
	    pk_grow(&plan->traces, capacity, plan->trace_count + found->trace_count,
		    sizeof(struct pk_trace_plan *)) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < found->trace_count; i++) {
		if (start_trace(&source->traces[i], &found->traces[i]) < 0)
			return -ENOMEM;
		source->traces[i].position = plan->trace_count;
		plan->traces[plan->trace_count++] = &source->traces[i];
	}
	for (size_t i = 0; i < found->loss_count; i++)
		source->traces->info.events_lost += found->losses[i].events;
	return found->content == PK_CONTENT_TRACE ? start_tracks(source) : 0;
}

static int list_traces(struct pk_plan *plan, struct pk_error *err)
{
	size_t capacity = 0;

	for (size_t i = 0; i < plan->source_count; i++)
		if (!plan->sources[i].is_skipped &&
		    add_traces(plan, &plan->sources[i], &capacity) < 0)
			return pk_fail_nomem(err);
	if (!plan->trace_count && !pk_env_has(plan->env, PK_MERGE_ALLOW_EMPTY))
		return pk_fail(err, -EBADMSG, "no traces were found in the inputs");
	return 0;
}

/*
 * A window's times are read off the timeline of all ranks, and any rank may link two others, so
 * mostly all are aligned. But where every input must be, one that is left out is spared.
 */
static int choose_and_align(struct pk_plan *plan, struct pk_error *err)
{
	const struct pk_env *env = plan->env;
	bool aligns_all = pk_env_has(env, PK_MERGE_FROM | PK_MERGE_TO) ||
			  env->opts.align == PK_MERGE_ALIGN_AUTO || pk_sums_up(env);
	int r = aligns_all ? 0 : pk_plan_choose_traces(plan, err);

	if (r == 0)
		r = pk_plan_align(plan, err);
	plan->uncut = pk_plan_extent(plan);
	if (r == 0 && aligns_all)
		r = pk_plan_choose_traces(plan, err);
	return r == 0 && pk_aligns_on_calls(env) ? pk_warn_of_weak_alignment(plan, err) : r;
}

int pk_plan(const struct pk_env *env, const struct pk_sources *sources, struct pk_plan *plan,
	    struct pk_error *err)
{
	static int (*const decisions[])(struct pk_plan *, struct pk_error *) = {
		pk_plan_order_traces, choose_and_align,	    pk_plan_number,
		pk_plan_number_steps, pk_plan_tell_missing,
	};
	int r;

	*plan = (struct pk_plan){ env,
				  .sources = calloc(sources->count + 1, sizeof(*plan->sources)) };
	if (!plan->sources)
		return pk_fail_nomem(err);
	for (; plan->source_count < sources->count; plan->source_count++)
		plan->sources[plan->source_count].found = sources->list[plan->source_count];
	r = pk_plan_admit(plan, err);
	if (r == 0)
		r = list_traces(plan, err);
	for (size_t i = 0; r == 0 && plan->trace_count && i < PK_COUNT(decisions); i++)
		r = decisions[i](plan, err);
	return r;
}

void pk_plan_restart_progress(const struct pk_plan *plan)
{
	uint64_t total = 0;

	for (size_t i = 0; i < plan->written_count; i++)
		total += plan->written[i]->mark_count;
	pk_env_restart_progress(plan->env, total);
}

void pk_plan_free(struct pk_plan *plan)
{
	for (size_t i = 0; i < plan->trace_count; i++) {
		free((char *)plan->traces[i]->info.label);
		free(plan->traces[i]->kept_steps);
	}
	pk_job_free(plan->job);
	for (size_t i = 0; i < plan->source_count; i++) {
		struct pk_source_plan *source = &plan->sources[i];

		pk_names_free(&source->tids);
		free(source->traces);
		free(source->processes);
		free(source->tracks);
		free(source->kept);
	}
	free(plan->sources);
	free(plan->traces);
	free(plan->processes);
	free(plan->written);
	free(plan->absent.runs);
}
