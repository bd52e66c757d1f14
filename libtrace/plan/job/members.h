/* SPDX-License-Identifier: MIT */
/* The members of a job, and their calls, which are in memory for one member at a time. */
#pragma once

#include "libtrace/plan/job/job.h"

#define PK_NO_SERIES UINT32_MAX

struct pk_member_call {
	struct pk_interval time; /* from the member's origin */
	uint64_t id, mark;
	uint32_t series; /* PK_NO_SERIES if it cannot be paired */
	uint32_t trace;	 /* of the member */
	int32_t step;	 /* the place of the last step to start before its launch, or -1 */
	uint16_t library, operation;
};

/* A zeroed one is empty, and may be filled again and again. */
struct pk_member_calls {
	struct pk_member_call *list; /* by start */
	size_t count, capacity;
	bool has_untold_groups;
	struct pk_buf stored;
	struct pk_launch *launches; /* of the trace at hand, by correlation */
	size_t launch_count, launch_capacity;
};

/* Fills job->members. Returns 0 or -ENOMEM. */
int pk_job_list_members(struct pk_job *job);
int pk_member_load(struct pk_job *job, const struct pk_member *member,
		   struct pk_member_calls *calls, struct pk_error *err);
void pk_member_calls_free(struct pk_member_calls *calls);

/* Times stay so far within their type that sums and differences of a few need no check. */
static inline int64_t pk_job_clamp(pk_wide time)
{
	const int64_t most = INT64_MAX / 32;

	return (int64_t)PK_MAX(PK_MIN(time, most), -most);
}

/* A time of the trace's source, from the member's origin. */
static inline int64_t pk_member_time(const struct pk_member *member, size_t trace, int64_t time)
{
	const struct pk_member_trace *own = &member->traces[trace];

	return pk_job_clamp((pk_wide)own->plan->found->source->base_ns + own->correction_before +
			    time - member->origin);
}

/* Such a time as the first member of the island would have read it. */
static inline int64_t pk_island_time(const struct pk_member *member, size_t trace, int64_t time)
{
	const struct pk_clock_estimate *clock = &member->traces[trace].clock;

	return pk_job_clamp(clock->offset + time + pk_drift_at(clock->drift, time));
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
