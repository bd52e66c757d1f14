/* SPDX-License-Identifier: MIT */
/*
 * One job as a graph. Each rank's time is a chain of stretches, each of which ends where the rank
 * enters a call. Meetings join the chains. Times count from the member's origin.
 */
#pragma once

#include "libtrace/analysis/blame/track_walk.h"
#include "libtrace/plan/job/members.h"

#define PK_NO_MEETING UINT32_MAX
#define PK_NO_ROUND UINT32_MAX
#define PK_MOST_STRETCHES (1 << 29) /* of one rank */

/* A rank's time from one call's start to the next one's. The end of a round also ends one. */
struct pk_stretch {
	struct pk_interval call; /* the one that ends it; or the round's end, twice */
	int64_t own;		 /* the stretch's length, less the time that any call blocked it */
	int64_t usual;		 /* what its peers need for that */
	int64_t blocked;	 /* how long the rank stood still for this call */
	int64_t slack;		 /* how long before the last member it entered the call */
	uint32_t meeting;	 /* a shared call of the job */
	uint32_t by_end : 29;	 /* the place of the rank's stretch whose call is the n-th to end */
	bool is_tied : 1;	 /* the call is known to end because its last member has come */
	bool is_alone : 1; /* the calls before it end before it does, and so before the next starts
			    */
	bool ends_phase : 1; /* most peers stand still here, so no work shifts past it */
};

/* One step of one rank. In a trace without steps, it runs from one beat to the next. */
struct pk_round {
	struct pk_interval time; /* with the pause before its step */
	int64_t length;		 /* without that */
	int64_t number;		 /* the same on all ranks */
	int64_t step;		 /* as the user knows it, or -1 */
	uint64_t role;		 /* a hash of its calls: ranks with the same do the same work */
	int64_t own, usual;	 /* of its stretches */
	size_t first;		 /* stretch */
	uint32_t count;
	uint32_t rank, trace;
	uint32_t peer; /* a sound round that does the same work in the usual time, or PK_NO_ROUND */
	int32_t device;		  /* in the trace's source; -1 if it has none */
	bool is_kept;		  /* by the cut */
	bool is_beat, is_partial; /* the second began before the recording did */
	bool passes_on;		  /* it sends or receives, as a pipeline's stage does */
	bool is_delayed;	  /* a straggler lost time in it */
};

/* What a rank costs for one reason. A zeroed one is nothing. */
struct pk_cost {
	int64_t total, worst;
	int64_t worst_step;
};

/* A participant of the job: a member, or one of its devices. */
struct pk_chain {
	const struct pk_participant *participant;
	struct pk_member *member;
	size_t first_stretch, stretch_count;
	uint32_t first_round, round_count;
	pk_slice_id
		odd_call; /* the first in which the others call something else, or PK_NO_SLICE */
	uint32_t odd_round;
	bool was_compared, is_heavy_stage;
	struct pk_cost delay, link, mismatch; /* zero unless the rank is named for it */
	double fixed;			      /* the part of its delay that a replay takes out */
};

/* What the blame knows of a shared call. */
struct pk_meeting {
	int64_t round;	     /* the number of its first member's */
	int64_t slow_link;   /* how much longer its transfer takes than its twins' */
	int64_t unseen_wait; /* how long even its last member waited for an absent one */
	uint32_t members;    /* that have a stretch for it */
	bool is_offbeat;     /* it ends no round, even if its series is the beat */
	/* These four belong to a replay. */
	int64_t gain, best_gain;
	uint32_t arrived, first_waiter;
};

/* What each fix gains in all, once those before it are made. */
struct pk_gains {
	int64_t delays, links, turns, bubble, absent, mismatch;
};

struct pk_graph {
	const struct pk_job *job;
	struct pk_meeting *meetings; /* lent; for each shared call of the job */
	int64_t *quickest; /* lent; for each series of sends on a host, its shortest transfer */
	struct pk_chain *ranks;
	size_t rank_count;
	struct pk_round *rounds; /* by rank, then by time */
	size_t round_count, round_capacity;
	struct pk_stretch *stretches; /* likewise */
	size_t stretch_count, stretch_capacity;

	/* These are for the rounds that the cut keeps. */
	double steps; /* of a mean rank; 1 if there are none */
	bool has_steps;
	int64_t usual_step; /* the median length of a round */
	int64_t usual_own;  /* and the median own time in one */
	int64_t drift;	    /* what a clock that runs fast may add to a round */
	int64_t least_gain; /* in all; less is not worth telling */

	int64_t *numbers; /* of the ranks that were recorded, rising */
	size_t number_count;
	int64_t least_size, absent_count; /* how many ranks the job must have, and lacks */
	int64_t awaited, awaited_ns;	  /* the absent rank in a device's longest wait, or -1 */

	const struct pk_chain *unsure; /* it is slower, but too few steps tell */
	int64_t unsure_ns;
	struct pk_gains gains;
	int64_t bubble_step, absent_step; /* the worst for each */
};

static inline struct pk_stretch *pk_stretches_of(const struct pk_graph *graph,
						 const struct pk_round *round)
{
	return graph->stretches + round->first;
}

static inline struct pk_round *pk_rounds_of(const struct pk_graph *graph,
					    const struct pk_chain *rank)
{
	return graph->rounds + rank->first_round;
}

/* A kernel that sends or receives also runs an all-to-all, which more than two ranks share. */
static inline bool pk_passes_on(const struct pk_shared_call *call)
{
	if (call->operation == PK_SEND_OR_RECEIVE)
		return call->members <= 2;
	return pk_is_send_or_receive(call->operation);
}

static inline uint64_t pk_mix(uint64_t a, uint64_t b)
{
	uint64_t hash = (a * 0x9e3779b97f4a7c15 + b + 1) * 0xbf58476d1ce4e5b9;

	return hash ^ hash >> 31;
}

static inline void pk_cost_add(struct pk_cost *cost, int64_t time, int64_t step)
{
	if (time > cost->worst || !cost->worst) {
		cost->worst = PK_MAX(time, 0);
		cost->worst_step = step;
	}
	cost->total = pk_job_clamp((pk_wide)cost->total + time);
}

/* Unless they say otherwise, the functions below return 0 or -ENOMEM. */

/* rounds.c: the first comes before any rank. */
int pk_thin_out_beats(const struct pk_job *job, struct pk_meeting *meetings);
/* Adds a rank's rounds and stretches, from its calls. */
int pk_add_rounds(struct pk_graph *graph, struct pk_chain *rank, const struct pk_member_call *calls,
		  struct pk_trace_view *view, struct pk_error *err);
/* own_time.c: takes the time that calls block off the stretches of one trace's rounds. */
int pk_find_blocked_time(struct pk_graph *graph, uint32_t first_round, struct pk_trace_view *view,
			 struct pk_error *err);
/* meetings.c: once all ranks have their rounds. The second tells how long the data took to move. */
int pk_join_chains(struct pk_graph *graph);
int64_t pk_transfer_time(const struct pk_graph *graph, uint32_t meeting);
/* absent.c: the first lists the ranks that are there, and the second needs the meetings. */
int pk_count_ranks(struct pk_graph *graph);
bool pk_rank_is_recorded(const struct pk_graph *graph, int64_t rank);
bool pk_lacks_members(const struct pk_graph *graph, uint32_t meeting);
int pk_find_unseen_waits(struct pk_graph *graph);
/* peer_times.c: these set each stretch's usual time, and the ranks' delays and slow links. */
int pk_find_delays(struct pk_graph *graph);
int pk_find_slow_links(struct pk_graph *graph);

/* Each includes those before it. */
enum pk_fix {
	PK_FIX_DELAYS, /* as far as each rank's field "fixed" says */
	PK_FIX_LINKS,
	PK_FIX_TURNS, /* every stretch takes the usual time */
};

/* replay.c: how much sooner the job would end. */
int pk_replay(struct pk_graph *graph, enum pk_fix fix, int64_t *gain);
/* gains.c: the first finds the stragglers, and the second what is left once those are fixed. */
int pk_weigh_stragglers(struct pk_graph *graph);
int pk_weigh_the_rest(struct pk_graph *graph);
/* Of a mean rank's time in all, what looks like a transfer and is none. */
int64_t pk_false_transfer(const struct pk_graph *graph);
/* By how much the rank holds the job up in all; 0 if it is no straggler. */
int64_t pk_caused_by(const struct pk_graph *graph, const struct pk_chain *rank);
