/* SPDX-License-Identifier: MIT */
/*
 * The job behind the traces: its ranks, which of their calls are one call, how their clocks differ,
 * and who kept the others waiting.
 */
#pragma once

#include "libtrace/plan/plan.h"

/* What the matched calls say of a trace's clock, against that of its island's first member. */
struct pk_clock_estimate {
	pk_wide offset; /* at the drift's pivot */
	struct pk_drift drift;
	uint64_t matches;
	int64_t spread;	     /* the median distance of a match from the estimate */
	int64_t flat_spread; /* the same if the drift is left out */
	int64_t swing;	     /* how far the drift moves the trace's ends */
	int64_t noise;	     /* how far off the estimate may be, if the right calls were paired */
	int64_t doubt;	     /* what more it may be off, for lack of evidence */
	bool by_order;	     /* nothing confirms the pairing */
};

/* Why a member is not on the reference's island. Later causes say more than earlier ones. */
enum pk_obstacle {
	PK_NO_CALLS,
	PK_ONLY_ONE_SIDED,
	PK_GROUPS_UNTOLD,
	PK_NO_SHARED_CALLS,
	PK_UNCLEAR_PAIRING,
	PK_ENDS_DISAGREE,
	PK_OBSTACLE_COUNT
};

struct pk_member_trace {
	struct pk_trace_plan *plan;
	int64_t correction_before; /* the plan's, when the calls were matched */
	struct pk_clock_estimate clock;
	int64_t *step_waits; /* for each of its steps; NULL if it has none or waited in none */
	int64_t *step_lags;  /* for each step, the least by which its device begins it late; or NULL
			      */
	const uint32_t *processes; /* in its source */
	size_t process_count;
};

/* A rank with all of its files, which share a clock, or an input without a rank. */
struct pk_member {
	struct pk_member_trace *traces; /* in the order of time */
	size_t trace_count;
	pk_wide origin;	  /* on the shared clock; its calls' times count from here */
	uint32_t *shared; /* for each call in the order of time: a shared call, or PK_UNPAIRED */
	size_t call_count;
	size_t island; /* members that calls connect have the same, from 1; the reference is on 1 */
	enum pk_obstacle obstacle;
	bool has_namesakes; /* others have its rank, as where each replica counts from 0 */

	/* These are for the events that a cut keeps. */
	int64_t waited_ns, late_ns;
	int64_t lag_ns;	   /* by which the last call of each file outlasts its step */
	bool was_compared; /* with ranks that do the same work; the rest is unknown if not */
	bool is_straggler;
	int64_t caused_ns;
	size_t compared_steps; /* that caused_ns is the sum of; 0 if it is not one of steps */
	int64_t worst_step;    /* -1 if it has none */
	int64_t worst_ns;
};

#define PK_UNPAIRED UINT32_MAX

/* One call, of which several members may have a slice. */
struct pk_shared_call {
	int64_t shortest, earliest_start;
	int64_t step; /* as its first member's file counts; -1 if that has no steps */
	uint32_t members;
};

struct pk_job {
	const struct pk_plan *plan;
	const struct pk_member *reference; /* NULL if no member has a call that can be paired */
	struct pk_member *members;	   /* in the order of the timeline */
	size_t member_count;
	struct pk_member_trace *traces;
	size_t trace_count;
	uint32_t *processes;
	struct pk_names series; /* the calls of one operation in one group are a series */
	struct pk_shared_call *calls;
	size_t call_count, call_capacity;
};

/* match.c: sets plan->job, for the included traces. It moves no clock. */
int pk_job_match(struct pk_plan *plan, struct pk_error *err);
/* blame.c: finds each member's waits and the stragglers, if the plan has a job. After any cut. */
int pk_job_blame(struct pk_plan *plan, struct pk_error *err);
/* members.c: accepts NULL. */
void pk_job_free(struct pk_job *job);
