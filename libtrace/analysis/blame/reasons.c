/* SPDX-License-Identifier: MIT */
/* Picks the phases in which most time was lost, and has them held against their peers'. */
#include <stdlib.h>

#include "libtrace/analysis/blame/explain.h"

#define MOST_PHASES 64
/* A rank has its turn if it loses this part of what the worst one loses. */
#define TURN_SHARE 4

/* The phases with the largest excess, the largest first. */
struct worst {
	struct slow_phase {
		struct pk_phase slow, usual;
		int64_t excess;
		int64_t excess_of[PK_OWN_KINDS];
	} list[MOST_PHASES];
	size_t count;
};

static void consider(struct worst *worst, struct slow_phase phase)
{
	size_t place = worst->count;

	if (phase.excess <= 0)
		return;
	while (place && worst->list[place - 1].excess < phase.excess)
		place--;
	if (place == MOST_PHASES)
		return;
	worst->count = PK_MIN(worst->count + 1, MOST_PHASES);
	memmove(&worst->list[place + 1], &worst->list[place],
		(worst->count - 1 - place) * sizeof(phase));
	worst->list[place] = phase;
}

static int by_round(struct pk_phase left, struct pk_phase right)
{
	int order = PK_COMPARE(left.round, right.round);

	return order ? order : PK_COMPARE(left.first, right.first);
}

static int by_slow_round(const void *a, const void *b)
{
	return by_round(((const struct slow_phase *)a)->slow, ((const struct slow_phase *)b)->slow);
}

static int by_usual_round(const void *a, const void *b)
{
	int order = by_round(((const struct slow_phase *)a)->usual,
			     ((const struct slow_phase *)b)->usual);

	return order ? order : by_slow_round(a, b);
}

/* In the order of the ranks, so that each trace is opened once. */
static int add_side(struct pk_contrast *contrast, struct worst *worst, enum pk_side side,
		    struct pk_error *err)
{
	const int64_t *time = contrast->sides[side].time;
	bool is_slow = side == PK_SLOW_SIDE;
	int r = 0;

	pk_sort_if_needed(worst->list, worst->count, sizeof(*worst->list),
			  is_slow ? by_slow_round : by_usual_round);
	for (struct slow_phase *phase = worst->list; r == 0 && phase < worst->list + worst->count;
	     phase++) {
		int64_t before[PK_OWN_KINDS];

		memcpy(before, time, sizeof(before));
		r = pk_contrast_add(contrast, side, is_slow ? phase->slow : phase->usual, err);
		for (size_t kind = 0; kind < PK_OWN_KINDS; kind++)
			phase->excess_of[kind] += (time[kind] - before[kind]) * (is_slow ? 1 : -1);
	}
	return r;
}

/* A rank with two faults has a worst step for each. */
static void locate(struct pk_reason *reason, const struct worst *worst, struct pk_cost all,
		   size_t reasons)
{
	reason->phases = worst->count;
	reason->cost = reasons > 1 ? (struct pk_cost){ 0 } : all;
	for (size_t i = 0; reasons > 1 && i < worst->count; i++)
		pk_cost_add(&reason->cost, worst->list[i].excess_of[reason->kind],
			    worst->list[i].slow.round->step);
	reason->cost.total = (int64_t)((double)all.total * reason->share);
}

static void keep_texts(struct pk_texts *texts, struct pk_cause *cause)
{
	for (size_t i = 0; i < PK_MOST_SLICES; i++)
		cause->slices[i] = pk_texts_copy(texts, cause->slices[i]);
	for (size_t i = 0; i < PK_COUNT(cause->between); i++)
		cause->between[i] = pk_texts_copy(texts, cause->between[i]);
}

static int by_excess(const void *a, const void *b)
{
	const struct pk_reason *left = a, *right = b;
	int order = PK_COMPARE(right->cause.excess, left->cause.excess);

	return order ? order : PK_COMPARE(left->kind, right->kind);
}

/* The small reasons are mostly noise, and the large ones take their share. */
static void choose_reasons(struct pk_explainer *explainer, struct pk_reasons *reasons)
{
	struct pk_reason all[PK_OWN_KINDS];
	double total = 0, chosen = 0;

	for (enum pk_finding_kind kind = 0; kind < PK_OWN_KINDS; kind++) {
		all[kind] = (struct pk_reason){
			.kind = kind, .cause = pk_contrast_cause(&explainer->contrast, kind)
		};
		total += (double)all[kind].cause.excess;
	}
	qsort(all, PK_OWN_KINDS, sizeof(*all), by_excess);
	for (size_t i = 0; all[i].cause.excess && i < PK_MOST_REASONS; i++) {
		if (i && (double)all[i].cause.excess * PK_MOST_REASONS < total)
			break;
		keep_texts(&explainer->findings->texts, &all[i].cause);
		chosen += (double)all[i].cause.excess;
		reasons->list[i] = all[i];
		reasons->count = i + 1;
	}
	for (size_t i = 0; chosen > 0 && i < reasons->count; i++)
		reasons->list[i].share = (double)reasons->list[i].cause.excess / chosen;
}

/* Time that no slice shows is the host's only if all work was recorded and kept. */
static bool may_be_missing_work(const struct pk_explainer *explainer,
				const struct pk_reason *reason)
{
	return reason->kind == PK_FINDING_HOST && !reason->cause.slices[0] &&
	       (pk_findings_have_doubt(explainer->findings, PK_DOUBT_CUT) ||
		pk_findings_have_doubt(explainer->findings, PK_DOUBT_WORK_MISSING));
}

static int find_reasons(struct pk_explainer *explainer, struct worst *worst, struct pk_cost cost,
			struct pk_reasons *reasons, struct pk_error *err)
{
	struct pk_contrast *contrast = &explainer->contrast;
	const struct pk_contrast_side *sides = contrast->sides;
	int r;

	*reasons = (struct pk_reasons){ { { 1, .kind = PK_FINDING_HOST, .is_unknown = true } }, 1 };
	pk_contrast_clear(contrast);
	r = add_side(contrast, worst, PK_SLOW_SIDE, err);
	if (r == 0)
		r = add_side(contrast, worst, PK_USUAL_SIDE, err);
	if (r == 0 && sides[PK_SLOW_SIDE].has_device == sides[PK_USUAL_SIDE].has_device)
		choose_reasons(explainer, reasons);
	for (size_t i = 0; i < reasons->count; i++) {
		reasons->list[i].has_device = sides[PK_SLOW_SIDE].has_device;
		reasons->list[i].is_unknown |= may_be_missing_work(explainer, &reasons->list[i]);
		locate(&reasons->list[i], worst, cost, reasons->count);
	}
	return r;
}

static struct pk_phase whole(const struct pk_round *round)
{
	return (struct pk_phase){ round, 0, round->count };
}

int pk_reasons_for_delay(struct pk_explainer *explainer, const struct pk_chain *rank,
			 struct pk_reasons *reasons, struct pk_error *err)
{
	const struct pk_graph *graph = explainer->graph;
	const struct pk_round *round = pk_rounds_of(graph, rank), *end = round + rank->round_count;
	struct worst worst;

	for (worst.count = 0; round < end; round++)
		if (round->is_delayed && !round->is_partial)
			consider(&worst, (struct slow_phase){
						 whole(round), whole(&graph->rounds[round->peer]),
						 .excess = round->own - round->usual });
	return find_reasons(explainer, &worst, rank->delay, reasons, err);
}

/* Returns what the rank loses in the phases in which it is slower than usual. */
static int64_t consider_turns(const struct pk_graph *graph, const struct pk_chain *rank,
			      struct worst *worst)
{
	const struct pk_round *round = pk_rounds_of(graph, rank), *end = round + rank->round_count;
	int64_t lost = 0;

	for (; round < end; round++) {
		const struct pk_stretch *stretches = pk_stretches_of(graph, round);
		struct slow_phase phase = { .slow = { round, 0, 0 } };

		while (!(round->is_delayed && rank->delay.total) && phase.slow.end < round->count) {
			const struct pk_stretch *stretch = &stretches[phase.slow.end++];

			phase.excess += stretch->own - stretch->usual;
			if (!stretch->ends_phase)
				continue;
			consider(worst, phase);
			lost += PK_MAX(phase.excess, 0);
			phase = (struct slow_phase){ .slow = { round, phase.slow.end,
							       phase.slow.end } };
		}
	}
	return lost;
}

static int64_t excess_over(const struct pk_graph *graph, struct pk_phase phase,
			   const struct pk_round *other)
{
	int64_t excess = 0;

	for (size_t i = phase.first; i < phase.end; i++)
		excess += pk_stretches_of(graph, other)[i].own -
			  pk_stretches_of(graph, phase.round)[i].usual;
	return excess;
}

/* For each phase, the peer that came closest to its usual time. */
static void find_usual_phases(const struct pk_graph *graph, struct worst *worst)
{
	int64_t distances[MOST_PHASES];

	for (size_t k = 0; k < worst->count; k++) {
		worst->list[k].usual = worst->list[k].slow;
		distances[k] = INT64_MAX;
	}
	for (const struct pk_round *round = graph->rounds;
	     round < graph->rounds + graph->round_count; round++) {
		for (size_t k = 0; k < worst->count; k++) {
			struct pk_phase slow = worst->list[k].slow;
			int64_t distance;

			if (!distances[k] || round->number != slow.round->number ||
			    round->role != slow.round->role || round->count != slow.round->count)
				continue;
			distance = llabs(excess_over(graph, slow, round));
			if (distance < distances[k]) {
				distances[k] = distance;
				worst->list[k].usual.round = round;
			}
		}
	}
}

int pk_reasons_for_turns(struct pk_explainer *explainer, struct pk_charge *charge,
			 struct pk_reasons *reasons, struct pk_error *err)
{
	const struct pk_graph *graph = explainer->graph;
	int64_t *losses = calloc(graph->rank_count + 1, sizeof(*losses)), most = 0;
	struct worst worst;

	if (!losses)
		return pk_fail_nomem(err);
	worst.count = 0;
	for (size_t i = 0; i < graph->rank_count; i++) {
		losses[i] = consider_turns(graph, &graph->ranks[i], &worst);
		most = PK_MAX(most, losses[i]);
	}
	for (size_t i = 0; i < graph->rank_count; i++)
		if (losses[i] > most / TURN_SHARE)
			charge->ranks[charge->rank_count++] = &graph->ranks[i];
	free(losses);
	if (worst.count)
		charge->cost = (struct pk_cost){ graph->gains.turns, worst.list->excess,
						 worst.list->slow.round->step };
	while (worst.count && worst.list[worst.count - 1].excess < worst.list->excess / TURN_SHARE)
		worst.count--;
	find_usual_phases(graph, &worst);
	return find_reasons(explainer, &worst, charge->cost, reasons, err);
}
