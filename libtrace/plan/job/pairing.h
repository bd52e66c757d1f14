/* SPDX-License-Identifier: MIT */
/* Tells which calls of two runs of one series are the same call, whatever their clocks say. */
#pragma once

#include "libtrace/plan/job/job.h"

struct pk_run_call {
	int64_t end;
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
	int64_t loosest;    /* gaps that differ by more prove nothing */
	int64_t usual_lead; /* their end less ours, if the clocks agree */
};

/* Sets each partner of ours, and returns an enum pk_pairing or -ENOMEM. */
int pk_pair(struct pk_run ours, struct pk_run theirs, const struct pk_pairing_terms *terms);
/* For runs on one clock: pairs the calls that end within tolerance. */
void pk_pair_by_time(struct pk_run ours, struct pk_run theirs, int64_t tolerance);
