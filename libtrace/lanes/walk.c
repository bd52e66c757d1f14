/* SPDX-License-Identifier: MIT */
#include "libtrace/lanes/walk.h"

#include <stdlib.h>

struct walk {
	const struct pk_env *env;
	const struct pk_source_plan *source;
	pk_event_fn visit;
	void *context;
	struct pk_mark *marks;
	struct pk_facts *facts;
	size_t mark_capacity, fact_capacity;
};

static enum pk_item_kind kind_of(const struct pk_mark *mark, char phase)
{
	if (mark->flags & PK_MARK_METADATA)
		return PK_ITEM_METADATA;
	if (!(mark->flags & PK_MARK_TIMED))
		return PK_ITEM_UNTIMED;
	if (pk_phase_is(phase, PK_PHASE_SLICE))
		return PK_ITEM_SLICE;
	if (pk_phase_is(phase, PK_PHASE_FLOW))
		return PK_ITEM_ARROW;
	if (pk_phase_is(phase, PK_PHASE_BEGIN))
		return PK_ITEM_BEGIN;
	return pk_phase_is(phase, PK_PHASE_END) ? PK_ITEM_END : PK_ITEM_OTHER;
}

static struct pk_item item_of(const struct pk_mark *mark, const struct pk_facts *facts,
			      uint64_t number)
{
	char phase = (char)facts->phase;
	bool is_half = pk_phase_is(phase, PK_PHASE_BEGIN | PK_PHASE_END);
	bool timed = mark->flags & PK_MARK_TIMED;

	return (struct pk_item){
		.key = mark->lane,
		.time = timed ? mark->ts : INT64_MAX,
		.mark = number,
		.end = timed ? pk_end_after(mark->ts, is_half ? 0 : facts->duration) : INT64_MIN,
		.tag = facts->id,
		.lane = mark->lane,
		.kind = (uint8_t)kind_of(mark, phase),
		.flags = (uint16_t)(facts->flags |
				    (pk_phase_is(phase, PK_PHASE_ASYNC) ? PK_ITEM_ASYNC : 0)),
	};
}

static int walk_block(struct walk *walk, const struct pk_block *block, struct pk_error *err)
{
	size_t count = block->mark_count;
	int r;

	if (PK_GROW(walk->marks, walk->mark_capacity, count) < 0 ||
	    PK_GROW(walk->facts, walk->fact_capacity, count) < 0)
		return pk_fail_nomem(err);
	r = pk_load_marks(walk->env, walk->source->found, block, walk->marks, 0, err);
	if (r == 0)
		r = pk_spool_read(walk->env->spool, walk->facts, count * sizeof(*walk->facts),
				  block->facts_offset, err);
	for (size_t i = 0; r == 0 && i < count; i++) {
		struct pk_item item =
			item_of(&walk->marks[i], &walk->facts[i], block->first_mark + i);

		if (pk_lane_trace(walk->source, item.lane)->info.included)
			r = walk->visit(walk->context, &item, &walk->facts[i], err);
	}
	return r < 0 ? r : pk_env_advance(walk->env, "cutting", 0, err);
}

int pk_walk_events(const struct pk_env *env, const struct pk_source_plan *source, pk_event_fn visit,
		   void *context, struct pk_error *err)
{
	struct walk walk = { .env = env, .source = source, .visit = visit, .context = context };
	int r = 0;

	for (size_t i = 0; r == 0 && i < source->found->block_count; i++)
		r = walk_block(&walk, &source->found->blocks[i], err);
	free(walk.marks);
	free(walk.facts);
	return r;
}
