/* SPDX-License-Identifier: MIT */
/* Joins the ranks' chains where they meet, and takes the job's measure. */
#include <stdlib.h>

#include "libtrace/analysis/blame/graph.h"

/* A gain is worth telling from this part of the time on. */
#define LEAST_GAIN_SHARE 50
/* What a drift that was not quite corrected may add to the pauses between steps: 100 ppm. */
#define DRIFT_SHARE 10000

static struct pk_meeting *meeting_of(const struct pk_graph *graph, const struct pk_stretch *stretch)
{
	return stretch->meeting == PK_NO_MEETING ? NULL : &graph->meetings[stretch->meeting];
}

static struct pk_interval on_jobs_clock(const struct pk_graph *graph, const struct pk_round *round,
					struct pk_interval time)
{
	const struct pk_member *member = graph->ranks[round->rank].member;

	return (struct pk_interval){ pk_island_time(member, round->trace, time.start),
				     pk_island_time(member, round->trace, time.end) };
}

/*
 * Sets the number that an earlier rank has for the round, if they meet in it. A pipeline's stages
 * are in the same step when they do, but not at the same beat of it.
 */
static bool adopt_number(const struct pk_graph *graph, struct pk_round *round)
{
	for (size_t i = round->count; i--;) {
		const struct pk_stretch *stretch = &pk_stretches_of(graph, round)[i];
		const struct pk_meeting *meeting = meeting_of(graph, stretch);

		if (meeting && meeting->members &&
		    !(round->is_beat && pk_passes_on(&graph->job->calls[stretch->meeting]))) {
			round->number = meeting->round;
			return true;
		}
	}
	return false;
}

/* For one trace whose steps have no numbers of their own. Its recording may have started late. */
static void number_rounds(const struct pk_graph *graph, struct pk_round *first,
			  struct pk_round *end)
{
	struct pk_round *known = first;

	while (known < end && !adopt_number(graph, known))
		known++;
	if (known == end && !first->is_beat)
		return;
	if (known == end) {
		known = first;
		first->number = INT64_MIN / 2 + (first - graph->rounds) * (1LL << 29);
	}
	for (struct pk_round *round = known; round > first; round--)
		round[-1].number = pk_narrow((pk_wide)round->number - 1);
	for (struct pk_round *round = known + 1; round < end; round++)
		if (!adopt_number(graph, round))
			round->number = pk_narrow((pk_wide)round[-1].number + 1);
}

static void attend(const struct pk_graph *graph, const struct pk_round *round)
{
	const struct pk_stretch *stretch = pk_stretches_of(graph, round);

	for (struct pk_meeting *meeting; (meeting = meeting_of(graph, stretch)); stretch++)
		if (!meeting->members++)
			meeting->round = round->number;
}

static void attend_all(const struct pk_graph *graph)
{
	struct pk_round *end = graph->rounds + graph->round_count, *next = graph->rounds;

	for (struct pk_round *first = next; first < end; first = next) {
		const struct pk_member *member = graph->ranks[first->rank].member;

		while (next < end && next->rank == first->rank && next->trace == first->trace)
			next++;
		if (first->step < 0 ||
		    !member->traces[first->trace].plan->found->steps_are_numbered)
			number_rounds(graph, first, next);
		for (; first < next; first++)
			attend(graph, first);
	}
}

static bool must_end_together(const struct pk_shared_call *call)
{
	return call->operation <= PK_ANY_OPERATION || call->operation == PK_SEND_OR_RECEIVE;
}

/* Both ends of a send may stay in it for long: one before the transfer, and the other after it. */
static int64_t time_together(const struct pk_graph *graph, uint32_t meeting)
{
	const struct pk_shared_call *call = &graph->job->calls[meeting];
	int64_t together = call->first_end - call->last_start;

	return must_end_together(call) || together < 0 ? call->shortest
						       : PK_MIN(call->shortest, together);
}

/* On a host both may even be posted early and noticed late, so the quickest of the kind tells. */
static bool stays_open(const struct pk_graph *graph, const struct pk_shared_call *call)
{
	return call->operation == PK_SEND && call->members > 1 &&
	       pk_ends_loosely(pk_job_series(graph->job, call->series).library);
}

int64_t pk_transfer_time(const struct pk_graph *graph, uint32_t meeting)
{
	const struct pk_shared_call *call = &graph->job->calls[meeting];

	return stays_open(graph, call) ? graph->quickest[call->series]
				       : time_together(graph, meeting);
}

static void note_quickest(const struct pk_graph *graph, uint32_t meeting)
{
	const struct pk_shared_call *call = &graph->job->calls[meeting];
	int64_t *quickest = &graph->quickest[call->series], time;

	if (!stays_open(graph, call))
		return;
	time = PK_MAX(time_together(graph, meeting), 1);
	*quickest = *quickest ? PK_MIN(*quickest, time) : time;
}

/*
 * Nobody leaves an all-reduce before all have come, so there lengths can stand in for clocks. A
 * rank may leave a send or a broadcast before that, or notice long after it that the call is over.
 */
static void tie(const struct pk_graph *graph, const struct pk_round *round,
		struct pk_stretch *stretch)
{
	const struct pk_shared_call *shared = &graph->job->calls[stretch->meeting];
	const struct pk_meeting *meeting = meeting_of(graph, stretch);
	struct pk_interval time = on_jobs_clock(graph, round, stretch->call);
	bool ends_together = must_end_together(shared);
	int64_t stayed = time.end - PK_MAX(shared->first_end, shared->last_start);

	stretch->slack = ends_together ? PK_MAX(pk_length(stretch->call) - shared->shortest, 0)
				       : shared->last_start - time.start;
	stretch->is_tied = meeting->members > 1 &&
			   (ends_together || (stayed >= 0 && stayed <= stretch->blocked / 2));
}

/* A rank that --ranks leaves out serves as a peer in the rounds that the others keep. */
static void keep_peers(const struct pk_graph *graph, int64_t *numbers)
{
	size_t count = 0;

	for (size_t i = 0; i < graph->round_count; i++)
		if (graph->rounds[i].is_kept)
			numbers[count++] = graph->rounds[i].number;
	if (count == graph->round_count)
		return;
	pk_sort_values(numbers, count);
	for (size_t i = 0; i < graph->round_count; i++)
		graph->rounds[i].is_kept =
			pk_sorted_values_have(numbers, count, graph->rounds[i].number);
}

static size_t kept_steps(const struct pk_member *member)
{
	size_t count = 0;

	for (size_t i = 0; i < member->trace_count; i++) {
		const struct pk_trace_plan *trace = member->traces[i].plan;

		for (size_t k = 0; trace->info.included && k < trace->found->step_count; k++)
			count += (!trace->kept_steps || trace->kept_steps[k]) &&
				 !(count && trace->found->steps[k].is_fragment);
	}
	return count;
}

static void count_steps(struct pk_graph *graph)
{
	size_t steps = 0, ranks = 0;

	for (size_t i = 0; i < graph->rank_count; i++) {
		size_t count = graph->ranks[i].round_count ? kept_steps(graph->ranks[i].member) : 0;

		steps += count;
		ranks += count > 0;
	}
	graph->has_steps = ranks;
	graph->steps = ranks ? (double)steps / (double)ranks : 1;
}

static void measure_rounds(struct pk_graph *graph, int64_t *lengths)
{
	pk_wide time = 0, pauses = 0;
	size_t count = 0, ranks = 0;

	for (size_t i = 0; i < graph->rank_count; i++)
		ranks += graph->ranks[i].round_count > 0;
	for (size_t i = 0; i < graph->round_count; i++) {
		const struct pk_round *round = &graph->rounds[i];

		if (!round->is_kept)
			continue;
		lengths[count++] = round->length;
		time += round->length;
		pauses += pk_length(round->time) - round->length;
	}
	if (!count || !ranks)
		return;
	graph->usual_step = pk_select(lengths, count, (count - 1) / 2);
	count = 0;
	for (size_t i = 0; i < graph->round_count; i++)
		if (graph->rounds[i].is_kept)
			lengths[count++] = PK_MIN(graph->rounds[i].own, graph->rounds[i].length);
	graph->usual_own = pk_select(lengths, count, count / 2);
	graph->drift = pk_narrow(pauses / DRIFT_SHARE / count) + PK_CLOCK_RESOLUTION_NS;
	graph->least_gain = pk_narrow((time / LEAST_GAIN_SHARE + pauses / DRIFT_SHARE) / ranks) +
			    PK_CLOCK_RESOLUTION_NS;
}

int pk_join_chains(struct pk_graph *graph)
{
	int64_t *values = calloc(graph->round_count + 1, sizeof(*values));

	if (!values)
		return -ENOMEM;
	if (graph->round_count)
		attend_all(graph);
	for (size_t i = 0; i < graph->round_count; i++)
		for (size_t k = 0; k + 1 < graph->rounds[i].count; k++)
			tie(graph, &graph->rounds[i],
			    &pk_stretches_of(graph, &graph->rounds[i])[k]);
	for (size_t i = 0; i < graph->stretch_count; i++)
		if (graph->stretches[i].meeting != PK_NO_MEETING)
			note_quickest(graph, graph->stretches[i].meeting);
	keep_peers(graph, values);
	count_steps(graph);
	measure_rounds(graph, values);
	free(values);
	return 0;
}
