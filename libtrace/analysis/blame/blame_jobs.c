/* SPDX-License-Identifier: MIT */
/* Builds a graph for each job, and tells the plan of its stragglers. */
#include <stdlib.h>

#include "libtrace/analysis/blame/explain.h"
#include "libtrace/plan/kept.h"

struct pk_blame {
	struct pk_plan *plan;
	struct pk_meeting *meetings;
	int64_t *quickest;
	struct blamed_job {
		struct pk_graph graph;
		struct pk_straggler *stragglers;
	} * jobs;
};

struct loader {
	struct pk_member_calls calls;
	struct pk_trace_view view;
	int64_t *values;
	size_t value_capacity;
};

static int list_chains(struct pk_graph *graph, struct pk_job *job,
		       const struct pk_separate_job *own)
{
	size_t count = 0;

	for (size_t i = 0; i < own->member_count; i++)
		count += job->members[own->members[i]].participant_count;
	graph->ranks = calloc(count + 1, sizeof(*graph->ranks));
	if (!graph->ranks)
		return -ENOMEM;
	for (size_t i = 0; i < own->member_count; i++) {
		struct pk_member *member = &job->members[own->members[i]];

		for (size_t k = 0; k < member->participant_count; k++)
			graph->ranks[graph->rank_count++] = (struct pk_chain){
				&job->participants[member->first_participant + k], member,
				.odd_call = PK_NO_SLICE
			};
	}
	return pk_count_ranks(graph);
}

/* The median time by which the member enters a call after the first does, for the report. */
static int measure_lateness(struct loader *loader, const struct pk_job *job,
			    const struct pk_member *member)
{
	size_t count = 0;

	if (PK_GROW(loader->values, loader->value_capacity, loader->calls.count) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < loader->calls.count; i++) {
		const struct pk_member_call *call = &loader->calls.list[i];
		const struct pk_trace_plan *trace = member->traces[call->trace].plan;
		const struct pk_shared_call *shared = &job->calls[call->shared];

		if (shared->members > 1 &&
		    (!trace->info.included ||
		     pk_is_kept(pk_plan_of(job->plan, trace->found->source), call->mark)))
			loader->values[count++] =
				pk_island_time(member, call->trace, call->time.start) -
				shared->earliest_start;
	}
	for (size_t i = 0; count && i < member->trace_count; i++)
		member->traces[i].plan->info.late_ns = pk_median(loader->values, count);
	return 0;
}

static int load_chains(struct loader *loader, struct pk_graph *graph, struct pk_error *err)
{
	int r = 0;

	for (struct pk_chain *rank = graph->ranks;
	     r == 0 && rank < graph->ranks + graph->rank_count; rank++) {
		if (!rank->member->call_count)
			continue;
		if (rank == graph->ranks || rank[-1].member != rank->member) {
			r = pk_member_load(graph->job, rank->member, &loader->calls, err);
			if (r == 0 && measure_lateness(loader, graph->job, rank->member) < 0)
				r = pk_fail_nomem(err);
		}
		if (r == 0)
			r = pk_add_rounds(graph, rank,
					  loader->calls.list + rank->participant->first_call,
					  &loader->view, err);
	}
	return r;
}

/* A rank's figure goes to each of its inputs, and the costliest straggler to the plan. */
static void publish(struct pk_plan *plan, const struct pk_graph *graph)
{
	for (size_t i = 0; i < graph->rank_count; i++) {
		const struct pk_chain *rank = &graph->ranks[i];
		struct pk_member *member = rank->member;

		member->was_compared |= rank->was_compared;
		member->caused_ns = PK_MAX(member->caused_ns, pk_caused_by(graph, rank));
		for (size_t k = 0; k < member->trace_count; k++)
			member->traces[k].plan->info.caused_ns = member->caused_ns;
		if (member->caused_ns > (plan->straggler ? plan->straggler->caused_ns : 0))
			plan->straggler = &member->traces->plan->info;
	}
}

static void free_graph(struct pk_graph *graph)
{
	free(graph->ranks);
	free(graph->rounds);
	free(graph->stretches);
	free(graph->numbers);
}

static int blame_job(struct pk_blame *blame, size_t number, struct loader *loader,
		     struct pk_error *err)
{
	struct pk_job *job = blame->plan->job;
	struct pk_graph *graph = &blame->jobs[number].graph;
	int r;

	*graph = (struct pk_graph){ .job = job,
				    .meetings = blame->meetings,
				    .quickest = blame->quickest };
	r = list_chains(graph, job, &job->jobs[number]) < 0 ? pk_fail_nomem(err)
							    : load_chains(loader, graph, err);
	if (r < 0)
		return r;
	if (pk_join_chains(graph) < 0 || pk_find_unseen_waits(graph) < 0 ||
	    pk_weigh_stragglers(graph) < 0)
		return pk_fail_nomem(err);
	publish(blame->plan, graph);
	return 0;
}

int pk_blame_open(struct pk_plan *plan, struct pk_blame **out, struct pk_error *err)
{
	struct loader loader = { .view.env = plan->env };
	struct pk_blame *blame = *out = plan->job ? calloc(1, sizeof(*blame)) : NULL;
	int r = 0;

	if (!blame)
		return plan->job ? pk_fail_nomem(err) : 0;
	blame->plan = plan;
	blame->meetings = calloc(plan->job->call_count + 1, sizeof(*blame->meetings));
	blame->jobs = calloc(plan->job->job_count + 1, sizeof(*blame->jobs));
	blame->quickest = calloc(plan->job->series.count + 1, sizeof(*blame->quickest));
	if (!blame->meetings || !blame->jobs || !blame->quickest ||
	    pk_thin_out_beats(plan->job, blame->meetings) < 0)
		return pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < plan->job->job_count; i++)
		r = blame_job(blame, i, &loader, err);
	pk_member_calls_free(&loader.calls);
	pk_view_free(&loader.view);
	free(loader.values);
	return r;
}

int pk_blame_explain(struct pk_blame *blame, size_t job, int64_t mean_step_ns,
		     struct pk_findings *findings, struct pk_blamed *out, struct pk_error *err)
{
	struct pk_graph *graph = &blame->jobs[job].graph;
	struct pk_explainer explainer = { graph, findings, mean_step_ns, { .graph = graph } };
	int r;

	*out = (struct pk_blamed){ 0 };
	r = pk_explain(&explainer, out, err);
	blame->jobs[job].stragglers = out->stragglers;
	pk_contrast_free(&explainer.contrast);
	return r == 0 && findings->texts.failed ? pk_fail_nomem(err) : r;
}

void pk_blame_free(struct pk_blame *blame)
{
	if (!blame)
		return;
	for (size_t i = 0; blame->jobs && i < blame->plan->job->job_count; i++) {
		free_graph(&blame->jobs[i].graph);
		free(blame->jobs[i].stragglers);
	}
	free(blame->jobs);
	free(blame->meetings);
	free(blame->quickest);
	free(blame);
}
