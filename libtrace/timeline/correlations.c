/* SPDX-License-Identifier: MIT */
/* Finds the launches that no flow tells of, such as those of a graph's kernels. */
#include <stdlib.h>

#include "libtrace/timeline/builder.h"

/* Clocks differ, so work may seem to come before its launch. This much of it can wait for one. */
#define MOST_EARLY_WORK 65536

/* A group is the slices of one correlation, which is unique only within the process that launches.
 */
struct search {
	struct pk_builder *builder;
	uint64_t key, group;
	struct latest {
		uint64_t group;
		struct pk_item launch;
	} * latest; /* for each process */
	size_t host_count;
	uint32_t host; /* the last to launch */
	struct pk_items early;
	uint64_t *fruitless; /* has counted the last launch, while no work has come for it */
};

/* Among several processes, only the flows to the work's track tell whose it is. */
static int take_work(struct search *search, const struct pk_item *work, struct pk_error *err)
{
	uint32_t launcher = search->builder->launchers[work->track];
	const struct pk_item *launch = &search->latest[search->host].launch;

	if (search->fruitless)
		--*search->fruitless;
	search->fruitless = NULL;
	if (launcher && search->latest[launcher - 1].group == search->group)
		launch = &search->latest[launcher - 1].launch;
	else if (search->host_count > 1)
		return 0;
	return pk_sorter_add(
		&search->builder->launches,
		&(struct pk_item){ work->mark, INT64_MAX, launch->mark, .end = launch->time }, err);
}

/* Of several launches with one correlation, only the first counts. */
static void count_launch(struct search *search, const struct pk_item *launch)
{
	struct pk_trace *trace = pk_trace_of(search->builder->source, launch->track);
	bool is_graph = launch->kind == PK_GRAPH_LAUNCH;

	if (search->fruitless || (launch->kind != PK_LAUNCH && !is_graph))
		return;
	trace->launches[is_graph]++;
	search->fruitless = &trace->fruitless_launches[is_graph];
	++*search->fruitless;
}

/* A driver's call inside the runtime's may share its id. */
static int take_launch(struct search *search, const struct pk_item *launch, struct pk_error *err)
{
	uint32_t process = search->builder->source->tracks[launch->track].process;
	struct latest *latest = &search->latest[process];
	int r = 0;

	if (latest->group != search->group)
		search->host_count++;
	else if (latest->launch.track == launch->track && latest->launch.end >= launch->end)
		return 0;
	*latest = (struct latest){ search->group, *launch };
	search->host = process;
	count_launch(search, launch);
	for (size_t i = 0; r == 0 && i < search->early.count; i++)
		r = take_work(search, &search->early.list[i], err);
	search->early.count = 0;
	return r;
}

static int take_slice(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct search *search = context;

	if (!search->group || item->key != search->key) {
		search->key = item->key;
		search->group++;
		search->fruitless = NULL;
		search->host_count = search->early.count = 0;
	}
	if (!search->builder->source->tracks[item->track].is_device)
		return take_launch(search, item, err);
	if (search->host_count)
		return take_work(search, item, err);
	return search->early.count < MOST_EARLY_WORK ? pk_items_push(&search->early, item, err) : 0;
}

int pk_join_correlations(struct pk_builder *builder, struct pk_error *err)
{
	struct search search = { builder, .latest = calloc(builder->source->process_keys.count + 1,
							   sizeof(*search.latest)) };
	int r = search.latest ? pk_sorter_drain(&builder->correlations, take_slice, &search, err)
			      : pk_fail_nomem(err);

	free(search.latest);
	free(search.early.list);
	return r;
}
