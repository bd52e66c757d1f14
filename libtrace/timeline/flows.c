/* SPDX-License-Identifier: MIT */
/*
 * A flow's end names no slice, only a track and a time. The sweep along the tracks binds each end
 * to the slice that it means, and a second one, by the flows' ids, joins the ends.
 */
#include <stdlib.h>

#include "libtrace/timeline/builder.h"

static int attach(struct pk_builder *builder, const struct pk_item *end,
		  const struct pk_item *slice, struct pk_error *err)
{
	const struct pk_bound_end bound = {
		{
			.key = end->tag,
			.time = end->time,
			.mark = end->mark,
			.end = slice ? slice->time : end->time,
			.tag = slice ? slice->mark : PK_NO_MARK,
			.track = (uint32_t)end->key,
			.precedence = !(end->flags & PK_EVENT_STARTS_FLOW),
			.flags = end->flags,
		},
		slice ? slice->track : PK_NO_SLICE,
	};

	return pk_sorter_add(&builder->flows, &bound.item, err);
}

int pk_attach_own_flows(struct pk_builder *builder, const struct pk_entry *entry,
			const struct pk_item *slice, struct pk_error *err)
{
	const struct pk_item next = { slice->key, slice->time, slice->mark + 1,
				      .tag = entry->flow_link, .flags = slice->kind };
	int r = slice->flags & PK_EVENT_BIND_ID ? attach(builder, slice, slice, err) : 0;

	return r == 0 && (slice->flags & PK_ENTRY_HAS_FLOW) ? attach(builder, &next, slice, err)
							    : r;
}

/* A slice that a later one outlasts is never innermost again, so only true nesting takes room. */
static int open_slice(struct pk_builder *builder, struct pk_flow_binder *binder,
		      const struct pk_item *slice, struct pk_error *err)
{
	int r = 0;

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
	if (!(item->flags & PK_ENTRY_IS_FLOW))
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
static int note_launch(struct pk_builder *builder, const struct pk_bound_end *host,
		       const struct pk_bound_end *work, struct pk_error *err)
{
	const struct pk_track *from = &builder->source->tracks[host->item.track];
	const struct pk_item launch = { work->slice, host->item.time, host->slice,
					.end = host->item.time };

	if (from->is_device || !builder->source->tracks[work->item.track].is_device ||
	    host->slice == PK_NO_SLICE || work->slice == PK_NO_SLICE || from->is_timeless)
		return 0;
	builder->launchers[work->item.track] = from->process + 1;
	return pk_sorter_add(&builder->launches, &launch, err);
}

/* One flow, as far as it has come. */
struct chain {
	struct pk_bound_end last;
	uint64_t reused_by;
};

static struct pk_flow_end end_of(const struct pk_bound_end *end)
{
	return (struct pk_flow_end){ end->item.mark, end->item.tag, end->item.end,
				     (pk_slice_id)end->slice, end->item.track };
}

static int write_part(struct pk_builder *builder, const struct chain *chain,
		      const struct pk_bound_end *end, struct pk_error *err)
{
	const struct pk_item *start = &chain->last.item;
	const struct pk_flow flow = {
		end_of(&chain->last),
		end_of(end),
		start->time,
		chain->reused_by,
		((start->flags | end->item.flags) & (PK_FLOW_UNWANTED | PK_FLOW_BY_BIND_ID)) |
			(start->flags & PK_ENTRY_GOES_ON ? PK_FLOW_CONTINUES : 0),
	};

	return builder->is_whole ? pk_row_table_add(&builder->source->timeline.flows,
						    builder->env->spool, &flow, sizeof(flow), err)
				 : 0;
}

static int join(struct pk_builder *builder, struct chain *chain, const struct pk_bound_end *end,
		struct pk_error *err)
{
	int r = write_part(builder, chain, end, err);

	if (r == 0 && pk_finds_launches(builder->env)) {
		r = note_launch(builder, &chain->last, end, err);
		if (r == 0)
			r = note_launch(builder, end, &chain->last, err);
	}
	if ((end->item.flags & PK_ENTRY_GOES_ON) && end->slice != PK_NO_SLICE)
		chain->last = *end;
	return r;
}

/* The flows of one id. Where it is used again, ends answer starts in turn. */
struct chains {
	struct pk_builder *builder;
	uint64_t id;
	struct chain *list;
	size_t count, capacity, answered;
	struct pk_bound_end early; /* the last end that came before any start */
	bool has_early;
};

/* Where a device's clock is behind the host's, a flow points back in time. */
static int finish_id(struct chains *chains, struct pk_error *err)
{
	bool is_backward = chains->count && !chains->answered && chains->has_early;

	chains->count = chains->answered = 0;
	chains->has_early = false;
	return is_backward ? join(chains->builder, chains->list, &chains->early, err) : 0;
}

static int start_chain(struct chains *chains, const struct pk_bound_end *start,
		       struct pk_error *err)
{
	static const struct pk_bound_end none = { .item.mark = PK_NO_MARK, .slice = PK_NO_SLICE };
	const struct chain chain = { *start, chains->count ? start->item.mark : PK_NO_MARK };

	if (chains->count && chains->answered == chains->count) {
		chains->count = chains->answered = 0;
		chains->has_early = false;
	}
	if (chains->count == chains->capacity &&
	    PK_GROW(chains->list, chains->capacity, chains->count + 1) < 0)
		return pk_fail_nomem(err);
	chains->list[chains->count++] = chain;
	return chain.reused_by == PK_NO_MARK ? 0 : write_part(chains->builder, &chain, &none, err);
}

static int take_end(void *context, const struct pk_item *item, struct pk_error *err)
{
	const struct pk_bound_end *end = (const struct pk_bound_end *)item;
	struct chains *chains = context;
	int r = item->key == chains->id ? 0 : finish_id(chains, err);

	if (r < 0)
		return r;
	chains->id = item->key;
	if (item->flags & PK_EVENT_STARTS_FLOW)
		return start_chain(chains, end, err);
	if (!chains->count) {
		chains->early = *end;
		chains->has_early = true;
		return 0;
	}
	chains->answered += chains->answered < chains->count;
	return join(chains->builder, &chains->list[chains->answered - 1], end, err);
}

int pk_join_flows(struct pk_builder *builder, struct pk_error *err)
{
	struct chains chains = { .builder = builder };
	int r = pk_sorter_drain(&builder->flows, take_end, &chains, err);

	if (r == 0)
		r = finish_id(&chains, err);
	free(chains.list);
	return r < 0 ? r
		     : pk_row_table_finish(&builder->source->timeline.flows, builder->env->spool,
					   err);
}
