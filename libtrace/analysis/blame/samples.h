/* SPDX-License-Identifier: MIT */
/* Which ranks stand clear of the spread among their peers and their steps. */
#pragma once

#include "libtrace/analysis/blame/graph.h"

/* A difference is no chance from so many standard errors on. */
#define PK_CLEAR_ERRORS 5
/* It takes this part of the ranks to show what is usual. */
#define PK_LEAST_SOUND_SHARE 8

/* A time that one rank needs in one round. */
struct pk_sample {
	struct pk_round *round;
	uint64_t group; /* the samples with the same should be equal */
	int64_t value;
	int64_t excess;
	bool has_peers;
	bool is_slow; /* its rank stands clear, and it counts towards that */
};

/* A zeroed one is empty. Add samples in the order of their rounds, then group them. */
struct pk_samples {
	struct pk_sample *list;
	size_t count, capacity;
	struct pk_sample **order; /* by group, then by value; only those that have peers */
	size_t order_count;
};

struct pk_sample_group {
	struct pk_sample **samples;
	size_t count;
};

/* What it takes to stand clear. */
struct pk_bar {
	int64_t least;	     /* of a round, however steady the times are */
	bool may_be_of_most; /* or else no more than half the ranks are slow */
};

/* These return 0 or -ENOMEM. */
int pk_samples_add(struct pk_samples *samples, struct pk_round *round, uint64_t group,
		   int64_t value);
int pk_samples_group(struct pk_samples *samples);
/* slow_ranks.c: marks all samples of the ranks that are slow as a rule. */
int pk_mark_slow_ranks(struct pk_graph *graph, struct pk_samples *samples, struct pk_bar bar);
/* stalls.c: marks the samples in which a rank stalls, unless the ranks take turns at that. */
int pk_mark_stalls(const struct pk_graph *graph, struct pk_samples *samples);
void pk_samples_free(struct pk_samples *samples);

/* Start with a zeroed group. Returns false after the last. */
bool pk_next_group(const struct pk_samples *samples, struct pk_sample_group *group);
/* The lower median of those that are not slow; NULL if all are. */
struct pk_sample *pk_usual_sample(struct pk_sample_group group);

static inline bool pk_is_evidence(const struct pk_sample *sample)
{
	return sample->has_peers && !sample->round->is_partial;
}

/* By how much ranks may differ by chance, if only so many steps were recorded. */
static inline int64_t pk_chance_in(const struct pk_graph *graph, double steps)
{
	return (int64_t)((double)graph->usual_own / 8 / steps);
}
