/* SPDX-License-Identifier: MIT */
/* Weighs one member's calls against those that are known on an island. */
#pragma once

#include "libtrace/plan/job/fit.h"
#include "libtrace/plan/job/members.h"
#include "libtrace/plan/job/pairing.h"

/* The calls of a series that the island's members have had so far. Their numbers are shared calls.
 */
struct pk_known_calls {
	struct pk_run run; /* on the island's clock */
	size_t capacity;
	size_t prepended;     /* how many were put before the first so far */
	int64_t noise, doubt; /* of the clocks that gave them */
};

/* A participant's calls of one series. Their numbers are places in the member's list. */
struct pk_own_run {
	struct pk_run run;
	uint32_t series;
	uint32_t channel; /* the caller's number for that series in the member's job */
	size_t prepended; /* to the known calls, when these were paired with them */
	enum pk_pairing pairing;
	bool ends_agree, is_evidence;
};

/* A zeroed one is empty, and may be filled again and again. */
struct pk_evidence {
	struct pk_member_calls calls;
	struct pk_own_run *runs;
	size_t run_count;
	struct pk_run_call *run_calls;
	struct pk_match *matches;
	size_t match_count;
	int64_t *scratch;
	size_t capacity;  /* of those four arrays */
	bool needs_proof; /* the user has not said that all inputs are to be aligned */
	bool has_twin;	  /* another member of its job has its rank; the caller sets these two */
};

/* Loads the member's calls, and splits those that may tell of clocks into runs. */
int pk_evidence_load(struct pk_evidence *evidence, struct pk_job *job,
		     const struct pk_member *member, struct pk_error *err);
/*
 * Pairs the runs with known, which has an entry for each channel. origin is where the island's
 * clock reads 0. Returns 1 and sets the clock of each of the member's traces, or 0 and notes the
 * member's obstacle; or -ENOMEM.
 */
int pk_evidence_weigh(struct pk_evidence *evidence, const struct pk_known_calls *known,
		      struct pk_member *member, pk_wide origin);
void pk_evidence_free(struct pk_evidence *evidence);
