/* SPDX-License-Identifier: MIT */
/* Puts the parts on one clock, and chooses that clock's origin. */
#include <stdlib.h>

#include "common/duration.h"
#include "common/text.h"
#include "libtrace/job.h"

static bool overlap(const struct pk_part *a, const struct pk_part *b, int64_t base_of_a)
{
	return pk_interval_exists(a->seen.time) && pk_interval_exists(b->seen.time) &&
	       (pk_wide)base_of_a + a->seen.time.start <= pk_part_time(b, b->seen.time.end) &&
	       (pk_wide)base_of_a + a->seen.time.end >= pk_part_time(b, b->seen.time.start);
}

/* Some releases of Kineto write the time base last, so the rank that crashed has none. */
static void borrow_lost_base(const struct pk_merge *job, struct pk_part *part)
{
	for (size_t i = 0; i < job->included_count; i++) {
		const struct pk_part *other = job->parts[i];

		if (other->source->base_priority && overlap(part, other, other->source->base_ns)) {
			part->correction = other->source->base_ns;
			pk_warn(&job->hooks, "%s: has no time base left, so that of %s is assumed",
				part->info.path, other->info.path);
			return;
		}
	}
}

static void start_corrections(const struct pk_merge *job)
{
	for (size_t i = 0; i < job->included_count; i++) {
		struct pk_part *part = job->parts[i];

		/* The script knows no time base, so its times line up as they are written. */
		if (pk_job_has(job, PK_MERGE_ROCM_SCRIPT))
			part->correction =
				(pk_wide)job->parts[0]->source->base_ns - part->source->base_ns;
		else if (part->source->is_cut && !part->source->base_priority)
			borrow_lost_base(job, part);
	}
}

/* Makes the start or the anchor's end of every part coincide with that of the first. */
static int align_on_points(const struct pk_merge *job, struct pk_error *err)
{
	bool on_event = job->opts.align == PK_MERGE_ALIGN_EVENT, has_target = false;
	pk_wide target = 0;

	for (size_t i = 0; i < job->included_count; i++) {
		struct pk_part *part = job->parts[i];
		pk_wide point =
			pk_part_time(part, on_event ? part->anchor.end : part->seen.time.start);

		if (on_event && !pk_interval_exists(part->anchor))
			return pk_fail(err, -ENODATA,
				       "%s: cannot be aligned: it has no finished event named '%s'",
				       part->info.path, job->opts.align_event);
		if (!pk_interval_exists(part->seen.time))
			continue;
		target = has_target ? target : point;
		has_target = true;
		part->correction += target - point;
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

	for (size_t i = 0; i < job->part_count; i++) {
		if (answers_to(&job->parts[i]->info, offset->label)) {
			job->parts[i]->correction += offset->ns;
			found = true;
		}
	}
	if (found)
		return 0;
	return pk_fail(err, -EINVAL,
		       "--offset: no input has the label or path '%s'; the first is '%s'",
		       offset->label, job->parts[0]->info.label);
}

static int by_start(const void *a, const void *b)
{
	const struct pk_part *left = *(struct pk_part *const *)a;
	const struct pk_part *right = *(struct pk_part *const *)b;
	int order = PK_COMPARE(pk_part_time(left, left->seen.time.start),
			       pk_part_time(right, right->seen.time.start));

	return order ? order : PK_COMPARE(left->position, right->position);
}

static int warn_of_gap(const struct pk_merge *job, struct pk_error *err)
{
	const struct pk_part **timed = calloc(job->included_count, sizeof(struct pk_part *)), *last;
	size_t count = 0;

	if (!timed)
		return pk_fail_nomem(err);
	for (size_t i = 0; i < job->included_count; i++)
		if (pk_interval_exists(job->parts[i]->seen.time))
			timed[count++] = job->parts[i];
	qsort(timed, count, sizeof(struct pk_part *), by_start);
	last = timed[0];
	for (size_t i = 1; i < count; i++) {
		const struct pk_part *next = timed[i];
		pk_wide reach = pk_part_time(last, last->seen.time.end);
		pk_wide gap = pk_part_time(next, next->seen.time.start) - reach;

		if (gap > 0) {
			pk_warn(&job->hooks,
				"the inputs do not overlap in time: %s starts %s after %s ends; if "
				"their clocks differ, try --align or --offset",
				next->info.path, pk_duration(pk_narrow(gap)).text, last->info.path);
			break;
		}
		if (pk_part_time(next, next->seen.time.end) > reach)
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
		pk_extent_add(&extent, job->parts[i], job->parts[i]->kept.time);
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
	pk_wide origin = as_written ? job->parts[0]->source->base_ns : extent.start;

	for (size_t i = 0; i < job->included_count; i++) {
		struct pk_part *part = job->parts[i];
		pk_wide shift = pk_part_time(part, 0) - origin;
		pk_wide offset = part->info.offset_ns + part->correction;
		struct pk_interval time = part->kept.time;

		if (!fits(offset) || (pk_interval_exists(time) &&
				      (!fits(origin) || !fits(shift) || !fits(time.start + shift) ||
				       !fits(time.end + shift))))
			return pk_fail(
				err, -ERANGE,
				"%s: its times do not fit one timeline of 292 years; if they "
				"are in nanoseconds, the trace is wrong, else try --align start",
				part->info.path);
		part->shift = pk_narrow(shift);
		part->info.offset_ns = (int64_t)offset;
	}
	job->summary.base_ns = pk_narrow(origin);
	job->summary.span_ns = pk_narrow(extent.end - extent.start);
	return 0;
}
