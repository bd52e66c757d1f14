/* SPDX-License-Identifier: MIT */
/* Tells which members form one job. Functions return 0 or -ENOMEM, unless they say otherwise. */
#pragma once

#include "libtrace/plan/job/job.h"

/* Recordings that lie further apart are of one run only if their calls prove it. */
#define PK_FAR_APART_NS (60 * (int64_t)PK_BILLION)

/* What showed that there are several jobs. A zeroed one is nothing. */
struct pk_separation {
	bool by_world_size, by_rank;
	int64_t by_gap_ns;
};

/* --align collectives asks to lay all inputs over each other, whatever runs they are of. */
static inline bool pk_takes_all_for_one_job(const struct pk_job *job)
{
	return job->plan->env->opts.align == PK_MERGE_ALIGN_COLLECTIVES;
}

/* Before calls are paired: sets each member's job, and job_count. */
int pk_separate_jobs(struct pk_job *job, struct pk_separation *why);
/* Once the islands are known. */
int pk_separate_jobs_further(struct pk_job *job, struct pk_separation *why);
/* Returns for each member a number that those of its job and rank share, or NULL. */
uint32_t *pk_number_ranks(const struct pk_job *job);
