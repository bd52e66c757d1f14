/* SPDX-License-Identifier: MIT */
/* The public view of a summary. */
#include "libtrace/summary/findings.h"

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

	return rank && index < rank->device_count ? &summary->ranks[rank_index].work.devices[index]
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
