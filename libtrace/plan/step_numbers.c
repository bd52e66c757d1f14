/* SPDX-License-Identifier: MIT */
/*
 * A rank may have several files, one for each cycle or stage. Where their steps have no numbers,
 * the count goes on from one file to the next, so that a number means one step.
 */
#include <stdlib.h>

#include "libtrace/plan/decisions.h"

static pk_wide first_step_start(const struct pk_trace_plan *trace)
{
	return pk_shared_time(trace, trace->found->steps->time.start);
}

static int by_rank_and_time(const void *a, const void *b)
{
	const struct pk_trace_plan *left = *(struct pk_trace_plan *const *)a;
	const struct pk_trace_plan *right = *(struct pk_trace_plan *const *)b;
	int order = PK_COMPARE(left->info.rank, right->info.rank);

	order = order ? order : PK_COMPARE(first_step_start(left), first_step_start(right));
	return order ? order : PK_COMPARE(left->position, right->position);
}

/* Two runs that the user has named, or laid over each other, each count from 1. */
static bool continues(const struct pk_trace_plan *earlier, const struct pk_trace_plan *later)
{
	const struct pk_step *last = &earlier->found->steps[earlier->found->step_count - 1];

	return earlier->info.rank == later->info.rank && !later->label_given &&
	       pk_shared_time(earlier, last->time.start) < first_step_start(later);
}

int pk_plan_number_steps(struct pk_plan *plan, struct pk_error *err)
{
	struct pk_trace_plan **list = calloc(plan->trace_count + 1, sizeof(struct pk_trace_plan *));
	size_t count = 0;

	if (!list)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < plan->trace_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];

		if (trace->found->step_count && !trace->found->steps_are_numbered &&
		    trace->info.rank >= 0)
			list[count++] = trace;
	}
	qsort(list, count, sizeof(struct pk_trace_plan *), by_rank_and_time);
	for (size_t i = 1; i < count; i++) {
		const struct pk_trace *earlier = list[i - 1]->found;

		if (continues(list[i - 1], list[i]))
			list[i]->steps_before = pk_step_number(
				list[i - 1], &earlier->steps[earlier->step_count - 1]);
	}
	free(list);
	return 0;
}
