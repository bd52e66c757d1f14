/* SPDX-License-Identifier: MIT */
#include "libtrace/lanes/pairs.h"

#include <stdlib.h>

/* How far an end looks for a begin of its name. The bound keeps stray ends cheap. */
#define SEARCH_DEPTH 64
/* Keeps hashed keys apart from the numbers of lanes. */
#define ASYNC_KEY (1ULL << 63)

struct pairing {
	pk_pair_fn visit;
	void *context;
	struct pk_items open; /* the begins of one lane or async id, innermost last */
};

int pk_pairs_add(struct pk_sorter *pairs, const struct pk_item *item, const struct pk_facts *facts,
		 struct pk_error *err)
{
	struct pk_item half = *item;

	if (half.flags & PK_ITEM_ASYNC)
		half.key = facts->id | ASYNC_KEY;
	half.end = (int64_t)facts->name;
	return pk_sorter_add(pairs, &half, err);
}

static int visit_unfinished(struct pairing *pairing, struct pk_error *err)
{
	int r = 0;

	for (size_t i = 0; r == 0 && i < pairing->open.count; i++)
		r = pairing->visit(pairing->context, &pairing->open.list[i], NULL, err);
	pairing->open.count = 0;
	return r;
}

/* An end with a name closes the innermost begin of that name. */
static size_t find_begin(const struct pk_items *open, int64_t name)
{
	for (size_t depth = 1; name && depth <= PK_MIN(open->count, SEARCH_DEPTH); depth++)
		if (open->list[open->count - depth].end == name)
			return open->count - depth;
	return open->count - 1;
}

static int close_pair(struct pairing *pairing, const struct pk_item *end, struct pk_error *err)
{
	size_t at = find_begin(&pairing->open, end->end);
	struct pk_item *begin = &pairing->open.list[at];
	int r = pairing->visit(pairing->context, begin, end, err);

	memmove(begin, begin + 1, (--pairing->open.count - at) * sizeof(*begin));
	return r;
}

static int take_half(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct pairing *pairing = context;
	int r = 0;

	if (pairing->open.count && pairing->open.list->key != item->key)
		r = visit_unfinished(pairing, err);
	if (r < 0)
		return r;
	if (item->kind == PK_ITEM_BEGIN)
		return pk_items_push(&pairing->open, item, err);
	return pairing->open.count ? close_pair(pairing, item, err) : 0;
}

int pk_pairs_sweep(struct pk_sorter *pairs, pk_pair_fn visit, void *context, struct pk_error *err)
{
	struct pairing pairing = { .visit = visit, .context = context };
	int r = pk_sorter_sweep(pairs, take_half, &pairing, err);

	if (r == 0)
		r = visit_unfinished(&pairing, err);
	free(pairing.open.list);
	return r;
}
