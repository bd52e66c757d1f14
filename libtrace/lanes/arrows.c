/* SPDX-License-Identifier: MIT */
/*
 * An arrow's end names no slice, only a lane and a time. New releases of Perfetto bind it to the
 * innermost slice around that time, and old ones to the slice that started last. If a cut drops
 * either, the end would move to another slice, so it must go too.
 *
 * One sweep along the lanes finds the slices. It sorts the ends by arrow, for a second sweep.
 */
#include <stdlib.h>

#include "libtrace/lanes/cut.h"

struct items {
	struct pk_item *list;
	size_t count, capacity;
};

struct binding {
	struct pk_cut *cut;
	bool following; /* to keep the slices that arrows lead to, not to judge the arrows */
	struct pk_sorter by_arrow;

	uint64_t lane_key;
	struct items open;    /* slices, innermost last */
	struct items waiting; /* ends that are bound to the next slice */
	struct pk_item last;  /* the first of the slices that started last */
	bool has_last, last_kept, earlier_kept;
};

/* The ends of one arrow, as the second sweep meets them. */
struct chain {
	struct pk_cut *cut;
	struct pk_item start;
	bool started, broken;
};

static int push(struct items *items, const struct pk_item *item, struct pk_error *err)
{
	if (PK_GROW(items->list, items->capacity, items->count + 1) < 0)
		return pk_fail_nomem(err);
	items->list[items->count++] = *item;
	return 0;
}

/* mark is the event to keep if the arrow is kept or followed. */
static int add_end(struct binding *binding, struct pk_item end, uint64_t mark, bool safe,
		   struct pk_error *err)
{
	if (!binding->following && pk_keep_state_of(binding->cut->source, end.mark) == PK_BANNED)
		safe = false;
	end.key = end.tag;
	end.mark = mark;
	end.precedence = !(end.flags & PK_CUT_STARTS_ARROW);
	end.flags |= safe ? PK_CUT_SAFE : 0;
	return pk_sorter_add(&binding->by_arrow, &end, err);
}

static int bind_to(struct binding *binding, const struct pk_item *end, uint64_t slice,
		   struct pk_error *err)
{
	return add_end(binding, *end, binding->following ? slice : end->mark,
		       pk_is_kept(binding->cut->source, slice), err);
}

static void close_before(struct items *open, int64_t time)
{
	while (open->count && open->list[open->count - 1].end < time)
		open->count--;
}

static int open_slice(struct binding *binding, struct pk_item slice, struct pk_error *err)
{
	int r = 0;

	while (r == 0 && binding->waiting.count)
		r = bind_to(binding, &binding->waiting.list[--binding->waiting.count], slice.mark,
			    err);
	if (!binding->has_last || binding->last.time != slice.time) {
		binding->earlier_kept = !binding->has_last || binding->last_kept;
		binding->has_last = binding->last_kept = true;
		binding->last = slice;
	}
	binding->last_kept &= pk_is_kept(binding->cut->source, slice.mark);
	if (slice.kind == PK_CUT_BEGIN)
		slice.end = INT64_MAX;
	close_before(&binding->open, slice.time);
	return r < 0 ? r : push(&binding->open, &slice, err);
}

static void close_begin(struct items *open, int64_t time)
{
	for (size_t i = open->count; i--;) {
		if (open->list[i].end == INT64_MAX) {
			open->list[i].end = time;
			break;
		}
	}
	close_before(open, time);
}

static bool stays_bound(const struct binding *binding, const struct pk_item *end)
{
	const struct items *open = &binding->open;
	/* At one time, old releases go by the order of the file. */
	bool precedes_last = end->time == binding->last.time && end->mark < binding->last.mark;

	return open->count && pk_is_kept(binding->cut->source, open->list[open->count - 1].mark) &&
	       binding->last_kept && (!precedes_last || binding->earlier_kept);
}

static int bind_around(struct binding *binding, const struct pk_item *end, struct pk_error *err)
{
	int r = 0;

	close_before(&binding->open, end->time);
	if (!binding->following || (end->flags & PK_CUT_STARTS_ARROW))
		return add_end(binding, *end, end->mark, stays_bound(binding, end), err);
	/* The slices around a kernel, such as its annotation, come along. */
	for (size_t i = 0; r == 0 && i < binding->open.count; i++)
		if (binding->open.list[i].end > end->time || i + 1 == binding->open.count)
			r = bind_to(binding, end, binding->open.list[i].mark, err);
	return r;
}

static int bind_by_id(struct binding *binding, const struct pk_item *end, struct pk_error *err)
{
	struct pk_source_plan *source = binding->cut->source;

	if (!binding->following && pk_is_kept(source, end->mark))
		pk_set_keep_state(source, end->mark, PK_KEPT_UNBOUND);
	return bind_to(binding, end, end->mark, err);
}

static int visit_lane(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct binding *binding = context;

	if (item->key != binding->lane_key) {
		binding->lane_key = item->key;
		binding->open.count = binding->waiting.count = 0;
		binding->has_last = false;
	}
	switch (item->kind) {
	case PK_CUT_END:
		close_begin(&binding->open, item->time);
		return 0;
	case PK_CUT_ARROW:
		return bind_around(binding, item, err);
	case PK_CUT_ARROW_TO_NEXT:
		return push(&binding->waiting, item, err);
	case PK_CUT_BIND_ID:
		return bind_by_id(binding, item, err);
	default:
		return open_slice(binding, *item, err);
	}
}

/* Returns whether the end continues a chain. A second start breaks it: Perfetto refuses that. */
static bool continues(struct chain *chain, const struct pk_item *end)
{
	if (chain->start.key != end->key)
		*chain = (struct chain){ .cut = chain->cut, .start.key = end->key };
	if (!(end->flags & PK_CUT_STARTS_ARROW))
		return chain->started && !chain->broken;
	chain->broken = chain->started;
	chain->started = true;
	chain->start = *end;
	return false;
}

static int follow(void *context, const struct pk_item *end, struct pk_error *err)
{
	struct chain *chain = context;
	const struct pk_item *start = &chain->start;

	(void)err;
	if (continues(chain, end) &&
	    pk_in_window(chain->cut, start->lane, start->time, start->time))
		pk_keep(chain->cut->source, end->mark);
	return 0;
}

/* A chain is kept from its start up to the first end that is not safe. */
static int judge(void *context, const struct pk_item *end, struct pk_error *err)
{
	struct chain *chain = context;

	(void)err;
	if (!continues(chain, end))
		return 0;
	chain->broken = !(chain->start.flags & end->flags & PK_CUT_SAFE);
	if (!chain->broken) {
		pk_keep(chain->cut->source, chain->start.mark);
		pk_keep(chain->cut->source, end->mark);
	}
	return 0;
}

static int sweep_arrows(struct pk_cut *cut, bool following, struct pk_error *err)
{
	struct binding binding = { .cut = cut, .following = following, .by_arrow.env = cut->env };
	struct chain chain = { .cut = cut };
	int r = pk_sorter_sweep(&cut->by_lane, visit_lane, &binding, err);

	if (r == 0)
		r = pk_sorter_sweep(&binding.by_arrow, following ? follow : judge, &chain, err);
	pk_sorter_free(&binding.by_arrow);
	free(binding.open.list);
	free(binding.waiting.list);
	return r;
}

int pk_cut_follow_arrows(struct pk_cut *cut, struct pk_error *err)
{
	return sweep_arrows(cut, true, err);
}

int pk_cut_judge_arrows(struct pk_cut *cut, struct pk_error *err)
{
	return sweep_arrows(cut, false, err);
}
