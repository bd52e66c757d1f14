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

static bool names_rank(const struct pk_summary_finding *finding, int64_t rank)
{
	for (size_t i = 0; i < finding->rank_count; i++)
		if (finding->ranks[i] == rank)
			return true;
	return false;
}

static bool names_all_workers(const struct pk_usage *usage,
			      const struct pk_summary_finding *finding)
{
	for (size_t i = 0; i < usage->member_count; i++)
		if (usage->is_worker[i] && !names_rank(finding, usage->summary->ranks[i].told.rank))
			return false;
	return true;
}

/*
 * Even the least loss may have a finding already: where each rank stops once in a step, each at
 * another time, or where --ranks keeps only stragglers.
 */
static int64_t counted_already(const struct pk_usage *usage, enum pk_finding_kind kind)
{
	const struct pk_summary_finding *finding;
	int64_t counted = 0;

	for (size_t i = 0; (finding = pk_summary_get_finding(usage->summary, i)); i++)
		if (finding->kind == kind &&
		    (finding->who == PK_WHO_IN_TURN ||
		     (finding->who == PK_WHO_SOME && kind != PK_FINDING_TRANSFER &&
		      names_all_workers(usage, finding))))
			counted = pk_sum(counted, finding->gain_ns);
	return counted;
}

/* The host's gaps have many causes, and the worst step need not hold the one that is named. */
static int64_t step_of_host_work(const struct pk_usage *usage, int64_t worst_step)
{
	const unsigned kind = PK_SUM_LOSS + PK_FINDING_HOST;
	const char *name;
	int64_t time;

	if (!pk_largest_sums(&usage->sums, kind, &name, &time, 1) || time < usage->clues.unnamed_ns)
		return worst_step;
	return pk_sum_named(&usage->sums, name)->longest.step;
}

static void add_finding(const struct pk_usage *usage, enum pk_finding_kind kind, struct loss loss)
{
	struct pk_summary *summary = usage->summary;

	pk_findings_add(&summary->findings, kind, PK_WHO_ALL, loss.gain_ns,
			kind == PK_FINDING_HOST ? step_of_host_work(usage, loss.worst_step)
						: loss.worst_step);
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

		loss.gain_ns -= counted_already(usage, kind);
		if (kind == PK_FINDING_TRANSFER)
			loss.gain_ns -= false_transfer_ns;
		loss.gain_ns = PK_MIN(loss.gain_ns, left);
		if (loss.gain_ns <= summary->overview.mean_step_ns / LEAST_GAIN)
			continue;
		left -= loss.gain_ns;
		add_finding(usage, kind, loss);
	}
}
