/* SPDX-License-Identifier: MIT */
/* Finds the pairs of traces that could be one recording, without reading their events. */
#pragma once

#include "common/dir.h"
#include "libtrace/model/file_names.h"
#include "libtrace/survey/same_events.h"

struct pk_candidate {
	struct pk_compared place;
	struct pk_trace *trace;
	unsigned standing; /* the lower stays */
	uint64_t slices;
	size_t turn; /* in the order of preference */
	size_t first_clue;
	const struct pk_candidate *last_rival; /* with which it has been compared */
	bool is_repeat;
};

/* A zeroed one is empty. Free list when done. */
struct pk_clues {
	struct pk_clue *list;
	size_t count, capacity;
	bool failed;
};

/* The candidates lie source by source, and have their turns. Returns 0 or -ENOMEM. */
int pk_clues_gather(struct pk_clues *clues, struct pk_candidate *candidates, size_t count);

typedef int (*pk_pair_fn)(const struct pk_env *env, struct pk_candidate *own,
			  struct pk_candidate *other, struct pk_error *err);
/* Visits each candidate of an earlier turn that a clue leads to, until visit returns other than 0.
 */
int pk_clues_follow(const struct pk_env *env, const struct pk_clues *clues,
		    struct pk_candidate *own, pk_pair_fn visit, struct pk_error *err);

static inline struct pk_candidate *pk_candidate_of(struct pk_candidate *first,
						   const struct pk_source *source, size_t track)
{
	return &first[source->processes[source->lanes[track].process].trace_number];
}

/* What turns a ts into an absolute time of the file that the trace first came from. */
static inline pk_wide pk_zero_of(const struct pk_trace *trace)
{
	return (pk_wide)trace->source->base_ns - trace->offset_ns;
}

static inline bool pk_differ_in_format(const struct pk_source *a, const struct pk_source *b)
{
	return a->format != b->format || a->log.columns != b->log.columns;
}

/* JAX and SGLang give these names to what they write a second time. */
static inline bool pk_is_named_as_repeat(const struct pk_trace *trace)
{
	return pk_starts_with(pk_path_base(trace->path), "perfetto_trace.json") ||
	       pk_starts_with(pk_path_base(trace->path), "merged-");
}

/* SGLang's merge has the rank of its first trace. */
static inline bool pk_has_own_rank(const struct pk_trace *trace)
{
	return trace->rank >= 0 && !pk_is_named_as_repeat(trace);
}

static inline int64_t pk_hash_of_name(const struct pk_trace *trace)
{
	return (int64_t)pk_hash_bytes(0, pk_path_less_gz(pk_path_base(trace->path)));
}
