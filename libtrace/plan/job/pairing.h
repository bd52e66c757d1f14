/* SPDX-License-Identifier: MIT */
/* Tells which calls of two runs of one series are the same call, whatever their clocks say. */
#pragma once

#include "libtrace/plan/job/members.h"

/* How far apart the ends of one call may be, beyond the clocks' noise. */
#define PK_SAME_END_NS 100000
/* The median distance within which ranks leave a call: on a device, and on a busy host. */
#define PK_TIGHT_SPREAD_NS 50000
#define PK_BUSY_SPREAD_NS 1000000

static inline int64_t pk_usual_spread(unsigned library)
{
	return pk_ends_loosely(library) ? PK_BUSY_SPREAD_NS : PK_TIGHT_SPREAD_NS;
}

struct pk_run_call {
	int64_t start, end;
	uint64_t id, step; /* PK_NO_ID where every rank need not have the same */
	uint32_t number;   /* the caller's */
	uint32_t partner;  /* of ours: a place in theirs, or PK_UNPAIRED */
};

/* In the order of their starts. */
struct pk_run {
	struct pk_run_call *calls;
	size_t count;
};

enum pk_pairing {
	PK_NOTHING_SHARED, /* ids or steps show that they are different calls */
	PK_NO_CLEAR_PAIRING,
	PK_PAIRED_BY_ORDER,  /* equal counts, and nothing speaks against it */
	PK_PAIRED_BY_CLOCKS, /* the same, and the clocks as they are agree with it */
	PK_PAIRED_SURELY,
};

struct pk_pairing_terms {
	bool ends_loosely;  /* see pk_ends_loosely() */
	int64_t usual_lead; /* their end less ours, if the clocks agree */
	int64_t recorded;   /* how long our files last */
};

/* Sets each partner of ours, and returns an enum pk_pairing or -ENOMEM. */
int pk_pair(struct pk_run ours, struct pk_run theirs, const struct pk_pairing_terms *terms);

/* For runs on one clock: pairs the calls that end within tolerance, and returns how many. */
size_t pk_pair_by_time(struct pk_run ours, struct pk_run theirs, int64_t tolerance);
/* For runs on one clock that are mostly paired: pairs the calls between, whatever their ends. */
void pk_pair_the_rest(struct pk_run ours, struct pk_run theirs, int64_t tolerance);

static inline struct pk_run_call pk_run_call_of(const struct pk_member *member,
						const struct pk_member_call *call, uint32_t number)
{
	return (struct pk_run_call){ call->time.start, call->time.end,
				     call->id,	       pk_common_step_of(member, call),
				     number,	       PK_UNPAIRED };
}
