/* SPDX-License-Identifier: MIT */
#include "libtrace/plan/job/stretches.h"

#include <stdlib.h>

#include "libtrace/plan/job/fit.h"
#include "libtrace/plan/kept.h"

/* In a trace without steps, so many calls are compared at a time. */
#define CALLS_PER_STRETCH 16

/* Running totals over a member's calls. work is a sum of hashes of their operations. */
struct totals {
	int64_t time, own;
	uint64_t work;
};

/* Where the member at hand is in one series. */
struct pk_series_progress {
	const struct pk_member_trace *trace; /* the rest is stale if this is another */
	struct totals at_last;
	uint32_t last_shared;
	size_t stretch; /* plus one; 0 if there is none yet */
	int64_t label;
};

static uint64_t mix(uint64_t a, uint64_t b)
{
	uint64_t hash = (a * 0x9e3779b97f4a7c15 + b + 1) * 0xbf58476d1ce4e5b9;

	return hash ^ hash >> 31;
}

/* A rank that --ranks leaves out still serves as a peer. */
static bool is_kept(const struct pk_stretches *all, const struct pk_member *member,
		    const struct pk_member_call *call)
{
	const struct pk_trace_plan *trace = member->traces[call->trace].plan;

	return !trace->info.included ||
	       pk_is_kept(pk_plan_of(all->job->plan, trace->found->source), call->mark);
}

static const struct pk_shared_call *shared_call(const struct pk_stretches *all,
						const struct pk_member *member, size_t place)
{
	bool is_paired = member->shared && member->shared[place] != PK_UNPAIRED;

	return is_paired ? &all->job->calls[member->shared[place]] : NULL;
}

static int add_wait(struct pk_member *member, const struct pk_member_call *call, int64_t wait)
{
	struct pk_member_trace *trace = &member->traces[call->trace];

	member->waited_ns = pk_job_clamp(member->waited_ns + wait);
	if (call->step < 0 || !wait)
		return 0;
	if (!trace->step_waits &&
	    !(trace->step_waits = calloc(trace->plan->found->step_count, sizeof(int64_t))))
		return -ENOMEM;
	trace->step_waits[call->step] = pk_job_clamp(trace->step_waits[call->step] + wait);
	return 0;
}

static int measure_waits(struct pk_stretches *all, struct pk_member *member)
{
	size_t count = 0;

	if (PK_GROW(all->values, all->value_capacity, all->calls.count) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < all->calls.count; i++) {
		const struct pk_member_call *call = &all->calls.list[i];
		const struct pk_shared_call *shared = shared_call(all, member, i);

		if (!shared || !is_kept(all, member, call))
			continue;
		if (add_wait(member, call, call->time.end - call->time.start - shared->shortest) <
		    0)
			return -ENOMEM;
		all->values[count++] = pk_island_time(member, call->trace, call->time.start) -
				       shared->earliest_start;
	}
	member->late_ns = count ? pk_median(all->values, count) : 0;
	return 0;
}

static struct pk_stretch *add_stretch(struct pk_stretches *all, const struct pk_member *member,
				      uint32_t series, const struct pk_member_call *call)
{
	const struct pk_step *step = pk_step_of(member, call);

	if (PK_GROW(all->list, all->capacity, all->count + 1) < 0)
		return NULL;
	all->list[all->count] = (struct pk_stretch){
		.step_time = step ? pk_job_clamp((pk_wide)step->time.end - step->time.start) : 0,
		.step = pk_step_number_of(member, call),
		.member = (uint32_t)(member - all->job->members),
		.series = series
	};
	return &all->list[all->count++];
}

/* From the start of the call's step to the call's end, which a lagging device puts past the step's.
 */
static int64_t time_in_step(const struct pk_member *member, const struct pk_member_call *call)
{
	const struct pk_step *step = pk_step_of(member, call);

	return step ? call->time.end - pk_member_time(member, call->trace, step->time.start) : 0;
}

/* The two ends of a send differ by design, and two ranks in a bare SendRecv may be such ends. */
static bool joins_peers(const struct pk_member_call *call, const struct pk_shared_call *shared)
{
	if (call->operation == PK_SEND || call->operation == PK_RECEIVE)
		return false;
	return shared->members > 1U + (call->operation == PK_SEND_OR_RECEIVE);
}

/* Adds what the member did since its last call of the series to the stretch of this call's step. */
static int add_segment(struct pk_stretches *all, const struct pk_member *member, size_t place,
		       struct totals now)
{
	const struct pk_member_call *call = &all->calls.list[place];
	const struct pk_shared_call *shared = shared_call(all, member, place);
	struct pk_series_progress *progress = &all->progress[call->series];
	int64_t label = shared->step >= 0
				? shared->step
				: -1 - (int64_t)(member->shared[place] / CALLS_PER_STRETCH);
	struct pk_stretch *stretch;

	if (!progress->stretch || progress->label != label) {
		if (!add_stretch(all, member, call->series, call))
			return -ENOMEM;
		progress->stretch = all->count;
		progress->label = label;
	}
	stretch = &all->list[progress->stretch - 1];
	stretch->work += mix(mix(member->shared[place], progress->last_shared),
			     now.work - progress->at_last.work);
	stretch->own = pk_job_clamp((pk_wide)stretch->own + now.own - progress->at_last.own);
	stretch->time = pk_job_clamp((pk_wide)stretch->time + now.time - progress->at_last.time);
	stretch->step_time =
		PK_MAX(stretch->step_time, PK_MIN(stretch->time, time_in_step(member, call)));
	return 0;
}

/* at_step is NULL unless the call's step is known from its start. */
static int pass_call(struct pk_stretches *all, const struct pk_member *member, size_t place,
		     struct totals now, const struct totals *at_step)
{
	const struct pk_member_call *call = &all->calls.list[place];
	const struct pk_shared_call *shared = shared_call(all, member, place);
	struct pk_series_progress *progress;
	bool has_start;
	int r = 0;

	if (!shared)
		return 0;
	progress = &all->progress[call->series];
	has_start = progress->trace == &member->traces[call->trace];
	if (!has_start)
		*progress = (struct pk_series_progress){ &member->traces[call->trace],
							 at_step ? *at_step : now,
							 .last_shared = PK_UNPAIRED };
	if ((has_start || at_step) && joins_peers(call, shared) && is_kept(all, member, call))
		r = add_segment(all, member, place, now);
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

static int measure_between_calls(struct pk_stretches *all, const struct pk_member *member)
{
	struct totals now = { 0 }, at_step = { 0 };
	bool is_whole = false;
	int r = 0;

	for (size_t i = 0; r == 0 && i < all->calls.count; i++) {
		const struct pk_member_call *call = &all->calls.list[i];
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
			is_whole = step && !has_lost_calls(&all->calls, (ptrdiff_t)i, 1);
		}
		now = until(now, start);
		now.time = PK_MAX(now.time, pk_island_time(member, call->trace, call->time.end));
		now.work += mix(0, call->operation);
		r = pass_call(all, member, i, now, is_whole ? &at_step : NULL);
	}
	return r;
}

/* Where calls cannot be paired, steps of one number stand in. first and end are the step's calls.
 */
static int measure_step(struct pk_stretches *all, const struct pk_member *member,
			const struct pk_member_call *first, const struct pk_member_call *end)
{
	const struct pk_step *step = pk_step_of(member, first);
	int64_t start = pk_member_time(member, first->trace, step->time.start);
	int64_t stop = pk_member_time(member, first->trace, step->time.end);
	struct totals now = { .time = start };
	struct pk_stretch *stretch;
	bool meets_peers = false;

	/* A lagging device begins the step late, and ends it late. */
	if (first > all->calls.list && first[-1].trace == first->trace)
		now.time = start = PK_MAX(start, first[-1].time.end);
	stop = PK_MAX(stop, end[-1].time.end);
	for (const struct pk_member_call *call = first; call < end; call++) {
		now = until(now, PK_MIN(call->time.start, stop));
		now.time = PK_MAX(now.time, call->time.end);
		now.work += mix(0, call->operation);
		meets_peers |= call->operation < PK_SEND && is_kept(all, member, call);
	}
	if (!meets_peers)
		return 0;
	stretch = add_stretch(all, member, PK_NO_SERIES, first);
	if (!stretch)
		return -ENOMEM;
	stretch->work = mix(mix(step->number, member->traces->plan->found->world_size), now.work);
	stretch->own = until(now, stop).own;
	stretch->time = stretch->step_time = stop - start;
	return 0;
}

static int measure_steps(struct pk_stretches *all, const struct pk_member *member)
{
	const struct pk_member_call *end = all->calls.list + all->calls.count;
	int r = 0;

	for (const struct pk_member_call *first = all->calls.list, *next = first;
	     r == 0 && first < end; first = next) {
		while (next < end && next->trace == first->trace && next->step == first->step)
			next++;
		if (first->step >= 0 && !has_lost_calls(&all->calls, first - all->calls.list, 1) &&
		    !has_lost_calls(&all->calls, next - 1 - all->calls.list, -1))
			r = measure_step(all, member, first, next);
	}
	return r;
}

static int64_t measure_lag(const struct pk_member_calls *calls, const struct pk_member *member)
{
	pk_wide lag = 0;

	for (size_t i = 0; i < calls->count; i++) {
		const struct pk_member_call *call = &calls->list[i];
		const struct pk_step *step = pk_step_of(member, call);

		if (step && (i + 1 == calls->count || call[1].trace != call->trace))
			lag += PK_MAX(call->time.end -
					      pk_member_time(member, call->trace, step->time.end),
				      0);
	}
	return pk_job_clamp(lag);
}

/* A device is not done with a step before that step's last call starts. */
static int note_step_lags(const struct pk_member_calls *calls, struct pk_member *member)
{
	for (size_t i = 0; i < calls->count; i++) {
		const struct pk_member_call *call = &calls->list[i];
		struct pk_member_trace *trace = &member->traces[call->trace];
		const struct pk_trace *found = trace->plan->found;
		size_t next = call->step < 0 ? 0 : (size_t)call->step + 1;
		int64_t lag;

		if (next == found->step_count)
			continue;
		lag = call->time.start -
		      pk_member_time(member, call->trace, found->steps[next].time.start);
		if (lag <= 0)
			continue;
		if (!trace->step_lags &&
		    !(trace->step_lags = calloc(found->step_count, sizeof(int64_t))))
			return -ENOMEM;
		trace->step_lags[next] = lag;
	}
	return 0;
}

int pk_measure_member(struct pk_stretches *all, struct pk_member *member, struct pk_error *err)
{
	size_t before = all->count;
	int r = member->call_count ? pk_member_load(all->job, member, &all->calls, err) : 0;

	if (r < 0 || !member->call_count)
		return r;
	if (!all->progress)
		all->progress = calloc(all->job->series.count + 1, sizeof(*all->progress));
	member->lag_ns = measure_lag(&all->calls, member);
	r = all->progress ? measure_waits(all, member) : -ENOMEM;
	if (r == 0)
		r = note_step_lags(&all->calls, member);
	if (r == 0)
		r = measure_between_calls(all, member);
	if (r == 0 && all->count == before && member->traces->plan->info.rank >= 0)
		r = measure_steps(all, member);
	return r < 0 ? pk_fail_nomem(err) : 0;
}

void pk_stretches_free(struct pk_stretches *all)
{
	pk_member_calls_free(&all->calls);
	free(all->progress);
	free(all->list);
	free(all->values);
}
