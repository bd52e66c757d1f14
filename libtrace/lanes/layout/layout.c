/* SPDX-License-Identifier: MIT */
/* Sorts a source's events into lanes, sweeps them, and files the notes by block. */
#include <stdlib.h>

#include "libtrace/lanes/layout/draft.h"
#include "libtrace/lanes/pairs.h"
#include "libtrace/plan/kept.h"

/* Added to a mark while it is sorted, so that a kernel lies inside a range of the same times. */
#define INNERMOST (UINT64_C(1) << 62)

struct gathering {
	struct pk_draft *draft;
	struct pk_item last_slice;
	uint64_t last_correlation;
	uint64_t next_to_it; /* the mark that would follow it, or one of its arrows */
};

static int add_slice(struct pk_draft *draft, struct pk_item slice, struct pk_error *err)
{
	slice.flags &= (uint16_t)~PK_FACT_BIND_ID;
	slice.mark |= slice.flags & PK_ITEM_LEAF ? INNERMOST : 0;
	return pk_lanes_add(&draft->lanes, &slice, err);
}

/*
 * Kineto and our own readers write an arrow's end right after its slice. That tells apart slices
 * that start together, and saves sorting the end.
 */
static bool belongs_to_last_slice(const struct gathering *all, const struct pk_item *end,
				  const struct pk_facts *facts)
{
	const struct pk_item *slice = &all->last_slice;

	if (end->mark != all->next_to_it || end->lane != slice->lane || end->time != slice->time)
		return false;
	return all->draft->source->found->format ||
	       ((slice->flags & PK_FACT_CORRELATED) && all->last_correlation == facts->correlation);
}

static int gather_arrow(struct gathering *all, struct pk_item *end, const struct pk_facts *facts,
			struct pk_error *err)
{
	end->flags |= facts->phase == 't' ? PK_ITEM_STEP : 0;
	if (!belongs_to_last_slice(all, end, facts))
		return pk_lanes_add(&all->draft->lanes, end, err);
	all->next_to_it++;
	return pk_attach_end(all->draft, end, &all->last_slice, err);
}

static int gather_slice(struct gathering *all, struct pk_item *item, const struct pk_facts *facts,
			struct pk_error *err)
{
	struct pk_draft *draft = all->draft;
	int r = 0;

	item->flags |= facts->is_kernel ? PK_ITEM_LEAF : 0;
	draft->unjoined_work += pk_is_correlated_work(item->flags);
	if ((item->flags & PK_FACT_BIND_ID) &&
	    pk_keep_state_of(draft->source, item->mark) != PK_KEPT_UNBOUND)
		r = pk_attach_end(draft, item, item, err);
	if (r < 0 || item->kind == PK_ITEM_BEGIN)
		return r < 0 ? r : pk_pairs_add(&draft->pairs, item, facts, err);
	all->last_slice = *item;
	all->last_correlation = facts->correlation;
	all->next_to_it = item->mark + 1;
	return add_slice(draft, *item, err);
}

static int gather(void *context, struct pk_item *item, const struct pk_facts *facts,
		  struct pk_error *err)
{
	struct gathering *all = context;
	struct pk_draft *draft = all->draft;
	const struct pk_trace_plan *trace = pk_lane_trace(draft->source, item->lane);

	if (item->kind == PK_ITEM_METADATA || item->kind == PK_ITEM_UNTIMED ||
	    !pk_is_kept(draft->source, item->mark))
		return 0;
	item->time = pk_output_time(trace, item->time);
	item->end = facts->phase == 'X' ? pk_output_time(trace, item->end) : item->time;
	if (item->kind == PK_ITEM_SLICE || item->kind == PK_ITEM_BEGIN)
		return gather_slice(all, item, facts, err);
	if (item->kind == PK_ITEM_ARROW)
		return gather_arrow(all, item, facts, err);
	if (item->kind == PK_ITEM_END)
		return pk_pairs_add(&draft->pairs, item, facts, err);
	/* An async instant's name is not among its facts. */
	return item->flags & PK_ITEM_ASYNC ? pk_add_span(draft, item, facts->id, facts->id, err)
					   : 0;
}

static int add_pair(void *context, const struct pk_item *begin, const struct pk_item *end,
		    struct pk_error *err)
{
	struct pk_item slice = pk_pair_as_slice(begin, end);

	slice.flags |= PK_ITEM_PAIR;
	slice.tag = end ? end->mark : PK_NO_MARK;
	if (slice.flags & PK_ITEM_ASYNC)
		return pk_add_span(context, &slice, begin->tag, (uint64_t)begin->end, err);
	return add_slice(context, slice, err);
}

static int visit_lane(void *context, const struct pk_item *sorted, struct pk_error *err)
{
	struct pk_item item = *sorted;
	int r = 0;

	item.mark &= ~INNERMOST;
	if (item.kind == PK_ITEM_SLICE)
		r = pk_stack_slice(context, &item, err);
	return r < 0 || (item.key & PK_ASYNC_LANE) ? r : pk_aim(context, &item, err);
}

static int sweep_lanes(struct pk_draft *draft, struct pk_error *err)
{
	struct gathering all = { draft, .next_to_it = PK_NO_MARK };
	int r = pk_walk_events(draft->env, draft->source, gather, &all, err);

	if (r == 0)
		r = pk_pairs_sweep(&draft->pairs, add_pair, draft, err);
	pk_sorter_free(&draft->pairs);
	if (r == 0)
		r = pk_group_spans(draft, err);
	pk_sorter_free(&draft->spans);
	pk_names_free(&draft->span_names);
	if (r == 0)
		r = pk_sorter_sweep(&draft->lanes, visit_lane, draft, err);
	pk_sorter_free(&draft->lanes);
	if (r == 0)
		r = pk_stack_leave_lane(draft, err);
	pk_stacker_free(&draft->stacker);
	free(draft->aim.open.list);
	free(draft->aim.waiting.list);
	return r;
}

struct filing {
	struct pk_draft *draft;
	size_t block; /* the first whose first note is not yet known */
	uint64_t count;
};

static void pass_blocks(struct filing *filing, uint64_t mark)
{
	const struct pk_source *source = filing->draft->source->found;

	while (filing->block < source->block_count &&
	       source->blocks[filing->block].first_mark <= mark)
		filing->draft->layout->first_notes[filing->block++] = filing->count;
}

static int file_note(void *context, const struct pk_item *item, struct pk_error *err)
{
	const struct pk_note note = { item->key & (UINT64_MAX >> 8), item->precedence, item->mark };
	struct filing *filing = context;
	struct pk_spooled *notes = &filing->draft->layout->notes;

	pass_blocks(filing, item->key);
	filing->count++;
	pk_buf_add(&notes->tail, &note, sizeof(note));
	return pk_spooled_spill(notes, filing->draft->env->spool, err);
}

static int file_notes(struct pk_draft *draft, struct pk_error *err)
{
	struct filing filing = { .draft = draft };
	int r = pk_sorter_sweep(&draft->notes, file_note, &filing, err);

	pass_blocks(&filing, PK_NO_MARK);
	draft->layout->first_notes[filing.block] = filing.count;
	return r < 0 ? r : pk_spooled_finish(&draft->layout->notes, draft->env->spool, err);
}

int pk_lay_out(const struct pk_env *env, const struct pk_source_plan *source,
	       struct pk_layout *layout, struct pk_error *err)
{
	const struct pk_source *found = source->found;
	struct pk_draft draft = { env,
				  source,
				  layout,
				  .pairs.env = env,
				  .spans = PK_LANE_SORTER(env),
				  .lanes = PK_LANE_SORTER(env),
				  .arrows.env = env,
				  .notes.env = env,
				  .has_launch = calloc(found->mark_count / 8 + 1, 1) };
	int r;

	layout->row_counts = calloc(found->lane_keys.count + 1, sizeof(*layout->row_counts));
	layout->first_notes = calloc(found->block_count + 1, sizeof(*layout->first_notes));
	r = draft.has_launch && layout->row_counts && layout->first_notes ? sweep_lanes(&draft, err)
									  : pk_fail_nomem(err);
	if (r == 0)
		r = pk_join_ends(&draft, err);
	pk_sorter_free(&draft.arrows);
	if (r == 0 && draft.unjoined_work)
		r = pk_join_by_correlation(&draft, err);
	if (r == 0)
		r = file_notes(&draft, err);
	pk_sorter_free(&draft.notes);
	free(draft.has_launch);
	return r;
}

int pk_layout_load(const struct pk_env *env, const struct pk_layout *layout, size_t block,
		   struct pk_buf *notes, struct pk_error *err)
{
	uint64_t first = layout->first_notes[block];
	size_t size = (layout->first_notes[block + 1] - first) * sizeof(struct pk_note);
	char *to = pk_buf_reserve(notes, size);

	if (!to)
		return pk_fail_nomem(err);
	notes->len += size;
	return size ? pk_spooled_read(&layout->notes, env->spool, to, size,
				      first * sizeof(struct pk_note), err)
		    : 0;
}

void pk_layout_free(struct pk_layout *layout)
{
	free(layout->row_counts);
	free(layout->first_notes);
	pk_spooled_free(&layout->notes);
}
