/* SPDX-License-Identifier: MIT */
/* Chooses the rank to hold a straggler against: the sound one that it meets most often. */
#include <stdlib.h>

#include "libtrace/plan/job/members.h"
#include "libtrace/summary/making.h"

struct search {
	struct pk_job *job;
	struct pk_member_calls calls;
	const struct pk_member **holders; /* for each shared call, the first sound member in it */
	size_t *votes;			  /* for each member */
	const struct pk_member *any_sound;
};

static bool is_sound(const struct pk_member *member)
{
	return member->was_compared && !member->is_straggler;
}

static void find_holders(struct search *search)
{
	for (size_t i = search->job->member_count; i--;) {
		const struct pk_member *member = &search->job->members[i];

		if (!is_sound(member))
			continue;
		search->any_sound = member;
		for (size_t k = 0; member->shared && k < member->call_count; k++)
			if (member->shared[k] != PK_UNPAIRED)
				search->holders[member->shared[k]] = member;
	}
}

/* The other end of a send is another stage of a pipeline, and does other work. */
static const struct pk_member *holder_of(const struct search *search,
					 const struct pk_member *member, size_t place)
{
	uint32_t shared = member->shared ? member->shared[place] : PK_UNPAIRED;

	if (shared == PK_UNPAIRED || (search->calls.list[place].operation >= PK_SEND &&
				      search->job->calls[shared].members <= 2))
		return NULL;
	return search->holders[shared];
}

static const struct pk_member *elect(const struct search *search, const struct pk_member *member)
{
	const struct pk_member *members = search->job->members, *best = search->any_sound, *holder;
	size_t most = 0;

	for (size_t i = 0; i < search->calls.count; i++) {
		holder = holder_of(search, member, i);
		if (holder && ++search->votes[holder - members] > most) {
			most++;
			best = holder;
		}
	}
	for (size_t i = 0; i < search->calls.count; i++)
		if ((holder = holder_of(search, member, i)))
			search->votes[holder - members] = 0;
	return best;
}

int pk_find_peers(struct pk_job *job, struct pk_case *cases, size_t count, struct pk_error *err)
{
	struct search search = {
		.job = job,
		.holders = calloc(job->call_count + 1, sizeof(const struct pk_member *)),
		.votes = calloc(job->member_count + 1, sizeof(*search.votes)),
	};
	int r = 0;

	if (search.holders && search.votes)
		find_holders(&search);
	else
		r = pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < count; i++) {
		r = pk_member_load(job, cases[i].member, &search.calls, err);
		if (r == 0)
			cases[i].peer = elect(&search, cases[i].member);
	}
	pk_member_calls_free(&search.calls);
	free(search.holders);
	free(search.votes);
	return r;
}
