/* SPDX-License-Identifier: MIT */
/*
 * What is known of the job behind the traces: its ranks, which of their calls are one call, and how
 * their clocks differ. match.h fills it in.
 */
#pragma once

#include "libtrace/plan/job/fit.h"
#include "libtrace/plan/plan.h"

/* Why a member is not on the reference's clock. Later causes say more than earlier ones. */
enum pk_obstacle {
	PK_NO_CALLS,
	PK_ONLY_ONE_SIDED,
	PK_GROUPS_UNTOLD,
	PK_NO_SHARED_CALLS,
	PK_UNCLEAR_PAIRING,
	PK_ENDS_DISAGREE,
	PK_OTHER_JOB,
	PK_OBSTACLE_COUNT
};

struct pk_member_trace {
	struct pk_trace_plan *plan;
	int64_t correction_before;	/* the plan's, when the calls were matched */
	struct pk_clock_estimate clock; /* from its member's times to its job's */
	pk_wide move;		   /* what the estimate adds to its recorded times, drift aside */
	const uint32_t *processes; /* in its source */
	size_t process_count;
};

/* A rank with all of its files, which share a clock, or an input without a rank. */
struct pk_member {
	struct pk_member_trace *traces; /* in the order of time */
	size_t trace_count;
	pk_wide origin;	  /* on the shared clock; its calls' times count from here */
	uint32_t *shared; /* the shared call of each call, in the order of pk_member_load() */
	size_t call_count;
	uint32_t first_participant, participant_count; /* at least one, even without calls */
	uint32_t job;				       /* a place in the list of separate jobs */
	/*
	 * Members whose clocks were measured against each other have the same, from 1, and the
	 * reference is on 1. It is 0 for a member whose calls say nothing of clocks.
	 */
	size_t island;
	enum pk_obstacle obstacle;
	bool has_several_groups;

	/* The blame sets these, for the steps that a cut keeps. */
	bool was_compared; /* with ranks that do the same work */
	int64_t caused_ns; /* 0 unless it is a straggler */
};

/*
 * One that takes part in collectives: a member, or each of its devices if several make calls. The
 * calls of a member's host belong to its first participant.
 */
struct pk_participant {
	uint32_t member;
	uint32_t trace; /* of the member: the first in which it has a call on a device */
	int32_t device; /* in that trace's source; -1 if it has no such call */
	uint32_t first_call, call_count; /* among its member's calls */
};

/* The calls of one operation in one group, or the sends from one rank to another. */
struct pk_series {
	uint64_t group;		  /* a hash, as told or as inferred; 0 if unknown */
	int32_t sender, receiver; /* global ranks, or -1 */
	uint32_t library;
	uint32_t operation; /* PK_SEND also stands for the receives whose sender is known */
};

#define PK_NO_SERIES UINT32_MAX
#define PK_UNPAIRED UINT32_MAX /* in place of a shared call; none is left after matching */

/* One call, of which several participants may have a slice. All of them are of one job. */
struct pk_shared_call {
	int64_t shortest;	/* the least time that a participant spent in it */
	int64_t earliest_start; /* these three on the job's clock */
	int64_t last_start, first_end;
	int64_t step;  /* as its first member's file counts; -1 if that has no steps */
	int64_t bytes; /* the most that a participant states; -1 if none does */
	uint32_t series;
	uint32_t members;	 /* the participants that were seen in it; 1 if it has no partner */
	uint32_t stated_members; /* the size of its group; 0 if unknown */
	uint16_t operation;	 /* that of its series */
	bool is_mismatched;	 /* some participants called another operation in its place */
};

/* The inputs may be of several jobs, such as a trainer and its rollout engines. */
struct pk_separate_job {
	char *name;	   /* its folder, or else its first member's label */
	uint32_t *members; /* rising; lent by the list of all */
	size_t member_count;
};

struct pk_job {
	const struct pk_plan *plan;
	const struct pk_member *reference; /* NULL if no member has a call that tells of clocks */
	struct pk_member *members;	   /* in the order of the timeline */
	size_t member_count;
	struct pk_member_trace *traces;
	size_t trace_count;
	uint32_t *processes;
	struct pk_participant *participants; /* in the order of their members */
	size_t participant_count, participant_capacity;
	struct pk_names series; /* see pk_job_series() */
	struct pk_shared_call *calls;
	size_t call_count, call_capacity;

	/* Some traces declare no groups, though their calls cannot all be of one. */
	bool hides_groups;

	struct pk_separate_job *jobs; /* at least one, if there is a member */
	size_t job_count;
	uint32_t *members_by_job;
	char *why_several_jobs; /* a sentence; NULL if there is one job */
};

struct pk_series pk_job_series(const struct pk_job *job, uint32_t number);
/* These two return the number, or -ENOMEM. A new call has no members. */
ssize_t pk_job_add_series(struct pk_job *job, const struct pk_series *series);
ssize_t pk_job_add_call(struct pk_job *job, uint32_t series);
/* Makes the member's call at that place a part of the shared call, and of no other. */
void pk_job_take_part(struct pk_job *job, uint32_t member, uint32_t place, uint32_t call);
/* Deletes the shared calls with fewer members, and numbers the rest anew. Returns 0 or -ENOMEM. */
int pk_job_drop_calls(struct pk_job *job, uint32_t least_members);
void pk_job_free(struct pk_job *job); /* accepts NULL */

/* An offset that is smaller than its own uncertainty is no reason to move a clock. */
static inline bool pk_is_worth_moving(const struct pk_member_trace *trace, int64_t swing)
{
	return (trace->move < 0 ? -trace->move : trace->move) + swing >
	       (pk_wide)trace->clock.noise + trace->clock.doubt;
}

/* A time of the trace's source, from the member's origin. */
static inline int64_t pk_member_time(const struct pk_member *member, size_t trace, int64_t time)
{
	const struct pk_member_trace *own = &member->traces[trace];

	return pk_job_clamp((pk_wide)own->plan->found->source->base_ns + own->correction_before +
			    time - member->origin);
}

/*
 * Such a time on the clock of the member's job. Between members of one island that is as right as
 * their estimates say. Between others it is only as right as the recorded clocks are.
 */
static inline int64_t pk_island_time(const struct pk_member *member, size_t trace, int64_t time)
{
	const struct pk_clock_estimate *clock = &member->traces[trace].clock;

	return pk_job_clamp(clock->offset + time + pk_drift_at(clock->drift, time));
}
