/* SPDX-License-Identifier: MIT */
/* Why a rank needed longer than its peer: the kinds of time, and the slices, that differ most. */
#pragma once

#include "libtrace/analysis/blame/graph.h"
#include "libtrace/analysis/findings.h"

/* A rank's own time is of the kinds of finding below this one. */
#define PK_OWN_KINDS PK_FINDING_TRANSFER

enum pk_side {
	PK_SLOW_SIDE,
	PK_USUAL_SIDE,
	PK_SIDE_COUNT
};

/* Some stretches that follow each other in one round. */
struct pk_phase {
	const struct pk_round *round;
	uint32_t first, end;
};

/* The texts are lent until the contrast is next used. */
struct pk_cause {
	int64_t excess;
	const char *slices[PK_MOST_SLICES]; /* the clearest first; NULL past the last */
	int64_t time[PK_SIDE_COUNT];	    /* in the first of those */
	const char *between[2]; /* without a slice: the two around the longest gap, or NULL */
};

/* Set graph and zero the rest. */
struct pk_contrast {
	const struct pk_graph *graph;
	struct pk_contrast_side {
		struct pk_trace_view view;
		const struct pk_member_trace *trace; /* that the view is of */
		uint32_t *threads;
		size_t thread_count, thread_capacity;
		int64_t time[PK_OWN_KINDS];
		bool has_device, has_operators;
	} sides[PK_SIDE_COUNT];
	struct pk_track_walk walk;
	struct pk_names names;
	struct pk_named_time *times; /* for each name */
	size_t time_capacity;
	uint64_t pieces;
	struct pk_buf name;
	int64_t longest_gap;
	size_t between[2]; /* names, plus one */
};

/* Forgets the phases so far. */
void pk_contrast_clear(struct pk_contrast *contrast);
int pk_contrast_add(struct pk_contrast *contrast, enum pk_side side, struct pk_phase phase,
		    struct pk_error *err);
struct pk_cause pk_contrast_cause(const struct pk_contrast *contrast, enum pk_finding_kind kind);
void pk_contrast_free(struct pk_contrast *contrast);

/* What contrast.c sums up, and culprits.c chooses from. */
struct pk_named_time {
	int64_t time[PK_SIDE_COUNT][PK_OWN_KINDS];
	int64_t length; /* of its whole slices on the slow side */
	uint64_t piece; /* the last that counted, so that recursion counts once */
	uint32_t depth;
	bool is_frame, is_framework;
};
