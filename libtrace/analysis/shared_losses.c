/* SPDX-License-Identifier: MIT */
/*
 * The findings that all ranks share. In each step that is the least that any rank loses to a cause,
 * so none counts the time by which a rank exceeds the others.
 */
#include "libtrace/analysis/making.h"

/* A finding must gain this part of the mean step. */
#define LEAST_GAIN 50

struct loss {
	int64_t gain_ns, worst_step;
};

static struct loss loss_of(const struct pk_usage *usage, enum pk_finding_kind kind)
{
	const struct pk_job_step *worst = usage->steps;
	pk_wide sum = 0, count = 0;

	for (size_t i = 0; i < usage->step_numbers.count; i++) {
		const struct pk_job_step *step = &usage->steps[i];
		int order = PK_COMPARE(step->least_losses[kind], worst->least_losses[kind]);

		sum += (pk_wide)step->least_losses[kind] * step->ranks;
		count += step->ranks;
		if (order > 0 || (!order && step->number < worst->number))
			worst = step;
	}
	return count ? (struct loss){ (int64_t)(sum / count), worst->number }
		     : (struct loss){ 0, -1 };
}

/* Where each rank stops once in a step, each at another time, that has a finding already. */
static int64_t counted_in_turn(const struct pk_findings *findings, enum pk_finding_kind kind)
{
	int64_t counted = 0;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->list[i].kind == kind && findings->list[i].who == PK_WHO_IN_TURN)
			counted = pk_sum(counted, findings->list[i].gain_ns);
	return counted;
}

static void add_finding(const struct pk_usage *usage, enum pk_finding_kind kind, struct loss loss)
{
	struct pk_summary *summary = usage->summary;

	pk_findings_add(&summary->findings, kind, PK_WHO_ALL, loss.gain_ns, loss.worst_step);
	for (size_t i = 0; i < usage->member_count; i++)
		if (usage->is_worker[i])
			pk_finding_add_rank(&summary->findings, summary->ranks[i].told.rank,
					    summary->ranks[i].told.label);
	pk_advise(usage, kind, loss.gain_ns);
}

void pk_find_shared_losses(const struct pk_usage *usage, int64_t false_transfer_ns)
{
	struct pk_summary *summary = usage->summary;
	int64_t left = summary->overview.mean_step_ns - summary->overview.budget.compute_ns;

	for (size_t i = 0; i < summary->findings.count; i++)
		if (summary->findings.list[i].kind != PK_FINDING_COMPUTE)
			left -= summary->findings.list[i].gain_ns;
	for (enum pk_finding_kind kind = 0; kind <= PK_FINDING_TRANSFER; kind++) {
		struct loss loss = loss_of(usage, kind);

		loss.gain_ns -= counted_in_turn(&summary->findings, kind);
		if (kind == PK_FINDING_TRANSFER)
			loss.gain_ns -= false_transfer_ns;
		loss.gain_ns = PK_MIN(loss.gain_ns, left);
		if (loss.gain_ns <= summary->overview.mean_step_ns / LEAST_GAIN)
			continue;
		left -= loss.gain_ns;
		add_finding(usage, kind, loss);
	}
}
