/* SPDX-License-Identifier: MIT */
/*
 * A flow's end names no slice, only a track and a time. The sweep along the tracks binds each end
 * to the slice that it means, and a second one, by the flows' ids, joins the ends.
 */
#include <stdlib.h>

#include "libtrace/timeline/builder.h"

/* The end's tag, end and lane become its slice's id, start and track. */
static int attach(struct pk_builder *builder, const struct pk_item *end,
		  const struct pk_item *slice, struct pk_error *err)
{
	const struct pk_item attached = {
		.key = end->tag,
		.time = end->time,
		.mark = end->mark,
		.end = slice ? slice->time : end->time,
		.tag = slice ? slice->lane : PK_NO_SLICE,
		.lane = (uint32_t)end->key,
		.precedence = !(end->flags & PK_EVENT_STARTS_FLOW),
		.flags = end->flags,
	};

	return pk_sorter_add(&builder->flows, &attached, err);
}

/* A slice that a later one outlasts is never innermost again, so only true nesting takes room. */
static int open_slice(struct pk_builder *builder, struct pk_flow_binder *binder,
		      const struct pk_item *slice, struct pk_error *err)
{
	int r = slice->flags & PK_EVENT_BIND_ID ? attach(builder, slice, slice, err) : 0;

	for (size_t i = 0; r == 0 && i < binder->waiting.count; i++)
		r = attach(builder, &binder->waiting.list[i], slice, err);
	binder->waiting.count = 0;
	binder->latest = *slice;
	if (slice->end == slice->time) {
		binder->point = *slice;
		binder->has_point = true;
		return r;
	}
	while (binder->open.count && binder->open.list[binder->open.count - 1].end <= slice->end)
		binder->open.count--;
	return r < 0 ? r : pk_items_push(&binder->open, slice, err);
}

/* The innermost slice is the wrong one if another ends, or lasts no time, just there. */
static const struct pk_item *slice_at(struct pk_flow_binder *binder, int64_t time)
{
	struct pk_items *open = &binder->open;
	const struct pk_item *around;

	for (; open->count && open->list[open->count - 1].end <= time; open->count--) {
		binder->left = open->list[open->count - 1];
		binder->has_left = true;
	}
	around = open->count ? &open->list[open->count - 1] : NULL;
	if (binder->has_point && binder->point.time == time && !(around && around->time == time))
		return &binder->point;
	return !around && binder->has_left && binder->left.end == time ? &binder->left : around;
}

int pk_bind_flows(struct pk_builder *builder, struct pk_flow_binder *binder,
		  const struct pk_item *item, struct pk_error *err)
{
	if (item->kind == PK_ENTRY_SLICE)
		return open_slice(builder, binder, item, err);
	if (item->flags & PK_ENTRY_ATTACHED)
		return attach(builder, item, &binder->latest, err);
	if (item->flags & PK_EVENT_TO_NEXT)
		return pk_items_push(&binder->waiting, item, err);
	return attach(builder, item, slice_at(binder, item->time), err);
}

void pk_flow_binder_reset(struct pk_flow_binder *binder)
{
	binder->open.count = binder->waiting.count = 0;
	binder->has_point = binder->has_left = false;
}

/* Whichever way it points, a flow between the host and a device tells of a launch. */
static int note_launch(struct pk_builder *builder, const struct pk_item *host,
		       const struct pk_item *work, struct pk_error *err)
{
	const struct pk_lane *lanes = builder->source->lanes;

	if (lanes[host->lane].is_device || !lanes[work->lane].is_device ||
	    host->tag == PK_NO_SLICE || work->tag == PK_NO_SLICE || lanes[host->lane].is_timeless)
		return 0;
	builder->launchers[work->lane] = lanes[host->lane].process + 1;
	return pk_sorter_add(
		&builder->launches,
		&(struct pk_item){ work->tag, host->time, host->tag, .end = host->time }, err);
}

static int join(struct pk_builder *builder, struct pk_item *start, const struct pk_item *end,
		struct pk_error *err)
{
	const struct pk_flow flow = { (pk_slice_id)start->tag, (pk_slice_id)end->tag, start->mark,
				      end->mark };
	int r = note_launch(builder, start, end, err);

	if (r == 0)
		r = note_launch(builder, end, start, err);
	if (r == 0 && pk_needs_whole_timeline(builder->env))
		r = pk_row_table_add(&builder->source->timeline.flows, builder->env->spool, &flow,
				     sizeof(flow), err);
	if ((end->flags & PK_ENTRY_GOES_ON) && end->tag != PK_NO_SLICE)
		*start = *end;
	return r;
}

/* Where an id is used again, ends answer starts in turn. */
struct chains {
	struct pk_builder *builder;
	struct pk_items starts; /* of one id */
	size_t answered;
	struct pk_item early; /* the last end that came before any start of its id */
	bool has_early;
};

/* Where a device's clock is behind the host's, a flow points back in time. */
static int finish_id(struct chains *chains, struct pk_error *err)
{
	struct pk_item *start = chains->starts.list;
	bool is_backward = chains->starts.count && !chains->answered && chains->has_early &&
			   chains->early.key == start->key;

	chains->starts.count = chains->answered = 0;
	chains->has_early = false;
	return is_backward ? join(chains->builder, start, &chains->early, err) : 0;
}

static int take_end(void *context, const struct pk_item *end, struct pk_error *err)
{
	struct chains *chains = context;
	struct pk_items *starts = &chains->starts;
	bool is_start = end->flags & PK_EVENT_STARTS_FLOW;
	int r = 0;

	if (starts->count &&
	    (starts->list->key != end->key || (is_start && chains->answered == starts->count)))
		r = finish_id(chains, err);
	if (r < 0)
		return r;
	if (is_start)
		return pk_items_push(starts, end, err);
	if (!starts->count) {
		chains->early = *end;
		chains->has_early = true;
		return 0;
	}
	chains->answered += chains->answered < starts->count;
	return join(chains->builder, &starts->list[chains->answered - 1], end, err);
}

int pk_join_flows(struct pk_builder *builder, struct pk_error *err)
{
	struct chains chains = { .builder = builder };
	int r = pk_sorter_sweep(&builder->flows, take_end, &chains, err);

	if (r == 0)
		r = finish_id(&chains, err);
	free(chains.starts.list);
	pk_sorter_free(&builder->flows);
	return r < 0 ? r
		     : pk_spooled_finish(&builder->source->timeline.flows.bytes,
					 builder->env->spool, err);
}
