/* SPDX-License-Identifier: MIT */
/* Puts the traces on one clock, and chooses that clock's origin. */
#include <stdlib.h>

#include "common/duration.h"
#include "common/text.h"
#include "libtrace/job.h"

static bool overlap(const struct pk_trace *a, const struct pk_trace *b, int64_t base_of_a)
{
	return pk_interval_exists(a->seen.time) && pk_interval_exists(b->seen.time) &&
	       (pk_wide)base_of_a + a->seen.time.start <= pk_shared_time(b, b->seen.time.end) &&
	       (pk_wide)base_of_a + a->seen.time.end >= pk_shared_time(b, b->seen.time.start);
}

/* Some releases of Kineto write the time base last, so the rank that crashed has none. */
static void borrow_lost_base(const struct pk_merge *job, struct pk_trace *trace)
{
	for (size_t i = 0; i < job->included_count; i++) {
		const struct pk_trace *other = job->traces[i];

		if (other->source->base_priority && overlap(trace, other, other->source->base_ns)) {
			trace->correction = other->source->base_ns;
			pk_warn(&job->hooks, "%s: has no time base left, so that of %s is assumed",
				trace->info.path, other->info.path);
			return;
		}
	}
}

static void start_corrections(const struct pk_merge *job)
{
	for (size_t i = 0; i < job->included_count; i++) {
		struct pk_trace *trace = job->traces[i];

		/* The script knows no time base, so its times line up as they are written. */
		if (pk_job_has(job, PK_MERGE_ROCM_SCRIPT))
			trace->correction =
				(pk_wide)job->traces[0]->source->base_ns - trace->source->base_ns;
		else if (trace->source->is_truncated && !trace->source->base_priority)
			borrow_lost_base(job, trace);
	}
}

/* Makes the start or the anchor's end of every trace coincide with that of the first. */
static int align_on_points(const struct pk_merge *job, struct pk_error *err)
{
	bool on_event = job->opts.align == PK_MERGE_ALIGN_EVENT, has_target = false;
	pk_wide target = 0;

	for (size_t i = 0; i < job->included_count; i++) {
		struct pk_trace *trace = job->traces[i];
		pk_wide point = pk_shared_time(trace, on_event ? trace->anchor.end
							       : trace->seen.time.start);

		if (on_event && !pk_interval_exists(trace->anchor))
			return pk_fail(err, -ENODATA,
				       "%s: cannot be aligned: it has no finished event named '%s'",
				       trace->info.path, job->opts.align_event);
		if (!pk_interval_exists(trace->seen.time))
			continue;
		target = has_target ? target : point;
		has_target = true;
		trace->correction += target - point;
	}
	return 0;
}

/* "rank 3" also names "rank 03". */
static bool answers_to(const struct pk_merge_input *input, const char *name)
{
	size_t skip = strlen(PK_RANK_LABEL);
	uint64_t rank;

	if (strcmp(input->label, name) == 0 || strcmp(input->path, name) == 0)
		return true;
	return input->rank >= 0 && pk_starts_with(input->label, PK_RANK_LABEL) &&
	       pk_starts_with(name, PK_RANK_LABEL) &&
	       pk_parse_u64(name + skip, strlen(name + skip), &rank) &&
	       rank == (uint64_t)input->rank;
}

static int apply_offset(const struct pk_merge *job, const struct pk_merge_offset *offset,
			struct pk_error *err)
{
	bool found = false;

	for (size_t i = 0; i < job->trace_count; i++) {
		if (answers_to(&job->traces[i]->info, offset->label)) {
			job->traces[i]->correction += offset->ns;
			found = true;
		}
	}
	if (found)
		return 0;
	return pk_fail(err, -EINVAL,
		       "--offset: no input has the label or path '%s'; the first is '%s'",
		       offset->label, job->traces[0]->info.label);
}

static int by_start(const void *a, const void *b)
{
	const struct pk_trace *left = *(struct pk_trace *const *)a;
	const struct pk_trace *right = *(struct pk_trace *const *)b;
	int order = PK_COMPARE(pk_shared_time(left, left->seen.time.start),
			       pk_shared_time(right, right->seen.time.start));

	return order ? order : PK_COMPARE(left->position, right->position);
}

static int warn_of_gap(const struct pk_merge *job, struct pk_error *err)
{
	const struct pk_trace **timed = calloc(job->included_count, sizeof(struct pk_trace *)),
			      *last;
	size_t count = 0;

	if (!timed)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < job->included_count; i++)
		if (pk_interval_exists(job->traces[i]->seen.time))
			timed[count++] = job->traces[i];
	qsort(timed, count, sizeof(struct pk_trace *), by_start);
	last = timed[0];
	for (size_t i = 1; i < count; i++) {
		const struct pk_trace *next = timed[i];
		pk_wide reach = pk_shared_time(last, last->seen.time.end);
		pk_wide gap = pk_shared_time(next, next->seen.time.start) - reach;

		if (gap > 0) {
			pk_warn(&job->hooks,
				"the inputs do not overlap in time: %s starts %s after %s ends; if "
				"their clocks differ, try --align or --offset",
				next->info.path, pk_duration(pk_narrow(gap)).text, last->info.path);
			break;
		}
		if (pk_shared_time(next, next->seen.time.end) > reach)
			last = next;
	}
	free(timed);
	return 0;
}

int pk_job_align(struct pk_merge *job, struct pk_error *err)
{
	int r = 0;

	if (!job->included_count)
		return 0;
	start_corrections(job);
	if (job->opts.align == PK_MERGE_ALIGN_COLLECTIVES)
		r = pk_job_align_collectives(job, err);
	else if (job->opts.align != PK_MERGE_ALIGN_CLOCK)
		r = align_on_points(job, err);
	for (size_t i = 0; r == 0 && i < job->opts.offset_count; i++)
		r = apply_offset(job, &job->opts.offsets[i], err);
	return r < 0 ? r : warn_of_gap(job, err);
}

struct pk_extent pk_job_extent(const struct pk_merge *job)
{
	struct pk_extent extent = { 0 };

	for (size_t i = 0; i < job->included_count; i++)
		pk_extent_add(&extent, job->traces[i], job->traces[i]->kept.time);
	return extent;
}

static bool fits(pk_wide time)
{
	return time == pk_narrow(time);
}

int pk_job_set_origin(struct pk_merge *job, struct pk_error *err)
{
	struct pk_extent extent = pk_job_extent(job);
	bool as_written = pk_job_has(job, PK_MERGE_ROCM_SCRIPT) && job->included_count;
	pk_wide origin = as_written ? job->traces[0]->source->base_ns : extent.start;

	for (size_t i = 0; i < job->included_count; i++) {
		struct pk_trace *trace = job->traces[i];
		pk_wide shift = pk_shared_time(trace, 0) - origin;
		pk_wide offset = trace->info.offset_ns + trace->correction;
		struct pk_interval time = trace->kept.time;

		if (!fits(offset) || (pk_interval_exists(time) &&
				      (!fits(origin) || !fits(shift) || !fits(time.start + shift) ||
				       !fits(time.end + shift))))
			return pk_fail(
				err, -ERANGE,
				"%s: its times do not fit one timeline of 292 years; if they "
				"are in nanoseconds, the trace is wrong, else try --align start",
				trace->info.path);
		trace->shift = pk_narrow(shift);
		trace->info.offset_ns = (int64_t)offset;
	}
	job->summary.base_ns = pk_narrow(origin);
	job->summary.span_ns = pk_narrow(extent.end - extent.start);
	return 0;
}
