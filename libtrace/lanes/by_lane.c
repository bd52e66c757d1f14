/* SPDX-License-Identifier: MIT */
#include "libtrace/lanes/categories.h"
#include "libtrace/lanes/cut.h"
#include "libtrace/model/marks.h"

/* Keeps hashed keys apart from the numbers of lanes, and the two kinds of arrow id apart. */
#define ASYNC_KEY (1ULL << 63)
enum {
	FLOW_SEED,
	BIND_SEED
};

/* The order of items at one time: an arrow must meet its slice on the side that it looks to. */
enum {
	BEFORE_SLICES,
	AS_SLICES,
	AFTER_SLICES
};

static uint64_t async_key(const struct pk_cut *cut, const struct pk_json_event *event,
			  uint32_t lane)
{
	struct pk_span id = pk_event_get(event, PK_ID), id2 = pk_event_get(event, PK_ID2);
	uint64_t scope = 0;

	if (!id.at)
		id = pk_span_member(id2, "global");
	if (!id.at) {
		id = pk_span_member(id2, "local");
		scope = 1 + cut->source->found->lanes[lane].process;
	}
	return pk_span_hash(pk_span_hash(scope, pk_event_get(event, PK_CAT)), id) | ASYNC_KEY;
}

static void describe_pair(const struct pk_cut *cut, const struct pk_json_event *event, char phase,
			  struct pk_item *item)
{
	struct pk_span name = pk_unquoted(pk_event_get(event, PK_NAME));

	item->kind = pk_phase_is(phase, PK_PHASE_BEGIN) ? PK_CUT_BEGIN : PK_CUT_END;
	item->tag = name.len ? pk_span_hash(0, name) : 0;
	if (pk_phase_is(phase, PK_PHASE_ASYNC))
		item->key = async_key(cut, event, item->lane);
}

static void describe_arrow(const struct pk_json_event *event, char phase, struct pk_item *item)
{
	bool to_next = phase == 'f' && !pk_span_is(pk_event_get(event, PK_BP), "e");

	item->kind = to_next ? PK_CUT_ARROW_TO_NEXT : PK_CUT_ARROW;
	item->precedence = to_next ? BEFORE_SLICES : AFTER_SLICES;
	item->flags = phase == 's' ? PK_CUT_STARTS_ARROW : 0;
	item->tag = pk_span_hash(pk_span_hash(pk_span_hash(FLOW_SEED, pk_event_get(event, PK_CAT)),
					      pk_event_get(event, PK_NAME)),
				 pk_event_get(event, PK_ID));
}

static int add_bind_id(struct pk_cut *cut, const struct pk_json_event *event, struct pk_item item,
		       struct pk_error *err)
{
	struct pk_span text = { event->text, event->len };

	item.kind = PK_CUT_BIND_ID;
	item.precedence = AFTER_SLICES;
	item.flags =
		pk_span_opens_with(pk_span_member(text, "flow_in"), 't') ? 0 : PK_CUT_STARTS_ARROW;
	item.tag = pk_span_hash(BIND_SEED, event->fields[PK_BIND_ID]);
	return pk_sorter_add(&cut->by_lane, &item, err);
}

void pk_cut_count(const struct pk_cut *cut, const struct pk_item *item)
{
	if (pk_is_kept(cut->source, item->mark))
		pk_activity_add(&pk_lane_trace(cut->source, item->lane)->kept,
				(struct pk_activity){ 1, { item->time, item->end } });
}

/* An event without a time lies at its input's start. Following its launch would move the origin. */
static bool is_stray(const struct pk_cut *cut, const struct pk_mark *mark)
{
	return cut->source->found->lanes[mark->lane].is_timeless &&
	       !pk_in_window(cut, mark->lane, mark->ts, mark->ts);
}

static int sift_event(struct pk_cut *cut, const struct pk_json_event *event,
		      const struct pk_mark *mark, uint64_t number, struct pk_error *err)
{
	bool timed = mark->flags & PK_MARK_TIMED;
	struct pk_item item = { .key = mark->lane,
				.time = timed ? mark->ts : INT64_MAX,
				.end = timed ? pk_event_end(event, mark->ts) : INT64_MIN,
				.mark = number,
				.lane = mark->lane,
				.precedence = AS_SLICES };
	char phase = pk_event_phase(event);
	bool is_pair = timed && pk_phase_is(phase, PK_PHASE_BEGIN | PK_PHASE_END);
	bool is_arrow = timed && pk_phase_is(phase, PK_PHASE_FLOW);
	bool is_slice = timed && pk_phase_is(phase, PK_PHASE_SLICE);
	int r;

	if (pk_has_dropped_category(cut->env, event, &cut->categories_met) || is_stray(cut, mark))
		pk_set_keep_state(cut->source, number, PK_BANNED);
	else if (!timed ||
		 (!is_pair && !is_arrow && pk_in_window(cut, item.lane, item.time, item.end)))
		pk_set_keep_state(cut->source, number, PK_KEPT);
	if (is_pair) {
		describe_pair(cut, event, phase, &item);
	} else if (is_arrow) {
		describe_arrow(event, phase, &item);
	} else if (!is_slice) {
		pk_cut_count(cut, &item);
		return 0;
	}
	r = pk_sorter_add(&cut->by_lane, &item, err);
	return r == 0 && !is_arrow && pk_event_has(event, PK_BIND_ID)
		       ? add_bind_id(cut, event, item, err)
		       : r;
}

static int sift_block(struct pk_cut *cut, const struct pk_block *block,
		      struct pk_marked_text marked, struct pk_error *err)
{
	struct pk_source_plan *source = cut->source;
	struct pk_json_event event;
	int r = 0;

	for (size_t i = 0; r == 0 && i < block->mark_count; i++) {
		const struct pk_mark *mark = &marked.marks[i];

		if (!pk_lane_trace(source, mark->lane)->info.included)
			continue;
		if (mark->flags & PK_MARK_METADATA)
			pk_set_keep_state(source, block->first_mark + i, PK_KEPT);
		else if ((r = pk_rescan(cut->env, source->found, pk_marked_event(marked, mark),
					mark, &event, err)) == 0)
			r = sift_event(cut, &event, mark, block->first_mark + i, err);
	}
	return r;
}

int pk_cut_sift(struct pk_cut *cut, struct pk_error *err)
{
	struct pk_block_cursor cursor = { cut->env, &cut->source->found, 1,
					  .kinds = PK_EVENT_BLOCKS | PK_SAMPLE_BLOCKS };
	struct pk_chunk chunk = { 0 };
	int r = 0;

	while (r == 0 && (r = pk_blocks_next(&cursor, &chunk, "cutting", err)) > 0) {
		r = 0;
		for (size_t i = 0; r == 0 && i < chunk.count; i++)
			r = sift_block(cut, chunk.blocks[i].block, pk_chunk_get(&chunk, i), err);
	}
	pk_chunk_free(&chunk);
	pk_block_cursor_close(&cursor);
	return r;
}
