/* SPDX-License-Identifier: MIT */
/*
 * Who holds the job up. A rank that waited in one group is late in the next through no fault of its
 * own, so lateness proves nothing. What counts is a rank's own time, outside of all calls, against
 * that of the ranks which do the same work: those that make the same calls between the same two
 * shared ones. A pipeline's stages are thus never compared, nor is a stretch that has lost a call.
 */
#include <stdlib.h>

#include "libtrace/plan/job/fit.h"
#include "libtrace/plan/job/stretches.h"

/* A straggler costs a fiftieth of the time, or half of one step. */
#define LEAST_SHARE 50
#define LEAST_STEP_SHARE 2
/* A rank that waits this many times as long as it is slow only trails a far slower one. */
#define MOST_WAITING 3
/* What a drift that was not quite corrected may add to the pauses between steps: 100 ppm. */
#define PAUSE_SHARE 10000

static int by_work_and_own_time(const void *a, const void *b)
{
	const struct pk_stretch *left = a, *right = b;
	int order = PK_COMPARE(left->work, right->work);

	order = order ? order : PK_COMPARE(left->own, right->own);
	return order ? order : PK_COMPARE(left->member, right->member);
}

/* Each is held against the lower median of the others, so even half of them may be slow. */
static void compare_peers(struct pk_stretch *peers, size_t count)
{
	size_t middle = (count - 2) / 2;
	int64_t usual = peers[middle].own, next = peers[middle + 1].own;
	int64_t slowest = peers[count - 1].own;

	for (size_t i = 0; i < count; i++) {
		int64_t excess = peers[i].own - (i <= middle ? next : usual);
		bool trails = excess > 0 && (slowest - peers[i].own) / MOST_WAITING > excess;

		peers[i].own = trails ? 0 : excess;
		peers[i].has_peers = true;
	}
}

static int by_member_and_series(const void *a, const void *b)
{
	const struct pk_stretch *left = a, *right = b;
	int order = PK_COMPARE(left->member, right->member);

	order = order ? order : PK_COMPARE(left->series, right->series);
	return order ? order : PK_COMPARE(left->step, right->step);
}

/*
 * Batches of uneven size make each rank the slowest now and then. This is how far such scatter
 * could add up by chance, at about three standard deviations. It reorders the values.
 */
static int64_t chance_sum(int64_t *excesses, size_t count)
{
	int64_t usual = pk_select(excesses, count, (count - 1) / 2);

	for (size_t i = 0; i < count; i++)
		excesses[i] = llabs(excesses[i] - usual);
	return pk_job_clamp((pk_wide)pk_select(excesses, count, (count - 1) / 2) *
			    pk_square_root(25 * count));
}

/*
 * Every series shows the same lost time, so the one that shows most of it counts. Returns how much
 * would be too much.
 */
static int64_t charge(struct pk_member *member, const struct pk_stretch *first,
		      const struct pk_stretch *end, int64_t *excesses)
{
	int64_t excess = 0, time = 0, pauses = 0;
	size_t count = 0;

	for (const struct pk_stretch *stretch = first; stretch < end; stretch++) {
		int64_t in_step = stretch->step < 0 ? stretch->time : stretch->step_time;

		time = pk_job_clamp(time + in_step);
		pauses = pk_job_clamp(pauses + PK_MAX(stretch->time - in_step, 0));
		if (!stretch->has_peers)
			continue;
		excesses[count++] = stretch->own;
		excess = pk_job_clamp(excess + stretch->own);
		if (stretch->step >= 0 && stretch->own > member->worst_ns) {
			member->worst_ns = stretch->own;
			member->worst_step = stretch->step;
		}
	}
	member->was_compared |= count > 0;
	if (count && excess > member->caused_ns && excess > chance_sum(excesses, count)) {
		member->caused_ns = excess;
		member->compared_steps = member->worst_step < 0 ? 0 : count;
	}
	return time / LEAST_SHARE + pauses / PAUSE_SHARE;
}

/* With its share of the device's lag. INT64_MAX if it has none, or -ENOMEM. */
static int64_t usual_step(struct pk_stretches *stretches, const struct pk_member *member)
{
	size_t count = 0;

	for (size_t i = 0; i < member->trace_count; i++) {
		const struct pk_trace *trace = member->traces[i].plan->found;

		if (PK_GROW(stretches->values, stretches->value_capacity,
			    count + trace->step_count) < 0)
			return -ENOMEM;
		for (size_t k = 0; k < trace->step_count; k++)
			stretches->values[count++] = pk_job_clamp(
				(pk_wide)trace->steps[k].time.end - trace->steps[k].time.start);
	}
	if (!count)
		return INT64_MAX;
	return PK_MAX(pk_select(stretches->values, count, (count - 1) / 2), 0) +
	       member->lag_ns / (int64_t)count;
}

static int judge(struct pk_stretches *stretches, const struct pk_stretch *first,
		 const struct pk_stretch *end)
{
	struct pk_member *member = &stretches->job->members[first->member];
	int64_t step = usual_step(stretches, member), too_much = PK_CLOCK_RESOLUTION_NS;

	if (step < 0 ||
	    PK_GROW(stretches->values, stretches->value_capacity, (size_t)(end - first)) < 0)
		return -ENOMEM;
	for (const struct pk_stretch *next = first; first < end; first = next) {
		int64_t limit;

		while (next < end && next->series == first->series)
			next++;
		limit = charge(member, first, next, stretches->values);
		too_much = PK_MAX(too_much, limit);
	}
	if (member->worst_ns > step / LEAST_STEP_SHARE) {
		member->caused_ns = PK_MAX(member->caused_ns, member->worst_ns);
		member->is_straggler = true;
	}
	member->is_straggler |= member->caused_ns >= too_much;
	return 0;
}

static int compare(struct pk_stretches *stretches)
{
	struct pk_stretch *all = stretches->list, *end = all + stretches->count;
	int r = 0;

	qsort(all, stretches->count, sizeof(*all), by_work_and_own_time);
	for (struct pk_stretch *first = all, *next = all; first < end; first = next) {
		while (next < end && next->work == first->work)
			next++;
		if (next - first > 1)
			compare_peers(first, next - first);
	}
	qsort(all, stretches->count, sizeof(*all), by_member_and_series);
	for (struct pk_stretch *first = all, *next = all; r == 0 && first < end; first = next) {
		while (next < end && next->member == first->member)
			next++;
		r = judge(stretches, first, next);
	}
	return r;
}

/* A rank's figures go to each of its inputs, and the costliest straggler to the plan. */
static void publish(struct pk_plan *plan)
{
	for (size_t i = 0; i < plan->trace_count; i++) {
		struct pk_merge_input *info = &plan->traces[i]->info;
		const struct pk_member *member = plan->traces[i]->member;

		if (!member)
			continue;
		info->late_ns = member->late_ns;
		info->caused_ns = member->is_straggler ? member->caused_ns : 0;
		if (info->caused_ns > (plan->straggler ? plan->straggler->caused_ns : 0))
			plan->straggler = info;
	}
}

int pk_job_blame(struct pk_plan *plan, struct pk_error *err)
{
	struct pk_stretches stretches = { .job = plan->job };
	int r = 0;

	if (!plan->job)
		return 0;
	for (size_t i = 0; r == 0 && i < plan->job->member_count; i++)
		r = pk_measure_member(&stretches, &plan->job->members[i], err);
	if (r == 0 && stretches.count && compare(&stretches) < 0)
		r = pk_fail_nomem(err);
	publish(plan);
	pk_stretches_free(&stretches);
	return r;
}
