/* SPDX-License-Identifier: MIT */
#include "libtrace/lanes/binding.h"

#include <stdlib.h>

/* The order of items at one time: an arrow must meet its slice on the side that it looks to. */
enum {
	BEFORE_SLICES,
	AS_SLICES,
	AFTER_SLICES
};

int pk_lanes_add(struct pk_sorter *lanes, const struct pk_item *item, struct pk_error *err)
{
	struct pk_item placed = *item;
	int r;

	placed.precedence = item->kind == PK_ITEM_SLICE	    ? AS_SLICES
			    : item->flags & PK_FACT_TO_NEXT ? BEFORE_SLICES
							    : AFTER_SLICES;
	r = pk_sorter_add(lanes, &placed, err);
	if (r < 0 || !(item->flags & PK_FACT_BIND_ID))
		return r;
	placed.kind = PK_ITEM_BIND_ID;
	placed.precedence = AFTER_SLICES;
	return pk_sorter_add(lanes, &placed, err);
}

static int bind_waiting(struct pk_binder *binder, const struct pk_item *slice, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < binder->waiting.count; i++)
		r = binder->bound(binder->context, &binder->waiting.list[i], slice, err);
	binder->waiting.count = 0;
	return r;
}

/* A slice that a later one outlasts is never innermost again, so only true nesting takes room. */
static int open_slice(struct pk_binder *binder, const struct pk_item *slice, struct pk_error *err)
{
	struct pk_items *open = &binder->open;
	int r = bind_waiting(binder, slice, err);

	while (open->count && open->list[open->count - 1].end <= slice->end)
		open->count--;
	return r < 0 ? r : pk_items_push(open, slice, err);
}

static int bind_around(struct pk_binder *binder, const struct pk_item *end, struct pk_error *err)
{
	struct pk_items *open = &binder->open;

	while (open->count && open->list[open->count - 1].end < end->time)
		open->count--;
	return binder->bound(binder->context, end,
			     open->count ? &open->list[open->count - 1] : NULL, err);
}

int pk_bind(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct pk_binder *binder = context;

	if (item->key != binder->lane) {
		binder->lane = item->key;
		binder->open.count = binder->waiting.count = 0;
	}
	if (item->kind == PK_ITEM_SLICE)
		return open_slice(binder, item, err);
	if (item->kind == PK_ITEM_BIND_ID)
		return binder->bound(binder->context, item, item, err);
	if (item->flags & PK_FACT_TO_NEXT)
		return pk_items_push(&binder->waiting, item, err);
	return bind_around(binder, item, err);
}

void pk_binder_free(struct pk_binder *binder)
{
	free(binder->open.list);
	free(binder->waiting.list);
}

int pk_arrows_add(struct pk_sorter *arrows, uint64_t id, const struct pk_item *end,
		  struct pk_error *err)
{
	struct pk_item placed = *end;

	placed.key = id;
	placed.precedence = !(end->flags & PK_FACT_STARTS_ARROW);
	return pk_sorter_add(arrows, &placed, err);
}

struct chains {
	pk_arrow_fn visit;
	void *context;
	struct pk_items starts; /* of one id */
	size_t answered;
	struct pk_item early; /* the last end that came before any start of its id */
	bool has_early;
};

/* Where a device's clock is behind the host's, an arrow points back in time. */
static int finish_id(struct chains *chains, struct pk_error *err)
{
	struct pk_item *start = chains->starts.list;
	bool is_backward = chains->starts.count && !chains->answered && chains->has_early &&
			   chains->early.key == start->key;

	chains->starts.count = chains->answered = 0;
	chains->has_early = false;
	return is_backward ? chains->visit(chains->context, start, &chains->early, err) : 0;
}

static int join_end(void *context, const struct pk_item *end, struct pk_error *err)
{
	struct chains *chains = context;
	struct pk_items *starts = &chains->starts;
	bool is_start = end->flags & PK_FACT_STARTS_ARROW;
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
	return chains->visit(chains->context, &starts->list[chains->answered - 1], end, err);
}

int pk_arrows_sweep(struct pk_sorter *arrows, pk_arrow_fn visit, void *context,
		    struct pk_error *err)
{
	struct chains chains = { .visit = visit, .context = context };
	int r = pk_sorter_sweep(arrows, join_end, &chains, err);

	if (r == 0)
		r = finish_id(&chains, err);
	free(chains.starts.list);
	return r;
}
