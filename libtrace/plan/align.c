/* SPDX-License-Identifier: MIT */
/* Puts the traces on one clock, and chooses that clock's origin. */
#include <stdlib.h>

#include "common/duration.h"
#include "common/text.h"
#include "libtrace/plan/decisions.h"
#include "libtrace/plan/job/match.h"

/* Whether the two would overlap if they had the lender's time base. */
static bool can_lend(const struct pk_trace_plan *lender, const struct pk_trace_plan *trace)
{
	struct pk_interval theirs = lender->found->seen.time, ours = trace->found->seen.time;

	return lender->found->source->base_priority && pk_interval_exists(ours) &&
	       pk_interval_exists(theirs) && ours.start <= theirs.end && ours.end >= theirs.start;
}

/* Some releases of Kineto write the time base last, so the rank that crashed has none. */
static const struct pk_trace_plan *find_lender(const struct pk_plan *plan,
					       const struct pk_trace_plan *trace, size_t *place)
{
	for (size_t i = 0; i < plan->included_count;
	     i++, *place = (*place + 1) % plan->included_count)
		if (can_lend(plan->traces[*place], trace))
			return plan->traces[*place];
	return NULL;
}

/* Each search starts where the last one ended, since one lender mostly serves all. */
static void borrow_lost_bases(const struct pk_plan *plan)
{
	const struct pk_trace_plan *first = NULL, *first_lender = NULL, *lender;
	size_t place = 0, count = 0;

	while (place < plan->included_count && !plan->traces[place]->found->source->base_priority)
		place++;
	for (size_t i = 0; place < plan->included_count && i < plan->included_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];

		if (!trace->found->source->is_truncated || trace->found->source->base_priority ||
		    !(lender = find_lender(plan, trace, &place)))
			continue;
		trace->correction = lender->found->source->base_ns;
		if (!count++) {
			first = trace;
			first_lender = lender;
		}
	}
	if (count == 1)
		pk_warn(&plan->env->hooks, "%s: has no time base left, so that of %s is assumed",
			first->info.path, first_lender->info.path);
	else if (count)
		pk_warn(&plan->env->hooks,
			"%s and %zu more: have no time base left, so that of an input of their time is assumed, such as %s",
			first->info.path, count - 1, first_lender->info.path);
}

/* The script knows no time base, so its times line up as they are written. */
static void ignore_bases(const struct pk_plan *plan)
{
	for (size_t i = 0; i < plan->included_count; i++)
		plan->traces[i]->correction = (pk_wide)plan->traces[0]->found->source->base_ns -
					      plan->traces[i]->found->source->base_ns;
}

/* Makes the start or the anchor's end of every trace coincide with that of the first. */
static int align_on_points(const struct pk_plan *plan, struct pk_error *err)
{
	bool on_event = plan->env->opts.align == PK_MERGE_ALIGN_EVENT, has_target = false;
	pk_wide target = 0;

	for (size_t i = 0; i < plan->included_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];
		pk_wide point = pk_shared_time(trace, on_event ? trace->found->anchor.end
							       : trace->found->seen.time.start);

		if (on_event && !pk_interval_exists(trace->found->anchor))
			return pk_fail(err, -ENODATA,
				       "%s: cannot be aligned: it has no finished event named '%s'",
				       trace->info.path, plan->env->opts.align_event);
		if (!pk_interval_exists(trace->found->seen.time))
			continue;
		target = has_target ? target : point;
		has_target = true;
		trace->correction += target - point;
	}
	return 0;
}

/* "rank 3" names each file of that rank, and also "rank 03". */
static bool answers_to(const struct pk_trace_plan *trace, const char *name)
{
	const struct pk_merge_input *input = &trace->info;
	size_t skip = strlen(PK_RANK_LABEL);
	uint64_t rank;

	if (strcmp(input->label, name) == 0 || strcmp(input->path, name) == 0)
		return true;
	return input->rank >= 0 && pk_starts_with(input->label, PK_RANK_LABEL) &&
	       pk_starts_with(name, PK_RANK_LABEL) &&
	       pk_parse_u64(name + skip, strlen(name + skip), &rank) &&
	       rank == (uint64_t)input->rank;
}

static int apply_offset(const struct pk_plan *plan, const struct pk_merge_offset *offset,
			struct pk_error *err)
{
	bool found = false;

	for (size_t i = 0; i < plan->trace_count; i++) {
		if (answers_to(plan->traces[i], offset->label)) {
			plan->traces[i]->correction += offset->ns;
			found = true;
		}
	}
	if (found)
		return 0;
	return pk_fail(err, -EINVAL,
		       "--offset: no input has the label or path '%s'; the first is '%s'",
		       offset->label, plan->traces[0]->info.label);
}

static int by_start(const void *a, const void *b)
{
	const struct pk_trace_plan *left = *(struct pk_trace_plan *const *)a;
	const struct pk_trace_plan *right = *(struct pk_trace_plan *const *)b;
	int order = PK_COMPARE(pk_shared_time(left, left->found->seen.time.start),
			       pk_shared_time(right, right->found->seen.time.start));

	return order ? order : PK_COMPARE(left->position, right->position);
}

/* Time passes between a job's recordings. Files that all have one rank are no such thing. */
static bool is_later_cycle(const struct pk_plan *plan, size_t place)
{
	int64_t rank = plan->traces[place]->info.rank;

	return rank >= 0 && place && plan->traces[place - 1]->info.rank == rank &&
	       plan->traces[0]->info.rank != plan->traces[plan->included_count - 1]->info.rank;
}

static int warn_of_gap(const struct pk_plan *plan, struct pk_error *err)
{
	const struct pk_trace_plan **timed = calloc(plan->included_count,
						    sizeof(struct pk_trace_plan *)),
				   *last;
	size_t count = 0;

	if (!timed)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < plan->included_count; i++)
		if (pk_interval_exists(plan->traces[i]->found->seen.time) &&
		    !is_later_cycle(plan, i))
			timed[count++] = plan->traces[i];
	qsort(timed, count, sizeof(struct pk_trace_plan *), by_start);
	last = timed[0];
	for (size_t i = 1; i < count; i++) {
		const struct pk_trace_plan *next = timed[i];
		pk_wide reach = pk_shared_time(last, last->found->seen.time.end);
		pk_wide gap = pk_shared_time(next, next->found->seen.time.start) - reach;

		if (gap > 0) {
			pk_warn(&plan->env->hooks,
				"the inputs do not overlap in time: %s starts %s after %s ends%s",
				next->info.path, pk_duration(pk_narrow(gap)).text, last->info.path,
				pk_hint(plan->env,
					"; if their clocks differ, try --align or --offset"));
			break;
		}
		if (pk_shared_time(next, next->found->seen.time.end) > reach)
			last = next;
	}
	free(timed);
	return 0;
}

int pk_plan_align(struct pk_plan *plan, struct pk_error *err)
{
	int r = 0;

	if (pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT))
		ignore_bases(plan);
	else
		borrow_lost_bases(plan);
	if (pk_matches_calls(plan->env))
		r = pk_job_match(plan, err);
	if (r < 0 || !plan->included_count)
		return r;
	if (pk_aligns_on_calls(plan->env))
		r = pk_plan_align_collectives(plan, err);
	else if (plan->env->opts.align != PK_MERGE_ALIGN_CLOCK)
		r = align_on_points(plan, err);
	for (size_t i = 0; r == 0 && i < plan->env->opts.offset_count; i++)
		r = apply_offset(plan, &plan->env->opts.offsets[i], err);
	return r < 0 ? r : warn_of_gap(plan, err);
}

void pk_extent_add(struct pk_extent *extent, const struct pk_trace_plan *trace,
		   struct pk_interval time)
{
	pk_wide start = pk_shared_time(trace, time.start), end = pk_shared_time(trace, time.end);

	if (!pk_interval_exists(time))
		return;
	extent->start = extent->exists ? PK_MIN(extent->start, start) : start;
	extent->end = extent->exists ? PK_MAX(extent->end, end) : end;
	extent->exists = true;
}

struct pk_extent pk_plan_extent(const struct pk_plan *plan)
{
	struct pk_extent extent = { 0 };

	for (size_t i = 0; i < plan->included_count; i++)
		pk_extent_add(&extent, plan->traces[i], plan->traces[i]->kept.time);
	return extent;
}

static bool fits(pk_wide time)
{
	return time == pk_narrow(time);
}

/*
 * The record has one offset and one drift for all the merges that a trace has been through. The
 * offset is that at the drift's pivot, which is a time of the very first input.
 */
static pk_wide total_offset(struct pk_trace_plan *trace)
{
	const struct pk_trace *found = trace->found;
	struct pk_drift earlier = found->drift, now = trace->drift;
	int64_t base = found->source->base_ns;

	if (!earlier.ppb)
		earlier.pivot = pk_narrow((pk_wide)base + now.pivot - found->offset_ns);
	trace->recorded_drift =
		(struct pk_drift){ earlier.ppb + now.ppb + earlier.ppb * now.ppb / PK_BILLION,
				   earlier.pivot };
	trace->info.drift_ppb = trace->recorded_drift.ppb;
	return found->offset_ns + trace->correction +
	       pk_drift_at(now, (pk_wide)earlier.pivot + found->offset_ns - base);
}

int pk_plan_set_origin(struct pk_plan *plan, struct pk_error *err)
{
	struct pk_extent extent = pk_plan_extent(plan);
	bool as_written = pk_env_has(plan->env, PK_MERGE_ROCM_SCRIPT) && plan->included_count;
	pk_wide origin = as_written ? plan->traces[0]->found->source->base_ns : extent.start;

	for (size_t i = 0; i < plan->included_count; i++) {
		struct pk_trace_plan *trace = plan->traces[i];
		pk_wide shift = trace->correction + trace->found->source->base_ns - origin;
		pk_wide offset = total_offset(trace);
		struct pk_interval time = trace->kept.time;

		if (!fits(offset) || (pk_interval_exists(time) &&
				      (!fits(origin) || !fits(shift) ||
				       !fits(pk_shared_time(trace, time.start) - origin) ||
				       !fits(pk_shared_time(trace, time.end) - origin))))
			return pk_fail(
				err, -ERANGE,
				"%s: its times do not fit one timeline of 292 years; if they "
				"are in nanoseconds, the trace is wrong, else try --align start",
				trace->info.path);
		trace->shift = pk_narrow(shift);
		trace->info.offset_ns = (int64_t)offset;
	}
	plan->base_ns = pk_narrow(origin);
	plan->span_ns = pk_narrow(extent.end - extent.start);
	return 0;
}
