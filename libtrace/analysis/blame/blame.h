/* SPDX-License-Identifier: MIT */
/*
 * Who keeps whom waiting, and what a fix would gain. docs/blame.md tells the method.
 *
 * pk_blame_open() finds the ranks and the figures. It needs no names, so --align gets the same ones
 * as a summary does. pk_blame_explain() adds the causes.
 */
#pragma once

#include "libtrace/analysis/findings.h"
#include "libtrace/plan/job/job.h"

struct pk_blame;

struct pk_straggler {
	const struct pk_member *member;
	struct pk_summary_straggler told; /* without rank_index and command */
};

/* What the blame of one job adds to its findings. It is lent until the blame is freed. */
struct pk_blamed {
	struct pk_straggler *stragglers; /* the costliest first */
	size_t straggler_count;
	/*
	 * Of the mean step, what looks like a transfer on all ranks but is none: the wait for an
	 * absent rank, the time in calls that do not match, and waits in a send that stays open.
	 */
	int64_t false_transfer_ns;
};

/*
 * Call it after any cut. It sets what the members and the inputs say of waits and stragglers. *out
 * is NULL if the plan has no job; free it whether or not this succeeds.
 */
int pk_blame_open(struct pk_plan *plan, struct pk_blame **out, struct pk_error *err);
/*
 * Once for each of the separate jobs. Adds the findings that set ranks apart, and the doubts
 * ranks_absent, few_steps and unknown_collective. findings owns the stragglers' texts.
 */
int pk_blame_explain(struct pk_blame *blame, size_t job, int64_t mean_step_ns,
		     struct pk_findings *findings, struct pk_blamed *out, struct pk_error *err);
void pk_blame_free(struct pk_blame *blame); /* accepts NULL */
