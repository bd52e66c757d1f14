/* SPDX-License-Identifier: MIT */
/*
 * New releases of Perfetto bind an arrow's end to the innermost slice around its time, and old ones
 * to the slice that started last. If a cut drops either, the end would move to another slice, so it
 * must go too.
 */
#include "libtrace/lanes/binding.h"
#include "libtrace/lanes/cut.h"

/* An end's flag: it will stay bound to its slice. */
#define SAFE 0x8000

struct judge {
	struct pk_source_plan *source;
	struct pk_binder binder;
	struct pk_sorter arrows;
	/* The slices of this lane that started last, and those that started before them. */
	struct latest {
		uint64_t lane_plus_one, first_mark;
		int64_t time;
		bool are_kept, earlier_are_kept;
	} latest;
};

static bool old_releases_agree(const struct latest *latest, const struct pk_item *end)
{
	/* At one time, they go by the order of the file. */
	bool precedes = end->time == latest->time && end->mark < latest->first_mark;

	return latest->are_kept && (!precedes || latest->earlier_are_kept);
}

static int add_end(void *context, const struct pk_item *end, const struct pk_item *slice,
		   struct pk_error *err)
{
	struct judge *judge = context;
	struct pk_item item = *end;
	bool safe = slice && pk_is_kept(judge->source, slice->mark) &&
		    pk_keep_state_of(judge->source, end->mark) != PK_BANNED;

	if (safe && end->kind == PK_ITEM_BIND_ID)
		pk_set_keep_state(judge->source, end->mark, PK_KEPT_UNBOUND);
	else if (safe && !(end->flags & PK_FACT_TO_NEXT))
		safe = old_releases_agree(&judge->latest, end);
	item.flags |= safe ? SAFE : 0;
	return pk_arrows_add(&judge->arrows, end->tag, &item, err);
}

static void note_slice(struct latest *latest, const struct pk_item *slice, bool is_kept)
{
	bool is_first = latest->lane_plus_one != slice->key + 1;

	if (is_first || latest->time != slice->time)
		*latest = (struct latest){ slice->key + 1, slice->mark, slice->time, true,
					   is_first || latest->are_kept };
	latest->first_mark = PK_MIN(latest->first_mark, slice->mark);
	latest->are_kept &= is_kept;
}

static int visit_lane(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct judge *judge = context;

	if (item->kind == PK_ITEM_SLICE)
		note_slice(&judge->latest, item, pk_is_kept(judge->source, item->mark));
	return pk_bind(&judge->binder, item, err);
}

/* A chain is kept from its start up to the first end that is not safe. */
static int judge_end(void *context, struct pk_item *start, const struct pk_item *end,
		     struct pk_error *err)
{
	(void)err;
	start->flags &= end->flags | (uint16_t)~SAFE;
	if (start->flags & SAFE) {
		pk_keep(context, start->mark);
		pk_keep(context, end->mark);
	}
	return 0;
}

int pk_cut_judge_arrows(struct pk_cut *cut, struct pk_error *err)
{
	struct judge judge = { .source = cut->source,
			       .binder = { .bound = add_end, .context = &judge },
			       .arrows.env = cut->env };
	int r = pk_sorter_sweep(&cut->by_lane, visit_lane, &judge, err);

	pk_binder_free(&judge.binder);
	pk_sorter_free(&cut->by_lane);
	if (r == 0)
		r = pk_arrows_sweep(&judge.arrows, judge_end, cut->source, err);
	pk_sorter_free(&judge.arrows);
	return r;
}
