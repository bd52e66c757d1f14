/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "libtrace/lanes/cut.h"

/* How far an end looks for a begin of its name. The bound keeps stray ends cheap. */
#define SEARCH_DEPTH 64

struct pairing {
	struct pk_cut *cut;
	struct pk_item *open; /* the begins of one lane or async id, innermost last */
	size_t count, capacity;
};

/* Returns whether the begin is kept. An arrow may have kept it already. */
static bool settle(const struct pk_cut *cut, const struct pk_item *begin, int64_t end)
{
	if (pk_in_window(cut, begin->lane, begin->time, end))
		pk_keep(cut->source, begin->mark);
	return pk_is_kept(cut->source, begin->mark);
}

/* A begin without an end lasts for ever, as it does in Perfetto. */
static void settle_unfinished(struct pairing *pairing)
{
	while (pairing->count)
		settle(pairing->cut, &pairing->open[--pairing->count], INT64_MAX);
}

/* As in Perfetto, an end with a name closes the innermost begin of that name. */
static size_t find_begin(const struct pairing *pairing, const struct pk_item *end)
{
	for (size_t depth = 1; end->tag && depth <= PK_MIN(pairing->count, SEARCH_DEPTH); depth++)
		if (pairing->open[pairing->count - depth].tag == end->tag)
			return pairing->count - depth;
	return pairing->count - 1;
}

static void close_pair(struct pairing *pairing, const struct pk_item *end)
{
	size_t at = find_begin(pairing, end);
	struct pk_item *begin = &pairing->open[at];

	pk_set_keep_state(pairing->cut->source, end->mark,
			  settle(pairing->cut, begin, end->time) ? PK_KEPT : PK_DROPPED);
	memmove(begin, begin + 1, (--pairing->count - at) * sizeof(*begin));
}

static int visit(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct pairing *pairing = context;

	if (pairing->count && pairing->open->key != item->key)
		settle_unfinished(pairing);
	if (item->kind == PK_CUT_END && pairing->count)
		close_pair(pairing, item);
	if (item->kind != PK_CUT_BEGIN)
		return 0;
	if (PK_GROW(pairing->open, pairing->capacity, pairing->count + 1) < 0)
		return pk_fail_nomem(err);
	pairing->open[pairing->count++] = *item;
	return 0;
}

int pk_cut_pairs(struct pk_cut *cut, struct pk_error *err)
{
	struct pairing pairing = { .cut = cut };
	int r = pk_sorter_sweep(&cut->by_lane, visit, &pairing, err);

	settle_unfinished(&pairing);
	free(pairing.open);
	return r;
}
