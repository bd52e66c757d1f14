/* SPDX-License-Identifier: MIT */
/* The public view of a summary, and its end. */
#include <stdlib.h>

#include "libtrace/analysis/summary.h"

const struct pk_summary_overview *pk_summary_get_overview(const struct pk_summary *summary)
{
	return &summary->overview;
}

const struct pk_summary_rank *pk_summary_get_rank(const struct pk_summary *summary, size_t index)
{
	return index < summary->overview.rank_count ? &summary->ranks[index].told : NULL;
}

const struct pk_summary_step *pk_summary_get_step(const struct pk_summary *summary, size_t index)
{
	return index < summary->overview.step_count ? &summary->steps[index].told : NULL;
}

const struct pk_summary_straggler *pk_summary_get_straggler(const struct pk_summary *summary,
							    size_t index)
{
	return index < summary->overview.straggler_count ? &summary->stragglers[index] : NULL;
}

const struct pk_summary_kernel *pk_summary_get_kernel(const struct pk_summary *summary,
						      size_t index)
{
	return index < summary->overview.kernel_count ? &summary->kernels[index] : NULL;
}

const struct pk_summary_category *pk_summary_get_category(const struct pk_summary *summary,
							  size_t index)
{
	return index < summary->overview.category_count ? &summary->categories[index] : NULL;
}

const struct pk_summary_gap *pk_summary_get_gap(const struct pk_summary *summary, size_t index)
{
	return index < summary->gap_count ? &summary->gaps[index] : NULL;
}

const struct pk_summary_device *pk_summary_get_device(const struct pk_summary *summary,
						      size_t rank_index, size_t index)
{
	const struct pk_summary_rank *rank = pk_summary_get_rank(summary, rank_index);

	return rank && index < rank->device_count ? &summary->ranks[rank_index].devices[index]
						  : NULL;
}

const struct pk_summary_part *pk_summary_get_part(const struct pk_summary *summary,
						  size_t step_index, size_t index)
{
	const struct pk_summary_step *step = pk_summary_get_step(summary, step_index);

	return step && index < step->rank_count
		       ? &summary->parts[summary->steps[step_index].first_part + index].told
		       : NULL;
}

const struct pk_summary_finding *pk_summary_get_finding(const struct pk_summary *summary,
							size_t index)
{
	return index < summary->findings.count ? &summary->findings.list[index] : NULL;
}

const struct pk_summary_doubt *pk_summary_get_doubt(const struct pk_summary *summary, size_t index)
{
	return index < summary->findings.doubt_count ? &summary->findings.doubts[index] : NULL;
}

const struct pk_summary_step_kind *pk_summary_get_step_kind(const struct pk_summary *summary,
							    size_t index)
{
	return index < summary->overview.step_kind_count ? &summary->step_kinds[index] : NULL;
}

const struct pk_summary_operator *pk_summary_get_operator(const struct pk_summary *summary,
							  size_t index)
{
	return index < summary->overview.operator_count ? &summary->operators[index] : NULL;
}

const char *pk_summary_get_hint(const struct pk_summary *summary, size_t index)
{
	return index < summary->findings.hint_count ? summary->findings.hints[index] : NULL;
}

const struct pk_summary *pk_summary_get_job(const struct pk_summary *summary, size_t index)
{
	return index < summary->overview.job_count ? summary->jobs[index] : NULL;
}

int64_t pk_summary_get_idle(const struct pk_summary *summary, enum pk_idle_reason reason)
{
	return (size_t)reason < PK_IDLE_REASONS ? summary->idle[reason].step_ns : 0;
}

const char *pk_summary_verdict_name(enum pk_summary_verdict verdict)
{
	static const char *const names[] = { "undecided", "healthy", "held_up", "slow" };

	return (size_t)verdict < PK_COUNT(names) ? names[verdict] : NULL;
}

const char *pk_finding_kind_name(enum pk_finding_kind kind)
{
	static const char *const names[] = { "data_loader", "gc",	"allocator", "compile",
					     "sync",	    "launch",	"host",	     "compute",
					     "copy",	    "transfer", "wait",	     "bubble",
					     "mismatch" };

	return (size_t)kind < PK_COUNT(names) ? names[kind] : NULL;
}

const char *pk_finding_who_name(enum pk_finding_who who)
{
	static const char *const names[] = { "all", "some", "in_turn", "absent" };

	return (size_t)who < PK_COUNT(names) ? names[who] : NULL;
}

const char *pk_doubt_kind_name(enum pk_doubt_kind kind)
{
	static const char *const names[] = { "ranks_absent", "work_missing", "unknown_collective",
					     "several_jobs", "cut",	     "few_steps" };

	return (size_t)kind < PK_COUNT(names) ? names[kind] : NULL;
}

const char *pk_idle_reason_name(enum pk_idle_reason reason)
{
	static const char *const names[] = { "gc",	  "data_loader", "compile", "sync",
					     "allocator", "operators",	 "python",  "in_launch",
					     "queued",	  "no_launch" };

	return (size_t)reason < PK_COUNT(names) ? names[reason] : NULL;
}

const struct pk_comparison *pk_summary_get_comparison(const struct pk_summary *summary)
{
	return summary->comparison;
}

const struct pk_difference *pk_summary_get_difference(const struct pk_summary *summary,
						      size_t index)
{
	return summary->comparison && index < summary->comparison->difference_count
		       ? &summary->differences[index]
		       : NULL;
}

const struct pk_change *pk_summary_get_change(const struct pk_summary *summary, size_t index)
{
	return summary->comparison && index < summary->comparison->change_count
		       ? &summary->changes[index]
		       : NULL;
}

const char *pk_comparison_verdict_name(enum pk_comparison_verdict verdict)
{
	static const char *const names[] = { "undecided", "same", "slower", "faster" };

	return (size_t)verdict < PK_COUNT(names) ? names[verdict] : NULL;
}

enum pk_finding_kind pk_finding_of_idle(enum pk_idle_reason reason)
{
	static const enum pk_finding_kind kinds[PK_IDLE_REASONS] = {
		[PK_IDLE_GC] = PK_FINDING_GC,
		[PK_IDLE_DATA_LOADER] = PK_FINDING_DATA_LOADER,
		[PK_IDLE_COMPILE] = PK_FINDING_COMPILE,
		[PK_IDLE_SYNC] = PK_FINDING_SYNC,
		[PK_IDLE_ALLOCATOR] = PK_FINDING_ALLOCATOR,
		[PK_IDLE_OPERATORS] = PK_FINDING_LAUNCH,
		[PK_IDLE_PYTHON] = PK_FINDING_HOST,
		[PK_IDLE_IN_LAUNCH] = PK_FINDING_LAUNCH,
		[PK_IDLE_QUEUED] = PK_FINDING_LAUNCH,
		[PK_IDLE_NO_LAUNCH] = PK_FINDING_HOST,
	};

	return kinds[reason];
}

bool pk_has_operators(const struct pk_summary *summary)
{
	pk_wide surplus = 0;

	for (size_t i = 0; i < summary->overview.operator_count; i++) {
		const struct pk_summary_operator *row = &summary->operators[i];

		if (row->kind == PK_FINDING_COMPUTE)
			surplus += row->is_launch ? -3 * (pk_wide)row->step_ns : row->step_ns;
	}
	return surplus > 0;
}

bool pk_get_work(const struct pk_summary *summary, bool by_kernel, size_t index,
		 struct pk_summary_operator *row)
{
	const struct pk_summary_kernel *kernel = pk_summary_get_kernel(summary, index);

	if (by_kernel ? !kernel : index >= summary->overview.operator_count)
		return false;
	if (by_kernel)
		*row = (struct pk_summary_operator){ .name = kernel->name,
						     .calls = kernel->calls,
						     .total_ns = kernel->total_ns,
						     .step_ns = kernel->step_ns,
						     .noise_ns = kernel->noise_ns,
						     .step_calls = kernel->step_calls,
						     .kind = kernel->kind };
	else
		*row = summary->operators[index];
	return true;
}

void pk_summary_free(struct pk_summary *summary)
{
	if (!summary)
		return;
	for (size_t i = 0; i < summary->overview.rank_count; i++)
		free(summary->ranks[i].devices);
	for (size_t i = 0; i < summary->memory_count; i++)
		free(summary->memory[i].points);
	for (size_t i = 0; i < summary->overview.job_count; i++)
		pk_summary_free(summary->jobs[i]);
	pk_findings_free(&summary->findings);
	pk_texts_free(&summary->texts);
	free(summary->ranks);
	free(summary->steps);
	free(summary->parts);
	free(summary->stragglers);
	free(summary->kernels);
	free(summary->categories);
	free(summary->gaps);
	free(summary->step_kinds);
	free(summary->operators);
	free(summary->collectives);
	free(summary->memory);
	free(summary->idle_rows);
	free(summary->facts);
	free(summary->jobs);
	free(summary->comparison);
	free(summary->differences);
	free(summary->changes);
	free(summary);
}
