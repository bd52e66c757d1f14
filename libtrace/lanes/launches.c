/* SPDX-License-Identifier: MIT */
/*
 * Work on a device belongs to the step that launched it, whenever it runs. Arrows tell of launches,
 * and where they do not, as for the kernels of a graph, args.correlation does.
 */
#include <stdlib.h>

#include "libtrace/lanes/binding.h"
#include "libtrace/lanes/device_times.h"

#define NO_SLICE UINT64_MAX
/* Clocks differ, so work may seem to come before its launch. This much of it can wait for one. */
#define MOST_EARLY_WORK 65536

struct launch {
	int64_t time;
	uint32_t lane;
};

/* A correlation is unique only within the process that launches. */
struct process {
	uint64_t group;	      /* in which the next two were set */
	struct launch launch; /* a host's latest */
	uint32_t host;	      /* the process that a device takes its work from */
};

struct search {
	struct pk_cut *cut;
	struct pk_sorter arrows, by_work, by_correlation;
	uint32_t *owners; /* for each lane, one more than the process that its arrows come from */

	/* A group is the items of one correlation. */
	uint64_t key, group;
	struct process *processes;
	uint32_t *hosts; /* in the order of their first launches in the group */
	size_t host_count, hosts_taken;
	struct pk_items early;
};

static uint32_t process_of(const struct search *search, uint32_t lane)
{
	return search->cut->source->found->lanes[lane].process;
}

static bool is_in_step(const struct pk_cut *cut, struct launch launch)
{
	return pk_windows_overlap(
		cut->lanes[launch.lane].windows,
		(struct pk_interval){ launch.time, pk_end_after(launch.time, 1) });
}

static int settle(struct pk_cut *cut, const struct pk_item *work, struct launch launch,
		  struct pk_error *err)
{
	bool is_chosen = is_in_step(cut, launch);

	if (is_chosen)
		pk_keep(cut->source, work->mark);
	else
		pk_set_keep_state(cut->source, work->mark, PK_BANNED);
	return pk_device_times_note(cut, work, launch.time, is_chosen) < 0 ? pk_fail_nomem(err) : 0;
}

/* An end that is no start stands for its slice from here on, with the slice's start as tag. */
static int add_end(void *context, const struct pk_item *end, const struct pk_item *slice,
		   struct pk_error *err)
{
	struct search *search = context;
	struct pk_item item = *end;

	if (!(end->flags & PK_FACT_STARTS_ARROW)) {
		item.mark = slice ? slice->mark : NO_SLICE;
		item.end = slice ? slice->end : end->time;
		item.flags = slice ? slice->flags & PK_FACT_CORRELATED : 0;
		item.tag = (uint64_t)(slice ? slice->time : end->time);
	}
	return pk_arrows_add(&search->arrows, end->tag, &item, err);
}

static int follow_arrow(void *context, struct pk_item *start, const struct pk_item *end,
			struct pk_error *err)
{
	struct search *search = context;
	struct pk_cut *cut = search->cut;
	struct pk_item work = *end;

	if (end->mark == NO_SLICE || cut->lanes[start->lane].follows_launches)
		return 0;
	if (!cut->lanes[end->lane].follows_launches) {
		if (is_in_step(cut, (struct launch){ start->time, start->lane }))
			pk_keep(cut->source, end->mark);
		return 0;
	}
	search->owners[end->lane] = process_of(search, start->lane) + 1;
	work.key = end->mark; /* and the launch takes the place of time and mark */
	work.time = start->time;
	work.mark = start->lane;
	return pk_sorter_add(&search->by_work, &work, err);
}

/* On Ascend both Python's call and the queue's later one point at a kernel. The first counts. */
static int take_first_arrow(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct search *search = context;
	struct pk_item work = {
		.time = (int64_t)item->tag, .mark = item->key, .end = item->end, .lane = item->lane
	};

	if (item->key == search->key)
		return 0;
	search->key = item->key;
	search->cut->correlated_work -= (item->flags & PK_FACT_CORRELATED) != 0;
	return settle(search->cut, &work, (struct launch){ item->time, (uint32_t)item->mark }, err);
}

static int follow_arrows(struct search *search, struct pk_error *err)
{
	struct pk_binder binder = { .bound = add_end, .context = search };
	int r = pk_sorter_sweep(&search->cut->by_lane, pk_bind, &binder, err);

	pk_binder_free(&binder);
	if (r == 0)
		r = pk_arrows_sweep(&search->arrows, follow_arrow, search, err);
	pk_sorter_free(&search->arrows);
	search->key = NO_SLICE;
	if (r == 0)
		r = pk_sorter_sweep(&search->by_work, take_first_arrow, search, err);
	pk_sorter_free(&search->by_work);
	return r;
}

static int add_correlated(void *context, struct pk_item *item, const struct pk_facts *facts,
			  struct pk_error *err)
{
	struct search *search = context;
	const struct pk_cut *cut = search->cut;
	bool is_work = cut->lanes[item->lane].follows_launches;
	size_t trace;

	if (!(item->flags & PK_FACT_CORRELATED) || item->kind == PK_ITEM_UNTIMED ||
	    cut->source->found->lanes[item->lane].is_timeless ||
	    (is_work && !pk_is_undecided(cut, item)))
		return 0;
	trace = cut->source->found->processes[process_of(search, item->lane)].trace_number;
	item->key = facts->correlation + trace * 0x9e3779b97f4a7c15;
	item->precedence = is_work;
	return pk_sorter_add(&search->by_correlation, item, err);
}

/*
 * Where several processes use the correlation, a lane's arrows tell whose it is. Without any,
 * devices are taken to start in the order in which their hosts launched.
 */
static struct launch launch_of(struct search *search, const struct pk_item *work)
{
	struct process *device = &search->processes[process_of(search, work->lane)];
	uint32_t owner = search->owners[work->lane];

	if (owner && search->processes[owner - 1].group == search->group)
		return search->processes[owner - 1].launch;
	if (device->group != search->group) {
		search->hosts_taken += search->hosts_taken < search->host_count;
		*device = (struct process){ .group = search->group,
					    .host = search->hosts[search->hosts_taken - 1] };
		device->launch = search->processes[device->host].launch;
	}
	return search->processes[device->host].launch;
}

static int take_launch(struct search *search, const struct pk_item *item, struct pk_error *err)
{
	uint32_t number = process_of(search, item->lane);
	struct process *host = &search->processes[number];
	int r = 0;

	if (host->group != search->group)
		search->hosts[search->host_count++] = number;
	*host = (struct process){ search->group, { item->time, item->lane }, number };
	for (size_t i = 0; r == 0 && i < search->early.count; i++)
		r = settle(search->cut, &search->early.list[i], host->launch, err);
	search->early.count = 0;
	return r;
}

static int take_correlated(void *context, const struct pk_item *item, struct pk_error *err)
{
	struct search *search = context;

	if (!search->group || item->key != search->key) {
		search->key = item->key;
		search->group++;
		search->host_count = search->hosts_taken = search->early.count = 0;
	}
	if (!search->cut->lanes[item->lane].follows_launches)
		return take_launch(search, item, err);
	if (search->host_count)
		return settle(search->cut, item, launch_of(search, item), err);
	return search->early.count < MOST_EARLY_WORK ? pk_items_push(&search->early, item, err) : 0;
}

static int follow_correlations(struct search *search, struct pk_error *err)
{
	struct pk_cut *cut = search->cut;
	size_t count = cut->source->found->process_keys.count;
	int r;

	search->processes = calloc(count, sizeof(*search->processes));
	search->hosts = calloc(count, sizeof(*search->hosts));
	r = search->processes && search->hosts
		    ? pk_walk_events(cut->env, cut->source, add_correlated, search, err)
		    : pk_fail_nomem(err);
	if (r == 0)
		r = pk_sorter_sweep(&search->by_correlation, take_correlated, search, err);
	pk_sorter_free(&search->by_correlation);
	free(search->processes);
	free(search->hosts);
	free(search->early.list);
	return r;
}

int pk_cut_follow_launches(struct pk_cut *cut, struct pk_error *err)
{
	struct search search = {
		.cut = cut,
		.arrows.env = cut->env,
		.by_work.env = cut->env,
		.by_correlation.env = cut->env,
		.owners = calloc(cut->source->found->lane_keys.count + 1, sizeof(*search.owners)),
	};
	int r = search.owners && pk_device_times_open(cut) == 0 ? follow_arrows(&search, err)
								: pk_fail_nomem(err);

	if (r == 0 && cut->correlated_work)
		r = follow_correlations(&search, err);
	free(search.owners);
	return r == 0 && pk_device_times_finish(cut) < 0 ? pk_fail_nomem(err) : r;
}
