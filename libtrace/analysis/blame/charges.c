/* SPDX-License-Identifier: MIT */
/* Turns the graph's gains into findings: one for each kind of cause, with all ranks that have it.
 */
#include <stdlib.h>

#include "libtrace/analysis/blame/explain.h"

/* Of one member. For each, all of its threads are read again. */
#define MOST_EXAMINED_DEVICES 16

struct delayed {
	struct pk_chain *rank;
	struct pk_reasons reasons;
};

struct charger {
	struct pk_explainer *explainer;
	struct pk_graph *graph;
	const struct pk_chain **ranks; /* room for all */
	struct delayed *delayed;       /* the longest delay first */
	size_t delayed_count;
	struct pk_blamed *out;
};

static const struct pk_reason *reason_of(const struct delayed *delayed, enum pk_finding_kind kind)
{
	for (size_t i = 0; i < delayed->reasons.count; i++)
		if (delayed->reasons.list[i].kind == kind)
			return &delayed->reasons.list[i];
	return NULL;
}

static enum pk_summary_cause cause_of(const struct pk_reason *reason)
{
	if (!reason || reason->is_unknown || reason->kind == PK_FINDING_COPY)
		return PK_SUMMARY_CAUSE_UNKNOWN;
	return reason->kind == PK_FINDING_COMPUTE && reason->has_device ? PK_SUMMARY_CAUSE_COMPUTE
									: PK_SUMMARY_CAUSE_HOST;
}

/* A rank is listed once, for the largest of its costs. */
static void add_straggler(struct charger *charger, const struct pk_chain *rank,
			  const struct pk_cost *cost, struct pk_charge charge)
{
	const struct pk_cost *costs[] = { &rank->delay, &rank->link, &rank->mismatch };
	const struct pk_cost *largest = costs[0];

	for (size_t i = 1; i < PK_COUNT(costs); i++)
		largest = costs[i]->total > largest->total ? costs[i] : largest;
	if (cost != largest)
		return;
	charge.gain = charge.gain_alone = pk_caused_by(charger->graph, rank);
	charge.ranks = &rank;
	charge.rank_count = 1;
	charge.cost = *cost;
	charger->out->stragglers[charger->out->straggler_count++] = (struct pk_straggler){
		rank->member,
		{ .label = pk_chain_label(charger->explainer, rank),
		  .rank = rank->member->traces->plan->info.rank,
		  .caused_ns = charge.gain,
		  .cause = cause_of(charge.reason),
		  .worst_step = cost->worst_step,
		  .slice = charge.reason ? charge.reason->cause.slices[0] : charge.call,
		  .finding = pk_say_charge(charger->explainer, &charge),
		  .evidence = pk_say_evidence(charger->explainer, &charge) }
	};
}

static int by_delay(const void *a, const void *b)
{
	const struct pk_chain *left = ((const struct delayed *)a)->rank;
	const struct pk_chain *right = ((const struct delayed *)b)->rank;
	int order = PK_COMPARE(right->delay.total, left->delay.total);

	return order ? order : PK_COMPARE(left, right);
}

/* So many devices of one process hardly have a fault each. The nearest in delay stands in. */
static void borrow_reasons(struct delayed *delayed, const struct delayed *examined)
{
	struct pk_cost delay = delayed->rank->delay;
	const struct delayed *nearest = examined;

	for (size_t i = 1; i < MOST_EXAMINED_DEVICES; i++)
		if (llabs(examined[i].rank->delay.total - delay.total) <
		    llabs(nearest->rank->delay.total - delay.total))
			nearest = &examined[i];
	delayed->reasons = nearest->reasons;
	for (size_t i = 0; i < delayed->reasons.count; i++) {
		struct pk_reason *reason = &delayed->reasons.list[i];

		reason->cost = delay;
		reason->cost.total = (int64_t)((double)delay.total * reason->share);
	}
}

static int examine_delays(struct charger *charger, struct pk_error *err)
{
	const struct delayed *members_first = charger->delayed;

	for (size_t i = 0; i < charger->graph->rank_count; i++) {
		struct pk_chain *rank = &charger->graph->ranks[i];
		struct delayed *delayed = &charger->delayed[charger->delayed_count];
		int r = 0;

		if (!rank->delay.total)
			continue;
		delayed->rank = rank;
		if (members_first->rank->member != rank->member)
			members_first = delayed;
		if (delayed - members_first < MOST_EXAMINED_DEVICES)
			r = pk_reasons_for_delay(charger->explainer, rank, &delayed->reasons, err);
		else
			borrow_reasons(delayed, members_first);
		if (r < 0)
			return r;
		charger->delayed_count++;
		add_straggler(charger, rank, &rank->delay,
			      (struct pk_charge){ delayed->reasons.list->kind, PK_WHO_SOME,
						  .reason = delayed->reasons.list });
	}
	pk_sort_if_needed(charger->delayed, charger->delayed_count, sizeof(*charger->delayed),
			  by_delay);
	return 0;
}

/* What fixing one kind of delay gains alone, and what more it may once the others are fixed. */
struct claim {
	int64_t alone;
	double hidden;
};

static int weigh_kind(struct charger *charger, enum pk_finding_kind kind, struct claim *claim)
{
	double longest = 0;
	bool is_all = true;

	for (size_t i = 0; i < charger->delayed_count; i++) {
		struct pk_chain *rank = charger->delayed[i].rank;
		const struct pk_reason *reason = reason_of(&charger->delayed[i], kind);

		rank->fixed = reason ? reason->share : 0;
		longest = PK_MAX(longest, rank->fixed * (double)rank->delay.total);
		is_all &= rank->fixed >= 1;
	}
	claim->alone = is_all ? charger->graph->gains.delays : 0;
	if (longest > 0 && !is_all && pk_replay(charger->graph, PK_FIX_DELAYS, &claim->alone) < 0)
		return -ENOMEM;
	claim->hidden = longest > 0 ? PK_MAX(longest - (double)claim->alone, 1) : 0;
	return 0;
}

static void charge_kind(struct charger *charger, struct pk_charge charge)
{
	for (size_t i = 0; i < charger->delayed_count; i++) {
		const struct pk_reason *reason = reason_of(&charger->delayed[i], charge.kind);

		if (!reason)
			continue;
		if (!charge.reason) {
			charge.reason = reason;
			charge.cost = reason->cost;
		}
		charge.ranks[charge.rank_count++] = charger->delayed[i].rank;
	}
	if (!charge.reason)
		return;
	pk_add_charge(charger->explainer, &charge);
	for (size_t i = 0; i < charger->delayed_count; i++) {
		const struct pk_reason *reason = reason_of(&charger->delayed[i], charge.kind);

		pk_finding_add_slice(charger->explainer->findings,
				     reason ? reason->cause.slices[0] : NULL);
	}
}

/* Each kind gets what it gains alone. They share the rest, which takes fixing several. */
static int charge_delays(struct charger *charger)
{
	double total = (double)charger->graph->gains.delays, alone = 0, hidden = 0;
	struct claim claims[PK_OWN_KINDS];

	for (enum pk_finding_kind kind = 0; kind < PK_OWN_KINDS; kind++) {
		if (weigh_kind(charger, kind, &claims[kind]) < 0)
			return -ENOMEM;
		alone += (double)claims[kind].alone;
		hidden += claims[kind].hidden;
	}
	for (enum pk_finding_kind kind = 0; kind < PK_OWN_KINDS; kind++) {
		double own = (double)claims[kind].alone;
		double gain = alone >= total ? own / alone * total
					     : own + (total - alone) * claims[kind].hidden / hidden;

		charge_kind(charger,
			    (struct pk_charge){ kind, PK_WHO_SOME, (int64_t)gain,
						claims[kind].alone, .ranks = charger->ranks });
	}
	return 0;
}

static const struct pk_cost *cost_of(const struct pk_chain *rank, enum pk_finding_kind kind)
{
	return kind == PK_FINDING_MISMATCH ? &rank->mismatch : &rank->link;
}

/* For a slow link or a mismatch. */
static void charge_calls(struct charger *charger, struct pk_charge charge)
{
	charge.who = PK_WHO_SOME;
	charge.gain_alone = charge.gain;
	charge.ranks = charger->ranks;
	for (size_t i = 0; i < charger->graph->rank_count; i++) {
		const struct pk_chain *rank = &charger->graph->ranks[i];
		const struct pk_cost *cost = cost_of(rank, charge.kind);

		if (!cost->total)
			continue;
		if (cost->total > charge.cost.total)
			charge.cost = *cost;
		charge.ranks[charge.rank_count++] = rank;
		add_straggler(charger, rank, cost, charge);
	}
	if (charge.rank_count)
		pk_add_charge(charger->explainer, &charge);
}

static int name_odd_call(struct charger *charger, const char **name, struct pk_error *err)
{
	const struct pk_chain *rank = charger->graph->ranks;
	struct pk_trace_view view = { .env = charger->graph->job->plan->env };
	struct pk_slice slice;
	int r;

	while (!rank->mismatch.total)
		rank++;
	r = pk_view_trace(&view, rank->member, charger->graph->rounds[rank->odd_round].trace, err);
	if (r == 0)
		r = pk_timeline_slice(view.timeline, rank->odd_call, &slice, err);
	if (r == 0)
		*name = pk_texts_copy(&charger->explainer->findings->texts,
				      pk_timeline_text(view.timeline, slice.name));
	pk_view_free(&view);
	return r;
}

static int charge_turns(struct charger *charger, struct pk_error *err)
{
	const struct pk_graph *graph = charger->graph;
	struct pk_charge charge = { .who = PK_WHO_IN_TURN, .ranks = charger->ranks };
	struct pk_reasons reasons;
	int r = pk_reasons_for_turns(charger->explainer, &charge, &reasons, err);

	if (r == 0 && charge.rank_count == 1)
		pk_doubt_few_steps(charger->explainer, charge.ranks[0],
				   (int64_t)((double)graph->gains.turns / graph->steps));
	for (size_t i = 0; r == 0 && charge.rank_count > 1 && i < reasons.count; i++) {
		charge.reason = &reasons.list[i];
		charge.kind = charge.reason->kind;
		charge.cost = charge.reason->cost;
		charge.gain = charge.gain_alone =
			(int64_t)((double)graph->gains.turns * charge.reason->share);
		if (charge.gain >= graph->least_gain)
			pk_add_charge(charger->explainer, &charge);
	}
	return r;
}

static void charge_waits(struct charger *charger)
{
	const struct pk_graph *graph = charger->graph;
	struct pk_charge absent = { PK_FINDING_WAIT, PK_WHO_ABSENT, graph->gains.absent,
				    graph->gains.absent, .cost.worst_step = graph->absent_step };
	struct pk_charge bubble = { PK_FINDING_BUBBLE,	 PK_WHO_ALL,
				    graph->gains.bubble, graph->gains.bubble,
				    charger->ranks,	 .cost.worst_step = graph->bubble_step };

	if (absent.gain)
		pk_add_charge(charger->explainer, &absent);
	for (size_t i = 0; i < graph->rank_count; i++)
		if (graph->ranks[i].round_count)
			bubble.ranks[bubble.rank_count++] = &graph->ranks[i];
	if (bubble.gain)
		pk_add_charge(charger->explainer, &bubble);
}

static int by_cost(const void *a, const void *b)
{
	const struct pk_straggler *left = a, *right = b;
	int order = PK_COMPARE(right->told.caused_ns, left->told.caused_ns);

	order = order ? order : PK_COMPARE(left->member, right->member);
	return order || !left->told.label || !right->told.label
		       ? order
		       : strcmp(left->told.label, right->told.label);
}

static int charge_all(struct charger *charger, struct pk_error *err)
{
	const struct pk_gains *gains = &charger->graph->gains;
	const char *odd_call = NULL;
	int r = examine_delays(charger, err);

	if (r == 0 && gains->delays && charge_delays(charger) < 0)
		r = pk_fail_nomem(err);
	if (r == 0 && gains->mismatch)
		r = name_odd_call(charger, &odd_call, err);
	if (r == 0 && gains->turns)
		r = charge_turns(charger, err);
	if (r < 0)
		return r;
	charge_calls(charger, (struct pk_charge){ PK_FINDING_TRANSFER, .gain = gains->links });
	charge_calls(charger, (struct pk_charge){ PK_FINDING_MISMATCH, .gain = gains->mismatch,
						  .call = odd_call });
	charge_waits(charger);
	pk_sort_if_needed(charger->out->stragglers, charger->out->straggler_count,
			  sizeof(*charger->out->stragglers), by_cost);
	return 0;
}

/* One or two steps cannot tell a slow rank from a large batch, unless it is far slower. */
static void doubt_single_steps(struct pk_explainer *explainer)
{
	const struct pk_graph *graph = explainer->graph;
	const struct pk_chain *worst = graph->ranks;

	for (size_t i = 1; i < graph->rank_count; i++)
		if (graph->ranks[i].delay.total > worst->delay.total)
			worst = &graph->ranks[i];
	if (graph->has_steps && graph->steps <= 2 && worst->delay.total &&
	    worst->delay.worst < graph->usual_own / 2)
		pk_doubt_few_steps(explainer, worst,
				   (int64_t)((double)worst->delay.total / graph->steps));
}

int pk_explain(struct pk_explainer *explainer, struct pk_blamed *out, struct pk_error *err)
{
	struct pk_graph *graph = explainer->graph;
	struct charger charger = { explainer, graph, .out = out };
	size_t stragglers = 0;
	int r;

	for (size_t i = 0; i < graph->rank_count; i++)
		stragglers += pk_caused_by(graph, &graph->ranks[i]) > 0;
	out->stragglers = calloc(stragglers + 1, sizeof(*out->stragglers));
	charger.delayed = calloc(stragglers + 1, sizeof(*charger.delayed));
	charger.ranks = calloc(graph->rank_count + 1, sizeof(const struct pk_chain *));
	r = out->stragglers && charger.delayed && charger.ranks && pk_weigh_the_rest(graph) == 0
		    ? charge_all(&charger, err)
		    : pk_fail_nomem(err);
	out->false_transfer_ns = (int64_t)((double)pk_false_transfer(graph) / graph->steps);
	free(charger.delayed);
	free(charger.ranks);
	if (r < 0)
		return r;
	pk_doubt_absent_ranks(explainer);
	doubt_single_steps(explainer);
	if (graph->unsure && !stragglers && !graph->gains.turns && !graph->gains.absent)
		pk_doubt_few_steps(explainer, graph->unsure, graph->unsure_ns);
	return pk_doubt_unlisted_calls(explainer, err);
}
