/* SPDX-License-Identifier: MIT */
/* Times summed by what they are and by a name: first for one trace, then for the whole job. */
#pragma once

#include "common/names.h"
#include "libtrace/analysis/summary.h"

#define PK_FINDING_KINDS (PK_FINDING_MISMATCH + 1)
/* How much steps differ is judged by so many of each trace's first. */
#define PK_SAMPLED_STEPS 16

enum pk_sum_kind {
	PK_SUM_KERNEL,
	PK_SUM_OPERATOR,
	PK_SUM_SYNC_FRAME, /* the user's function around a sync */
	PK_SUM_LOSS,	   /* plus a finding's kind: the slices that show it */
};

/* Time in the steps that count. */
struct pk_step_sum {
	uint64_t calls;
	int64_t ns;
	int64_t samples[PK_SAMPLED_STEPS];
};

struct pk_named_sum {
	uint64_t calls; /* these two also outside those steps */
	int64_t ns;
	int64_t copy_ns, transfer_ns; /* parts of ns */
	uint64_t last_caller;	      /* plus one */
	bool has_operator;	      /* it is not only named after a launch */
	struct pk_step_sum in_steps;
	struct pk_longest {
		int64_t ns, step; /* a step's number */
	} longest;		  /* of a loss, its longest stretch */
};

/* A zeroed one is empty. A key is a byte of kind, and then a trace's number of a text, or a name.
 */
struct pk_sums {
	struct pk_names keys;
	struct pk_named_sum *list;
	size_t capacity;
};

/* Lent until the next call; NULL for lack of memory. */
struct pk_named_sum *pk_sum_of_text(struct pk_sums *sums, unsigned kind, uint32_t text);
/* Adds sums by text to those by name. Returns 0 or -ENOMEM. */
int pk_sums_share(struct pk_sums *by_name, const struct pk_sums *by_text, const char *const *texts);
/* The name of one of the sums by name if it is of that kind, or NULL. */
const char *pk_sum_name(const struct pk_sums *by_name, size_t index, unsigned kind);
/* Takes a name as the function above or below gave it. */
const struct pk_named_sum *pk_sum_named(const struct pk_sums *by_name, const char *name);
/* Gives the names of that kind with the most time in steps, the largest first, and their number. */
size_t pk_largest_sums(const struct pk_sums *by_name, unsigned kind, const char **names,
		       int64_t *times, size_t most);
void pk_sums_free(struct pk_sums *sums);

/* step is a place among its trace's steps that count. */
static inline void pk_step_sum_add(struct pk_step_sum *sum, size_t step, uint64_t calls, int64_t ns)
{
	sum->calls += calls;
	sum->ns = pk_sum(sum->ns, ns);
	if (step < PK_SAMPLED_STEPS)
		sum->samples[step] = pk_sum(sum->samples[step], ns);
}

static inline void pk_keep_longest(struct pk_longest *longest, struct pk_longest other)
{
	if (other.ns > longest->ns || (other.ns == longest->ns && other.step < longest->step))
		*longest = other;
}

/* The median absolute deviation. It changes the values. */
int64_t pk_deviation(int64_t *values, size_t count);
/* That of a mean device's time in a step. devices has as its times how many were in each step. */
int64_t pk_step_noise(const struct pk_step_sum *sum, const struct pk_step_sum *devices);
