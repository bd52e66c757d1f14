/* SPDX-License-Identifier: MIT */
/*
 * The calls that have no partner once the clocks are measured. Each way to pair them takes what the
 * ones before have left. A wrong pair is worse than none.
 */
#pragma once

#include "libtrace/plan/job/members.h"

struct pk_leftover {
	struct pk_interval time; /* on the job's clock */
	int64_t bytes;
	uint64_t id, step; /* PK_NO_ID where every rank need not have the same */
	uint32_t member, participant, place;
	uint32_t series; /* as far as the call tells */
	uint32_t stream; /* 0 on a host, whose threads take turns at the calls of a group */
	int32_t slot; /* how many calls its participant made before in its step; -1 without steps */
	int32_t peer;
	uint8_t library, operation;
	bool names_partners;
};

struct pk_leftovers {
	struct pk_job *job;
	struct pk_leftover *list; /* by participant, and then by start */
	size_t count, capacity;
	size_t *firsts; /* for each participant and one more: where its calls start in the list */
};

/* Set job and zero the rest. Free them whether or not this succeeds. */
int pk_leftovers_load(struct pk_leftovers *all, struct pk_error *err);
void pk_leftovers_free(struct pk_leftovers *all);

/* Makes one shared call of these. Returns 0 or -ENOMEM. */
int pk_leftovers_unite(struct pk_leftovers *all, struct pk_leftover *const *calls, size_t count,
		       uint32_t series);
/* Adds to the clock of the member, and to the times of its leftovers. */
void pk_leftovers_shift(struct pk_leftovers *all, const struct pk_member *member, int64_t shift);
/* The place in the list after the participant's last call that starts at or before that time. */
size_t pk_leftovers_until(const struct pk_leftovers *all, uint32_t participant, int64_t time);

static inline bool pk_is_left_over(const struct pk_leftovers *all, const struct pk_leftover *call)
{
	return all->job->members[call->member].shared[call->place] == PK_UNPAIRED;
}

/* By how much the call's clock may be off. */
static inline int64_t pk_leftover_noise(const struct pk_leftovers *all,
					const struct pk_leftover *call)
{
	return all->job->members[call->member].traces->clock.noise;
}

/* A kernel that sends or receives may involve any part of its group. */
static inline bool pk_lacks_partners(const struct pk_leftover *call)
{
	return call->operation == PK_SEND_OR_RECEIVE ||
	       (!call->names_partners && !pk_is_send_or_receive(call->operation));
}

static inline bool pk_sizes_agree(const struct pk_leftover *a, const struct pk_leftover *b)
{
	return a->bytes < 0 || b->bytes < 0 || a->bytes == b->bytes;
}

/* To go by all but their times. */
static inline bool pk_may_be_one_call(const struct pk_leftover *a, const struct pk_leftover *b)
{
	return a->series == b->series &&
	       (a->step == b->step || a->step == PK_NO_ID || b->step == PK_NO_ID) &&
	       (a->operation >= PK_ALL_TO_ALL || pk_sizes_agree(a, b));
}
