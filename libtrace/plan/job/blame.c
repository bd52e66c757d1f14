/* SPDX-License-Identifier: MIT */
/*
 * Who holds the job up. A rank that waited in one group is late in the next through no fault of its
 * own, so lateness proves nothing. What counts is a rank's own time, outside of all calls, against
 * that of the ranks which do the same work: those that make the same calls between the same two
 * shared ones. A pipeline's stages are thus never compared, nor is a stretch that has lost a call.
 */
#include <stdlib.h>

#include "libtrace/plan/job/fit.h"
#include "libtrace/plan/job/members.h"
#include "libtrace/plan/kept.h"

/* A straggler costs a fiftieth of the time, or half of one step. */
#define LEAST_SHARE 50
#define LEAST_STEP_SHARE 2
/* A rank that waits this many times as long as it is slow only trails a far slower one. */
#define MOST_WAITING 4
/* What a drift that was not quite corrected may add to the pauses between steps: 100 ppm. */
#define PAUSE_SHARE 10000
/* In a trace without steps, so many calls are compared at a time. */
#define CALLS_PER_STRETCH 16

/* Running totals over a member's calls. work is a sum of hashes of their operations. */
struct totals {
	int64_t time, own;
	uint64_t work;
};

/* What a member did in one step, or in part of a trace without steps. */
struct stretch {
	uint64_t work;		 /* equal for the stretches that may be compared */
	int64_t own;		 /* becomes the excess over its peers */
	int64_t time, step_time; /* all of it, and that of its step */
	int64_t step;		 /* as the member counts, or -1 */
	uint32_t member, series;
	bool has_peers;
};

/* Where the member at hand is in one series. */
struct progress {
	const struct pk_member_trace *trace; /* the rest is stale if this is another */
	struct totals at_last;
	uint32_t last_shared;
	size_t stretch; /* plus one; 0 if there is none yet */
	int64_t label;
};

struct blame {
	struct pk_job *job;
	struct pk_member_calls calls;
	struct progress *progress; /* for each series */
	struct stretch *stretches;
	size_t stretch_count, stretch_capacity;
	int64_t *values;
	size_t value_capacity;
};

static uint64_t mix(uint64_t a, uint64_t b)
{
	uint64_t hash = (a * 0x9e3779b97f4a7c15 + b + 1) * 0xbf58476d1ce4e5b9;

	return hash ^ hash >> 31;
}

/* A rank that --ranks leaves out still serves as a peer. */
static bool is_kept(const struct blame *blame, const struct pk_member *member,
		    const struct pk_member_call *call)
{
	const struct pk_trace_plan *trace = member->traces[call->trace].plan;

	return !trace->info.included ||
	       pk_is_kept(pk_plan_of(blame->job->plan, trace->found->source), call->mark);
}

static const struct pk_shared_call *shared_call(const struct blame *blame,
						const struct pk_member *member, size_t place)
{
	bool is_paired = member->shared && member->shared[place] != PK_UNPAIRED;

	return is_paired ? &blame->job->calls[member->shared[place]] : NULL;
}

static int add_wait(struct pk_member *member, const struct pk_member_call *call, int64_t wait)
{
	struct pk_member_trace *trace = &member->traces[call->trace];

	member->waited_ns = pk_job_clamp(member->waited_ns + wait);
	if (call->operation != PK_SEND && call->operation != PK_RECEIVE)
		member->waited_for_peers_ns = pk_job_clamp(member->waited_for_peers_ns + wait);
	if (call->step < 0 || !wait)
		return 0;
	if (!trace->step_waits &&
	    !(trace->step_waits = calloc(trace->plan->found->step_count, sizeof(int64_t))))
		return -ENOMEM;
	trace->step_waits[call->step] = pk_job_clamp(trace->step_waits[call->step] + wait);
	return 0;
}

static int measure_waits(struct blame *blame, struct pk_member *member)
{
	size_t count = 0;

	if (PK_GROW(blame->values, blame->value_capacity, blame->calls.count) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < blame->calls.count; i++) {
		const struct pk_member_call *call = &blame->calls.list[i];
		const struct pk_shared_call *shared = shared_call(blame, member, i);

		if (!shared || !is_kept(blame, member, call))
			continue;
		if (add_wait(member, call, call->time.end - call->time.start - shared->shortest) <
		    0)
			return -ENOMEM;
		blame->values[count++] = pk_island_time(member, call->trace, call->time.start) -
					 shared->earliest_start;
	}
	member->late_ns = count ? pk_median(blame->values, count) : 0;
	return 0;
}

static struct stretch *add_stretch(struct blame *blame, const struct pk_member *member,
				   uint32_t series, const struct pk_step *step)
{
	if (PK_GROW(blame->stretches, blame->stretch_capacity, blame->stretch_count + 1) < 0)
		return NULL;
	blame->stretches[blame->stretch_count] = (struct stretch){
		.step_time = step ? pk_job_clamp((pk_wide)step->time.end - step->time.start) : 0,
		.step = step ? step->number : -1,
		.member = (uint32_t)(member - blame->job->members),
		.series = series
	};
	return &blame->stretches[blame->stretch_count++];
}

/* The two ends of a send differ by design, and two ranks in a bare SendRecv may be such ends. */
static bool joins_peers(const struct pk_member_call *call, const struct pk_shared_call *shared)
{
	if (call->operation == PK_SEND || call->operation == PK_RECEIVE)
		return false;
	return shared->members > 1U + (call->operation == PK_SEND_OR_RECEIVE);
}

/* Adds what the member did since its last call of the series to the stretch of this call's step. */
static int add_segment(struct blame *blame, const struct pk_member *member, size_t place,
		       struct totals now)
{
	const struct pk_member_call *call = &blame->calls.list[place];
	const struct pk_shared_call *shared = shared_call(blame, member, place);
	struct progress *progress = &blame->progress[call->series];
	int64_t label = shared->step >= 0
				? shared->step
				: -1 - (int64_t)(member->shared[place] / CALLS_PER_STRETCH);
	struct stretch *stretch;

	if (!progress->stretch || progress->label != label) {
		if (!add_stretch(blame, member, call->series, pk_step_of(member, call)))
			return -ENOMEM;
		progress->stretch = blame->stretch_count;
		progress->label = label;
	}
	stretch = &blame->stretches[progress->stretch - 1];
	stretch->work += mix(mix(member->shared[place], progress->last_shared),
			     now.work - progress->at_last.work);
	stretch->own += now.own - progress->at_last.own;
	stretch->time += now.time - progress->at_last.time;
	return 0;
}

/* at_step is NULL unless the call's step is known from its start. */
static int pass_call(struct blame *blame, const struct pk_member *member, size_t place,
		     struct totals now, const struct totals *at_step)
{
	const struct pk_member_call *call = &blame->calls.list[place];
	const struct pk_shared_call *shared = shared_call(blame, member, place);
	struct progress *progress;
	bool has_start;
	int r = 0;

	if (!shared)
		return 0;
	progress = &blame->progress[call->series];
	has_start = progress->trace == &member->traces[call->trace];
	if (!has_start)
		*progress =
			(struct progress){ &member->traces[call->trace], at_step ? *at_step : now,
					   .last_shared = PK_UNPAIRED };
	if ((has_start || at_step) && joins_peers(call, shared) && is_kept(blame, member, call))
		r = add_segment(blame, member, place, now);
	progress->at_last = now;
	progress->last_shared = member->shared[place];
	return r;
}

/* Time up to totals.time is accounted for. This adds the rest up to time as the member's own. */
static struct totals until(struct totals totals, int64_t time)
{
	if (time > totals.time)
		totals = (struct totals){ time, totals.own + time - totals.time, totals.work };
	return totals;
}

/* How many calls from this one on, in that direction, are of its step. */
static ptrdiff_t calls_in_step(const struct pk_member_calls *calls, ptrdiff_t from, int way)
{
	ptrdiff_t at = from;

	while (at >= 0 && (size_t)at < calls->count &&
	       calls->list[at].trace == calls->list[from].trace &&
	       calls->list[at].step == calls->list[from].step)
		at += way;
	return (at - from) * way;
}

/* A profiler loses kernels as it starts and stops, which leaves that step with fewer than the next.
 */
static bool has_lost_calls(const struct pk_member_calls *calls, ptrdiff_t edge, int inward)
{
	ptrdiff_t outside = edge - inward, count;

	if (outside >= 0 && (size_t)outside < calls->count &&
	    calls->list[outside].trace == calls->list[edge].trace)
		return false;
	count = calls_in_step(calls, edge, inward);
	return count < calls_in_step(calls, edge + count * inward, inward);
}

static int measure_between_calls(struct blame *blame, const struct pk_member *member)
{
	struct totals now = { 0 }, at_step = { 0 };
	bool is_whole = false;
	int r = 0;

	for (size_t i = 0; r == 0 && i < blame->calls.count; i++) {
		const struct pk_member_call *call = &blame->calls.list[i];
		const struct pk_step *step = pk_step_of(member, call);
		int64_t start = pk_island_time(member, call->trace, call->time.start);
		int64_t step_start =
			step ? pk_island_time(member, call->trace,
					      pk_member_time(member, call->trace, step->time.start))
			     : start;
		bool is_first = !i || call->trace != call[-1].trace;

		if (is_first)
			now = (struct totals){ .time = step_start };
		if (is_first || call->step != call[-1].step) {
			at_step = until(now, step_start);
			is_whole = step && !has_lost_calls(&blame->calls, (ptrdiff_t)i, 1);
		}
		now = until(now, start);
		now.time = PK_MAX(now.time, pk_island_time(member, call->trace, call->time.end));
		now.work += mix(0, call->operation);
		r = pass_call(blame, member, i, now, is_whole ? &at_step : NULL);
	}
	return r;
}

/* Where calls cannot be paired, steps of one number stand in. first and end are the step's calls.
 */
static int measure_step(struct blame *blame, const struct pk_member *member,
			const struct pk_member_call *first, const struct pk_member_call *end)
{
	const struct pk_step *step = pk_step_of(member, first);
	int64_t start = pk_member_time(member, first->trace, step->time.start);
	int64_t stop = pk_member_time(member, first->trace, step->time.end);
	struct totals now = { .time = start };
	struct stretch *stretch;
	bool meets_peers = false;

	for (const struct pk_member_call *call = first; call < end; call++) {
		now = until(now, PK_MIN(call->time.start, stop));
		now.time = PK_MAX(now.time, call->time.end);
		now.work += mix(0, call->operation);
		meets_peers |= call->operation < PK_SEND && is_kept(blame, member, call);
	}
	if (!meets_peers)
		return 0;
	stretch = add_stretch(blame, member, PK_NO_SERIES, step);
	if (!stretch)
		return -ENOMEM;
	stretch->work = mix(mix(step->number, member->traces->plan->found->world_size), now.work);
	stretch->own = until(now, stop).own;
	stretch->time = stop - start;
	return 0;
}

static int measure_steps(struct blame *blame, const struct pk_member *member)
{
	const struct pk_member_call *end = blame->calls.list + blame->calls.count;
	int r = 0;

	for (const struct pk_member_call *first = blame->calls.list, *next = first;
	     r == 0 && first < end; first = next) {
		while (next < end && next->trace == first->trace && next->step == first->step)
			next++;
		if (first->step >= 0 &&
		    !has_lost_calls(&blame->calls, first - blame->calls.list, 1) &&
		    !has_lost_calls(&blame->calls, next - 1 - blame->calls.list, -1))
			r = measure_step(blame, member, first, next);
	}
	return r;
}

static int measure(struct blame *blame, struct pk_member *member, struct pk_error *err)
{
	size_t before = blame->stretch_count;
	int r = member->call_count ? pk_member_load(blame->job, member, &blame->calls, err) : 0;

	if (r < 0 || !member->call_count)
		return r;
	r = measure_waits(blame, member);
	if (r == 0)
		r = measure_between_calls(blame, member);
	if (r == 0 && blame->stretch_count == before && member->traces->plan->info.rank >= 0)
		r = measure_steps(blame, member);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

static int by_work_and_own_time(const void *a, const void *b)
{
	const struct stretch *left = a, *right = b;
	int order = PK_COMPARE(left->work, right->work);

	order = order ? order : PK_COMPARE(left->own, right->own);
	return order ? order : PK_COMPARE(left->member, right->member);
}

/* Each is held against the lower median of the others, so even half of them may be slow. */
static void compare_peers(struct stretch *peers, size_t count)
{
	size_t middle = (count - 2) / 2;
	int64_t usual = peers[middle].own, next = peers[middle + 1].own;

	for (size_t i = 0; i < count; i++) {
		peers[i].own -= i <= middle ? next : usual;
		peers[i].has_peers = true;
	}
}

static int by_member_and_series(const void *a, const void *b)
{
	const struct stretch *left = a, *right = b;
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
static int64_t charge(struct pk_member *member, const struct stretch *first,
		      const struct stretch *end, int64_t *excesses)
{
	int64_t excess = 0, time = 0, pauses = 0;
	size_t count = 0;

	for (const struct stretch *stretch = first; stretch < end; stretch++) {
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

/* INT64_MAX if it has none, or -ENOMEM. */
static int64_t usual_step(struct blame *blame, const struct pk_member *member)
{
	size_t count = 0;

	for (size_t i = 0; i < member->trace_count; i++) {
		const struct pk_trace *trace = member->traces[i].plan->found;

		if (PK_GROW(blame->values, blame->value_capacity, count + trace->step_count) < 0)
			return -ENOMEM;
		for (size_t k = 0; k < trace->step_count; k++)
			blame->values[count++] = pk_job_clamp((pk_wide)trace->steps[k].time.end -
							      trace->steps[k].time.start);
	}
	return count ? PK_MAX(pk_select(blame->values, count, (count - 1) / 2), 0) : INT64_MAX;
}

static int judge(struct blame *blame, const struct stretch *first, const struct stretch *end)
{
	struct pk_member *member = &blame->job->members[first->member];
	int64_t step = usual_step(blame, member), too_much = PK_CLOCK_RESOLUTION_NS;

	if (step < 0 || PK_GROW(blame->values, blame->value_capacity, (size_t)(end - first)) < 0)
		return -ENOMEM;
	for (const struct stretch *next = first; first < end; first = next) {
		int64_t limit;

		while (next < end && next->series == first->series)
			next++;
		limit = charge(member, first, next, blame->values);
		too_much = PK_MAX(too_much, limit);
	}
	if (member->worst_ns > step / LEAST_STEP_SHARE) {
		member->caused_ns = PK_MAX(member->caused_ns, member->worst_ns);
		member->is_straggler = true;
	}
	member->is_straggler |= member->caused_ns >= too_much &&
				member->caused_ns > member->waited_for_peers_ns / MOST_WAITING;
	return 0;
}

static int compare(struct blame *blame)
{
	struct stretch *all = blame->stretches, *end = all + blame->stretch_count;
	int r = 0;

	qsort(all, blame->stretch_count, sizeof(*all), by_work_and_own_time);
	for (struct stretch *first = all, *next = all; first < end; first = next) {
		while (next < end && next->work == first->work)
			next++;
		if (next - first > 1)
			compare_peers(first, next - first);
	}
	qsort(all, blame->stretch_count, sizeof(*all), by_member_and_series);
	for (struct stretch *first = all, *next = all; r == 0 && first < end; first = next) {
		while (next < end && next->member == first->member)
			next++;
		r = judge(blame, first, next);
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
	struct blame blame = { .job = plan->job };
	int r = 0;

	if (!plan->job)
		return 0;
	blame.progress = calloc(plan->job->series.count + 1, sizeof(*blame.progress));
	if (!blame.progress)
		return pk_fail_nomem(err);
	for (size_t i = 0; r == 0 && i < plan->job->member_count; i++)
		r = measure(&blame, &plan->job->members[i], err);
	if (r == 0 && blame.stretch_count && compare(&blame) < 0)
		r = pk_fail_nomem(err);
	publish(plan);
	pk_member_calls_free(&blame.calls);
	free(blame.progress);
	free(blame.stretches);
	free(blame.values);
	return r;
}
