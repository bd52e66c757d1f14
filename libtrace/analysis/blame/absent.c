/* SPDX-License-Identifier: MIT */
/*
 * The ranks that were not recorded. If one of them comes last to a call, all that were recorded
 * stay in it for far longer than its transfer can take.
 */
#include <stdlib.h>

#include "libtrace/analysis/blame/graph.h"

/* A call has waited if it takes this many times as long as its transfer should. */
#define WAIT_FACTOR 3
/* What the slowest links in use need to start a transfer, and then move in a nanosecond. */
#define DEVICE_LATENCY_NS 1000000
#define DEVICE_BYTES_PER_NS 1.0
#define HOST_SLOWNESS 10
/* Smaller messages reach this part of a group's best bandwidth. */
#define BANDWIDTH_SHARE 4

int pk_count_ranks(struct pk_graph *graph)
{
	size_t count = 0;

	graph->awaited = -1;
	graph->numbers = calloc(graph->rank_count + 1, sizeof(*graph->numbers));
	if (!graph->numbers)
		return -ENOMEM;
	for (size_t i = 0; i < graph->rank_count; i++) {
		const struct pk_trace_plan *trace = graph->ranks[i].member->traces->plan;

		graph->least_size = PK_MAX(graph->least_size, trace->found->world_size);
		if (trace->info.rank >= 0)
			graph->numbers[count++] = trace->info.rank;
	}
	pk_sort_values(graph->numbers, count);
	graph->number_count = count;
	return 0;
}

bool pk_rank_is_recorded(const struct pk_graph *graph, int64_t rank)
{
	return pk_sorted_values_have(graph->numbers, graph->number_count, rank);
}

/* An input with neither a rank nor a call, such as a server's front end, is no rank. */
static void count_absent(struct pk_graph *graph)
{
	int64_t last = graph->number_count ? graph->numbers[graph->number_count - 1] : -1;
	int64_t present = 0;

	for (size_t i = 0; i < graph->rank_count; i++)
		present += graph->ranks[i].participant->call_count ||
			   graph->ranks[i].member->traces->plan->info.rank >= 0;
	last = PK_MAX(last, graph->awaited);
	graph->least_size = PK_MAX(graph->least_size, pk_narrow((pk_wide)last + 1));
	graph->absent_count = PK_MAX(graph->least_size - present, 0);
}

bool pk_lacks_members(const struct pk_graph *graph, uint32_t meeting)
{
	const struct pk_shared_call *call = &graph->job->calls[meeting];
	uint32_t size = pk_is_send_or_receive(call->operation) ? 2 : call->stated_members;

	return graph->absent_count && (!size || call->members < size);
}

/* The fastest that calls of one kind were seen to be. */
struct records {
	struct pk_names kinds;
	double *best;
	size_t capacity;
};

static int note_record(struct records *records, uint64_t kind, double value, double *best)
{
	size_t count = records->kinds.count;
	ssize_t number = pk_names_add(&records->kinds, &kind, sizeof(kind));

	if (number < 0 || PK_GROW(records->best, records->capacity, records->kinds.count) < 0)
		return -ENOMEM;
	if ((size_t)number == count || value < records->best[number])
		records->best[number] = value;
	*best = records->best[number];
	return 0;
}

/* Goes by the quickest call of that size, or else by the same call in other steps. */
static int longest_transfer(struct records *records, const struct pk_graph *graph,
			    const struct pk_round *round, size_t place, double *time)
{
	const struct pk_shared_call *call =
		&graph->job->calls[pk_stretches_of(graph, round)[place].meeting];
	double slowness = pk_ends_loosely(pk_job_series(graph->job, call->series).library)
				  ? HOST_SLOWNESS
				  : 1;
	double shortest = (double)call->shortest, bytes = (double)call->bytes, best = shortest,
	       bound = shortest;
	uint64_t twins = call->bytes > 0 ? (uint64_t)call->bytes : pk_mix(round->role, place);
	int r = 0;

	if (call->bytes > 0) {
		r = note_record(records, call->series, shortest / bytes, &best);
		bound = bytes * PK_MIN(best * BANDWIDTH_SHARE, slowness / DEVICE_BYTES_PER_NS);
	}
	if (r == 0 && (call->bytes > 0 || round->step >= 0))
		r = note_record(records, pk_mix(twins, call->series), shortest, &best);
	*time = PK_MIN(best, bound) + DEVICE_LATENCY_NS * slowness;
	return r;
}

/* A call without a partner may have one that is recorded, and could not be paired with it. */
static bool may_wait_unseen(const struct pk_graph *graph, const struct pk_round *round,
			    uint32_t meeting)
{
	const struct pk_shared_call *call = &graph->job->calls[meeting];

	if (!pk_lacks_members(graph, meeting) || call->is_mismatched)
		return false;
	return call->members > 1 || graph->rank_count == 1 ||
	       graph->ranks[round->rank].member->obstacle < PK_GROUPS_UNTOLD ||
	       pk_job_series(graph->job, call->series).group;
}

static int judge_round(struct records *records, const struct pk_graph *graph,
		       const struct pk_round *round)
{
	struct pk_stretch *stretches = pk_stretches_of(graph, round);

	for (size_t i = 0; i + 1 < round->count; i++) {
		uint32_t meeting = stretches[i].meeting;
		int64_t shortest = graph->job->calls[meeting].shortest;
		double transfer;

		if (!may_wait_unseen(graph, round, meeting))
			continue;
		if (longest_transfer(records, graph, round, i, &transfer) < 0)
			return -ENOMEM;
		if ((double)shortest <= transfer * WAIT_FACTOR)
			continue;
		graph->meetings[meeting].unseen_wait = shortest - (int64_t)transfer;
		stretches[i].is_tied = true;
	}
	return 0;
}

/* The second pass knows the records of all steps. */
int pk_find_unseen_waits(struct pk_graph *graph)
{
	struct records records = { 0 };
	int r = 0;

	count_absent(graph);
	for (size_t i = 0; r == 0 && graph->absent_count && i < 2 * graph->round_count; i++)
		r = judge_round(&records, graph, &graph->rounds[i % graph->round_count]);
	pk_names_free(&records.kinds);
	free(records.best);
	return r;
}
