/* SPDX-License-Identifier: MIT */
/* Cuts each rank's time into rounds, and those into stretches. */
#include <stdlib.h>

#include "libtrace/analysis/blame/graph.h"

/* Of a trace without steps, so many series are tried as its beat. */
#define MOST_SERIES 64
#define LEAST_BEATS 3
/* More rounds would tell a rank no better from noise, and each takes the memory of several calls.
 */
#define MOST_BEATS 64

/* One trace of one rank. */
struct cutter {
	struct pk_graph *graph;
	struct pk_chain *rank;
	const struct pk_trace_view *view;
	const struct pk_trace_plan *plan;
	uint32_t trace;
	int32_t device;
	const struct pk_member_call *call, *end; /* those that are left */
	int64_t now;				 /* where the last stretch ended */
	uint64_t passes;			 /* sends and receives in this round */
};

static struct pk_round *last_round(const struct cutter *cutter)
{
	return &cutter->graph->rounds[cutter->graph->round_count - 1];
}

static int open_round(struct cutter *cutter)
{
	struct pk_graph *graph = cutter->graph;

	if (graph->round_count == PK_NO_ROUND ||
	    PK_GROW(graph->rounds, graph->round_capacity, graph->round_count + 1) < 0)
		return -ENOMEM;
	graph->rounds[graph->round_count++] = (struct pk_round){
		.time = { cutter->now, cutter->now },
		.step = -1,
		.first = graph->stretch_count,
		.rank = (uint32_t)(cutter->rank - graph->ranks),
		.trace = cutter->trace,
		.peer = PK_NO_ROUND,
		.device = cutter->device,
	};
	cutter->rank->round_count++;
	cutter->passes = 0;
	return 0;
}

/* Lengths are on the job's clock, so that a drift over a long pause is no delay. */
static int add_stretch(struct cutter *cutter, struct pk_interval call, uint32_t meeting)
{
	struct pk_graph *graph = cutter->graph;
	const struct pk_member *member = cutter->rank->member;
	int64_t start = PK_MAX(call.start, cutter->now);

	if (cutter->rank->stretch_count == PK_MOST_STRETCHES ||
	    PK_GROW(graph->stretches, graph->stretch_capacity, graph->stretch_count + 1) < 0)
		return -ENOMEM;
	graph->stretches[graph->stretch_count++] = (struct pk_stretch){
		.call = { start, PK_MAX(start, call.end) },
		.own = pk_island_time(member, cutter->trace, start) -
		       pk_island_time(member, cutter->trace, cutter->now),
		.meeting = meeting,
	};
	cutter->rank->stretch_count++;
	last_round(cutter)->count++;
	cutter->now = start;
	return 0;
}

/*
 * Collectives on two streams may start in either order, so a role only counts them. The order of
 * the sends and receives is what tells a pipeline's stages apart.
 */
static int add_call(struct cutter *cutter)
{
	const struct pk_member_call *call = cutter->call++;
	const struct pk_shared_call *shared = &cutter->graph->job->calls[call->shared];
	struct pk_round *round = last_round(cutter);
	uint64_t place = 0;

	if (pk_passes_on(shared)) {
		round->passes_on = true;
		place = call->operation == PK_SEND_OR_RECEIVE ? round->count + 1 : ++cutter->passes;
	}
	round->role += pk_mix(place, shared->is_mismatched ? shared->operation : call->operation);
	if (shared->is_mismatched && call->operation != shared->operation &&
	    cutter->rank->odd_call == PK_NO_SLICE) {
		cutter->rank->odd_call = call->slice;
		cutter->rank->odd_round = (uint32_t)(round - cutter->graph->rounds);
	}
	cutter->graph->least_size = PK_MAX(cutter->graph->least_size, call->members);
	return add_stretch(cutter, call->time, call->shared);
}

static int close_round(struct cutter *cutter, int64_t end)
{
	struct pk_round *round = last_round(cutter);
	struct pk_interval kept = pk_view_time(cutter->view, cutter->plan->kept.time);

	if (cutter->call < cutter->end)
		end = PK_MIN(end, cutter->call->time.start);
	round->time.end = PK_MAX(end, cutter->now);
	round->length = pk_length(round->time);
	round->is_kept = cutter->plan->info.included && round->time.end > kept.start &&
			 round->time.start < kept.end;
	return add_stretch(cutter, (struct pk_interval){ end, end }, PK_NO_MEETING);
}

static struct pk_interval step_span(const struct cutter *cutter, size_t step)
{
	return pk_view_time(cutter->view, cutter->plan->found->steps[step].span);
}

/* A call between two steps goes with the later, as the rest of that pause does. */
static bool is_due(const struct cutter *cutter, const struct pk_member_call *call, size_t step)
{
	if (call->step >= 0 && call->launch_time <= step_span(cutter, call->step).end)
		return (size_t)call->step <= step;
	return call->time.start < step_span(cutter, step).end;
}

static int add_step(struct cutter *cutter, size_t step)
{
	struct pk_interval span = step_span(cutter, step);
	struct pk_round *round;
	int r = open_round(cutter);

	while (r == 0 && cutter->call < cutter->end && is_due(cutter, cutter->call, step))
		r = add_call(cutter);
	if (r < 0 || close_round(cutter, span.end) < 0)
		return -ENOMEM;
	round = last_round(cutter);
	round->length = PK_MIN(round->length, pk_length(span));
	round->number = round->step =
		pk_step_number(cutter->plan, &cutter->plan->found->steps[step]);
	if (cutter->plan->kept_steps)
		round->is_kept = cutter->plan->info.included && cutter->plan->kept_steps[step];
	return 0;
}

static int cut_at_steps(struct cutter *cutter)
{
	int r = 0;

	cutter->now = step_span(cutter, 0).start;
	for (; cutter->call < cutter->end && cutter->call->step < 0 &&
	       is_due(cutter, cutter->call, 0);
	     cutter->call++)
		cutter->now = PK_MAX(cutter->now, cutter->call->time.end);
	for (size_t i = 0; r == 0 && i < cutter->plan->found->step_count; i++)
		r = add_step(cutter, i);
	return r;
}

/* It goes by the shared calls, so that all ranks end their rounds at the same ones. */
int pk_thin_out_beats(const struct pk_job *job, struct pk_meeting *meetings)
{
	struct {
		size_t calls, passed;
	} *series = calloc(job->series.count + 1, sizeof(*series));

	if (!series)
		return -ENOMEM;
	for (size_t i = 0; i < job->call_count; i++)
		series[job->calls[i].series].calls += job->calls[i].members > 1;
	for (size_t i = 0; i < job->call_count; i++) {
		size_t stride = series[job->calls[i].series].calls / MOST_BEATS + 1;

		meetings[i].is_offbeat = job->calls[i].members > 1
						 ? series[job->calls[i].series].passed++ % stride
						 : stride > 1;
	}
	free(series);
	return 0;
}

struct beat {
	uint32_t series, members;
	size_t calls;
};

/* Of the collectives that recur, those that most ranks share; or PK_NO_SERIES. */
static uint32_t choose_beat(const struct cutter *cutter)
{
	struct beat all[MOST_SERIES], best = { .series = PK_NO_SERIES };
	size_t count = 0;

	for (const struct pk_member_call *call = cutter->call; call < cutter->end; call++) {
		struct beat *beat = all;

		while (beat < all + count && beat->series != call->series)
			beat++;
		if (beat == all + MOST_SERIES ||
		    pk_passes_on(&cutter->graph->job->calls[call->shared]))
			continue;
		if (beat == all + count)
			all[count++] = (struct beat){ .series = call->series };
		beat->calls++;
		beat->members =
			PK_MAX(beat->members, cutter->graph->job->calls[call->shared].members);
	}
	for (const struct beat *beat = all; beat < all + count; beat++)
		if (beat->calls >= LEAST_BEATS &&
		    (beat->members > best.members ||
		     (beat->members == best.members && beat->calls > best.calls)))
			best = *beat;
	return best.series;
}

static int add_beat(struct cutter *cutter, uint32_t beat)
{
	int64_t end = cutter->now;
	int r = open_round(cutter);

	for (bool is_over = false; r == 0 && !is_over && cutter->call < cutter->end;) {
		is_over = cutter->call->series == beat &&
			  !cutter->graph->meetings[cutter->call->shared].is_offbeat;
		end = PK_MAX(end, cutter->call->time.end);
		r = add_call(cutter);
	}
	if (r < 0)
		return r;
	last_round(cutter)->is_beat = beat != PK_NO_SERIES;
	return close_round(cutter, end);
}

/* Profilers start at different moments, so the time before the first call proves nothing. */
static int cut_at_beats(struct cutter *cutter)
{
	uint32_t beat = choose_beat(cutter);
	size_t first = cutter->graph->round_count;
	int r = 0;

	cutter->now = beat == PK_NO_SERIES
			      ? cutter->call->time.start
			      : pk_view_time(cutter->view, cutter->plan->found->seen.time).start;
	while (r == 0 && cutter->call < cutter->end)
		r = add_beat(cutter, beat);
	if (r == 0)
		cutter->graph->rounds[first].is_partial = beat != PK_NO_SERIES;
	return r;
}

/* They do not if the device lags its host, and nothing tells what launched its work. */
static bool steps_hold_most_calls(const struct cutter *cutter)
{
	size_t steps = cutter->plan->found->step_count;
	ptrdiff_t held = 0;

	for (const struct pk_member_call *call = cutter->call; steps && call < cutter->end; call++)
		held += call->step >= 0 && is_due(cutter, call, steps - 1);
	return held * 2 >= cutter->end - cutter->call;
}

static int32_t device_of(const struct cutter *cutter)
{
	for (const struct pk_member_call *call = cutter->call; call < cutter->end; call++)
		if (call->device >= 0)
			return call->device;
	return pk_busiest_device(cutter->view);
}

int pk_add_rounds(struct pk_graph *graph, struct pk_chain *rank, const struct pk_member_call *calls,
		  struct pk_trace_view *view, struct pk_error *err)
{
	const struct pk_member_call *end = calls + rank->participant->call_count, *next = calls;
	int r = 0;

	rank->first_round = (uint32_t)graph->round_count;
	rank->first_stretch = graph->stretch_count;
	for (; r == 0 && calls < end; calls = next) {
		struct cutter cutter = { graph,	       rank,
					 view,	       rank->member->traces[calls->trace].plan,
					 calls->trace, .call = calls };
		uint32_t first_round = (uint32_t)graph->round_count;

		while (next < end && next->trace == calls->trace)
			next++;
		r = pk_view_trace(view, rank->member, calls->trace, err);
		if (r < 0)
			return r;
		cutter.end = next;
		cutter.device = device_of(&cutter);
		r = steps_hold_most_calls(&cutter) ? cut_at_steps(&cutter) : cut_at_beats(&cutter);
		r = r < 0 ? pk_fail_nomem(err)
			  : pk_find_blocked_time(graph, first_round, view, err);
	}
	return r;
}
