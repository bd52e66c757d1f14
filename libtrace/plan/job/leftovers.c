/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/job/leftovers.h"

#include <stdlib.h>

static int add_leftover(struct pk_leftovers *all, uint32_t number,
			const struct pk_member_call *call, uint32_t place, int32_t slot)
{
	const struct pk_member *member = &all->job->members[number];
	ssize_t series = pk_told_series(all->job, member, call);

	if (series < 0 || PK_GROW(all->list, all->capacity, all->count + 1) < 0)
		return -ENOMEM;
	all->firsts[call->participant + 1]++;
	all->list[all->count++] = (struct pk_leftover){
		.time = { pk_island_time(member, call->trace, call->time.start),
			  pk_island_time(member, call->trace, call->time.end) },
		.bytes = call->bytes,
		.id = call->id,
		.step = pk_common_step_of(member, call),
		.member = number,
		.participant = call->participant,
		.place = place,
		.series = (uint32_t)series,
		.stream = call->device < 0 ? 0 : call->track + 1,
		.slot = call->step < 0 ? -1 : slot,
		.peer = call->peer,
		.library = (uint8_t)call->library,
		.operation = (uint8_t)call->operation,
		.names_partners = pk_names_partners(member, call),
	};
	return 0;
}

/* MPI_Wait and the like complete any requests of their rank, and are no one call of several. */
static bool can_have_partners(const struct pk_member_call *call)
{
	return call->library != PK_MPI || call->operation != PK_UNKNOWN_OPERATION;
}

static int add_leftovers(struct pk_leftovers *all, uint32_t member,
			 const struct pk_member_calls *calls)
{
	int32_t slot = 0;

	for (uint32_t i = 0; i < calls->count; i++) {
		const struct pk_member_call *call = &calls->list[i];
		bool is_same_step = i && call->participant == call[-1].participant &&
				    call->trace == call[-1].trace && call->step == call[-1].step;

		slot = is_same_step ? slot + (slot < INT32_MAX) : 0;
		if (call->shared == PK_UNPAIRED && can_have_partners(call) &&
		    add_leftover(all, member, call, i, slot) < 0)
			return -ENOMEM;
	}
	return 0;
}

static bool has_leftovers(const struct pk_member *member)
{
	for (size_t i = 0; i < member->call_count; i++)
		if (member->shared[i] == PK_UNPAIRED)
			return true;
	return false;
}

int pk_leftovers_load(struct pk_leftovers *all, struct pk_error *err)
{
	const struct pk_job *job = all->job;
	struct pk_member_calls calls = { 0 };
	int r = 0;

	all->firsts = calloc(job->participant_count + 1, sizeof(*all->firsts));
	if (!all->firsts)
		return pk_fail_nomem(err);
	for (uint32_t i = 0; r == 0 && i < job->member_count; i++) {
		if (!has_leftovers(&job->members[i]))
			continue;
		r = pk_progress(&job->plan->env->hooks, "matching", 0, 0, err);
		if (r == 0)
			r = pk_member_load(job, &job->members[i], &calls, err);
		if (r == 0 && add_leftovers(all, i, &calls) < 0)
			r = pk_fail_nomem(err);
	}
	for (size_t i = 0; i < job->participant_count; i++)
		all->firsts[i + 1] += all->firsts[i];
	pk_member_calls_free(&calls);
	return r;
}

void pk_leftovers_free(struct pk_leftovers *all)
{
	free(all->list);
	free(all->firsts);
}

int pk_leftovers_unite(struct pk_leftovers *all, struct pk_leftover *const *calls, size_t count,
		       uint32_t series)
{
	ssize_t shared = pk_job_add_call(all->job, series);

	if (shared < 0)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		pk_job_take_part(all->job, calls[i]->member, calls[i]->place, (uint32_t)shared);
	return 0;
}

void pk_leftovers_shift(struct pk_leftovers *all, const struct pk_member *member, int64_t shift)
{
	const size_t *firsts = &all->firsts[member->first_participant];

	for (size_t i = 0; i < member->trace_count; i++)
		member->traces[i].clock.offset += shift;
	for (size_t i = firsts[0]; i < firsts[member->participant_count]; i++)
		all->list[i].time =
			(struct pk_interval){ pk_job_clamp(all->list[i].time.start + shift),
					      pk_job_clamp(all->list[i].time.end + shift) };
}

size_t pk_leftovers_until(const struct pk_leftovers *all, uint32_t participant, int64_t time)
{
	size_t low = all->firsts[participant], high = all->firsts[participant + 1];

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all->list[middle].time.start <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
