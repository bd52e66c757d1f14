/* SPDX-License-Identifier: MIT */
#include "libtrace/lanes/walk.h"

#include "libtrace/model/event_reader.h"
#include "libtrace/model/phase.h"

struct walk {
	const struct pk_env *env;
	const struct pk_source_plan *source;
	pk_event_fn visit;
	void *context;
	struct pk_event_reader events;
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

static struct pk_facts facts_of(const struct pk_event_info *info)
{
	bool is_flow = pk_phase_is(info->phase, PK_PHASE_FLOW);
	uint64_t number = is_flow ? info->flow_number : info->link;
	bool is_landmark = info->is.kind == PK_STEP_MARKER || info->is.kind == PK_COLLECTIVE;

	return (struct pk_facts){
		.duration = is_flow ? 0 : info->duration,
		.id = info->link,
		.correlation = (number ^ number >> 47) & PK_CORRELATION_MASK,
		.is_kernel = info->is.traits & PK_IS_KERNEL,
		.phase = (uint8_t)info->phase,
		.flags = (uint8_t)((info->flags & ~PK_EVENT_HAS_DETAIL) |
				   (is_landmark ? PK_FACT_LANDMARK : 0) |
				   (info->is.traits & PK_ON_DEVICE ? PK_FACT_DEVICE_WORK : 0)),
	};
}

static int walk_block(struct walk *walk, size_t block, struct pk_error *err)
{
	const struct pk_event_reader *events = &walk->events;
	int r = pk_event_reader_load(&walk->events, walk->env, walk->source->found, block, err);

	for (size_t i = 0; r == 0 && i < events->block->mark_count; i++) {
		struct pk_facts facts = facts_of(&events->records[i]);
		struct pk_item item =
			item_of(&events->marks[i], &facts, events->block->first_mark + i);

		if (pk_lane_trace(walk->source, item.lane)->info.included)
			r = walk->visit(walk->context, &item, &facts, err);
	}
	return r < 0 ? r : pk_env_advance(walk->env, "cutting", 0, err);
}

int pk_walk_events(const struct pk_env *env, const struct pk_source_plan *source, pk_event_fn visit,
		   void *context, struct pk_error *err)
{
	struct walk walk = { .env = env, .source = source, .visit = visit, .context = context };
	int r = 0;

	for (size_t i = 0; r == 0 && i < source->found->block_count; i++)
		r = walk_block(&walk, i, err);
	pk_event_reader_free(&walk.events);
	return r;
}
