/* SPDX-License-Identifier: MIT */
/* Puts each device's slices in order, with their launches and steps. */
#include <stdlib.h>

#include "libtrace/timeline/builder.h"

/* Flags of an item of the work's sorter, whose mark is its slice's id and whose tag its launch's.
 */
enum {
	HAS_FLOW = 1,
	IS_WORK = 2,
	IS_CORRELATED = 4
};

/* Work that waits this long after its launch waits for other work. */
#define LONG_QUEUE_NS 1000000

struct listing {
	struct pk_builder *builder;
	pk_slice_id next;	 /* the first slice that is not yet listed */
	int64_t *first_launched; /* for each device, the start of that work */
	struct extent {
		struct pk_item first; /* zeroed if it has none */
		int64_t last_start;
		int64_t earlier_end; /* of what was launched before the first step */
	} * extents;		     /* of each trace's work */
};

static struct pk_trace *trace_of(const struct listing *listing, const struct pk_item *work)
{
	return pk_trace_of(listing->builder->source, work->track);
}

static struct extent *extent_of(const struct listing *listing, const struct pk_item *work)
{
	return &listing->extents[pk_process_of(listing->builder->source, work->track)
					 ->trace_number];
}

static void lengthen_step(struct listing *listing, const struct pk_item *work, int64_t launched)
{
	struct pk_trace *trace = trace_of(listing, work);
	int64_t *earlier_end = &extent_of(listing, work)->earlier_end;
	int32_t step = pk_step_marked_at(trace, launched);

	if (step != PK_NO_STEP)
		trace->steps[step].span.end = PK_MAX(trace->steps[step].span.end, work->end);
	else if (trace->step_count && launched < trace->steps->time.start)
		*earlier_end = PK_MAX(*earlier_end, work->end);
}

static void note_work(struct listing *listing, const struct pk_item *work,
		      const struct pk_item *launch)
{
	struct extent *extent = extent_of(listing, work);

	if (!extent->first.flags || work->time < extent->first.time)
		extent->first = *work;
	extent->last_start = PK_MAX(extent->last_start, work->time);
	if (launch && !trace_of(listing, work)->steps_are_on_device) {
		listing->first_launched[work->key] =
			PK_MIN(listing->first_launched[work->key], work->time);
		lengthen_step(listing, work, launch->end);
	}
}

static int list_slice(struct listing *listing, const struct pk_slice *slice,
		      const struct pk_item *launch, struct pk_error *err)
{

	struct pk_item work = {
		.key = (uint64_t)pk_process_of(listing->builder->source, slice->track)->device,
		.time = slice->time.start,
		.mark = listing->next++,
		.end = pk_lost_its_end(slice) ? slice->time.start : slice->time.end,
		.tag = launch ? launch->mark : PK_NO_SLICE,
		.track = slice->track,
		.flags = (launch && launch->time != INT64_MAX ? HAS_FLOW : 0) |
			 (pk_is_work(slice->is) ? IS_WORK : 0) |
			 (slice->flags & PK_SLICE_CORRELATED ? IS_CORRELATED : 0),
	};

	if (work.flags & IS_WORK)
		note_work(listing, &work, launch);
	return pk_sorter_add(&listing->builder->work, &work, err);
}

/* Lists the devices' slices before that id, which have no launch. */
static int list_until(struct listing *listing, uint64_t id, struct pk_error *err)
{
	int r = 0;

	while (r == 0 && listing->next < id) {
		const struct pk_track *track;
		struct pk_slice slice;

		r = pk_timeline_slice(listing->builder->timeline, listing->next, &slice, err);
		if (r < 0)
			return r;
		track = &listing->builder->source->tracks[slice.track];
		if (track->is_device)
			r = list_slice(listing, &slice, NULL, err);
		else
			listing->next = track->first_slice + track->slice_count;
	}
	return r;
}

/* On Ascend both Python's call and the queue's later one point at a kernel. The first counts. */
static int take_launch(void *context, const struct pk_item *launch, struct pk_error *err)
{
	struct listing *listing = context;
	struct pk_slice slice;
	int r = list_until(listing, launch->key, err);

	if (r < 0 || listing->next != launch->key)
		return r;
	r = pk_timeline_slice(listing->builder->timeline, listing->next, &slice, err);
	return r < 0 ? r : list_slice(listing, &slice, launch, err);
}

/* A launch that is missing before any that is recorded came before the recording began. */
static int find_earlier_work(void *context, const struct pk_item *work, struct pk_error *err)
{
	struct listing *listing = context;
	int64_t first = listing->first_launched[work->key];
	const struct pk_trace *trace = trace_of(listing, work);

	(void)err;
	if (work->tag == PK_NO_SLICE && (work->flags & IS_WORK) && trace->step_count &&
	    !trace->steps_are_on_device &&
	    (work->time < trace->steps->time.start ||
	     ((work->flags & IS_CORRELATED) && work->time < first && first != INT64_MAX)))
		lengthen_step(listing, work, INT64_MIN);
	return 0;
}

/*
 * If a trace's first work was queued for longer than the host took to launch it, the device was
 * still at work that was not recorded. Where much work is missing, the first may not be the first.
 */
static int order_spans(struct listing *listing, size_t trace, struct pk_error *err)
{
	const struct extent *extent = &listing->extents[trace];
	const struct pk_item *first = &extent->first;
	struct pk_trace *found = &listing->builder->source->traces[trace];
	struct pk_slice launch = { .time = { first->time, first->time } };
	int r = first->flags && first->tag != PK_NO_SLICE
			? pk_timeline_slice(listing->builder->timeline, (pk_slice_id)first->tag,
					    &launch, err)
			: 0;
	int64_t queued = pk_length((struct pk_interval){ launch.time.end, first->time });
	bool lacks_work = pk_is_telling_part(found->fruitless_launches[0], found->launches[0]) ||
			  pk_is_telling_part(found->fruitless_launches[1], found->launches[1]);
	bool was_busy = !found->steps_are_on_device && !lacks_work &&
			pk_step_marked_at(found, launch.time.start) == 0 &&
			queued >= PK_MAX(LONG_QUEUE_NS,
					 pk_length((struct pk_interval){ found->steps->time.start,
									 launch.time.end }));

	pk_order_spans(found, PK_MAX(extent->earlier_end, was_busy ? first->time : INT64_MIN));
	if (!lacks_work)
		pk_find_fragments(found, extent->last_start);
	return r;
}

static int find_launch(struct pk_timeline *timeline, const struct pk_trace *trace,
		       struct pk_work *work, struct pk_error *err)
{
	struct pk_slice launch;
	int r = pk_timeline_slice(timeline, work->launch, &launch, err);

	if (r < 0)
		return r;
	work->launched = launch.time;
	work->launch_track = launch.track;
	work->launch_kind = launch.is.kind;
	work->op = launch.op;
	if (!trace->steps_are_on_device)
		work->step = pk_step_marked_at(trace, launch.time.start);
	return 0;
}

static int write_work(void *context, const struct pk_item *item, struct pk_error *err)
{
	const struct listing *listing = context;
	struct pk_builder *builder = listing->builder;
	struct pk_row_table *table = &builder->source->timeline.work;
	struct pk_device *device = &builder->source->devices[item->key];
	struct pk_work work;
	int r;

	memset(&work, 0, sizeof(work));
	work.id = (pk_slice_id)item->mark;
	work.launch = (pk_slice_id)item->tag;
	work.op = PK_NO_SLICE;
	work.has_flow = item->flags & HAS_FLOW;
	work.step = pk_step_at(trace_of(listing, item), item->time);
	r = pk_timeline_slice(builder->timeline, work.id, &work.slice, err);
	if (r == 0 && work.launch != PK_NO_SLICE)
		r = find_launch(builder->timeline, trace_of(listing, item), &work, err);
	if (r == 0 && work.slice.is.kind == PK_COLLECTIVE)
		r = pk_add_call(builder, &work.slice, work.id, &work, err);
	if (r < 0)
		return r;
	if (!device->work_count++)
		device->first_work = table->count;
	device->kinds |= 1U << work.slice.is.kind;
	return pk_row_table_add(table, builder->env->spool, &work, sizeof(work), err);
}

static int list(struct listing *listing, struct pk_error *err)
{
	struct pk_builder *builder = listing->builder;
	struct pk_source *source = builder->source;
	int r = pk_sorter_drain(&builder->launches, take_launch, listing, err);

	if (r == 0)
		r = list_until(listing, source->timeline.slices.count, err);
	if (r == 0)
		r = pk_sorter_sweep(&builder->work, find_earlier_work, listing, err);
	for (size_t i = 0; r == 0 && i < source->trace_count; i++)
		r = order_spans(listing, i, err);
	if (r == 0)
		r = pk_sorter_drain(&builder->work, write_work, listing, err);
	return r < 0 ? r : pk_row_table_finish(&source->timeline.work, builder->env->spool, err);
}

int pk_list_work(struct pk_builder *builder, struct pk_error *err)
{
	const struct pk_source *source = builder->source;
	struct listing listing = { builder, 0, calloc(source->device_count + 1, sizeof(int64_t)),
				   calloc(source->trace_count + 1, sizeof(struct extent)) };
	int r;

	for (size_t i = 0; listing.first_launched && i < source->device_count; i++)
		listing.first_launched[i] = INT64_MAX;
	for (size_t i = 0; listing.extents && i < source->trace_count; i++)
		listing.extents[i].last_start = listing.extents[i].earlier_end = INT64_MIN;
	r = listing.first_launched && listing.extents ? list(&listing, err) : pk_fail_nomem(err);
	free(listing.first_launched);
	free(listing.extents);
	return r;
}
