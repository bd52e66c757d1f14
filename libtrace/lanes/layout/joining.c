/* SPDX-License-Identifier: MIT */
/*
 * Finds the slice that each end of an arrow means, and joins the two. binding.h tells what a viewer
 * of JSON would pick. That is the wrong slice if another ends, or lasts no time, just there.
 */
#include "libtrace/lanes/layout/draft.h"
#include "libtrace/model/pftrace.h"

/* The end's tag, end and lane become its slice's mark, start and flags. */
int pk_attach_end(struct pk_draft *draft, const struct pk_item *end, const struct pk_item *slice,
		  struct pk_error *err)
{
	struct pk_item attached = *end;

	attached.tag = slice ? slice->mark : PK_NO_MARK;
	attached.end = slice ? slice->time : 0;
	attached.lane = slice ? slice->flags : 0;
	return pk_arrows_add(&draft->arrows, end->tag, &attached, err);
}

static int open_slice(struct pk_draft *draft, const struct pk_item *slice, struct pk_error *err)
{
	struct pk_aim *aim = &draft->aim;
	int r = 0;

	for (size_t i = 0; r == 0 && i < aim->waiting.count; i++)
		r = pk_attach_end(draft, &aim->waiting.list[i], slice, err);
	aim->waiting.count = 0;
	if (slice->end == slice->time) {
		aim->point = *slice;
		aim->has_point = true;
		return r;
	}
	while (aim->open.count && aim->open.list[aim->open.count - 1].end <= slice->end)
		aim->open.count--;
	return r < 0 ? r : pk_items_push(&aim->open, slice, err);
}

static const struct pk_item *slice_at(struct pk_aim *aim, int64_t time)
{
	struct pk_items *open = &aim->open;
	const struct pk_item *around;

	for (; open->count && open->list[open->count - 1].end <= time; open->count--) {
		aim->left = open->list[open->count - 1];
		aim->has_left = true;
	}
	around = open->count ? &open->list[open->count - 1] : NULL;
	if (aim->has_point && aim->point.time == time && !(around && around->time == time))
		return &aim->point;
	return !around && aim->has_left && aim->left.end == time ? &aim->left : around;
}

int pk_aim(struct pk_draft *draft, const struct pk_item *item, struct pk_error *err)
{
	struct pk_aim *aim = &draft->aim;

	if (item->key != aim->lane) {
		aim->lane = item->key;
		aim->open.count = aim->waiting.count = 0;
		aim->has_point = aim->has_left = false;
	}
	if (item->kind == PK_ITEM_SLICE)
		return open_slice(draft, item, err);
	if (item->flags & PK_FACT_TO_NEXT)
		return pk_items_push(&aim->waiting, item, err);
	return pk_attach_end(draft, item, slice_at(aim, item->time), err);
}

int pk_draw_arrow(struct pk_draft *draft, const struct pk_item *from, const struct pk_item *to,
		  struct pk_error *err)
{
	bool points_back = to->end < from->end || (to->end == from->end && to->tag < from->tag);
	uint64_t id = draft->layout->place << 40 | ++draft->arrow_count << 1 |
		      (points_back ? PF_FLOW_POINTS_BACK : 0);
	int r = pk_draft_note(draft, from->tag, PK_NOTE_ARROW, id, err);

	return r < 0 ? r : pk_draft_note(draft, to->tag, PK_NOTE_ARROW, id, err);
}

/* Whichever way it points, an arrow between device work and the host is that work's launch. */
static void note_launch(struct pk_draft *draft, const struct pk_item *work,
			const struct pk_item *other)
{
	uint8_t *byte = &draft->has_launch[work->tag / 8], bit = (uint8_t)(1 << work->tag % 8);

	if (!pk_is_correlated_work(work->lane) || (other->lane & PK_FACT_DEVICE_WORK) ||
	    (*byte & bit))
		return;
	*byte |= bit;
	draft->unjoined_work--;
}

static int join(void *context, struct pk_item *start, const struct pk_item *end,
		struct pk_error *err)
{
	struct pk_draft *draft = context;
	bool is_drawn = start->tag != PK_NO_MARK && start->tag != end->tag;
	int r = 0;

	if (end->tag == PK_NO_MARK)
		return 0;
	if (is_drawn) {
		if (end->kind == PK_ITEM_ARROW)
			draft->layout->drawn_ends += start->flags & PK_ITEM_DRAWN ? 1 : 2;
		start->flags |= PK_ITEM_DRAWN;
		note_launch(draft, end, start);
		note_launch(draft, start, end);
		r = pk_draw_arrow(draft, start, end, err);
	}
	if (end->flags & PK_ITEM_STEP) {
		start->tag = end->tag;
		start->end = end->end;
		start->lane = end->lane;
	}
	return r;
}

int pk_join_ends(struct pk_draft *draft, struct pk_error *err)
{
	return pk_arrows_sweep(&draft->arrows, join, draft, err);
}
