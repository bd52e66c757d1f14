/* SPDX-License-Identifier: MIT */
/* What the files of the summary share. */
#pragma once

#include "libtrace/analysis/summary.h"
#include "libtrace/plan/job/job.h"
#include "libtrace/summary/stage.h"

/* What one trace's devices did. It owns their names. */
struct pk_trace_work {
	struct pk_summary_device *devices;
	size_t device_count, device_capacity;
	int64_t *step_compute; /* for each of its steps; NULL if it computed in none */
};

/* How a straggler differs from its peer. */
struct pk_case {
	const struct pk_member *member, *peer; /* the second may be NULL */
	bool has_device;
	char *slice; /* may be NULL */
	int64_t slice_ns, peers_slice_ns;
	enum pk_summary_cause cause;
};

static inline bool pk_step_is_kept(const struct pk_trace_plan *trace, size_t step)
{
	return trace->info.included && (!trace->kept_steps || trace->kept_steps[step]);
}

/* totals.c: returns the name's number or -ENOMEM. The name is still escaped. */
ssize_t pk_totals_add(struct pk_totals *totals, const char *name, struct pk_total more);
/* Sets the summary's kernels and categories from its totals. Returns 0 or -ENOMEM. */
int pk_rank_totals(struct pk_summary *summary);

/* tally.c: fills the summary's totals, and work, which has an entry for each trace of the job. */
int pk_tally(const struct pk_plan *plan, struct pk_summary *summary, struct pk_trace_work *work,
	     struct pk_error *err);

/* peers.c: gives each case a rank that does the same work and is no straggler, if there is one. */
int pk_find_peers(struct pk_job *job, struct pk_case *cases, size_t count, struct pk_error *err);
/* causes.c: fills in the rest of each case. */
int pk_find_causes(const struct pk_job *job, struct pk_case *cases, size_t count,
		   struct pk_error *err);

/* words.c */
void pk_add_member_label(struct pk_buf *text, const struct pk_member *member);
/* These return 0 or -ENOMEM. The first needs the steps, and the second the stragglers too. */
int pk_describe_straggler(struct pk_summary *summary, const struct pk_case *found,
			  struct pk_summary_straggler *straggler);
int pk_describe_job(const struct pk_plan *plan, struct pk_summary *summary);
