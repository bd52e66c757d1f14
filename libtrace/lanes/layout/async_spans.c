/* SPDX-License-Identifier: MIT */
/*
 * Gives async spans lanes. Those of one id that nest get a lane to themselves. All others share a
 * lane with their namesakes in the process, because a track for each would slow the viewer down.
 */
#include "libtrace/lanes/layout/draft.h"

#define LANE_OF_ID (UINT64_C(1) << 62)

struct grouping {
	struct pk_draft *draft;
	struct pk_item outermost;
	bool exists, has_inner;
};

int pk_add_span(struct pk_draft *draft, const struct pk_item *span, uint64_t id, uint64_t name,
		struct pk_error *err)
{
	const uint64_t key[] = { draft->source->found->lanes[span->lane].process, name };
	ssize_t number = pk_names_add(&draft->span_names, key, sizeof(key));
	struct pk_item item = *span;

	if (number < 0)
		return pk_fail_nomem(err);
	item.key = PK_ASYNC_LANE | LANE_OF_ID | id;
	item.lane = (uint32_t)number;
	item.kind = PK_ITEM_SLICE;
	item.flags &= PK_ITEM_PAIR;
	return pk_sorter_add(&draft->spans, &item, err);
}

static int finish_group(struct grouping *group, struct pk_error *err)
{
	struct pk_item *span = &group->outermost;

	if (!group->exists)
		return 0;
	if (!group->has_inner) {
		span->key = PK_ASYNC_LANE | span->lane;
		span->flags |= PK_ITEM_LEAF;
	}
	return pk_lanes_add(&group->draft->lanes, span, err);
}

static int take_span(void *context, const struct pk_item *span, struct pk_error *err)
{
	struct grouping *group = context;
	int r;

	if (group->exists && span->key == group->outermost.key &&
	    span->time < group->outermost.end) {
		group->has_inner = true;
		return pk_lanes_add(&group->draft->lanes, span, err);
	}
	r = finish_group(group, err);
	*group = (struct grouping){ group->draft, *span, .exists = true };
	return r;
}

int pk_group_spans(struct pk_draft *draft, struct pk_error *err)
{
	struct grouping group = { .draft = draft };
	int r = pk_sorter_sweep(&draft->spans, take_span, &group, err);

	return r < 0 ? r : finish_group(&group, err);
}
