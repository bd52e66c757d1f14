/* SPDX-License-Identifier: MIT */
/*
 * A job does not outlive a mismatch, so only each participant's last call is looked at. Those that
 * come out of one shared call must go into the same next call of that group.
 */
#include "libtrace/plan/job/mismatches.h"

#include <stdlib.h>

#include "libtrace/plan/job/members.h"

/* Where nothing is known of groups, only a hang shows that two calls were meant to be one. */
#define LEAST_HANG_NS PK_BILLION

struct ending {
	uint32_t before;  /* the shared call before the last */
	uint32_t members; /* of the last */
	uint32_t member, place;
	struct pk_member_call call; /* on the job's clock */
};

struct endings {
	struct ending *list;
	size_t count, capacity;
};

static uint32_t members_of(const struct pk_job *job, uint32_t shared)
{
	return shared == PK_UNPAIRED ? 1 : job->calls[shared].members;
}

static bool ends_with_fewer(const struct pk_job *job, const struct pk_participant *participant)
{
	const uint32_t *end = job->members[participant->member].shared + participant->first_call +
			      participant->call_count;

	return participant->call_count > 1 && members_of(job, end[-1]) < members_of(job, end[-2]);
}

static bool is_of_known_group(const struct pk_member *member, const struct pk_member_call *call)
{
	int64_t groups = member->traces[call->trace].plan->found->group_count;

	if (pk_is_send_or_receive(call->operation) || call->operation == PK_SEND_OR_RECEIVE)
		return false;
	return call->group || groups == 1 || call->time.end - call->time.start >= LEAST_HANG_NS;
}

static int add_ending(const struct pk_job *job, const struct pk_participant *participant,
		      const struct pk_member_calls *calls, struct endings *endings)
{
	const struct pk_member *member = &job->members[participant->member];
	uint32_t place = participant->first_call + participant->call_count - 1;
	struct pk_member_call call = calls->list[place];

	if (!is_of_known_group(member, &call))
		return 0;
	if (PK_GROW(endings->list, endings->capacity, endings->count + 1) < 0)
		return -ENOMEM;
	call.time = (struct pk_interval){ pk_island_time(member, call.trace, call.time.start),
					  pk_island_time(member, call.trace, call.time.end) };
	endings->list[endings->count++] =
		(struct ending){ member->shared[place - 1], members_of(job, call.shared),
				 participant->member, place, call };
	return 0;
}

static int list_endings(const struct pk_job *job, struct endings *endings, struct pk_error *err)
{
	const struct pk_member *loaded = NULL;
	struct pk_member_calls calls = { 0 };
	int r = 0;

	for (size_t i = 0; r == 0 && i < job->participant_count; i++) {
		const struct pk_participant *participant = &job->participants[i];

		if (!ends_with_fewer(job, participant))
			continue;
		if (loaded != &job->members[participant->member]) {
			loaded = &job->members[participant->member];
			r = pk_member_load(job, loaded, &calls, err);
		}
		if (r == 0 && add_ending(job, participant, &calls, endings) < 0)
			r = pk_fail_nomem(err);
	}
	pk_member_calls_free(&calls);
	return r;
}

/* The call that most of them make comes first. */
static int by_call_before(const void *a, const void *b)
{
	const struct ending *left = a, *right = b;
	int order = PK_COMPARE(left->before, right->before);

	order = order ? order : PK_COMPARE(right->members, left->members);
	return order ? order : PK_COMPARE(left->call.participant, right->call.participant);
}

static bool is_in_place_of(const struct pk_member_call *odd, const struct pk_member_call *usual)
{
	return odd->operation != usual->operation && odd->group == usual->group &&
	       odd->library == usual->library && odd->id == usual->id &&
	       odd->time.start <= usual->time.end && usual->time.start <= odd->time.end;
}

static int join(struct pk_job *job, const struct ending *odd, const struct ending *usual)
{
	const struct pk_member *member = &job->members[usual->member];

	if (member->shared[usual->place] == PK_UNPAIRED &&
	    pk_member_call_alone(job, usual->member, usual->place, &usual->call) < 0)
		return -ENOMEM;
	pk_job_take_part(job, odd->member, odd->place, member->shared[usual->place]);
	job->calls[member->shared[usual->place]].is_mismatched = true;
	return 0;
}

int pk_find_mismatches(struct pk_job *job, struct pk_error *err)
{
	struct endings endings = { 0 };
	int r = list_endings(job, &endings, err);

	pk_sort_if_needed(endings.list, endings.count, sizeof(*endings.list), by_call_before);
	for (size_t i = 0, first = 0; r == 0 && i < endings.count; i++) {
		const struct ending *usual;

		first = endings.list[i].before == endings.list[first].before ? first : i;
		usual = &endings.list[first];
		if (is_in_place_of(&endings.list[i].call, &usual->call) &&
		    join(job, &endings.list[i], usual) < 0)
			r = pk_fail_nomem(err);
	}
	free(endings.list);
	return r;
}
