/* SPDX-License-Identifier: MIT */
/* Arrows for the launches that have no flow event, such as those of a graph's kernels. */
#include "libtrace/lanes/layout/draft.h"
#include "libtrace/plan/kept.h"

struct search {
	struct pk_draft *draft;
	struct pk_sorter slices; /* by trace and correlation; the calls come first */
	struct pk_item call;
	bool has_call, is_ambiguous;
};

static int gather(void *context, struct pk_item *item, const struct pk_facts *facts,
		  struct pk_error *err)
{
	struct search *search = context;
	const struct pk_source_plan *source = search->draft->source;
	bool is_work = item->flags & PK_FACT_DEVICE_WORK;

	if ((item->kind != PK_ITEM_SLICE && item->kind != PK_ITEM_BEGIN) ||
	    !(item->flags & PK_FACT_CORRELATED) || !facts->correlation ||
	    !pk_is_kept(source, item->mark) ||
	    (is_work ? search->draft->has_launch[item->mark / 8] >> item->mark % 8 & 1
		     : source->found->lanes[item->lane].has_device_work))
		return 0;
	item->key =
		facts->correlation +
		(PK_CORRELATION_MASK + 1) * source->lanes[item->lane].process->found->trace_number;
	item->tag = item->mark;
	if (is_work) {
		item->end = item->time;
		item->time = INT64_MAX;
	}
	return pk_sorter_add(&search->slices, item, err);
}

/* A driver's call inside the runtime's may share its id. Any other two leave the launch in doubt.
 */
static int join(void *context, const struct pk_item *slice, struct pk_error *err)
{
	struct search *search = context;
	const struct pk_item *call = &search->call;
	bool has_call = search->has_call && call->key == slice->key;

	if (slice->flags & PK_FACT_DEVICE_WORK)
		return has_call && !search->is_ambiguous
			       ? pk_draw_arrow(
					 search->draft,
					 &(struct pk_item){ .tag = call->tag, .end = call->time },
					 slice, err)
			       : 0;
	if (has_call) {
		search->is_ambiguous |= slice->lane != call->lane || slice->end > call->end;
		return 0;
	}
	search->call = *slice;
	search->has_call = true;
	search->is_ambiguous = false;
	return 0;
}

int pk_join_by_correlation(struct pk_draft *draft, struct pk_error *err)
{
	struct search search = { draft, .slices = PK_LANE_SORTER(draft->env) };
	int r = pk_walk_events(draft->env, draft->source, gather, &search, err);

	if (r == 0)
		r = pk_sorter_sweep(&search.slices, join, &search, err);
	pk_sorter_free(&search.slices);
	return r;
}
