/* SPDX-License-Identifier: MIT */
/*
 * Matching goes from the surest to the least sure. Calls that ranks leave together give the clocks,
 * and with those the other calls find their partners.
 */
#include "libtrace/plan/job/match.h"

#include <stdlib.h>

#include "libtrace/plan/job/guesses.h"
#include "libtrace/plan/job/islands.h"
#include "libtrace/plan/job/job_list.h"
#include "libtrace/plan/job/mismatches.h"
#include "libtrace/plan/job/pairing.h"
#include "libtrace/plan/job/pipelines.h"
#include "libtrace/plan/job/told.h"
#include "libtrace/plan/job/untold.h"

/* The fewest ranks that form two groups, and the part of the calls that may be paired wrongly. */
#define LEAST_MESH 4
#define IMPOSSIBLE_SHARE 32

/* The reference has no estimate. Its matches are the calls by which others may be measured. */
static void count_reference_matches(struct pk_job *job)
{
	const struct pk_member *reference = job->reference;
	uint64_t count = 0;

	for (size_t i = 0; i < reference->call_count; i++)
		count += reference->shared[i] != PK_UNPAIRED &&
			 (job->calls[reference->shared[i]].members > 1 || job->member_count == 1);
	for (size_t i = 0; i < reference->trace_count; i++)
		reference->traces[i].clock.matches = count;
}

static int find_jobs_and_clocks(struct pk_job *job, struct pk_error *err)
{
	struct pk_separation why = { 0 };
	int r;

	if (pk_job_list_members(job) < 0 || pk_separate_jobs(job, &why) < 0)
		return pk_fail_nomem(err);
	r = pk_grow_islands(job, err);
	if (r < 0)
		return r;
	if (pk_separate_jobs_further(job, &why) < 0 || pk_list_jobs(job, &why) < 0)
		return pk_fail_nomem(err);
	if (!job->reference)
		return 0;
	count_reference_matches(job);
	for (size_t i = 0; i < job->member_count; i++)
		if (job->members[i].job != job->reference->job)
			job->members[i].obstacle = PK_OTHER_JOB;
	return 0;
}

static int pair_leftovers(struct pk_leftovers *leftovers, struct pk_error *err)
{
	struct pk_groups groups = { 0 };
	int r = pk_groups_read(leftovers->job, &groups, err);

	if (r == 0 &&
	    (pk_guess_clocks(leftovers, &groups) < 0 || pk_pair_told(leftovers) < 0 ||
	     pk_pair_untold(leftovers, &groups) < 0 || pk_pair_pipelines(leftovers, &groups) < 0))
		r = pk_fail_nomem(err);
	pk_groups_free(&groups);
	return r;
}

static int pair_the_rest(struct pk_job *job, struct pk_error *err)
{
	struct pk_leftovers leftovers = { .job = job };
	int r = pk_job_drop_calls(job, 2) < 0 ? pk_fail_nomem(err)
					      : pk_leftovers_load(&leftovers, err);

	if (r == 0 && leftovers.count)
		r = pair_leftovers(&leftovers, err);
	pk_leftovers_free(&leftovers);
	if (r == 0)
		r = pk_find_mismatches(job, err);
	return r == 0 && pk_job_drop_calls(job, 1) < 0 ? pk_fail_nomem(err) : r;
}

static void add_slice(struct pk_job *job, struct pk_shared_call *shared,
		      const struct pk_member *member, const struct pk_member_call *call)
{
	const struct pk_step *step = pk_step_of(member, call);
	int64_t start = pk_island_time(member, call->trace, call->time.start);

	if (shared->shortest == INT64_MAX) {
		shared->step = step ? step->number : -1;
		shared->operation = (uint16_t)pk_job_series(job, shared->series).operation;
	}
	shared->shortest = PK_MIN(shared->shortest, call->time.end - call->time.start);
	shared->earliest_start = PK_MIN(shared->earliest_start, start);
	shared->last_start = PK_MAX(shared->last_start, start);
	shared->first_end =
		PK_MIN(shared->first_end, pk_island_time(member, call->trace, call->time.end));
	shared->bytes = PK_MAX(shared->bytes, call->bytes);
	shared->stated_members = PK_MAX(shared->stated_members, (uint32_t)call->members);
}

/* A call without a partner gets a shared call of its own. */
static int add_slices(struct pk_job *job, uint32_t number, const struct pk_member_calls *calls)
{
	const struct pk_member *member = &job->members[number];

	for (uint32_t i = 0; i < calls->count; i++) {
		if (member->shared[i] == PK_UNPAIRED &&
		    pk_member_call_alone(job, number, i, &calls->list[i]) < 0)
			return -ENOMEM;
		add_slice(job, &job->calls[member->shared[i]], member, &calls->list[i]);
	}
	return 0;
}

static int describe_calls(struct pk_job *job, struct pk_error *err)
{
	struct pk_member_calls calls = { 0 };
	int r = 0;

	for (uint32_t i = 0; r == 0 && i < job->member_count; i++) {
		r = pk_member_load(job, &job->members[i], &calls, err);
		if (r == 0 && add_slices(job, i, &calls) < 0)
			r = pk_fail_nomem(err);
	}
	pk_member_calls_free(&calls);
	return r;
}

static int match(struct pk_plan *plan, bool hides_groups, struct pk_error *err)
{
	struct pk_job *job = calloc(1, sizeof(*job));
	int r;

	if (!job)
		return pk_fail_nomem(err);
	plan->job = job;
	job->plan = plan;
	job->hides_groups = hides_groups;
	r = find_jobs_and_clocks(job, err);
	if (r == 0 && job->participant_count > 1)
		r = pair_the_rest(job, err);
	return r < 0 ? r : describe_calls(job, err);
}

/* Nobody leaves an all-reduce before all have come. Where many seem to, they were in several. */
static bool hides_groups(const struct pk_job *job)
{
	size_t calls = 0, impossible = 0;

	for (size_t i = 0; i < job->member_count; i++)
		if (job->members[i].traces->plan->found->group_count)
			return false;
	for (size_t i = 0; i < job->call_count; i++) {
		const struct pk_shared_call *call = &job->calls[i];
		struct pk_series series = pk_job_series(job, call->series);

		if (call->members < LEAST_MESH || call->operation >= PK_ALL_TO_ALL ||
		    series.group || pk_ends_loosely(series.library))
			continue;
		calls++;
		impossible += call->first_end + PK_SAME_END_NS < call->last_start;
	}
	return impossible > PK_MAX(calls / IMPOSSIBLE_SHARE, 1);
}

int pk_job_match(struct pk_plan *plan, struct pk_error *err)
{
	int r = match(plan, false, err);

	if (r < 0 || !hides_groups(plan->job))
		return r;
	pk_job_free(plan->job);
	plan->job = NULL;
	return match(plan, true, err);
}
