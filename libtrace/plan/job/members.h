/* SPDX-License-Identifier: MIT */
/* The members of a job, and their calls, which are in memory for one member at a time. */
#pragma once

#include "libtrace/plan/job/job.h"

struct pk_member_call {
	struct pk_interval time; /* from the member's origin */
	int64_t launch_time;	 /* likewise; its own start if it has no launch */
	uint64_t id, mark;
	uint64_t group;		 /* a hash; 0 if the call does not tell */
	int64_t bytes;		 /* -1 if unknown */
	uint32_t shared, series; /* once the calls are matched, every call has both */
	uint32_t participant;	 /* of the job */
	uint32_t trace;		 /* of the member */
	uint32_t slice, track;	 /* these four as in the timeline of that trace's source */
	uint32_t group_text;
	int32_t device;	 /* -1 on the host */
	int32_t members; /* as the call states; 0 if it does not */
	int32_t peer;	 /* a global rank, as told or as inferred; or -1 */
	int32_t step;	 /* the place of the last step to start before its launch, or -1 */
	uint16_t library, operation;
};

/* A zeroed one is empty, and may be filled again and again. */
struct pk_member_calls {
	struct pk_member_call *list; /* by participant, then by trace, then by start */
	size_t count, capacity;
	struct pk_buf stored;
};

/* Fills job->members. Returns 0 or -ENOMEM. */
int pk_job_list_members(struct pk_job *job);
/* Several threads may do this at once, each with calls of its own. */
int pk_member_load(const struct pk_job *job, const struct pk_member *member,
		   struct pk_member_calls *calls, struct pk_error *err);
/* Given its first_participant and then its calls, lists its participants. Returns 0 or -ENOMEM. */
int pk_member_enrol(struct pk_job *job, struct pk_member *member,
		    const struct pk_member_calls *calls);
void pk_member_calls_free(struct pk_member_calls *calls);

/* The number of the series that the call itself tells of, or -ENOMEM. */
ssize_t pk_told_series(struct pk_job *job, const struct pk_member *member,
		       const struct pk_member_call *call);

/* Gives the member's call at that place a shared call of its own. Returns 0 or -ENOMEM. */
int pk_member_call_alone(struct pk_job *job, uint32_t member, uint32_t place,
			 const struct pk_member_call *call);

static inline bool pk_is_send_or_receive(unsigned operation)
{
	return operation == PK_SEND || operation == PK_RECEIVE;
}

/* Ranks leave a device's collective within microseconds, and a host's within milliseconds. */
static inline bool pk_ends_loosely(unsigned library)
{
	return library >= PK_GLOO;
}

/* Whether it is known with whom the call is made. A rank that is in one group need not say. */
static inline bool pk_names_partners(const struct pk_member *member,
				     const struct pk_member_call *call)
{
	const struct pk_trace_plan *trace = member->traces[call->trace].plan;

	if (pk_is_send_or_receive(call->operation))
		return call->peer >= 0 && trace->info.rank >= 0;
	return call->group || !member->has_several_groups;
}

static inline const struct pk_step *pk_step_of(const struct pk_member *member,
					       const struct pk_member_call *call)
{
	return call->step < 0 ? NULL : &member->traces[call->trace].plan->found->steps[call->step];
}

/* The number by which the user knows the call's step, or -1. */
static inline int64_t pk_step_number_of(const struct pk_member *member,
					const struct pk_member_call *call)
{
	const struct pk_step *step = pk_step_of(member, call);

	return step ? pk_step_number(member->traces[call->trace].plan, step) : -1;
}

/* The step's number if the program gave it, so that all ranks have the same; else PK_NO_ID. */
static inline uint64_t pk_common_step_of(const struct pk_member *member,
					 const struct pk_member_call *call)
{
	const struct pk_step *step = pk_step_of(member, call);

	return step && member->traces[call->trace].plan->found->steps_are_numbered
		       ? (uint64_t)step->number
		       : PK_NO_ID;
}
