/* SPDX-License-Identifier: MIT */
/*
 * Runs the job again with some of its time taken out. Each rank carries its gain: how much sooner
 * than in the recording it gets somewhere. A call ends sooner by the least that any member gains
 * and was early. Gains need no common clock, and a replay that fixes nothing gains exactly nothing.
 */
#include <stdlib.h>

#include "libtrace/analysis/blame/graph.h"

#define NO_RANK UINT32_MAX
#define OVERLAP_SHARE 16

struct runner {
	const struct pk_round *round;
	size_t entered, left; /* how many of its calls */
	int64_t now;
	int64_t gain;
	int64_t settled;  /* its gain when it last left a call that it is tied to */
	int64_t spare;	  /* what more it could gain in calls whose partners are unknown */
	int64_t own, fix; /* what is left of the stretch at hand, and of the time to take off it */
	uint32_t next_waiter;
	struct pk_meeting *awaits;
};

struct replay {
	struct pk_graph *graph;
	enum pk_fix fix;
	struct runner *runners;
	uint32_t *ready;
	size_t ready_count;
};

static void begin_stretch(const struct replay *replay, const struct pk_chain *rank,
			  struct runner *runner)
{
	size_t place = rank->first_stretch + runner->entered;
	const struct pk_stretch *stretch = &replay->graph->stretches[place];
	double part;

	runner->own = runner->fix = 0;
	if (runner->entered == rank->stretch_count)
		return;
	if (place == runner->round->first + runner->round->count)
		runner->round++;
	part = replay->fix == PK_FIX_TURNS ? 1 : runner->round->is_delayed ? rank->fixed : 0;
	runner->now = PK_MAX(runner->now, runner->round->time.start);
	runner->own = stretch->own;
	runner->fix = (int64_t)((double)(stretch->own - stretch->usual) * part);
}

static void wake(struct replay *replay, struct pk_meeting *meeting)
{
	for (uint32_t rank = meeting->first_waiter; rank != NO_RANK;
	     rank = replay->runners[rank].next_waiter) {
		replay->runners[rank].awaits = NULL;
		replay->ready[replay->ready_count++] = rank;
	}
	meeting->first_waiter = NO_RANK;
	meeting->arrived = meeting->members;
}

static void enter(struct replay *replay, struct runner *runner, const struct pk_stretch *stretch)
{
	struct pk_meeting *meeting;

	runner->gain = pk_job_clamp((pk_wide)runner->gain + runner->fix);
	runner->now = stretch->call.start;
	runner->entered++;
	if (stretch->meeting == PK_NO_MEETING)
		return;
	meeting = &replay->graph->meetings[stretch->meeting];
	meeting->gain = PK_MIN(meeting->gain, runner->gain + runner->spare + stretch->slack);
	meeting->best_gain = PK_MAX(meeting->best_gain, runner->gain);
	/* An absent rank that comes last gains only what it has gained with the others. */
	if (meeting->unseen_wait)
		meeting->gain = PK_MIN(meeting->gain, runner->settled);
	if (++meeting->arrived == meeting->members)
		wake(replay, meeting);
}

/* The fix is spread evenly over the stretch, so a wait swallows the part that comes before it. */
static void work_until(struct runner *runner, int64_t time)
{
	int64_t own = PK_MAX(PK_MIN(time - runner->now, runner->own), 0);
	int64_t fix = own ? (int64_t)((pk_wide)runner->fix * own / runner->own) : 0;

	runner->gain = pk_job_clamp((pk_wide)runner->gain + fix);
	runner->fix -= fix;
	runner->own -= own;
}

static void leave(const struct replay *replay, struct runner *runner,
		  const struct pk_stretch *stretch)
{
	const struct pk_meeting *meeting = &replay->graph->meetings[stretch->meeting];
	int64_t link = replay->fix >= PK_FIX_LINKS ? meeting->slow_link : 0, most;

	work_until(runner, stretch->call.end - stretch->blocked);
	runner->now = stretch->call.end;
	runner->spare = pk_job_clamp((pk_wide)runner->spare + stretch->blocked);
	if (!stretch->is_tied)
		return;
	most = pk_job_clamp(PK_MIN(runner->gain + runner->spare, meeting->gain + link));
	runner->settled = runner->gain = PK_MIN(most, meeting->best_gain + link);
	runner->spare = most - runner->gain;
}

static bool must_wait(struct replay *replay, uint32_t rank, const struct pk_stretch *stretch)
{
	struct pk_meeting *meeting = &replay->graph->meetings[stretch->meeting];

	if (!stretch->is_tied || meeting->arrived >= meeting->members)
		return false;
	replay->runners[rank].next_waiter = meeting->first_waiter;
	replay->runners[rank].awaits = meeting;
	meeting->first_waiter = rank;
	return true;
}

/* A call that starts as a long wait ends has waited too, even if their slices overlap a little. */
static bool comes_first(const struct pk_stretch *next, const struct pk_stretch *ending)
{
	return next->call.start < ending->call.end - ending->blocked / OVERLAP_SHARE;
}

/* Until the rank has to wait for another, or is through. A call that never blocked it still won't.
 */
static void run(struct replay *replay, uint32_t number)
{
	const struct pk_chain *rank = &replay->graph->ranks[number];
	const struct pk_stretch *all = replay->graph->stretches + rank->first_stretch;
	const struct pk_stretch *end = all + rank->stretch_count;
	struct runner *runner = &replay->runners[number];

	while (runner->left < rank->stretch_count) {
		const struct pk_stretch *ending = &all[all[runner->left].by_end];
		const struct pk_stretch *next = &all[runner->entered];

		if (ending >= next || (next < end && comes_first(next, ending))) {
			enter(replay, runner, next);
			begin_stretch(replay, rank, runner);
			continue;
		}
		if (ending->blocked && must_wait(replay, number, ending))
			return;
		if (ending->blocked)
			leave(replay, runner, ending);
		runner->left++;
	}
}

static void start(struct replay *replay)
{
	struct pk_graph *graph = replay->graph;

	for (size_t i = 0; i < graph->stretch_count; i++) {
		struct pk_meeting *meeting;

		if (graph->stretches[i].meeting == PK_NO_MEETING)
			continue;
		meeting = &graph->meetings[graph->stretches[i].meeting];
		meeting->gain = INT64_MAX;
		meeting->best_gain = INT64_MIN;
		meeting->arrived = 0;
		meeting->first_waiter = NO_RANK;
	}
	for (uint32_t i = 0; i < graph->rank_count; i++) {
		if (!graph->ranks[i].round_count)
			continue;
		replay->runners[i].round = pk_rounds_of(graph, &graph->ranks[i]);
		replay->runners[i].now = INT64_MIN;
		begin_stretch(replay, &graph->ranks[i], &replay->runners[i]);
		replay->ready[replay->ready_count++] = i;
	}
}

/* Wrongly paired calls can leave ranks waiting for each other. One call then ends without the rest.
 */
static int64_t run_all(struct replay *replay)
{
	int64_t gain = 0;

	start(replay);
	for (size_t i = 0; i < replay->graph->rank_count; i++) {
		do {
			if (!replay->ready_count && replay->runners[i].awaits)
				wake(replay, replay->runners[i].awaits);
			while (replay->ready_count)
				run(replay, replay->ready[--replay->ready_count]);
		} while (replay->runners[i].awaits);
		/* What a rank gains after its last call, its peers would gain at their next. */
		gain = PK_MAX(gain, replay->runners[i].gain);
	}
	return gain;
}

int pk_replay(struct pk_graph *graph, enum pk_fix fix, int64_t *gain)
{
	struct replay replay = {
		.graph = graph,
		.fix = fix,
		.runners = calloc(graph->rank_count + 1, sizeof(*replay.runners)),
		.ready = calloc(graph->rank_count + 1, sizeof(*replay.ready)),
	};
	int r = replay.runners && replay.ready ? 0 : -ENOMEM;

	if (r == 0)
		*gain = run_all(&replay);
	free(replay.runners);
	free(replay.ready);
	return r;
}
