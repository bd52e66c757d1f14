/* SPDX-License-Identifier: MIT */
/* Signs that the traces lack work, so that a device only seems idle. */
#include <inttypes.h>

#include "common/text.h"
#include "libtrace/analysis/making.h"

/* This part of a step is more than a runtime's own queue holds work back. */
#define STALLED_PART 4

/* The trace that shows a sign best, and how many show it. */
struct sign {
	const struct pk_trace_plan *worst;
	uint64_t amount, whole;
	size_t traces;
};

static void note_sign(struct sign *sign, const struct pk_trace_plan *trace, uint64_t amount,
		      uint64_t whole)
{
	if (!pk_is_telling_part(amount, whole))
		return;
	sign->traces++;
	if (amount > sign->amount)
		*sign = (struct sign){ trace, amount, whole, sign->traces };
}

static struct pk_phrase say_where(const struct sign *sign)
{
	return pk_say_name(sign->worst->info.label);
}

static const char *say_others(const struct sign *sign)
{
	return sign->traces > 1 ? " and other inputs" : "";
}

struct signs {
	struct sign launches[2], timeless, lost, thinned, maybe_thinned;
};

static void note_signs(struct signs *signs, const struct pk_trace_plan *trace)
{
	const struct pk_trace *found = trace->found;

	for (size_t i = 0; found->thinning == PK_NOT_THINNED && i < PK_COUNT(signs->launches); i++)
		note_sign(&signs->launches[i], trace, found->fruitless_launches[i],
			  found->launches[i]);
	note_sign(&signs->timeless, trace,
		  found->source->trace_count == 1 ? found->source->timeless_count : 0,
		  found->launches[0]);
	note_sign(&signs->lost, trace, found->source->loss_count, 0);
	note_sign(&signs->thinned, trace, found->thinning == PK_THINNED, 0);
	note_sign(&signs->maybe_thinned, trace, found->thinning == PK_MAYBE_THINNED, 0);
}

static void doubt_work(struct pk_findings *findings, const struct signs *signs)
{
	static const char *const words[][2] = {
		{ "launches",
		  "Record the device's activity too, or fewer steps if the profiler's buffer ran full" },
		{ "graph launches",
		  "Record without graphs, or with a profiler that traces their kernels" },
	};

	for (size_t i = 0; i < PK_COUNT(signs->launches); i++) {
		const struct sign *sign = &signs->launches[i];

		if (sign->worst)
			pk_findings_doubt(findings, PK_DOUBT_WORK_MISSING,
					  "Kernels are missing from %s%s: %" PRIu64
					  " of its %" PRIu64 " %s have none. %s.",
					  say_where(sign).text, say_others(sign), sign->amount,
					  sign->whole, words[i][0], words[i][1]);
	}
	if (signs->timeless.worst)
		pk_findings_doubt(findings, PK_DOUBT_WORK_MISSING,
				  "The profiler lost the time of %" PRIu64
				  " event%s in %s%s. Record again.",
				  signs->timeless.amount, pk_plural(signs->timeless.amount),
				  say_where(&signs->timeless).text, say_others(&signs->timeless));
	if (signs->lost.worst)
		pk_findings_doubt(findings, PK_DOUBT_WORK_MISSING,
				  "Events were lost to damage in %s%s.",
				  say_where(&signs->lost).text, say_others(&signs->lost));
}

static void doubt_stalls(const struct pk_usage *usage)
{
	int64_t stalled = usage->clues.stalled_ns / PK_MAX(usage->devices.ns, 1);

	if (stalled && stalled >= usage->summary->overview.mean_step_ns / STALLED_PART)
		pk_findings_doubt(
			&usage->summary->findings, PK_DOUBT_WORK_MISSING,
			"The %s seems idle for %s a step with work queued. It most likely ran work that was launched before the recording, or by another process. Record more steps.",
			pk_device_word(usage), pk_say_time(stalled).text);
}

bool pk_state_doubts(const struct pk_usage *usage)
{
	struct pk_findings *findings = &usage->summary->findings;
	const struct sign *cut;
	struct signs signs = { 0 };

	for (size_t i = 0; i < usage->member_count; i++)
		for (size_t k = 0; k < usage->members[i]->trace_count; k++)
			note_signs(&signs, usage->members[i]->traces[k].plan);
	cut = signs.thinned.worst ? &signs.thinned : &signs.maybe_thinned;
	if (cut->worst)
		pk_findings_doubt(
			findings, PK_DOUBT_CUT,
			"An earlier merge %s slices from %s%s by their kind or length. Sum up the traces that it was made of.",
			signs.thinned.worst ? "cut" : "may have cut", say_where(cut).text,
			say_others(cut));
	doubt_work(findings, &signs);
	if (pk_is_telling_part((uint64_t)usage->clues.unfinished,
			       (uint64_t)(usage->clues.kernels + usage->clues.copies)))
		pk_findings_doubt(findings, PK_DOUBT_WORK_MISSING,
				  "The profiler lost the end of %" PRId64
				  " of the kernels and copies. Record again.",
				  usage->clues.unfinished);
	if (!pk_findings_have_doubt(findings, PK_DOUBT_WORK_MISSING))
		doubt_stalls(usage);
	return cut->worst || pk_findings_have_doubt(findings, PK_DOUBT_WORK_MISSING);
}
