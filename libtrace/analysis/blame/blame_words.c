/* SPDX-License-Identifier: MIT */
/* The sentences of the blame. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/text.h"
#include "libtrace/analysis/blame/explain.h"
#include "libtrace/analysis/phrases.h"

/* A delay is told with its worst step if that has this many times its share. */
#define STALL_FACTOR 2
/* What a fix gains alone is told if it lacks this part of the finding's gain. */
#define HIDDEN_SHARE 10

static const struct wording {
	const char *fault;
	const char *advice, *advice_in_turn; /* the second is NULL if the first serves */
} wordings[] = {
	[PK_FINDING_DATA_LOADER] = { "slow data loading",
				     "Check the storage and the CPUs that the loader has there, and the size of its samples.",
				     "Give the loader more workers and let it prefetch more, so that one slow batch does not stop all ranks." },
	[PK_FINDING_GC] = { "garbage collection",
			    "Call gc.disable(), and run gc.collect() on all ranks in the same step.",
			    NULL },
	[PK_FINDING_ALLOCATOR] = { "allocations",
				   "Leave more memory free or keep the shapes fixed, so that the allocator's cache can serve them.",
				   NULL },
	[PK_FINDING_COMPILE] = { "compilation",
				 "Warm up with every shape before the run, or pad the inputs to a few sizes.",
				 NULL },
	[PK_FINDING_SYNC] = { "synchronisation",
			      "Remove the sync, or let all ranks do it in the same step.", NULL },
	[PK_FINDING_HOST] = { "work on the host",
			      "Move that work to another thread, or do it less often.",
			      "Let all ranks do that work in the same step, or move it to another thread." },
	[PK_FINDING_COMPUTE] = { "longer kernels",
				 "Balance the work. If it is equal already, check the device's clocks, temperature and power limit.",
				 "Balance the work within each step, such as by batching samples of like length." },
	[PK_FINDING_COPY] = { "longer copies",
			      "Copy from pinned memory, and check the device's PCIe link and NUMA node.",
			      NULL },
	[PK_FINDING_TRANSFER] = { "slow transfers",
				  "Check the links between these ranks, and whether they are placed as the others are.",
				  NULL },
	[PK_FINDING_WAIT] = { NULL, "Record that rank too, or all ranks for a few steps.", NULL },
	[PK_FINDING_BUBBLE] = { NULL,
				"Use more microbatches, or a schedule that interleaves the stages.",
				NULL },
	[PK_FINDING_MISMATCH] = { "the wrong collective",
				  "Find the branch that makes the ranks differ: all must call the same collectives in the same order.",
				  NULL },
};

static struct pk_texts *texts_of(struct pk_explainer *explainer)
{
	return &explainer->findings->texts;
}

static int64_t number_of(const struct pk_chain *rank)
{
	return rank->member->traces->plan->info.rank;
}

static int64_t per_step(const struct pk_explainer *explainer, int64_t time)
{
	return (int64_t)((double)time / explainer->graph->steps);
}

static void add_label(struct pk_buf *text, const struct pk_chain *rank)
{
	const struct pk_participant *own = rank->participant;

	if (rank->member->trace_count > 1)
		pk_buf_printf(text, "rank %" PRId64, number_of(rank));
	else
		pk_buf_puts(text, rank->member->traces->plan->info.label);
	if (rank->member->participant_count > 1 && own->device >= 0)
		pk_buf_printf(text, ": %s",
			      rank->member->traces[own->trace]
				      .plan->found->source->devices[own->device]
				      .name);
}

const char *pk_chain_label(struct pk_explainer *explainer, const struct pk_chain *rank)
{
	struct pk_buf text = { 0 };

	add_label(&text, rank);
	return pk_texts_take(texts_of(explainer), &text);
}

static void add_subject(struct pk_buf *text, const char *subject)
{
	bool is_ours = pk_starts_with(subject, "rank ") || pk_starts_with(subject, "ranks ");

	pk_buf_printf(text, "%s%s", is_ours ? "R" : "", subject + is_ours);
}

/* Ranks go by their numbers if those tell them apart. */
static void add_ranks(struct pk_buf *text, const struct pk_charge *charge)
{
	int64_t *numbers = calloc(charge->rank_count + 1, sizeof(*numbers));
	bool has_numbers = numbers && charge->rank_count > 1;
	struct pk_buf label = { 0 };

	for (size_t i = 0; has_numbers && i < charge->rank_count; i++) {
		numbers[i] = number_of(charge->ranks[i]);
		has_numbers = numbers[i] >= 0 && charge->ranks[i]->member->participant_count == 1;
	}
	add_label(&label, charge->ranks[0]);
	text->failed |= !numbers || label.failed;
	if (has_numbers) {
		pk_sort_values(numbers, charge->rank_count);
		add_subject(text, pk_say_ranks(numbers, charge->rank_count).text);
	} else if (!label.failed) {
		add_subject(text, pk_say_name(label.data).text);
		if (charge->rank_count > 1)
			pk_buf_printf(text, " and %zu more", charge->rank_count - 1);
	}
	pk_buf_free(&label);
	free(numbers);
}

static bool is_heavy_stage(const struct pk_charge *charge)
{
	return charge->kind == PK_FINDING_COMPUTE && charge->who == PK_WHO_SOME &&
	       charge->ranks[0]->is_heavy_stage;
}

static const char *fault_of(const struct pk_charge *charge)
{
	if (!charge->reason)
		return wordings[charge->kind].fault;
	if (charge->reason->is_unknown)
		return "work that the traces do not show";
	if (is_heavy_stage(charge))
		return "a heavy pipeline stage";
	if (charge->kind == PK_FINDING_COMPUTE && !charge->reason->has_device)
		return "longer operators";
	return wordings[charge->kind].fault;
}

static void add_heading(const struct pk_explainer *explainer, struct pk_buf *text,
			const struct pk_charge *charge)
{
	bool has_steps = explainer->graph->has_steps;

	if (charge->kind == PK_FINDING_BUBBLE) {
		pk_buf_puts(text, "The pipeline's stages wait for each other by design");
	} else if (charge->who == PK_WHO_ABSENT && explainer->graph->awaited >= 0) {
		pk_buf_printf(text, "The job waits for rank %" PRId64 ", which was not recorded",
			      explainer->graph->awaited);
	} else if (charge->who == PK_WHO_ABSENT) {
		pk_buf_puts(text, "The job waits for a rank that was not recorded");
	} else {
		add_ranks(text, charge);
		pk_buf_printf(text, " %s the job up with %s",
			      charge->who == PK_WHO_IN_TURN ? "take turns to hold"
			      : charge->rank_count > 1	    ? "hold"
							    : "holds",
			      fault_of(charge));
	}
	pk_buf_printf(text, ": %s.",
		      pk_say_gain(has_steps ? per_step(explainer, charge->gain) : charge->gain,
				  explainer->mean_step, has_steps)
			      .text);
}

/* A mean says most, unless the rank has two faults, of which one may not be in all those steps. */
static void add_slice_times(struct pk_buf *text, const struct pk_charge *charge)
{
	const struct pk_reason *reason = charge->reason;
	bool is_step = charge->who == PK_WHO_SOME && charge->cost.worst_step >= 0;
	int64_t parts = reason->share < 1 ? 1 : (int64_t)reason->phases;
	int64_t slow = reason->cause.time[PK_SLOW_SIDE] / parts;
	int64_t usual = reason->cause.time[PK_USUAL_SIDE] / parts;

	pk_buf_printf(text, "%s takes %s ", pk_say_name(reason->cause.slices[0]).text,
		      pk_say_time(slow).text);
	if ((size_t)parts == reason->phases)
		pk_buf_printf(text, "in a slow %s", is_step ? "step" : "stretch");
	else
		pk_buf_printf(text, "in %zu %s", reason->phases, is_step ? "steps" : "stretches");
	pk_buf_printf(text, ", and %s on the peers.",
		      usual > slow / 100 ? pk_say_time(usual).text : "next to nothing");
}

static void add_gap(struct pk_buf *text, const char *const between[2])
{
	pk_buf_puts(text, "No slice shows it");
	if (between[0] && between[1])
		pk_buf_printf(text, ": the time passes between %s and %s",
			      pk_say_name(between[0]).text, pk_say_name(between[1]).text);
	else if (between[0] || between[1])
		pk_buf_printf(text, ": the time passes %s %s", between[0] ? "after" : "before",
			      pk_say_name(between[0] ? between[0] : between[1]).text);
	pk_buf_puts(text, ".");
}

static void add_evidence(const struct pk_explainer *explainer, struct pk_buf *text,
			 const struct pk_charge *charge)
{
	if (charge->kind == PK_FINDING_BUBBLE)
		pk_buf_puts(text,
			    "That is the wait that is left when all stages are equally fast.");
	else if (charge->kind == PK_FINDING_WAIT)
		pk_buf_puts(
			text,
			"All recorded ranks stay in some calls far longer than a sound link needs.");
	else if (charge->kind == PK_FINDING_TRANSFER)
		pk_buf_printf(text, "The same calls take %s a step less in the other groups.",
			      pk_say_time(per_step(explainer, charge->cost.total)).text);
	else if (charge->kind == PK_FINDING_MISMATCH)
		pk_buf_printf(text, "The other ranks do not call %s there.",
			      pk_say_name(charge->call ? charge->call : "").text);
	else if (!charge->reason || charge->reason->is_unknown)
		pk_buf_puts(text, "The traces lack the slices that would tell why.");
	else if (charge->reason->cause.slices[0])
		add_slice_times(text, charge);
	else
		add_gap(text, charge->reason->cause.between);
}

const char *pk_say_evidence(struct pk_explainer *explainer, const struct pk_charge *charge)
{
	struct pk_buf text = { 0 };

	add_evidence(explainer, &text, charge);
	return pk_texts_take(texts_of(explainer), &text);
}

static void add_worst_step(const struct pk_explainer *explainer, struct pk_buf *text,
			   const struct pk_cost *cost)
{
	if (cost->worst_step >= 0 && cost->worst / STALL_FACTOR > per_step(explainer, cost->total))
		pk_buf_printf(text, " Step %" PRId64 " loses %s.", cost->worst_step,
			      pk_say_time(cost->worst).text);
}

const char *pk_say_charge(struct pk_explainer *explainer, const struct pk_charge *charge)
{
	struct pk_buf text = { 0 };

	add_heading(explainer, &text, charge);
	add_worst_step(explainer, &text, &charge->cost);
	return pk_texts_take(texts_of(explainer), &text);
}

static const char *advice_for(const struct pk_charge *charge)
{
	const struct wording *wording = &wordings[charge->kind];

	if (!charge->reason)
		return wording->advice;
	if (charge->reason->is_unknown)
		return "Record all ranks alike, and sum up their whole traces.";
	if (charge->kind == PK_FINDING_HOST && !charge->reason->cause.slices[0])
		return "Record with Python's stacks (with_stack=True), or annotate that code.";
	if (is_heavy_stage(charge))
		return "Move layers from that stage to lighter ones.";
	if (charge->kind == PK_FINDING_COMPUTE && charge->who == PK_WHO_SOME &&
	    !charge->reason->has_device)
		return "Balance the work. If it is equal already, check what else runs on those CPUs.";
	return charge->who == PK_WHO_IN_TURN && wording->advice_in_turn ? wording->advice_in_turn
									: wording->advice;
}

void pk_add_charge(struct pk_explainer *explainer, const struct pk_charge *charge)
{
	struct pk_findings *findings = explainer->findings;
	struct pk_buf text = { 0 }, advice = { 0 };

	pk_findings_add(findings, charge->kind, charge->who, per_step(explainer, charge->gain),
			charge->cost.worst_step);
	for (size_t i = 0; i < charge->rank_count; i++)
		pk_finding_add_rank(findings, number_of(charge->ranks[i]),
				    pk_chain_label(explainer, charge->ranks[i]));
	if (charge->who == PK_WHO_ABSENT && explainer->graph->awaited >= 0)
		pk_finding_add_rank(findings, explainer->graph->awaited, NULL);
	for (size_t i = 0; charge->reason && i < PK_MOST_SLICES; i++)
		pk_finding_add_slice(findings, charge->reason->cause.slices[i]);
	pk_finding_add_slice(findings, charge->call);
	add_heading(explainer, &text, charge);
	add_worst_step(explainer, &text, &charge->cost);
	pk_buf_puts(&text, " ");
	add_evidence(explainer, &text, charge);
	if (charge->gain - charge->gain_alone > charge->gain / HIDDEN_SHARE)
		pk_buf_printf(&text, " Other ranks are late too, so this fix alone gains %s.",
			      charge->gain_alone < explainer->graph->least_gain
				      ? "nothing"
				      : pk_say_time(per_step(explainer, charge->gain_alone)).text);
	pk_buf_puts(&advice, advice_for(charge));
	pk_finding_say(findings, &text, &advice);
}

/* The plan knows which they are if the traces state the size of their one job. */
void pk_doubt_absent_ranks(struct pk_explainer *explainer)
{
	const struct pk_graph *graph = explainer->graph;
	const struct pk_absent_ranks *absent = &graph->job->plan->absent;
	int64_t recorded = graph->least_size - graph->absent_count;
	struct pk_buf text = { 0 };
	const char *which;

	if (!graph->absent_count)
		return;
	if (graph->job->job_count == 1 && absent->count == graph->absent_count) {
		pk_buf_printf(&text, "Rank%s ", pk_plural(absent->count));
		pk_add_absent_ranks(absent, &text);
		pk_buf_printf(&text, " of %" PRId64 " %s absent", absent->world_size,
			      absent->count == 1 ? "is" : "are");
	} else {
		pk_buf_printf(&text, "Only %" PRId64 " of at least %" PRId64 " ranks %s recorded",
			      recorded, graph->least_size, recorded == 1 ? "was" : "were");
	}
	which = pk_texts_take(texts_of(explainer), &text);
	if (which)
		pk_findings_doubt(
			explainer->findings, PK_DOUBT_RANKS_ABSENT,
			"%s. An absent rank may hold the job up, and a wait for it can look like a transfer.",
			which);
}

void pk_doubt_few_steps(struct pk_explainer *explainer, const struct pk_chain *rank, int64_t lead)
{
	const char *label = pk_chain_label(explainer, rank);

	pk_findings_doubt(
		explainer->findings, PK_DOUBT_FEW_STEPS,
		"With so few steps, it may be chance that %s is %s a step slower than its peers. Record more steps.",
		pk_say_name(label ? label : "").text, pk_say_time(lead).text);
}
