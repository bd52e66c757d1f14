/* SPDX-License-Identifier: MIT */
/* What the files that turn a graph into findings share. */
#pragma once

#include "libtrace/analysis/blame/blame.h"
#include "libtrace/analysis/blame/contrast.h"

/* One reason for which ranks are late. The findings own its texts. */
struct pk_reason {
	double share; /* of the delay */
	struct pk_cause cause;
	struct pk_cost cost;
	size_t phases; /* that the cause's times are the sums of */
	enum pk_finding_kind kind;
	bool has_device; /* on the slow side */
	bool is_unknown; /* the traces lack the work that would show it */
};

/* A reason explains at least a quarter of a delay. */
#define PK_MOST_REASONS 4

struct pk_reasons {
	struct pk_reason list[PK_MOST_REASONS]; /* the largest share first */
	size_t count;				/* at least one */
};

/* One finding, before it is put into words. */
struct pk_charge {
	enum pk_finding_kind kind;
	enum pk_finding_who who;
	int64_t gain, gain_alone; /* in all; the second if no other finding is acted on */
	const struct pk_chain **ranks;
	size_t rank_count;
	struct pk_cost cost;		/* of the first of those, which is the worst */
	const struct pk_reason *reason; /* NULL for the kinds that are not own time */
	const char *call;		/* of a mismatch */
};

struct pk_explainer {
	struct pk_graph *graph;
	struct pk_findings *findings;
	int64_t mean_step;
	struct pk_contrast contrast;
};

/* reasons.c */
int pk_reasons_for_delay(struct pk_explainer *explainer, const struct pk_chain *rank,
			 struct pk_reasons *reasons, struct pk_error *err);
/* Also fills in the charge's ranks, for which it needs room, and its cost. */
int pk_reasons_for_turns(struct pk_explainer *explainer, struct pk_charge *charge,
			 struct pk_reasons *reasons, struct pk_error *err);

/* charges.c: the caller frees out->stragglers, whether or not this succeeds. */
int pk_explain(struct pk_explainer *explainer, struct pk_blamed *out, struct pk_error *err);

/* blame_words.c: these tell of a lack of memory through the findings. */
const char *pk_chain_label(struct pk_explainer *explainer, const struct pk_chain *rank);
const char *pk_say_evidence(struct pk_explainer *explainer, const struct pk_charge *charge);
const char *pk_say_charge(struct pk_explainer *explainer, const struct pk_charge *charge);
void pk_add_charge(struct pk_explainer *explainer, const struct pk_charge *charge);
void pk_doubt_absent_ranks(struct pk_explainer *explainer);
void pk_doubt_few_steps(struct pk_explainer *explainer, const struct pk_chain *rank, int64_t lead);

/* unlisted_calls.c */
int pk_doubt_unlisted_calls(struct pk_explainer *explainer, struct pk_error *err);
