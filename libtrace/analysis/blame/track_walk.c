/* SPDX-License-Identifier: MIT */
#include "libtrace/analysis/blame/track_walk.h"

#include <stdlib.h>

static int by_trace(const void *a, const void *b)
{
	const struct pk_trace_part *left = a, *right = b;
	int order = PK_COMPARE(left->trace, right->trace);

	order = order ? order : PK_COMPARE(left->is_device, right->is_device);
	return order ? order : PK_COMPARE(left->number, right->number);
}

/* An earlier merge may hold thousands of traces, and each must find its own parts quickly. */
static int list_parts(struct pk_trace_view *view)
{
	const struct pk_source *source = view->source;
	size_t count = 0;

	if (PK_GROW(view->parts, view->part_capacity,
		    source->track_keys.count + source->device_count + 1) < 0)
		return -ENOMEM;
	for (uint32_t i = 0; i < source->track_keys.count; i++) {
		const struct pk_track *track = &source->tracks[i];

		if (!track->is_device && track->slice_count)
			view->parts[count++] = (struct pk_trace_part){
				(uint32_t)source->processes[track->process].trace_number, i, false
			};
	}
	for (uint32_t i = 0; i < source->device_count; i++)
		view->parts[count++] =
			(struct pk_trace_part){ (uint32_t)source->devices[i].trace_number, i,
						true };
	pk_sort_if_needed(view->parts, count, sizeof(*view->parts), by_trace);
	view->part_count = count;
	return 0;
}

static const struct pk_trace_part *first_part(const struct pk_trace_view *view, uint32_t trace,
					      bool is_device)
{
	const struct pk_trace_part key = { trace, 0, is_device };
	size_t low = 0, high = view->part_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (by_trace(&view->parts[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return view->parts + low;
}

static int open_source(struct pk_trace_view *view, const struct pk_source *source,
		       struct pk_error *err)
{
	int r;

	pk_timeline_close(view->timeline);
	view->timeline = NULL;
	view->source = source;
	r = pk_timeline_open(view->env, source, &view->timeline, err);
	if (r == 0 && list_parts(view) < 0)
		r = pk_fail_nomem(err);
	return r;
}

int pk_view_trace(struct pk_trace_view *view, const struct pk_member *member, size_t trace,
		  struct pk_error *err)
{
	const struct pk_trace *found = member->traces[trace].plan->found;
	uint32_t number = (uint32_t)(found - found->source->traces);
	int r = found->source == view->source ? 0 : open_source(view, found->source, err);

	if (r < 0)
		return r;
	view->tracks = first_part(view, number, false);
	view->devices = first_part(view, number, true);
	view->track_count = view->devices - view->tracks;
	view->device_count = first_part(view, number + 1, false) - view->devices;
	view->shift = (pk_wide)found->source->base_ns + member->traces[trace].correction_before -
		      member->origin;
	return 0;
}

void pk_view_free(struct pk_trace_view *view)
{
	pk_timeline_close(view->timeline);
	free(view->parts);
}

int32_t pk_busiest_device(const struct pk_trace_view *view)
{
	int32_t busiest = -1;
	uint64_t most = 0;

	for (size_t i = 0; i < view->device_count; i++) {
		uint64_t count = view->source->devices[view->devices[i].number].work_count;

		if (count > most) {
			most = count;
			busiest = (int32_t)view->devices[i].number;
		}
	}
	return busiest;
}

int pk_view_work(const struct pk_trace_view *view, int32_t device, uint64_t place,
		 struct pk_work *work, struct pk_error *err)
{
	int r = pk_timeline_work(view->timeline, view->source->devices[device].first_work + place,
				 work, err);

	if (r == 0)
		work->slice.time = pk_view_time(view, work->slice.time);
	return r;
}

int pk_view_seek_work(const struct pk_trace_view *view, int32_t device, int64_t time,
		      uint64_t *place, struct pk_error *err)
{
	uint64_t high = view->source->devices[device].work_count;

	for (*place = 0; *place < high;) {
		uint64_t middle = *place + (high - *place) / 2;
		struct pk_work work;
		int r = pk_view_work(view, device, middle, &work, err);

		if (r < 0)
			return r;
		if (work.slice.time.start < time)
			*place = middle + 1;
		else
			high = middle;
	}
	return 0;
}

static int read_slice(const struct pk_trace_view *view, pk_slice_id id, struct pk_slice *slice,
		      struct pk_error *err)
{
	int r = pk_timeline_slice(view->timeline, id, slice, err);

	if (r == 0)
		slice->time = pk_view_time(view, slice->time);
	return r;
}

/* A host's send stays open until the program waits for it, over whatever the thread does. */
static bool tells_of_thread(struct pk_class is)
{
	if (is.kind == PK_COLLECTIVE)
		return is.operation != PK_SEND && is.operation != PK_RECEIVE;
	return is.kind != PK_STEP_MARKER && is.kind != PK_PROFILER_SPAN &&
	       is.kind != PK_MEMORY_SAMPLE;
}

static enum pk_finding_kind activity_in(struct pk_class is, enum pk_finding_kind around)
{
	if (is.kind == PK_GC || around == PK_FINDING_GC)
		return PK_FINDING_GC;
	if (is.kind == PK_COLLECTIVE)
		return PK_FINDING_TRANSFER;
	if (around == PK_FINDING_TRANSFER || around == PK_FINDING_DATA_LOADER ||
	    around == PK_FINDING_COMPILE)
		return around;
	switch (is.kind) {
	case PK_DATA_LOADER:
		return PK_FINDING_DATA_LOADER;
	case PK_COMPILE:
		return PK_FINDING_COMPILE;
	case PK_SYNC:
		return PK_FINDING_SYNC;
	case PK_ALLOCATION:
		return PK_FINDING_ALLOCATOR;
	case PK_OPERATOR:
		return is.traits & (PK_WRAPS | PK_ENQUEUES) ? PK_FINDING_HOST : PK_FINDING_COMPUTE;
	case PK_PYTHON:
		return around;
	default:
		return PK_FINDING_HOST;
	}
}

/* An operator that has started a collective spends the rest of its own time waiting for it. */
static void stop_computing(struct pk_track_walk *walk)
{
	for (size_t i = 0; i < walk->depth; i++)
		if (walk->open[i].activity == PK_FINDING_COMPUTE)
			walk->open[i].activity = PK_FINDING_HOST;
}

static void leave(struct pk_track_walk *walk, int64_t time)
{
	while (walk->depth && walk->open[walk->depth - 1].slice.time.end <= time)
		walk->depth--;
}

/* Neighbours may overlap by a rounding error, so a slice is inside those that hold its middle. */
static int enter(struct pk_track_walk *walk, pk_slice_id id, const struct pk_slice *slice)
{
	enum pk_finding_kind activity;

	if (!tells_of_thread(slice->is))
		return 0;
	leave(walk, slice->time.start + pk_length(slice->time) / 2);
	activity = activity_in(slice->is, pk_track_walk_activity(walk));
	if (slice->is.traits & PK_ENQUEUES)
		stop_computing(walk);
	if (PK_GROW(walk->open, walk->capacity, walk->depth + 1) < 0)
		return -ENOMEM;
	walk->open[walk->depth++] = (struct pk_open_slice){ *slice, id, activity, 0 };
	return 0;
}

/* The slices that are open at the walk's start are among this one and those around it. */
static int enter_ancestors(struct pk_track_walk *walk, pk_slice_id id, struct pk_error *err)
{
	size_t count = 0;

	for (struct pk_slice slice; id != PK_NO_SLICE; id = slice.parent) {
		int r = read_slice(walk->view, id, &slice, err);

		if (r < 0)
			return r;
		if (slice.time.end <= walk->piece.end || !tells_of_thread(slice.is))
			continue;
		if (PK_GROW(walk->open, walk->capacity, count + 1) < 0)
			return pk_fail_nomem(err);
		walk->open[count++] = (struct pk_open_slice){ .slice = slice, .id = id };
	}
	for (size_t i = 0; i < count / 2; i++) {
		struct pk_open_slice inner = walk->open[i];

		walk->open[i] = walk->open[count - 1 - i];
		walk->open[count - 1 - i] = inner;
	}
	for (; walk->depth < count; walk->depth++)
		walk->open[walk->depth].activity =
			activity_in(walk->open[walk->depth].slice.is, pk_track_walk_activity(walk));
	return 0;
}

static int look_ahead(struct pk_track_walk *walk, struct pk_error *err)
{
	return walk->next < walk->end ? read_slice(walk->view, walk->next, &walk->ahead, err) : 0;
}

static int seek(const struct pk_trace_view *view, uint32_t track, int64_t time, pk_slice_id *id,
		struct pk_error *err)
{
	return pk_timeline_seek(view->timeline, track, pk_narrow(time - view->shift), id, err);
}

int pk_track_walk_start(struct pk_track_walk *walk, const struct pk_trace_view *view,
			uint32_t track, struct pk_interval time, struct pk_error *err)
{
	const struct pk_track *found = &view->source->tracks[track];
	int r = seek(view, track, time.start, &walk->next, err);

	walk->view = view;
	walk->piece = (struct pk_interval){ time.start, time.start };
	walk->until = time.end;
	walk->end = found->first_slice + found->slice_count;
	walk->depth = 0;
	if (r == 0 && walk->next > found->first_slice)
		r = enter_ancestors(walk, walk->next - 1, err);
	return r < 0 ? r : look_ahead(walk, err);
}

int pk_track_walk_next(struct pk_track_walk *walk, struct pk_error *err)
{
	int64_t now = walk->piece.end, end = walk->until;

	if (now >= end)
		return 0;
	for (leave(walk, now); walk->next < walk->end && walk->ahead.time.start <= now;
	     leave(walk, now)) {
		int r = enter(walk, walk->next++, &walk->ahead) < 0 ? pk_fail_nomem(err)
								    : look_ahead(walk, err);

		if (r < 0)
			return r;
	}
	if (walk->next < walk->end)
		end = PK_MIN(end, walk->ahead.time.start);
	if (walk->depth)
		end = PK_MIN(end, walk->open[walk->depth - 1].slice.time.end);
	walk->piece = (struct pk_interval){ now, end };
	return 1;
}

void pk_track_walk_free(struct pk_track_walk *walk)
{
	free(walk->open);
}

/* Of this slice and those around it, the name of the outermost that has ended by that time. */
static int name_before(const struct pk_trace_view *view, pk_slice_id id, int64_t time,
		       uint32_t *name, struct pk_error *err)
{
	for (struct pk_slice slice; id != PK_NO_SLICE; id = slice.parent) {
		int r = read_slice(view, id, &slice, err);

		if (r < 0 || slice.time.end > time)
			return r;
		if (tells_of_thread(slice.is))
			*name = slice.name;
	}
	return 0;
}

int pk_view_neighbours(const struct pk_trace_view *view, uint32_t track, int64_t time,
		       uint32_t names[2], struct pk_error *err)
{
	const struct pk_track *found = &view->source->tracks[track];
	pk_slice_id next;
	int r = seek(view, track, time, &next, err);

	names[0] = names[1] = 0;
	for (pk_slice_id id = next; r == 0 && !names[0] && id > found->first_slice; id--)
		r = name_before(view, id - 1, time, &names[0], err);
	for (; r == 0 && !names[1] && next < found->first_slice + found->slice_count; next++) {
		struct pk_slice slice;

		r = read_slice(view, next, &slice, err);
		if (r == 0 && tells_of_thread(slice.is))
			names[1] = slice.name;
	}
	return r;
}
