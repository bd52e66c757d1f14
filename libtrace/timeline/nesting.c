/* SPDX-License-Identifier: MIT */
/* Sweeps the tracks, gives each slice its id and the slices around it, and writes its row. */
#include <stdlib.h>

#include "libtrace/timeline/builder.h"

/* The slices that are open, innermost last. */
struct stack {
	struct open_slice {
		int64_t end;
		pk_slice_id id;
		pk_slice_id owner; /* the innermost operator, or frame of the user's, from here
				      outwards */
	} * list;
	size_t count, capacity;
};

struct nesting {
	struct pk_builder *builder;
	bool finds_parents, finds_launches;
	uint64_t track;
	bool has_loose_flows;
	struct stack slices,
		frames; /* apart, as Python's frames do not always nest with operators */
	struct pk_flow_binder binder;
};

static struct open_slice innermost_around(struct stack *stack, const struct pk_item *item)
{
	for (; stack->count; stack->count--) {
		const struct open_slice *top = &stack->list[stack->count - 1];

		if (top->end >= item->end && top->end > item->time)
			return *top;
	}
	return (struct open_slice){ 0, PK_NO_SLICE, PK_NO_SLICE };
}

/* The same, but it leaves open what only this slice outlasts. */
static struct open_slice peek_around(struct stack *stack, const struct pk_item *item)
{
	struct open_slice top =
		innermost_around(stack, &(struct pk_item){ .time = item->time, .end = item->time });

	if (top.end < item->end && stack->count)
		return stack->count > 1 && stack->list[stack->count - 2].end >= item->end
			       ? stack->list[stack->count - 2]
			       : (struct open_slice){ 0, PK_NO_SLICE, PK_NO_SLICE };
	return top;
}

static int nest(struct nesting *nesting, const struct pk_item *item, pk_slice_id id,
		struct pk_slice *slice)
{
	bool is_frame = slice->is.traits & PK_IS_FRAME;
	struct stack *stack = is_frame ? &nesting->frames : &nesting->slices;
	struct open_slice own = innermost_around(stack, item);
	struct open_slice other = peek_around(is_frame ? &nesting->slices : &nesting->frames, item);

	/* Of two that hold it, the later is the inner. PK_NO_SLICE wraps around to the earliest. */
	slice->parent = PK_MAX((pk_slice_id)(own.id + 1), (pk_slice_id)(other.id + 1)) - 1;
	if (is_frame ? !(slice->is.traits & PK_IS_FRAMEWORK) : slice->is.kind == PK_OPERATOR)
		own.owner = id;
	slice->op = is_frame ? other.owner : own.owner;
	slice->frame = is_frame ? own.owner : other.owner;
	if (stack->count == stack->capacity &&
	    PK_GROW(stack->list, stack->capacity, stack->count + 1) < 0)
		return -ENOMEM;
	stack->list[stack->count++] = (struct open_slice){ item->end, id, own.owner };
	return 0;
}

/* Launches come before work of the same time. */
static int add_correlated(struct pk_builder *builder, const struct pk_item *item, pk_slice_id id,
			  uint8_t kind, struct pk_error *err)
{
	uint32_t track = (uint32_t)item->key;
	const struct pk_item entry = {
		.key = item->tag +
		       pk_process_of(builder->source, track)->trace_number * 0x9e3779b97f4a7c15,
		.time = item->time,
		.mark = id,
		.end = item->end,
		.track = track,
		.precedence = builder->source->tracks[track].is_device,
		.kind = kind,
	};

	return pk_sorter_add(&builder->correlations, &entry, err);
}

static int add_marker(struct pk_builder *builder, const struct pk_slice *slice,
		      struct pk_error *err)
{
	struct pk_detail detail;
	int r = pk_timeline_detail(builder->timeline, slice->detail, &detail, err);

	if (r == 0 &&
	    pk_add_step(pk_process_of(builder->source, slice->track), slice->is.marker_kind,
			(struct pk_step){ detail.number, pk_shown_time(slice), .name = slice->name,
					  .track = slice->track }) < 0)
		return pk_fail_nomem(err);
	return r;
}

static int link_slice(struct nesting *nesting, const struct pk_entry *entry,
		      const struct pk_slice *slice, pk_slice_id id, struct pk_error *err)
{
	struct pk_builder *builder = nesting->builder;
	const struct pk_track *track = &builder->source->tracks[slice->track];
	bool has_own_flows = entry->item.flags & (PK_EVENT_BIND_ID | PK_ENTRY_HAS_FLOW);
	struct pk_item item;
	int r = 0;

	if ((slice->flags & PK_SLICE_CORRELATED) && nesting->finds_launches && !track->is_timeless)
		r = add_correlated(builder, &entry->item, id, slice->is.kind, err);
	if (r == 0 && slice->is.kind == PK_STEP_MARKER && pk_needs_timeline(builder->env))
		r = add_marker(builder, slice, err);
	if (r == 0 && slice->is.kind == PK_COLLECTIVE && !track->is_device)
		r = pk_add_call(builder, slice, id, NULL, err);
	if (r < 0 || !(has_own_flows || nesting->has_loose_flows))
		return r;
	item = entry->item;
	item.mark = slice->mark;
	item.track = id;
	if (has_own_flows)
		r = pk_attach_own_flows(builder, entry, &item, err);
	return r == 0 && nesting->has_loose_flows
		       ? pk_bind_flows(builder, &nesting->binder, &item, err)
		       : r;
}

static int write_slice(struct nesting *nesting, const struct pk_entry *entry, struct pk_error *err)
{
	struct pk_source *source = nesting->builder->source;
	struct pk_track *track = &source->tracks[entry->item.key];
	pk_slice_id id = (pk_slice_id)source->timeline.slices.count;
	struct pk_slice slice = pk_slice_of(entry);
	int r;

	if (id == PK_NO_SLICE)
		return pk_fail(err, -E2BIG, "%s: more than the limit of %u slices in one file",
			       source->path, PK_NO_SLICE);
	if (nesting->finds_parents && nest(nesting, &entry->item, id, &slice) < 0)
		return pk_fail_nomem(err);
	if (!track->slice_count++)
		track->first_slice = id;
	track->kinds |= 1U << slice.is.kind;
	r = pk_row_table_add(&source->timeline.slices, nesting->builder->env->spool, &slice,
			     sizeof(slice), err);
	return r < 0 ? r : link_slice(nesting, entry, &slice, id, err);
}

static int take_entry(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct nesting *nesting = context;
	struct pk_item end;

	if (item->key != nesting->track) {
		nesting->track = item->key;
		nesting->has_loose_flows = nesting->builder->has_loose_flows[item->key];
		nesting->slices.count = nesting->frames.count = 0;
		pk_flow_binder_reset(&nesting->binder);
	}
	if (!(item->flags & PK_ENTRY_IS_FLOW))
		return write_slice(nesting, (const struct pk_entry *)item, err);
	end = *item;
	end.mark &= ~PK_INNERMOST;
	return pk_bind_flows(nesting->builder, &nesting->binder, &end, err);
}

int pk_nest_slices(struct pk_builder *builder, struct pk_error *err)
{
	struct nesting nesting = { builder,
				   pk_matches_calls(builder->env) || pk_needs_names(builder->env),
				   pk_finds_launches(builder->env), .track = UINT64_MAX };
	int r = pk_sorter_drain(&builder->tracks, take_entry, &nesting, err);

	free(nesting.slices.list);
	free(nesting.frames.list);
	free(nesting.binder.open.list);
	free(nesting.binder.waiting.list);
	return r < 0 ? r
		     : pk_row_table_finish(&builder->source->timeline.slices, builder->env->spool,
					   err);
}
